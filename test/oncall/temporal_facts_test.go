package oncall_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/hookgov/hookgov/test/rig"
)

func TestTheFactsFollowTheFailureAndTheQueue(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "circuit: {failure_threshold: 1, recovery_timeout: 1s}\n")
	ui := s.webUI()
	s.fail("billing", rig.Low)
	ui.awaitDetails("escalation/billing", "HTTP 404")

	s.receiver.Answer(http.StatusBadGateway)
	for range 3 {
		s.Send(t, "billing", rig.Low)
	}
	ui.awaitDetails("escalation/billing", "with 3 deliveries queued")
	assert.NotContains(t, ui.awaitDetails("escalation/billing", "the last being server_error (HTTP 502)"), "HTTP 404")
	s.receiver.Answer(http.StatusServiceUnavailable)
	ui.awaitDetails("escalation/billing", "**Last failure:** `server_error (HTTP 503)")
}

func TestAStormsFactsNameItsEndpoints(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var endpoints []string
	for n := range 6 {
		endpoints = append(endpoints, fmt.Sprint("shop", n))
	}
	s.serve(s.endpoints(endpoints...))
	for _, name := range endpoints {
		s.fail(name, rig.Low)
	}
	s.webUI().awaitDetails("escalation/storm:5", "**Endpoints:** `shop4, shop5`")
}

func TestAPostMortemsPageFollowsItsIncidentAndItsSubmission(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "escalation: {resolve_after: 500ms}\n")
	ui := s.webUI()
	s.fail("billing", rig.Critical)
	ui.awaitDetails("postmortem/1", "and is not over")
	s.CLI("incident", "acknowledge", "1", "--note", "the path moved")
	ui.awaitDetails("postmortem/1", "the path moved")
	s.mend("billing")
	assert.Regexp(t, `Lasted: \d`, ui.awaitDetails("postmortem/1", "State: Resolved"))

	assert.Regexp(t, "^link: ", ui.update("postmortem/1", "submit", `{"link": "soon"}`))
	ui.update("postmortem/1", "submit", `{"link": "https://docs.example.com/1"}`)
	ui.await("postmortem/1", completed)
	details := ui.awaitDetails("postmortem/1", "**Submitted**")
	assert.NotContains(t, details, "The last `submit` was refused")
	assert.NotContains(t, details, "When it is done")
}

func TestABadInputIsRefusedInPlainWords(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "")
	ui := s.webUI()
	s.fail("billing", rig.Low)
	s.awaitAlert(1, "billing")
	for input, want := range map[string]string{
		`{"for": 60}`:       "for: must be text, in double quotes",
		`{"retire": "yes"}`: "retire: must be true or false",
		`{"not_ours": 1}`:   "not_ours: must be true or false",
		`{"incident": "1"}`: "incident: must be a whole number",
		`{"notes": "why"}`:  `input: has the unknown field "notes"`,
		`"1h"`:              "input: is not a JSON object",
		`[1]`:               "input: is not a JSON object",
	} {
		assert.Regexp(t, "^"+want, ui.update("escalation/billing", "snooze", input))
	}
}

// pauseRetries pauses a delivery's activity, as the UI's button does.
func (ui webUI) pauseRetries(id string) error {
	ui.awaitDetails("delivery/"+id, "Pending Activities")
	_, err := ui.WorkflowService().PauseActivity(ui.t.Context(), &workflowservice.PauseActivityRequest{
		Namespace: "default", Execution: &commonpb.WorkflowExecution{WorkflowId: "delivery/" + id}, Identity: "ana",
		Activity: &workflowservice.PauseActivityRequest_Type{Type: "Attempt"},
	})
	return err
}

func TestTheEmbeddedTemporalRefusesToPauseADelivery(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.receiver.Answer(http.StatusBadGateway)
	s.Service = rig.Serve(t, rig.Options{Policy: s.endpoints("billing") + "retry: {schedule: [1h]}\n", Embedded: true})
	require.ErrorContains(t, s.webUI().pauseRetries(s.Send(t, "billing", rig.Critical)), "hookgov endpoint pause")
}
