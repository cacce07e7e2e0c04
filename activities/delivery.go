package activities

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/webhook"
)

// AttemptTimeout bounds one Attempt.
const AttemptTimeout = dispatch.AttemptTimeout

// Deliveries are the activities of Delivery and Redelivery.
type Deliveries struct {
	Engine     *engine.Engine
	Dispatcher *dispatch.Dispatcher
}

// AttemptInput names a round, and how many of its attempts were spent before this activity.
type AttemptInput struct {
	Run   webhook.Run `json:"run"`
	Spent int         `json:"spent"`
}

// Attempt makes the round's next attempt, if the gate admits it. A receiver's
// failure is an error whose type is its kind, whose details are the progress, and
// whose next retry delay is the policy's jittered wait.
func (a *Deliveries) Attempt(ctx context.Context, input AttemptInput) (webhook.Progress, error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer periodic.Start(heartbeatInterval, func() {
		activity.RecordHeartbeat(ctx)
		select {
		case <-activity.GetWorkerStopChannel(ctx): // a request begun now might be cut off
			giveUp()
		default:
		}
	})()
	number := input.Spent + int(activity.GetInfo(ctx).Attempt)
	progress, err := a.Dispatcher.Attempt(ctx, input.Run, number)
	if _, rejected := errors.AsType[*webhook.Rejection](err); rejected {
		return progress, final(err)
	}
	if err != nil {
		return progress, temporal.NewNonRetryableApplicationError(err.Error(), OwnFault, nil)
	}
	// A crash costs Temporal an attempt that the log does not count. Returning
	// lets the workflow enter again with the true number.
	if progress.Failure == "" || number > progress.Spent {
		return progress, nil
	}
	wait := progress.Wait
	if number < progress.Spent { // Temporal's count is catching up with attempts that were made without it
		wait = 0
	}
	message := fmt.Sprintf("attempt %d of %d failed: %s\n%s", progress.Spent, progress.Budget, progress.Failure, strings.Join(progress.Attempts, "\n"))
	return progress, temporal.NewApplicationErrorWithOptions(message, string(progress.Failure), temporal.ApplicationErrorOptions{
		Details:        []any{progress},
		NextRetryDelay: max(wait, time.Millisecond), // zero would mean the policy's own backoff
		Category:       temporal.ApplicationErrorCategoryBenign,
	})
}

// CancelDelivery ends a round whose workflow was canceled, and returns how it stands.
func (a *Deliveries) CancelDelivery(ctx context.Context, run webhook.Run) (webhook.Progress, error) {
	progress, err := a.Engine.CancelRun(ctx, run, "its workflow was canceled in Temporal")
	return progress, final(err)
}

// RedeliveryWindow is how many deliveries a redelivery keeps under way. No workflow reads it, so it may change.
const RedeliveryWindow = webhook.DefaultMaxInFlight

// TakeBatch opens the next rounds of a redelivery.
func (a *Deliveries) TakeBatch(ctx context.Context, id webhook.RedeliveryID) (engine.Batch, error) {
	batch, err := a.Engine.TakeBatch(ctx, id, RedeliveryWindow)
	return batch, final(err)
}

// CancelRedelivery stops one whose workflow was canceled.
func (a *Deliveries) CancelRedelivery(ctx context.Context, id webhook.RedeliveryID) error {
	return final(a.Engine.StopRedelivery(ctx, id))
}
