package temporalgate

import (
	"encoding/json"
	"slices"
	"strings"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// sign puts the caller's name and teams in each action that a request takes, in place of whatever its input says of those.
func sign(request proto.Message, caller webhook.Caller) error {
	switch r := request.(type) {
	case *workflowservice.SignalWorkflowExecutionRequest:
		return signInput(r.GetSignalName(), &r.Input, caller)
	case *workflowservice.SignalWithStartWorkflowExecutionRequest:
		return signInput(r.GetSignalName(), &r.SignalInput, caller)
	case *workflowservice.UpdateWorkflowExecutionRequest:
		if input := r.GetRequest().GetInput(); input != nil {
			return signInput(input.GetName(), &input.Args, caller)
		}
	case *workflowservice.StartBatchOperationRequest:
		if signal := r.GetSignalOperation(); signal != nil {
			return signInput(signal.GetSignal(), &signal.Input, caller)
		}
	case *workflowservice.ExecuteMultiOperationRequest:
		for _, operation := range r.GetOperations() {
			if err := sign(operation.GetUpdateWorkflow(), caller); err != nil {
				return err
			}
		}
	}
	return nil
}

func signInput(action string, input **commonpb.Payloads, caller webhook.Caller) error {
	if action != names.Submit && !slices.Contains(notify.Verbs[:], notify.Verb(action)) {
		return nil
	}
	var given map[string]json.RawMessage
	if arguments := (*input).GetPayloads(); len(arguments) > 0 && len(arguments[0].GetData()) > 0 {
		if json.Unmarshal(arguments[0].GetData(), &given) != nil {
			return webhook.Reject(webhook.Invalid, "input", `is not a JSON object; write it as {"note": "why"}, or give none`)
		}
	}
	by, err := json.Marshal(caller.Name)
	if err != nil {
		return err
	}
	signed := map[string]json.RawMessage{"by": by}
	if len(caller.Teams) > 0 {
		signed["teams"], _ = json.Marshal(caller.Teams) // texts always encode
	}
	for field, value := range given {
		if !strings.EqualFold(field, "by") && !strings.EqualFold(field, "teams") { // as the workflow reads it
			signed[field] = value
		}
	}
	*input, err = converter.GetDefaultDataConverter().ToPayloads(signed)
	return err
}
