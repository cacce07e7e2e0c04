package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.temporal.io/sdk/activity"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Events are the activities of Send and Prune.
type Events struct{ Engine *engine.Engine }

// AcceptEvent stores the event that a Send workflow was started with. The input
// is that JSON as text, since encoding it again would rewrite its escapes. runID
// is that of the workflow's first run, which a reset keeps.
func (a *Events) AcceptEvent(ctx context.Context, input, runID string) (engine.Receipt, error) {
	sender := webhook.Caller{Tenant: names.SendersTenant(activity.GetInfo(ctx).WorkflowExecution.ID)}
	receipt, err := Accept(ctx, a.Engine, []byte(input), sender, "temporal/"+runID) // so that neither a retry nor a reset accepts it twice
	if rejection, rejected := errors.AsType[*webhook.Rejection](err); rejected && rejection.Reason == webhook.Overloaded {
		return engine.Receipt{}, fmt.Errorf("waiting for room: %s", rejection.Message)
	}
	return receipt, final(err)
}

// Accept stores an event that has come through Temporal, as JSON with the fields of the Send RPC. key is for one that has no idempotency key.
func Accept(ctx context.Context, eng *engine.Engine, input []byte, sender webhook.Caller, key string) (engine.Receipt, error) {
	event, err := webhook.DecodeEvent(input)
	if err != nil {
		return engine.Receipt{}, webhook.Blame("input", err)
	}
	event.Tenant, err = sender.Scope(event.Tenant)
	if err != nil {
		return engine.Receipt{}, err
	}
	event.ByTenant = sender.Tenant != ""
	var text string
	if json.Unmarshal(event.Payload, &text) == nil && text != "" { // as the Send RPC takes it
		event.Payload = []byte(text)
	}
	event.IdempotencyKey = cmp.Or(event.IdempotencyKey, key)
	event.TraceParent, event.TraceState = telemetry.TraceHeaders(ctx)

	receipts, err := eng.Accept(ctx, []webhook.Event{event})
	if err != nil {
		return engine.Receipt{}, err
	}
	if receipts[0].Deliveries == nil {
		receipts[0].Deliveries = []engine.Accepted{}
	}
	return receipts[0], nil
}

// PruneStore deletes what is past the retention, and returns how many deliveries that was.
func (a *Events) PruneStore(ctx context.Context) (int, error) {
	return a.Engine.Prune(ctx, func() { activity.RecordHeartbeat(ctx) })
}
