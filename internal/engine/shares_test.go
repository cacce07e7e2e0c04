package engine_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// neighbours gives rival one endpoint, and acme n.
func neighbours(n int) policy.Document {
	endpoints := []webhook.Endpoint{endpoint("rival", of("rival"), capped(1000))}
	for i := range n {
		endpoints = append(endpoints, endpoint(fmt.Sprint("acme", i), of("acme"), capped(1000)))
	}
	return document(endpoints...)
}

// claimMany claims as a starter does, a few at a time.
func (w *world) claimMany(times int) (runs []webhook.Run) {
	for range times {
		runs = append(runs, w.claim(8)...)
	}
	return runs
}

// shareCases are about each tenant's share of the backlog and of the capacity.
var shareCases = cases{
	"the tenant that holds the most is refused first": func(w *world) {
		d := neighbours(1)
		d.MaxBacklog = 100
		w.apply(d)
		for _, priority := range slices.Backward(webhook.Priorities[:]) {
			for errOf(w.accept(eventOf("acme", "acme0", priority))) == nil {
				w.pass(time.Second)
			}
		}
		require.Equal(w, 90, w.rows("deliveries"))
		for _, priority := range slices.Backward(webhook.Priorities[:]) {
			w.pass(time.Second)
			require.NoError(w, errOf(w.accept(eventOf("rival", "rival", priority))), priority)
		}
		w.rejected(webhook.Overloaded, errOf(w.accept(eventOf("acme", "acme0", webhook.Critical))))
	},
	"a tenant's limits are its own": func(w *world) {
		d := neighbours(1)
		d.Endpoints = append(d.Endpoints, endpoint("zz-ours"))
		d.TenantLimits = policy.TenantLimits{
			LimitSettings: policy.LimitSettings{MaxBacklog: new(3), MaxEndpoints: new(3), MaxPriority: webhook.High},
			Tenants:       map[string]policy.LimitSettings{"rival": {RateLimit: 10}},
		}
		w.apply(d)
		w.rejected(webhook.NotPermitted, errOf(w.accept(eventOf("acme", "acme0", webhook.Critical))))
		held := w.sendAs("acme", 3, "acme0", webhook.High)
		w.pass(time.Minute)
		w.rejected(webhook.Overloaded, errOf(w.accept(eventOf("acme", "acme0", webhook.High))))
		w.attempt(held[0], 200)
		w.pass(time.Minute)
		w.sendAs("acme", 1, "acme0", webhook.High)
		w.send(10, "zz-ours", webhook.Critical)

		w.sendAs("rival", 50, "rival", webhook.Critical) // five seconds' worth
		w.pass(3 * time.Second)
		w.rejected(webhook.Overloaded, errOf(w.accept(eventOf("rival", "rival", webhook.Critical))))
		w.pass(time.Minute)
		var accepted, created atomic.Int64
		w.atOnce(30, func(n int) error {
			if errOf(w.accept(eventOf("rival", "rival", webhook.Low))) == nil {
				accepted.Add(1)
			}
			if errOf(w.engine().CreateEndpoint(w.Context(), acme, endpoint(fmt.Sprint("acme.", n), of("acme")), engine.Edit{})) == nil {
				created.Add(1)
			}
			return nil
		})
		require.EqualValues(w, 10, accepted.Load(), "a second's worth, across processes")
		require.EqualValues(w, 2, created.Load())
	},
	"a rate limit that is raised pays for the last batch at the new rate": func(w *world) {
		d := neighbours(1)
		d.TenantLimits.RateLimit = 0.01
		w.apply(d)
		w.sendAs("acme", 500, "acme0", webhook.Low)
		d.TenantLimits.RateLimit = 100
		w.apply(d)
		require.ErrorContains(w, errOf(w.accept(eventOf("acme", "acme0", webhook.Low))), "again in 4s")
		w.pass(4 * time.Second)
		w.sendAs("acme", 1, "acme0", webhook.Low)
	},
	"redeliveries keep within a tenant's backlog": func(w *world) {
		d := neighbours(1)
		w.apply(d)
		w.answerAll(w.sendAs("acme", 9, "acme0", webhook.Low), 422)
		d.TenantLimits.MaxBacklog = new(5)
		w.apply(d)
		w.pass(time.Minute)
		first, second := w.redeliver(webhook.Filter{}), w.redeliver(webhook.Filter{})
		runs := append(w.batch(first, 3).Runs, w.batch(second, 3).Runs...)
		require.Len(w, runs, 5)
		require.Equal(w, webhook.RedeliveryRunning, w.batch(second, 4).State)
		w.answerAll(runs, 200)
		w.pass(time.Minute)
		require.Len(w, w.batch(first, 20).Runs, 4)
	},
	"canceling by filter ends only what matches": func(w *world) {
		w.apply(neighbours(2))
		w.attempt(w.sendAs("acme", 1, "acme0", webhook.Low)[0], 200)
		for range 3 {
			w.sendAs("acme", 200, "acme0", webhook.Low)
		}
		w.sendAs("acme", 2, "acme1", webhook.High)
		w.sendAs("rival", 3, "rival", webhook.Low)
		cancel := func(dryRun bool) []int {
			canceled, left, err := w.engine().CancelMatching(w.Context(), acme, webhook.Filter{Priority: webhook.Low}, dryRun)
			require.NoError(w, err)
			return []int{canceled, left}
		}
		require.Equal(w, []int{0, 600}, cancel(true))
		require.Equal(w, []int{600, 0}, cancel(false))
		require.Equal(w, map[string]int{"acme1": 2, "rival": 3}, countByEndpoint(w.claim(100)))
	},
	"many endpoints buy no more turns": func(w *world) {
		w.apply(neighbours(200))
		must(w.accept(eventOf("acme", "", webhook.Normal)))
		w.sendAs("rival", 100, "rival", webhook.Normal)
		counts := countByEndpoint(w.claimMany(10))
		require.Equal(w, 40, counts["rival"])
		require.Len(w, counts, 41, "each of acme's turns goes to another endpoint")
	},
	"a higher priority buys no more than half": func(w *world) {
		w.apply(neighbours(1))
		w.sendAs("acme", 200, "acme0", webhook.Critical)
		w.sendAs("rival", 100, "rival", webhook.Low)
		const lead = 4
		counts := countByEndpoint(w.claimMany(10))
		require.InDelta(w, counts["rival"], counts["acme0"], lead)
		require.Equal(w, 80, counts["rival"]+counts["acme0"])
		require.Less(w, len(w.claimOn(delivery.ViaWorkflow, webhook.Critical, 16, &w.turns)), lead, "nor do the slots that are kept for it")
	},
	"receivers that hang get no more than half": func(w *world) {
		d := neighbours(30)
		d.Endpoints = append(d.Endpoints, endpoint("zz-healthy", of("acme"), capped(1000)))
		w.apply(d)
		for i := range 30 {
			if ticket := w.ticket(w.sendAs("acme", 5, fmt.Sprint("acme", i), webhook.Normal)[0]); i%2 == 0 {
				must(w.engine().Record(w.Context(), ticket, webhook.Result{Kind: webhook.FirstByteTimeout}))
			}
		}
		w.pass(2 * time.Second)
		w.sendAs("acme", 100, "zz-healthy", webhook.Normal)
		require.Equal(w, 20, countByEndpoint(w.claimMany(5))["zz-healthy"])
	},
	"a crowd of requests that hang grows no further": func(w *world) {
		w.apply(neighbours(2))
		slow := map[string][]*engine.Ticket{}
		for name, tenant := range map[string]string{"acme0": "acme", "rival": "rival"} {
			slow[name] = w.rush(w.sendAs(tenant, 200, name, webhook.Normal)[:10])
		}
		w.pass(2 * time.Second)
		require.Equal(w, map[string]int{"acme0": 60, "rival": 60}, countByEndpoint(w.claim(120)), "a few hold nothing back")
		w.rush(w.sendAs("acme", 120, "acme1", webhook.Low))
		w.pass(2 * time.Second)
		require.Equal(w, map[string]int{"rival": 10}, countByEndpoint(w.claim(10)), "another tenant's may be only slow")
		w.record(slow["rival"][0], 503)
		require.Empty(w, w.claim(10), "but not once it fails")
		w.record(slow["acme0"][0], 200)
		require.Equal(w, map[string]int{"acme0": 10}, countByEndpoint(w.claim(10)), "one that answers goes on")
	},
	"it takes three tenants' crowds to hold back an endpoint that has not failed": func(w *world) {
		w.deploy(endpoint("rival", of("rival")), endpoint("a", of("a"), capped(1000)), endpoint("b", of("b"), capped(1000)), endpoint("c", of("c"), capped(1000)))
		w.rush(w.sendAs("rival", 10, "rival", webhook.Normal)[:1])
		for _, tenant := range []string{"a", "b", "c"} {
			w.rush(w.sendAs(tenant, 400, tenant, webhook.Low))
			w.pass(2 * time.Second)
			require.Equal(w, tenant == "c", len(w.claim(1)) == 0, tenant)
		}
	},
	"a redelivery waits for its turn while another tenant does": func(w *world) {
		w.apply(neighbours(1))
		for _, run := range w.sendAs("acme", 4, "acme0", webhook.Low) {
			w.attempt(run, 422)
		}
		w.pass(time.Second)
		id := w.redeliver(webhook.Filter{})
		require.Len(w, w.batch(id, 2).Runs, 2)
		w.sendAs("rival", 2, "rival", webhook.Low)
		batch := w.batch(id, 4)
		require.Equal(w, []int{0, 2, 4}, []int{len(batch.Runs), batch.Queued, batch.Started})
		require.Equal(w, map[string]int{"acme0": 2, "rival": 2}, countByEndpoint(w.claim(10)))
	},
}
