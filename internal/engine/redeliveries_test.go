package engine_test

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (w *world) redeliver(filter webhook.Filter) webhook.RedeliveryID {
	return must(w.engine().Redeliver(w.Context(), operator, filter, false)).ID
}

func (w *world) batch(id webhook.RedeliveryID, window int) engine.Batch {
	return must(w.engine().TakeBatch(w.Context(), id, window))
}

func (w *world) answerAll(runs []webhook.Run, status int) {
	for _, run := range runs {
		w.attempt(run, status)
	}
}

var redeliveryCases = cases{
	"goes by windows, under its incident": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(7, "a", 400)
		require.Equal(w, 7, must(w.engine().Redeliver(w.Context(), operator, webhook.Filter{}, true)).Total)
		require.NoError(w, w.act(1, notify.Redeliver))
		w.rejected(webhook.NotNow, w.act(1, notify.Redeliver))
		require.Equal(w, []webhook.RedeliveryID{1}, w.view("a").Redeliveries)
		for _, step := range [][2]int{{3, 200}, {3, 400}, {1, 200}} {
			runs := w.batch(1, 3).Runs
			require.Len(w, runs, step[0])
			require.Empty(w, w.batch(1, 3).Runs)
			w.answerAll(runs, step[1])
		}
		done := w.batch(1, 3)
		require.Equal(w, webhook.RedeliveryDone, done.State)
		require.Equal(w, []int{7, 7, 4, 3}, []int{done.Total, done.Started, done.Delivered, done.Failed})
		require.Equal(w, incident.Counts{Hit: 7, Failed: 3, Highest: webhook.Low}, w.incident(1).Counts)
		require.Equal(w, 7, w.heard["breached"])
	},
	"one delivery, twice, after its incident": func(w *world) {
		w.deploy(endpoint("a"))
		run := w.settle(1, "a", 400)[0]
		w.pass(time.Minute)
		w.escalate("a")
		for range 2 {
			w.answerAll(w.batch(w.redeliver(webhook.Filter{ID: run.ID}), 1).Runs, 200)
		}
		require.Len(w, w.kinds(run), 3)
		require.Zero(w, w.incident(1).Failed)
		require.Contains(w, w.woken(), "redelivery/2")
	},
	"a tenant reaches only its own": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 400)
		tenant := webhook.Caller{Tenant: "acme"}
		require.Zero(w, must(w.engine().Redeliver(w.Context(), tenant, webhook.Filter{}, false)).Total)
		w.rejected(webhook.NotFound, errOf(w.engine().Redelivery(w.Context(), tenant, w.redeliver(webhook.Filter{}))))
	},
	"once canceled takes no more, and says so once": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(4, "a", 400)
		id := w.redeliver(webhook.Filter{Endpoint: "a"})
		runs := w.batch(id, 2).Runs
		atReceiver := w.ticket(runs[0])
		w.escalate("a")
		w.atOnce(6, func(int) error { return errOf(w.engine().CancelRedelivery(w.Context(), operator, id)) })
		require.Len(w, w.escalate("a"), 1)
		w.record(atReceiver, 200)
		last := w.batch(id, 2)
		require.Equal(w, webhook.RedeliveryCanceled, last.State)
		require.Equal(w, []int{1, 1}, []int{last.Started, last.Delivered})
	},
	"a dead endpoint stalls no other, nor one that comes back": func(w *world) {
		w.deploy(endpoint("dead"), endpoint("back"), endpoint("well"))
		for _, name := range []string{"dead", "back", "well"} {
			w.settle(4, name, 400)
		}
		must(w.engine().ForceOpen(w.Context(), operator, "dead"))
		must(w.engine().Pause(w.Context(), operator, "back", ""))
		id := w.redeliver(webhook.Filter{})
		take := func(name string) []webhook.Run {
			runs := w.batch(id, 2).Runs
			require.Equal(w, map[string]int{name: 2}, countByEndpoint(runs))
			return runs
		}
		take("dead")
		held := take("back")
		w.answerAll(take("well"), 200)
		w.answerAll(take("well"), 200)
		must(w.engine().Resume(w.Context(), operator, "back"))
		w.answerAll(held, 200)
		take("back")
	},
	"auto_redeliver runs once, and does not loop": func(w *world) {
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.AutoRedeliver = new(true) }))
		w.settle(2, "a", 500)
		require.Empty(w, w.view("a").Redeliveries)
		w.settle(1, "a", 200)
		w.answerAll(w.batch(w.view("a").Redeliveries[0], 10).Runs, 500)
		require.Equal(w, webhook.RedeliveryDone, w.batch(1, 10).State)
		w.settle(1, "a", 200)
		require.Equal(w, 1, w.rows("redeliveries"))
	},
}
