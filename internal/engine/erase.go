package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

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
	// Earlier counts the events with the ref that had been erased before. Only the first call has it.
	Earlier int
	// Next, unless it is empty, is where the next call goes on from.
	Next string
}

// Erase removes some of the selected events' payloads, refs, keys and their receivers' answers, and cancels what is
// pending. The last call also clears them from SQLite's files. To repeat it does no harm.
func (s *Engine) Erase(ctx context.Context, by webhook.Caller, what Erasure, after string) (done Erased, err error) {
	digested := s.digestErasure(what)
	if what.Ref != "" && after == "" {
		err = s.read(ctx).get(`SELECT count(*) FROM refs `+s.dialect.joinInOrder+` events USING (id) WHERE ref = $1 AND (tenant = $2 OR $2 = '')`,
			digested.Ref, what.Tenant).scan(&done.Earlier)
	}
	if err == nil && !what.DryRun { // first, so that nothing goes unrecorded
		err = s.Audit(ctx, by.Name, erasurePrefix+digested.String())
	}
	if err != nil {
		return Erased{}, err
	}
	search := eventSearch{ref: what.Ref, tenant: what.Tenant, anyTenant: what.Tenant == "", after: after}
	done.Next, err = s.walkEvents(ctx, search, func(events []storedEvent) error {
		return s.erase(ctx, idsOf(events), what.DryRun, &done)
	})
	if err != nil || done.Next != "" || what.DryRun {
		return done, err
	}
	if err := s.write(ctx, func(t *tx) error { return t.eraseSelections(what) }); err != nil {
		return done, err
	}
	return done, s.backing.scrub(ctx, erasedFrom...)
}

func (s *Engine) digestErasure(what Erasure) Erasure {
	if what.Ref != "" {
		what.Ref = s.digestPair(what.Ref)
	}
	return what
}

const erasurePrefix = "erased the payloads and answers of "

// erasedFrom are the tables and indexes that can hold what an erasure removes.
var erasedFrom = []string{
	"events", "events_by_key", "attempts", "refs", "refs_by_id", "deliveries", "deliveries_in_order", "deliveries_unpassed", "redeliveries",
}

// eraseSelections is for the redeliveries that are still running, and select by what was erased. The rest have only digests.
func (t *tx) eraseSelections(what Erasure) error {
	running, err := t.redeliveries(`WHERE state = 'running'`)
	for n := 0; err == nil && n < len(running); n++ {
		filter := running[n].Filter
		byRef := what.Ref == "" || slices.Contains(filter.Refs.Pairs(), what.Ref)
		if byRef && (what.Tenant == "" || what.Tenant == filter.Tenant) {
			err = t.digestSelection(running[n])
		}
	}
	return err
}

// erase takes the payloads first: the gate then sends nothing more, and no answer that comes is kept.
func (s *Engine) erase(ctx context.Context, events []string, dryRun bool, done *Erased) error {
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
	// Last, since the refs are how an erasure that was cut short finds the events again.
	return s.write(ctx, func(t *tx) error { return t.digestEvents(events) })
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
