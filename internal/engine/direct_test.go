package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func direct(e *webhook.Endpoint) { e.Workflow = webhook.OnFailure }

func (w *world) offer(offer engine.Offer) engine.Exchanged {
	offer.Route, offer.Lowest, offer.Search = delivery.ViaRequest, webhook.Low, true
	return must(w.engine().Exchange(w.Context(), offer, &w.directTurns))
}

// exchange gives some direct requests one answer, and returns the next.
func (w *world) exchange(status int, answered ...*engine.Ticket) []*engine.Ticket {
	offer := engine.Offer{Room: 1000, TemporalIsUp: true}
	for _, ticket := range answered {
		offer.Outcomes = append(offer.Outcomes, engine.Outcome{Ticket: ticket, Result: answer(status)})
	}
	return w.offer(offer).Tickets
}

// putOff has the receivers ask for a wait that is too long to be made without a workflow.
func (w *world) putOff(answered ...*engine.Ticket) {
	result := answer(503)
	result.RetryAfter = 15 * time.Second
	var offer engine.Offer
	for _, ticket := range answered {
		offer.Outcomes = append(offer.Outcomes, engine.Outcome{Ticket: ticket, Result: result})
	}
	w.offer(offer)
}

func (w *world) promotions() (runs []webhook.Run) {
	for _, claim := range w.claimOn(delivery.ViaPromotion, webhook.Low, 100, &w.promotionTurns) {
		runs = append(runs, claim.Run)
	}
	return runs
}

func runsOf(tickets []*engine.Ticket) (runs []webhook.Run) {
	for _, ticket := range tickets {
		runs = append(runs, ticket.Run)
	}
	return runs
}

// courier keeps what it is given.
type courier struct {
	spare   int
	tickets []*engine.Ticket
}

func (c *courier) Spare() int                     { return c.spare }
func (c *courier) Carry(tickets []*engine.Ticket) { c.tickets = append(c.tickets, tickets...) }

var directCases = cases{
	"it is admitted as it is accepted, unless it would pass another or a hold": func(w *world) {
		w.deploy(endpoint("crm", direct, func(e *webhook.Endpoint) { e.MaxInFlight = 2 }), endpoint("billing", direct), endpoint("ledger"))
		c := &courier{spare: 10}
		for _, handle := range w.handles {
			handle.SetCourier(c)
			must(handle.Policy(w.Context()))
		}
		one := func(to string) webhook.Run { return w.send(1, to, webhook.Normal)[0] }
		runs := []webhook.Run{one("crm"), one("crm"), one("crm")}
		require.Equal(w, runs[:2], runsOf(c.tickets), "the third is over the cap")
		assert.Equal(w, runs[0].ID, c.tickets[0].Event.ID)
		must(w.engine().Record(w.Context(), c.tickets[0], answer(200)))
		assert.Equal(w, webhook.Delivered, w.delivery(runs[0]).Status)

		one("crm") // has a slot, but the third was there before it
		one("ledger")
		c.spare = 0
		crowdedOut := one("billing")
		assert.Len(w, c.tickets, 2)
		assert.ElementsMatch(w, []webhook.Run{runs[2], crowdedOut}, runsOf(w.exchange(0)))

		c.spare = 10
		must(w.engine().Pause(w.Context(), operator, "billing", ""))
		one("billing")
		assert.Len(w, c.tickets, 2)

		w.pass(delivery.LeaseTerm) // in which the process has died
		w.sweep()
		assert.Equal(w, []webhook.Kind{webhook.Interrupted}, w.kinds(runs[1]))
		w.pass(delivery.LapseGrace)
		assert.Contains(w, runsOf(w.exchange(0)), runs[1])
	},

	"a healthy delivery never has a workflow": func(w *world) {
		w.deploy(endpoint("crm", direct))
		runs := w.send(50, "crm", webhook.Normal)
		assert.Empty(w, w.claim(100))
		var sent []webhook.Run
		for tickets := w.exchange(0); len(tickets) > 0; tickets = w.exchange(200, tickets...) {
			assert.LessOrEqual(w, len(tickets), webhook.DefaultMaxInFlight)
			assert.Equal(w, "{}", string(tickets[0].Event.Payload))
			sent = append(sent, runsOf(tickets)...)
		}
		assert.Equal(w, runs, sent)
		assert.Equal(w, 50, w.rows("deliveries WHERE status = 'delivered' AND sla = 'met' AND spent = 1 AND NOT has_workflow"))
		assert.Equal(w, []int{50, 50, 50}, []int{w.rows("attempts"), w.heard["attempted"], w.heard["ended"]})
		assert.Equal(w, int64(50), must(w.engine().Series(w.Context(), engine.Period{Until: epoch.Add(time.Hour)}, time.Hour))[0].Met)
		assert.Empty(w, w.promotions())
		assert.Empty(w, w.woken())
	},

	"a blip costs no workflow, and the first long wait gets one": func(w *world) {
		w.deploy(endpoint("crm", direct))
		blip, outage := w.send(1, "crm", webhook.Critical)[0], w.send(1, "crm", webhook.Critical)[0]
		assert.Empty(w, w.exchange(503, w.exchange(0)...))
		w.pass(2 * time.Second)
		second := w.exchange(0)
		require.ElementsMatch(w, []webhook.Run{blip, outage}, runsOf(second))
		for _, ticket := range second {
			w.exchange(map[webhook.Run]int{blip: 200, outage: 503}[ticket.Run], ticket)
		}
		assert.Equal(w, []webhook.Kind{webhook.ServerError, webhook.Success}, w.kinds(blip))
		assert.Empty(w, w.promotions(), "nor does a wait of 5s")

		w.pass(7 * time.Second)
		w.exchange(503, w.exchange(0)...)
		assert.Equal(w, []webhook.Run{outage}, w.promotions())
		w.pass(time.Minute)
		assert.Empty(w, w.exchange(0), "its retries are now its workflow's")
		ticket, _ := w.admit(outage, 4)
		assert.Equal(w, 4, w.record(ticket, 200).Spent)
		assert.False(w, w.delivery(blip).HasWorkflow)
	},

	"a retry is made at its time, before any backlog, and leaves half the room": func(w *world) {
		roomy := func(e *webhook.Endpoint) { e.MaxInFlight = 1000 }
		policy := document(endpoint("flaky", direct, roomy), endpoint("busy", direct, roomy))
		policy.Circuit.FailureThreshold = 1000
		w.apply(policy)
		first := w.send(1, "flaky", webhook.Normal)[0]
		w.exchange(503, w.exchange(0)...)
		w.pass(w.delivery(first).NextAttemptAt.Sub(w.now()) - time.Microsecond)
		assert.Empty(w, w.exchange(0))
		w.pass(time.Microsecond)
		due := w.exchange(0)
		require.Equal(w, []webhook.Run{first}, runsOf(due))
		w.exchange(200, due...)

		retried := w.send(20, "flaky", webhook.Normal)
		w.exchange(503, w.exchange(0)...)
		w.send(100, "flaky", webhook.High)
		w.send(100, "busy", webhook.High)
		w.pass(2 * time.Second)
		got := w.offer(engine.Offer{Room: 32, TemporalIsUp: true})
		assert.Len(w, got.Tickets, 32)
		assert.Len(w, slices.DeleteFunc(runsOf(got.Tickets), func(run webhook.Run) bool { return !slices.Contains(retried, run) }), 16)
		assert.True(w, got.Crowded, "so that the rest follow at once")
	},

	"a retry that finds no room is first in the queue, and gets a workflow if it expires there": func(w *world) {
		w.deploy(endpoint("crm", direct, func(e *webhook.Endpoint) { e.MaxInFlight = 1 }))
		runs := w.send(3, "crm", webhook.Critical)
		second := w.exchange(503, w.exchange(0)...)
		w.pass(1500 * time.Millisecond)
		assert.Empty(w, w.exchange(0))
		again := w.exchange(200, second...)
		require.Equal(w, runs[:1], runsOf(again))

		must(w.engine().Pause(w.Context(), operator, "crm", ""))
		w.exchange(503, again...)
		for range 32 {
			w.pass(webhook.Day)
			w.sweep()
		}
		assert.Equal(w, webhook.Failed, w.delivery(runs[0]).Status)
		assert.Equal(w, runs[:1], w.promotions(), "the third was never tried")
	},

	"a long wait, or a failure for good, is promoted at once, and counts": func(w *world) {
		w.deploy(endpoint("crm", direct))
		low, critical := w.send(1, "crm", webhook.Low)[0], w.send(1, "crm", webhook.Critical)[0]
		w.putOff(w.exchange(0)...)
		assert.Equal(w, critical, w.claimOn(delivery.ViaPromotion, webhook.Low, 1, &w.promotionTurns)[0].Run)
		assert.Equal(w, []webhook.Run{low}, w.promotions(), "one that has ended gets its workflow too, to fail in")
		assert.False(w, w.delivery(critical).HasWorkflow)

		w.pass(3 * time.Second) // in which the process that claimed them has died
		assert.ElementsMatch(w, []webhook.Run{critical, low}, w.promotions())
		for _, run := range []webhook.Run{critical, low} {
			ticket, progress := w.admit(run, 1)
			assert.Nil(w, ticket)
			assert.Equal(w, webhook.ServerError, progress.Failure)
			assert.True(w, w.delivery(run).HasWorkflow)
		}
		w.pass(time.Minute)
		assert.Empty(w, w.promotions())
		assert.Equal(w, 2, w.attempt(critical, 200).Spent)
	},

	"a request that a crash cut off is made directly again": func(w *world) {
		w.deploy(endpoint("crm", direct))
		run, lost := w.send(1, "crm", webhook.Low)[0], w.exchange(0)
		w.pass(delivery.LeaseTerm)
		w.sweep()
		w.pass(delivery.LapseGrace)
		again := w.exchange(0)
		w.exchange(500, lost...)
		w.exchange(200, again...)
		w.exchange(500, again...) // as after a commit whose answer was lost
		assert.Equal(w, []webhook.Kind{webhook.Interrupted, webhook.Success}, w.kinds(run))
		assert.Equal(w, webhook.Delivered, w.delivery(run).Status)
		assert.Empty(w, w.promotions())
	},

	"a straggling renewal does not hold up the direct repeat of an interrupted request": func(w *world) {
		w.deploy(endpoint("crm", direct))
		run, ticket := w.send(1, "crm", webhook.Low)[0], w.exchange(0)[0]
		w.pass(delivery.LeaseTerm) // in which the process is frozen
		w.sweep()
		must(w.engine().Record(w.Context(), ticket, webhook.Result{Kind: webhook.Interrupted}))
		assert.False(w, must(w.engine().Renew(w.Context(), ticket)))
		w.pass(delivery.LapseGrace)
		assert.Equal(w, []webhook.Run{run}, runsOf(w.exchange(0)))
	},

	"a result that waited out the store's outage is not overtaken by a repeat": func(w *world) {
		w.deploy(endpoint("crm", direct))
		run, held := w.send(1, "crm", webhook.Low)[0], w.exchange(0)
		w.pass(time.Minute)
		w.sweep()
		w.pass(2 * time.Second)
		assert.Empty(w, w.exchange(0))
		w.record(held[0], 200)
		assert.Equal(w, []webhook.Kind{webhook.Success}, w.kinds(run))
	},

	"of the retries that find a circuit half open, one probes": func(w *world) {
		w.deploy(endpoint("crm", direct))
		w.send(8, "crm", webhook.Critical)
		w.exchange(500, w.exchange(0)...)
		w.pass(time.Minute)
		require.Equal(w, breaker.HalfOpen, w.circuit("crm"))
		assert.Len(w, w.exchange(0), 1)
	},

	"a damaged payload holds up no other": func(w *world) {
		w.deploy(endpoint("crm", direct))
		runs := w.send(2, "crm", webhook.Normal)
		must(w.raw().ExecContext(w.Context(), `UPDATE events SET plain_size = 300 WHERE id = $1`, string(runs[0].ID)))
		got := w.offer(engine.Offer{Room: 100})
		assert.Equal(w, runs[1:], runsOf(got.Tickets))
		_, err := w.gate().Admit(w.Context(), engine.Request{Run: got.Large[0], Direct: true})
		assert.ErrorContains(w, err, "damaged")
	},

	"the circuit holds it, and it probes alone": func(w *world) {
		w.deploy(endpoint("crm", direct))
		w.send(5, "crm", webhook.Low)
		w.exchange(500, w.exchange(0)...)
		require.Equal(w, breaker.Open, w.circuit("crm"))
		first, second := w.send(1, "crm", webhook.Low), w.send(1, "crm", webhook.Critical)
		assert.Empty(w, w.exchange(0))
		w.pass(time.Minute)
		probe := w.exchange(0)
		assert.Equal(w, first, runsOf(probe))
		assert.Empty(w, w.exchange(500, probe...))
		w.pass(time.Minute)
		assert.Equal(w, second, runsOf(w.exchange(0)))
		assert.Len(w, w.promotions(), 5, "a failed probe spends nothing, and so needs no workflow")
	},

	"it leaves room for a retry, unless Temporal is down": func(w *world) {
		w.deploy(endpoint("crm", direct))
		retried := w.send(1, "crm", webhook.Normal)[0]
		w.putOff(w.exchange(0)...)
		w.pass(19 * time.Second)
		w.send(100, "crm", webhook.Normal)
		assert.Len(w, w.exchange(0), 15)
		assert.Len(w, w.offer(engine.Offer{Room: 1000}).Tickets, 5)
		assert.Equal(w, webhook.HeldByLimit, w.hold(retried))

		w.pass(delivery.LeaseTerm)
		w.sweep()
		assert.Len(w, w.exchange(0), 15)
		assert.Equal(w, []webhook.Run{retried}, w.claim(10))
		w.send(10, "crm", webhook.Critical)
		assert.Len(w, w.exchange(0), 4, "it leaves none for what is less urgent, and not yet on its way")
	},

	"a queue that can take nothing leaves its turns to the rest": func(w *world) {
		w.deploy(endpoint("blocked", direct, func(e *webhook.Endpoint) { e.MaxInFlight = 1 }), endpoint("crm", direct))
		retried := w.send(1, "blocked", webhook.High)[0]
		w.putOff(w.exchange(0)...)
		w.pass(time.Minute)
		w.sweep()
		w.send(5, "blocked", webhook.High)
		behind := w.send(5, "crm", webhook.Low)
		w.handles = []*engine.Engine{w.open(w.options)} // which has heard of none of them
		got := w.offer(engine.Offer{Room: 8, TemporalIsUp: true})
		assert.Equal(w, behind, runsOf(got.Tickets))
		assert.False(w, w.offer(engine.Offer{Room: 8, TemporalIsUp: true}).Crowded, "or the courier would spin")
		assert.Equal(w, []webhook.Run{retried}, w.claim(10))
	},

	"promotions go by turns, and too many hold their endpoint back": func(w *world) {
		ofTenant := func(tenant string) func(*webhook.Endpoint) {
			return func(e *webhook.Endpoint) { e.Tenant, e.MaxInFlight = tenant, 1000 }
		}
		w.deploy(endpoint("flood", direct, ofTenant("acme")), endpoint("crm", direct, ofTenant("globex")))
		w.sendAs("acme", delivery.MaxPromotions, "flood", webhook.Normal)
		w.exchange(422, w.exchange(0)...)
		w.sendAs("acme", 1, "flood", webhook.Normal)
		late := w.sendAs("globex", 1, "crm", webhook.Normal)
		tickets := w.exchange(0)
		require.Equal(w, late, runsOf(tickets))
		w.putOff(tickets...)
		claims := w.claimOn(delivery.ViaPromotion, webhook.Low, 2, &w.promotionTurns)
		assert.Equal(w, late[0], claims[1].Run)
		w.admit(claims[0].Run, 1)
		assert.Len(w, w.exchange(0), 1)
	},

	"a rate limit spaces its requests": func(w *world) {
		w.deploy(endpoint("crm", direct, func(e *webhook.Endpoint) { e.RateLimit = 10 }))
		w.send(10, "crm", webhook.Normal)
		var delays []time.Duration
		for _, ticket := range w.exchange(0) {
			delays = append(delays, ticket.Delay/time.Millisecond)
		}
		assert.Equal(w, []time.Duration{0, 100, 200, 300}, delays)
	},

	"many endpoints buy no more direct turns": func(w *world) {
		var endpoints []webhook.Endpoint
		for n := range 31 {
			endpoints = append(endpoints, endpoint(fmt.Sprint("e", n), direct, func(e *webhook.Endpoint) {
				e.Tenant, e.MaxInFlight = map[bool]string{true: "small", false: "big"}[n == 0], 1000
			}))
		}
		w.deploy(endpoints...)
		for _, e := range endpoints {
			w.sendAs(e.Tenant, map[string]int{"small": 300, "big": 20}[e.Tenant], e.Name, webhook.Normal)
		}
		var small, all int
		for range 6 {
			got := w.offer(engine.Offer{Room: 64})
			require.True(w, got.Crowded)
			all, small = all+len(got.Tickets), small+len(slices.DeleteFunc(got.Tickets, func(t *engine.Ticket) bool { return t.Endpoint.Tenant != "small" }))
		}
		assert.Equal(w, []int{192, 384}, []int{small, all})
	},

	"a large payload is claimed, and waits for room": func(w *world) {
		w.deploy(endpoint("crm", direct))
		large := event("crm", webhook.Normal)
		large.Payload = []byte(`"` + strings.Repeat("x", 100_000) + `"`)
		must(w.accept(large))
		got := w.offer(engine.Offer{Room: 100})
		require.Empty(w, got.Tickets)
		ticket := must(w.gate().Admit(w.Context(), engine.Request{Run: got.Large[0], Direct: true})).Ticket
		assert.Greater(w, len(ticket.Event.Payload), 100_000)
		ticket.Sent()
		w.exchange(503, ticket)

		w.pass(2 * time.Second)
		require.Equal(w, got.Large, w.offer(engine.Offer{Room: 100}).Large, "and so is its retry")
		again := must(w.gate().Admit(w.Context(), engine.Request{Run: got.Large[0], Direct: true})).Ticket
		assert.Equal(w, string(large.Payload), string(again.Event.Payload))
		again.Sent()
	},

	"its payload never passes to another tenant": func(w *world) {
		ofTenant := func(tenant string) func(*webhook.Endpoint) { return func(e *webhook.Endpoint) { e.Tenant = tenant } }
		w.deploy(endpoint("crm", direct, ofTenant("acme")))
		run := w.sendAs("acme", 1, "crm", webhook.Normal)[0]
		w.deploy(endpoint("crm", direct, ofTenant("globex")))
		assert.Empty(w, w.exchange(0))
		assert.Equal(w, webhook.Failed, w.delivery(run).Status)
	},

	"a tenant's token cannot choose": func(w *world) {
		w.apply(withCustomers())
		assert.Equal(w, webhook.OnFailure, w.create(acmesOperator, customer("acme")).Rules.Workflow)
		w.rejected(webhook.NotPermitted, w.update(acmesOperator, "acme.crm", func(e *webhook.Endpoint) { e.Workflow = webhook.Always }))
	},
}
