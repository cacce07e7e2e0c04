package engine

import (
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the gate for direct deliveries, which are claimed and admitted in one step.

// queued is a delivery with what its request needs.
type queued struct {
	delivery.State
	content
}

// admitAll deals the turns and, unless those are contested, gives the rest to the endpoints that have been fed.
// It reads for all before it writes for any, so that the writes go together.
func (x *exchange) admitAll(ready []tenancy.Queue, fed []string, turns *tenancy.Turns) error {
	demands, err := x.demands(append(endpointsOf(ready), fed...)...)
	room, contested := x.Room, len(ready) >= x.turns()
	if err == nil {
		err = x.deal(ready, demands, turns)
	}
	if x.Crowded = contested && x.Room < room; x.Crowded {
		fed = nil
	}
	for priority := webhook.Critical; priority <= x.Lowest; priority++ {
		for _, name := range fed {
			// One that is stalled waits for a search, which keeps such from crowding out the rest.
			if of := demands[name]; err == nil && of != nil && !of.Direct[priority].IsZero() && !of.stalled {
				_, err = x.take(tenancy.Queue{Line: tenancy.Line{Priority: priority}, Tenant: of.tenant, Endpoint: name}, of, x.Room)
			}
		}
	}
	x.Crowded = x.Crowded || x.Room == 0
	for _, name := range slices.Sorted(maps.Keys(demands)) {
		of := demands[name]
		if of.Workflows != (delivery.Heads{}) {
			x.then(x.queueChanged.ring)
		}
		if err == nil && len(of.taken) > 0 {
			err = x.with(x.free[name], func(e *lockedEndpoint) error { return x.admitTaken(e, of) })
		}
	}
	return err
}

func endpointsOf(queues []tenancy.Queue) (names []string) {
	for _, queue := range queues {
		names = append(names, queue.Endpoint)
	}
	return names
}

// deal gives out again what one queue leaves, until the room is taken or all are dry.
func (x *exchange) deal(ready []tenancy.Queue, demands map[string]*demand, turns *tenancy.Turns) error {
	run, room, used := x.runLength(), x.Room, 0
	for shares := turns.Deal(ready, x.turns(), x.Lowest); len(shares) > 0; shares = turns.Deal(ready, x.turns(), x.Lowest) {
		for _, share := range shares {
			took, err := x.take(share.Queue, demands[share.Endpoint], share.Count*run)
			if err != nil {
				return err
			}
			runs := (took + run - 1) / run
			turns.Took(share.Tenant, runs)
			if used += runs; took < share.Count*run {
				ready = slices.DeleteFunc(slices.Clone(ready), func(q tenancy.Queue) bool { return q == share.Queue })
			}
		}
	}
	if used > 0 {
		x.Exchanged.Depth = (room - x.Room + used - 1) / used
	}
	return nil
}

// take chooses up to limit more of a queue's deliveries, and returns how many.
func (x *exchange) take(queue tenancy.Queue, of *demand, limit int) (int, error) {
	e := x.free[queue.Endpoint]
	if e == nil {
		x.Passed[queue.Endpoint] = true
		return 0, nil
	}
	if !e.Serves(queue.Tenant) {
		return 0, x.with(e, func(e *lockedEndpoint) error { return e.endQueued(queue) })
	}
	priority, room := e.RoomForDirect(of.Demand, queue.Priority, x.TemporalIsUp, x.now)
	if limit = min(limit, x.Room, room-len(of.taken)); limit <= 0 {
		return 0, nil
	}
	// Those taken are not yet written, and an accept needs no lock, so only a place in the order says where to go on from.
	var last queued
	for _, d := range of.taken {
		if d.Priority == priority {
			last = d
		}
	}
	taken, err := all(x.get(`SELECT `+deliveryFields+`, `+contentFields+` FROM deliveries CROSS JOIN (SELECT id AS event_key, payload, trace_parent, trace_state FROM events) contents
		WHERE event_key = event_id AND stage = 'queued' AND priority = CAST($1 AS INTEGER) AND direct = TRUE AND tenant = $2 AND endpoint = $3
			AND (turn_at, id) > ($5, $6) ORDER BY turn_at, id`+x.dialect.limit(4), priority, queue.Tenant, queue.Endpoint, limit, last.TurnAt, last.ID),
		func(d *queued) []any { return append(deliveryColumns(&d.State), d.columns()...) })
	if x.payloads.waiting(queue.Tenant) >= crowd { // more would only fill the courier
		if large := slices.IndexFunc(taken, func(d queued) bool { return d.size > smallPayload }); large >= 0 && priority != webhook.Critical {
			taken = taken[:large]
		}
	}
	of.taken, x.Room = append(of.taken, taken...), x.Room-len(taken)
	return len(taken), err
}

func (x *exchange) admitTaken(e *lockedEndpoint, of *demand) error {
	for n := range of.taken {
		if err := x.admitOne(e, of, &of.taken[n]); err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) admitOne(e *lockedEndpoint, of *demand, d *queued) error {
	if verdict := e.Admit(&d.State, of.Load, e.now); verdict.Next != delivery.Sending {
		return e.carryOut(&d.State, verdict)
	}
	if resent, err := e.resendEarlier(&d.State); err != nil || resent {
		return err
	}
	switch {
	case d.size == 0:
		return e.carryOut(&d.State, delivery.Cancel(delivery.Erased))
	case d.size > smallPayload:
		d.Stage, d.DueAt = delivery.Starting, e.now.Add(ClaimTerm)
		x.Large = append(x.Large, d.Run())
	default:
		x.Tickets = append(x.Tickets, e.ticket(&d.State, d.content))
		of.Sending++
	}
	return e.saveStage(&d.State)
}
