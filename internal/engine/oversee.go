package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Oversee is the sweep of the endpoints. It notices when customers' endpoints fail together, when an event type goes silent, and when
// a queue will be late. It tells and disables those that have failed for long, follows maintenance windows, and writes the digests.
// It is apart from Sweep, whose breaches it would make late. Any number of processes may run it at once.
func (eng *Engine) Oversee(ctx context.Context) error {
	live, err := eng.Policy(ctx)
	if err != nil {
		return err
	}
	return errors.Join( // each goes on, whatever has become of the one before
		eng.overseeCustomers(ctx, live),
		eng.watchForSilence(ctx, live),
		eng.foresee(ctx),
		eng.reviewEndpoints(ctx),
		eng.tellOfFailures(ctx), // last, since the mail that an endpoint is failing may cover them
	)
}

func (eng *Engine) overseeCustomers(ctx context.Context, live policy.Policy) error {
	customers, hasAny := byRule(live, func(r policy.Rules) bool { return r.Escalation.DigestOnly })[true]
	if !hasAny {
		return nil
	}
	rules := live.For(webhook.Endpoint{}).Escalation
	return errors.Join(eng.watchForOutbreak(ctx, rules, customers), eng.writeDigests(ctx, rules.DigestEvery, customers))
}

func (eng *Engine) reviewEndpoints(ctx context.Context) error {
	due, err := eng.store.Read(ctx).EndpointsToReview(incidentBatch)
	if err != nil {
		return err
	}
	return writeEach(ctx, eng, due, incidentWidth, func(t *tx, name string) error {
		return t.withEndpoint(name, func(*lockedEndpoint) error { return nil }) // settling one does all that is due
	})
}

// writeDigests owes one to each channel whose customers' endpoints have had trouble in the period that has just ended.
func (eng *Engine) writeDigests(ctx context.Context, period time.Duration, customers store.Profiles) error {
	t := eng.read(ctx)
	end := incident.DigestEnd(period, t.now)
	last, err := t.db.DigestedUntil()
	if err != nil || !end.After(last) {
		return err
	}
	var digests map[string]*incident.DigestOf
	if !last.IsZero() { // the first period begins now
		digests, err = t.digests(customers, last, end.Sub(last))
		if err != nil {
			return err
		}
	}
	return eng.write(ctx, func(t *tx) error {
		if first, err := t.db.AdvanceDigest(last, end); err != nil || !first {
			return err
		}
		for _, channel := range slices.Sorted(maps.Keys(digests)) {
			if err := t.oweLetter(incident.Letter{To: channel, Digest: digests[channel]}, "", t.now); err != nil {
				return err
			}
		}
		return nil
	})
}

// digests are by channel.
func (t *tx) digests(customers store.Profiles, since time.Time, period time.Duration) (map[string]*incident.DigestOf, error) {
	troubled, err := t.withRules(t.db.EndpointsTroubledSince(customers, since))
	if err != nil {
		return nil, err
	}
	digests := map[string]*incident.DigestOf{}
	for n := range troubled {
		e := &troubled[n]
		channel := e.Rules.Escalation.AlertChannel
		if digests[channel] == nil {
			digests[channel] = &incident.DigestOf{Period: period}
		}
		named := e.CountIn(digests[channel], since)
		if !named {
			continue
		}
		receiver, err := t.receiver(e)
		if err != nil {
			return nil, err
		}
		digests[channel].Named = append(digests[channel].Named, receiver)
	}
	return digests, nil
}
