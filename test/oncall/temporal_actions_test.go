package oncall_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/rig"
)

// update returns what the UI shows: the outcome, or the outermost failure's message.
func (ui webUI) update(id, name, input string) (shown string) {
	ui.t.Helper()
	update, err := ui.UpdateWorkflow(ui.t.Context(), client.UpdateWorkflowOptions{
		WorkflowID: id, UpdateName: name, Args: []any{json.RawMessage(input)}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	require.NoError(ui.t, err)
	if err := update.Get(ui.t.Context(), &shown); err != nil {
		return temporal.GetDefaultFailureConverter().ErrorToFailure(err).GetMessage()
	}
	return shown
}

// reset goes back to the end of a workflow's first task, as the UI offers first.
func (ui webUI) reset(id string) {
	ui.t.Helper()
	events := ui.GetWorkflowHistory(ui.t.Context(), id, "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for {
		event, err := events.Next()
		require.NoError(ui.t, err)
		if event.GetEventType() == enumspb.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			_, err := ui.ResetWorkflowExecution(ui.t.Context(), &workflowservice.ResetWorkflowExecutionRequest{
				Namespace: "default", WorkflowExecution: &commonpb.WorkflowExecution{WorkflowId: id}, WorkflowTaskFinishEventId: event.GetEventId(), Reason: "a test",
			})
			require.NoError(ui.t, err)
			return
		}
	}
}

var factsLink = regexp.MustCompile(`^http://localhost:1/namespaces/default/workflows/([^/]+)(?:/([^/]+)/user-metadata)?$`)

// awaitFacts follows a link as the UI does, and waits until its page says the text.
func (ui webUI) awaitFacts(link, text string) string {
	ui.t.Helper()
	parts := factsLink.FindStringSubmatch(link)
	require.NotNil(ui.t, parts, link)
	id, err := url.PathUnescape(parts[1])
	require.NoError(ui.t, err)
	return ui.awaitRunDetails(id, parts[2], text)
}

func TestFailedDeliveriesStayWithinReachAndEachLinkKeepsItsIncident(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "escalation: {resolve_after: 500ms}\n", "HOOKGOV_TEMPORAL_UI_URL=http://localhost:1")
	ui := s.webUI()
	s.receiver.Answer(http.StatusUnprocessableEntity)
	refused := s.fail("billing", rig.Low)
	first := s.awaitAlert(1, "Resolved.").Links[2].URL
	assert.Contains(t, ui.awaitFacts(first, "incident 1: 1 delivery"), "Send `redeliver`")

	s.receiver.Answer(http.StatusNotFound)
	failed := s.fail("billing", rig.Low)
	second := s.awaitAlert(2, "billing").Links[2].URL
	s.CLI("incident", "escalate", "2")
	s.awaitPages(onCall, 1, pagerdutyfake.Triggered)
	assert.Equal(t, second, s.pagerDuty.Events()[0].Links[2].Href)
	assert.Equal(t, second, s.story(2).GetWorkflowUrl())
	assert.Contains(t, ui.awaitFacts(second, "Incident 2:"), "HTTP 404")
	old := ui.awaitFacts(first, "This run has ended")
	assert.Contains(t, old, "Incident 1:")
	assert.NotContains(t, old, "HTTP 404")

	s.mend("billing")
	s.awaitAlert(2, "Resolved.")
	s.awaitAllTold()
	assert.Contains(t, ui.update("escalation/billing", "redeliver", `{"incident": 1}`), "Redelivering 1 failed delivery")
	s.AwaitStatus(t, refused, rig.Delivered)
	assert.Contains(t, ui.update("escalation/billing", "redeliver", `{}`), "Redelivering 1 failed delivery")
	s.AwaitStatus(t, failed, rig.Delivered)
	ui.await("escalation/billing", completed)
}

func TestARefusalIsShownWhereItWasAsked(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "circuit: {failure_threshold: 1, recovery_timeout: 1h}\n")
	ui := s.webUI()
	s.fail("billing", rig.Critical)
	ui.await("postmortem/1", running)

	assert.Regexp(t, `^for: "2 hours"`, ui.update("escalation/billing", "snooze", `{"for": "2 hours"}`))
	assert.Regexp(t, "^it cannot be resolved while the circuit", ui.update("escalation/billing", "resolve", `{}`))
	assert.Regexp(t, "^incident: |^id: there is no incident 9", ui.update("escalation/billing", "resolve", `{"incident": 9}`))
	require.NoError(t, ui.SignalWorkflow(t.Context(), "escalation/billing", "", "snooze", map[string]string{"for": "soon"}))
	assert.Contains(t, ui.awaitDetails("escalation/billing", `"soon"`), "The last `snooze` was refused")

	const why = "is not an http or https URL"
	require.NoError(t, ui.SignalWorkflow(t.Context(), "postmortem/1", "", "submit", map[string]string{"link": "docs.example.com/1"}))
	ui.awaitDetails("postmortem/1", "The last `submit` was refused:** `link: "+why)
	s.awaitMessage(why)
	assert.Regexp(t, "^link: "+why, ui.update("postmortem/1", "submit", `{"link": "docs.example.com/1"}`))
	assert.Empty(t, ui.update("postmortem/1", "submit", `{"link": "https://docs.example.com/1"}`))
	ui.await("postmortem/1", completed)
}

func TestAResetRepeatsNothing(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "")
	ui := s.webUI()
	s.fail("billing", rig.Low)
	s.awaitAlert(1, "billing")
	snoozes := func() int { return strings.Count(s.timeline(1), "Snoozed for") }
	snooze := func() { require.NoError(t, ui.SignalWorkflow(t.Context(), "escalation/billing", "", "snooze", nil)) }
	snooze()
	ui.update("escalation/billing", "snooze", `{"for": "1h"}`)
	s.await("both snoozes", func() bool { return snoozes() == 2 })

	ui.reset("escalation/billing")
	ui.update("escalation/billing", "acknowledge", `{}`)
	snooze()
	s.await("a snooze after the reset", func() bool { return snoozes() >= 3 })

	s.receiver.Answer(http.StatusOK)
	_, err := ui.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: "send", TaskQueue: "hookgov"}, "Send", map[string]any{"event": "once", "payload": 1})
	require.NoError(t, err)
	ui.await("send", completed)
	ui.reset("send")
	ui.await("send", completed)
	sent, err := s.Deliveries.ListDeliveries(t.Context(), &v1.ListDeliveriesRequest{Filter: &v1.DeliveryFilter{Event: "once"}})
	require.NoError(t, err)
	assert.Len(t, sent.GetDeliveries(), 1)
	assert.Equal(t, 3, snoozes())
}

func TestARetryingDeliveryShowsNoStaleCount(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "retry: {schedule: [50ms, 50ms, 1h]}\n")
	ui := s.webUI()
	s.receiver.Answer(http.StatusBadGateway)
	id := s.Send(t, "billing", rig.Critical)
	s.await("the pending activity to tell of three attempts", func() bool {
		described, _ := ui.DescribeWorkflowExecution(t.Context(), "delivery/"+id, "")
		pending := described.GetPendingActivities()
		return len(pending) == 1 && strings.HasPrefix(pending[0].GetLastFailure().GetMessage(), "attempt 3 of 5 failed")
	})
	assert.NotContains(t, ui.awaitDetails("delivery/"+id, "Pending Activities"), "1 of 5")
}
