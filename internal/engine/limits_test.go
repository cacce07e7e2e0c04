package engine_test

import (
	"net/http"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (w *world) throttle(ticket *engine.Ticket, retryAfter time.Duration) webhook.Progress {
	result := answer(http.StatusTooManyRequests)
	result.RetryAfter = retryAfter
	return must(w.engine().Record(w.Context(), ticket, result))
}

func (w *world) ticketsFor(runs []webhook.Run) (tickets []*engine.Ticket) {
	for _, run := range runs {
		tickets = append(tickets, w.ticket(run))
	}
	return tickets
}

// throttleCases are about a 429 with Retry-After. Each delivery has a budget of one.
var throttleCases = cases{
	"after a success it holds the whole endpoint, and spends nothing": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 200)
		w.pass(59 * time.Second)
		runs := w.send(9, "a", webhook.Low)
		for _, ticket := range w.ticketsFor(runs[:8]) {
			assert.Equal(w, webhook.HeldByLimit, w.throttle(ticket, 30*time.Second).Hold)
		}
		assert.Equal(w, breaker.Circuit{}, w.state("a").Circuit)
		assert.Zero(w, w.state("a").FailingSince)
		assert.WithinDuration(w, w.now().Add(30*time.Second), must(w.engine().Outlook(w.Context(), w.state("a"))).NextAttemptAt, 0)
		w.pass(29 * time.Second)
		assert.Equal(w, webhook.HeldByLimit, w.hold(runs[8]))
		assert.Empty(w, w.claim(10))
		w.pass(time.Second)
		w.answerAll(w.claim(10), 200)
		assert.Len(w, w.list(webhook.Filter{Status: webhook.Delivered}), 10)
		assert.Equal(w, []webhook.Kind{webhook.Limited, webhook.Success}, w.kinds(runs[0]))
		assert.Empty(w, w.incidents())
	},
	"without a wait, or a minute after the last success, it is a failure": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		w.settle(1, "a", 200)
		w.settle(1, "b", 200)
		assert.Equal(w, webhook.Failed, w.throttle(w.ticket(w.send(1, "a", webhook.Low)[0]), 0).Status)
		w.pass(61 * time.Second)
		assert.Equal(w, webhook.Failed, w.throttle(w.ticket(w.send(1, "b", webhook.Low)[0]), time.Second).Status)
	},
	"a burst's refusals may come back before its successes": func(w *world) {
		w.deploy(endpoint("a"))
		tickets := w.ticketsFor(w.send(8, "a", webhook.Low))
		for _, ticket := range tickets[1:] {
			assert.Equal(w, webhook.Pending, w.throttle(ticket, 2*time.Second).Status)
		}
		w.record(tickets[0], 200)
		assert.Equal(w, breaker.Closed, w.circuit("a"))
	},
	"a receiver that takes none of it still trips its circuit": func(w *world) {
		w.deploy(endpoint("a"))
		w.send(8, "a", webhook.Low)
		for range 2 {
			for _, ticket := range w.ticketsFor(w.claim(10)) {
				w.throttle(ticket, 2*time.Second)
			}
			w.pass(2 * time.Second)
		}
		assert.Equal(w, breaker.Open, w.circuit("a"))
	},
	"the deadlines run on, and the wait is capped": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 200)
		run := w.send(1, "a", webhook.Critical)[0]
		w.throttle(w.ticket(run), webhook.Day)
		w.pass(31 * time.Second)
		w.sweep()
		require.True(w, w.delivery(run).Breached)
		w.pass(10*time.Minute - 31*time.Second)
		assert.Equal(w, webhook.Delivered, w.attempt(run, 200).Status)
	},
	"a new URL ends the wait": func(w *world) {
		w.apply(withCustomers())
		w.addCustomer("acme")
		w.attempt(w.sendTo("acme"), 200)
		run := w.sendTo("acme")
		w.throttle(w.ticket(run), webhook.Day)
		w.moveTo("acme.crm", "https://moved.example/")
		assert.Equal(w, webhook.Delivered, w.attempt(run, 200).Status)
	},
}
