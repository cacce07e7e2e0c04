package temporalgate

import (
	"strings"

	commonpb "go.temporal.io/api/common/v1"
	taskqueuepb "go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/embedded"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// sendOnly lets a caller start Send, and follow what it has started. Its workflows' IDs get
// a prefix of its tenant's, so that it can neither read, block nor replace any other.
func sendOnly(caller webhook.Caller, call embedded.Call, pass func() error) error {
	prefix := names.SenderPrefix(caller.Tenant)
	switch request := call.Request.(type) {
	case *workflowservice.StartWorkflowExecutionRequest:
		if !startsSend(request) {
			return webhook.Reject(webhook.NotPermitted, "", "the token %q may start only the workflow type %s, on the task queue %s",
				caller.Name, names.Send, names.TaskQueue)
		}
		if request.GetCronSchedule() != "" || len(request.GetCompletionCallbacks()) > 0 || len(request.GetSearchAttributes().GetIndexedFields()) > 0 {
			return webhook.Reject(webhook.NotPermitted, "", "the token %q may not give a cron schedule, a callback or a search attribute; leave those out",
				caller.Name)
		}
		plain := plainSend(request, prefix, caller.Name)
		request.Reset()
		proto.Merge(request, plain)
		return pass()
	case *workflowservice.DescribeWorkflowExecutionRequest:
		request.Execution = within(prefix, request.GetExecution())
		return pass()
	case *workflowservice.GetWorkflowExecutionHistoryRequest:
		request.Execution = within(prefix, request.GetExecution())
		err := pass()
		if response, isHistory := call.Response.(*workflowservice.GetWorkflowExecutionHistoryResponse); isHistory {
			dropInput(response)
		}
		return err
	}
	return notFor(caller, call)
}

func startsSend(request proto.Message) bool {
	start, isStart := request.(*workflowservice.StartWorkflowExecutionRequest)
	return isStart && start.GetWorkflowType().GetName() == names.Send && start.GetTaskQueue().GetName() == names.TaskQueue
}

// plainSend leaves out whatever would put the workflow ahead of others, or in the caller's own hands.
func plainSend(asked *workflowservice.StartWorkflowExecutionRequest, prefix, sender string) *workflowservice.StartWorkflowExecutionRequest {
	return &workflowservice.StartWorkflowExecutionRequest{
		Namespace:                asked.GetNamespace(),
		WorkflowId:               prefixed(prefix, asked.GetWorkflowId()),
		WorkflowType:             asked.GetWorkflowType(),
		TaskQueue:                &taskqueuepb.TaskQueue{Name: names.TaskQueue},
		Input:                    asked.GetInput(),
		Header:                   asked.GetHeader(),
		Memo:                     asked.GetMemo(),
		UserMetadata:             asked.GetUserMetadata(),
		Identity:                 sender,
		RequestId:                asked.GetRequestId(),
		WorkflowIdReusePolicy:    asked.GetWorkflowIdReusePolicy(),
		WorkflowIdConflictPolicy: asked.GetWorkflowIdConflictPolicy(),
		WorkflowStartDelay:       asked.GetWorkflowStartDelay(),
		WorkflowExecutionTimeout: asked.GetWorkflowExecutionTimeout(),
		WorkflowRunTimeout:       asked.GetWorkflowRunTimeout(),
		RetryPolicy:              asked.GetRetryPolicy(),
	}
}

// prefixed takes an ID in either form, since a client may go on with the one that a reply gave it.
func prefixed(prefix, id string) string { return prefix + strings.TrimPrefix(id, prefix) }

func within(prefix string, named *commonpb.WorkflowExecution) *commonpb.WorkflowExecution {
	return &commonpb.WorkflowExecution{WorkflowId: prefixed(prefix, named.GetWorkflowId()), RunId: named.GetRunId()}
}

// dropInput takes the event out of a history, since a token that sends events may not read them.
func dropInput(response *workflowservice.GetWorkflowExecutionHistoryResponse) {
	for _, event := range response.GetHistory().GetEvents() {
		if started := event.GetWorkflowExecutionStartedEventAttributes(); started != nil {
			started.Input = nil
		}
	}
}
