package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/internal/engine"
)

// Send accepts an event from a service that speaks Temporal, and returns its
// deliveries. Its input is a JSON object with the fields of the Send RPC.
func Send(ctx workflow.Context, input json.RawMessage) (receipt engine.Receipt, err error) {
	err = workflow.ExecuteLocalActivity(local(ctx), events.AcceptEvent, string(input), originalRunID(ctx)).Get(ctx, &receipt)
	return receipt, err
}
