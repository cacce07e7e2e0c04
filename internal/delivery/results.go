package delivery

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// TransformFailed begins a delivery's reason, and is followed by the transform's name and the cause. The text is stored.
const TransformFailed = "its transform failed: "

// RefusedByMany ends the reason of a delivery that a storm has put down to our own payloads. The text is stored.
const RefusedByMany = ", which is not retried, since other receivers fail this type of event too"

// Judge is the table of results: what an attempt makes of its delivery. random is uniform in [0, 1).
func (e *Endpoint) Judge(d *State, attempt webhook.Attempt, random float64) (verdict Verdict) {
	switch spent, budget := d.Spent+1, e.Rules.Budget(d.Priority); {
	case attempt.Kind == webhook.Interrupted:
		return Verdict{Next: Queued, Hold: webhook.HeldByRequest}
	case attempt.Kind == webhook.Limited:
		return Verdict{Next: Queued, Hold: webhook.HeldByLimit}
	case attempt.Kind == webhook.TransformFailed:
		verdict = fail(incident.Unsent, "%s%s", TransformFailed, attempt.Detail)
		verdict.Pardons = e.Rules.Escalation.DigestOnly
	case e.caughtByWindow(attempt):
		return Verdict{Next: Queued, Hold: webhook.HeldByWindow}
	case attempt.Probe && policy.CountsTowardCircuit(attempt.Kind) && d.Tenant == e.Tenant:
		return Verdict{Next: Queued, Hold: webhook.HeldByCircuit, LosesTurn: true}
	case attempt.Kind == webhook.Success:
		verdict = Verdict{Next: Ended, Status: webhook.Delivered}
	case e.Types.Spoils(d, attempt.Result): // the same bytes would fail for days, and keep the storm open meanwhile
		verdict = fail(incident.SymptomOf(attempt.Result), "%s%s", attempt.Summary(), RefusedByMany)
		verdict.Spoilt = true
	case e.Rules.Retry.IsFinal(attempt.Result):
		verdict = fail(incident.SymptomOf(attempt.Result), "%s, which is not retried", attempt.Summary())
	case spent >= budget:
		verdict = fail(incident.SymptomOf(attempt.Result), "%s on attempt %d of %d", attempt.Summary(), spent, budget)
	default:
		verdict = Verdict{Next: Backoff, Wait: e.Rules.Retry.Wait(spent, attempt.RetryAfter, random)}
	}
	verdict.Spends = true
	return verdict
}

// Jitter is uniform in [0, 1), and another for each of its requests. It comes from its ID, which is random,
// so that the same history always gives the same waits.
func (d *State) Jitter() float64 {
	sum := sha256.Sum256([]byte(string(d.ID) + strconv.Itoa(d.Requests)))
	return float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
}

// caughtByWindow reports whether a request that was under way as a maintenance window began has failed.
func (e *Endpoint) caughtByWindow(attempt webhook.Attempt) bool {
	return attempt.Kind != webhook.Success && e.Window.Covers(attempt.StartedAt.Add(attempt.Duration))
}

// Lesson is what an attempt shows of its receiver.
type Lesson struct {
	Circuit      breaker.Circuit
	FailingSince time.Time
	Types        FailingTypes
	// Tripped is set if the attempt opened the circuit.
	Tripped           *incident.Trouble
	Succeeded, Failed bool
	// If the receiver asks to be sent no more, PauseReason is set or, where the profile disables endpoints, Disable.
	PauseReason string
	Disable     bool
}

// Learn draws the lesson from an attempt that was admitted in a generation of the circuit. inStorm is as for FailingTypes.Note.
func (e *Endpoint) Learn(d *State, attempt webhook.Attempt, generation int64, inStorm string, now time.Time) Lesson {
	lesson := Lesson{Circuit: e.Circuit, FailingSince: e.FailingSince, Types: e.Types}
	if d.Tenant != e.Tenant || e.Disabled() || e.caughtByWindow(attempt) { // it says nothing of how the endpoint's receiver will be
		return lesson
	}
	lesson.Types.Note(d, attempt, inStorm, now)
	if lesson.Types.Spoils(d, attempt.Result) {
		lesson.Circuit = e.Circuit.Vouch(generation)
		return lesson
	}
	lesson.Succeeded = attempt.Kind == webhook.Success
	lesson.Failed = attempt.Kind.IsFailure()
	if lesson.Failed && e.FailingSince.IsZero() {
		lesson.FailingSince = attempt.StartedAt
	}
	if lesson.Types.sparesCircuit(d.Event, attempt.Result) {
		lesson.Circuit = e.Circuit.Vouch(generation)
		return lesson
	}
	lesson.Circuit = e.Circuit.Record(e.Rules.Circuit, generation, attempt.Kind, now)
	if policy.CountsTowardCircuit(attempt.Kind) && lesson.Circuit.Generation != e.Circuit.Generation && !e.Retired() {
		lesson.Tripped = &incident.Trouble{Symptom: incident.SymptomOf(attempt.Result), OnlyOperational: webhook.IsOperational(d.Event), Cause: fmt.Sprintf(
			"the circuit opened after %s in a row, the last being %s", webhook.Count(lesson.Circuit.Failures, "failure", "failures"), attempt.Summary())}
	}
	if gone := attempt.StatusCode == http.StatusGone; gone && e.Rules.DisableAfter != 0 {
		lesson.Disable = true
	} else if gone && e.PauseReason == "" {
		lesson.PauseReason = "answered 410 Gone"
	}
	return lesson
}
