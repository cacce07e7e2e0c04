package temporalgate

import (
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

var errPause = webhook.Reject(webhook.Invalid, "",
	"hookgov's activities cannot be paused, since no log or page would show why they wait; %s", incident.InsteadOfPausing)

// pausesOurs reports whether a request would pause an activity of one of hookgov's own workflows.
func pausesOurs(request proto.Message) bool {
	switch pause := request.(type) {
	case *workflowservice.PauseActivityRequest:
		return names.IsOurs(pause.GetExecution().GetWorkflowId())
	case *workflowservice.PauseActivityExecutionRequest:
		return names.IsOurs(pause.GetWorkflowId())
	}
	return false
}
