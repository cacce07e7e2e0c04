package workflows

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// longestHold is only a safety net: the dispatcher wakes a held delivery.
	longestHold      = 6 * time.Hour
	longestFaultWait = 15 * time.Second
)

// Delivery runs one round of one delivery. It completes when that is delivered,
// fails as delivery_failed, and is canceled when the delivery is.
//
// Attempt 1 is made at once, and the rest under retryPolicy. A hold, such as an open
// circuit, or a fault of our own is waited out, and spends nothing of the budget.
func Delivery(ctx workflow.Context, run webhook.Run) (webhook.Progress, error) {
	d := delivery{
		run: run, page: labels.PageOf(ctx, run.ID), progress: webhook.Progress{Status: webhook.Pending},
		wake: workflow.GetSignalChannel(ctx, names.Wake), ended: workflow.GetSignalChannel(ctx, names.Ended),
	}
	for err := d.attemptAtOnce(ctx); d.progress.Status == webhook.Pending; err = d.attemptAgain(ctx, err) {
		if isRejection(err) {
			return d.progress, err
		}
		d.wait(ctx, err)
		if ctx.Err() != nil {
			return d.cancel(ctx)
		}
		if historyIsLong(ctx) {
			return d.progress, workflow.NewContinueAsNewError(ctx, names.Delivery, run)
		}
	}
	return d.outcome()
}

type delivery struct {
	run      webhook.Run
	progress webhook.Progress
	// page is Markdown that links to it in the web app, or empty.
	page string
	// spent is how many attempts the next activity begins after.
	spent       int
	faults      int
	wake, ended workflow.ReceiveChannel
}

// attemptAtOnce is the healthy path: a local activity costs no round trip to Temporal.
func (d *delivery) attemptAtOnce(ctx workflow.Context) error {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: activities.AttemptTimeout, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	before := d.spent
	err := d.learn(ctx, workflow.ExecuteLocalActivity(ctx, deliveries.Attempt, activities.AttemptInput{Run: d.run, Spent: before}))
	if err == nil && d.progress.Failure != "" {
		d.spent = before // the activity finds this attempt in the log, which keeps the UI's count true
	}
	return err
}

// attemptAgain takes the cheap path after a hold too, since an outage's end wakes thousands at once.
func (d *delivery) attemptAgain(ctx workflow.Context, fault error) error {
	if fault == nil && d.progress.Hold != "" && workflow.GetVersion(ctx, "at-once-after-hold", workflow.DefaultVersion, 1) == 1 {
		drain(d.wake)
		drain(d.ended)
		workflow.SetCurrentDetails(ctx, d.details("**`pending`**, and being tried after a hold. Before that:"))
		return d.attemptAtOnce(ctx)
	}
	return d.attemptUnderPolicy(ctx)
}

// attemptUnderPolicy leaves the retries to Temporal, with what is left of the budget.
func (d *delivery) attemptUnderPolicy(ctx workflow.Context) error {
	drain(d.wake)
	drain(d.ended)
	// Temporal's retries happen out of the workflow's sight, so any count here would go stale.
	workflow.SetCurrentDetails(ctx, d.details(fmt.Sprintf("**`pending`**, and being tried, up to %d times in all. The **Pending Activities** tab has "+
		"the count so far, and every attempt, in its last failure. The first were:", d.progress.Budget)))
	ctx, abandon := workflow.WithCancel(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: activities.AttemptTimeout, HeartbeatTimeout: activities.HeartbeatTimeout,
		RetryPolicy: retryPolicy(d.progress, d.spent), Summary: fmt.Sprintf("Up to %d attempts, on the retry schedule", d.progress.Budget),
	}))
	attempts := workflow.ExecuteActivity(ctx, deliveries.Attempt, activities.AttemptInput{Run: d.run, Spent: d.spent})
	if workflow.Await(ctx, func() bool { return attempts.IsReady() || d.ended.Len() > 0 }) == nil && !attempts.IsReady() {
		abandon()
	}
	return d.learn(ctx, attempts)
}

// retryPolicy is the delivery's policy as Temporal runs it. The schedule enters attempt by
// attempt, since a RetryPolicy can hold neither a list of waits nor jitter: each failure
// carries its own wait from retry.schedule (1s, 5s, 30s, 2m, 10m), as its NextRetryDelay.
func retryPolicy(round webhook.Progress, spent int) *temporal.RetryPolicy {
	retry := &temporal.RetryPolicy{
		// The priority's budget: by default 5 attempts if critical, 3 if high, 2 if normal and 1 if low.
		MaximumAttempts: int32(max(1, round.Budget-spent)),
		// Only after a worker's death, when no failure names a wait.
		InitialInterval: time.Second, BackoffCoefficient: 1,
	}
	if round.RetriesAll { // the customer profile: 10 attempts over three days, whatever the failure
		return retry
	}
	for _, kind := range policy.FinalKinds() { // a 4xx but 429, a redirect, a bad certificate
		retry.NonRetryableErrorTypes = append(retry.NonRetryableErrorTypes, string(kind))
	}
	return retry
}

// learn takes the progress from an activity's result, or from the receiver's
// failure that it ended with. Any other error is returned.
func (d *delivery) learn(ctx workflow.Context, attempt workflow.Future) error {
	var progress webhook.Progress
	err := attempt.Get(ctx, &progress)
	// Only the outermost error counts: a time-out has the attempt before it as its cause.
	if failure, failed := errors.AsType[*temporal.ApplicationError](err); failed && failure.HasDetails() && !temporal.IsTimeoutError(err) {
		err = failure.Details(&progress)
	}
	if err != nil {
		return err
	}
	d.progress, d.spent, d.faults = progress, progress.Spent, 0
	workflow.SetCurrentDetails(ctx, d.details(d.standing()))
	return nil
}

// wait sits out a hold, or a fault of our own. Neither spends an attempt.
func (d *delivery) wait(ctx workflow.Context, fault error) {
	length, why := d.progress.Wait, "Held: "+string(d.progress.Hold)
	switch {
	case d.ended.Len() > 0, ctx.Err() != nil, fault == nil && d.progress.Hold == "":
		return
	case fault != nil:
		length, why = min(time.Second<<min(d.faults, 4), longestFaultWait), "Waiting out a fault of hookgov's own"
		d.faults++
	case length == 0:
		length = longestHold
	}
	// The error is the cancellation, which the caller looks for.
	_, _ = workflow.AwaitWithOptions(ctx, workflow.AwaitOptions{Timeout: length, TimerOptions: workflow.TimerOptions{Summary: why}},
		func() bool { return d.wake.Len() > 0 || d.ended.Len() > 0 })
}

func (d *delivery) cancel(ctx workflow.Context) (webhook.Progress, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := d.learn(ctx, workflow.ExecuteActivity(step(ctx, "Log the cancellation"), deliveries.CancelDelivery, d.run)); err != nil {
		return d.progress, err
	}
	return d.outcome()
}

func (d *delivery) outcome() (webhook.Progress, error) {
	drain(d.wake)
	drain(d.ended)
	switch d.progress.Status {
	case webhook.Delivered:
		return d.progress, nil
	case webhook.Canceled:
		return d.progress, temporal.NewCanceledError(d.progress.Reason)
	default:
		return d.progress, temporal.NewNonRetryableApplicationError(d.progress.Reason, string(webhook.Failed), nil, d.progress)
	}
}

func (d *delivery) standing() string {
	text := fmt.Sprintf("**%s**, with %d of %d attempts spent.", webhook.Code(string(d.progress.Status)), d.progress.Spent, d.progress.Budget)
	switch {
	case d.progress.Reason != "":
		text += " " + webhook.Code(d.progress.Reason)
	case d.progress.Hold != "":
		text += fmt.Sprintf(" Held, because %s.", d.progress.Hold)
	}
	return text
}

func (d *delivery) details(standing string) string {
	lines := []string{standing, ""}
	for _, attempt := range d.progress.Attempts {
		lines = append(lines, "- "+webhook.Code(attempt))
	}
	return strings.Join(lines, "\n") + fmt.Sprintf("\n\nWith the responses: `hookgov delivery show %s`%s", d.run.ID, d.page)
}

func isRejection(err error) bool {
	failure, failed := errors.AsType[*temporal.ApplicationError](err)
	return failed && failure.Type() == activities.Rejected
}
