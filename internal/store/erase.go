package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// hasPayload is true of a delivery that could still be sent.
const hasPayload = `(SELECT length(payload) > 0 FROM events WHERE events.id = deliveries.event_id)`

// Erasure selects events by a ref, as name=value, or by a tenant, or by both.
type Erasure struct {
	Ref, Tenant string
	// DryRun only counts.
	DryRun bool
}

func (e Erasure) String() string {
	switch {
	case e.Ref == "":
		return "the tenant " + e.Tenant
	case e.Tenant == "":
		return "the ref " + e.Ref
	}
	return "the ref " + e.Ref + " of the tenant " + e.Tenant
}

// Erased is what one call of Erase came to.
type Erased struct {
	Events, Deliveries, Canceled int
	// Next, unless it is empty, is where the next call goes on from.
	Next string
}

// Erase removes some of the selected events' payloads and their receivers' answers, and cancels what is
// pending. The last call also clears them from SQLite's files. To repeat it does no harm.
func (s *Store) Erase(ctx context.Context, by webhook.Caller, what Erasure, after string) (Erased, error) {
	if !what.DryRun { // first, so that nothing goes unrecorded
		if err := s.Audit(ctx, by.Name, "erased the payloads and answers of "+what.String()); err != nil {
			return Erased{}, err
		}
	}
	var done Erased
	next, err := s.walkEvents(ctx, eventSearch{ref: what.Ref, tenant: what.Tenant, anyTenant: what.Tenant == "", after: after}, func(events []storedEvent) error {
		return s.erase(ctx, idsOf(events), what.DryRun, &done)
	})
	if done.Next = next; err != nil || next != "" || what.DryRun {
		return done, err
	}
	return done, s.engine.scrub(ctx, "events", "attempts")
}

// erase takes the payloads first: the gate then sends nothing more, and no answer that comes is kept.
func (s *Store) erase(ctx context.Context, events []string, dryRun bool, done *Erased) error {
	if !dryRun {
		if err := s.write(ctx, func(t *tx) error { return cmp.Or(t.dropPayloads(events), t.dropFingerprints(events)) }); err != nil {
			return err
		}
	}
	found, err := s.read(ctx).deliveriesOf(events)
	byEndpoint := map[string][]string{}
	for _, d := range found {
		if byEndpoint[d.endpoint] = append(byEndpoint[d.endpoint], d.id); d.pending {
			done.Canceled++
		}
	}
	if done.Events, done.Deliveries = done.Events+len(events), done.Deliveries+len(found); err != nil || dryRun {
		return err
	}
	for _, endpoint := range slices.Sorted(maps.Keys(byEndpoint)) {
		if err := s.write(ctx, func(t *tx) error {
			if err := t.withDeliveries(endpoint, byEndpoint[endpoint], func(e *lockedEndpoint, d *delivery.State) error {
				if d.Status != webhook.Pending {
					return nil
				}
				return e.impose(d, delivery.Cancel(delivery.Erased))
			}); err != nil {
				return err
			}
			return t.dropAnswers(byEndpoint[endpoint])
		}); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) dropPayloads(events []string) error {
	return t.exec(`UPDATE events SET payload = $2 WHERE length(payload) > 0 AND id`+t.dialect.in(1), jsonOf(&events), []byte{})
}

// dropFingerprints drops what a guess at a payload could be tested by.
func (t *tx) dropFingerprints(events []string) error {
	return t.exec(`UPDATE events SET fingerprint = '' WHERE fingerprint <> '' AND id`+t.dialect.in(1), jsonOf(&events))
}

// dropAnswers drops the details too, some of which quote the receiver.
func (t *tx) dropAnswers(deliveries []string) error {
	return t.exec(`UPDATE attempts SET response = '', detail = '' WHERE (response <> '' OR detail <> '') AND kind <> 'interrupted' AND delivery_id`+t.dialect.in(1), jsonOf(&deliveries))
}

type eventsDelivery struct {
	id, event, endpoint string
	pending             bool
}

func (t *tx) deliveriesOf(events []string) ([]eventsDelivery, error) {
	return all(t.get(`SELECT d.id, e.id, d.endpoint, d.status = 'pending' FROM events e CROSS JOIN deliveries d
		WHERE d.id >= e.id AND d.id <= e.last_delivery AND d.event_id = e.id AND e.id`+t.dialect.in(1), jsonOf(&events)),
		func(d *eventsDelivery) []any { return []any{&d.id, &d.event, &d.endpoint, &d.pending} })
}

// expirePayloads drops those of the events before a time, with their answers, but for any that a pending delivery needs.
func (s *Store) expirePayloads(ctx context.Context, cutoff time.Time, progress func()) error {
	search := eventSearch{anyTenant: true, before: firstID(cutoff)}
	err := s.read(ctx).get(`SELECT payloads_from FROM clocks`).scan(&search.after)
	// The next run begins after the last event that this one, and all before it, were done with.
	settled, held := search.after, false
	for more := true; more && err == nil; more = search.after != "" {
		search.after, err = s.walkEvents(ctx, search, func(events []storedEvent) error {
			defer progress()
			needed, err := writing(ctx, s, func(t *tx) (map[string]bool, error) { return t.expireUnneeded(idsOf(events)) })
			for _, event := range events {
				if held = held || err != nil || needed[event.id]; !held {
					settled = event.id
				}
			}
			return err
		})
	}
	return cmp.Or(err, s.write(ctx, func(t *tx) error { return t.exec(`UPDATE clocks SET payloads_from = $1`, settled) }))
}

func (t *tx) expireUnneeded(events []string) (needed map[string]bool, err error) {
	found, err := t.deliveriesOf(events)
	needed = map[string]bool{}
	for _, d := range found {
		needed[d.event] = needed[d.event] || d.pending
	}
	answered := []string{}
	for _, d := range found {
		if !needed[d.event] {
			answered = append(answered, d.id)
		}
	}
	if err != nil {
		return nil, err
	}
	return needed, cmp.Or(t.dropPayloads(slices.DeleteFunc(slices.Clone(events), func(id string) bool { return needed[id] })), t.dropAnswers(answered))
}
