package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Backfill asks for the events of a period that an endpoint would have had, as it is now set up.
type Backfill struct {
	Endpoint     string
	Since, Until time.Time
	// DryRun only counts.
	DryRun bool
}

// Backfilled is what one call of Store.Backfill came to.
type Backfilled struct {
	// Queued are to be sent. Had were not, since it has or had a delivery of each.
	Queued, Had int
	// Gone have no payload any more, and FilterFailed are those that its filter could not judge.
	Gone, FilterFailed int
	// Next, unless it is empty, is where the next call goes on from.
	Next string
}

// Backfill queues some of them, behind all live traffic. To repeat it sends nothing twice.
func (s *Engine) Backfill(ctx context.Context, by webhook.Caller, what Backfill, after string) (done Backfilled, err error) {
	endpoint, err := s.Endpoint(ctx, by, what.Endpoint)
	if err != nil {
		return done, err
	}
	if endpoint.Disabled() {
		return done, webhook.Reject(webhook.NotNow, "endpoint", "%q is disabled; first run: hookgov endpoint enable %[1]s", endpoint.Name)
	}
	if !what.DryRun {
		if err := s.Audit(ctx, by.Name, "backfilled "+endpoint.Name+" with the events since "+incident.Stamp(what.Since)); err != nil {
			return done, err
		}
	}
	live, err := s.Policy(ctx)
	if err != nil {
		return done, err
	}
	// An event may outlast the retention, but the delivery that says that the endpoint has had it may not.
	since := webhook.Later(what.Since, s.now().Add(-live.Retention))
	search := eventSearch{tenant: endpoint.Tenant, after: max(after, firstID(since)), before: firstID(cmp.Or(what.Until, s.now().Add(time.Second)))}
	next, err := s.walkEvents(ctx, search, func(events []storedEvent) error {
		owed, err := s.read(ctx).owedTo(endpoint, events, &done)
		if err != nil || what.DryRun || len(owed) == 0 {
			done.Queued += len(owed)
			return err
		}
		if err := s.refreshBacklog(ctx); err != nil {
			return err
		}
		queued, err := writing(ctx, s, func(t *tx) (queued int, err error) {
			err = t.withEndpoint(endpoint.Name, func(e *lockedEndpoint) (err error) {
				if !e.Serves(endpoint.Tenant) {
					return noSuchEndpoint(e.Name)
				}
				queued, err = e.backfill(by, owed)
				return err
			})
			return queued, err
		})
		done.Queued += queued
		return err
	})
	done.Next = next
	return done, err
}

// owedTo judges outside any transaction, and counts what it passes over.
func (t *tx) owedTo(e Endpoint, events []storedEvent, done *Backfilled) (owed []storedEvent, err error) {
	for _, event := range events {
		if event.name == "" || !webhook.Subscribes(e.Events, event.name) {
			continue
		}
		earlier, err := t.deliveryTo(e.Name, event.id)
		verdict := filter.Verdict{Passes: true}
		if err == nil && e.Filter != "" && event.hasPayload && (earlier == nil || earlier.PassedOver()) {
			var payload []byte
			payload, err = t.payload(event.id)
			if err == nil {
				verdict, err = t.judgeStored(e, event.name, payload)
			}
		}
		switch {
		case missing(err): // it was pruned just now
		case err != nil:
			return nil, err
		case earlier != nil && !earlier.PassedOver():
			done.Had++
		case !event.hasPayload:
			done.Gone++
		case verdict.Failure != "":
			done.FilterFailed++
		case verdict.Passes:
			owed = append(owed, event)
		}
	}
	return owed, nil
}

func (t *tx) judgeStored(e Endpoint, event string, payload []byte) (filter.Verdict, error) {
	release, err := t.roomToJudge(t.ctx, webhook.Event{Tenant: e.Tenant, Priority: webhook.Low, Payload: payload})
	if err != nil {
		return filter.Verdict{}, err
	}
	defer release()
	verdicts, _ := filter.Judge(event, payload, e.Filter)
	return verdicts[e.Filter], nil
}

// deliveryTo returns an event's delivery to an endpoint, or nil.
func (t *tx) deliveryTo(endpoint, event string) (*delivery.State, error) {
	found, err := t.deliveries(t.dialect.indexedBy("deliveries_by_endpoint")+
		`WHERE endpoint = $1 AND id >= $2 AND id <= (SELECT last_delivery FROM events WHERE events.id = $2) AND event_id = $2`, endpoint, event)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// backfill looks again, under the lock, so that two at once send each event once.
func (e *lockedEndpoint) backfill(by webhook.Caller, events []storedEvent) (queued int, err error) {
	if err := e.backlog.admit(e.live, webhook.Event{Tenant: e.Tenant, ByTenant: by.Tenant != "", Priority: webhook.Low}, len(events), nil); err != nil {
		return 0, err
	}
	refs, err := e.refsOf(idsOf(events)...)
	for n := 0; err == nil && n < len(events); n++ {
		var sent bool
		if sent, err = e.backfillOne(events[n], refs[events[n].id]); sent {
			queued++
		}
	}
	e.then(func() { e.backlog.add(map[string]intakeOf{e.Tenant: {deliveries: queued}}) })
	return queued, err
}

func (e *lockedEndpoint) backfillOne(event storedEvent, refs webhook.Refs) (queued bool, err error) {
	acceptedAt := timeOf(event.id)
	switch earlier, err := e.deliveryTo(e.Name, event.id); {
	case err != nil, earlier != nil && !earlier.PassedOver():
		return false, err
	case earlier != nil:
		return e.openRound(earlier, delivery.Backfilled, delivery.Queued, 0)
	}
	// The ID is next to its event's, so that the event's range of IDs can take it in.
	id := newID(acceptedAt.Add(time.Microsecond))
	kept, err := e.execCount(`UPDATE events SET unsubscribed = FALSE,
		last_delivery = CASE WHEN last_delivery < $1 THEN $1 ELSE last_delivery END WHERE id = $2 AND length(payload) > 0`, id, event.id)
	if err != nil || kept == 0 {
		return false, err
	}
	d := delivery.NewBackfill(webhook.DeliveryID(id), event.id, e.Name, webhook.Event{Name: event.name, Tenant: e.Tenant, OrderingKey: event.orderingKey}, e.Rules, acceptedAt, e.now)
	return true, cmp.Or(e.insertInOrder([]delivery.State{d}), e.writeRefs(refs, id))
}
