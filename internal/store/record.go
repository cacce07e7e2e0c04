package store

import (
	"context"
	"math/rand/v2"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Record writes a request's result, and with it the circuit, the delivery's
// status and any trouble. Recording it again changes nothing.
func (s *Store) Record(ctx context.Context, ticket *Ticket, result webhook.Result) (progress webhook.Progress, err error) {
	attempt := ticket.lease.Attempt
	attempt.Result = result
	err = s.withRun(ctx, ticket.Run, func(e *lockedEndpoint, d *delivery.State) error {
		fresh, err := e.logResult(d, ticket.lease.Request, attempt)
		if err != nil {
			return err
		}
		var hold webhook.Hold
		if fresh && d.Awaits(ticket.lease) {
			e.wakeIfLapsed(d)
			if hold, err = e.record(d, attempt, ticket.lease.Generation); err != nil {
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

func (e *lockedEndpoint) record(d *delivery.State, attempt webhook.Attempt, generation int64) (webhook.Hold, error) {
	lesson, verdict := e.Learn(d, attempt, generation, e.now), e.Judge(d, attempt, rand.Float64())
	e.moveCircuit(lesson.Circuit)
	if lesson.Failed {
		e.Echo, e.LastFailureAt = webhook.IsOperational(d.Event) && (e.Echo || e.FailingSince.IsZero()), e.now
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
func (t *tx) logResult(d *delivery.State, request int, attempt webhook.Attempt) (fresh bool, err error) {
	if request == d.Requests {
		return t.writeAttempt(d, request, attempt)
	}
	return false, t.exec(`UPDATE attempts SET detail = $1 WHERE delivery_id = $2 AND request = $3 AND kind = 'interrupted'`,
		"its result, "+attempt.Summary()+", came after another request had taken its place", d.ID, request)
}

// writeAttempt logs a request once. Only a real result replaces an entry, and
// only one that gave the request up as interrupted.
func (t *tx) writeAttempt(d *delivery.State, request int, a webhook.Attempt) (fresh bool, err error) {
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
		t.observe(func(o Observer) { o.Attempted(d.Public(), a) })
	}
	return written > 0, err
}
