package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// audit is written with the change itself, so that neither exists without the other.
func (t *tx) audit(actor, format string, args ...any) error {
	return t.db.InsertAudit(actor, fmt.Sprintf(format, args...))
}

// Audit records an act that changes nothing else in the store.
func (eng *Engine) Audit(ctx context.Context, actor, action string) error {
	return eng.write(ctx, func(t *tx) error { return t.db.InsertAudit(actor, action) })
}

// AuditLog returns a page, the newest first. before, if set, is the last ID of the page before.
func (eng *Engine) AuditLog(ctx context.Context, before string, limit int) ([]AuditEntry, error) {
	return eng.store.Read(ctx).AuditLog(before, limit)
}

// NoteTemporalCall records one that changes something, at the embedded Temporal's port or in its UI. workflowID may be empty.
func (eng *Engine) NoteTemporalCall(ctx context.Context, by webhook.Caller, method, workflowID string) error {
	return eng.Audit(ctx, by.Name, temporalCall(method, workflowID))
}

func temporalCall(method, workflowID string) string {
	if workflowID == "" {
		return "called Temporal's " + method
	}
	return "called Temporal's " + method + " on " + webhook.Printable(workflowID)
}

// stopNoticedWithin is how long after such a call hookgov still takes a workflow's end for its doing.
const stopNoticedWithin = 10 * time.Minute

// whoStopped returns the canceling or terminating of a workflow. Temporal does not
// say whose it was, so it has a name only if that call was noted.
func (t *tx) whoStopped(workflowID string) (notify.Action, error) {
	cancel := temporalCall("RequestCancelWorkflowExecution", workflowID)
	terminate := temporalCall("TerminateWorkflowExecution", workflowID)
	by, err := t.db.LastActor(t.now.Add(-stopNoticedWithin), cancel, terminate)
	return notify.Action{Via: notify.ViaTemporal, By: by}, err
}
