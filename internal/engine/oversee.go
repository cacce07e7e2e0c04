package engine

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Oversee is the sweep of the endpoints. It notices when customers' endpoints fail together, tells
// and disables those that have failed for long, follows maintenance windows, and writes the digests.
// It is apart from Sweep, whose breaches it would make late. Any number of processes may run it at once.
func (s *Engine) Oversee(ctx context.Context) error {
	live, err := s.Policy(ctx)
	if err != nil {
		return err
	}
	if profiles := customers(live); profiles != nil {
		err = errors.Join(s.watchForOutbreak(ctx, live.For(webhook.Endpoint{}).Escalation, profiles), s.writeDigests(ctx, live, profiles))
	}
	t := s.read(ctx)
	due, dueErr := column[string](t.get(`SELECT name FROM endpoints WHERE review_at <> 0 AND review_at <= $1 ORDER BY review_at`+limitTo(incidentBatch), t.now))
	var group errgroup.Group
	group.SetLimit(incidentWidth)
	for _, name := range due { // saving one does all that is due
		group.Go(func() error { return s.shareEndpoint(ctx, name, func(*lockedEndpoint) error { return nil }) })
	}
	err = errors.Join(err, dueErr, group.Wait())
	return errors.Join(err, s.tellOfFailures(ctx)) // last, since the mail that an endpoint is failing may cover them
}

// Pulse is what the processes know together of hookgov's own health.
type Pulse struct {
	// WellAt is when one of them last found all well, and Outages counts those that have ended.
	WellAt  time.Time
	Outages int64
}

// NoteWell records that all is well, and that at least so many outages have ended. It returns the pulse as it was.
func (s *Engine) NoteWell(ctx context.Context, outages int64) (Pulse, error) {
	return writing(ctx, s, func(t *tx) (was Pulse, err error) {
		if err := t.get(`SELECT well_at, outages FROM clocks`+t.dialect.forUpdate).scan(&was.WellAt, &was.Outages); err != nil {
			return was, err
		}
		return was, t.exec(`UPDATE clocks SET well_at = $1, outages = $2`, t.now, max(outages, was.Outages))
	})
}

// Pulse reads it.
func (s *Engine) Pulse(ctx context.Context) (pulse Pulse, err error) {
	err = s.read(ctx).get(`SELECT well_at, outages FROM clocks`).scan(&pulse.WellAt, &pulse.Outages)
	return pulse, err
}
