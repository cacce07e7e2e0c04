package oncall_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/rig"
)

// make runs a target of the checkout's Makefile against the site.
func (s *site) make(args ...string) string {
	s.t.Helper()
	result := rig.Run(s.t, s.Dir, []string{"HOOKGOV_SERVER=" + s.Address}, "", "make", append([]string{"-C", rig.Root(), "HOOKGOV=" + rig.Binary(s.t)}, args...)...)
	require.Zero(s.t, result.Code, result.Stdout+result.Stderr)
	return result.Stdout
}

func TestABadDeployIsDiagnosedRolledBackAndRedelivered(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/billing" {
			http.Error(w, "no such page, and here is a secret: "+rig.Secret, http.StatusNotFound)
		}
	})
	good := s.endpoints("billing") + "circuit: {recovery_timeout: 1s}\nescalation: {tier2_after: 2s, resolve_after: 3s}\n"
	s.serve(good)
	s.AwaitStatus(t, s.Send(t, "billing", rig.Normal), rig.Delivered)

	t.Log("a bad URL is deployed; deliveries fail, and the circuit opens and holds the rest")
	s.make("deploy", "POLICY="+s.WritePolicy(strings.Replace(good, "/billing", "/biling", 1)))
	failed := append(s.failMany("billing", 4), s.fail("billing", rig.Critical))
	assert.Zero(t, s.metric(`webhook_circuit_state{service="billing",state="closed"}`))
	held := []string{s.Send(t, "billing", rig.Low), s.Send(t, "billing", rig.Normal)}

	t.Log("Tier 2 names the revision, and the way out")
	diagnosis := s.awaitMessage("Tier 2, on-call.").Text
	assert.Regexp(t, `(?s)The configuration changed, and nothing has worked since.*Revision 2, by .*endpoints.billing.url: .*\(changed\)`+
		`.*make deploy-rollback.*The receiver is refusing us`, diagnosis)
	assert.Contains(t, s.awaitPages(onCall, 1, pagerdutyfake.Triggered)[0].Summary, "The configuration changed")

	t.Log("the rollback lets the held deliveries through, and a button sends the failed ones")
	assert.Contains(t, s.make("deploy-rollback"), "restores revision 1")
	s.awaitAll(held, rig.Delivered)
	s.press(s.awaitAlert(1, "billing"), "Redeliver", "responder")
	s.awaitAll(failed, rig.Delivered)
	for _, id := range append(failed, held...) {
		requests := s.receiver.RequestsFor(id)
		assert.Equal(t, "/billing", requests[len(requests)-1].Path)
	}

	t.Log("the incident and its page resolve, and the post-mortem is due")
	s.awaitPages(onCall, 1, pagerdutyfake.Resolved)
	s.awaitAlert(1, "Resolved.")
	s.awaitMessage("needs a post-mortem")
	assert.Regexp(t, `(?m)^1 +billing +due `, s.CLI("postmortem", "list"))
	due, err := s.Incidents.ListPostMortems(t.Context(), &v1.ListPostMortemsRequest{})
	require.NoError(t, err)
	assert.Equal(t, 48*time.Hour, due.GetPostMortems()[0].GetDueAt().AsTime().Sub(due.GetPostMortems()[0].GetBreachedAt().AsTime()))
	draft := s.CLI("postmortem", "draft", "1")
	assert.Regexp(t, `(?s)## Impact.*5 hit \(1 critical\).*## Diagnosis.*Revision 2.*## Timeline.*responder \(Slack\)`, draft)

	ui := s.webUI()
	ui.await("escalation/billing", completed)
	assert.Equal(t, "escalation/billing", ui.await("postmortem/1", running).GetParentExecution().GetWorkflowId())
	workflows := 16
	if rig.Direct() {
		workflows -= 1 + len(held) // which never failed
	}
	histories := ui.histories(workflows)
	assert.Contains(t, histories, "The configuration changed", "the search can see into payloads")
	assert.NotContains(t, histories, "/biling")
	s.assertNoSecret("a history", histories)
	s.assertNoSecret("the terminal", draft+s.CLI("incident", "show", "1")+s.CLI("delivery", "show", failed[0]))
}

func TestAPostMortemIsChasedUntilItIsSubmitted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve(s.endpoints("billing", "crm") + "escalation: {postmortem_within: 4s}\n")
	ui := s.webUI()
	s.fail("billing", rig.Critical)
	s.fail("crm", rig.Critical)

	reminder := s.awaitMessage("Reminder: the post-mortem of incident 1")
	overdue := s.awaitMessage("The post-mortem of incident 1 (billing) is overdue")
	breached := s.incident(1).GetOpenedAt().AsTime()
	assert.GreaterOrEqual(t, reminder.PostedAt.Sub(breached), 2*time.Second)
	assert.GreaterOrEqual(t, overdue.PostedAt.Sub(breached), 4*time.Second)
	s.await("both to be overdue", func() bool { return s.metric("webhook_postmortems_overdue") == 2 })
	ui.awaitDetails("postmortem/1", "# Post-mortem of incident 1")

	assert.Contains(t, s.Try("postmortem", "submit", "1", "done").Stderr, "not an http or https URL")
	s.CLI("postmortem", "submit", "1", "https://wiki.example.com/1")
	require.NoError(t, ui.SignalWorkflow(t.Context(), "postmortem/2", "", "submit", map[string]string{"link": "https://wiki.example.com/2", "by": "responder"}))
	ui.await("postmortem/1", completed)
	ui.await("postmortem/2", completed)
	assert.Regexp(t, `(?m)^2 +crm +submitted .*responder \(Temporal\) +https://wiki.example.com/2`, s.CLI("postmortem", "list", "--submitted"))
	assert.Zero(t, s.metric("webhook_postmortems_overdue"))
}
