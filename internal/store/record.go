package store

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Record writes a request's result, and with it the circuit, the delivery's
// status and any trouble. Recording it again changes nothing.
func (s *Store) Record(ctx context.Context, ticket *Ticket, result webhook.Result) (progress webhook.Progress, err error) {
	attempt := ticket.attempt
	attempt.Result = result
	err = s.withRun(ctx, ticket.Run, func(e *lockedEndpoint, d *deliveryRow) error {
		fresh, err := e.logResult(d, ticket.request, attempt)
		if err != nil {
			return err
		}
		var hold webhook.Hold
		if fresh && ticket.current(d) {
			e.wakeIfLapsed(d)
			if hold, err = e.record(d, attempt, ticket.generation); err != nil {
				return err
			}
		} else if d.Status == webhook.Pending && d.Spent < attempt.Number {
			hold = webhook.HeldByRequest
		}
		progress, err = e.progress(d, ticket.Run.Round, hold)
		return err
	})
	return progress, err
}

func (e *lockedEndpoint) record(d *deliveryRow, attempt webhook.Attempt, generation int64) (webhook.Hold, error) {
	e.then(e.queueChanged.ring)
	if d.Tenant != e.Tenant { // its result says nothing of the receiver that the endpoint has now
		return e.advance(d, attempt, false)
	}
	before := e.Circuit
	e.moveCircuit(before.Record(e.rules.Circuit, generation, attempt.Kind, e.now))
	blamed := policy.CountsTowardCircuit(attempt.Kind)
	if attempt.Kind != webhook.Success && attempt.Kind != webhook.Interrupted && e.failingSince.IsZero() {
		e.failingSince = attempt.StartedAt
	}
	if blamed && e.Circuit.Generation != before.Generation && !e.retired() {
		if err := e.circuitOpened(attempt); err != nil {
			return "", err
		}
	}

	hold, err := e.advance(d, attempt, blamed)
	switch {
	case attempt.Kind == webhook.Success:
		e.succeed()
	case attempt.StatusCode == http.StatusGone && e.PauseReason == "":
		e.pauseAsGone()
	}
	return hold, err
}

// advance moves the delivery on, as the policy's table of results says.
func (e *lockedEndpoint) advance(d *deliveryRow, attempt webhook.Attempt, blamed bool) (webhook.Hold, error) {
	switch {
	case attempt.Kind == webhook.Interrupted:
		d.stage = queued // so that requeue does not log it a second time
		return webhook.HeldByRequest, e.requeue(d)
	case attempt.Probe && blamed:
		d.stage, d.turnAt = queued, e.now // it spends nothing, and goes to the back
		return webhook.HeldByCircuit, e.requeue(d)
	}
	d.Spent++
	switch budget := e.rules.Budget(e.Endpoint.Endpoint, d.Priority); {
	case attempt.Kind == webhook.Success:
		return "", e.end(d, ending{status: webhook.Delivered})
	case policy.IsFinal(attempt.Kind):
		return "", e.end(d, ending{webhook.Failed, attempt.Summary() + ", which is not retried", incident.SymptomOf(attempt.Result)})
	case d.Spent >= budget:
		return "", e.end(d, ending{webhook.Failed, fmt.Sprintf("%s on attempt %d of %d", attempt.Summary(), d.Spent, budget), incident.SymptomOf(attempt.Result)})
	}
	d.stage, d.probing = backoff, false
	d.dueAt = e.now.Add(e.rules.Retry.Wait(d.Spent, attempt.RetryAfter, rand.Float64())).Truncate(time.Microsecond)
	return "", e.saveStage(d)
}

func (e *lockedEndpoint) circuitOpened(attempt webhook.Attempt) error {
	cause := fmt.Sprintf("the circuit opened after %s in a row, the last being %s",
		webhook.Count(e.Circuit.Failures, "failure", "failures"), attempt.Summary())
	known := e.open != nil
	if err := e.suffer(incident.Trouble{Cause: cause, Symptom: incident.SymptomOf(attempt.Result)}); err != nil {
		return err
	}
	if known && !attempt.Probe {
		e.open.Cause = cause
		e.open.Log(e.now, "", "Now %s.", cause)
	}
	return nil
}

func (e *lockedEndpoint) pauseAsGone() {
	e.PauseReason, e.PausedBy = "it answered 410 Gone", tenancy.Receiver
	if e.open != nil {
		e.open.Cause = "it answered 410 Gone, so it is paused"
		e.open.Log(e.now, "", "Paused, because %s.", e.PauseReason)
		e.open.Say("%s answered 410 Gone, so it is paused and its events are held. To go on: hookgov endpoint resume %[1]s", e.Name)
	}
}

// logResult is writeAttempt, but a request that another has replaced stays
// interrupted, so that the log shows no more completed attempts than the budget.
func (t *tx) logResult(d *deliveryRow, request int, attempt webhook.Attempt) (fresh bool, err error) {
	if request == d.requests {
		return t.writeAttempt(d, request, attempt)
	}
	return false, t.exec(`UPDATE attempts SET detail = $1 WHERE delivery_id = $2 AND request = $3 AND kind = 'interrupted'`,
		"its result, "+attempt.Summary()+", came after another request had taken its place", d.ID, request)
}

// writeAttempt logs a request once. Only a real result replaces an entry, and
// only one that gave the request up as interrupted.
func (t *tx) writeAttempt(d *deliveryRow, request int, a webhook.Attempt) (fresh bool, err error) {
	written, err := t.execCount(`INSERT INTO attempts (delivery_id, request, endpoint, round, number, probe, started_at,
			duration_ns, kind, status_code, detail, response, truncated)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (delivery_id, request) DO UPDATE SET duration_ns = excluded.duration_ns, kind = excluded.kind,
			status_code = excluded.status_code, detail = excluded.detail, response = excluded.response,
			truncated = excluded.truncated
		WHERE attempts.kind = 'interrupted' AND excluded.kind <> 'interrupted'`,
		d.ID, request, d.Endpoint, a.Round, a.Number, a.Probe, a.StartedAt,
		a.Duration, a.Kind, a.StatusCode, a.Detail, a.Response, a.Truncated)
	if written > 0 {
		t.observe(func(o Observer) { o.Attempted(d.public(), a) })
	}
	return written > 0, err
}
