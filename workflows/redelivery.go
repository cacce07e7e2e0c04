package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// longestBatchWait bounds how late a redelivery notices that deliveries which
// are not this run's children have ended.
const longestBatchWait = 30 * time.Second

// Redelivery sends ended deliveries again, as its children, a window at a time.
// Canceling it stops it from taking more, and withdraws those that are not at their receivers.
func Redelivery(cancelable workflow.Context, id webhook.RedeliveryID) (webhook.Redelivery, error) {
	ctx, _ := workflow.NewDisconnectedContext(cancelable)
	r := redelivery{wake: workflow.GetSignalChannel(ctx, names.Wake), patience: time.Second}
	for {
		if cancelable.Err() != nil {
			if err := workflow.ExecuteActivity(step(ctx, "Log the cancellation"), deliveries.CancelRedelivery, id).Get(ctx, nil); err != nil {
				return webhook.Redelivery{}, err
			}
			return webhook.Redelivery{}, cancelable.Err()
		}
		drain(r.wake)
		if historyIsLong(ctx) {
			return webhook.Redelivery{}, workflow.NewContinueAsNewError(ctx, names.Redelivery, id)
		}
		var batch engine.Batch
		if err := workflow.ExecuteLocalActivity(local(ctx), deliveries.TakeBatch, id).Get(ctx, &batch); err != nil {
			return webhook.Redelivery{}, err
		}
		workflow.SetCurrentDetails(ctx, fmt.Sprintf("**%d of %d delivered**, %d failed again, %d under way. Asked for by %s.",
			batch.Delivered, batch.Total, batch.Failed, batch.UnderWay(), webhook.Code(batch.RequestedBy)))
		if batch.State != webhook.RedeliveryRunning {
			return batch.Redelivery, nil
		}
		if err := r.start(ctx, batch); err != nil {
			return batch.Redelivery, err
		}
		r.awaitRoom(cancelable)
	}
}

type redelivery struct {
	wake workflow.ReceiveChannel
	// running and ended count this run's children; ended since the last batch.
	running, ended int
	// patience grows while nothing moves, as behind an open circuit.
	patience time.Duration
}

func (r *redelivery) start(ctx workflow.Context, batch engine.Batch) error {
	r.patience = min(2*r.patience, longestBatchWait)
	if len(batch.Runs)+batch.Queued > 0 {
		r.patience = time.Second
	}
	children := make([]workflow.ChildWorkflowFuture, len(batch.Runs))
	for i, run := range batch.Runs {
		children[i] = startChild(ctx, labels.Delivery(run), run)
		r.running++
		workflow.Go(ctx, func(ctx workflow.Context) {
			_ = children[i].Get(ctx, nil) // the store counts the outcomes
			r.running, r.ended = r.running-1, r.ended+1
		})
	}
	for _, child := range children {
		if err := awaitStart(ctx, child); err != nil {
			return err
		}
	}
	return nil
}

// awaitRoom waits until enough children, or the last, have ended.
func (r *redelivery) awaitRoom(cancelable workflow.Context) {
	// The error is the cancellation, which the caller looks for.
	_, _ = workflow.AwaitWithTimeout(cancelable, r.patience, func() bool {
		return r.ended >= refillAfter || r.ended > 0 && r.running == 0 || r.wake.Len() > 0
	})
	r.ended = 0
}
