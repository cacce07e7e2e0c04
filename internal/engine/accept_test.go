package engine_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func receiversOf(receipt engine.Receipt) (names []string) {
	for _, delivery := range receipt.Deliveries {
		names = append(names, delivery.Endpoint)
	}
	return names
}

func keyed(key, payload string) webhook.Event {
	return webhook.Event{Name: "agent.status", Payload: []byte(payload), IdempotencyKey: key}
}

func ofTenant(tenant string) func(*webhook.Endpoint) {
	return func(e *webhook.Endpoint) { e.Tenant = tenant }
}

var acceptCases = cases{
	"an event is delivered, in the same bytes each time": func(w *world) {
		w.deploy(endpoint("a"))
		const payload = `{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>"}`
		sent := keyed("", payload)
		sent.TraceParent = "a trace"
		id := must(w.accept(sent))[0].Deliveries[0].ID
		claim := w.claimOn(delivery.ViaWorkflow, webhook.Low, 10, &w.turns)[0]
		require.Equal(w, "a trace", claim.TraceParent)
		for _, status := range []int{500, 200} {
			ticket := w.ticket(claim.Run)
			require.Equal(w, webhook.Outgoing{ID: id, Name: sent.Name, Tenant: sent.Tenant, AcceptedAt: epoch, Payload: []byte(payload)}, ticket.Event)
			w.pass(time.Second)
			w.record(ticket, status)
			w.pass(2 * time.Second)
		}
		require.Equal(w, webhook.Delivered, w.delivery(claim.Run).Status)
		require.Equal(w, payload, string(must(w.engine().Payload(w.Context(), operator, id))))
		require.Equal(w, map[string]int{"accepted": 1, "attempted": 2, "ended": 1}, w.heard)
		require.Empty(w, w.incidents())

		tally, from := engine.Tally{Met: 1, Delivered: 1, Timed: 1, LatencySumMillis: 4000, LatencyMaxMillis: 4000}, epoch.Truncate(time.Hour)
		ofA := engine.Period{Scope: engine.Scope{Endpoint: "a"}, Since: from, Until: w.now()}
		require.Equal(w, []engine.ReportRow{{Endpoint: "a", Priority: webhook.Normal, Tally: tally}}, must(w.engine().Report(w.Context(), ofA)))
		require.Empty(w, must(w.engine().Report(w.Context(), engine.Period{Tenant: "acme", Since: from, Until: w.now()})))
		points := must(w.engine().Series(w.Context(), engine.Period{Since: from, Until: w.now()}, time.Hour))
		require.Equal(w, []engine.Point{{At: from, Priority: webhook.Normal, Tally: tally}}, points)
	},
	"fans out by filter, within a tenant": func(w *world) {
		on := func(events ...string) func(*webhook.Endpoint) { return func(e *webhook.Endpoint) { e.Events = events } }
		w.deploy(endpoint("all"), endpoint("both", on("agent.*", "agent.status")), endpoint("other", on("agent.status.*")), endpoint("theirs", ofTenant("acme")))
		for tenant, want := range map[string][]string{"": {"all", "both"}, "acme": {"theirs"}, "nobody": nil} {
			sent := keyed("one key", "{}")
			sent.Tenant = tenant
			require.Equal(w, want, receiversOf(must(w.accept(sent))[0]))
		}
		w.rejected(webhook.NotFound, errOf(w.accept(event("theirs", webhook.Low))))
		_, _, err := w.engine().Delivery(w.Context(), webhook.Caller{Tenant: "acme"}, w.send(1, "other", webhook.Low)[0].ID)
		w.rejected(webhook.NotFound, err)
	},
	"20 at once with one key are one event": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		var receipts [20][]engine.Receipt
		w.atOnce(20, func(i int) (err error) {
			receipts[i], err = w.accept(keyed("k", `{"n": 1}`))
			return err
		})
		for _, receipt := range receipts {
			require.Equal(w, receipts[0][0].Deliveries, receipt[0].Deliveries)
		}
		require.Equal(w, 2, w.rows("deliveries"))
		require.Equal(w, 1, w.heard["accepted"])
		require.True(w, must(w.accept(keyed("k", `{"n":1}`)))[0].Duplicate)
		w.rejected(webhook.Conflict, errOf(w.accept(keyed("k", `{"n":2}`))))
	},
	"a key repeats within a batch": func(w *world) {
		w.deploy(endpoint("a"))
		receipts := must(w.accept(keyed("k", "1"), keyed("", "2"), keyed("k", "1")))
		require.Equal(w, engine.Receipt{Deliveries: receipts[0].Deliveries, Duplicate: true}, receipts[2])
		require.Equal(w, 2, w.rows("deliveries"))
	},
	"a batch is all or nothing": func(w *world) {
		w.deploy(endpoint("a"))
		for _, bad := range []webhook.Event{keyed("k", "2"), keyed("", "{"), event("missing", webhook.Low)} {
			var blamed *engine.EventError
			require.ErrorAs(w, errOf(w.accept(keyed("k", "1"), keyed("k", "1"), bad)), &blamed)
			require.Equal(w, 2, blamed.Index)
		}
		require.Zero(w, w.rows("events")+w.rows("deliveries"))
		require.Empty(w, w.heard)
	},
	"a write that fails takes none of its neighbours with it": func(w *world) {
		w.deploy(endpoint("a"))
		w.atOnce(90, func(i int) error {
			if i%3 != 0 {
				return errOf(w.accept(keyed("", "1")))
			}
			w.rejected(webhook.NotFound, errOf(w.accept(keyed("undone", "1"), event("missing", webhook.Low))))
			return nil
		})
		require.Equal(w, []int{60, 60, 60}, []int{w.rows("events"), w.rows("deliveries"), w.heard["accepted"]})
	},
	"the ceiling sheds low priority first": func(w *world) {
		d := document(endpoint("a"))
		d.MaxBacklog = 10
		w.apply(d)
		runs := w.send(5, "a", webhook.Low)
		w.pass(time.Second)
		w.rejected(webhook.Overloaded, errOf(w.accept(event("a", webhook.Low))))
		w.send(5, "a", webhook.Critical)
		w.pass(time.Second)
		w.rejected(webhook.Overloaded, errOf(w.accept(event("a", webhook.Critical))))
		require.Equal(w, engine.Backlog{Priority: webhook.Low, Pending: 5, OldestSince: epoch}, must(w.engine().Backlog(w.Context(), engine.Scope{Endpoint: "a"}))[3])
		w.attempt(runs[0], 200)
		w.pass(time.Second)
		w.send(1, "a", webhook.Critical)
	},
	"the log filters and pages": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		good, between := w.settle(3, "a", 200), w.now()
		bad, waiting := w.settle(2, "b", 400), w.send(2, "a", webhook.Normal)
		for filter, want := range map[*webhook.Filter][]webhook.Run{
			{}:                            slices.Concat(good, bad, waiting),
			{Endpoint: "b"}:               bad,
			{Status: webhook.Delivered}:   good,
			{Status: webhook.Pending}:     waiting,
			{Priority: webhook.Normal}:    waiting,
			{Breached: true, Incident: 1}: bad,
			{Until: between}:              good,
			{Tenant: "acme"}:              nil,
			{Event: "agent.status", Priority: webhook.Low, Since: between}: bad,
		} {
			var before webhook.DeliveryID
			for _, run := range slices.Backward(want) {
				before = must(w.engine().Deliveries(w.Context(), *filter, before, 1))[0].ID
				require.Equal(w, run.ID, before, "%+v", filter)
			}
			require.Empty(w, must(w.engine().Deliveries(w.Context(), *filter, before, 1)), "%+v", filter)
		}
	},
}
