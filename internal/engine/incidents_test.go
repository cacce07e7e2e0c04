package engine_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

var incidentCases = cases{
	"walks the tiers and resolves on recovery": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 500)
		held := w.send(1, "a", webhook.Low)
		require.Equal(w, []string{"escalation/a"}, w.woken())
		require.Equal(w, []notify.Notice{{Kind: notify.PostAlert}, {Kind: notify.Annotate}}, w.escalate("a"))
		w.pass(5*time.Minute - time.Second)
		require.Empty(w, w.escalate("a"))
		w.pass(time.Second)
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
		w.pass(10 * time.Minute)
		require.Equal(w, []string{"page lead"}, w.pages("a"))
		facts := must(w.engine().Facts(w.Context(), 1))
		require.Len(w, facts.Failures, 5)
		require.Equal(w, 1, facts.Subject.Queued)
		require.Equal(w, 1, must(w.engine().OpenIncidentsByTier(w.Context()))[engine.TeamTier{Tier: webhook.TierEngineering}])

		require.Equal(w, held, w.claim(10))
		w.attempt(held[0], 200)
		require.Equal(w, []string{"escalation/a"}, w.woken())
		w.pass(59 * time.Second)
		require.Empty(w, w.pages("a"))
		w.pass(time.Second)
		require.Equal(w, []string{"resolve page oncall", "resolve page lead"}, w.pages("a"))
		timeline := must(w.engine().Timeline(w.Context(), 1))
		require.Equal(w, "Resolved by itself. 5 deliveries still stand failed.", timeline[len(timeline)-1].Text)
		require.Zero(w, w.state("a").Incident)
		require.Zero(w, must(w.engine().OldestOwedNotice(w.Context())))
	},
	"500 failures are one incident": func(w *world) {
		w.deploy(endpoint("a"))
		runs := w.send(500, "a", webhook.Low)
		w.atOnce(20, func(i int) error {
			for _, run := range runs[i*25:][:25] {
				w.attempt(run, 422)
			}
			return nil
		})
		require.Len(w, w.incidents(), 1)
		require.Equal(w, incident.Counts{Hit: 500, Failed: 500, Highest: webhook.Low}, w.incident(1).Counts)
		require.Len(w, w.escalate("a"), 2)
	},
	"no tier starts in quiet time, and trouble ends it": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 500)
		timer := w.view("a").NextTierAt
		w.pass(4*time.Minute + 30*time.Second)
		w.settle(1, "a", 200)
		quiet := w.view("a").ResolvesAt
		w.pass(45 * time.Second)
		require.NoError(w, w.engine().StartTier(w.Context(), 1, webhook.TierOnCall, timer))
		require.Empty(w, w.pages("a"))
		w.settle(1, "a", 500)
		require.NoError(w, w.engine().ResolveQuiet(w.Context(), 1, quiet))
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
	},
	"a success before the trouble is no recovery, whatever the clocks say": func(w *world) {
		w.deploy(endpoint("a"))
		runs := w.send(3, "a", webhook.Low)
		w.attempt(runs[0], 200)
		w.pass(-time.Second)
		w.attempt(runs[1], 500)
		require.Zero(w, w.view("a").ResolvesAt)
		w.pass(-time.Second)
		w.attempt(runs[2], 200)
		require.NotZero(w, w.view("a").ResolvesAt)
	},
	"refused payloads page no one and do not flap": func(w *world) {
		w.deploy(endpoint("a"))
		for range 2 {
			w.settle(1, "a", 400)
			w.pass(6 * time.Minute)
			require.Empty(w, w.pages("a"))
			require.False(w, w.view("a").Open)
		}
		require.Len(w, w.incidents(), 2)
		w.attempt(w.send(1, "a", webhook.Critical)[0], 400)
		w.pass(5 * time.Minute)
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
	},
	"turning serious starts the clock": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 400)
		w.pass(50 * time.Second)
		w.settle(1, "a", 500)
		require.WithinDuration(w, w.now().Add(5*time.Minute), w.view("a").NextTierAt, time.Second)
	},
	"reopens and resumes its clock": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 500)
		w.pass(6 * time.Minute)
		w.escalate("a")
		w.settle(1, "a", 200)
		w.pass(time.Minute)
		w.escalate("a")
		w.pass(14 * time.Minute)
		w.settle(1, "a", 500)
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
		require.WithinDuration(w, w.now().Add(8*time.Minute), w.view("a").NextTierAt, time.Second)
		require.Len(w, w.incidents(), 1)

		w.settle(1, "a", 200)
		w.pass(time.Minute)
		w.escalate("a")
		w.pass(16 * time.Minute)
		w.settle(1, "a", 500)
		require.Len(w, w.incidents(), 2)
	},
	"the CTO is paged for a critical delivery hit later": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 500)
		w.pass(15 * time.Minute)
		require.Equal(w, []string{"page oncall", "page lead"}, w.pages("a"))
		w.woken()
		w.send(2, "a", webhook.Critical)
		w.pass(31 * time.Second)
		w.sweep()
		require.Equal(w, []string{"escalation/a"}, w.woken())
		require.Equal(w, []string{"page cto"}, w.pages("a"))
	},
	"max_tier pages no one": func(w *world) {
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.MaxTier = webhook.TierAutomated }))
		w.settle(5, "a", 500)
		w.pass(time.Hour)
		require.Empty(w, w.pages("a"))
		w.woken()
		w.deploy(endpoint("a"))
		require.Equal(w, []string{"escalation/a"}, w.woken())
		require.Equal(w, []string{"page oncall", "page lead"}, w.pages("a"))
	},
	"410 pauses the endpoint and says so": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 410)
		require.Equal(w, webhook.HeldByPause, w.hold(w.send(1, "a", webhook.Low)[0]))
		require.Contains(w, fmt.Sprint(w.escalate("a")), "hookgov endpoint resume a")
	},
	"acknowledge, snooze, escalate, hand over, resolve": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 500)
		due := w.view("a").NextTierAt
		require.NoError(w, w.act(1, notify.Snooze))
		require.Equal(w, due.Add(notify.DefaultSnooze), w.view("a").NextTierAt)
		require.NoError(w, w.act(1, notify.Escalate))
		require.NoError(w, w.act(1, notify.Acknowledge))
		require.NoError(w, w.act(1, notify.HandOver))
		w.rejected(webhook.NotNow, w.act(1, notify.HandOver))
		require.Equal(w, []string{"page oncall", "acknowledge page oncall", "page infra"}, w.pages("a"))
		require.Equal(w, "ops", w.incident(1).Owner)

		require.ErrorContains(w, w.act(1, notify.Resolve), "hookgov incident snooze 1")
		must(w.engine().Release(w.Context(), operator, "a"))
		require.NoError(w, w.act(1, notify.Resolve))
		require.Equal(w, []string{"resolve page oncall", "resolve page infra"}, w.pages("a"))
		w.rejected(webhook.NotNow, w.act(1, notify.Acknowledge))
		w.rejected(webhook.NotFound, w.act(99, notify.Acknowledge))
		w.settle(1, "a", 500)
		require.Len(w, w.incidents(), 2, "one resolved by hand does not reopen")
		w.rejected(webhook.Invalid, w.act(2, "dance"))
	},
	"a repeated callback acts once, and a repeated refusal is refused": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 500)
		press := notify.Action{Incident: 1, Verb: notify.Escalate, Via: notify.ViaSlack, Key: "first"}
		w.atOnce(10, func(int) error { return errOf(w.engine().Act(w.Context(), press)) })
		require.Equal(w, webhook.TierOnCall, w.view("a").Tier)
		w.escalate("a")
		press.Verb, press.Key = notify.Resolve, "second"
		for range 2 {
			w.rejected(webhook.NotNow, errOf(w.engine().Act(w.Context(), press)))
		}
		require.Len(w, w.escalate("a"), 1)
	},
	"a terminated workflow is noted once": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 500)
		w.escalate("a")
		w.atOnce(3, func(int) error { return w.engine().NoteInterference(w.Context(), "a", "run", "terminated") })
		require.Len(w, w.escalate("a"), 1)
	},
	"the posted alert is refreshed once for many changes": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 400)
		alert := w.view("a").Owed[0].ID
		for _, want := range []time.Time{{}, w.now()} {
			_, firstTried, err := w.engine().BeginNotice(w.Context(), alert)
			require.Equal(w, want, must(firstTried, err))
		}
		require.NoError(w, w.engine().FinishNotice(w.Context(), alert, incident.Sent{
			Alert: notify.MessageRef{Channel: "C1", Timestamp: "1"}, Shown: w.incident(1).Appearance(),
		}))
		require.Equal(w, []notify.Notice{{Kind: notify.Annotate}}, w.escalate("a"))
		w.settle(3, "a", 400)
		require.Equal(w, []notify.Notice{{Kind: notify.RefreshAlert}}, w.escalate("a"))
	},
	"one incident at a time may open the channel": func(w *world) {
		require.True(w, must(w.engine().ClaimChannel(w.Context(), "c", 1)))
		require.False(w, must(w.engine().ClaimChannel(w.Context(), "c", 2)))
		require.NoError(w, w.engine().ReleaseChannel(w.Context(), "c", 1))
		require.True(w, must(w.engine().ClaimChannel(w.Context(), "c", 2)))
		w.pass(time.Minute)
		require.True(w, must(w.engine().ClaimChannel(w.Context(), "c", 1)))
	},
	"a drill walks the tiers and resolves": func(w *world) {
		drill := must(w.engine().StartDrill(w.Context(), operator, "", time.Second, webhook.TierEngineering, true))
		for _, want := range [][]string{nil, {"page oncall"}, {"page lead", "page cto"}, {"resolve page oncall", "resolve page lead", "resolve page cto"}} {
			require.Equal(w, want, w.pages(drill.Endpoint))
			w.pass(time.Second)
		}
	},
	"a critical breach needs one post-mortem": func(w *world) {
		w.deploy(endpoint("a"))
		w.send(2, "a", webhook.Critical)
		w.pass(31 * time.Second)
		w.sweep()
		require.Equal(w, []webhook.IncidentID{1}, w.view("a").PostMortems)
		require.Equal(w, w.now().Add(48*time.Hour), must(w.engine().PostMortem(w.Context(), 1)).DueAt)
		w.escalate("a")
		w.atOnce(3, func(int) error { return w.engine().RemindPostMortem(w.Context(), 1, incident.Requested) })
		require.Len(w, w.escalate("a"), 1)
		require.Empty(w, w.view("a").PostMortems)
		w.rejected(webhook.Invalid, w.engine().SubmitPostMortem(w.Context(), 1, webhook.Caller{Name: "ops"}, "soon"))
		require.NoError(w, w.engine().SubmitPostMortem(w.Context(), 1, webhook.Caller{Name: "ops"}, "https://docs.example.com/1"))
		require.Contains(w, w.woken(), "postmortem/1")
		require.Empty(w, must(w.engine().PostMortems(w.Context(), false)))
		require.Len(w, must(w.engine().PostMortems(w.Context(), true)), 1)
	},
}
