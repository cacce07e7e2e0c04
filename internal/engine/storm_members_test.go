package engine_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// mildStorm fails a low event on each of e0 to e7 with 404. Incident 5 is the storm, and 6 to 9 are e4 to e7.
func (w *world) mildStorm(change func(n int, e *webhook.Endpoint)) {
	endpoints := make([]webhook.Endpoint, 8)
	for n := range endpoints {
		endpoints[n] = endpoint(fmt.Sprint("e", n), func(e *webhook.Endpoint) { change(n, e) })
	}
	w.deploy(endpoints...)
	for _, e := range endpoints {
		w.attempt(w.send(1, e.Name, webhook.Low)[0], 404)
	}
	w.pass(time.Second)
}

func allAlike(int, *webhook.Endpoint) {}

// pagesOnItsOwnClock requires on-call to be paged for an endpoint five minutes from now, and nobody before.
func (w *world) pagesOnItsOwnClock(name string) {
	speaker := w.incident(w.state(name).Incident).Speaker()
	w.pass(5*time.Minute - time.Second)
	require.Empty(w, w.pages(speaker))
	w.pass(time.Second)
	require.Equal(w, []string{"page oncall"}, w.pages(speaker))
}

func (w *world) recover(name string) {
	w.settle(1, name, 200)
	w.pass(time.Minute)
	w.sweep()
	require.Zero(w, w.state(name).Incident)
}

// memberCases are about a member whose course parts from its storm's.
var memberCases = cases{
	"time that was snoozed hastens no page of one that recovers and comes back worse": func(w *world) {
		w.mildStorm(allAlike)
		require.NoError(w, w.act(5, notify.Snooze))
		w.pass(20 * time.Minute)
		w.recover("e4")
		w.attempt(w.send(1, "e4", webhook.Critical)[0], 404)
		w.pagesOnItsOwnClock("e4")
	},
	"nor of one that is escalated": func(w *world) {
		w.mildStorm(allAlike)
		require.NoError(w, w.act(5, notify.Snooze))
		w.pass(20 * time.Minute)
		require.NoError(w, w.act(6, notify.Escalate))
		require.Equal(w, []string{"page oncall"}, w.pages("e4"))
	},
	"a snooze does not cover one that begins to fail in another way": func(w *world) {
		w.mildStorm(allAlike)
		require.NoError(w, w.act(5, notify.Snooze))
		w.pass(10 * time.Minute)
		w.attempt(w.send(1, "e4", webhook.Low)[0], 401)
		w.pagesOnItsOwnClock("e4")
	},
	"a page ends with the last one that calls for it, and comes back with it": func(w *world) {
		w.mildStorm(func(n int, e *webhook.Endpoint) {
			if n > 4 {
				e.MaxTier = 1
			}
		})
		w.pass(5 * time.Minute)
		require.NoError(w, w.engine().StartTier(w.Context(), 5, 2, w.now()))
		w.recover("e4")
		require.Equal(w, []string{"resolve page oncall"}, w.pages("storm:5"), "the page that waited is withdrawn")
		require.NoError(w, w.act(5, notify.Acknowledge))
		w.attempt(w.send(1, "e7", webhook.Low)[0], 404)
		require.Empty(w, w.pages("storm:5"))
		w.attempt(w.send(1, "e4", webhook.Low)[0], 404)
		require.Equal(w, []string{"page oncall"}, w.pages(w.incident(6).Speaker()))
	},
	"a page that a person sent stays": func(w *world) {
		w.mildStorm(func(_ int, e *webhook.Endpoint) { e.MaxTier = 1 })
		require.NoError(w, w.act(5, notify.Escalate))
		require.Equal(w, []string{"page oncall"}, w.pages("storm:5"))
	},
	"a trial comes before the page that a snooze has moved": func(w *world) {
		w.mildStorm(func(n int, e *webhook.Endpoint) { e.AutoRedeliver = new(n == 0 || n == 4) })
		for _, wait := range []time.Duration{4*time.Minute + 30*time.Second, 30 * time.Minute} {
			w.pass(wait - 2*time.Second)
			w.sweep()
			require.Empty(w, w.claim(10))
			w.pass(2 * time.Second)
			w.sweep()
			trials := w.claim(10)
			require.Equal(w, map[string]int{"e0": 1, "e4": 1}, countByEndpoint(trials))
			w.answerAll(trials, 404)
			require.NoError(w, w.act(1, notify.Snooze))
			require.NoError(w, w.act(5, notify.Snooze))
		}
	},
	"what it is told to do instead is not refused": func(w *world) {
		w.mildStorm(allAlike)
		require.ErrorContains(w, w.act(6, notify.Snooze), "hookgov incident snooze 5")
		w.pass(15 * time.Minute)
		w.escalate("storm:5")
		require.ErrorContains(w, w.act(6, notify.Snooze), "incident 5 is at Tier 3")
		outcome := must(w.engine().Act(w.Context(), notify.Action{Incident: 6, Verb: notify.Acknowledge, By: "ops", Via: notify.ViaAPI}))
		require.Contains(w, outcome, "hookgov incident acknowledge 5")
	},
}
