package engine

import (
	"context"
	"math/rand/v2"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Record writes a request's result, and with it the circuit, the delivery's
// status and any trouble. Recording it again changes nothing.
func (s *Engine) Record(ctx context.Context, ticket *Ticket, result webhook.Result) (progress webhook.Progress, err error) {
	err = s.withRun(ctx, ticket.Run, func(e *lockedEndpoint, d *delivery.State) error {
		if d.Direct {
			e.then(func() { e.fed.add(e.Name) })
		}
		hold, err := e.recordOutcome(d, Outcome{ticket, result})
		if err == nil {
			progress, err = e.progress(d, ticket.Run.Round, hold)
		}
		return err
	})
	return progress, err
}

func (e *lockedEndpoint) recordOutcome(d *delivery.State, outcome Outcome) (webhook.Hold, error) {
	lease, attempt := outcome.Ticket.lease, outcome.Ticket.lease.Attempt
	if attempt.Result = outcome.Result; !d.Awaits(lease) { // an erasure may have ended it while the request was under way
		if kept, err := e.exists(`SELECT 1 FROM events WHERE id = $1 AND length(payload) > 0`, d.EventID); err != nil {
			return "", err
		} else if !kept {
			attempt.Response, attempt.Detail = "", ""
		}
	}
	switch fresh, err := e.logResult(d, lease, attempt); {
	case err != nil:
		return "", err
	case fresh && d.Awaits(lease):
		e.wakeIfLapsed(d)
		return e.record(d, attempt, lease.Generation)
	case d.Status == webhook.Pending && d.Spent < attempt.Number:
		return webhook.HeldByRequest, nil
	}
	return "", nil
}

func (e *lockedEndpoint) record(d *delivery.State, attempt webhook.Attempt, generation int64) (webhook.Hold, error) {
	lesson, verdict := e.Learn(d, attempt, generation, e.now), e.Judge(d, attempt, rand.Float64())
	e.moveCircuit(lesson.Circuit)
	if lesson.Failed {
		e.OnlyOperational, e.LastFailureAt = webhook.IsOperational(d.Event) && (e.OnlyOperational || e.FailingSince.IsZero()), e.now
	}
	if e.FailingSince = lesson.FailingSince; lesson.Tripped != nil {
		known := e.open != nil
		if err := e.addTrouble(*lesson.Tripped); err != nil {
			return "", err
		}
		if known && !attempt.Probe {
			e.open.ChangeCause(lesson.Tripped.Cause, e.now)
		}
	}
	err := e.carryOut(d, verdict)
	switch {
	case err != nil:
	case lesson.Succeeded: // after the verdict, since a late success is trouble first
		err = e.succeed()
	case lesson.Disable:
		err = e.tell(webhook.Disabled)
	case lesson.PauseReason != "":
		if e.PauseReason, e.PausedBy = "it "+lesson.PauseReason, tenancy.Receiver; e.open != nil {
			e.open.NotePause(lesson.PauseReason, e.now)
		}
	}
	return verdict.Hold, err
}

// logResult is writeAttempt, but a request that another has replaced stays
// interrupted, so that the log shows no more completed attempts than the budget.
func (t *tx) logResult(d *delivery.State, lease delivery.Lease, attempt webhook.Attempt) (fresh bool, err error) {
	switch {
	case d.Stage == delivery.Sending && d.Awaits(lease): // which it could not be with a result in the log, so there is no need to ask
		t.noteAttempt(d, attempt)
		return true, t.writeRow(upsertAttempt, attemptRow(d, lease.Request, attempt)...)
	case lease.Request == d.Requests:
		return t.writeAttempt(d, lease.Request, attempt)
	}
	return false, t.exec(`UPDATE attempts SET detail = $1 WHERE delivery_id = $2 AND request = $3 AND kind = 'interrupted'`,
		"its result, "+attempt.Summary()+", came after another request had taken its place", d.ID, lease.Request)
}

// upsertAttempt logs a request once. Only a real result replaces an entry, and only one that gave the request up as interrupted.
var upsertAttempt = inserting("attempts", `delivery_id, request, endpoint, round, number, probe, started_at, duration_ns, kind, status_code, detail, response, truncated`,
	`ON CONFLICT (delivery_id, request) DO UPDATE SET duration_ns = excluded.duration_ns, kind = excluded.kind,
		status_code = excluded.status_code, detail = excluded.detail, response = excluded.response, truncated = excluded.truncated
	WHERE attempts.kind = 'interrupted' AND excluded.kind <> 'interrupted'`)

func attemptRow(d *delivery.State, request int, a webhook.Attempt) []any {
	return []any{d.ID, request, d.Endpoint, a.Round, a.Number, a.Probe, a.StartedAt, a.Duration, a.Kind, a.StatusCode, a.Detail, a.Response, a.Truncated}
}

func (t *tx) writeAttempt(d *delivery.State, request int, a webhook.Attempt) (fresh bool, err error) {
	written, err := t.execCount(upsertAttempt.one, attemptRow(d, request, a)...)
	if written > 0 {
		t.noteAttempt(d, a)
	}
	return written > 0, err
}

func (t *tx) noteAttempt(d *delivery.State, a webhook.Attempt) {
	t.observe(func(o Observer) { o.Attempted(d.Public(), a) })
}
