package delivery_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/hookgov/hookgov/test/rig"
)

func TestOnlyMoreThanABlipGetsAWorkflow(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "retry: {schedule: [100ms, 100ms, 1h]}\ncircuit: {failure_threshold: 20}\nendpoints:\n" + receiver.Endpoint("crm", "workflow: on_failure"), UI: true})
	temporal := s.Temporal()

	healthy := s.Send(t, "crm", rig.High)
	assert.Empty(t, s.AwaitStatus(t, healthy, rig.Delivered).GetWorkflowUrl())
	_, page := rig.Get(s.URL + "/app/deliveries/" + healthy)
	assert.Contains(t, page, healthy)
	assert.NotContains(t, page+s.CLI("delivery", "show", healthy), "delivery%2F")

	receiver.Answer(http.StatusServiceUnavailable)
	failing := s.Send(t, "crm", rig.High)
	s.AwaitStatus(t, failing, rig.Failed)
	awaitWorkflow := func(id string) {
		rig.Await(t, "its workflow", func() bool { return strings.Contains(s.Delivery(t, id).GetWorkflowUrl(), "delivery%2F"+id) })
	}
	awaitWorkflow(failing)
	assert.Len(t, receiver.RequestsFor(failing), 3, "the direct attempts are its three")
	assert.ErrorContains(t, temporal.GetWorkflow(t.Context(), "delivery/"+failing, "").Get(t.Context(), nil), "attempt 3 of 3")

	waiting := s.Send(t, "crm", rig.Critical)
	awaitWorkflow(waiting)
	rig.Await(t, "Temporal to count the attempts that were made without it", func() bool {
		described, err := temporal.DescribeWorkflowExecution(t.Context(), "delivery/"+waiting, "")
		require.NoError(t, err)
		pending := described.GetPendingActivities()
		return len(pending) == 1 && pending[0].GetAttempt() == 4
	})
	assert.Len(t, receiver.RequestsFor(waiting), 3)

	_, err := temporal.DescribeWorkflowExecution(t.Context(), "delivery/"+healthy, "")
	assert.ErrorAs(t, err, new(*serviceerror.NotFound))
}

// With no Temporal to start it in, the kill is sure to fall between the failed attempt and its workflow.
func TestDirectDeliveriesNeedNoTemporalAndSurviveACrashBeforeThePromotion(t *testing.T) {
	t.Parallel()
	healthy, failing := rig.NewReceiver(t), rig.NewReceiver(t)
	failing.Answer(http.StatusServiceUnavailable)
	s := rig.Prepare(t, rig.Options{Policy: "workflow: on_failure\nretry: {schedule: [13s]}\nendpoints:\n" + healthy.Endpoint("crm") + failing.Endpoint("billing"), Embedded: true})
	s.Start("--temporal-address", silentPort(t).String())

	s.AwaitStatus(t, s.Send(t, "crm", rig.Normal), rig.Delivered)
	retried, spent := s.Send(t, "billing", rig.Critical), s.Send(t, "billing", rig.Low)
	s.AwaitStatus(t, spent, rig.Failed)
	rig.Await(t, "attempt 1", func() bool { return s.Delivery(t, retried).GetAttemptsSpent() == 1 })
	s.Kill()

	failing.Answer(http.StatusOK)
	s.Start()
	assert.Len(t, s.AwaitStatus(t, retried, rig.Delivered).GetAttempts(), 2)
	temporal := s.Temporal()
	rig.Await(t, "the one that had already failed to show as that in Temporal", func() bool {
		described, _ := temporal.DescribeWorkflowExecution(t.Context(), "delivery/"+spent, "")
		return described.GetWorkflowExecutionInfo().GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_FAILED
	})
	assert.Len(t, failing.Requests(), 3)
}

func TestHistoriesHaveARetentionOfTheirOwn(t *testing.T) {
	t.Parallel()
	s := rig.Prepare(t, rig.Options{Policy: noEndpoints + "retention: 90d\n", Embedded: true})
	requireRefusal(t, s, []string{"--history-retention", "1h"}, "--history-retention", "1d or more")
	for _, start := range []struct{ args, keeps string }{{"", "72h"}, {"--history-retention 14d", "14d"}, {"", "14d"}} {
		s.Start(strings.Fields(start.args)...)
		assert.Contains(t, s.CLI("doctor"), "ended workflows are kept for "+start.keeps)
		require.Zero(t, s.Stop())
	}
}
