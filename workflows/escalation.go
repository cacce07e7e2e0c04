package workflows

import (
	"context"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Escalation walks an endpoint's incident through the table in package tiers:
//
//	Tier 1  at once                   Slack: an alert in alert_channel. Grafana: a mark on the dashboard.
//	Tier 2  after tier2_after (5m)    PagerDuty: on-call. Slack: the diagnosis, in the alert's thread.
//	Tier 3  after tier3_after (15m)   PagerDuty: the lead, and the CTO if a critical delivery is hit.
//	                                  Slack: a summary in the day's incident channel, with the responders.
//
// It is the parent of all that is done about the incident. It completes once that has
// resolved, everyone has been told, and no failed delivery is left to redeliver.
func Escalation(cancelable workflow.Context, endpoint string) error {
	// Canceling ends no incident, so it only makes this run give way to the next.
	ctx, _ := workflow.NewDisconnectedContext(cancelable)
	e := &escalation{
		endpoint: endpoint, wake: workflow.GetSignalChannel(ctx, names.Wake),
		sending: map[string]bool{}, begun: map[incident.NoticeID]bool{}, children: map[string]bool{},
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
	return e.continueAsNew(ctx, cancelable.Err() != nil)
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
	// sending has the lanes with a notice under way, begun those notices, and children the workflow IDs started.
	sending, children map[string]bool
	begun             map[incident.NoticeID]bool

	actions []*actionSignals
	acting  int
	// refused tells of the last action, if that was.
	refused string
}

// followPolicy waits for the next timed step and takes it, unless news comes first. Tier 1
// needs no timer: it starts with the incident, whose notices sendNotices has sent.
func (e *escalation) followPolicy(ctx, cancelable workflow.Context) error {
	next := timedStep{due: e.view.NextTierAt, tier: e.view.Tier + 1, take: escalations.StartTier}
	switch {
	case !e.view.ResolvesAt.IsZero(): // no new tier starts during the quiet time
		next = timedStep{due: e.view.ResolvesAt, take: escalations.ResolveIncident, summary: "the quiet time to end"}
	case e.view.Tier == tiers.Automated.Number: // the alert has not ended it, so wake on-call
		next.summary = tiers.OnCall.Summary()
	case e.view.Tier == tiers.OnCall.Number: // nor has on-call, so wake engineering
		next.summary = tiers.Engineering.Summary()
	default:
		next.summary = "a page for a later member of the storm"
	}
	e.clock.set(ctx, next.due, "Wait for "+next.summary)
	if err := workflow.Await(ctx, func() bool { return e.clock.rung() || e.hasNews() || cancelable.Err() != nil }); err != nil || !e.clock.rung() {
		return err
	}
	input := activities.StepInput{Incident: e.view.Incident, Tier: next.tier, Due: next.due}
	return workflow.ExecuteActivity(step(ctx, "Time for "+next.summary), next.take, input).Get(ctx, nil)
}

type timedStep struct {
	due     time.Time
	tier    webhook.Tier
	take    func(context.Context, activities.StepInput) error
	summary string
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
		// By its ID too, since an earlier release may have begun it under another name for its lane.
		if e.sending[notice.Lane] || e.begun[notice.ID] {
			continue
		}
		e.sending[notice.Lane], e.begun[notice.ID] = true, true
		workflow.Go(e.lanes, func(ctx workflow.Context) {
			ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
				StartToCloseTimeout: time.Minute, HeartbeatTimeout: activities.HeartbeatTimeout,
				RetryPolicy: untilDone(30 * time.Second), WaitForCancellation: true, Summary: notice.Label,
			})
			// Whatever the outcome, the store says whether it is still owed.
			_ = workflow.ExecuteActivity(ctx, escalations.Notify, notice.ID).Get(ctx, nil)
			delete(e.sending, notice.Lane)
			delete(e.begun, notice.ID)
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

// continueAsNew carries nothing over. The store has all the state, the unsent notices too.
func (e *escalation) continueAsNew(ctx workflow.Context, canceled bool) error {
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
