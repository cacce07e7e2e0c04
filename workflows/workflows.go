// Package workflows is hookgov's deterministic orchestration. Temporal owns time
// and control flow, and the store owns the facts: a workflow carries IDs, reads
// the store when it is woken, and can be started afresh at any point.
package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/webhook"
)

// These name the activities. The worker supplies the real receivers.
var (
	deliveries  *activities.Deliveries
	escalations *activities.Escalations
	events      *activities.Events
)

// Workflows branch on these, so running ones replay only with the same values. None may
// be derived from a setting, and a change needs workflow.GetVersion.
const (
	// maxHistory is the number of events after which a workflow continues as new.
	maxHistory = 1000
	// refillAfter is how many of a redelivery's children end before it takes more.
	refillAfter = 10
)

func historyIsLong(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistoryLength() >= maxHistory || info.GetContinueAsNewSuggested()
}

// originalRunID is the run's own, or that of the run which it is a reset of.
func originalRunID(ctx workflow.Context) string {
	info := workflow.GetInfo(ctx)
	return cmp.Or(info.OriginalRunID, info.WorkflowExecution.RunID)
}

// refusal gives an activity's failure in its own words, where the UI would show only "activity error".
func refusal(err error) error {
	if cause, failed := errors.AsType[*temporal.ApplicationError](err); failed {
		return temporal.NewNonRetryableApplicationError(cause.Message(), cause.Type(), nil)
	}
	return err
}

// refusalNote is Markdown that heads a workflow's details, since a signal gets no answer.
func refusalNote(what string, err error) string {
	cause, failed := errors.AsType[*temporal.ApplicationError](err)
	if !failed {
		return ""
	}
	return fmt.Sprintf("**The last `%s` was refused:** %s\n\n", what, webhook.Code(cause.Message()))
}

// untilDone retries for as long as the store or an outside service is down.
func untilDone(longestWait time.Duration) *temporal.RetryPolicy {
	return &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 2, MaximumInterval: longestWait}
}

const (
	storeTimeout = 10 * time.Second
	storeRetry   = 10 * time.Second
)

// step is for an activity that changes the store, and shows in the UI under its summary.
func step(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: storeTimeout, RetryPolicy: untilDone(storeRetry), Summary: summary,
	})
}

// local is for a local activity that uses the store, and adds one event to the history.
func local(ctx workflow.Context) workflow.Context {
	return workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: storeTimeout, RetryPolicy: untilDone(storeRetry),
		ScheduleToCloseTimeout: 365 * 24 * time.Hour, // left unset, it would end the retries after one time-out
	})
}

// startChild starts a child that outlives its parent. ctx must be one that is
// never canceled, or the child would be too.
func startChild[Input any](ctx workflow.Context, child labels.Workflow, input Input) workflow.ChildWorkflowFuture {
	return workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: child.ID, StaticSummary: child.Summary, TypedSearchAttributes: child.Attributes, Priority: child.Priority,
		TaskQueue: child.TaskQueue(), ParentClosePolicy: enumspb.PARENT_CLOSE_POLICY_ABANDON,
	}), child.Type, input)
}

// awaitStart waits until a child runs. One that was running already is as good.
func awaitStart(ctx workflow.Context, child workflow.ChildWorkflowFuture) error {
	if err := child.GetChildWorkflowExecution().Get(ctx, nil); !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return err
	}
	return nil
}

// drain empties a channel of signals that carry nothing.
func drain(signals workflow.ReceiveChannel) {
	for signals.Len() > 0 {
		signals.ReceiveAsync(nil)
	}
}

// alarm is a durable timer that is set anew only when its time changes, so that
// a workflow that wakes often adds no timer to its history each time.
type alarm struct {
	at     time.Time
	timer  workflow.Future
	cancel workflow.CancelFunc
}

// set arranges for the alarm to ring at a time, or never if that is zero.
func (a *alarm) set(ctx workflow.Context, at time.Time, summary string) {
	if at.Equal(a.at) {
		return
	}
	if a.timer != nil {
		a.cancel()
	}
	*a = (alarm{at: at})
	if !at.IsZero() {
		ctx, a.cancel = workflow.WithCancel(ctx)
		a.timer = workflow.NewTimerWithOptions(ctx, max(0, at.Sub(workflow.Now(ctx))), workflow.TimerOptions{Summary: summary})
	}
}

func (a *alarm) rung() bool { return a.timer != nil && a.timer.IsReady() }
