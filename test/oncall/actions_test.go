package oncall_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

var buttons = map[string]string{
	"acknowledge": "Acknowledge", "snooze": "Snooze 30m", "escalate": "Escalate now", "handover": "Hand over", "redeliver": "Redeliver", "resolve": "Resolve",
}

func TestEachActionFromEachPlace(t *testing.T) {
	t.Parallel()
	input := map[string]string{"by": "responder"}
	for place, way := range map[string]struct {
		// actor is how the timeline ends the name of who acted.
		actor string
		// act returns the refusal, where the place has a way to give one.
		act func(s *site, verb string) (refusal string)
	}{
		"terminal": {"(API)", func(s *site, verb string) string { return s.Try("incident", verb, "1").Stderr }},
		"signal": {"responder (Temporal)", func(s *site, verb string) string {
			require.NoError(s.t, s.webUI().SignalWorkflow(s.t.Context(), "escalation/billing", "", verb, input))
			return ""
		}},
		"update": {"responder (Temporal)", func(s *site, verb string) string {
			update, err := s.webUI().UpdateWorkflow(s.t.Context(), client.UpdateWorkflowOptions{
				WorkflowID: "escalation/billing", UpdateName: verb, Args: []any{input}, WaitForStage: client.WorkflowUpdateStageCompleted,
			})
			require.NoError(s.t, err)
			if err := update.Get(s.t.Context(), nil); err != nil {
				return err.Error()
			}
			return ""
		}},
		"button": {"responder (Slack)", func(s *site, verb string) string {
			s.press(s.awaitAlert(1, "billing"), buttons[verb], "responder")
			return ""
		}},
	} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			s := serveBilling(t, "circuit: {failure_threshold: 1, recovery_timeout: 1h}\nescalation: {resolve_after: 1h}\n")
			do := func(verb, outcome string) {
				t.Helper()
				way.act(s, verb)
				s.awaitTimeline(1, way.actor+": "+outcome)
			}
			failed := s.fail("billing", rig.Low)
			s.awaitAlert(1, "Owner: Nobody yet")
			due := s.incident(1).GetNextTierAt().AsTime()

			do("snooze", "Snoozed for 30m")
			assert.Equal(t, due.Add(30*time.Minute), s.incident(1).GetNextTierAt().AsTime())

			do("escalate", "Escalated to Tier 2")
			s.awaitPages(onCall, 1, pagerdutyfake.Triggered)

			do("acknowledge", "Acknowledged")
			s.awaitPages(onCall, 1, pagerdutyfake.Acknowledged)
			s.awaitAlert(1, "Owner: "+s.incident(1).GetOwner())
			assert.NotNil(t, s.incident(1).GetNextTierAt(), "the clock runs on")

			do("handover", "Handed over")
			s.awaitPages(infra, 1, pagerdutyfake.Triggered)
			assert.Equal(t, "#infrastructure", s.awaitMessage("Handed over to you.").Channel)

			t.Log("while the circuit is open, resolving is refused and a snooze is offered")
			const offer = "hookgov incident snooze 1"
			if refusal := way.act(s, "resolve"); !strings.Contains(refusal, offer) {
				s.awaitMessage(offer)
			}
			require.True(t, s.incident(1).GetOpen())

			s.receiver.Answer(http.StatusOK)
			s.CLI("circuit", "release", "billing")
			do("redeliver", "Redelivering 1 failed delivery")
			s.AwaitStatus(t, failed, rig.Delivered)

			do("resolve", "Resolved by hand")
			s.awaitPages(onCall, 1, pagerdutyfake.Resolved)
			s.awaitPages(infra, 1, pagerdutyfake.Resolved)
			assert.Empty(t, s.awaitAlert(1, "Resolved.").Buttons)
			assert.Contains(t, s.CLI("incident", "show", "1"), way.actor+": Resolved by hand")
		})
	}
}

func TestOnlyGenuineCallbacksAct(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "", "HOOKGOV_SLACK_APP_TOKEN="+slackfake.AppToken)
	slackURL, pagerDutyURL := s.URL+"/callbacks/slack", s.URL+"/callbacks/pagerduty"
	s.fail("billing", rig.Low)
	alert := s.awaitAlert(1, "billing")

	t.Log("a press over Socket Mode")
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	escalate := alert.Press(t, "Escalate now", "responder")
	require.NoError(t, s.slack.PressOverSocket(ctx, escalate))
	page := s.awaitPages(onCall, 1, pagerdutyfake.Triggered)[0]
	s.awaitAllTold()
	before := s.timeline(1)
	assert.Contains(t, before, "responder (Slack): Escalated to Tier 2")

	t.Log("wrongly signed, stale and repeated callbacks")
	resolve := alert.Press(t, "Resolve", "stranger")
	assert.Equal(t, http.StatusUnauthorized, s.call(resolve.Request(t, slackURL, time.Now(), "another secret")))
	assert.Equal(t, http.StatusUnauthorized, s.call(resolve.Request(t, slackURL, time.Now().Add(-6*time.Minute), slackfake.SigningSecret)))
	assert.Equal(t, http.StatusOK, s.call(escalate.Request(t, slackURL, time.Now(), slackfake.SigningSecret)))
	resolved := pagerdutyfake.Webhook{ID: "old", Type: "incident.resolved", OccurredAt: time.Now(), Agent: pagerdutyfake.User("stranger"), Incident: page}
	assert.Equal(t, http.StatusUnauthorized, s.call(resolved.Request(t, pagerDutyURL, "another secret")))
	resolved.OccurredAt = time.Now().Add(-72 * time.Hour)
	assert.Equal(t, http.StatusOK, s.call(resolved.Request(t, pagerDutyURL, pagerdutyfake.WebhookSecret)))
	assert.Equal(t, before, s.timeline(1))

	t.Log("acknowledging in PagerDuty comes back, and silences the other pages")
	s.CLI("incident", "escalate", "1")
	s.awaitPages(lead, 1, pagerdutyfake.Triggered)
	inPagerDuty := func(status pagerdutyfake.Status) {
		webhook := s.pagerDuty.SetStatus(page, status, pagerdutyfake.User("On Call"))
		require.Equal(t, http.StatusOK, s.call(webhook.Request(t, pagerDutyURL, pagerdutyfake.WebhookSecret)))
	}
	inPagerDuty(pagerdutyfake.Acknowledged)
	s.awaitAlert(1, "Owner: On Call")
	s.awaitPages(lead, 1, pagerdutyfake.Acknowledged)

	t.Log("and so does resolving")
	inPagerDuty(pagerdutyfake.Resolved)
	s.awaitTimeline(1, "Resolved by On Call (PagerDuty)")
	s.awaitPages(lead, 1, pagerdutyfake.Resolved)
}
