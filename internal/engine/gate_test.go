package engine_test

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func capped(n int) func(*webhook.Endpoint) { return func(e *webhook.Endpoint) { e.MaxInFlight = n } }

func countByEndpoint(runs []webhook.Run) map[string]int {
	counts := map[string]int{}
	for _, run := range runs {
		counts[run.Endpoint]++
	}
	return counts
}

// rush takes all the runs to the gate at once, and returns the tickets given.
func (w *world) rush(runs []webhook.Run) (given []*engine.Ticket) {
	tickets := make([]*engine.Ticket, len(runs))
	w.atOnce(len(runs), func(i int) (err error) {
		tickets[i], err = w.firstTicket(w.engine(), runs[i])
		return err
	})
	for _, ticket := range tickets {
		if ticket != nil {
			given = append(given, ticket)
		}
	}
	return given
}

var gateCases = cases{
	"the search for ready queues passes over no endpoint that has room": func(w *world) {
		random := rand.New(rand.NewPCG(1, 2))
		specs := []webhook.Endpoint{endpoint("a", capped(1)), endpoint("b", capped(3)), endpoint("c", func(e *webhook.Endpoint) { e.RateLimit = 2 })}
		w.deploy(specs...)
		var underWay []*engine.Ticket
		for step := range 100 {
			name := specs[random.IntN(len(specs))].Name
			switch random.IntN(8) {
			case 0:
				must(w.engine().Pause(w.Context(), operator, name, ""))
			case 1:
				must(w.engine().ForceOpen(w.Context(), operator, name))
			case 2, 3:
				must(w.engine().Resume(w.Context(), operator, name))
				must(w.engine().Release(w.Context(), operator, name))
			case 4, 5:
				for _, ticket := range underWay {
					w.record(ticket, []int{200, 503}[random.IntN(2)])
				}
				underWay = nil
			default:
				w.pass(time.Duration(random.IntN(700)) * time.Millisecond)
			}
			for _, spec := range specs {
				w.send(4, spec.Name, webhook.Low) // as many as any has room for
			}
			claimed := w.claim(100)
			for _, spec := range specs {
				require.Zero(w, must(w.engine().Room(w.Context(), spec.Name)), "%s at step %d", spec.Name, step)
			}
			underWay = append(underWay, w.rush(claimed)...)
		}
		require.Greater(w, w.heard["attempted"], 20)
	},
	"claims by priority, then by age": func(w *world) {
		w.deploy(endpoint("a"))
		low, critical := w.send(2, "a", webhook.Low), w.send(1, "a", webhook.Critical)
		require.Equal(w, []webhook.Run{critical[0], low[0]}, w.claim(2))
		require.NoError(w, w.engine().Unclaim(w.Context(), low[0]))
		require.Equal(w, low[:1], w.claim(1))
	},
	"a claim for critical leaves the rest": func(w *world) {
		w.deploy(endpoint("a"))
		high, critical := w.send(1, "a", webhook.High), w.send(2, "a", webhook.Critical)
		require.Empty(w, w.claimOn(delivery.ViaWorkflow, webhook.Critical, 0, &w.turns))
		claims := w.claimOn(delivery.ViaWorkflow, webhook.Critical, 10, &w.turns)
		require.Len(w, claims, 2)
		require.ElementsMatch(w, critical, []webhook.Run{claims[0].Run, claims[1].Run})
		require.Equal(w, high, w.claim(10))
	},
	"a refusal fails none of those that came to the gate with it": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		runs, stray := w.send(20, "a", webhook.Normal), w.send(1, "b", webhook.Normal)[0]
		stray.Endpoint = "a"
		tickets, refusals := make([]*engine.Ticket, len(runs)), make([]error, len(runs))
		w.atOnce(2*len(runs), func(i int) (err error) {
			if i%2 == 0 {
				tickets[i/2], err = w.firstTicket(w.handles[0], runs[i/2])
			} else {
				_, refusals[i/2] = w.firstTicket(w.handles[0], stray)
			}
			return err
		})
		for i, run := range runs {
			w.rejected(webhook.NotFound, refusals[i])
			require.Equal(w, webhook.Delivered, w.record(tickets[i], 200).Status)
			require.Len(w, w.kinds(run), 1)
		}
	},
	"endpoints take turns": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"), endpoint("c"))
		for _, name := range []string{"a", "b", "c"} {
			w.send(10, name, webhook.Normal)
		}
		var taken []webhook.Run
		for _, limit := range []int{2, 2, 2, 6} {
			taken = append(taken, w.claim(limit)...)
		}
		require.Equal(w, map[string]int{"a": 4, "b": 4, "c": 4}, countByEndpoint(taken))
	},
	"a share left over goes to no lower priority": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"), endpoint("c"))
		w.send(15, "a", webhook.Critical)
		w.send(1, "b", webhook.Critical)
		w.send(10, "c", webhook.Low)
		require.Equal(w, map[string]int{"a": 9, "b": 1}, countByEndpoint(w.claim(10)))
	},
	"claims and admits no more than the cap, across processes": func(w *world) {
		w.deploy(endpoint("a", capped(5)), endpoint("b"))
		runs := w.send(30, "a", webhook.Critical)
		var claimed atomic.Int64
		w.atOnce(6, func(int) error {
			got, err := w.engine().Exchange(w.Context(), engine.Offer{Room: 3, Lowest: webhook.Low, Search: true}, new(tenancy.Turns))
			claims := got.Claims
			claimed.Add(int64(len(claims)))
			return err
		})
		require.EqualValues(w, 5, claimed.Load())
		tickets := w.rush(runs)
		require.Len(w, tickets, 5)
		require.Equal(w, w.send(1, "b", webhook.Low), w.claim(10))
		w.record(tickets[0], 200)
		require.Len(w, w.claim(10), 1)
	},
	"the rate limit spaces requests, across processes": func(w *world) {
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.RateLimit = 4 }))
		var delays []time.Duration
		for _, ticket := range w.rush(w.send(10, "a", webhook.Low)) {
			delays = append(delays, ticket.Delay)
		}
		require.ElementsMatch(w, []time.Duration{0, 250 * time.Millisecond, 500 * time.Millisecond}, delays)
		require.Empty(w, w.claim(10))
		w.pass(time.Second)
		require.Len(w, w.claim(10), 2)
	},
	"a pause holds and spends nothing": func(w *world) {
		w.deploy(endpoint("a"))
		must(w.engine().Pause(w.Context(), operator, "a", "maintenance"))
		runs := w.send(1, "a", webhook.Low)
		require.Empty(w, w.claim(10))
		require.Equal(w, webhook.HeldByPause, w.hold(runs[0]))
		must(w.engine().Resume(w.Context(), operator, "a"))
		require.True(w, w.claimOn(delivery.ViaWorkflow, webhook.Low, 10, &w.turns)[0].HasWorkflow)
		require.Equal(w, webhook.Delivered, w.attempt(runs[0], 200).Status)
	},
	"a renewed lease allows no second request": func(w *world) {
		w.deploy(endpoint("a"))
		run := w.send(1, "a", webhook.Low)[0]
		ticket := w.ticket(run)
		for range 3 {
			w.pass(delivery.LeaseTerm - time.Second)
			w.sweep()
			require.Equal(w, webhook.HeldByRequest, w.hold(run))
			require.True(w, must(w.engine().Renew(w.Context(), ticket)))
		}
	},
	"a straggling renewal does not hold up the repeat of an interrupted request": func(w *world) {
		w.deploy(endpoint("a"))
		for _, frozenFor := range []time.Duration{0, delivery.LeaseTerm} {
			run := w.send(1, "a", webhook.Low)[0]
			ticket := w.ticket(run)
			w.pass(frozenFor)
			w.sweep()
			must(w.engine().Record(w.Context(), ticket, webhook.Result{Kind: webhook.Interrupted}))
			require.False(w, must(w.engine().Renew(w.Context(), ticket)), frozenFor)
			require.Equal(w, []webhook.Run{run}, w.claim(10), frozenFor)
			w.attempt(run, 200)
		}
	},
	"a replaced request stays interrupted": func(w *world) {
		w.deploy(endpoint("a"))
		run := w.send(1, "a", webhook.Low)[0]
		first := w.ticket(run)
		w.pass(delivery.LeaseTerm)
		second := w.ticket(run)
		require.False(w, must(w.engine().Renew(w.Context(), first)))
		require.Equal(w, webhook.HeldByRequest, w.record(first, 500).Hold)
		require.Equal(w, webhook.Failed, w.record(second, 500).Status)
		require.Equal(w, []webhook.Kind{webhook.Interrupted, webhook.ServerError}, w.kinds(run))
	},
	"a late result counts, and wakes a workflow that is asleep": func(w *world) {
		w.deploy(endpoint("a"))
		run := w.send(1, "a", webhook.Low)[0]
		ticket := w.ticket(run)
		must(w.engine().Pause(w.Context(), operator, "a", ""))
		w.pass(delivery.LeaseTerm)
		require.Equal(w, webhook.HeldByPause, w.hold(run))
		require.Equal(w, webhook.Delivered, w.record(ticket, 200).Status)
		require.Equal(w, []webhook.Kind{webhook.Success}, w.kinds(run))
		require.Equal(w, []string{"delivery/" + string(run.ID)}, w.woken())
	},
	"a recorded attempt is never sent or counted again": func(w *world) {
		w.deploy(endpoint("a"))
		run := w.send(1, "a", webhook.High)[0]
		ticket := w.ticket(run)
		first := w.record(ticket, 500)
		require.Equal(w, first, w.record(ticket, 500))
		again, progress := w.admit(run, 1)
		require.Nil(w, again)
		require.Equal(w, first, progress)
		require.Equal(w, webhook.ServerError, progress.Failure)
		require.Equal(w, 1, w.state("a").Circuit.Failures)
	},
	"an old round, or another endpoint's, sends nothing": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		run := w.settle(1, "a", 400)[0]
		w.batch(w.redeliver(webhook.Filter{ID: run.ID}), 1)
		ticket, progress := w.admit(run, 1)
		require.Nil(w, ticket)
		require.Equal(w, webhook.Canceled, progress.Status)
		run.Round, run.Endpoint = 2, "b"
		_, err := w.firstTicket(w.engine(), run)
		w.rejected(webhook.NotFound, err)
	},
	"each priority has its budget and its waits": func(w *world) {
		w.deploy(endpoint("a"), endpoint("raised", func(e *webhook.Endpoint) { e.Attempts = map[webhook.Priority]int{webhook.Low: 7} }))
		steps := []time.Duration{time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 10 * time.Minute}
		for _, c := range []struct {
			to       string
			priority webhook.Priority
			budget   int
		}{{"a", webhook.Critical, 5}, {"a", webhook.High, 3}, {"a", webhook.Normal, 2}, {"a", webhook.Low, 1}, {"raised", webhook.Low, 7}} {
			run := w.send(1, c.to, c.priority)[0]
			for _, step := range steps[:c.budget-1] {
				w.settle(1, c.to, 200) // keeps the circuit closed
				wait := w.attempt(run, 503).Wait
				require.InEpsilon(w, step, wait, 0.25)
				require.Equal(w, webhook.HeldByRetry, w.hold(run))
				w.pass(wait)
			}
			require.Equal(w, webhook.Failed, w.attempt(run, 503).Status)
			require.Len(w, w.kinds(run), c.budget)
		}
	},
	"the table of results": func(w *world) {
		w.deploy(endpoint("a"))
		for _, c := range []struct {
			kinds    []webhook.Kind
			status   webhook.Status
			failures int
		}{
			{[]webhook.Kind{webhook.Success}, webhook.Delivered, 0},
			{[]webhook.Kind{webhook.ServerError, webhook.Throttled, webhook.ReadTimeout, webhook.DNSFailure, webhook.BodyCutShort}, webhook.Pending, 2},
			{[]webhook.Kind{webhook.PayloadRefused}, webhook.Failed, 1},
			{[]webhook.Kind{webhook.ClientError, webhook.Redirect, webhook.BadCertificate, webhook.BadSignature, webhook.EgressRefused}, webhook.Failed, 2},
			{[]webhook.Kind{webhook.Interrupted}, webhook.Pending, 1},
		} {
			for _, kind := range c.kinds {
				w.settle(1, "a", 200)
				w.settle(1, "a", 500)
				progress := must(w.engine().Record(w.Context(), w.ticket(w.send(1, "a", webhook.High)[0]), webhook.Result{Kind: kind}))
				require.Equal(w, c.status, progress.Status, kind)
				require.Equal(w, kind == webhook.Interrupted, progress.Spent == 0, kind)
				require.Equal(w, c.failures, w.state("a").Circuit.Failures, kind)
			}
		}
	},
	"canceling stops the request and tells the workflow": func(w *world) {
		w.deploy(endpoint("a"))
		runs := w.send(2, "a", webhook.Low)
		ticket := w.ticket(runs[0])
		_, live, err := w.engine().LiveRun(w.Context(), runs[0].ID)
		require.True(w, must(live, err))
		require.NoError(w, w.engine().Cancel(w.Context(), operator, runs[0].ID))
		w.rejected(webhook.NotNow, w.engine().Cancel(w.Context(), operator, runs[0].ID))
		require.False(w, must(w.engine().Renew(w.Context(), ticket)))
		require.Equal(w, webhook.Canceled, must(w.engine().CancelRun(w.Context(), runs[1], "terminated")).Status)
		require.Equal(w, []string{"delivery/" + string(runs[0].ID)}, w.woken())
	},
}
