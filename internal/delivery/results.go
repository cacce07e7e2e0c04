package delivery

import (
	"fmt"
	"net/http"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Judge is the table of results: what an attempt makes of its delivery. random is uniform in [0, 1).
func (e *Endpoint) Judge(d *State, attempt webhook.Attempt, random float64) (verdict Verdict) {
	switch spent, budget := d.Spent+1, e.Rules.Budget(d.Priority); {
	case attempt.Kind == webhook.Interrupted:
		return Verdict{Next: Queued, Hold: webhook.HeldByRequest}
	case attempt.Probe && policy.CountsTowardCircuit(attempt.Kind) && d.Tenant == e.Tenant:
		return Verdict{Next: Queued, Hold: webhook.HeldByCircuit, LosesTurn: true}
	case attempt.Kind == webhook.Success:
		verdict = Verdict{Next: Ended, Status: webhook.Delivered}
	case policy.IsFinal(attempt.Kind):
		verdict = fail(incident.SymptomOf(attempt.Result), "%s, which is not retried", attempt.Summary())
	case spent >= budget:
		verdict = fail(incident.SymptomOf(attempt.Result), "%s on attempt %d of %d", attempt.Summary(), spent, budget)
	default:
		verdict = Verdict{Next: Backoff, Wait: e.Rules.Retry.Wait(spent, attempt.RetryAfter, random)}
	}
	verdict.Spends = true
	return verdict
}

// Lesson is what an attempt shows of its receiver.
type Lesson struct {
	Circuit      breaker.Circuit
	FailingSince time.Time
	// Tripped is set if the attempt opened the circuit.
	Tripped   *incident.Trouble
	Succeeded bool
	// PauseReason is set if the receiver asks to be sent no more.
	PauseReason string
}

// Learn draws the lesson from an attempt that was admitted in a generation of the circuit.
func (e *Endpoint) Learn(d *State, attempt webhook.Attempt, generation int64, now time.Time) Lesson {
	lesson := Lesson{Circuit: e.Circuit, FailingSince: e.FailingSince}
	if d.Tenant != e.Tenant { // it says nothing of the receiver that the endpoint has now
		return lesson
	}
	lesson.Circuit, lesson.Succeeded = e.Circuit.Record(e.Rules.Circuit, generation, attempt.Kind, now), attempt.Kind == webhook.Success
	if !lesson.Succeeded && attempt.Kind != webhook.Interrupted && e.FailingSince.IsZero() {
		lesson.FailingSince = attempt.StartedAt
	}
	if policy.CountsTowardCircuit(attempt.Kind) && lesson.Circuit.Generation != e.Circuit.Generation && !e.Retired() {
		lesson.Tripped = &incident.Trouble{Symptom: incident.SymptomOf(attempt.Result), Cause: fmt.Sprintf(
			"the circuit opened after %s in a row, the last being %s", webhook.Count(lesson.Circuit.Failures, "failure", "failures"), attempt.Summary())}
	}
	if attempt.StatusCode == http.StatusGone && e.PauseReason == "" {
		lesson.PauseReason = "answered 410 Gone"
	}
	return lesson
}
