package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// These call the activities when those of package workflows would. TestTheStandInKeepsToTheWorkflows holds them to that.

const storeRetry = 10 * time.Second

type deliveryRun struct {
	*run
	input         webhook.Run
	progress      webhook.Progress
	spent, faults int
}

func deliveryOf(input webhook.Run) func(*run) {
	return func(r *run) {
		d := deliveryRun{run: r, input: input, progress: webhook.Progress{Status: webhook.Pending}}
		err := d.attemptAtOnce()
		for d.progress.Status == webhook.Pending && !isRejection(err) {
			d.sitOut(err)
			d.woken, d.ended = false, false
			if err == nil && d.progress.Hold != "" {
				err = d.attemptAtOnce()
			} else {
				err = d.attemptUnderPolicy()
			}
		}
	}
}

func (d *deliveryRun) attempt(number int) (progress webhook.Progress, err error) {
	err = d.execute(number, func(ctx context.Context, on *process) (err error) {
		progress, err = on.deliveries.Attempt(ctx, activities.AttemptInput{Run: d.input, Spent: d.spent})
		return err
	})
	return progress, err
}

func (d *deliveryRun) attemptAtOnce() error {
	before := d.spent
	err := d.learn(d.attempt(1))
	if err == nil && d.progress.Failure != "" {
		d.spent = before
	}
	return err
}

func (d *deliveryRun) attemptUnderPolicy() error {
	for number := 1; ; number++ {
		progress, err := d.attempt(number)
		failure, typed := errors.AsType[*temporal.ApplicationError](err)
		final := typed && (failure.NonRetryable() || !d.progress.RetriesAll && slices.Contains(policy.FinalKinds(), webhook.Kind(failure.Type())))
		if err == nil || final || number >= d.progress.Budget-d.spent {
			return d.learn(progress, err)
		}
		if d.await(time.Now().Add(retryDelay(err, time.Second)), func() bool { return d.ended }) {
			return context.Canceled
		}
	}
}

func (d *deliveryRun) learn(progress webhook.Progress, err error) error {
	if failure, typed := errors.AsType[*temporal.ApplicationError](err); err != nil && (!typed || !failure.HasDetails()) {
		return err
	}
	d.progress = progress
	d.spent = progress.Spent
	d.faults = 0
	return nil
}

func (d *deliveryRun) sitOut(fault error) {
	length := d.progress.Wait
	switch {
	case d.ended, fault == nil && d.progress.Hold == "":
		return
	case fault != nil:
		length = min(time.Second<<min(d.faults, 4), 15*time.Second)
		d.faults++
	case length == 0:
		length = 6 * time.Hour
	}
	d.await(time.Now().Add(length), func() bool { return d.woken || d.ended })
}

type escalationRun struct {
	*run
	endpoint string
	view     incident.View
	stale    bool
	// sending has the lanes with a notice under way, and children the workflows that it has started.
	sending  map[string]*thread
	children map[string]bool
}

func escalationOf(endpoint string) func(*run) {
	return func(r *run) {
		e := &escalationRun{run: r, endpoint: endpoint, sending: map[string]*thread{}, children: map[string]bool{}}
		for e.review(); !e.view.Superseded; e.review() {
			e.sendNotices()
			e.startChildren()
			if !e.view.Open && len(e.view.Failed) == 0 && len(e.sending) == 0 && !e.hasNews() {
				return
			}
			if e.followPolicy() != nil {
				return
			}
		}
		r.lose(r.id) // with its lanes, as it continues as new
		r.start(r.id, escalationOf(endpoint))
	}
}

func (e *escalationRun) hasNews() bool { return e.stale || e.woken }

func (e *escalationRun) review() {
	e.woken = false
	e.stale = false
	_ = e.untilDone(storeRetry, func(ctx context.Context, on *process) (err error) {
		e.view, err = on.escalations.Review(ctx, e.endpoint)
		return err
	})
}

func (e *escalationRun) sendNotices() {
	for _, notice := range e.view.Owed {
		if e.sending[notice.Lane] != nil {
			continue
		}
		e.sending[notice.Lane] = e.branch(e.run, e.id+" "+notice.Lane, func(lane *thread) {
			_ = lane.untilDone(30*time.Second, func(ctx context.Context, on *process) error { return on.escalations.Notify(ctx, notice.ID) })
			delete(e.sending, notice.Lane)
			e.stale = true
			e.rouse()
		})
	}
}

func (e *escalationRun) startChildren() {
	start := func(id string, child func(*run)) {
		if !e.children[id] {
			e.children[id] = true
			e.start(id, child)
		}
	}
	for _, id := range e.view.Redeliveries {
		start(names.RedeliveryID(id), redeliveryOf(id))
	}
	for _, id := range e.view.PostMortems {
		start(names.PostMortemID(id), postMortemOf(id))
	}
}

func (e *escalationRun) followPolicy() error {
	step, take := activities.StepInput{Incident: e.view.Incident, Tier: e.view.Tier + 1, Due: e.view.NextTierAt}, (*activities.Escalations).StartTier
	if !e.view.ResolvesAt.IsZero() {
		step, take = activities.StepInput{Incident: e.view.Incident, Due: e.view.ResolvesAt}, (*activities.Escalations).ResolveIncident
	}
	e.await(step.Due, e.hasNews)
	if step.Due.IsZero() || time.Now().Before(step.Due) {
		return nil
	}
	e.pause(0, e.name) // or a step that changes nothing would stop the clock
	return e.untilDone(storeRetry, func(ctx context.Context, on *process) error { return take(on.escalations, ctx, step) })
}

func redeliveryOf(id webhook.RedeliveryID) func(*run) {
	const longestWait, refillAfter = 30 * time.Second, 10
	return func(r *run) {
		running, ended := 0, 0
		patience := time.Second
		for {
			r.woken = false
			var batch engine.Batch
			err := r.untilDone(storeRetry, func(ctx context.Context, on *process) (err error) {
				batch, err = on.deliveries.TakeBatch(ctx, id)
				return err
			})
			if err != nil || batch.State != webhook.RedeliveryRunning {
				return
			}
			patience = min(2*patience, longestWait)
			if len(batch.Runs)+batch.Queued > 0 {
				patience = time.Second
			}
			for _, round := range batch.Runs {
				child := names.DeliveryID(round.ID)
				if !r.start(child, deliveryOf(round)) {
					ended++
					continue
				}
				running++
				r.running[child].onEnd = func() {
					running--
					ended++
					r.rouse()
				}
			}
			r.awaitChange(patience, patience == longestWait, func() bool { return ended >= refillAfter || ended > 0 && running == 0 || r.woken })
			ended = 0
		}
	}
}

// awaitChange is await for a workflow that polls. Once that has long found nothing, its polls of an unchanged store are passed over.
func (r *run) awaitChange(patience time.Duration, idle bool, condition func() bool) {
	began := time.Now()
	if r.await(began.Add(patience), condition) || !idle {
		return
	}
	for !condition() && r.changedAt.Before(began) {
		r.idle = append(r.idle, r.thread)
		r.wait(time.Time{})
	}
}

func postMortemOf(id webhook.IncidentID) func(*run) {
	return func(r *run) {
		for {
			r.woken = false
			var draft activities.Draft
			err := r.untilDone(storeRetry, func(ctx context.Context, on *process) (err error) {
				draft, err = on.escalations.DraftPostMortem(ctx, id)
				return err
			})
			if err != nil || draft.Submitted() {
				return
			}
			next := activities.RemindInput{Incident: id, Reminder: draft.Told + 1}
			var due time.Time
			if next.Reminder <= incident.Overdue {
				due = draft.RemindAt(next.Reminder)
			}
			if r.await(due, func() bool { return r.woken }) {
				continue
			}
			if r.untilDone(storeRetry, func(ctx context.Context, on *process) error { return on.escalations.RemindPostMortem(ctx, next) }) != nil {
				return
			}
		}
	}
}

func pruning(r *run) {
	_ = r.untilDone(time.Minute, func(_ context.Context, on *process) error { return on.prune() })
}
