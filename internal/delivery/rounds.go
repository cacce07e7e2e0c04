package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Cause is why an ended delivery gets another round.
type Cause int

// The causes. A person asks for the first two.
const (
	Redelivered Cause = iota + 1
	Backfilled
	// Recovered is auto_redeliver's one resend, and Trial its look at whether the receiver is back.
	Recovered
	Trial
)

// Automatic reports whether hookgov sends it of its own accord, and so must keep it in order.
func (c Cause) Automatic() bool { return c == Recovered || c == Trial }

// Reopen makes an ended delivery pending again, with a fresh budget and hold limit.
func (d *State) Reopen(cause Cause, at Stage, now time.Time) {
	d.Round++
	d.Status, d.Stage, d.Reason, d.Spent = webhook.Pending, at, "", 0
	d.RoundStartedAt, d.TurnAt = now, now
	if cause == Backfilled {
		d.OwnPriority = d.Priority
		d.Priority, d.TurnAt = webhook.Low, BackfillTurn(d.AcceptedAt)
	}
	if !cause.Automatic() { // a person wants it sent, whatever its filter says, and has taken it out of its order
		d.ByHandOnly = d.OrderingKey != ""
	}
}

// OutageEnd returns the time up to which failed deliveries go again ahead of one with their ordering key, or zero
// if none does. They could not follow it, and so would otherwise miss auto_redeliver's resend.
func (e *Endpoint) OutageEnd(d *State, now time.Time) time.Time {
	switch {
	case d.OrderingKey == "", !e.Rules.AutoRedeliver:
		return time.Time{}
	case e.Circuit.State(now) == breaker.HalfOpen:
		return now
	}
	return e.Holding.Until
}
