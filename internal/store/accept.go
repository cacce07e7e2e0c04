package store

import (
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
	return writing(ctx, s, func(t *tx) ([]Receipt, error) {
		rules, err := t.livePolicy()
		if err != nil {
			return nil, err
		}
		batch := intake{tx: t, rules: rules, taken: map[string]intakeOf{}}
		receipts := make([]Receipt, len(events))
		for i, event := range events {
			// A microsecond apart, so that a batch keeps its order in the queue and the log.
			if receipts[i], err = batch.add(event, t.now.Add(time.Duration(i)*time.Microsecond)); err != nil {
				return nil, blame(i, err)
			}
			if len(receipts[i].Deliveries) == 0 {
				if receipts[i].Warning, err = t.whyNowhere(event, receipts[i].Duplicate); err != nil {
					return nil, err
				}
			}
		}
		if err := batch.charge(); err != nil {
			return nil, err
		}
		return receipts, batch.flush()
	})
}

func blame(index int, err error) error {
	if rejection, rejected := errors.AsType[*webhook.Rejection](err); rejected {
		return &EventError{Index: index, Rejection: rejection}
	}
	return err
}

// intake gathers the rows of one call, to insert them in few statements.
type intake struct {
	*tx
	rules                      policy.Policy
	events, deliveries, missed [][]any
	taken                      map[string]intakeOf
}

// intakeOf counts what one call takes of one tenant's.
type intakeOf struct{ events, deliveries int }

const insertEvent = `INSERT INTO events (id, last_delivery, tenant, idempotency_key, fingerprint, trace_parent, trace_state, payload) VALUES`

func (in *intake) add(event webhook.Event, at time.Time) (Receipt, error) {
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
		inserted, err := in.execCount(insertEvent+` ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (tenant, idempotency_key) WHERE idempotency_key <> '' DO NOTHING`, row...)
		if err != nil {
			return Receipt{}, err
		}
		if inserted == 0 { // another process took the key just now
			return in.earlier(event, fingerprint)
		}
	} else if len(endpoints) > 0 {
		in.events = append(in.events, row)
	}

	var receipt Receipt
	for i, endpoint := range endpoints {
		deadline := at.Add(in.rules.For(webhook.Endpoint{Tenant: event.Tenant, Profile: endpoint.profile}).Priorities[event.Priority].Deadline)
		row, status := []any{ids[i], ids[0], endpoint.name, event.Tenant, event.Name, event.Priority, at, deadline, at, at}, webhook.Pending
		if endpoint.disabled {
			in.missed, status = append(in.missed, append(row, webhook.Failed, delivery.Ended, delivery.SLAVoid, delivery.Missed, at)), webhook.Failed
		} else {
			in.deliveries = append(in.deliveries, row)
		}
		receipt.Deliveries = append(receipt.Deliveries, Accepted{webhook.DeliveryID(ids[i]), endpoint.name, status})
	}
	soFar := in.taken[event.Tenant]
	in.taken[event.Tenant] = intakeOf{soFar.events + 1, soFar.deliveries + enabled(endpoints)}
	in.observe(func(o Observer) { o.Accepted(event, len(endpoints)) })
	return receipt, nil
}

func (in *intake) flush() error {
	const insertDelivery = `INSERT INTO deliveries (id, event_id, endpoint, tenant, event, priority, accepted_at, deadline_at, round_started_at, turn_at`
	events, deliveries, missed := in.events, in.deliveries, in.missed
	in.events, in.deliveries, in.missed = nil, nil, nil
	in.then(in.queueChanged.ring)
	if err := in.insertRows(insertEvent, events, ""); err != nil {
		return err
	}
	if err := in.insertRows(insertDelivery+`, status, stage, sla, reason, finished_at) VALUES`, missed, ""); err != nil {
		return err
	}
	return in.insertRows(insertDelivery+`) VALUES`, deliveries, "")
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
