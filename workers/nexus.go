package workers

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nexus-rpc/sdk-go/nexus"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporalnexus"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/workflows"
)

// nexusService lets a workflow in another namespace send. Each operation's input is that of the Send workflow.
func nexusService(eng *engine.Engine) (*nexus.Service, error) {
	// The event is stored before anything is started, so its payload is in no history of hookgov's.
	send := func(ctx context.Context, input json.RawMessage, call nexus.StartOperationOptions) (engine.Receipt, error) {
		receipt, err := activities.Accept(ctx, eng, input, webhook.Caller{}, "nexus/"+call.RequestID) // which a retry of the call repeats
		return receipt, asNexusError(err)
	}
	sendAndWait, err := temporalnexus.NewWorkflowRunOperationWithOptions(temporalnexus.WorkflowRunOperationOptions[json.RawMessage, activities.Outcome]{
		Name: names.SendAndWait,
		Handler: func(ctx context.Context, input json.RawMessage, call nexus.StartOperationOptions) (temporalnexus.WorkflowHandle[activities.Outcome], error) {
			receipt, err := send(ctx, input, call)
			if err != nil {
				return nil, err
			}
			waiting := client.StartWorkflowOptions{ID: names.AwaitPrefix + call.RequestID}
			return temporalnexus.ExecuteWorkflow(ctx, call, waiting, workflows.AwaitOutcome, receipt)
		},
	})
	if err != nil {
		return nil, err
	}
	service := nexus.NewService(names.NexusService)
	return service, service.Register(nexus.NewSyncOperation(names.Send, send), sendAndWait)
}

// asNexusError has Temporal try the call again, unless the event itself is at fault.
func asNexusError(err error) error {
	rejection, rejected := errors.AsType[*webhook.Rejection](err)
	switch {
	case err == nil:
		return nil
	case !rejected:
		return nexus.NewHandlerErrorf(nexus.HandlerErrorTypeUnavailable, "hookgov cannot use its store")
	case rejection.Reason == webhook.Overloaded:
		return nexus.NewHandlerErrorf(nexus.HandlerErrorTypeResourceExhausted, "%s", rejection.Error())
	}
	return nexus.NewOperationFailedErrorf("%s", rejection.Error())
}
