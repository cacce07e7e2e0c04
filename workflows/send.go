package workflows

import (
	"encoding/json"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/engine"
)

// Send accepts an event from a service that speaks Temporal, and returns its
// deliveries. Its input is a JSON object with the fields of the Send RPC.
func Send(ctx workflow.Context, input json.RawMessage) (receipt engine.Receipt, err error) {
	err = workflow.ExecuteLocalActivity(local(ctx), events.AcceptEvent, string(input), originalRunID(ctx)).Get(ctx, &receipt)
	return receipt, err
}

// AwaitOutcome is the wait of Nexus's SendAndWait. It looks ever less often, by the retries of one activity, so
// that days of waiting add nothing to its history. To cancel it ends only the wait.
func AwaitOutcome(ctx workflow.Context, receipt engine.Receipt) (outcome activities.Outcome, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: storeTimeout, Summary: "Wait until each delivery has ended",
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, BackoffCoefficient: 1.5, MaximumInterval: time.Minute},
	})
	err = workflow.ExecuteActivity(ctx, events.ReadOutcome, receipt).Get(ctx, &outcome)
	return outcome, err
}
