package oncall_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

func TestAnOutageIsNeverLeftWithoutAPage(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "circuit: {failure_threshold: 1, recovery_timeout: 1h}\n")
	s.fail("billing", rig.Low)
	s.CLI("incident", "escalate", "1")
	closeNewest := func(pages int, by pagerdutyfake.Agent, merged bool) pagerdutyfake.Incident {
		s.await("the page", func() bool { return len(s.pagerDuty.Incidents(onCall)) == pages })
		page := s.pagerDuty.Incidents(onCall)[pages-1]
		event := s.pagerDuty.SetStatus(page, pagerdutyfake.Resolved, by)
		event.Merged = merged
		require.Equal(t, http.StatusOK, s.call(event.Request(t, s.URL+"/callbacks/pagerduty", pagerdutyfake.WebhookSecret)))
		return page
	}
	closeNewest(1, pagerdutyfake.User("On Call"), false)
	s.awaitMessage("on-call is being paged again")
	assert.Contains(t, closeNewest(2, pagerdutyfake.Agent{}, false).Summary, "On Call (PagerDuty) resolved the page, but")

	s.CLI("circuit", "release", "billing") // so that a person's resolve would now be taken
	assert.Contains(t, closeNewest(3, pagerdutyfake.User("On Call"), true).Summary, "resolved by PagerDuty's automation")
	s.awaitMessage("was merged into another incident")
	s.awaitAllTold()
	assert.True(t, s.incident(1).GetOpen())
	assert.Len(t, s.pagerDuty.Incidents(onCall), 3)
}

func TestAButtonActsOnlyOnItsOwnInstallation(t *testing.T) {
	t.Parallel()
	staging, production := serveBilling(t, ""), serveBilling(t, "", "HOOKGOV_SLACK_APP_TOKEN="+slackfake.AppToken)
	staging.fail("billing", rig.Low)
	production.fail("billing", rig.Low)
	foreign, own := staging.awaitAlert(1, "billing").Press(t, "Resolve", "tester"), production.awaitAlert(1, "billing").Press(t, "Resolve", "tester")
	press := func(press slackfake.Press) int {
		return production.call(press.Request(t, production.URL+"/callbacks/slack", time.Now(), slackfake.SigningSecret))
	}
	assert.Equal(t, http.StatusBadRequest, press(foreign))
	production.AwaitOutput(t, "give each installation an app of its own")

	t.Log("a button that names no installation")
	unnamed := own
	unnamed.Button.Value = "1"
	assert.NotEqual(t, http.StatusOK, press(unnamed))
	assert.True(t, production.incident(1).GetOpen())
	production.awaitAllTold()
	assert.Equal(t, http.StatusOK, press(own))
	production.awaitTimeline(1, "Resolved by tester")

	production.await("one socket", func() bool { return production.slack.Sockets() == 1 })
}

func TestARefusedPagePassesAnAudienceThatHasNoKey(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "", "HOOKGOV_PAGERDUTY_LEAD_KEY=")
	s.pagerDuty.FailNext(1, http.StatusForbidden)
	s.fail("billing", rig.Low)
	s.CLI("incident", "escalate", "1")
	s.awaitPages(cto, 1, pagerdutyfake.Triggered)
}
