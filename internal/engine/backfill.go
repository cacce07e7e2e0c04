package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Backfill asks for the events of a period that an endpoint would have had, as it is now set up.
type Backfill struct {
	Endpoint     string
	Since, Until time.Time
	// DryRun only counts.
	DryRun bool
}

// Backfilled is what one call of Engine.Backfill came to.
type Backfilled struct {
	// Queued are to be sent. Had were not, since it has or had a delivery of each.
	Queued, Had int
	// Gone have no payload any more, and FilterFailed are those that its filter could not judge.
	Gone, FilterFailed int
	// Next, unless it is empty, is where the next call goes on from.
	Next string
}

// Backfill queues some of them, behind all live traffic. To repeat it sends nothing twice.
func (eng *Engine) Backfill(ctx context.Context, by webhook.Caller, what Backfill, after string) (done Backfilled, err error) {
	endpoint, err := eng.Endpoint(ctx, by, what.Endpoint)
	if err != nil {
		return done, err
	}
	if endpoint.Disabled() {
		return done, webhook.Reject(webhook.NotNow, "endpoint", "%q is disabled; first run: hookgov endpoint enable %[1]s", endpoint.Name)
	}
	if !what.DryRun {
		if err := eng.Audit(ctx, by, audit.OfEndpoint(endpoint.Endpoint), "backfilled "+endpoint.Name+" with the events since "+incident.Stamp(what.Since)); err != nil {
			return done, err
		}
	}
	live, err := eng.Policy(ctx)
	if err != nil {
		return done, err
	}
	now := eng.store.Now()
	// An event may outlast the retention, but the delivery that says that the endpoint has had it may not.
	since := webhook.Later(what.Since, now.Add(-live.Retention))
	until := cmp.Or(what.Until, now.Add(time.Second))
	search := store.EventSearch{Tenant: endpoint.Tenant, After: max(after, store.FirstID(since)), Before: store.FirstID(until)}
	next, err := eng.walkEvents(ctx, search, func(events []store.Event) error {
		owed, err := eng.owedTo(ctx, &endpoint, events, &done)
		if err != nil || what.DryRun || len(owed) == 0 {
			done.Queued += len(owed)
			return err
		}
		queued, err := eng.queueBackfill(ctx, by, &endpoint, owed)
		done.Queued += queued
		return err
	})
	done.Next = next
	return done, err
}

// batchesPerWalk keeps each call short.
const batchesPerWalk = 25

// walkEvents gives visit some batches of them, the oldest first. It returns where to go on from, or "" if there are no more.
func (eng *Engine) walkEvents(ctx context.Context, search store.EventSearch, visit func([]store.Event) error) (string, error) {
	for range batchesPerWalk {
		events, next, err := eng.store.Read(ctx).NextEvents(search)
		if err != nil {
			return "", err
		}
		if len(events) > 0 {
			if err := visit(events); err != nil {
				return next, err
			}
		}
		search.After = next
		if next == "" {
			break
		}
	}
	return search.After, nil
}

// walkAllEvents is walkEvents to the end.
func (eng *Engine) walkAllEvents(ctx context.Context, search store.EventSearch, visit func([]store.Event) error) (err error) {
	for {
		search.After, err = eng.walkEvents(ctx, search, visit)
		if err != nil || search.After == "" {
			return err
		}
	}
}

func idsOf(events []store.Event) []string {
	ids := make([]string, len(events))
	for n, event := range events {
		ids[n] = event.ID
	}
	return ids
}

// owedTo judges outside any transaction, and counts what it passes over.
func (eng *Engine) owedTo(ctx context.Context, e *Endpoint, events []store.Event, done *Backfilled) (owed []store.Event, err error) {
	for _, event := range events {
		if event.Name == "" || !webhook.Subscribes(e.Events, event.Name) {
			continue
		}
		earlier, err := eng.store.Read(ctx).DeliveryTo(e.Name, event.ID)
		switch {
		case err != nil:
			return nil, err
		case e.HasHad(earlier):
			done.Had++
			continue
		case !event.HasPayload:
			done.Gone++
			continue
		}
		verdict, err := eng.judgeStored(ctx, e, event)
		switch {
		case missing(err): // it was pruned just now
		case err != nil:
			return nil, err
		case verdict.Failure != "":
			done.FilterFailed++
		case verdict.Passes:
			owed = append(owed, event)
		}
	}
	return owed, nil
}

func (eng *Engine) judgeStored(ctx context.Context, e *Endpoint, event store.Event) (filter.Verdict, error) {
	if e.Filter == "" {
		return filter.Verdict{Passes: true}, nil
	}
	payload, err := eng.store.Read(ctx).Payload(event.ID)
	if err != nil {
		return filter.Verdict{}, err
	}
	a := arrival{Event: webhook.Event{Name: event.Name, Tenant: e.Tenant, Priority: webhook.Low, Payload: payload}, unjudged: []string{e.Filter}}
	if err := eng.judge(ctx, &a); err != nil {
		return filter.Verdict{}, err
	}
	return a.verdicts[e.Filter], nil
}

func (eng *Engine) queueBackfill(ctx context.Context, by webhook.Caller, to *Endpoint, events []store.Event) (int, error) {
	if err := eng.refreshBacklog(ctx); err != nil {
		return 0, err
	}
	return writing(ctx, eng, func(t *tx) (queued int, err error) {
		err = t.withEndpoint(to.Name, func(e *lockedEndpoint) (err error) {
			if !e.Serves(to.Tenant) {
				return NoSuchEndpoint(e.Name)
			}
			queued, err = e.backfill(by, events)
			return err
		})
		return queued, err
	})
}

// backfill looks again, under the lock, so that two at once send each event once.
func (e *lockedEndpoint) backfill(by webhook.Caller, events []store.Event) (queued int, err error) {
	like := webhook.Event{Tenant: e.Tenant, ByTenant: by.Tenant != "", Priority: webhook.Low}
	if err := e.backlog.admit(e.live, like, len(events), nil); err != nil {
		return 0, err
	}
	refs, err := e.db.RefsOf(idsOf(events)...)
	if err != nil {
		return 0, err
	}
	for _, event := range events {
		sent, err := e.backfillOne(event, refs[event.ID])
		if err != nil {
			return 0, err
		}
		if sent {
			queued++
		}
	}
	e.then(func() { e.backlog.add(map[string]intakeOf{e.Tenant: {deliveries: queued}}) })
	return queued, nil
}

func (e *lockedEndpoint) backfillOne(event store.Event, refs webhook.Refs) (queued bool, err error) {
	earlier, err := e.db.DeliveryTo(e.Name, event.ID)
	switch {
	case err != nil, e.HasHad(earlier):
		return false, err
	case earlier != nil:
		return e.resend(earlier, delivery.Round{Cause: delivery.Backfilled})
	}
	acceptedAt := store.TimeOf(event.ID)
	id := store.NewID(acceptedAt.Add(time.Microsecond)) // next to its event's, so that the event's range of IDs can take it in
	if kept, err := e.db.ExtendEvent(event.ID, id); err != nil || !kept {
		return false, err
	}
	sent := webhook.Event{Name: event.Name, Tenant: e.Tenant, OrderingKey: event.OrderingKey}
	d := delivery.NewBackfill(webhook.DeliveryID(id), event.ID, e.Name, sent, e.Rules, acceptedAt, e.now)
	if err := e.insertInOrder([]delivery.State{d}, lineEnds{}); err != nil {
		return false, err
	}
	return true, e.db.InsertRefs(refs, id)
}
