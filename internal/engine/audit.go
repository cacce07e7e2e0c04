package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// audit is written with the change itself, so that neither exists without the other.
func (t *tx) audit(by webhook.Caller, about audit.Subject, format string, args ...any) error {
	return t.addEntry(audit.New(by, about, fmt.Sprintf(format, args...)))
}

func (t *tx) addEntry(entry audit.Entry) error {
	entry.ID = store.NewID(t.now.Add(time.Duration(t.entries) * time.Microsecond)) // IDs keep one transaction's in order
	t.entries++
	entry.At = t.now.UTC()
	if err := t.db.InsertAudit(entry, entry.ConcernsTenant()); err != nil {
		return err
	}
	return publish(t, webhook.AuditEvent, "", "", func() (audit.Entry, error) { return entry, nil })
}

// auditEdit records all that differs in an endpoint. For one that is new, before is zero.
func (t *tx) auditEdit(by webhook.Caller, action string, before, after Endpoint) error {
	changes := config.EndpointChanges(before.Settings(), after.Settings())
	for n := range changes {
		if by.Tenant != "" && before.Hides(changes[n].Field) { // the tenant is shown its own entries whole
			changes[n].Old = webhook.Masked
		}
		if by.Tenant != "" && after.Hides(changes[n].Field) {
			changes[n].New = webhook.Masked
		}
	}
	changes = slices.Concat(changes, audit.Compare(before.HoldFields(by), after.HoldFields(by)))
	return t.addEntry(audit.New(by, audit.OfEndpoint(after.Endpoint), action, changes...))
}

func (e *lockedEndpoint) asSubject() audit.Subject { return audit.OfEndpoint(e.Endpoint.Endpoint) }

func (i incidentScope) asSubject() audit.Subject { return subjectOfIncident(i.Incident) }

func subjectOfIncident(i *incident.Incident) audit.Subject {
	about := audit.Subject{Kind: audit.Incident, Name: fmt.Sprint(i.ID), Tenant: i.Tenant}
	if i.HasEndpoint() {
		about.Endpoint = i.Endpoint
	}
	return about
}

// audited is work on an endpoint that goes in the audit log.
func audited(by webhook.Caller, action string, work endpointWork) endpointWork {
	return func(e *lockedEndpoint) error {
		before := e.Endpoint
		if err := work(e); err != nil {
			return err
		}
		return e.auditEdit(by, action, before, e.Endpoint)
	}
}

// Audit records an act that changes nothing else in the store.
func (eng *Engine) Audit(ctx context.Context, by webhook.Caller, about audit.Subject, action string) error {
	return eng.write(ctx, func(t *tx) error { return t.addEntry(audit.New(by, about, action)) })
}

// AuditLog returns a page, the newest first. before, if set, is the last ID of the page before.
func (eng *Engine) AuditLog(ctx context.Context, query audit.Query, before string, limit int) ([]audit.Entry, error) {
	return eng.store.Read(ctx).AuditLog(query, before, limit)
}

// NoteTemporalCall records one that changes something, at the embedded Temporal's port or in its UI. workflowID may be empty.
func (eng *Engine) NoteTemporalCall(ctx context.Context, by webhook.Caller, method, workflowID string) error {
	return eng.Audit(ctx, by, audit.Subject{Kind: audit.Workflow, Name: webhook.Printable(workflowID)}, temporalCall(method, workflowID))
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
