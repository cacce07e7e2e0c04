package oncall_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/rig"
)

func TestABlipOnAQuietEndpointIsToldAsWhatIsKnown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve(s.endpoints("billing") + s.receiver.Endpoint("crm", "auto_redeliver: true") +
		"escalation: {tier2_after: 12s, tier3_after: 1h, resolve_after: 500ms}\n")
	s.receiver.Answer(http.StatusServiceUnavailable)
	s.fail("billing", rig.Low)
	retried := s.fail("crm", rig.Low)
	s.receiver.Answer(http.StatusOK)

	page := s.awaitTrigger(onCall, "billing")
	require.Contains(t, page.Payload.Summary, "One delivery failed, and nothing has been sent since")
	s.AwaitStatus(t, retried, rig.Delivered)
	s.awaitTimeline(2, "Resolved by itself")

	s.CLI("endpoint", "test", "billing")
	s.awaitPages(onCall, 1, pagerdutyfake.Resolved)
}

func TestTheIncidentOfADeadEndpointCanBeClosed(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, quickTiers+"priorities: {high: {deadline: 200ms}}\n")
	s.failMany("billing", 5)
	s.awaitPages(lead, 1, pagerdutyfake.Triggered)

	refusal := s.Try("incident", "resolve", "1").Stderr
	require.NotContains(t, refusal, "snooze", "which Tier 3 refuses")
	advice := regexp.MustCompile(`hookgov (incident .*)`).FindStringSubmatch(refusal)
	require.NotNil(t, advice, refusal)
	s.CLI(strings.Fields(advice[1])...)
	s.awaitPages(lead, 1, pagerdutyfake.Resolved)

	held := s.Send(t, "billing", rig.High)
	s.receiver.Answer(http.StatusOK)
	s.CLI("endpoint", "resume", "billing")
	s.CLI("circuit", "release", "billing")
	assert.False(t, s.AwaitStatus(t, held, rig.Delivered).GetSlaBreached())
	assert.Contains(t, s.CLI("incident", "list"), "No open incident")
}

func TestAnEscalationThatTemporalLostStillPages(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "escalation: {tier2_after: 10s}\n")
	s.fail("billing", rig.Low)
	s.awaitAlert(1, "billing")
	s.awaitAllTold()
	_, err := s.Temporal().WorkflowService().DeleteWorkflowExecution(t.Context(), &workflowservice.DeleteWorkflowExecutionRequest{
		Namespace: "default", WorkflowExecution: &commonpb.WorkflowExecution{WorkflowId: "escalation/billing"},
	})
	require.NoError(t, err)
	s.awaitPages(onCall, 1, pagerdutyfake.Triggered)
}

func TestNoPageIsSentForAnIncidentThatResolvedWhileItWaited(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, quickTiers)
	s.pagerDuty.Down()
	s.fail("billing", rig.Low)
	s.awaitTimeline(1, "Tier 3 started")
	s.mend("billing")
	s.awaitTimeline(1, "Resolved by itself")
	s.pagerDuty.Up()
	s.awaitAllTold()
	assert.Empty(t, s.pagerDuty.Incidents())
	assert.Contains(t, s.timeline(1), "The page for oncall was withdrawn")
}
