package oncall_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	sdkpb "go.temporal.io/api/sdk/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/rig"
)

// webUI makes the calls that the Temporal web UI makes.
type webUI struct {
	client.Client
	t *testing.T
}

func (s *site) webUI() webUI { return webUI{s.Temporal(), s.t} }

// search waits until a query finds at least n workflows, since listings lag.
func (ui webUI) search(query string, n int) (found []*workflowpb.WorkflowExecutionInfo) {
	ui.t.Helper()
	rig.Await(ui.t, fmt.Sprintf("%d workflows where %s", n, query), func() bool {
		page, err := ui.ListWorkflow(ui.t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
		require.NoError(ui.t, err)
		found = page.GetExecutions()
		return len(found) >= n
	})
	return found
}

// await waits until a workflow's latest run has the status.
func (ui webUI) await(id string, status enumspb.WorkflowExecutionStatus) (info *workflowpb.WorkflowExecutionInfo) {
	ui.t.Helper()
	rig.Await(ui.t, id+" to be "+status.String(), func() bool {
		described, _ := ui.DescribeWorkflowExecution(ui.t.Context(), id, "") // it may not have started yet
		info = described.GetWorkflowExecutionInfo()
		return info.GetStatus() == status
	})
	return info
}

// awaitDetails waits until a workflow's current details say the text.
func (ui webUI) awaitDetails(id, text string) string {
	ui.t.Helper()
	return ui.awaitRunDetails(id, "", text)
}

func (ui webUI) awaitRunDetails(id, runID, text string) (details string) {
	ui.t.Helper()
	rig.Await(ui.t, fmt.Sprintf("%q in the details of %s", text, id), func() bool {
		var metadata sdkpb.WorkflowMetadata
		if answer, err := ui.QueryWorkflow(ui.t.Context(), id, runID, "__temporal_workflow_metadata"); err == nil {
			require.NoError(ui.t, answer.Get(&metadata))
		}
		details = metadata.GetCurrentDetails()
		return strings.Contains(details, text)
	})
	return details
}

func (ui webUI) summary(id string) string {
	ui.t.Helper()
	described, err := ui.DescribeWorkflow(ui.t.Context(), id, "")
	require.NoError(ui.t, err)
	summary, err := described.GetStaticSummary()
	require.NoError(ui.t, err)
	return summary
}

// histories returns the events of at least n workflows, with their payloads as plain bytes.
func (ui webUI) histories(n int) string {
	ui.t.Helper()
	var all strings.Builder
	for _, info := range ui.search("TaskQueue IN ('hookgov', 'hookgov-escalation')", n) {
		events := ui.GetWorkflowHistory(ui.t.Context(), info.GetExecution().GetWorkflowId(), info.GetExecution().GetRunId(), false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			event, err := events.Next()
			require.NoError(ui.t, err)
			encoded, err := proto.Marshal(event)
			require.NoError(ui.t, err)
			all.Write(encoded)
		}
	}
	return all.String()
}

// interferences are the two ways to end a workflow in the UI, by what the log calls them.
var interferences = map[string]func(ui webUI, id string) error{
	"canceled":   func(ui webUI, id string) error { return ui.CancelWorkflow(ui.t.Context(), id, "") },
	"terminated": func(ui webUI, id string) error { return ui.TerminateWorkflow(ui.t.Context(), id, "", "a test") },
}

const (
	running   = enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING
	completed = enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED
)

func TestWorkflowsCanBeFoundAndRead(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "retry: {schedule: [100ms]}\n")
	ui := s.webUI()
	s.receiver.Answer(http.StatusBadGateway)
	delivery := "delivery/" + s.fail("billing", rig.High)
	s.CLI("incident", "escalate", "1")
	s.CLI("incident", "acknowledge", "1")

	found := ui.search("WebhookEndpoint = 'billing' AND WebhookPriority = 'high' AND WebhookEvent = 'test.event' AND ExecutionStatus = 'Failed'", 1)
	assert.Equal(t, delivery, found[0].GetExecution().GetWorkflowId())
	assert.Equal(t, "`test.event` to `billing`, high", ui.summary(delivery))
	assert.Equal(t, 3, strings.Count(ui.awaitDetails(delivery, "3 of 3 attempts"), "\n- "), "a line for each attempt")
	assert.Contains(t, ui.histories(1), "hookgov/", "the build that ran it")

	found = ui.search("WebhookEndpoint = 'billing' AND EscalationTier = 2", 1)
	assert.Equal(t, "escalation/billing", found[0].GetExecution().GetWorkflowId())
	details := ui.awaitDetails("escalation/billing", s.incident(1).GetOwner())
	for _, fact := range []string{"HTTP 502", "1 hit (0 critical), 1 failed", "at Tier 2", "Tier 3 at ", "`snooze`", "`handover`", "`redeliver`"} {
		assert.Contains(t, details, fact)
	}
	s.awaitPages(onCall, 1, pagerdutyfake.Acknowledged)
	for _, label := range []string{"Tier 1: alert #alerts-webhooks", "Wait for Tier 2: page on-call", `"Tier 2: page on-call"`, "Wait for Tier 3: page the engineering lead"} {
		assert.Contains(t, ui.histories(2), label, "in the timeline")
	}
}

func TestEndingAWorkflowInTemporalLeavesNothingStuck(t *testing.T) {
	t.Parallel()
	for how, interfere := range interferences {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.serve(s.endpoints("billing") + s.receiver.Endpoint("narrow", "max_in_flight: 1", "workflow: always") + neverOpens +
				"retry: {schedule: [1h]}\ntimeouts: {first_byte: 5m, overall: 5m}\nescalation: {resolve_after: 500ms}\n")
			ui := s.webUI()

			t.Log("a delivery in its backoff, and one with a request in flight")
			s.receiver.Answer(http.StatusBadGateway)
			waiting := s.Send(t, "narrow", rig.Normal)
			s.await("the backoff", func() bool { return s.Delivery(t, waiting).GetNextAttemptAt() != nil })
			s.receiver.Hang()
			inFlight := s.Send(t, "narrow", rig.Normal)
			s.await("the request", func() bool { return len(s.receiver.RequestsFor(inFlight)) > 0 })
			for _, id := range []string{waiting, inFlight} {
				require.NoError(t, interfere(ui, "delivery/"+id))
			}
			for _, id := range []string{waiting, inFlight} {
				assert.Contains(t, s.AwaitStatus(t, id, rig.Canceled).GetReason(), how+" in Temporal")
			}
			s.mend("narrow") // through its only slot

			t.Log("an escalation")
			s.receiver.Answer(http.StatusNotFound)
			failed := s.failMany("billing", 25)
			s.awaitAlert(1, "billing")
			require.NoError(t, interfere(ui, "escalation/billing"))
			s.awaitTimeline(1, "Its workflow was "+how)
			s.CLI("incident", "escalate", "1")
			s.awaitPages(onCall, 1, pagerdutyfake.Triggered)

			t.Log("a redelivery, with its first window under way")
			release := make(chan struct{})
			s.receiver.Handle(func(_ http.ResponseWriter, request *http.Request) {
				select {
				case <-release:
				case <-request.Context().Done():
				}
			})
			before := len(s.receiver.Requests())
			s.CLI("incident", "redeliver", "1", "--detach")
			s.await("the window to reach the receiver", func() bool { return len(s.receiver.Requests()) == before+20 })
			ui.awaitDetails("redelivery/1", "20 under way")
			require.NoError(t, interfere(ui, "redelivery/1"))
			s.await("the redelivery to be canceled", func() bool { return s.redelivery(1).GetState() == v1.RedeliveryState_REDELIVERY_STATE_CANCELED })
			assert.Contains(t, s.CLI("audit"), "someone (Temporal)")
			close(release)
			s.await("the window to arrive", func() bool { return s.redelivery(1).GetDelivered() == 20 })

			t.Log("what it never took can be sent again, and the incident ends as any other")
			s.CLI("incident", "redeliver", "1")
			s.awaitAll(failed, rig.Delivered)
			s.awaitPages(onCall, 1, pagerdutyfake.Resolved)
			ui.await("escalation/billing", completed)
			assert.Len(t, s.slack.TopLevel(alertChannel), 1)
		})
	}
}
