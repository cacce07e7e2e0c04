package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Escalation walks an endpoint's incident through the tiers, and is the parent
// of all that is done about it. It completes once the incident has resolved,
// everyone has been told, and no failed delivery is left to redeliver.
func Escalation(cancelable workflow.Context, endpoint string) error {
	// Canceling ends no incident, so it only makes this run hand over to the next.
	ctx, _ := workflow.NewDisconnectedContext(cancelable)
	e := &escalation{
		endpoint: endpoint, wake: workflow.GetSignalChannel(ctx, names.Wake),
		sending: map[string]bool{}, children: map[string]bool{},
	}
	e.lanes, e.stopLanes = workflow.WithCancel(ctx)
	if err := e.offerActions(ctx); err != nil {
		return err
	}
	for cancelable.Err() == nil && !historyIsLong(ctx) {
		if err := e.review(ctx); err != nil {
			return err
		}
		if e.view.Superseded { // this run stays the page of its own incident
			break
		}
		e.sendNotices()
		if err := e.startChildren(ctx); err != nil {
			return err
		}
		if !e.view.Open && len(e.view.Failed) == 0 && e.idle(ctx) && !e.hasNews() {
			return nil
		}
		if err := e.followPolicy(ctx, cancelable); err != nil {
			return err
		}
	}
	return e.handOver(ctx, cancelable.Err() != nil)
}

type escalation struct {
	endpoint string
	view     incident.View
	// stale says that something of ours has finished since the view was read.
	stale bool
	wake  workflow.ReceiveChannel
	clock alarm

	lanes     workflow.Context
	stopLanes workflow.CancelFunc
	// sending has the lanes with a notice under way, and children the workflow IDs started.
	sending, children map[string]bool

	actions []*actionSignals
	acting  int
	// refused tells of the last action, if that was.
	refused string
}

// followPolicy waits for news or for the next timed step, and takes that step.
func (e *escalation) followPolicy(ctx, cancelable workflow.Context) error {
	due := activities.StepInput{Incident: e.view.Incident}
	take, summary := escalations.ResolveIncident, "Resolve, after the quiet time"
	if due.Due = e.view.ResolvesAt; due.Due.IsZero() { // no new tier starts during the quiet time
		due.Due, due.Tier = e.view.NextTierAt, e.view.Tier+1
		take, summary = escalations.StartTier, fmt.Sprintf("Start Tier %d", due.Tier)
	}
	if due.Tier > webhook.TierEngineering {
		summary = "Page for a later member of the storm"
	}
	e.clock.set(ctx, due.Due, summary)
	if err := workflow.Await(ctx, func() bool { return e.clock.rung() || e.hasNews() || cancelable.Err() != nil }); err != nil || !e.clock.rung() {
		return err
	}
	return workflow.ExecuteActivity(step(ctx, summary), take, due).Get(ctx, nil)
}

func (e *escalation) review(ctx workflow.Context) error {
	drain(e.wake)
	e.stale = false
	var view incident.View
	if err := workflow.ExecuteLocalActivity(local(ctx), escalations.Review, e.endpoint).Get(ctx, &view); err != nil {
		return err
	}
	if view.Tier != e.view.Tier && !view.Superseded {
		if err := workflow.UpsertTypedSearchAttributes(ctx, labels.Tier(view.Tier)); err != nil {
			return err
		}
	}
	if view.Open != e.view.Open {
		e.refused = ""
	}
	e.view = view
	workflow.SetCurrentDetails(ctx, e.refused+view.Details)
	e.takeSignaledActions(ctx)
	return nil
}

func (e *escalation) hasNews() bool { return e.stale || e.wake.Len() > 0 || e.actionSignaled() }

func (e *escalation) idle(ctx workflow.Context) bool {
	return len(e.sending) == 0 && e.acting == 0 && workflow.AllHandlersFinished(ctx)
}

// sendNotices runs each lane's next notice beside everything else, retried until it arrives.
func (e *escalation) sendNotices() {
	for _, notice := range e.view.Owed {
		if e.sending[notice.Lane] {
			continue
		}
		e.sending[notice.Lane] = true
		workflow.Go(e.lanes, func(ctx workflow.Context) {
			ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
				StartToCloseTimeout: time.Minute, HeartbeatTimeout: activities.HeartbeatTimeout,
				RetryPolicy: untilDone(30 * time.Second), WaitForCancellation: true, Summary: notice.Label,
			})
			// Whatever the outcome, the store says whether it is still owed.
			_ = workflow.ExecuteActivity(ctx, escalations.Notify, notice.ID).Get(ctx, nil)
			delete(e.sending, notice.Lane)
			e.stale = true
		})
	}
}

func (e *escalation) startChildren(ctx workflow.Context) error {
	if err := startEach(ctx, e.children, e.view.Redeliveries, labels.Redelivery); err != nil {
		return err
	}
	return startEach(ctx, e.children, e.view.PostMortems, labels.PostMortem)
}

func startEach[ID webhook.RedeliveryID | webhook.IncidentID](ctx workflow.Context, started map[string]bool, ids []ID, label func(ID) labels.Workflow) error {
	for _, id := range ids {
		if child := label(id); !started[child.ID] {
			started[child.ID] = true
			if err := awaitStart(ctx, startChild(ctx, child, id)); err != nil {
				return err
			}
		}
	}
	return nil
}

// handOver continues as new. The store has all the state, the unsent notices too.
func (e *escalation) handOver(ctx workflow.Context, canceled bool) error {
	e.stopLanes()
	if canceled {
		if err := workflow.ExecuteActivity(step(ctx, "Log the cancellation"), escalations.NoteCancellation, e.endpoint).Get(ctx, nil); err != nil {
			return err
		}
	}
	for e.takeSignaledActions(ctx); !e.idle(ctx); e.takeSignaledActions(ctx) {
		if err := workflow.Await(ctx, func() bool { return e.idle(ctx) }); err != nil {
			return err
		}
	}
	drain(e.wake)
	latest := "its latest run"
	if e.view.LatestRun != "" {
		latest = "[" + latest + "](" + e.view.LatestRun + ")"
	}
	workflow.SetCurrentDetails(ctx, "**This run has ended, and these facts are as it last saw them.** To act, go to "+latest+".\n\n"+e.view.Details)
	return workflow.NewContinueAsNewError(workflow.WithWorkflowTaskQueue(ctx, names.EscalationQueue), names.Escalation, e.endpoint)
}
