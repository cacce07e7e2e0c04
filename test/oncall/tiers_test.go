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
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

const summaryTitle = "Tier 3, engineering."

func incidentChannel(day time.Time) string {
	return "incidents-webhook-" + day.UTC().Format(time.DateOnly)
}

// takeChannelName adds today's incident channel, and tomorrow's for a test that crosses midnight.
func (s *site) takeChannelName(archived bool) {
	for _, day := range []time.Time{time.Now(), time.Now().Add(24 * time.Hour)} {
		s.slack.AddChannel(slackfake.Channel{Name: incidentChannel(day), Archived: archived})
	}
}

func TestAnIncidentClimbsThreeTiersAndResolvesItself(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.slack.AddUser("UFIRST0001", "first@example.com")
	s.slack.AddUser("USECOND002", "second@example.com")
	s.receiver.Answer(http.StatusServiceUnavailable)
	s.serve(s.endpoints("billing") + neverOpens + "retry: {schedule: [100ms]}\n" +
		"escalation: {tier2_after: 2s, tier3_after: 4s, resolve_after: 500ms, responders: [UFIRST0001, second@example.com]}\n")

	t.Log("Tier 1: the alert")
	s.fail("billing", rig.Low)
	opened := s.incident(1).GetOpenedAt().AsTime()
	alert := s.awaitAlert(1, "1 hit (0 critical), 1 failed")
	assert.Contains(t, alert.Text, "Endpoint: billing")
	assert.Contains(t, alert.Text, "HTTP 503")

	t.Log("Tier 2: the diagnosis and the dashboard in its thread, and on-call's page")
	diagnosis := s.awaitMessage("Tier 2, on-call.")
	assert.Equal(t, alert.Timestamp, diagnosis.Thread)
	assert.GreaterOrEqual(t, diagnosis.PostedAt.Sub(opened), 2*time.Second)
	assert.Contains(t, diagnosis.Text, "One delivery failed, and nothing has been sent since")
	assert.Regexp(t, s.grafana.URL+`/d/webhook-health\?from=\d+&to=now&var-service=billing`, diagnosis.Text)
	s.awaitPages(onCall, 1, pagerdutyfake.Triggered)

	t.Log("Tier 3: the lead's page, and the day's channel with its responders")
	summary := s.awaitMessage(summaryTitle)
	assert.GreaterOrEqual(t, summary.PostedAt.Sub(opened), 4*time.Second)
	assert.Contains(t, []string{"#" + incidentChannel(opened), "#" + incidentChannel(summary.PostedAt)}, summary.Channel)
	s.awaitPages(lead, 1, pagerdutyfake.Triggered)
	s.awaitAllTold()
	channel, _ := s.slack.Channel(summary.ChannelID)
	assert.Subset(t, channel.Members, []string{"UFIRST0001", "USECOND002"})
	assert.EqualValues(t, 1, s.metric(`webhook_open_incidents{tier="3"}`))

	t.Log("the CTO sleeps until a critical delivery is hit")
	assert.Empty(t, s.pagerDuty.Incidents(cto))
	s.fail("billing", rig.Critical)
	s.awaitPages(cto, 1, pagerdutyfake.Triggered)

	t.Log("recovery")
	s.mend("billing")
	for _, audience := range []string{onCall, lead, cto} {
		s.awaitPages(audience, 1, pagerdutyfake.Resolved)
	}
	s.awaitMessage("2 deliveries still stand failed")
	s.awaitAlert(1, "Resolved.")
	s.awaitAllTold()
	annotations := s.grafana.Annotations()
	require.Len(t, annotations, 1)
	assert.Greater(t, annotations[0].TimeEnd, annotations[0].Time)

	t.Log("a relapse reopens it at the same tier")
	s.receiver.Answer(http.StatusServiceUnavailable)
	s.fail("billing", rig.Low)
	s.awaitTimeline(1, "Reopened at Tier 3")
	s.await("the lead to be paged again", func() bool { return len(s.pagerDuty.Incidents(lead)) == 2 })
	assert.Len(t, s.slack.TopLevel(alertChannel), 1)
}

func TestTwoIncidentsAtTier3ShareTheDaysChannel(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*site){
		"new":      func(*site) {},
		"taken":    func(s *site) { s.slack.AddPages(3); s.takeChannelName(false) },
		"archived": func(s *site) { s.takeChannelName(true) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			prepare(s)
			before := len(s.slack.Channels())
			s.serve(s.endpoints("billing", "crm") + s.receiver.Endpoint("toy", "max_tier: 1") + quickTiers)
			_, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "invoice.paid", Payload: "{}"})
			require.NoError(t, err)

			s.await("both summaries", func() bool { return len(s.messages(summaryTitle)) >= 2 })
			s.awaitAllTold()
			summaries := s.messages(summaryTitle)
			require.Len(t, summaries, 2)
			assert.Equal(t, summaries[0].Channel, summaries[1].Channel)
			assert.Contains(t, summaries[0].Channel, "#incidents-webhook-")
			assert.Len(t, s.slack.Channels(), before+map[string]int{"new": 1, "taken": 0, "archived": 1}[name])
			assert.Len(t, s.pagerDuty.Incidents(lead), 2, "toy pages no one")
		})
	}
}

// It runs alone, since it keeps the processors busy.
func Test500FailuresAreOneAlertWithACount(t *testing.T) {
	s := serveBilling(t, neverOpens)
	s.fail("billing", rig.Low)
	s.awaitAlert(1, "1 hit")
	s.failMany("billing", 499)

	assert.Positive(t, s.awaitAlert(1, "500 hit (0 critical), 500 failed").Edits)
	assert.Len(t, s.slack.Messages(), 1)
	assert.Zero(t, s.slack.Stats().RateLimited)
	assert.Equal(t, 2, strings.Count(s.CLI("incident", "list", "--resolved"), "\n"), "a heading and one incident")
}
