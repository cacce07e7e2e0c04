package workflows_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	alert     = "[Slack #alerts-webhooks] Incident 1"
	diagnosis = "in the thread] Tier 2, on-call"
	summary   = "[Slack #incidents-webhook-2026-01-02] Tier 3"
	onCall    = "[PagerDuty oncall] Incident 1: webhooks"
	lead      = "[PagerDuty lead] Incident 1: webhooks"
	cto       = "[PagerDuty cto] Incident 1: webhooks"
	resolved  = "[Slack #alerts-webhooks, in the thread] Incident 1\n    Resolved"
)

func minutes(counts ...float64) (times []time.Duration) {
	for _, count := range counts {
		times = append(times, time.Duration(count*float64(time.Minute)))
	}
	return times
}

// outage opens the circuit at the start, with one delivery held behind it. The
// receiver is back for the probe at the given minute.
func (w *world) outage(until time.Duration) {
	w.fail(5, 500)
	w.accept(webhook.Low)
	w.every(30*time.Second, w.deliverQueued)
	w.answerFrom(until-time.Second, 200)
}

// redeliveredAt is after every test's story.
const redeliveredAt = 4 * time.Hour

// escalate runs the escalation to its end, for which what has failed must be sent again.
func (w *world) escalate() {
	w.answerFrom(redeliveredAt-time.Second, 200)
	w.at(redeliveredAt, func() { w.SignalWorkflow(string(notify.Redeliver), nil) })
	w.at(redeliveredAt+time.Hour, func() {})
	w.ExecuteWorkflow(names.Escalation, endpoint)
	require.NoError(w, w.GetWorkflowError())
}

func TestTheTiersStartAtOnceAndAt5And15Minutes(t *testing.T) {
	w := newWorld(t)
	w.outage(20 * time.Minute)
	w.escalate()

	assert.Equal(t, minutes(0), w.toldAt(alert))
	assert.Equal(t, minutes(5), w.toldAt(diagnosis))
	assert.Equal(t, minutes(5), w.toldAt(onCall))
	assert.Equal(t, minutes(15), w.toldAt(summary))
	assert.Equal(t, minutes(15), w.toldAt(lead))
	assert.Empty(t, w.toldAt(cto), "no critical delivery was hit")
	assert.Equal(t, minutes(21), w.toldAt(resolved+" by itself after 21m. 5 deliveries still stand failed"))
	assert.Equal(t, minutes(21, 21), w.toldAt("page resolved"))
}

func TestTheCTOIsPagedWhenACriticalDeliveryIsHitLater(t *testing.T) {
	w := newWorld(t)
	w.outage(30 * time.Minute)
	w.at(20*time.Minute-time.Second, func() { w.accept(webhook.Critical) })
	w.at(40*time.Minute, func() {
		require.NoError(t, w.engine.SubmitPostMortem(t.Context(), 1, webhook.Caller{Name: "oncall"}, "https://docs.example.com/1"))
	})
	w.escalate()

	assert.Equal(t, minutes(20.5), w.toldAt(cto))
	assert.Len(t, w.toldAt("page resolved"), 3)
}

func TestNoTierStartsDuringTheQuietTime(t *testing.T) {
	w := newWorld(t)
	w.fail(1, 500)
	w.at(270*time.Second, func() { w.fail(1, 200) })
	w.escalate()

	assert.Empty(t, w.toldAt(diagnosis))
	assert.Equal(t, minutes(5.5), w.toldAt(resolved))
}

func TestOneRefusedPayloadPagesNoOne(t *testing.T) {
	w := newWorld(t)
	w.fail(1, 422)
	w.escalate()

	assert.Equal(t, minutes(0), w.toldAt(alert))
	assert.Equal(t, minutes(1), w.toldAt(resolved))
	assert.Empty(t, w.toldAt("PagerDuty"))
	assert.Equal(t, []time.Duration{0, redeliveredAt}, w.requests, "the workflow was still there to redeliver it")
}

func TestMaxTierStopsTheClimb(t *testing.T) {
	w := newWorld(t, func(e *webhook.Endpoint) { e.MaxTier = webhook.TierAutomated })
	w.outage(time.Hour)
	w.escalate()

	assert.Empty(t, w.toldAt("PagerDuty"))
	assert.Equal(t, minutes(61), w.toldAt(resolved))
}

func TestSlackBeingDownDelaysNoPageAndLosesNoAlert(t *testing.T) {
	w := newWorld(t)
	w.slackDown = true
	w.outage(20 * time.Minute)
	w.at(16*time.Minute, func() { w.change(func() { w.slackDown = false }) })
	w.escalate()

	assert.Equal(t, minutes(5), w.toldAt(onCall))
	assert.Equal(t, minutes(15), w.toldAt(lead))
	for _, message := range []string{alert, diagnosis, summary} {
		require.Len(t, w.toldAt(message), 1, message)
		assert.InDelta(t, 16*time.Minute, w.toldAt(message)[0], float64(30*time.Second), message)
	}
}

func TestActionsSentAsSignals(t *testing.T) {
	w := newWorld(t)
	w.outage(time.Hour)
	signal := func(when time.Duration, verb notify.Verb, input string) {
		w.at(when, func() { w.SignalWorkflow(string(verb), json.RawMessage(input)) })
	}
	signal(time.Minute, notify.Acknowledge, `{"by": "oncall"}`)
	signal(6*time.Minute, notify.Snooze, `{"for": "30m"}`)
	signal(7*time.Minute, notify.HandOver, `{}`)
	signal(8*time.Minute, notify.Resolve, `{}`)
	signal(9*time.Minute, notify.Escalate, `{"unknown": 1}`)
	w.escalate()

	assert.Equal(t, minutes(1), w.toldAt("oncall owns it"))
	assert.Equal(t, minutes(5), w.toldAt(onCall), "acknowledging does not stop the clock")
	assert.Equal(t, minutes(45), w.toldAt(lead), "snoozing postpones the next tier")
	assert.Equal(t, minutes(7), w.toldAt("[PagerDuty infra] Incident 1: webhooks"))
	assert.Equal(t, minutes(8), w.toldAt("you can snooze it"))
	assert.Equal(t, minutes(61), w.toldAt(resolved))
}

func TestAnUpdateAnswersWithTheOutcomeOrTheRefusal(t *testing.T) {
	w := newWorld(t)
	w.outage(10 * time.Minute)
	var outcome string
	var refusal error
	w.at(time.Minute, func() {
		w.UpdateWorkflow(string(notify.Escalate), "1", &testsuite.TestUpdateCallback{
			OnAccept: func() {}, OnComplete: func(result any, _ error) { outcome, _ = result.(string) },
		}, json.RawMessage(`{"by": "oncall"}`))
		w.UpdateWorkflow(string(notify.Resolve), "2", &testsuite.TestUpdateCallback{
			OnAccept: func() {}, OnComplete: func(_ any, err error) { refusal = err },
		}, json.RawMessage(`{}`))
	})
	w.escalate()

	assert.Equal(t, "Escalated to Tier 2.", outcome)
	assert.Equal(t, minutes(1), w.toldAt(onCall))
	assert.ErrorContains(t, refusal, "hookgov incident snooze 1")
}

func TestAFlappingReceiverStillEscalates(t *testing.T) {
	w := newWorld(t)
	w.fail(1, 500)
	w.at(2*time.Minute, func() { w.fail(1, 200) })
	// Slack is down as it resolves, at 3m, which keeps this run going until it reopens.
	w.at(150*time.Second, func() { w.change(func() { w.slackDown = true }) })
	w.at(10*time.Minute, func() {
		w.change(func() { w.slackDown = false })
		w.fail(1, 500)
	})
	w.at(13*time.Minute, func() { w.fail(1, 200) })
	w.escalate()

	assert.Len(t, w.toldAt(alert), 1)
	assert.Equal(t, minutes(12), w.toldAt(onCall), "3 minutes before it resolved, and 2 after it reopened")
}

func TestThreeHoursOfFailedProbesAddLittleToTheHistory(t *testing.T) {
	w := newWorld(t)
	w.outage(3 * time.Hour)
	var reviews []time.Duration
	w.SetOnLocalActivityStartedListener(func(*activity.Info, context.Context, []any) {
		// Around a tier, their number depends on which notices finish together.
		if at := w.elapsed(); at > 16*time.Minute && at < 3*time.Hour {
			reviews = append(reviews, at)
		}
	})
	w.escalate()

	assert.Equal(t, minutes(181), w.toldAt(resolved))
	assert.Equal(t, minutes(19, 36, 70, 138), reviews, "the facts are refreshed ever less often, and not for each of 180 probes")
}

func TestAnEscalationHandsOverToANewRun(t *testing.T) {
	for name, cause := range map[string]func(*world){
		"when its history is long": func(w *world) { w.SetCurrentHistoryLength(1000) },
		"when it is canceled":      func(w *world) { w.CancelWorkflow() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.slackDown = true
			w.outage(time.Hour)
			w.at(6*time.Minute, func() { cause(w) })
			w.ExecuteWorkflow(names.Escalation, endpoint)

			require.True(t, workflow.IsContinueAsNewError(w.GetWorkflowError()), "%v", w.GetWorkflowError())
			view, _, err := w.engine.Review(t.Context(), endpoint, "")
			require.NoError(t, err)
			assert.Equal(t, webhook.TierOnCall, view.Tier)
			assert.Equal(t, start.Add(15*time.Minute), view.NextTierAt)
			require.Len(t, view.Owed, 1)
			assert.Equal(t, "Tier 1: alert #alerts-webhooks", view.Owed[0].Label)
		})
	}
}

func TestANoticeUnderWayIsNotBegunAgainWhenAnUpgradeRenamesItsLane(t *testing.T) {
	w, owed := newWorld(t), incident.NoticeID{Incident: 1, Number: 1}
	var escalations *activities.Escalations
	for _, lane := range []string{"slack/", "alert"} {
		w.OnActivity(escalations.Review, mock.Anything, endpoint).Return(incident.View{Open: true, Owed: []incident.OwedNotice{{ID: owed, Lane: lane}}}, nil).Once()
	}
	w.OnActivity(escalations.Review, mock.Anything, endpoint).Return(incident.View{}, nil)
	w.OnActivity(escalations.Notify, mock.Anything, owed).After(time.Hour).Return(nil)
	w.at(time.Minute, func() { w.SignalWorkflow(names.Wake, nil) })
	w.ExecuteWorkflow(names.Escalation, endpoint)
	require.NoError(t, w.GetWorkflowError())
	w.AssertActivityNumberOfCalls(t, "Notify", 1)
}
