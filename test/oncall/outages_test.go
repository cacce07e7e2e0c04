package oncall_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/rig"
)

func TestAnAlertArrivesOnceThoughSlackStumbles(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve(s.endpoints("error", "throttled", "answer-lost"))

	s.slack.FailNext(1, http.StatusInternalServerError, "chat.postMessage")
	s.fail("error", rig.Low)
	s.awaitAlert(1, "error")
	s.slack.FailNext(1, http.StatusTooManyRequests, "chat.postMessage")
	s.fail("throttled", rig.Low)
	s.awaitAlert(2, "throttled")
	s.slack.FailAfterEffect(1, http.StatusInternalServerError, "chat.postMessage")
	s.fail("answer-lost", rig.Low)
	s.awaitAllTold()

	assert.Equal(t, 3, s.slack.Injected())
	assert.Len(t, s.slack.Messages(), 3)
	assert.EqualValues(t, 2, s.metric(`webhook_notification_failures_total{integration="slack",outcome="retried"}`), "being throttled is no failure")
}

func TestSlackBeingDownDelaysNoPage(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, quickTiers)
	s.slack.Down()
	s.grafana.Down()
	s.fail("billing", rig.Low)
	s.awaitPages(lead, 1, pagerdutyfake.Triggered)
	s.mend("billing")
	s.awaitPages(lead, 1, pagerdutyfake.Resolved)
	require.Empty(t, s.slack.Messages())
	assert.Positive(t, s.metric("webhook_notification_oldest_age_seconds"))

	s.slack.Up()
	s.grafana.Up()
	s.awaitAllTold()
	assert.Len(t, s.slack.TopLevel(alertChannel), 1)
	assert.Len(t, s.messages(summaryTitle), 1)
	assert.Len(t, s.grafana.Annotations(), 1)
}

func TestARefusedPageIsToldInSlackAndGoesToTheNextAudience(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "escalation: {tier2_after: 1s, tier3_after: 1h}\n")
	s.pagerDuty.FailNext(1, http.StatusForbidden)
	s.fail("billing", rig.Low)
	told := s.awaitMessage("A page did not go out")
	assert.True(t, told.Broadcast)
	assert.Contains(t, told.Text, "Paging the engineering lead instead")
	assert.Contains(t, s.awaitPages(lead, 1, pagerdutyfake.Triggered)[0].Summary, "In place of on-call")
}

func TestABadTokenIsReportedAndHoldsUpNothing(t *testing.T) {
	t.Parallel()
	const revoked = "xoxb-revoked-token"
	s := serveBilling(t, quickTiers, "HOOKGOV_SLACK_TOKEN="+revoked)
	s.fail("billing", rig.Low)
	s.awaitPages(lead, 1, pagerdutyfake.Triggered)
	s.awaitAllTold()

	assert.Regexp(t, `level=ERROR.*refused.*invalid_auth.*mend=.*HOOKGOV_SLACK_TOKEN`, s.Output())
	assert.Positive(t, s.metric(`webhook_notification_failures_total{integration="slack",outcome="refused"}`))
	assert.Contains(t, s.timeline(1), "A notification was refused")

	s.grafana.RemoveDashboard()
	doctor := s.Try("doctor")
	assert.Positive(t, doctor.Code)
	assert.Regexp(t, `(?m)^failed +slack .*invalid_auth.*\n +To mend: .*HOOKGOV_SLACK_TOKEN`, doctor.Stdout)
	assert.Regexp(t, `(?m)^failed +grafana .*\n +To mend: `, doctor.Stdout)
	assert.NotContains(t, s.Output()+doctor.Stdout+s.timeline(1), revoked)
}

func TestWithNoCredentialsNotificationsArePrinted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Service = rig.Serve(t, rig.Options{Policy: s.endpoints("billing") + quickTiers})
	s.fail("billing", rig.Critical)
	assert.Contains(t, s.Output(), "alerts are printed here instead")
	assert.Contains(t, s.Output(), "pages are printed here instead")

	for _, printed := range []string{"[Slack #alerts-webhooks] Incident 1", "Tier 2, on-call.", "[Slack #incidents-webhook-", "[PagerDuty lead]", "[PagerDuty cto]"} {
		s.await(printed, func() bool { return strings.Contains(s.Output(), printed) })
	}
	dashboard := s.story(1).GetDashboardUrl()
	assert.Contains(t, s.Output(), dashboard)
	require.Contains(t, dashboard, s.URL, "with no Grafana, the link is to the built-in page")
	status, page := rig.Get(dashboard)
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, page, "billing")
	assert.Regexp(t, `(?m)^off +slack `, s.CLI("doctor"))
}

func TestDoctorAndADrillProveTheSetUp(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "")
	s.await("a worker to poll", func() bool { return s.Try("doctor").Code == 0 })
	doctor := s.CLI("doctor")
	for _, check := range []string{"store", "temporal", "slack", "pagerduty", "grafana"} {
		assert.Regexp(t, `(?m)^ok +`+check, doctor)
	}

	assert.Regexp(t, `(?s)Tier 1.*Tier 2 started.*Tier 3 started.*Resolved`, s.CLI("drill", "--step", "1s", "--critical"))
	for _, audience := range []string{onCall, lead, cto} {
		assert.Contains(t, s.awaitPages(audience, 1, pagerdutyfake.Resolved)[0].Summary, "[DRILL]")
	}
	assert.Contains(t, s.awaitAlert(1, "Resolved.").Text, "[DRILL]")
	assert.Contains(t, s.awaitMessage(summaryTitle).Text, "[DRILL]")
	assert.Contains(t, s.CLI("postmortem", "list", "--json"), `"post_mortems":[]`, "a drill needs no post-mortem")
}
