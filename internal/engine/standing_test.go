package engine_test

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// breachAndCancel lets a critical delivery to a pass its deadline, after the answers, and cancels it.
func (w *world) breachAndCancel(answers ...int) {
	run := w.send(1, "a", webhook.Critical)[0]
	for _, status := range answers {
		w.attempt(run, status)
	}
	w.pass(31 * time.Second)
	w.sweep()
	require.Zero(w, w.view("a").ResolvesAt)
	must(w.engine().CancelRun(w.Context(), run, "its workflow was canceled in Temporal"))
}

// standingCases are about what is left of an incident once its trouble is over.
var standingCases = cases{
	"canceling the only late delivery ends the incident with no page": func(w *world) {
		w.deploy(endpoint("a"))
		for _, hold := range []func(){
			func() {},
			func() { must(w.engine().Pause(w.Context(), operator, "a", "")) },
			func() { must(w.engine().ForceOpen(w.Context(), operator, "a")) },
		} {
			if hold(); w.state("a").PauseReason == "" {
				w.breachAndCancel(503)
			} else {
				w.breachAndCancel()
			}
			w.pass(time.Hour)
			require.Empty(w, w.pages("a"))
			require.Zero(w, w.state("a").Incident)
			w.pass(time.Hour)
		}
		last := must(w.engine().AuditLog(w.Context(), audit.Query{}, "", 1))[0]
		require.Regexp(w, `^someone \(Temporal\) canceled delivery \w{8}-`, last.Actor+" "+last.Action)
	},
	"but not if another has failed with no success since": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 500)
		w.breachAndCancel()
		w.pass(5 * time.Minute)
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
	},
	"nor while another is being retried": func(w *world) {
		w.deploy(endpoint("a"))
		w.attempt(w.send(1, "a", webhook.Normal)[0], 503)
		w.breachAndCancel()
		require.Zero(w, w.view("a").ResolvesAt)
	},
	"a run keeps to its own incident when its endpoint joins a storm": func(w *world) {
		w.deploy(endpoint("e7"))
		w.settle(1, "e7", 422)
		w.pass(time.Hour)
		w.escalate("e7")
		review := func(name, run string) (incident.View, *incident.Incident) {
			view, shown, err := w.engine().Review(w.Context(), name, run)
			return must(view, err), shown
		}
		review("e7", "its run")
		w.mildStorm(allAlike)
		view, shown := review("e7", "its run")
		require.False(w, view.Superseded)
		require.EqualValues(w, 1, shown.ID)
		review("storm:6", "the storm's run")
		require.Equal(w, "the storm's run", w.incident(view.Incident).SpeakersRun())
	},
	"an escalation stays while deliveries stand failed, and is woken when they are pruned": func(w *world) {
		w.deploy(endpoint("a"))
		for _, refused := range []int{2, 1} {
			w.settle(refused, "a", 422)
			w.pass(time.Minute)
			w.escalate("a")
		}
		require.Equal(w, []incident.StillFailed{{Incident: 2, Deliveries: 1}, {Incident: 1, Deliveries: 2}}, w.view("a").Failed)
		w.woken()
		require.NoError(w, w.engine().WakeUnfinished(w.Context()))
		require.Equal(w, []string{"escalation/a"}, w.woken(), "as after an upgrade, or on a new Temporal")

		w.pass(31 * webhook.Day)
		must(w.engine().Prune(w.Context(), func() {}))
		w.pass(time.Minute)
		require.Equal(w, []string{"escalation/a"}, w.woken())
		require.Empty(w, w.view("a").Failed)
	},
	"a member's auto_redeliver needs no workflow, and sends each once": func(w *world) {
		w.mildStorm(func(_ int, e *webhook.Endpoint) { e.AutoRedeliver = new(true) })
		w.settle(1, "e4", 200)
		again := w.claim(10)
		require.Len(w, again, 1)
		require.Zero(w, w.rows("redeliveries"))
		require.Zero(w, w.incident(6).QuietSince, "it is overdue until it ends")
		w.attempt(again[0], 404)
		w.settle(1, "e4", 200)
		require.Empty(w, w.claim(10))
		require.Equal(w, 1, w.incident(6).Failed)
		require.NotZero(w, w.incident(6).QuietSince)
	},
	"a storm's stays for its members": func(w *world) {
		w.mildStorm(allAlike)
		w.pass(time.Minute)
		require.NoError(w, w.act(5, notify.Resolve))
		require.Equal(w, []incident.StillFailed{{Incident: 5, Deliveries: 4}}, w.view("storm:5").Failed)
		require.Empty(w, w.view("e4").Failed)
	},
}
