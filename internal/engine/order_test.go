package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// sendEach accepts events one by one, and returns the first round of each one's first delivery.
func (w *world) sendEach(events ...webhook.Event) (runs []webhook.Run) {
	for _, e := range events {
		d := must(w.accept(e))[0].Deliveries[0]
		runs = append(runs, webhook.Run{ID: d.ID, Round: 1, Endpoint: d.Endpoint, Event: e.Name, Priority: e.Priority})
		w.pass(time.Millisecond)
	}
	return runs
}

func (w *world) sendInOrder(to string, keys ...string) (runs []webhook.Run) {
	for _, key := range keys {
		e := event(to, webhook.Normal)
		e.OrderingKey = key
		runs = append(runs, w.sendEach(e)...)
	}
	return runs
}

var orderCases = cases{
	"one key goes one at a time through its retries, and a failure releases the next": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		runs, elsewhere := w.sendInOrder("a", "k", "k", "other", "", "k"), w.sendInOrder("b", "k")
		require.ElementsMatch(w, []webhook.Run{runs[0], runs[2], runs[3], elsewhere[0]}, w.claim(100))
		assert.Equal(w, webhook.HeldByOrder, w.hold(runs[1]), "as for a workflow that was started by hand")
		w.attempt(runs[0], 500)
		assert.Empty(w, w.claim(100))
		w.pass(2 * time.Second)
		assert.Equal(w, webhook.Failed, w.attempt(runs[0], 500).Status)
		require.Equal(w, runs[1:2], w.claim(100))
		w.attempt(runs[1], 200)
		require.Equal(w, runs[4:], w.claim(100))
		assert.Equal(w, "k", w.delivery(runs[4]).OrderingKey)
	},
	"neither a priority nor a clock that is behind passes another": func(w *world) {
		w.deploy(endpoint("a"))
		first, urgent := w.sendInOrder("a", "k")[0], event("a", webhook.Critical)
		urgent.OrderingKey = "k"
		w.pass(-time.Second)
		second := w.sendEach(urgent)
		require.Equal(w, []webhook.Run{first}, w.claim(100))
		w.attempt(first, 200)
		require.Equal(w, second, w.claim(100))
	},
	"canceling one in the middle releases none, and canceling the first releases one": func(w *world) {
		w.deploy(endpoint("a", direct))
		runs := w.sendInOrder("a", "k", "k", "k", "k")
		require.NoError(w, w.engine().Cancel(w.Context(), operator, runs[1].ID))
		require.Equal(w, runs[:1], runsOf(w.exchange(0)))
		require.NoError(w, w.engine().Cancel(w.Context(), operator, runs[0].ID))
		tickets := w.exchange(0)
		require.Equal(w, runs[2:3], runsOf(tickets))
		require.Equal(w, runs[3:], runsOf(w.exchange(200, tickets...)))
	},
	"a redelivery joins the end of the line, in its own order": func(w *world) {
		w.deploy(endpoint("a"))
		runs := w.sendInOrder("a", "k", "k", "k")
		w.attempt(runs[0], 400)
		w.attempt(runs[1], 400)
		batch := w.batch(w.redeliver(webhook.Filter{}), 10)
		require.Equal(w, []int{0, 2}, []int{len(batch.Runs), batch.Queued})
		for _, want := range []webhook.Run{runs[2], runs[0], runs[1]} {
			claimed := w.claim(100)
			require.Len(w, claimed, 1)
			require.Equal(w, want.ID, claimed[0].ID)
			w.attempt(claimed[0], 200)
		}
	},
	"a whole line ends with its endpoint, or when it has been held too long": func(w *world) {
		w.deploy(endpoint("held"))
		w.create(operator, endpoint("deleted"))
		must(w.engine().Pause(w.Context(), operator, "held", ""))
		deleted, held := w.sendInOrder("deleted", "k", "k", "k"), w.sendInOrder("held", "k", "k", "k")
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), operator, "deleted"))
		require.Empty(w, w.claim(100))
		assert.Equal(w, webhook.Canceled, w.delivery(deleted[2]).Status)
		w.outwaitRetention()
		assert.Equal(w, webhook.Failed, w.delivery(held[2]).Status)
	},
	"producers and workers at once keep each key's order, and strand nothing": func(w *world) {
		const keys, each = 4, 12
		w.deploy(endpoint("a", direct), endpoint("b", direct))
		sent, arrived := make([][]webhook.DeliveryID, keys), map[webhook.DeliveryID]int{}
		w.atOnce(keys+1, func(key int) error {
			if key == keys {
				var underWay []*engine.Ticket
				for random, tries := rand.New(rand.NewPCG(1, 2)), 0; len(arrived) < 2*keys*each || len(underWay) > 0; tries++ {
					if tries > 100_000 {
						return fmt.Errorf("only %d were sent", len(arrived))
					}
					if len(underWay) > 0 {
						n := random.IntN(len(underWay))
						w.record(underWay[n], 200)
						underWay = slices.Delete(underWay, n, n+1)
					}
					for _, ticket := range w.exchange(0) {
						line := func(t *engine.Ticket) string { return t.Run.Endpoint + t.Run.Event }
						if slices.ContainsFunc(underWay, func(other *engine.Ticket) bool { return line(other) == line(ticket) }) {
							return fmt.Errorf("two of %s are under way", line(ticket))
						}
						arrived[ticket.Run.ID], underWay = len(arrived), append(underWay, ticket)
					}
				}
				return nil
			}
			e := webhook.Event{Name: fmt.Sprint("key.", key), Payload: []byte("{}"), OrderingKey: fmt.Sprint(key)}
			for range each / 2 {
				for _, receipt := range must(w.accept(e, e)) {
					sent[key] = append(sent[key], receipt.Deliveries[0].ID)
				}
			}
			return nil
		})
		for _, ids := range sent {
			assert.True(w, slices.IsSortedFunc(ids, func(a, b webhook.DeliveryID) int { return arrived[a] - arrived[b] }))
		}
	},
}
