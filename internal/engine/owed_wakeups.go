package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The workflows that can be woken.
const (
	EscalationWorkflow = store.EscalationWorkflow
	DeliveryWorkflow   = store.DeliveryWorkflow
	RedeliveryWorkflow = store.RedeliveryWorkflow
	PostMortemWorkflow = store.PostMortemWorkflow
)

// wakeupTerm is how long one process has to send a signal before another may.
const wakeupTerm = 5 * time.Second

// dueWakeup is one that a transaction has asked for, and has yet to write.
type dueWakeup struct {
	Wakeup
	delay time.Duration
}

func (t *tx) wake(workflow Workflow, subject string, delay time.Duration) {
	t.wakeups = append(t.wakeups, dueWakeup{Wakeup{Workflow: workflow, Subject: subject}, delay})
}

func (t *tx) wakeDelivery(id webhook.DeliveryID) { t.wake(DeliveryWorkflow, string(id), 0) }

func (t *tx) wakeAll(wakeups []Wakeup) {
	for _, w := range wakeups {
		t.wake(w.Workflow, w.Subject, 0)
	}
}

// saveWakeups ends every write. Many endpoints share a storm's wakeup, so these
// locks come last and in one order, whatever order the work asked for them in.
func (t *tx) saveWakeups() error {
	slices.SortFunc(t.wakeups, func(a, b dueWakeup) int {
		return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Workflow, b.Workflow), cmp.Compare(a.delay, b.delay))
	})
	for _, earliest := range slices.CompactFunc(t.wakeups, func(a, b dueWakeup) bool { return a.Wakeup == b.Wakeup }) {
		if earliest.delay == 0 {
			t.then(t.wakeupsDue.Ring)
		}
		if err := t.db.SaveWakeup(earliest.Wakeup, t.now.Add(earliest.delay)); err != nil {
			return err
		}
	}
	return nil
}

// WakeupsDue rings when this process has written one that is.
func (eng *Engine) WakeupsDue() periodic.Bell { return eng.wakeupsDue }

// Wake owes a workflow a signal.
func (eng *Engine) Wake(ctx context.Context, workflow Workflow, subject string) error {
	return eng.write(ctx, func(t *tx) error {
		t.wake(workflow, subject, 0)
		return nil
	})
}

// WakeUnfinished owes a signal to every escalation, redelivery and post-mortem
// that should be running, which starts any that Temporal has lost or never had.
func (eng *Engine) WakeUnfinished(ctx context.Context) error {
	return eng.write(ctx, func(t *tx) error {
		lingering, err := t.db.LingeringEscalations()
		if err != nil {
			return err
		}
		for n, w := range lingering { // spread out, since they only offer a redelivery, and must hold up no alert
			t.wake(w.Workflow, w.Subject, time.Duration(n)*100*time.Millisecond)
		}
		return t.wakeUnfinished()
	})
}

func (t *tx) wakeUnfinished() error {
	unfinished, err := t.db.UnfinishedWorkflows()
	t.wakeAll(unfinished)
	return err
}

// ClaimWakeups takes a few that are due, one at a time, so that no wakeup's lock is held while waiting for another's.
func (eng *Engine) ClaimWakeups(ctx context.Context) (claimed []Wakeup, err error) {
	due, err := eng.store.Read(ctx).DueWakeups()
	if err != nil {
		return nil, err
	}
	for _, w := range due {
		taken, err := writing(ctx, eng, func(t *tx) (bool, error) { return t.db.ClaimWakeup(w, t.now.Add(wakeupTerm)) })
		if err != nil {
			return claimed, err
		}
		if taken {
			claimed = append(claimed, w)
		}
	}
	return claimed, nil
}

// FinishWakeup forgets one that was sent, unless it has been asked for again since.
func (eng *Engine) FinishWakeup(ctx context.Context, sent Wakeup) error {
	return eng.write(ctx, func(t *tx) error { return t.db.FinishWakeup(sent) })
}
