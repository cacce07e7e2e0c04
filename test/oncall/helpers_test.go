// Package oncall_test lives through incidents on the built binary, as on-call
// does: in Slack, PagerDuty, Grafana, Temporal and a terminal.
package oncall_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/grafanafake"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	alertChannel = "#alerts-webhooks"

	onCall = pagerdutyfake.OnCallKey
	lead   = pagerdutyfake.LeadKey
	cto    = pagerdutyfake.CTOKey
	infra  = pagerdutyfake.InfraKey
)

// Sections of a policy file.
const (
	quickTiers = "escalation: {tier2_after: 1s, tier3_after: 2s, resolve_after: 500ms}\n"
	neverOpens = "circuit: {failure_threshold: 1000000}\n"
)

var secrets = []string{
	rig.Secret, slackfake.Token, slackfake.AppToken, slackfake.SigningSecret, grafanafake.Token,
	onCall, lead, cto, infra, pagerdutyfake.WebhookSecret,
}

// site is a hookgov with every integration, and one receiver behind all its
// endpoints, which at first refuses everything with 404.
type site struct {
	*rig.Service
	t         *testing.T
	receiver  *rig.Receiver
	slack     *slackfake.Server
	pagerDuty *pagerdutyfake.Server
	grafana   *grafanafake.Server
}

func newSite(t *testing.T) *site {
	s := &site{t: t, receiver: rig.NewReceiver(t), slack: slackfake.New(t), pagerDuty: pagerdutyfake.New(t), grafana: grafanafake.New(t)}
	s.receiver.Answer(http.StatusNotFound)
	return s
}

// endpoints begins a policy file.
func (s *site) endpoints(names ...string) string {
	section := "endpoints:\n"
	for _, name := range names {
		section += s.receiver.Endpoint(name)
	}
	return section
}

// serve starts hookgov. However the test goes, no secret may have been shown to
// anyone, and no call may have broken Slack's or PagerDuty's rules.
func (s *site) serve(policy string, env ...string) {
	s.t.Helper()
	s.Service = rig.Serve(s.t, rig.Options{Policy: policy, Env: append([]string{
		"HOOKGOV_SLACK_TOKEN=" + slackfake.Token, "HOOKGOV_SLACK_API_URL=" + s.slack.URL, "HOOKGOV_SLACK_SIGNING_SECRET=" + slackfake.SigningSecret,
		"HOOKGOV_PAGERDUTY_EVENTS_URL=" + s.pagerDuty.URL, "HOOKGOV_PAGERDUTY_WEBHOOK_SECRET=" + pagerdutyfake.WebhookSecret,
		"HOOKGOV_PAGERDUTY_ONCALL_KEY=" + onCall, "HOOKGOV_PAGERDUTY_LEAD_KEY=" + lead, "HOOKGOV_PAGERDUTY_CTO_KEY=" + cto, "HOOKGOV_PAGERDUTY_INFRA_KEY=" + infra,
		"HOOKGOV_GRAFANA_URL=" + s.grafana.URL, "HOOKGOV_GRAFANA_TOKEN=" + grafanafake.Token,
	}, env...)})
	s.t.Cleanup(func() {
		s.assertNoSecret("the log", s.Output())
		s.assertNoSecret("Slack", fmt.Sprint(s.slack.Messages()))
		s.assertNoSecret("Grafana", fmt.Sprint(s.grafana.Annotations()))
		for _, event := range s.pagerDuty.Events() {
			s.assertNoSecret("a page", fmt.Sprint(event.DedupKey, event.Payload, event.Links))
		}
		assert.Zero(s.t, s.slack.Stats().Invalid, "invalid calls to Slack")
		assert.Zero(s.t, s.pagerDuty.Stats().Invalid, "invalid calls to PagerDuty")
	})
}

// serveBilling starts a site whose only endpoint is billing.
func serveBilling(t *testing.T, rules string, env ...string) *site {
	t.Helper()
	s := newSite(t)
	s.serve(s.endpoints("billing")+rules, env...)
	return s
}

func (s *site) assertNoSecret(where, text string) {
	s.t.Helper()
	for _, secret := range secrets {
		assert.False(s.t, strings.Contains(text, secret), "%s shows the secret %s", where, secret)
	}
}

func (s *site) await(what string, condition func() bool) {
	s.t.Helper()
	rig.Await(s.t, what, condition)
}

// fail sends a delivery that the receiver must be refusing, and waits until it has failed.
func (s *site) fail(endpoint string, priority v1.Priority) string {
	s.t.Helper()
	return s.AwaitStatus(s.t, s.Send(s.t, endpoint, priority), rig.Failed).GetId()
}

// failMany is fail for n low deliveries.
func (s *site) failMany(endpoint string, n int) (ids []string) {
	s.t.Helper()
	for range n {
		ids = append(ids, s.Send(s.t, endpoint, rig.Low))
	}
	s.awaitAll(ids, rig.Failed)
	return ids
}

func (s *site) awaitAll(ids []string, status v1.DeliveryStatus) {
	s.t.Helper()
	for _, id := range ids {
		s.AwaitStatus(s.t, id, status)
	}
}

// mend brings the receiver back, and gives each endpoint a success.
func (s *site) mend(endpoints ...string) {
	s.t.Helper()
	s.receiver.Answer(http.StatusOK)
	for _, endpoint := range endpoints {
		s.AwaitStatus(s.t, s.Send(s.t, endpoint, rig.Low), rig.Delivered)
	}
}

func (s *site) incident(id int64) *v1.Incident { return s.story(id).GetIncident() }

func (s *site) story(id int64) *v1.GetIncidentResponse {
	s.t.Helper()
	story, err := s.Incidents.GetIncident(s.t.Context(), &v1.GetIncidentRequest{Id: id})
	require.NoError(s.t, err)
	return story
}

// timeline has a line of "actor: text" for each entry.
func (s *site) timeline(id int64) (lines string) {
	for _, entry := range s.story(id).GetTimeline() {
		lines += entry.GetActor() + ": " + entry.GetText() + "\n"
	}
	return lines
}

func (s *site) awaitTimeline(id int64, text string) {
	s.t.Helper()
	s.await(fmt.Sprintf("%q in the timeline of incident %d", text, id), func() bool { return strings.Contains(s.timeline(id), text) })
}

// messages returns those in Slack, in any channel or thread, that say the text.
func (s *site) messages(text string) []slackfake.Message {
	return slices.DeleteFunc(s.slack.Messages(), func(m slackfake.Message) bool { return !strings.Contains(m.Text, text) })
}

func (s *site) awaitMessage(text string) slackfake.Message {
	s.t.Helper()
	s.await(fmt.Sprintf("%q in Slack", text), func() bool { return len(s.messages(text)) > 0 })
	return s.messages(text)[0]
}

// awaitAlert waits until an incident's alert, as it has been updated, says the text.
func (s *site) awaitAlert(id int64, text string) (alert slackfake.Message) {
	s.t.Helper()
	s.await(fmt.Sprintf("%q in the alert of incident %d", text, id), func() bool {
		for _, alert = range s.slack.TopLevel(alertChannel) {
			if strings.Contains(alert.Text, fmt.Sprintf("Incident %d:", id)) && strings.Contains(alert.Text, text) {
				return true
			}
		}
		return false
	})
	return alert
}

// awaitPages waits until an audience has had n pages, which all have the status.
func (s *site) awaitPages(key string, n int, status pagerdutyfake.Status) (pages []pagerdutyfake.Incident) {
	s.t.Helper()
	s.await(fmt.Sprintf("%d pages for %s, %s", n, key, status), func() bool {
		pages = s.pagerDuty.Incidents(key)
		return len(pages) == n && !slices.ContainsFunc(pages, func(page pagerdutyfake.Incident) bool { return page.Status != status })
	})
	return pages
}

// awaitAllTold waits until no notification is owed, after which what has not arrived never will.
func (s *site) awaitAllTold() {
	s.t.Helper()
	s.await("every notification to be sent", func() bool { return s.metric("webhook_notification_oldest_age_seconds") == 0 })
}

func (s *site) metric(series string) float64 {
	s.t.Helper()
	_, page := rig.Get(s.URL + "/metrics")
	_, rest, found := strings.Cut(page, "\n"+series+" ")
	require.True(s.t, found, "no series %s", series)
	value, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	require.NoError(s.t, err)
	return value
}

// call returns the status with which hookgov answers a callback.
func (s *site) call(request *http.Request) int {
	s.t.Helper()
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	require.NoError(s.t, response.Body.Close())
	return response.StatusCode
}

func (s *site) press(message slackfake.Message, button, user string) {
	s.t.Helper()
	require.Equal(s.t, http.StatusOK, s.call(message.Press(s.t, button, user).Request(s.t, s.URL+"/callbacks/slack", time.Now(), slackfake.SigningSecret)))
}
