package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// AuditEntry is something that an operator did.
type AuditEntry struct {
	ID     string
	At     time.Time
	Actor  string
	Action string
}

// audit is written with the change itself, so that neither exists without the other.
func (t *tx) audit(actor, format string, args ...any) error {
	return t.exec(`INSERT INTO audit (id, at, actor, action) VALUES ($1, $2, $3, $4)`, newID(t.now), t.now, actor, fmt.Sprintf(format, args...))
}

// Audit records an act that changes nothing else in the store.
func (s *Engine) Audit(ctx context.Context, actor, action string) error {
	return s.write(ctx, func(t *tx) error { return t.audit(actor, "%s", action) })
}

// AuditLog returns a page, the newest first. before, if set, is the last ID of
// the page before.
func (s *Engine) AuditLog(ctx context.Context, before string, limit int) ([]AuditEntry, error) {
	var where conditions
	if before != "" {
		where.add(`id < ?`, before)
	}
	page := where.ordered(`id DESC`, limit)
	return all(s.read(ctx).get(`SELECT id, at, actor, action FROM audit `+page, where.args...),
		func(e *AuditEntry) []any { return []any{&e.ID, &e.At, &e.Actor, &e.Action} })
}

// NoteTemporalCall records one that changes something, at the embedded Temporal's port or in its UI. workflowID may be empty.
func (s *Engine) NoteTemporalCall(ctx context.Context, by webhook.Caller, method, workflowID string) error {
	return s.Audit(ctx, by.Name, temporalCall(method, workflowID))
}

func temporalCall(method, workflowID string) string {
	if workflowID == "" {
		return "called Temporal's " + method
	}
	return "called Temporal's " + method + " on " + webhook.Printable(workflowID)
}

// stopNoticedWithin is how long after such a call hookgov still takes a workflow's end for its doing.
const stopNoticedWithin = 10 * time.Minute

// whoStopped returns the canceling or terminating of a workflow. Temporal does not say whose it was, so it has a name only if that call was noted.
func (t *tx) whoStopped(workflowID string) (stop notify.Action, err error) {
	stop.Via = notify.ViaTemporal
	err = t.get(`SELECT actor FROM audit WHERE id >= $1 AND action IN ($2, $3) ORDER BY id DESC LIMIT 1`, firstID(t.now.Add(-stopNoticedWithin)),
		temporalCall("RequestCancelWorkflowExecution", workflowID), temporalCall("TerminateWorkflowExecution", workflowID)).scan(&stop.By)
	if missing(err) {
		return stop, nil
	}
	return stop, err
}
