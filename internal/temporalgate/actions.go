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

// sign puts the caller's name in each action that a request takes, in place of whatever "by" says.
func sign(request proto.Message, name string) error {
	switch r := request.(type) {
	case *workflowservice.SignalWorkflowExecutionRequest:
		return signInput(r.GetSignalName(), &r.Input, name)
	case *workflowservice.SignalWithStartWorkflowExecutionRequest:
		return signInput(r.GetSignalName(), &r.SignalInput, name)
	case *workflowservice.UpdateWorkflowExecutionRequest:
		if input := r.GetRequest().GetInput(); input != nil {
			return signInput(input.GetName(), &input.Args, name)
		}
	case *workflowservice.StartBatchOperationRequest:
		if signal := r.GetSignalOperation(); signal != nil {
			return signInput(signal.GetSignal(), &signal.Input, name)
		}
	case *workflowservice.ExecuteMultiOperationRequest:
		for _, operation := range r.GetOperations() {
			if err := sign(operation.GetUpdateWorkflow(), name); err != nil {
				return err
			}
		}
	}
	return nil
}

func signInput(action string, input **commonpb.Payloads, name string) error {
	if action != names.Submit && !slices.Contains(notify.Verbs[:], notify.Verb(action)) {
		return nil
	}
	var given map[string]json.RawMessage
	if arguments := (*input).GetPayloads(); len(arguments) > 0 && len(arguments[0].GetData()) > 0 {
		if json.Unmarshal(arguments[0].GetData(), &given) != nil {
			return webhook.Reject(webhook.Invalid, "input", `is not a JSON object; write it as {"note": "why"}, or give none`)
		}
	}
	by, err := json.Marshal(name)
	if err != nil {
		return err
	}
	signed := map[string]json.RawMessage{"by": by}
	for field, value := range given {
		if !strings.EqualFold(field, "by") { // as the workflow reads it
			signed[field] = value
		}
	}
	*input, err = converter.GetDefaultDataConverter().ToPayloads(signed)
	return err
}
