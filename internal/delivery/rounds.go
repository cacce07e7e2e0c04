package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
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

// Round is another run through an ended delivery's budget.
type Round struct {
	Cause Cause
	// Redelivery is set if one has taken it. Claimed says that this starts its workflow, so that it waits for no turn.
	Redelivery webhook.RedeliveryID
	Claimed    bool
}

// Reopen makes an ended delivery pending again, with a fresh budget and hold limit. It reports whether that may be done.
func (d *State) Reopen(round Round, now time.Time) bool {
	if round.Cause.Automatic() && d.ByHandOnly {
		return false
	}
	d.Round++
	d.Redelivery = round.Redelivery
	d.Status = webhook.Pending
	d.Reason = ""
	d.Spent = 0
	d.RoundStartedAt = now
	d.TurnAt = now
	d.DueAt = now.Add(ClaimTerm)
	d.Stage = Queued
	if round.Claimed {
		d.Stage = Starting
	}
	if round.Cause == Backfilled {
		d.OwnPriority = d.Priority
		d.Priority = webhook.Low
		d.TurnAt = BackfillTurn(d.AcceptedAt)
	}
	if !round.Cause.Automatic() { // a person wants it sent, whatever its filter says, and has taken it out of its order
		d.ByHandOnly = d.OrderingKey != ""
	}
	return true
}

// Why a round has ended that a person has called off. The texts are stored.
const (
	Withdrawn = "its redelivery was stopped"
	// BackfillWithdrawn is for an event that the endpoint had missed, and so is still owed.
	BackfillWithdrawn = "its backfill was stopped"
)

// Withdraw is the verdict on a delivery whose redelivery has been stopped. One that had failed stands failed again.
func (d *State) Withdraw(stopped webhook.Redelivery) Verdict {
	verdict := Verdict{Next: Ended, Status: webhook.Canceled, Reason: Withdrawn, Withdraws: true}
	if stopped.Filter.Status == webhook.Failed {
		verdict.Status = webhook.Failed
	}
	if d.Round == 1 || d.OwnPriority != 0 {
		verdict.Reason = BackfillWithdrawn
	}
	return verdict
}

// MayResend reports whether auto_redeliver may yet send a delivery again. of is its incident, or nil if there is none to be found.
func (e *Endpoint) MayResend(d *State, of *incident.Incident, now time.Time) bool {
	switch {
	case d.Status != webhook.Failed, d.ByHandOnly, !e.Rules.AutoRedeliver, e.IsGoneFor(d):
		return false
	case d.Incident == 0: // telling its team may put it in one
		return e.HowToTell(d, false).Incident
	}
	return of != nil && (of.Open() || of.Flaps(incident.Trouble{}, now))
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
