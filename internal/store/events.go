package store

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hookgov/hookgov/internal/webhook"
)

// NewEvent is one to be stored. Its deliveries have the IDs from its own up to LastDelivery.
type NewEvent struct {
	webhook.Event
	ID, LastDelivery, Fingerprint string
	// Stored is written in place of its Payload.
	Stored StoredPayload
	// Unsubscribed says that it is kept though it went nowhere.
	Unsubscribed bool
}

const eventFields = `id, last_delivery, tenant, idempotency_key, fingerprint, trace_parent, trace_state,
	content, plain_size, event, ordering_key, unsubscribed`

var insertEvent = inserting("events", eventFields, "")

// InsertEvent is for one whose idempotency key, if it has one, was free. If another process takes that first, the transaction is run again.
func (t *Tx) InsertEvent(e *NewEvent) error {
	content := e.Stored.content
	if content == nil { // which would be NULL
		content = []byte{}
	}
	return t.writeRow(insertEvent, e.ID, e.LastDelivery, e.Tenant, e.IdempotencyKey, e.Fingerprint, e.TraceParent, e.TraceState,
		content, e.Stored.plainSize, e.Name, e.OrderingKey, e.Unsubscribed)
}

// KeyedEvent is the one that has an idempotency key. An erasure leaves it no Fingerprint.
type KeyedEvent struct{ ID, LastDelivery, Fingerprint string }

// EventByKey finds an erased one too.
func (t *Tx) EventByKey(tenant, key string) (e KeyedEvent, err error) {
	row := t.get(`SELECT id, last_delivery, fingerprint FROM events
		WHERE tenant = $1 AND idempotency_key IN ($2, $3) AND idempotency_key <> ''`, tenant, key, t.digest(key))
	err = row.scan(&e.ID, &e.LastDelivery, &e.Fingerprint)
	return e, err
}

// EventsDelivery is one of an event's deliveries.
type EventsDelivery struct {
	ID              webhook.DeliveryID
	Event, Endpoint string
	Status          webhook.Status
}

func eventsDeliveryColumns(d *EventsDelivery) []any {
	return []any{&d.ID, &d.Event, &d.Endpoint, &d.Status}
}

// DeliveriesOfKeyed lists one event's, in order.
func (t *Tx) DeliveriesOfKeyed(event KeyedEvent) ([]EventsDelivery, error) {
	return all(t.get(`SELECT id, event_id, endpoint, status FROM deliveries
		WHERE id >= $1 AND id <= $2 AND event_id = $1 ORDER BY id`, event.ID, event.LastDelivery), eventsDeliveryColumns)
}

// DeliveriesOf lists some events'.
func (t *Tx) DeliveriesOf(events []string) ([]EventsDelivery, error) {
	return all(t.get(`SELECT d.id, e.id, d.endpoint, d.status FROM events e CROSS JOIN deliveries d
		WHERE d.id >= e.id AND d.id <= e.last_delivery AND d.event_id = e.id AND e.id`+t.dialect.in(1), jsonOf(&events)), eventsDeliveryColumns)
}

// ExtendEvent has an event's range of IDs take in one more delivery, and reports whether it still has its payload.
func (t *Tx) ExtendEvent(event, delivery string) (bool, error) {
	return t.changes(`UPDATE events SET unsubscribed = FALSE, last_delivery = CASE WHEN last_delivery < $1 THEN $1 ELSE last_delivery END
		WHERE id = $2 AND length(content) > 0`, delivery, event)
}

// DropFingerprints drops what a guess at a payload could be tested by.
func (t *Tx) DropFingerprints(events []string) error {
	return t.exec(`UPDATE events SET fingerprint = '' WHERE fingerprint <> '' AND id`+t.dialect.in(1), jsonOf(&events))
}

const (
	// eventsAtOnce keeps short a transaction that works on what NextEvents returns.
	eventsAtOnce = 200
	// eventsSearched bounds a search that finds few, since no index has events by tenant.
	eventsSearched = 5000
)

// Event is a stored one, without its payload.
type Event struct {
	ID, Name, Tenant, OrderingKey string
	HasPayload                    bool
}

// EventSearch selects the events between two IDs. An empty ref or bound selects all.
type EventSearch struct {
	Ref, Tenant   string
	AnyTenant     bool
	After, Before string
}

// NextEvents returns a batch of them, the oldest first, and where to go on from. That is empty if there are no more.
func (t *Tx) NextEvents(search EventSearch) (events []Event, next string, err error) {
	var where conditions
	walked, from := `events`, `events`
	if search.Ref != "" {
		walked = `refs`
		from = `refs ` + t.dialect.joinInOrder + ` events USING (id)`
		where.add(`ref = ?`, search.Ref)
	}
	const afterAll = "g" // than any hexadecimal digit
	where.add(`id > ? AND id < ?`, search.After, cmp.Or(search.Before, afterAll))
	furthest := `SELECT id FROM ` + walked + ` ` + where.String() + ` ORDER BY id LIMIT 1 OFFSET ` + strconv.Itoa(eventsSearched)
	err = t.get(furthest, slices.Clone(where.args)...).scan(&next)
	if err == nil {
		where.args[len(where.args)-1] = next + " " // the least text after it
	} else if !missing(err) {
		return nil, "", err
	}
	if !search.AnyTenant {
		where.add(`tenant = ?`, search.Tenant)
	}
	query := `SELECT id, event, tenant, ordering_key, length(content) > 0 FROM ` + from + ` ` + where.String() + ` ORDER BY id` + limitTo(eventsAtOnce)
	events, err = all(t.get(query, where.args...), func(e *Event) []any { return []any{&e.ID, &e.Name, &e.Tenant, &e.OrderingKey, &e.HasPayload} })
	if len(events) == eventsAtOnce {
		next = events[eventsAtOnce-1].ID
	}
	return events, next, err
}
