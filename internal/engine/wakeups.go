package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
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

// wakeupTerm is how long one process has to send a signal before another may.
const wakeupTerm = 5 * time.Second

// Wakeup is a signal that is owed. It means only "read the store again", so any
// number of them for one workflow are one, and a repeat is harmless.
type Wakeup struct {
	Workflow Workflow
	Subject  string
	version  int64
}

// dueWakeup is one that a transaction has asked for, and has yet to write.
type dueWakeup struct {
	Wakeup
	delay time.Duration
}

func (t *tx) wake(workflow Workflow, subject string, delay time.Duration) {
	t.wakeups = append(t.wakeups, dueWakeup{Wakeup{Workflow: workflow, Subject: subject}, delay})
}

// saveWakeups ends every write. Many endpoints share a storm's wakeup, so these
// locks come last and in one order, whatever order the work asked for them in.
func (t *tx) saveWakeups() error {
	slices.SortFunc(t.wakeups, func(a, b dueWakeup) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Workflow, b.Workflow), cmp.Compare(a.delay, b.delay))
	})
	for _, earliest := range slices.CompactFunc(t.wakeups, func(a, b dueWakeup) bool { return a.Wakeup == b.Wakeup }) {
		if earliest.delay == 0 {
			t.then(t.wakeupsChanged.ring)
		}
		// Versions begin at the time, so that a slow sender cannot delete a later row for its own.
		if err := t.writeRow(upsertWakeup, earliest.Subject, earliest.Workflow, t.now, t.now.Add(earliest.delay)); err != nil {
			return err
		}
	}
	return nil
}

var upsertWakeup = inserting("wakeups", `subject, workflow, version, due_at`, `ON CONFLICT (workflow, subject) DO UPDATE SET version = wakeups.version + 1,
	due_at = CASE WHEN excluded.due_at < wakeups.due_at THEN excluded.due_at ELSE wakeups.due_at END`)

// Wake owes a workflow a signal.
func (s *Engine) Wake(ctx context.Context, workflow Workflow, subject string) error {
	return s.write(ctx, func(t *tx) error {
		t.wake(workflow, subject, 0)
		return nil
	})
}

// WakeUnfinished owes a signal to every escalation, redelivery and post-mortem
// that should be running, which starts any that Temporal has lost or never had.
func (s *Engine) WakeUnfinished(ctx context.Context) error {
	return s.write(ctx, func(t *tx) error {
		lingering, err := t.workflows(`SELECT DISTINCT 'escalation', CASE WHEN storm_id = 0 THEN endpoint ELSE '` + incident.StormPrefix + `' || storm_id END
			FROM incidents WHERE failed > 0 AND resolved_at <> 0 AND storm_id >= 0 AND endpoint NOT LIKE '%:%'`)
		for i, wakeup := range lingering { // spread out, since they only offer a redelivery, and must hold up no alert
			t.wake(wakeup.Workflow, wakeup.Subject, time.Duration(i)*100*time.Millisecond)
		}
		return cmp.Or(err, t.wakeUnfinished())
	})
}

// owedWork finds the workflows that have had something to send or to start since $1.
const owedWork = `SELECT 'escalation' AS workflow, endpoint AS subject FROM notices WHERE NOT done AND created_at <= $1
	UNION SELECT 'escalation', parent FROM redeliveries WHERE state = 'running' AND parent <> '' AND requested_at <= $1
	UNION SELECT 'escalation', endpoint FROM postmortems WHERE link = '' AND told = 0 AND breached_at <= $1
	UNION SELECT 'redelivery', CAST(id AS TEXT) FROM redeliveries WHERE state = 'running' AND parent = '' AND requested_at <= $1`

func (t *tx) wakeUnfinished() error {
	unfinished, err := t.workflows(owedWork+`
		UNION SELECT 'escalation', endpoint FROM incidents WHERE resolved_at = 0 AND storm_id = 0
		UNION SELECT 'postmortem', CAST(incident_id AS TEXT) FROM postmortems WHERE link = '' AND told > 0`, int64(math.MaxInt64))
	t.wakeups = append(t.wakeups, unfinished...)
	return err
}

func (t *tx) workflows(query string, args ...any) ([]dueWakeup, error) {
	return all(t.get(query, args...), func(w *dueWakeup) []any { return []any{&w.Workflow, &w.Subject} })
}

// ClaimWakeups takes a few that are due, those that alert people first, and of
// those a storm's, which speaks for the most.
func (s *Engine) ClaimWakeups(ctx context.Context) ([]Wakeup, error) {
	reader := s.read(ctx)
	due, err := all(reader.get(`SELECT workflow, subject, version FROM wakeups WHERE due_at <= $1
		ORDER BY subject NOT LIKE '`+incident.StormPrefix+`%', workflow <> 'escalation', due_at LIMIT 8`, reader.now),
		func(w *Wakeup) []any { return []any{&w.Workflow, &w.Subject, &w.version} })
	var claimed []Wakeup
	// One at a time, so that no wakeup's lock is held while waiting for another's.
	for i := 0; err == nil && i < len(due); i++ {
		var taken int64
		taken, err = writing(ctx, s, func(t *tx) (int64, error) {
			return t.execCount(`UPDATE wakeups SET due_at = $1 WHERE workflow = $2 AND subject = $3 AND due_at <= $4`,
				t.now.Add(wakeupTerm), due[i].Workflow, due[i].Subject, t.now)
		})
		if taken == 1 {
			claimed = append(claimed, due[i])
		}
	}
	return claimed, err
}

// FinishWakeup forgets one that was sent, unless it has been asked for again since.
func (s *Engine) FinishWakeup(ctx context.Context, sent Wakeup) error {
	return s.write(ctx, func(t *tx) error {
		return t.exec(`DELETE FROM wakeups WHERE workflow = $1 AND subject = $2 AND version = $3`, sent.Workflow, sent.Subject, sent.version)
	})
}
