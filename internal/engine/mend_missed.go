package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file backfills the events that a revision kept from endpoints, as a part of the redelivery that mends it.

// missedEvents are by the endpoint that should have had them, the oldest first.
type missedEvents map[delivery.Holder][]store.Event

// walkMissed is walkEvents for those, from where a mend has got to. visit is also given the last event that was looked at.
func (eng *Engine) walkMissed(ctx context.Context, mend store.Mend, askedAt time.Time, visit func(missedEvents, string) error) (string, error) {
	if len(mend.Rerouted) == 0 {
		return "", nil
	}
	byTenant, err := eng.read(ctx).wantsByTenant(mend.Breakage)
	if err != nil {
		return "", err
	}
	live, err := eng.Policy(ctx)
	if err != nil {
		return "", err
	}
	// An event may outlast the retention, but the delivery that says that an endpoint has had it may not.
	since := webhook.Later(mend.Since, eng.store.Now().Add(-live.Retention))
	search := store.EventSearch{AnyTenant: true, After: max(mend.SearchedTo, store.FirstID(since)), Before: store.FirstID(mend.EventsUntil(askedAt))}
	return eng.walkEvents(ctx, search, func(events []store.Event) error {
		missed := missedEvents{}
		for _, event := range events {
			for _, s := range byTenant[event.Tenant] {
				owed, err := eng.hasMissed(ctx, s, event)
				if err != nil {
					return err
				}
				if owed {
					missed[s.Holder] = append(missed[s.Holder], event)
				}
			}
		}
		return visit(missed, events[len(events)-1].ID)
	})
}

// wants are an endpoint's in the restored revision, and now. A later revision may have narrowed them.
type wants struct {
	delivery.Subscription
	now webhook.Endpoint
}

func (t *tx) wantsByTenant(b delivery.Breakage) (map[string][]wants, error) {
	names := make([]string, len(b.Rerouted))
	for n, s := range b.Rerouted {
		names[n] = s.Endpoint
	}
	endpoints, err := t.byName(t.db.EndpointsNamed(names))
	if err != nil {
		return nil, err
	}
	live, err := t.db.Live()
	if err != nil {
		return nil, err
	}
	byTenant := map[string][]wants{}
	for _, s := range b.Rerouted {
		now := webhook.Endpoint{Events: s.Events, Filter: s.Filter}
		if live.Revision != b.Revision { // or the rollback is only being previewed
			now = endpoints[s.Endpoint].Endpoint
		}
		byTenant[s.Tenant] = append(byTenant[s.Tenant], wants{s, now})
	}
	return byTenant, nil
}

func (eng *Engine) hasMissed(ctx context.Context, s wants, event store.Event) (bool, error) {
	if event.Name == "" || !event.HasPayload || !webhook.Subscribes(s.Events, event.Name) || !webhook.Subscribes(s.now.Events, event.Name) {
		return false, nil
	}
	earlier, err := eng.store.Read(ctx).DeliveryTo(s.Endpoint, event.ID)
	if err != nil || !delivery.NeverGiven(earlier) || earlier != nil && earlier.Tenant != s.Tenant {
		return false, err
	}
	for _, filter := range slices.Compact([]string{s.Filter, s.now.Filter}) {
		verdict, err := eng.judgeStored(ctx, &Endpoint{Endpoint: webhook.Endpoint{Tenant: s.Tenant, Filter: filter}}, event)
		if missing(err) { // it was pruned just now
			return false, nil
		}
		if err != nil || !verdict.Passes {
			return false, err
		}
	}
	return true, nil
}

// takeMissed is TakeBatch for a mend that has no failed delivery to take just now.
func (eng *Engine) takeMissed(ctx context.Context, r store.Redelivery, window int) (Batch, error) {
	batch := Batch{Redelivery: r.Redelivery}
	if len(r.Mend.Rerouted) > 0 && eng.store.Now().Before(r.Mend.EventsUntil(r.RequestedAt)) { // the last of them may still be on their way in
		return batch, nil
	}
	var taken backfilling
	next, err := eng.walkMissed(ctx, *r.Mend, r.RequestedAt, func(missed missedEvents, last string) error {
		if err := eng.queueMissed(ctx, r, missed, &taken); err != nil || taken.full {
			return err
		}
		r.Mend.SearchedTo = last // so that a walk which runs out of time is not begun again
		return eng.saveMend(ctx, r)
	})
	batch.Queued = taken.queued
	if err != nil || taken.full { // a later batch looks at the same events again
		return batch, err
	}
	unanswered, err := eng.store.Read(ctx).AnySendingUnder(r.Mend.Breakage)
	if err != nil {
		return Batch{}, err
	}
	r.Mend.SearchedTo = cmp.Or(next, store.FirstID(r.Mend.EventsUntil(r.RequestedAt)))
	r.Mend.Settled = next == "" && !unanswered
	err = eng.write(ctx, func(t *tx) error {
		if next != "" { // or its workflow, which sees nothing move, would wait ever longer
			t.wake(RedeliveryWorkflow, fmt.Sprint(r.ID), 0)
		}
		_, err := t.db.SaveMend(r)
		return err
	})
	if err != nil || !r.Mend.Settled {
		return batch, err
	}
	rest, err := eng.TakeBatch(ctx, r.ID, window)
	rest.Queued += batch.Queued
	return rest, err
}

func (eng *Engine) saveMend(ctx context.Context, r store.Redelivery) error {
	return eng.write(ctx, func(t *tx) error {
		_, err := t.db.SaveMend(r)
		return err
	})
}

// backfilling is what has come of some missed events.
type backfilling struct {
	queued int
	// full says that a backlog had no room for others.
	full bool
}

func (eng *Engine) queueMissed(ctx context.Context, r store.Redelivery, missed missedEvents, soFar *backfilling) error {
	if err := eng.refreshBacklog(ctx); err != nil {
		return err
	}
	byName := func(a, b delivery.Holder) int { return cmp.Compare(a.Endpoint, b.Endpoint) }
	for _, to := range slices.SortedFunc(maps.Keys(missed), byName) {
		taken, err := writing(ctx, eng, func(t *tx) (taken backfilling, err error) {
			err = t.withEndpoint(to.Endpoint, func(e *lockedEndpoint) (err error) {
				if e.Serves(to.Tenant) {
					taken, err = e.backfillFor(r, missed[to])
				}
				return err
			})
			return taken, err
		})
		if err != nil {
			return err
		}
		soFar.queued += taken.queued
		soFar.full = soFar.full || taken.full
	}
	return nil
}

// backfillFor counts among a redelivery's those of some events that the endpoint still lacks, and still asks for.
func (e *lockedEndpoint) backfillFor(r store.Redelivery, events []store.Event) (taken backfilling, err error) {
	running, err := e.db.AdvanceRedelivery(r.ID, r.Position)
	if err != nil || !running {
		return taken, err
	}
	for _, event := range events {
		taken.full = e.backlog.admit(e.live, webhook.Event{Tenant: e.Tenant, Priority: webhook.Low}, taken.queued+1, nil) != nil
		if taken.full {
			break
		}
		id, err := e.backfillMissed(event)
		if err != nil {
			return taken, err
		}
		if id == "" {
			continue
		}
		if err := e.db.Enlist(id, r.ID); err != nil {
			return taken, err
		}
		taken.queued++
	}
	latest, err := e.db.Redelivery(r.ID)
	if err != nil {
		return taken, err
	}
	started := latest.Started + taken.queued
	return taken, e.db.SaveStarted(r.ID, started, max(latest.Total, started))
}

// backfillMissed returns the delivery that it has queued, if any.
func (e *lockedEndpoint) backfillMissed(event store.Event) (webhook.DeliveryID, error) {
	earlier, err := e.db.DeliveryTo(e.Name, event.ID)
	if err != nil || !delivery.NeverGiven(earlier) || !webhook.Subscribes(e.Events, event.Name) {
		return "", err
	}
	queued, err := e.backfill(webhook.Caller{}, []store.Event{event})
	if err != nil || queued == 0 {
		return "", err
	}
	made, err := e.db.DeliveryTo(e.Name, event.ID)
	if err != nil {
		return "", err
	}
	return made.ID, nil
}
