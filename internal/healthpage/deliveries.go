package healthpage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	shownPerGroup = 4
	shownAttempts = 5
)

// logged is a delivery with its attempts, the oldest first.
type logged struct {
	webhook.Delivery
	Attempts []webhook.Attempt
}

// Latest is the attempts that a list has room for.
func (l logged) Latest() []webhook.Attempt { return l.Attempts[l.Earlier():] }

// Earlier counts the attempts before those.
func (l logged) Earlier() int { return max(0, len(l.Attempts)-shownAttempts) }

// Partial says that it may have had attempts before the first of these.
func (l logged) Partial() bool { return len(l.Attempts) == engine.MaxAttemptsListed }

// LastWord is what the last failed attempt was told, or why it was told nothing.
func (l logged) LastWord() string {
	for _, attempt := range slices.Backward(l.Attempts) {
		if attempt.Kind != webhook.Success {
			return webhook.Shorten(cmp.Or(attempt.Detail, attempt.Response), 160)
		}
	}
	return ""
}

// group is all the deliveries that are amiss in one way, and the newest few of them.
// Each way has its own, so that many of one hide none of another.
type group struct {
	Title, Scope string
	// Command lists them.
	Command string
	Total   int
	Shown   []logged
}

type failures struct {
	Groups []group
	// FailedElsewhen counts those that stand failed, and were accepted outside the range.
	FailedElsewhen int
	failed         int
}

func (p *Page) failures(ctx context.Context, q query) (found failures, err error) {
	const inRange, now = "accepted in this range", "now"
	list := "hookgov delivery list"
	if q.Service != "" {
		list += " --endpoint " + q.Service
	}
	if q.Team != "" {
		list += " --team " + q.Team
	}
	failed := webhook.Filter{Endpoint: q.Service, Team: q.Team, Status: webhook.Failed}
	if found.failed, err = p.engine.CountDeliveries(ctx, failed); err != nil {
		return found, err
	}
	found.FailedElsewhen = found.failed
	for _, way := range []struct {
		group
		webhook.Filter
	}{
		{group{Title: "Still failed", Scope: inRange, Command: list + " --status failed"}, failed},
		{group{Title: "Waiting after a failed request", Scope: now, Command: list + " --status pending"}, webhook.Filter{Retrying: true}},
		{group{Title: "Waiting, with their SLA breached", Scope: now, Command: list + " --status pending --breached"}, webhook.Filter{Status: webhook.Pending, Breached: true}},
		{group{Title: "Delivered, with their SLA breached", Scope: inRange, Command: list + " --status delivered --breached"}, webhook.Filter{Status: webhook.Delivered, Breached: true}},
	} {
		if way.Endpoint, way.Team = q.Service, q.Team; way.Scope == inRange {
			way.Since, way.Until = q.From, q.To.Add(time.Microsecond)
		}
		if way.Total, err = p.engine.CountDeliveries(ctx, way.Filter); err != nil {
			return found, err
		}
		if way.Total == 0 {
			continue
		}
		if way.Status == webhook.Failed {
			found.FailedElsewhen = max(0, found.failed-way.Total)
		}
		if way.Shown, err = p.newest(ctx, way.Filter); err != nil {
			return found, err
		}
		found.Groups = append(found.Groups, way.group)
	}
	return found, nil
}

func (p *Page) newest(ctx context.Context, filter webhook.Filter) (newest []logged, err error) {
	rows, err := p.engine.Deliveries(ctx, filter, "", shownPerGroup)
	for _, row := range rows {
		delivery, attempts, err := p.engine.Delivery(ctx, reader, row.ID)
		if webhook.Rejected(err, webhook.NotFound) { // pruned just now
			continue
		} else if err != nil {
			return nil, err
		}
		newest = append(newest, logged{delivery, attempts})
	}
	return newest, err
}
