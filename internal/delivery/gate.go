package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// ClaimTerm is how long a claim has to get to the gate, before the sweep queues its delivery again.
	ClaimTerm = 10 * time.Second
	// PromotionTerm is the same for a promotion. It is short, since a second try does no harm and a critical retry may be waiting.
	PromotionTerm = 3 * time.Second
	// LeaseTerm is how long an admitted request holds its slot unless it renews it.
	LeaseTerm = 8 * time.Second
	// LapseGrace is how long a direct delivery whose lease has lapsed waits before it is sent again. If it was the store
	// that failed, its request is renewed or recorded meanwhile, and the receiver gets no repeat.
	LapseGrace = 2500 * time.Millisecond
	// Lookahead is how far ahead the dispatcher fills a rate limit's slots. The gate
	// books twice as far, so that what the dispatcher sends is not sent back.
	Lookahead = 300 * time.Millisecond
	// RetryGrace is how late a retry may be before its workflow is presumed lost.
	RetryGrace = 20 * time.Second
)

// Load counts an endpoint's deliveries that are past the dispatcher. Probing are among Sending.
type Load struct{ Starting, Sending, Probing int }

// room is the rule of admission: how many more requests an endpoint takes within a span
// of time, besides those that are expected. If it takes none, the hold says why.
func (e *Endpoint) room(busy Load, expected int, within time.Duration, now time.Time) (int, webhook.Hold) {
	room, ahead := e.MaxInFlight-busy.Sending, now.Add(within).Sub(webhook.Later(e.NextSlotAt, now))
	if e.RateLimit > 0 {
		room = min(room, 1+int(ahead/SlotLength(e.RateLimit)))
	}
	switch circuit := e.Circuit.State(now); {
	case e.PauseReason != "":
		return 0, webhook.HeldByPause
	case e.Window.Covers(now):
		return 0, webhook.HeldByWindow
	case circuit == breaker.Open, circuit == breaker.HalfOpen && busy.Probing > 0:
		return 0, webhook.HeldByCircuit
	case room <= expected, ahead < 0:
		return 0, webhook.HeldByLimit
	}
	return room - expected, ""
}

// SlotLength is the time between requests under a rate limit.
func SlotLength(rate float64) time.Duration { return time.Duration(float64(time.Second) / rate) }

// Room is how many more deliveries a dispatcher should bring to the gate. A probe goes alone.
func (e *Endpoint) Room(busy Load, now time.Time) int {
	room, _ := e.room(busy, busy.Starting, Lookahead, now)
	if e.Circuit.State(now) == breaker.HalfOpen {
		return max(0, min(room, 1-busy.Starting-busy.Sending))
	}
	return room
}

// NotDue is the hold on a delivery that comes to the gate too soon, if it does.
func (d *State) NotDue(now time.Time) webhook.Hold {
	switch {
	case d.Stage == Behind:
		return webhook.HeldByOrder
	case d.Stage == Sending && now.Before(d.DueAt):
		return webhook.HeldByRequest
	case d.Stage == Backoff && now.Before(d.DueAt):
		return webhook.HeldByRetry
	}
	return ""
}

// Admit is the gate's verdict on a delivery that is due. It is Sending only if its request may be made.
func (e *Endpoint) Admit(d *State, busy Load, now time.Time) Verdict {
	switch _, hold := e.room(busy, 0, 2*Lookahead, now); {
	case !e.Serves(d.Tenant):
		return e.Orphaned()
	case d.Spent >= e.Rules.Budget(d.Priority):
		return fail(incident.Dropped, "its budget was lowered to %d, which it had spent", e.Rules.Budget(d.Priority))
	case hold != "":
		return Verdict{Next: Queued, Hold: hold}
	}
	return Verdict{Next: Sending}
}

// Lease is one admitted request's right to be made.
type Lease struct {
	// Attempt lacks only its result.
	Attempt webhook.Attempt
	Request int
	// Generation is the circuit's, so that a late result moves no later one.
	Generation int64
}

// Lease books the next slot for a delivery that was admitted.
func (e *Endpoint) Lease(d *State, now time.Time) Lease {
	d.RequestAt = webhook.Later(e.NextSlotAt, now)
	if e.RateLimit > 0 {
		e.NextSlotAt = d.RequestAt.Add(SlotLength(e.RateLimit))
	}
	d.Requests++
	d.KeepSlot(e.Circuit.State(now) == breaker.HalfOpen, now)
	attempt := d.UnderWay()
	attempt.Shape = e.LastShape
	return Lease{attempt, d.Requests, e.Circuit.Generation}
}

// KeepSlot gives a delivery's request its slot, for one more term.
func (d *State) KeepSlot(probe bool, now time.Time) {
	d.Stage = Sending
	d.DueAt = now.Add(LeaseTerm)
	d.Probing = probe
}

// UnderWay is the attempt of a delivery that is Sending.
func (d *State) UnderWay() webhook.Attempt {
	return webhook.Attempt{Round: d.Round, Number: d.Spent + 1, Probe: d.Probing, StartedAt: d.RequestAt}
}

// Awaits reports whether a delivery still wants a lease's result.
func (d *State) Awaits(lease Lease) bool {
	return d.Status == webhook.Pending && d.Round == lease.Attempt.Round && d.Requests == lease.Request && d.Spent < lease.Attempt.Number
}

// Reclaim is the verdict on a delivery that nothing is moving: its claim or lease has lapsed, or its workflow is lost.
func (d *State) Reclaim(now time.Time) Verdict {
	lapsed := (d.Stage == Starting || d.Stage == Sending) && !now.Before(d.DueAt)
	lost := d.Stage == Backoff && !now.Before(d.DueAt.Add(RetryGrace))
	if lapsed && d.Stage == Sending && d.Direct {
		return Verdict{Next: Backoff, Wait: LapseGrace}
	}
	if lapsed || lost {
		return Verdict{Next: Queued}
	}
	return Verdict{}
}
