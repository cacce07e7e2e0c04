package oncall_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

// team gives a site a team with a channel and two services, and returns its lines of the policy file.
func (s *site) team(name string) (section, onCallKey, leadKey string) {
	s.slack.AddChannel(slackfake.Channel{Name: name})
	onCallKey, leadKey = s.pagerDuty.AddService(name+"oncall"), s.pagerDuty.AddService(name+"lead")
	return fmt.Sprintf("  %s: {alert_channel: \"#%[1]s\", pagerduty: {oncall_key: %s, lead_key: %s}}\n", name, onCallKey, leadKey), onCallKey, leadKey
}

func TestATeamIsToldOfItsOwnAndOfNothingElse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	payments, paymentsOnCall, paymentsLead := s.team("payments")
	search, searchOnCall, _ := s.team("search")
	s.slack.AddUser("U0PAYMENTS", "pay@example.com")
	s.serve("endpoints:\n" + s.receiver.Endpoint("ledger", "team: payments") + s.receiver.Endpoint("index", "team: search") + quickTiers +
		"teams:\n" + strings.Replace(payments, "{", "{responders: [U0PAYMENTS], ", 1) + search)
	assert.Regexp(t, `(?s)Profile +default.*minute 0 +Tier 1 +alert #payments.*after 1s +Tier 2 +page on-call of payments.*invite U0PAYMENTS`, s.CLI("config", "route", "ledger"))

	s.fail("ledger", rig.Low)
	page := s.awaitPages(paymentsOnCall, 1, pagerdutyfake.Triggered)[0]
	s.awaitPages(paymentsLead, 1, pagerdutyfake.Triggered)
	s.await("the invitation", func() bool {
		return slices.ContainsFunc(s.slack.Channels(), func(c slackfake.Channel) bool { return slices.Contains(c.Members, "U0PAYMENTS") })
	})
	assert.Len(t, s.slack.TopLevel("#payments"), 1)
	assert.Empty(t, append(s.slack.TopLevel(alertChannel), s.slack.TopLevel("#search")...))
	assert.Len(t, s.pagerDuty.Incidents(), 2)

	t.Log("each view can be narrowed to a team")
	for _, command := range [][]string{{"incident", "list"}, {"report"}, {"delivery", "list"}} {
		assert.Contains(t, s.CLI(append(command, "--team", "payments")...), "ledger")
		assert.NotContains(t, s.CLI(append(command, "--team", "search")...), "ledger")
		assert.Contains(t, s.Try(append(command, "--team", "paymnets")...).Stderr, `did you mean "payments"?`)
	}
	assert.EqualValues(t, 1, s.metric(`webhook_open_incidents{team="payments",tier="3"}`))
	assert.EqualValues(t, 1, s.metric(`webhook_attempts_total{result="client_error",service="ledger",team="payments"}`))
	_, words := s.healthPage("var-team=search")
	assert.Contains(t, words, "All endpoints of search are healthy")
	_, words = s.healthPage("var-team=payments")
	assert.Contains(t, words, "ledger is in trouble")

	t.Log("what is done on a team's page comes back")
	acknowledged := pagerdutyfake.Webhook{ID: "1", Type: "incident.acknowledged", OccurredAt: time.Now(), Incident: page, Agent: pagerdutyfake.User("Pat")}
	s.call(acknowledged.Request(t, s.URL+"/callbacks/pagerduty", pagerdutyfake.WebhookSecret))
	s.awaitTimeline(1, "Pat owns it")
	s.mend("ledger")
	s.awaitPages(paymentsOnCall, 1, pagerdutyfake.Resolved)

	t.Log("doctor and drill cover each team")
	assert.Regexp(t, `team search: slack .*can post to #search`, s.CLI("doctor"))
	s.CLI("drill", "--all-teams", "--step", "1s", "--max-tier", "2")
	s.await("each team's drill", func() bool {
		return len(s.slack.TopLevel("#search")) == 1 && len(s.slack.TopLevel("#payments")) == 2 && len(s.slack.TopLevel(alertChannel)) == 1
	})
	s.slack.AnswerWith("chat.postMessage", "channel_not_found")
	assert.Regexp(t, `an alert or a page was refused in incident \d+ \(search\)`, s.Try("drill", "--team", "search", "--step", "3s", "--max-tier", "1").Stderr)
	history := s.historyText("escalation/ledger")
	for _, key := range []string{paymentsOnCall, paymentsLead, searchOnCall} {
		assert.NotContains(t, s.Output()+history+s.CLI("config", "history"), key)
	}
}

func TestAMaintenanceWindowHoldsEventsAndEndsByItself(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, quickTiers+"priorities: {high: {deadline: 1s}}\n")
	assert.Contains(t, s.Try("endpoint", "maintain", "billing").Stderr, "say when the window ends")
	assert.Contains(t, s.Try("endpoint", "maintain", "billing", "--from", "2h", "--for", "1h").Stderr, `"2h" is not a time`)
	s.CLI("endpoint", "maintain", "billing", "--for", "1h")
	held := s.Send(t, "billing", rig.High)
	assert.Regexp(t, `billing +maintenance`, s.CLI("endpoint", "list"))
	s.await("its deadline to pass", func() bool { return time.Since(s.Delivery(t, held).GetDeadline().AsTime()) > 2*time.Second })
	assert.Empty(t, s.receiver.Requests())

	s.receiver.Answer(http.StatusOK)
	s.CLI("endpoint", "maintain", "billing", "--for", "1s")
	assert.False(t, s.AwaitStatus(t, held, rig.Delivered).GetSlaBreached())
	assert.Regexp(t, `(?s)In maintenance.*billing +\d+s`, s.CLI("report"))
	assert.Empty(t, s.slack.Messages())
}

// historyText has every event of a workflow's latest run, with its payloads.
func (s *site) historyText(id string) (text string) {
	for events := s.Temporal().GetWorkflowHistory(s.t.Context(), id, "", false, 0); events.HasNext(); {
		event, err := events.Next()
		require.NoError(s.t, err)
		text += event.String()
	}
	return text
}
