package store

import (
	"math"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
)

// Workflow is a kind of workflow that can be woken. The names are stored.
type Workflow string

// The kinds, whose subjects are an endpoint's name and the three IDs.
const (
	EscalationWorkflow Workflow = "escalation"
	DeliveryWorkflow   Workflow = "delivery"
	RedeliveryWorkflow Workflow = "redelivery"
	PostMortemWorkflow Workflow = "postmortem"
)

// Wakeup is a signal that is owed. It means only "read the store again", so any
// number of them for one workflow are one, and a repeat is harmless.
type Wakeup struct {
	Workflow Workflow
	Subject  string
	version  int64
}

var upsertWakeup = inserting("wakeups", `subject, workflow, version, due_at`, `ON CONFLICT (workflow, subject) DO UPDATE SET
	version = wakeups.version + 1, due_at = CASE WHEN excluded.due_at < wakeups.due_at THEN excluded.due_at ELSE wakeups.due_at END`)

// SaveWakeup owes one no later than a time. Versions begin at the time, so that a slow sender cannot delete a later row for its own.
func (t *Tx) SaveWakeup(w Wakeup, due time.Time) error {
	return t.writeRow(upsertWakeup, w.Subject, w.Workflow, t.Now, due)
}

// DueWakeups lists a few: those that alert people first, and of those a storm's, which speaks for the most.
func (t *Tx) DueWakeups() ([]Wakeup, error) {
	rows := t.get(`SELECT workflow, subject, version FROM wakeups WHERE due_at <= $1
		ORDER BY subject NOT LIKE '`+incident.StormPrefix+`%', workflow <> 'escalation', due_at LIMIT 8`, t.Now)
	return all(rows, func(w *Wakeup) []any { return []any{&w.Workflow, &w.Subject, &w.version} })
}

// ClaimWakeup takes one until a time, and reports whether it was still due.
func (t *Tx) ClaimWakeup(w Wakeup, until time.Time) (bool, error) {
	return t.changes(`UPDATE wakeups SET due_at = $1 WHERE workflow = $2 AND subject = $3 AND due_at <= $4`, until, w.Workflow, w.Subject, t.Now)
}

// FinishWakeup deletes one, unless it has been asked for again since it was read.
func (t *Tx) FinishWakeup(w Wakeup) error {
	return t.exec(`DELETE FROM wakeups WHERE workflow = $1 AND subject = $2 AND version = $3`, w.Workflow, w.Subject, w.version)
}

// The rest of this file finds the workflows that should be running.

func (t *Tx) workflows(query string, args ...any) ([]Wakeup, error) {
	return all(t.get(query, args...), func(w *Wakeup) []any { return []any{&w.Workflow, &w.Subject} })
}

// owedWork finds those that have had something to send or to start since $1.
const owedWork = `SELECT 'escalation' AS workflow, endpoint AS subject FROM notices WHERE NOT done AND created_at <= $1
	UNION SELECT 'escalation', parent FROM redeliveries WHERE state = 'running' AND parent <> '' AND requested_at <= $1
	UNION SELECT 'escalation', endpoint FROM postmortems WHERE link = '' AND told = 0 AND breached_at <= $1
	UNION SELECT 'redelivery', CAST(id AS TEXT) FROM redeliveries WHERE state = 'running' AND parent = '' AND requested_at <= $1`

// UnfinishedWorkflows lists every escalation, redelivery and post-mortem that has work left.
func (t *Tx) UnfinishedWorkflows() ([]Wakeup, error) {
	return t.workflows(owedWork+`
		UNION SELECT 'escalation', endpoint FROM incidents WHERE resolved_at = 0 AND `+speaks+`
		UNION SELECT 'postmortem', CAST(incident_id AS TEXT) FROM postmortems WHERE link = '' AND told > 0`, int64(math.MaxInt64))
}

// LingeringEscalations lists those of resolved incidents whose deliveries still stand failed.
func (t *Tx) LingeringEscalations() ([]Wakeup, error) {
	return t.workflows(`SELECT DISTINCT 'escalation', CASE WHEN ` + speaks + ` THEN endpoint ELSE '` + incident.StormPrefix + `' || storm_id END
		FROM incidents WHERE failed > 0 AND resolved_at <> 0 AND ` + isOurs + ` AND ` + hasEndpoint)
}

// LateSteps lists the escalations whose next step was due by a time, and that have no wakeup due.
func (t *Tx) LateSteps(by time.Time) ([]Wakeup, error) {
	return t.unwoken(`SELECT 'escalation' AS workflow, endpoint AS subject FROM incidents WHERE step_at <> 0 AND step_at <= $1`, by)
}

// LateWork is the same for the workflows that have a notice to send, a child to start or a reminder to give.
func (t *Tx) LateWork(by time.Time) ([]Wakeup, error) {
	return t.unwoken(owedWork+` UNION SELECT 'postmortem', CAST(incident_id AS TEXT) FROM postmortems
		WHERE link = '' AND told > 0 AND told < `+strconv.Itoa(int(incident.Overdue))+` AND due_at <= $1`, by)
}

func (t *Tx) unwoken(late string, by time.Time) ([]Wakeup, error) {
	return t.workflows(`SELECT workflow, subject FROM (`+late+`) late WHERE NOT EXISTS (
		SELECT 1 FROM wakeups w WHERE w.workflow = late.workflow AND w.subject = late.subject AND w.due_at <= $2)`, by, t.Now)
}
