package engine_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/rig"
)

var largest = rig.Noise(webhook.MaxPayloadBytes)

// sendLargest sends one event of 1 MiB, to an endpoint or to all.
func (w *world) sendLargest(to string, priority webhook.Priority) (runs []webhook.Run) {
	large := event(to, priority)
	large.Payload = []byte(largest)
	for _, d := range must(w.accept(large))[0].Deliveries {
		runs = append(runs, webhook.Run{ID: d.ID, Round: 1, Endpoint: d.Endpoint})
	}
	return runs
}

// sizeCases use one process's handle, since memory is each process's own.
var sizeCases = cases{
	"a payload is stored smaller, and is sent as it came": func(w *world) {
		w.deploy(endpoint("a"))
		repeated := func(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }
		payloads := []string{`1`, repeated(255), repeated(256), rig.Noise(256), repeated(32 << 10), repeated(32<<10 + 1), rig.Noise(50_000), repeated(1 << 20)}
		for _, payload := range payloads {
			sent := event("a", webhook.Low)
			sent.Payload = []byte(payload)
			run := w.sendEach(sent)[0]
			first := must(w.engine().Admit(w.Context(), engine.Request{Run: run, Number: 1}))
			require.Equal(w, len(payload) > 32<<10, first.Large != nil, "its own size says whether it needs room in memory")
			if first.Large == nil {
				require.Equal(w, payload, string(first.Ticket.Event.Payload))
				continue
			}
			require.Equal(w, len(payload), first.Large.Size)
			require.Equal(w, payload, string(must(w.engine().LoadPayload(w.Context(), *first.Large))))
		}
		require.Equal(w, 2, w.rows(`events WHERE plain_size = 0`))
		require.Equal(w, 4, w.rows(`events WHERE length(content) * 8 < plain_size`))
	},

	"an event's deliveries share one copy of a large payload": func(w *world) {
		w.handles = w.handles[:1]
		w.deploy(endpoint("a"), endpoint("b"))
		runs := w.sendLargest("", webhook.Low)
		first, second := w.ticket(runs[0]), w.ticket(runs[1])
		require.Equal(w, largest, string(second.Event.Payload))
		require.Same(w, &first.Event.Payload[0], &second.Event.Payload[0])
	},
	"large payloads wait for room, and spend nothing meanwhile": func(w *world) {
		w.handles = w.handles[:1]
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.MaxInFlight = 100 }), endpoint("b"))
		var tickets []*engine.Ticket
		for range 24 {
			tickets = append(tickets, w.ticket(w.sendLargest("a", webhook.Low)[0]))
		}
		waiting := w.sendLargest("a", webhook.Low)[0]
		briefly, cancel := context.WithTimeout(w.Context(), 300*time.Millisecond)
		defer cancel()
		_, err := w.gate().Admit(briefly, engine.Request{Run: waiting, Number: 1})
		require.ErrorIs(w, err, context.DeadlineExceeded)
		require.Empty(w, w.kinds(waiting))

		w.ticket(w.send(1, "a", webhook.Low)[0])
		w.ticket(w.sendLargest("a", webhook.Critical)[0]).Sent()
		w.ticket(w.sendLargest("b", webhook.Low)[0]).Sent()
		tickets[0].Sent()
		require.Equal(w, 1, w.attempt(waiting, 200).Spent)
	},
	"a family of events is found by its prefix": func(w *world) {
		w.deploy(endpoint("a"))
		for _, name := range []string{"order.paid", "order.item.added", "order", "orders.paid", "order/x", "Order.paid"} {
			must(w.accept(webhook.Event{Name: name, Payload: []byte("1")}))
			w.pass(time.Second)
		}
		for filter, want := range map[string]int{"order.*": 2, "order.item.*": 1, "order": 1, "*": 6, "or_er.*": 0} {
			require.Len(w, must(w.engine().Deliveries(w.Context(), webhook.Filter{Event: filter}, "", 10)), want, filter)
		}
		var names []string
		for before := webhook.DeliveryID(""); len(names) < 2; {
			page := must(w.engine().Deliveries(w.Context(), webhook.Filter{Event: "order.*"}, before, 1))
			names, before = append(names, page[0].Event), page[0].ID
		}
		require.Equal(w, []string{"order.item.added", "order.paid"}, names, "a page at a time, the newest first")
	},
	"an event that goes nowhere is told why": func(w *world) {
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.Tenant, e.Events = "acme", []string{"order.*"} }))
		for sent, want := range map[[2]string]string{
			{"acme", "order.paid"}: "^$",
			{"acne", "order.paid"}: `^there is no endpoint of the tenant "acne"`,
			{"", "order.paid"}:     "^there is no endpoint without a tenant",
			{"acme", "odrer.paid"}: `^no endpoint subscribes to "odrer.paid"`,
		} {
			require.Regexp(w, want, must(w.accept(webhook.Event{Tenant: sent[0], Name: sent[1], Payload: []byte("1")}))[0].Warning)
		}
	},
}

func TestPruningShrinksTheFile(t *testing.T) {
	for _, fromBefore := range []bool{false, true} {
		w := newWorld(t, sqliteBackend)
		w.deploy(endpoint("a"))
		for range 20 {
			w.attempt(w.sendLargest("a", webhook.Low)[0], 200)
		}
		if fromBefore { // as store schema 1 made its files
			must(w.raw().ExecContext(t.Context(), `PRAGMA auto_vacuum = NONE; VACUUM`))
			w.handles[0] = w.open(w.options)
		}
		must(w.raw().ExecContext(t.Context(), `PRAGMA wal_checkpoint`))
		require.Greater(t, must(os.Stat(w.options.Path)).Size(), int64(15<<20))

		w.pass(31 * webhook.Day)
		kept := w.send(1, "a", webhook.Low)[0]
		require.Equal(t, 20, must(w.engine().Prune(t.Context(), func() {})))
		require.Less(t, must(os.Stat(w.options.Path)).Size(), int64(1<<20))
		require.Equal(t, webhook.Delivered, w.attempt(kept, 200).Status)
	}
}
