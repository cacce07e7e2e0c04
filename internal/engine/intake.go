package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// intake gathers the rows of one transaction, to insert them in few statements.
type intake struct {
	*tx
	rules policy.Policy
	rows  []intakeRow
	taken map[string]intakeOf
	// direct are the deliveries that need no workflow, and may be admitted before they are written.
	direct []queued
	// ordered are those with an ordering key, whose places wait for their endpoints' locks.
	ordered []delivery.State
	// keyed has the deliveries, yet to be written, of each event with an idempotency key.
	keyed map[string][]Accepted
	// referenced are the events with refs.
	referenced []referenced
}

type referenced struct {
	refs webhook.Refs
	ids  []string
}

type intakeRow struct {
	write  *rowWrite
	values []any
}

// intakeOf counts what one transaction takes of one tenant's.
type intakeOf struct{ events, deliveries int }

func (t *tx) newIntake(expected ...webhook.Event) (*intake, error) {
	rules, err := t.livePolicy()
	if err == nil {
		err = t.findSubscribers(expected...)
	}
	return &intake{tx: t, rules: rules, taken: map[string]intakeOf{}, keyed: map[string][]Accepted{}}, err
}

const (
	eventFields       = `id, last_delivery, tenant, idempotency_key, fingerprint, trace_parent, trace_state, payload, event, ordering_key, unsubscribed`
	newDeliveryFields = `id, event_id, endpoint, tenant, event, priority, accepted_at, deadline_at, round_started_at, turn_at`
)

var (
	insertEvent      = inserting("events", eventFields, "")
	insertKeyedEvent = inserting("events", eventFields, `ON CONFLICT (tenant, idempotency_key) WHERE idempotency_key <> '' DO NOTHING`)
	insertQueued     = inserting("deliveries", newDeliveryFields, "")
	insertDirect     = inserting("deliveries", newDeliveryFields+`, direct, stage, due_at, requests, request_at`, "")
	insertUnsent     = inserting("deliveries", newDeliveryFields+`, status, stage, sla, reason, finished_at, ordering_key, by_hand_only, tell_at`, "")
)

// add takes the nth event. They are a microsecond apart, so that a batch keeps its order in the queue and the log.
func (in *intake) add(a *arrival, n int) (Receipt, error) {
	receipt, err := in.receiptFor(a, in.now.Add(time.Duration(n)*time.Microsecond))
	if err == nil && len(receipt.Deliveries) == 0 {
		err = in.explainNowhere(a.Event, &receipt)
	}
	return receipt, err
}

func (in *intake) receiptFor(a *arrival, at time.Time) (Receipt, error) {
	var fingerprint string
	if a.IdempotencyKey != "" {
		fingerprint = fingerprintOf(a.Event)
		if receipt, err := in.earlier(a.Event, fingerprint); !missing(err) {
			return receipt, err
		}
	}
	subscribers, err := in.receivers(a.Event)
	if err = cmp.Or(err, a.conform(in.rules)); err != nil {
		return Receipt{}, err
	}
	endpoints, err := a.sift(subscribers)
	if err == nil {
		err = in.checkLimits(a.Event, sendable(endpoints))
	}
	if err != nil {
		return Receipt{}, err
	}
	receipt, err := in.enqueue(a.Event, fingerprint, endpoints, at)
	if !receipt.Duplicate && err == nil {
		in.observe(func(o Observer) { o.Accepted(a.Event, len(subscribers)) })
	}
	return receipt, err
}

// enqueue gives an event a delivery for each endpoint.
func (in *intake) enqueue(event webhook.Event, fingerprint string, endpoints []subscriber, at time.Time) (Receipt, error) {
	ids := make([]string, max(1, len(endpoints)))
	for i := range ids {
		ids[i] = newID(at)
	}
	slices.Sort(ids)

	kept, payload, name := len(endpoints) > 0 || in.rules.KeepsUnsubscribed() != 0, event.Payload, event.Name
	if !kept { // a row then only remembers the key
		payload = []byte{}
	}
	if event.Endpoint != "" || webhook.IsOperational(name) { // no backfill may give it to another endpoint
		name = ""
	}
	unsubscribed := kept && len(endpoints) == 0
	row := []any{
		ids[0], ids[len(ids)-1], event.Tenant, event.IdempotencyKey, fingerprint, event.TraceParent, event.TraceState,
		payload, name, event.OrderingKey, unsubscribed,
	}
	if event.IdempotencyKey != "" {
		inserted, err := in.execCount(insertKeyedEvent.one, row...)
		if err != nil {
			return Receipt{}, err
		}
		if inserted == 0 { // another process took the key just now
			return in.earlier(event, fingerprint)
		}
	} else if kept {
		in.rows = append(in.rows, intakeRow{insertEvent, row})
	}
	if len(event.Refs) > 0 && (kept || event.IdempotencyKey != "") { // by which an erasure finds the key
		in.referenced = append(in.referenced, referenced{event.Refs, ids})
	}

	var receipt Receipt
	for i, endpoint := range endpoints {
		own := webhook.Inherited[*bool]{Workflow: endpoint.workflow}
		rules := in.rules.For(webhook.Endpoint{Tenant: event.Tenant, Profile: endpoint.profile, Inherited: own})
		d := delivery.New(webhook.DeliveryID(ids[i]), ids[0], endpoint.name, event, rules, at)
		switch {
		case endpoint.filterFailure != "":
			d.ByHandOnly = true
			in.failUnsent(&d, delivery.FilterFailed+endpoint.filterFailure, in.now)
			in.tally(&d).count(&d)
			failed := d.Public()
			in.observe(func(o Observer) { o.FilterFailed(failed) })
		case endpoint.disabled: // failed, so that it can be redelivered
			in.failUnsent(&d, delivery.Missed, time.Time{})
		case d.OrderingKey != "":
			in.ordered = append(in.ordered, d)
		case d.Direct:
			in.direct = append(in.direct, queued{d, content{len(event.Payload), event.Payload, event.TraceParent, event.TraceState}})
		default:
			in.rows = append(in.rows, intakeRow{insertQueued, newDeliveryRow(&d)})
			in.then(in.queueChanged.ring)
		}
		receipt.Deliveries = append(receipt.Deliveries, Accepted{d.ID, d.Endpoint, d.Status})
	}
	if event.IdempotencyKey != "" {
		in.keyed[ids[0]] = receipt.Deliveries
	}
	soFar := in.taken[event.Tenant]
	in.taken[event.Tenant] = intakeOf{soFar.events + 1, soFar.deliveries + sendable(endpoints)}
	return receipt, nil
}

// failUnsent logs a delivery that has failed before it began. tellAt is zero if its owner knows.
func (in *intake) failUnsent(d *delivery.State, reason string, tellAt time.Time) {
	d.Status, d.Reason = webhook.Failed, reason
	row := newDeliveryRow(d, d.Status, delivery.Ended, delivery.SLAVoid, reason, d.AcceptedAt, d.OrderingKey, d.ByHandOnly, tellAt)
	in.rows = append(in.rows, intakeRow{insertUnsent, row})
}

// newDeliveryRow has newDeliveryFields, and then some more.
func newDeliveryRow(d *delivery.State, more ...any) []any {
	return append([]any{d.ID, d.EventID, d.Endpoint, d.Tenant, d.Event, d.Priority, d.AcceptedAt, d.Deadline, d.RoundStartedAt, d.TurnAt}, more...)
}

// finish charges the tenants, gives any courier what may go at once, and writes the rows.
func (in *intake) finish(courier Courier) error {
	if err := in.charge(); err != nil {
		return err
	}
	if courier != nil {
		tickets, err := in.admitAtOnce(courier.Spare())
		if err != nil {
			return err
		}
		in.then(func() { courier.Carry(tickets) })
	}
	return in.flush()
}

func (in *intake) flush() error {
	var fed []string
	rows := in.rows
	for n := range in.direct {
		d := &in.direct[n].State
		if rows = append(rows, intakeRow{insertDirect, newDeliveryRow(d, true, d.Stage, d.DueAt, d.Requests, d.RequestAt)}); d.Stage == delivery.Queued {
			fed = append(fed, d.Endpoint)
		}
	}
	if len(fed) > 0 {
		in.then(func() { in.fed.add(fed...) })
	}
	for _, row := range rows {
		if err := in.writeRow(row.write, row.values...); err != nil {
			return err
		}
	}
	for _, event := range in.referenced {
		if err := in.writeRefs(event.refs, event.ids...); err != nil {
			return err
		}
	}
	endpoints := make([]string, len(in.ordered))
	for n := range in.ordered {
		endpoints[n] = in.ordered[n].Endpoint
	}
	if err := in.lockEndpoints(endpoints); err != nil {
		return err
	}
	return cmp.Or(in.insertInOrder(in.ordered), in.writeHeld())
}

func fingerprintOf(event webhook.Event) string {
	text := fmt.Appendf(nil, "%s\n%s\n%d\n%s", event.Name, event.Endpoint, int(event.Priority), event.Payload)
	if event.OrderingKey != "" || len(event.Refs) > 0 { // stored fingerprints have nothing here
		text = fmt.Appendf(text, "\n%q %q", event.OrderingKey, event.Refs.Pairs())
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// earlier returns the receipt that the event's key already has, or sql.ErrNoRows.
func (in *intake) earlier(event webhook.Event, fingerprint string) (Receipt, error) {
	var id, lastDelivery, stored string
	if err := in.get(`SELECT id, last_delivery, fingerprint FROM events
		WHERE tenant = $1 AND idempotency_key IN ($2, $3) AND idempotency_key <> ''`,
		event.Tenant, event.IdempotencyKey, in.digest(event.IdempotencyKey)).scan(&id, &lastDelivery, &stored); err != nil {
		return Receipt{}, err
	}
	if stored != fingerprint && stored != "" { // which an erasure leaves
		return Receipt{}, webhook.Reject(webhook.Conflict, "idempotency_key",
			"%q was used with another event, payload, priority, endpoint, ordering key or refs; use a new key for a new event", event.IdempotencyKey)
	}
	if deliveries, inThisBatch := in.keyed[id]; inThisBatch {
		return Receipt{Deliveries: deliveries, Duplicate: true}, nil
	}
	deliveries, err := all(in.get(`SELECT id, endpoint, status FROM deliveries
		WHERE id >= $1 AND id <= $2 AND event_id = $1 ORDER BY id`, id, lastDelivery),
		func(a *Accepted) []any { return []any{&a.ID, &a.Endpoint, &a.Status} })
	return Receipt{Deliveries: deliveries, Duplicate: true}, err
}
