package temporalgate

import (
	"context"
	"slices"
	"strconv"
	"strings"

	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/embedded"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// isAction reports whether a request sends the signal or the update of an action on an incident.
func isAction(request proto.Message) bool {
	var name string
	switch r := request.(type) {
	case *workflowservice.SignalWorkflowExecutionRequest:
		name = r.GetSignalName()
	case *workflowservice.UpdateWorkflowExecutionRequest:
		name = r.GetRequest().GetInput().GetName()
	}
	return name == names.Submit || slices.Contains(notify.Verbs[:], notify.Verb(name))
}

// respond lets a responder take an action that the API would.
func (g *Gate) respond(ctx context.Context, caller webhook.Caller, call embedded.Call, pass func() error) error {
	id, err := g.incidentOf(ctx, workflowOf(call.Request))
	if err != nil {
		return err
	}
	if id == 0 || namespaceOf(call.Request) != g.Links.Namespace {
		return notFor(caller, call)
	}
	err = g.API.Allows(ctx, caller, v1.IncidentService_AcknowledgeIncident_FullMethodName, &v1.AcknowledgeIncidentRequest{Id: int64(id)})
	if err != nil {
		return err
	}
	return g.operate(ctx, caller, call, pass)
}

// incidentOf is the one that a workflow now speaks for, or zero.
func (g *Gate) incidentOf(ctx context.Context, workflowID string) (webhook.IncidentID, error) {
	if number, isPostMortem := strings.CutPrefix(workflowID, names.PostMortemPrefix); isPostMortem {
		id, _ := strconv.ParseInt(number, 10, 64) // zero, if it is no number
		return webhook.IncidentID(id), nil
	}
	speaker, isEscalation := strings.CutPrefix(workflowID, names.EscalationPrefix)
	if !isEscalation || speaker == "" {
		return 0, nil
	}
	latest, err := g.Engine.Incidents(ctx, engine.IncidentQuery{Endpoint: speaker, IncludeResolved: true, Limit: 1})
	if err != nil || len(latest) == 0 {
		return 0, err
	}
	return latest[0].ID, nil
}

// read passes on a call that changes nothing, and records one that shows the event which a Send was started with.
func (g *Gate) read(ctx context.Context, caller webhook.Caller, call embedded.Call, pass func() error) error {
	if err := pass(); err != nil {
		return err
	}
	answer, hasHistory := call.Response.(interface{ GetHistory() *historypb.History })
	if !hasHistory || !slices.ContainsFunc(answer.GetHistory().GetEvents(), beginsSend) {
		return nil
	}
	id := webhook.Printable(call.Request.(interface {
		GetExecution() *commonpb.WorkflowExecution
	}).GetExecution().GetWorkflowId())
	return g.API.NoteRead(ctx, caller, audit.Subject{Kind: audit.Payload, Name: id}, "read the event in the workflow "+id)
}

func beginsSend(event *historypb.HistoryEvent) bool {
	return event.GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName() == names.Send
}
