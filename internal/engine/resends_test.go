package engine_test

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// work is live, with the redeliveries too, against a receiver that answers each delivery as it likes. It returns those that arrived.
func (w *world) work(name string, length, step time.Duration, answer func(webhook.DeliveryID) int) (arrived []webhook.DeliveryID) {
	try := func(ticket *engine.Ticket) {
		status := answer(ticket.Run.ID)
		if w.record(ticket, status); status == 200 {
			arrived = append(arrived, ticket.Run.ID)
		}
	}
	for end := w.now().Add(length); w.now().Before(end); w.pass(step) {
		w.sweep()
		w.oversee()
		w.escalate(name)
		var due []webhook.Run
		for _, id := range w.view(name).Redeliveries {
			due = append(due, w.batch(id, 10).Runs...)
		}
		for _, d := range w.list(webhook.Filter{Retrying: true}) {
			if !d.NextAttemptAt.IsZero() && !d.NextAttemptAt.After(w.now()) {
				due = append(due, webhook.Run{ID: d.ID, Round: d.Round, Endpoint: d.Endpoint, Event: d.Event, Priority: d.Priority})
			}
		}
		due = append(due, w.claim(1000)...)
		for tickets := w.exchange(0); len(due)+len(tickets) > 0; due, tickets = w.claim(1000), w.exchange(0) {
			for _, ticket := range tickets {
				try(ticket)
			}
			for _, run := range due {
				if ticket, _ := w.admit(run, w.delivery(run).Spent+1); ticket != nil {
					try(ticket)
				}
			}
		}
	}
	return arrived
}

func always(status int) func(webhook.DeliveryID) int {
	return func(webhook.DeliveryID) int { return status }
}

func idsOf(runs []webhook.Run) (ids []webhook.DeliveryID) {
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func (w *world) sendLine(tenant string, length int) []webhook.Run {
	e := eventOf(tenant, tenant+".crm", webhook.Normal)
	e.OrderingKey = "k"
	return w.sendEach(slices.Repeat([]webhook.Event{e}, length)...)
}

// resendCases are about what hookgov sends again of its own accord.
var resendCases = cases{
	"after an outage that outlasts max_hold, a key arrives whole and in order": func(w *world) {
		d := withCustomers(customer("acme"))
		d.Circuit.MaxHold = 5 * time.Hour
		w.apply(d)
		line := w.sendLine("acme", 5)
		w.sendAs("acme", 5, "acme.crm", webhook.Low) // which open the circuit
		w.work("acme.crm", 12*time.Hour, 10*time.Minute, always(503))
		require.Len(w, w.list(webhook.Filter{Status: webhook.Failed}), 5, "those without a key have expired")
		line = append(line, w.sendLine("acme", 5)...)

		arrived := w.work("acme.crm", 3*time.Hour, 5*time.Minute, always(200))
		assert.Len(w, arrived, 15)
		assert.Equal(w, idsOf(line), slices.DeleteFunc(arrived, func(id webhook.DeliveryID) bool { return !slices.Contains(idsOf(line), id) }))
	},
	"an event that is refused expires none behind it, and never follows them by itself": func(w *world) {
		d := withCustomers(customer("acme"))
		d.Circuit.MaxHold = 5 * time.Hour
		w.apply(d)
		line := w.sendLine("acme", 4)
		refusesTheFirst := func(id webhook.DeliveryID) int {
			if id == line[0].ID {
				return 422
			}
			return 200
		}
		require.Empty(w, w.work("acme.crm", webhook.Day, time.Hour, refusesTheFirst))
		assert.Contains(w, w.mail(), webhook.Failing)
		require.Equal(w, idsOf(line[1:]), w.work("acme.crm", 3*webhook.Day, time.Hour, refusesTheFirst))

		w.sendTo("acme")
		assert.NotContains(w, w.work("acme.crm", webhook.Day, time.Hour, always(200)), line[0].ID)
		w.answerAll(w.batch(w.redeliver(webhook.Filter{}), 1).Runs, 200)
		assert.Equal(w, webhook.Delivered, w.delivery(line[0]).Status, "a person may")
	},
	"whatever the receiver does, no event follows a later one with its key": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		random := rand.New(rand.NewPCG(22, 3))
		var line []webhook.Run
		var arrived []webhook.DeliveryID
		for range 12 {
			line = append(line, w.sendLine("acme", 1+random.IntN(3))...)
			w.sendAs("acme", random.IntN(6), "acme.crm", webhook.Low)
			failing := pick(random, 0, 5, 10, 10)
			arrived = append(arrived, w.work("acme.crm", time.Duration(1+random.IntN(4))*webhook.Day, 4*time.Hour, func(webhook.DeliveryID) int {
				if random.IntN(10) < failing {
					return 503
				}
				return 200
			})...)
			if w.state("acme.crm").Disabled() {
				_, _, err := w.engine().Enable(w.Context(), operator, "acme.crm")
				require.NoError(w, err)
			}
		}
		arrived = slices.DeleteFunc(arrived, func(id webhook.DeliveryID) bool { return !slices.Contains(idsOf(line), id) })
		require.Greater(w, len(arrived), 5)
		assert.True(w, slices.IsSorted(arrived), arrived)
	},
	"the trial before a page keeps its delivery's priority": func(w *world) {
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.AutoRedeliver = new(true) }))
		run := w.send(1, "a", webhook.Critical)[0]
		w.attempt(run, 404)
		w.pass(4*time.Minute + 45*time.Second)
		w.sweep()
		trial := w.claim(10)
		require.Len(w, trial, 1)
		assert.Equal(w, []webhook.Priority{webhook.Critical, webhook.Critical}, []webhook.Priority{trial[0].Priority, w.delivery(run).Priority})
	},
	"an endpoint's false overrides its profile's true": func(w *world) {
		opted := customer("acme")
		opted.AutoRedeliver = new(false)
		w.apply(withCustomers(opted, customer("rival")))
		assert.Equal(w, []bool{false, true}, []bool{w.state("acme.crm").Rules.AutoRedeliver, w.state("rival.crm").Rules.AutoRedeliver})
	},
}

// keptCases are about the payloads that may yet be needed.
var keptCases = cases{
	"what a bad revision left without an endpoint can be sent for three days": func(w *world) {
		w.deploy(endpoint("a", bare))
		w.deploy()
		must(w.accept(about("e", `"too old"`, "user=u")))
		w.pass(2 * time.Hour)
		must(w.accept(about("e", `"kept"`)))
		w.pass(71 * time.Hour)
		must(w.engine().Prune(w.Context(), func() {}))
		require.Equal(w, []int{1, 0}, []int{w.rows("events"), w.rows("refs")})

		w.deploy(endpoint("a", bare))
		assert.Equal(w, engine.Backfilled{Queued: 1}, w.backfill("a"))
		w.pass(2 * time.Hour)
		must(w.engine().Prune(w.Context(), func() {}))
		assert.Equal(w, []string{`"kept"`}, w.drain())
	},
	"a receipt says when a tenant has no endpoint at all": func(w *world) {
		w.deploy(endpoint("a", of("acme"), subscribed("other")))
		receipts := must(w.accept(eventOf("acme", "", webhook.Low), eventOf("acne", "", webhook.Low)))
		assert.Equal(w, []bool{false, true}, []bool{receipts[0].UnknownTenant, receipts[1].UnknownTenant})
	},
	"pruning leaves the payloads that an open incident, or a redelivery, would send again": func(w *world) {
		d := document(endpoint("down"), endpoint("up"))
		d.PayloadRetention = time.Hour
		w.apply(d)
		failed, delivered := w.settle(1, "down", 404)[0], w.settle(1, "up", 200)[0]
		redelivery := w.redeliver(webhook.Filter{Endpoint: "up", Status: webhook.Delivered})
		w.pass(3 * time.Hour)
		must(w.engine().Prune(w.Context(), func() {}))
		require.Equal(w, "{}{}", w.payload(failed)+w.payload(delivered))

		w.answerAll(w.batch(redelivery, 1).Runs, 200)
		require.NoError(w, w.act(1, notify.Resolve))
		must(w.engine().Prune(w.Context(), func() {}))
		assert.Empty(w, w.payload(delivered))
		require.Equal(w, "{}", w.payload(failed), "its team has only just been offered its redelivery")

		w.pass(2 * time.Hour)
		must(w.engine().Prune(w.Context(), func() {}))
		assert.Empty(w, w.payload(failed))
	},
}
