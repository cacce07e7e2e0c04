package engine_test

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

var circuitCases = cases{
	"20 failures at once open it once": func(w *world) {
		w.deploy(endpoint("a"))
		tickets := w.rush(w.send(20, "a", webhook.High))
		w.atOnce(20, func(i int) error { return errOf(w.engine().Record(w.Context(), tickets[i], answer(500))) })
		require.Equal(w, breaker.Circuit{Failures: 5, ProbeAt: w.now().Add(time.Minute), Generation: 1}, w.state("a").Circuit)
		require.Len(w, w.incidents(), 1)
		require.Len(w, w.escalate("a"), 2)
	},
	"a mended URL or credential is probed at once": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 401)
		held := w.send(1, "a", webhook.Low)
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.Description = "not a mend" }))
		require.Empty(w, w.claim(1))
		for _, mend := range []func(*webhook.Endpoint){
			func(e *webhook.Endpoint) { e.URL += "/v2" },
			func(e *webhook.Endpoint) { e.Headers = map[string]webhook.Secret{"Authorization": "Bearer new"} },
			func(e *webhook.Endpoint) { e.Username = "key" },
			func(e *webhook.Endpoint) { e.Secret += "-new" },
		} {
			w.deploy(endpoint("a", mend))
			require.Equal(w, held, w.claim(1))
			w.attempt(held[0], 401)
			require.Equal(w, breaker.Open, w.circuit("a"))
		}
		must(w.engine().ForceOpen(w.Context(), operator, "a"))
		w.deploy(endpoint("a"))
		require.Empty(w, w.claim(1), "a forced circuit stays open")
	},
	"three probes in all, one after another": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 500)
		runs := w.send(10, "a", webhook.Low)
		require.Empty(w, w.rush(runs))
		w.pass(time.Minute)
		for range 3 {
			require.Equal(w, breaker.HalfOpen, w.circuit("a"))
			probes := w.rush(runs)
			require.Len(w, probes, 1)
			require.Empty(w, w.claim(10))
			w.record(probes[0], 200)
		}
		require.Equal(w, breaker.Closed, w.circuit("a"))
		require.Len(w, w.claim(10), 7)
	},
	"failed probes take turns and spend nothing": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 500)
		runs := append(w.send(1, "a", webhook.Critical), w.send(2, "a", webhook.Low)...)
		for i := range 6 {
			w.pass(time.Minute)
			require.Equal(w, runs[i%3:][:1], w.claim(10))
			ticket := w.ticket(runs[i%3])
			require.Equal(w, webhook.HeldByCircuit, w.record(ticket, 401).Hold)
			require.False(w, must(w.engine().Renew(w.Context(), ticket)), "a straggling renewal must not take the slot")
			require.Empty(w, w.claim(10))
		}
		w.pass(time.Minute)
		require.Equal(w, webhook.Failed, w.attempt(runs[0], 422).Status)
		progress := w.attempt(runs[1], 200)
		require.Equal(w, 1, progress.Spent)
		require.Empty(w, progress.Failure)
		require.Equal(w, breaker.HalfOpen, w.circuit("a"))
		w.attempt(runs[2], 200)
		require.Equal(w, breaker.Closed, w.circuit("a"), "nothing else is waiting")
	},
	"a probe cut off by a crash leaks no slot": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 500)
		runs := w.send(2, "a", webhook.Low)
		w.pass(time.Minute)
		w.ticket(runs[0])
		w.pass(delivery.LeaseTerm)
		w.sweep()
		require.Equal(w, []webhook.Kind{webhook.Interrupted}, w.kinds(runs[0]))
		w.ticket(w.claim(10)[0])
	},
	"a good probe recorded by a slow clock is no trouble": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 500)
		runs, before := w.send(2, "a", webhook.Low), w.incident(1).LastTroubleAt
		w.pass(time.Minute)
		ticket := w.ticket(runs[0])
		w.pass(-time.Second)
		w.record(ticket, 200)
		require.Equal(w, before, w.incident(1).LastTroubleAt)
	},
	"forced until released, and no incident by itself": func(w *world) {
		w.deploy(endpoint("a"))
		runs := w.send(2, "a", webhook.Low)
		early := w.ticket(runs[0])
		must(w.engine().ForceOpen(w.Context(), operator, "a"))
		w.record(early, 200)
		w.pass(time.Hour)
		require.Equal(w, breaker.Open, must(w.engine().Circuits(w.Context(), "", "", 10))[0].Circuit.State(w.now()))
		require.Empty(w, w.incidents())
		must(w.engine().Release(w.Context(), operator, "a"))
		require.Equal(w, breaker.HalfOpen, w.circuit("a"))
	},
}

var sweepCases = cases{
	"a breach is counted once, and cancels nothing": func(w *world) {
		w.deploy(endpoint("a"))
		runs := w.send(1, "a", webhook.Critical)
		w.pass(30*time.Second - time.Microsecond)
		w.sweep()
		require.Empty(w, w.incidents())
		w.send(600, "a", webhook.Critical)
		w.pass(31 * time.Second)
		w.atOnce(3, func(int) error { return w.engine().Sweep(w.Context()) })
		require.Equal(w, webhook.Delivered, w.attempt(runs[0], 200).Status)
		require.Equal(w, 601, w.heard["breached"])
		require.Equal(w, incident.Counts{Hit: 601, Critical: 601, Highest: webhook.Critical}, w.incident(1).Counts)
		require.Zero(w, w.view("a").ResolvesAt, "the others are overdue")
	},
	"a late success that no sweep saw is a breach, and a recovery": func(w *world) {
		w.deploy(endpoint("a"))
		run := w.send(1, "a", webhook.High)[0]
		w.pass(6 * time.Minute)
		w.attempt(run, 200)
		require.True(w, w.delivery(run).Breached)
		require.Equal(w, w.now().Add(time.Minute), w.view("a").ResolvesAt)
	},
	"what failures hold for 72h expires": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 503)
		run := w.send(1, "a", webhook.Low)[0]
		w.pass(72*time.Hour - time.Second)
		w.attempt(run, 503) // a probe
		w.sweep()
		require.Equal(w, webhook.Pending, w.delivery(run).Status)
		w.pass(time.Second)
		w.sweep()
		require.Contains(w, w.delivery(run).Reason, "expired")
		require.Equal(w, incident.Counts{Hit: 6, Failed: 6, Highest: webhook.Low}, w.incident(1).Counts)

		w.batch(w.redeliver(webhook.Filter{}), 6)
		w.pass(time.Hour)
		w.sweep()
		require.Equal(w, webhook.Pending, w.delivery(run).Status, "a new round has a new limit")
	},
	"a lost claim and a lost retry are offered again": func(w *world) {
		w.deploy(endpoint("a"))
		runs := w.send(2, "a", webhook.High)
		w.attempt(w.claim(2)[0], 500)
		w.sweep()
		require.Empty(w, w.claim(2))
		w.pass(30 * time.Second)
		w.sweep()
		require.ElementsMatch(w, runs, w.claim(2))
	},
	"a wakeup is owed until it is sent, and again if asked for meanwhile": func(w *world) {
		require.NoError(w, w.engine().Wake(w.Context(), engine.EscalationWorkflow, "a"))
		require.Len(w, must(w.engine().ClaimWakeups(w.Context())), 1)
		require.Empty(w, w.woken())
		w.pass(5 * time.Second)
		taken := must(w.engine().ClaimWakeups(w.Context()))
		require.NoError(w, w.engine().Wake(w.Context(), engine.EscalationWorkflow, "a"))
		require.NoError(w, w.engine().FinishWakeup(w.Context(), taken[0]))
		require.Equal(w, []string{"escalation/a"}, w.woken())
		require.Zero(w, w.rows("wakeups"))
	},
	"pruning spares what is pending or needed": func(w *world) {
		w.deploy(endpoint("a"), endpoint("open"), endpoint("reviewed"), endpoint("held"))
		for _, run := range w.send(250, "a", webhook.Low) {
			must(w.engine().CancelRun(w.Context(), run, "canceled"))
		}
		w.settle(1, "a", 400)
		kept := append(w.settle(1, "open", 500), w.send(1, "reviewed", webhook.Critical)[0], w.send(1, "held", webhook.Low)[0])
		w.attempt(kept[1], 400)
		w.settle(1, "reviewed", 200)
		w.pass(time.Minute)
		w.escalate("a")
		w.escalate("reviewed")
		w.pass(29 * webhook.Day)
		require.Zero(w, must(w.engine().Prune(w.Context(), func() {})))
		w.pass(2 * webhook.Day)
		require.Equal(w, 252, must(w.engine().Prune(w.Context(), func() {})))
		for _, run := range kept {
			require.NotEmpty(w, must(w.engine().Payload(w.Context(), operator, run.ID)))
		}
		for table, want := range map[string]int{"deliveries": 3, "events": 3, "attempts": 2, "incidents": 2, "outcomes": 0} {
			require.Equal(w, want, w.rows(table), table)
		}
	},
}
