package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func BenchmarkSQLite(b *testing.B) { runBenchmarks(b, sqliteBackend) }

func runBenchmarks(b *testing.B, on backend) {
	on.processes = 1
	kib := webhook.Event{Name: "agent.status", Payload: []byte(`"` + strings.Repeat("x", 1022) + `"`)}
	b.Run("accept from 32 senders", func(b *testing.B) {
		w := newWorld(b, on)
		w.deploy(endpoint("a"))
		var sent atomic.Int64
		b.ResetTimer()
		w.atOnce(32, func(int) (err error) {
			for err == nil && sent.Add(1) <= int64(b.N) {
				w.pass(time.Microsecond)
				_, err = w.accept(kib)
			}
			return err
		})
		b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
	})
	b.Run("accept batches of 500", func(b *testing.B) {
		w, batch := newWorld(b, on), slices.Repeat([]webhook.Event{kib}, 500)
		w.deploy(endpoint("a"))
		for b.Loop() {
			w.pass(time.Millisecond)
			must(w.accept(batch...))
		}
		b.ReportMetric(float64(500*b.N)/b.Elapsed().Seconds(), "events/s")
	})
	b.Run("claim, admit and record", func(b *testing.B) {
		w := newWorld(b, on)
		w.deploy(endpoint("a"))
		w.send(b.N, "a", webhook.Normal)
		b.ResetTimer()
		for range b.N {
			ticket, _ := w.admit(w.claim(1)[0], 1)
			w.record(ticket, 200)
		}
	})
	b.Run("1,000 types, of which one fails at 10,000 endpoints", func(b *testing.B) { benchmarkTypes(newWorld(b, on), b, 1) })
	b.Run("1,000 types, of which 100 fail at 100 endpoints each", func(b *testing.B) { benchmarkTypes(newWorld(b, on), b, 100) })
	b.Run("a million stored", func(b *testing.B) { benchmarkLog(newWorld(b, on), b) })
}

// benchmarkTypes gives 10,000 customers one of some types each, which they take and then refuse.
func benchmarkTypes(w *world, b *testing.B, used int) {
	const customers, declared = 10_000, 1000
	var endpoints []webhook.Endpoint
	var events []webhook.Event
	for n := range customers {
		e := customer(fmt.Sprint("t", n))
		direct(&e)
		endpoints = append(endpoints, e)
		events = append(events, webhook.Event{Name: fmt.Sprint("type.", n%used), Tenant: e.Tenant, Payload: []byte(oldShape)})
	}
	d := withCustomers(endpoints...)
	d.EventTypes = map[string]policy.EventType{}
	for n := range declared {
		d.EventTypes[fmt.Sprint("type.", n)] = policy.EventType{ExpectEvery: webhook.Day}
	}
	w.apply(d)
	sendAll := func(status int) {
		for batch := range slices.Chunk(events, 500) {
			must(w.accept(batch...))
			for tickets := w.exchange(0); len(tickets) > 0; {
				tickets = w.exchange(status, tickets...)
			}
		}
		w.pass(time.Minute)
	}
	report := func(unit string, work func()) {
		began := time.Now()
		work()
		b.ReportMetric(float64(time.Since(began).Microseconds())/1000, unit)
	}
	sendAll(200)
	w.oversee()
	w.pass(time.Minute)
	report("ms/healthy-look", w.oversee)
	sendAll(400)
	report("ms/first-look", w.oversee)
	looks := 1
	for ; len(w.ofType()) < used; looks++ {
		require.Less(b, looks, 1000, "the types have only %d storms", len(w.ofType()))
		w.pass(time.Second)
		w.oversee()
	}
	b.ReportMetric(float64(looks), "looks")
	w.pass(time.Second)
	report("ms/look-in-storms", w.oversee)
	storm := w.ofType()[0].ID
	report("ms/diagnosis", func() { must(w.engine().Brief(w.Context(), storm)) })
}

func benchmarkLog(w *world, b *testing.B) {
	w.prepareToFill()
	for n := range 20 { // those of the log
		w.create(operator, endpoint(fmt.Sprint("e", n), ofTenant(fmt.Sprint("t", n%4))))
	}
	w.fill(900_000, 100_000)
	if w.options.Path == "" { // as autovacuum has, long before a log is this size
		must(w.raw().ExecContext(b.Context(), "VACUUM ANALYZE"))
	}
	ctx, s := b.Context(), w.engine()
	measure := func(name string, fn func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fn()
			}
		})
	}
	measure("idle poll", func() { require.Empty(b, w.claim(100)) })
	measure("idle sweep", w.sweep)
	measure("backlog", func() { must(s.Backlog(ctx, engine.Scope{})) })
	measure("backlog of an endpoint", func() { must(s.Backlog(ctx, engine.Scope{Endpoint: "e7"})) })
	measure("series of 30 days", func() {
		require.NotEmpty(b, must(s.Series(ctx, engine.Period{Since: epoch.Add(-30 * webhook.Day), Until: epoch}, 6*time.Hour)))
	})
	// Those marked "none" match nothing though each part matches much, so no page fills early.
	for _, page := range []struct {
		name   string
		filter webhook.Filter
	}{
		{"all", webhook.Filter{}},
		{"endpoint", webhook.Filter{Endpoint: "e7"}},
		{"tenant", webhook.Filter{Tenant: "t3"}},
		{"event", webhook.Filter{Event: "event.3"}},
		{"failed", webhook.Filter{Status: webhook.Failed}},
		{"delivered", webhook.Filter{Status: webhook.Delivered}},
		{"critical", webhook.Filter{Priority: webhook.Critical}},
		{"normal", webhook.Filter{Priority: webhook.Normal}},
		{"breached", webhook.Filter{Breached: true}},
		{"incident", webhook.Filter{Incident: 1, Status: webhook.Failed}},
		{"time", webhook.Filter{Since: epoch.Add(-10 * time.Minute), Until: epoch.Add(-9 * time.Minute)}},
		{"endpoint failed", webhook.Filter{Endpoint: "e7", Status: webhook.Failed}},
		{"endpoint breached critical", webhook.Filter{Endpoint: "e7", Breached: true, Priority: webhook.Critical}},
		{"rare ref", webhook.Filter{Refs: webhook.Refs{"order": "1234"}}},
		{"common ref", webhook.Filter{Refs: webhook.Refs{"region": "eu"}}},
		{"common ref failed", webhook.Filter{Refs: webhook.Refs{"region": "eu"}, Status: webhook.Failed}},
		{"two refs", webhook.Filter{Refs: webhook.Refs{"order": "1234", "region": "eu"}}},
		{"none: ref", webhook.Filter{Refs: webhook.Refs{"order": "x"}}},
		{"none: incident", webhook.Filter{Incident: 2}},
		{"none: endpoint event", webhook.Filter{Endpoint: "e7", Event: "event.0"}},
		{"none: endpoint tenant", webhook.Filter{Endpoint: "e7", Tenant: "t2"}},
		{"none: endpoint pending", webhook.Filter{Endpoint: "e7", Status: webhook.Pending}},
		{"none: tenant event", webhook.Filter{Tenant: "t3", Event: "event.0"}},
		{"none: tenant pending", webhook.Filter{Tenant: "t3", Status: webhook.Pending}},
		{"none: tenant canceled", webhook.Filter{Tenant: "t3", Status: webhook.Canceled}},
		{"none: event low", webhook.Filter{Event: "event.3", Priority: webhook.Low}},
		{"none: event pending", webhook.Filter{Event: "event.3", Status: webhook.Pending}},
		{"none: low delivered", webhook.Filter{Priority: webhook.Low, Status: webhook.Delivered}},
		{"none: critical pending", webhook.Filter{Priority: webhook.Critical, Status: webhook.Pending}},
		{"none: breached delivered", webhook.Filter{Breached: true, Status: webhook.Delivered}},
		{"none: breached pending", webhook.Filter{Breached: true, Status: webhook.Pending}},
	} {
		measure("page/"+page.name, func() {
			require.Equal(b, strings.HasPrefix(page.name, "none"), len(must(s.Deliveries(ctx, page.filter, "", 100))) == 0)
		})
	}
}

func (w *world) prepareToFill() {
	w.deploy(endpoint("a"), endpoint("dead"), endpoint("direct", direct))
	w.settle(5, "dead", 500)
	must(w.engine().ForceOpen(w.Context(), operator, "dead"))
}

// fill stores, by SQL, a log of ended deliveries to 20 endpoints of 4 tenants, 1
// in 97 of them failed and each with two refs, then a queue behind the open circuit of the endpoint
// "dead", and 30 days of counts. They are a millisecond apart, up to the epoch.
func (w *world) fill(ended, queued int) {
	id := `printf('%08x-%04x-7000-8000-000000000000', ms / 65536, ms % 65536)`
	if w.options.Path == "" {
		id = `lpad(to_hex(ms / 65536), 8, '0') || '-' || lpad(to_hex(ms % 65536), 4, '0') || '-7000-8000-000000000000'`
	}
	db := w.raw()
	insert := func(count, before int, statement string) {
		must(db.ExecContext(w.Context(), fmt.Sprintf(`WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < %d),
			timed AS (SELECT n, %d + n AS ms FROM numbers) %s`, count, epoch.UnixMilli()-int64(before), statement)))
	}
	into := `INSERT INTO deliveries (id, event_id, accepted_at, round_started_at, turn_at, deadline_at, endpoint, tenant, event,
		priority, status, stage, sla, incident_id) SELECT ` + id + `, ` + id + `, ms * 1000, ms * 1000, ms * 1000, (ms + 86400000) * 1000, `
	insert(ended, ended+queued, into+`'e' || (n % 20), 't' || (n % 4), 'event.' || (n % 6),
		CASE n % 7 WHEN 0 THEN 1 WHEN 1 THEN 2 ELSE 3 END, CASE n % 97 WHEN 0 THEN 'delivery_failed' ELSE 'delivered' END, 'ended',
		CASE n % 97 WHEN 0 THEN 'breached' ELSE 'met' END, CASE n % 97 WHEN 0 THEN 1 ELSE 0 END FROM timed`)
	insert(ended, ended+queued, `INSERT INTO refs SELECT 'order=' || n, `+id+` FROM timed UNION ALL SELECT 'region=eu', `+id+` FROM timed`)
	insert(queued, queued, into+`'dead', '', 'agent.status', 4, 'pending', 'queued', 'open', 0 FROM timed`)
	insert(queued, queued, `INSERT INTO events SELECT `+id+`, `+id+`, '', '', '', '', '', '{}', '', '', FALSE, 0 FROM timed`)
	insert(min(ended, 4*30*24*60), 0, fmt.Sprintf(`INSERT INTO outcomes
		SELECT '*', %d - CAST(n / 4 + 1 AS BIGINT) * 60000000, 1 + n %% 4, 0, 5, 0, 5, 0, 0, 50, 20, '', 5 FROM timed`,
		epoch.Truncate(time.Minute).UnixMicro()))
}

// workOnce takes a delivery through every hot statement, beside what fill stored.
func (w *world) workOnce() {
	require.Empty(w, w.claim(100))
	runs := w.send(2, "a", webhook.High)
	require.Len(w, w.claim(100), 2)
	ticket := w.ticket(runs[0])
	require.True(w, must(w.engine().Renew(w.Context(), ticket)))
	w.record(ticket, 200)
	w.attempt(runs[1], 500)
	w.pass(delivery.LeaseTerm + 20*time.Second)
	w.sweep()
	w.oversee()
	w.attempt(runs[1], 200)
	must(w.engine().Release(w.Context(), operator, "dead"))
	require.NoError(w, w.engine().Unclaim(w.Context(), w.claim(100)[0]))
	must(w.engine().ForceOpen(w.Context(), operator, "dead"))
	w.send(1, "direct", webhook.High)
	w.exchange(500, w.exchange(0)...)
	w.pass(2 * time.Second)
	w.exchange(200, w.exchange(0)...)
	w.send(1, "direct", webhook.High)
	w.putOff(w.exchange(0)...)
	handedOver := w.promotions()[0]
	w.pass(19 * time.Second)
	w.attempt(handedOver, 200)
	w.woken()
	for range w.sendInOrder("a", "k", "k") {
		w.attempt(w.claim(100)[0], 200)
	}
}
