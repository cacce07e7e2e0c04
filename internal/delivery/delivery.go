// Package delivery is the life of a delivery and of its endpoint, as pure rules: facts and a time in, a
// verdict out. The engine loads the facts, asks, and writes what the verdict says.
//
//	                Room            Admit           Judge: a 2xx, a final
//	──▶ queued ───────────▶ starting ─────▶ sending ─────────────────────▶ ended
//	      ▲                                  ▲   │  result, or no budget left
//	      │                            Admit │   │ Judge: any other failure
//	      │                                 backoff ◀┘
//	      └── from any pending stage: a hold, a failed probe, or Reclaim
//
// A direct delivery goes to sending in one step, and has no workflow until it has a long wait or ends failed.
// One with an ordering key is behind, and not queued, until the earlier ones with that key have ended.
// A redelivery takes an ended one back to queued or starting, for a new round.
package delivery

import (
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Stage is where a delivery is waiting. The names are stored.
type Stage string

// The stages.
const (
	Behind   Stage = "behind"   // an earlier one with its ordering key
	Queued   Stage = "queued"   // for the dispatcher; any workflow that it has is asleep
	Starting Stage = "starting" // claimed by a dispatcher, until DueAt
	Sending  Stage = "sending"  // leased to a request, until DueAt
	Backoff  Stage = "backoff"  // retried at DueAt, by Temporal or, if it is direct, by the dispatcher
	Ended    Stage = "ended"
)

// SLA is decided once, and never changes after. The names are stored.
type SLA string

// The states of an SLA.
const (
	SLAOpen     SLA = "open"
	SLAMet      SLA = "met"
	SLABreached SLA = "breached"
	SLAVoid     SLA = "void" // canceled in time, backfilled, or held back by its own tenant
)

// State is a delivery with its bookkeeping.
type State struct {
	webhook.Delivery
	EventID string
	Stage   Stage
	SLA     SLA
	// TurnAt is its place in the queue.
	RoundStartedAt, TurnAt, DueAt time.Time
	// ReadyAt is when it last stopped waiting for a retry, or for an earlier one with its ordering key.
	ReadyAt time.Time
	// OwnPriority is set while a backfill's round has lowered it.
	OwnPriority webhook.Priority
	// ByHandOnly keeps hookgov from sending it again of its own accord: its filter may not want it, or it would arrive out of order.
	ByHandOnly bool
	// Requests counts those of every round, the last of them made at RequestAt.
	Requests  int
	RequestAt time.Time
	Probing   bool
	// Direct says that its next request is made without a workflow. Once it needs one, PromoteAt is set until it has it.
	Direct     bool
	PromoteAt  time.Time
	Incident   webhook.IncidentID
	Redelivery webhook.RedeliveryID
	// NeverQueued says that it has ended as it was accepted, and so has no row yet.
	NeverQueued bool
}

// New is a delivery that has just been accepted, under its endpoint's rules.
func New(id webhook.DeliveryID, eventID, endpoint string, event webhook.Event, rules policy.Rules, now time.Time) State {
	return State{
		Delivery: webhook.Delivery{
			ID: id, Endpoint: endpoint, Tenant: event.Tenant, Event: event.Name, Priority: event.Priority, Status: webhook.Pending, Round: 1,
			AcceptedAt: now, Deadline: now.Add(rules.Priorities[event.Priority].Deadline), OrderingKey: event.OrderingKey,
		},
		EventID: eventID, Stage: Queued, SLA: SLAOpen, RoundStartedAt: now, TurnAt: now, Direct: rules.Workflow == webhook.OnFailure,
	}
}

// Public is the delivery as the log shows it.
func (d *State) Public() webhook.Delivery {
	public := d.Delivery
	public.Breached, public.Backfilled = d.SLA == SLABreached, d.Round == 1 && d.RoundStartedAt.After(d.AcceptedAt)
	if d.Stage == Backoff {
		public.NextAttemptAt = d.DueAt
	}
	if d.Reason == Missed {
		public.Reason = MissedThen
	}
	return public
}

// Run names its present round.
func (d *State) Run() webhook.Run {
	return webhook.Run{ID: d.ID, Round: d.Round, Endpoint: d.Endpoint, Event: d.Event, Priority: d.Priority}
}

// Verdict is what becomes of a delivery.
type Verdict struct {
	// Next is its next stage, or empty if it stays where it is.
	Next Stage
	Hold webhook.Hold
	// Spends says that an attempt of its budget is gone, and LosesTurn that it goes to the back of the queue.
	Spends, LosesTurn bool
	// Wait is the length of a Backoff.
	Wait time.Duration
	// Status and Reason say how it has Ended. Symptom is a failure's.
	Status  webhook.Status
	Reason  string
	Symptom incident.Symptom
	// Withdraws says that the round is called off, so that its end is no trouble.
	Withdraws bool
	// Pardons says that the failure is ours and the endpoint a customer's, whose incident must not count it.
	Pardons bool
	// Spoilt says that a storm has put it down to our payloads, so that it is no new trouble.
	Spoilt bool
}

// Cancel ends a delivery that is no longer wanted.
func Cancel(reason string) Verdict {
	return Verdict{Next: Ended, Status: webhook.Canceled, Reason: reason}
}

func fail(symptom incident.Symptom, format string, args ...any) Verdict {
	return Verdict{Next: Ended, Status: webhook.Failed, Reason: fmt.Sprintf(format, args...), Symptom: symptom}
}

// Follow moves a delivery as a verdict says. If that is trouble it returns which, and
// leaves the SLA to whoever knows whether the trouble is excused.
func (d *State) Follow(verdict Verdict, now time.Time) *incident.Trouble {
	d.Stage, d.DueAt, d.Probing = verdict.Next, time.Time{}, false
	if verdict.Spends {
		d.Spent++
	}
	if d.Direct && d.needsWorkflow(verdict) {
		d.Direct, d.PromoteAt = false, now
	}
	switch {
	case verdict.LosesTurn:
		d.TurnAt = now
	case verdict.Next == Backoff:
		d.DueAt = now.Add(verdict.Wait).Truncate(time.Microsecond)
		d.ReadyAt = d.DueAt
	case verdict.Next == Ended:
		return d.end(verdict, now)
	}
	return nil
}

// LongestDirectWait is the longest before a retry that is made without a workflow.
const LongestDirectWait = 10 * time.Second

// needsWorkflow reports whether a direct delivery's trouble is more than a blip, so that on-call may look for it in Temporal.
func (d *State) needsWorkflow(verdict Verdict) bool {
	if verdict.Next == Backoff {
		return verdict.Wait > LongestDirectWait
	}
	return verdict.Status == webhook.Failed && d.Spent > 0 && !verdict.Withdraws
}

func (d *State) end(verdict Verdict, now time.Time) *incident.Trouble {
	d.Status, d.Reason, d.FinishedAt = verdict.Status, verdict.Reason, now
	if d.SLA == SLABreached && d.Round == 1 && !now.After(d.Deadline) {
		// The time was read before the endpoint's lock was won, and a sweep has seen the deadline pass since.
		d.FinishedAt = d.Deadline.Add(time.Microsecond)
	}
	critical := d.Priority == webhook.Critical
	switch {
	case verdict.Withdraws:
	case verdict.Pardons:
		d.Pardon()
	case d.Status == webhook.Failed:
		ofOnePayload := verdict.Symptom == incident.RefusedPayloads || verdict.Symptom == incident.Unsent
		return &incident.Trouble{
			Cause:   fmt.Sprintf("a %s delivery of %s failed: %s", d.Priority, d.Event, d.Reason),
			Symptom: verdict.Symptom, Critical: critical, Minor: ofOnePayload && !critical,
			OnlyOperational: webhook.IsOperational(d.Event),
		}
	case d.SLA != SLAOpen:
	case now.After(d.Deadline):
		return new(d.Lateness())
	case d.Status == webhook.Delivered:
		d.SLA = SLAMet
	default:
		d.SLA = SLAVoid
	}
	return nil
}

// FailUnsent ends one as it is accepted. It fails, so that it can be redelivered.
func (d *State) FailUnsent(reason string) {
	d.NeverQueued = true
	d.Stage = Ended
	d.Status = webhook.Failed
	d.Reason = reason
	d.SLA = SLAVoid
	d.FinishedAt = d.AcceptedAt
}

// Lateness is the trouble of passing its deadline.
func (d *State) Lateness() incident.Trouble {
	return incident.Trouble{
		Late: true, Symptom: incident.Lateness, Critical: d.Priority == webhook.Critical, OnlyOperational: webhook.IsOperational(d.Event),
		Cause: fmt.Sprintf("a %s delivery of %s breached its SLA deadline of %s", d.Priority, d.Event, webhook.FormatDuration(d.Deadline.Sub(d.AcceptedAt))),
	}
}

// Progress reports on a round, given its latest attempts. A pending delivery that is
// not held has just had, or had already, the attempt that was asked for.
func (e *Endpoint) Progress(d *State, round int, hold webhook.Hold, latest []webhook.Attempt, now time.Time) webhook.Progress {
	if d.Round != round {
		return webhook.Progress{Status: webhook.Canceled, Reason: fmt.Sprintf("round %d has taken over", d.Round)}
	}
	progress := webhook.Progress{Status: d.Status, Reason: d.Reason, Hold: hold, Spent: d.Spent, Budget: e.Rules.Budget(d.Priority), RetriesAll: e.Rules.Retry.AllFailures}
	if d.Stage == Backoff || d.Stage == Sending {
		progress.Wait = max(0, d.DueAt.Sub(now))
	}
	for _, attempt := range latest {
		name := fmt.Sprintf("attempt %d", attempt.Number)
		if attempt.Probe {
			name = "probe"
		}
		progress.Attempts = append(progress.Attempts, fmt.Sprintf("%s, round %d, %s: %s after %s",
			incident.Stamp(attempt.StartedAt), attempt.Round, name, attempt.Summary(), attempt.Duration.Round(time.Millisecond)))
		spent := attempt.Round == round && attempt.Number == d.Spent && attempt.Kind.IsFailure()
		// Failed probes share their number with the attempt after them, which comes last.
		if spent && hold == "" && d.Status != webhook.Delivered {
			progress.Failure = attempt.Kind
		}
	}
	return progress
}
