package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Route is a way from the queue to the receiver. Deliveries wait apart by route, so that none holds up another.
type Route int

// The routes.
const (
	// ViaWorkflow starts or wakes a workflow, which makes the request.
	ViaWorkflow Route = iota
	// ViaRequest makes a direct delivery's request.
	ViaRequest
	// ViaPromotion starts the workflow of a direct one that now needs it.
	ViaPromotion
)

const (
	// StallAfter is how long a request goes unanswered before its endpoint counts as stalled.
	// While any is, so does one whose last request failed, or time-outs would clear them all.
	StallAfter = time.Second
	// Crowd is how many stalled requests there may be before an endpoint that has one, and
	// no success since, gets no more. Each costs renewals now and a retry later, and
	// thousands would leave nothing for the healthy. An endpoint that has not failed may
	// only be slow, so for that one just its own tenant's requests count.
	Crowd = 128
	// Throng holds back even that one. A tenant adds at most a crowd to it, so none can bring it about.
	Throng = 3 * Crowd
)

// MaxPromotions is how many of an endpoint's failed attempts may wait for their workflows. A receiver
// that refuses everything is then sent to no faster than Temporal can follow.
const MaxPromotions = 200

// Heads has the turn of the first in each of an endpoint's queues of one kind, by priority, or zero.
type Heads [webhook.Low + 1]time.Time

// Ahead reports whether one of these comes before a delivery: by priority, and then by turn. A zero turn is the last.
func (h Heads) Ahead(priority webhook.Priority, turn time.Time) bool {
	for higher := webhook.Critical; higher < priority; higher++ {
		if !h[higher].IsZero() {
			return true
		}
	}
	return !h[priority].IsZero() && (turn.IsZero() || h[priority].Before(turn))
}

// longestWaiting is the priority of the earliest turn, or zero.
func (h Heads) longestWaiting() (longest webhook.Priority) {
	for _, priority := range webhook.Priorities {
		if !h[priority].IsZero() && (longest == 0 || h[priority].Before(h[longest])) {
			longest = priority
		}
	}
	return longest
}

// Demand is all that has or wants an endpoint's slots. The two kinds of delivery wait apart, and this keeps them in one order.
type Demand struct {
	Load
	// StartingDirectly are among Starting.
	StartingDirectly  int
	Direct, Workflows Heads
	// Due is the highest priority whose retry is due, or zero.
	Due webhook.Priority
	// Swamped says that MaxPromotions are waiting.
	Swamped bool
	// Stalled says that a request has long gone unanswered.
	Stalled bool
}

// probe gives a half-open circuit's room to one kind, if the longest waiting of all is its own. It
// ignores priority, or one critical payload that always fails would keep the circuit open.
func probe(own, other Heads, room int) (webhook.Priority, int) {
	ours, theirs := own.longestWaiting(), other.longestWaiting()
	if ours == 0 || theirs != 0 && other[theirs].Before(own[ours]) {
		return ours, 0
	}
	return ours, room
}

// RoomForWorkflows is Room for those of a priority, and the priority to take them from.
func (e *Endpoint) RoomForWorkflows(demand Demand, priority webhook.Priority, now time.Time) (webhook.Priority, int) {
	switch {
	case e.Circuit.State(now) == breaker.HalfOpen:
		return probe(demand.Workflows, demand.Direct, e.Room(demand.Load, now))
	case demand.Direct.Ahead(priority, demand.Workflows[priority]):
		return priority, 0
	}
	return priority, e.Room(demand.Load, now)
}

// RoomForDirect is the same for direct deliveries. They would take each slot in the moment that it came
// free, so they leave a quarter for a workflow that comes before them, if Temporal is there to run it.
func (e *Endpoint) RoomForDirect(demand Demand, priority webhook.Priority, temporalIsUp bool, now time.Time) (webhook.Priority, int) {
	if !temporalIsUp {
		demand = Demand{Load: Load{demand.StartingDirectly, demand.Sending, demand.Probing}, Direct: demand.Direct}
	}
	switch {
	case e.Circuit.State(now) == breaker.HalfOpen:
		return probe(demand.Direct, demand.Workflows, e.Room(demand.Load, now))
	case demand.Workflows.Ahead(priority, demand.Direct[priority]):
		demand.Starting = max(demand.Starting, (e.MaxInFlight+3)/4)
	case demand.Due != 0 && demand.Due <= priority && e.RateLimit == 0: // under a rate limit, the gate books further ahead for it
		demand.Starting = max(demand.Starting, e.MaxInFlight/4)
	}
	if demand.Swamped && priority != webhook.Critical {
		return priority, 0
	}
	return priority, e.Room(demand.Load, now)
}

// TakesAtOnce reports whether a direct delivery that has just been accepted may go to the gate, and pass no other on the way.
func (e *Endpoint) TakesAtOnce(d *State, demand Demand, now time.Time) bool {
	healthy := e.Serves(d.Tenant) && e.Incident == 0 && e.Circuit.State(now) == breaker.Closed && !demand.Stalled
	_, room := e.RoomForDirect(demand, d.Priority, true, now)
	return healthy && demand.Direct == (Heads{}) && room > 0
}
