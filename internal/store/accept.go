package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Receipt is the answer to one accepted event.
type Receipt struct {
	Deliveries []Accepted `json:"deliveries"`
	// Duplicate says that the idempotency key had been used for this same event.
	Duplicate bool `json:"duplicate,omitempty"`
	// Warning says why there is no delivery, if there is none.
	Warning string `json:"warning,omitempty"`
}

// Accepted is one of an event's deliveries.
type Accepted struct {
	ID       webhook.DeliveryID `json:"id"`
	Endpoint string             `json:"endpoint"`
	Status   webhook.Status     `json:"-"`
}

// EventError says which of the events was rejected.
type EventError struct {
	Index int
	*webhook.Rejection
}

func (e *EventError) Unwrap() error { return e.Rejection }

// Accept stores events with one queued delivery for each receiver: all of the
// events or none.
func (s *Store) Accept(ctx context.Context, events []webhook.Event) ([]Receipt, error) {
	events = slices.Clone(events)
	for i, event := range events {
		var err error
		if events[i], err = event.Normalize(); err != nil {
			return nil, blame(i, err)
		}
	}
	if err := s.refreshBacklog(ctx); err != nil {
		return nil, err
	}
	if len(events) == 1 && !s.hasRateLimit(events[0].Tenant) {
		call := &sending{event: events[0]}
		if err := s.accepting.share(ctx, "", call, s.acceptTogether); err == nil && call.refusal == nil {
			return []Receipt{call.receipt}, nil
		} else if !errors.Is(err, errNotTogether) {
			return nil, cmp.Or(err, call.refusal)
		}
	}
	return writing(ctx, s, func(t *tx) ([]Receipt, error) {
		in, err := t.newIntake(events...)
		receipts := make([]Receipt, len(events))
		for i := 0; err == nil && i < len(events); i++ {
			receipts[i], err = in.add(events[i], i)
			err = blame(i, err)
		}
		if err != nil {
			return nil, err
		}
		return receipts, in.finish(nil)
	})
}

// sending is a call with one event, which shares a transaction with the others that wait.
type sending struct {
	event   webhook.Event
	receipt Receipt
	refusal error
}

// errNotTogether says that nothing of a group was stored, so that each may try alone.
var errNotTogether = errors.New("the events could not be stored together")

// hasRateLimit keeps a tenant's calls apart, since a group is taken whole, as a batch is.
func (s *Store) hasRateLimit(tenant string) bool {
	live := s.cachedPolicy.Load()
	return live == nil || live.TenantLimits.Of(tenant).RateLimit > 0
}

func (s *Store) acceptTogether(ctx context.Context, calls []*sending) error {
	events := make([]webhook.Event, len(calls))
	for i, call := range calls {
		events[i] = call.event
	}
	s.courier.RLock()
	defer s.courier.RUnlock()
	var committing bool
	err := s.write(ctx, func(t *tx) error {
		in, err := t.newIntake(events...)
		for i := 0; err == nil && i < len(calls); i++ {
			calls[i].receipt, err = in.add(events[i], i)
			if calls[i].refusal = nil; errors.As(err, new(*webhook.Rejection)) { // which has left nothing behind
				calls[i].refusal, err = blame(0, err), nil
			}
		}
		if err == nil {
			err = in.finish(s.courier.Courier)
		}
		committing = err == nil
		return err
	})
	if err != nil && !committing { // a commit that fails may yet have taken effect
		return errNotTogether
	}
	return err
}

func blame(index int, err error) error {
	if rejection, rejected := errors.AsType[*webhook.Rejection](err); rejected {
		return &EventError{Index: index, Rejection: rejection}
	}
	return err
}

// intake gathers the rows of one transaction, to insert them in few statements.
type intake struct {
	*tx
	rules policy.Policy
	rows  []intakeRow
	taken map[string]intakeOf
	// direct are the deliveries that need no workflow, and may be admitted before they are written.
	direct []queued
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
	return &intake{tx: t, rules: rules, taken: map[string]intakeOf{}}, err
}

const (
	eventFields       = `id, last_delivery, tenant, idempotency_key, fingerprint, trace_parent, trace_state, payload`
	newDeliveryFields = `id, event_id, endpoint, tenant, event, priority, accepted_at, deadline_at, round_started_at, turn_at`
)

var (
	insertEvent      = inserting("events", eventFields, "")
	insertKeyedEvent = inserting("events", eventFields, `ON CONFLICT (tenant, idempotency_key) WHERE idempotency_key <> '' DO NOTHING`)
	insertQueued     = inserting("deliveries", newDeliveryFields, "")
	insertDirect     = inserting("deliveries", newDeliveryFields+`, direct, stage, due_at, requests, request_at`, "")
	insertMissed     = inserting("deliveries", newDeliveryFields+`, status, stage, sla, reason, finished_at`, "")
)

// add takes the nth event. They are a microsecond apart, so that a batch keeps its order in the queue and the log.
func (in *intake) add(event webhook.Event, n int) (Receipt, error) {
	receipt, err := in.receiptFor(event, in.now.Add(time.Duration(n)*time.Microsecond))
	if err == nil && len(receipt.Deliveries) == 0 {
		receipt.Warning, err = in.whyNowhere(event, receipt.Duplicate)
	}
	return receipt, err
}

func (in *intake) receiptFor(event webhook.Event, at time.Time) (Receipt, error) {
	var fingerprint string
	if event.IdempotencyKey != "" {
		fingerprint = fingerprintOf(event)
		if receipt, err := in.earlier(event, fingerprint); !missing(err) {
			return receipt, err
		}
	}
	endpoints, err := in.receivers(event)
	if err != nil {
		return Receipt{}, err
	}
	if err := in.checkLimits(event, enabled(endpoints)); err != nil {
		return Receipt{}, err
	}
	return in.enqueue(event, fingerprint, endpoints, at)
}

// enqueue gives an event a delivery for each endpoint. A disabled one's has failed already, and so can be redelivered.
func (in *intake) enqueue(event webhook.Event, fingerprint string, endpoints []subscriber, at time.Time) (Receipt, error) {
	ids := make([]string, max(1, len(endpoints)))
	for i := range ids {
		ids[i] = newID(at)
	}
	slices.Sort(ids)

	row := []any{ids[0], ids[len(ids)-1], event.Tenant, event.IdempotencyKey, fingerprint, event.TraceParent, event.TraceState, event.Payload}
	if event.IdempotencyKey != "" {
		inserted, err := in.execCount(insertKeyedEvent.one, row...)
		if err != nil {
			return Receipt{}, err
		}
		if inserted == 0 { // another process took the key just now
			return in.earlier(event, fingerprint)
		}
	} else if len(endpoints) > 0 {
		in.rows = append(in.rows, intakeRow{insertEvent, row})
	}

	var receipt Receipt
	for i, endpoint := range endpoints {
		rules := in.rules.For(webhook.Endpoint{Tenant: event.Tenant, Profile: endpoint.profile, Workflow: endpoint.workflow})
		d := delivery.New(webhook.DeliveryID(ids[i]), ids[0], endpoint.name, event, rules, at)
		switch {
		case endpoint.disabled:
			d.Status, in.rows = webhook.Failed, append(in.rows, intakeRow{insertMissed, newDeliveryRow(&d, webhook.Failed, delivery.Ended, delivery.SLAVoid, delivery.Missed, at)})
		case d.Direct:
			in.direct = append(in.direct, queued{d, content{len(event.Payload), event.Payload, event.TraceParent, event.TraceState}})
		default:
			in.rows = append(in.rows, intakeRow{insertQueued, newDeliveryRow(&d)})
			in.then(in.queueChanged.ring)
		}
		receipt.Deliveries = append(receipt.Deliveries, Accepted{d.ID, d.Endpoint, d.Status})
	}
	soFar := in.taken[event.Tenant]
	in.taken[event.Tenant] = intakeOf{soFar.events + 1, soFar.deliveries + enabled(endpoints)}
	in.observe(func(o Observer) { o.Accepted(event, len(endpoints)) })
	return receipt, nil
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
	if in.rows, in.direct = nil, nil; len(fed) > 0 {
		in.then(func() { in.fed.add(fed...) })
	}
	for _, row := range rows {
		if err := in.writeRow(row.write, row.values...); err != nil {
			return err
		}
	}
	return in.writeHeld()
}

func fingerprintOf(event webhook.Event) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%d\n%s", event.Name, event.Endpoint, int(event.Priority), event.Payload))
	return hex.EncodeToString(sum[:16])
}

// earlier returns the receipt that the event's key already has, or sql.ErrNoRows.
func (in *intake) earlier(event webhook.Event, fingerprint string) (Receipt, error) {
	var id, lastDelivery, stored string
	if err := in.get(`SELECT id, last_delivery, fingerprint FROM events
		WHERE tenant = $1 AND idempotency_key = $2 AND idempotency_key <> ''`,
		event.Tenant, event.IdempotencyKey).scan(&id, &lastDelivery, &stored); err != nil {
		return Receipt{}, err
	}
	if stored != fingerprint {
		return Receipt{}, webhook.Reject(webhook.Conflict, "idempotency_key",
			"%q was used with another event, payload, priority or endpoint; use a new key for a new event", event.IdempotencyKey)
	}
	// The key's first use may be in this very batch.
	if err := in.flush(); err != nil {
		return Receipt{}, err
	}
	deliveries, err := all(in.get(`SELECT id, endpoint, status FROM deliveries
		WHERE id >= $1 AND id <= $2 AND event_id = $1 ORDER BY id`, id, lastDelivery),
		func(a *Accepted) []any { return []any{&a.ID, &a.Endpoint, &a.Status} })
	return Receipt{Deliveries: deliveries, Duplicate: true}, err
}
