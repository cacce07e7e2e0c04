//go:build integration

package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/pgtest"
)

func postgresBackend(server *pgtest.Server) backend {
	return backend{"postgres", 3, func(tb testing.TB) engine.Options {
		return engine.Options{DatabaseURL: webhook.Secret(server.URL(tb))}
	}}
}

func TestPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	on := postgresBackend(server)
	fresh := on.fresh
	// The store runs a deadlocked transaction again, which would hide a wrong order of locks.
	on.fresh = func(tb testing.TB) engine.Options {
		options := fresh(tb)
		tb.Cleanup(func() {
			conn := must(pgx.Connect(context.Background(), options.DatabaseURL.Reveal()))
			defer func() { _ = conn.Close(context.Background()) }()
			var deadlocks int
			require.NoError(tb, conn.QueryRow(context.Background(), `SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()`).Scan(&deadlocks))
			require.Zero(tb, deadlocks, "deadlocks; PostgreSQL said:\n%s", server.Log(tb))
		})
		return options
	}
	runSuite(t, on)
}

func TestPostgreSQLBehindPgBouncer(t *testing.T) {
	server := pgtest.Start(t)
	for _, mode := range []string{"transaction", "session"} {
		t.Run(mode, func(t *testing.T) {
			pooler := pgtest.StartPgBouncer(t, server.Address(), mode)
			on := backend{mode, 3, func(tb testing.TB) engine.Options {
				return engine.Options{DatabaseURL: webhook.Secret(strings.Replace(server.URL(tb), server.Address(), pooler.Address(), 1) + "&pooler=true")}
			}}
			if mode == "transaction" { // which allows a session the least
				t.Run("suite", func(t *testing.T) { runSuite(t, on, "open", "accept", "gate", "direct", "order") })
			}
			on.processes = 0
			unsaid := on.fresh(t)
			unsaid.DatabaseURL = webhook.Secret(strings.TrimSuffix(unsaid.DatabaseURL.Reveal(), "&pooler=true"))
			require.ErrorContains(t, errOf(engine.Open(t.Context(), unsaid)), "add pooler=true")

			w := newWorld(t, on)
			w.handles = make([]*engine.Engine, 3)
			w.atOnce(3, func(i int) error { w.handles[i] = w.open(w.options); return nil })
			w.deploy(endpoint("a"))
			require.Equal(t, webhook.Delivered, w.delivery(w.settle(1, "a", 200)[0]).Status)
			require.Equal(t, "off 5s", must(w.engine().ReadText(t.Context(),
				`SELECT current_setting('enable_seqscan') || ' ' || current_setting('idle_in_transaction_session_timeout')`)))

			other := must(pgx.Connect(t.Context(), w.plainURL()+"&default_query_exec_mode=simple_protocol"))
			defer func() { _ = other.Close(t.Context()) }()
			var leftBehind string
			require.NoError(t, other.QueryRow(t.Context(), `SELECT current_setting('enable_seqscan') || (SELECT count(*) FROM pg_prepared_statements)`).Scan(&leftBehind))
			require.Equal(t, "on0", leftBehind, "the pooler's other clients get a clean session")
		})
	}
}

func TestPostgreSQLDropsConnectionsThatTurnReadOnly(t *testing.T) {
	on := postgresBackend(pgtest.Start(t))
	on.processes = 1
	w := newWorld(t, on)
	w.atOnce(20, func(int) error { return w.engine().CheckWritable(t.Context()) })
	w.atOnce(20, func(int) error {
		return errOf(w.engine().ReadText(t.Context(), `SELECT set_config('default_transaction_read_only', 'on', FALSE) FROM pg_sleep(0.1)`))
	})
	w.atOnce(20, func(int) error { return w.engine().CheckWritable(t.Context()) })
}

// Wakeups are locked by subject, so the storm's comes before these endpoints'. A batch
// comes to the storm's one member last, and must hold no other wakeup while it waits.
func TestPostgreSQLLocksWakeupsInOneOrder(t *testing.T) {
	w := newWorld(t, postgresBackend(pgtest.Start(t)))
	names := []string{"v", "w", "x", "y", "z"}
	var endpoints []webhook.Endpoint
	for _, name := range names {
		endpoints = append(endpoints, endpoint(name))
	}
	w.deploy(endpoints...)
	for _, name := range names { // the last makes the storm
		w.settle(1, name, 403)
	}
	id := w.redeliver(webhook.Filter{})

	other := must(w.raw().BeginTx(t.Context(), nil))
	must(other.ExecContext(t.Context(), `SELECT FROM wakeups WHERE subject = 'storm:5' FOR UPDATE`))
	taken := make(chan error, 1)
	go func() { taken <- errOf(w.engine().TakeBatch(t.Context(), id, 100)) }()
	require.Eventually(t, func() bool { return w.rows(`pg_locks WHERE NOT granted`) == 1 }, time.Minute, 50*time.Millisecond)
	require.NoError(t, errOf(other.ExecContext(t.Context(), `SELECT FROM wakeups FOR UPDATE NOWAIT`)))
	require.NoError(t, other.Commit())
	require.NoError(t, <-taken)
}

func BenchmarkPostgreSQL(b *testing.B) { runBenchmarks(b, postgresBackend(pgtest.Start(b))) }

// A connection keeps the plans that it made for small tables until the next
// ANALYZE, and an outage fills the queue faster than that comes.
func TestPostgreSQLPlansSurviveGrowth(t *testing.T) {
	server := pgtest.Start(t)
	on := postgresBackend(server)
	on.processes = 1
	for name, statistics := range map[string]struct{ before, after string }{
		"none":      {"SELECT", "SELECT"},
		"of little": {"VACUUM ANALYZE", "SELECT"},
		"fresh":     {"SELECT", "ANALYZE"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, on)
			db := w.raw()
			must(db.ExecContext(t.Context(), `ALTER TABLE deliveries SET (autovacuum_enabled = off)`))
			w.prepareToFill()
			w.send(1, "dead", webhook.Low)
			must(db.ExecContext(t.Context(), statistics.before))
			for range 8 {
				w.workOnce()
			}
			w.fill(20_000, 20_000)
			must(db.ExecContext(t.Context(), statistics.after))
			for range 8 {
				w.workOnce()
			}
			require.NoError(t, w.engine().Close()) // a connection reports its counts as it ends
			require.Eventually(t, func() bool {
				return w.rows(`pg_stat_user_tables WHERE relname = 'deliveries' AND n_tup_upd >= 16 * 12`) == 1
			}, time.Minute, 50*time.Millisecond)

			var reads string
			require.NoError(t, db.QueryRowContext(t.Context(), `SELECT coalesce(string_agg(what || ': ' || rows, ', '), '') FROM (
				SELECT 'sequential scans' AS what, seq_tup_read AS rows FROM pg_stat_user_tables WHERE relname = 'deliveries'
				UNION ALL SELECT indexrelname, idx_tup_read
					- CASE WHEN indexrelname = 'deliveries_queued' THEN 8 * 20000 ELSE 0 END -- counted at each look, for the forecast
				FROM pg_stat_user_indexes
					WHERE relname = 'deliveries' AND indexrelname <> 'deliveries_undelivered' -- counted for the backlog's ceiling
			) reads WHERE rows >= 20000`).Scan(&reads))
			require.Empty(t, reads)
		})
	}
}

// Every alert's diagnosis reads these, so one that walks the log starves the database just as trouble begins.
func TestPostgreSQLSamplesNeverWalkTheLog(t *testing.T) {
	const logged = 100_000
	on := postgresBackend(pgtest.Start(t))
	on.processes = 1
	w := newWorld(t, on)
	db := w.raw()
	must(db.ExecContext(t.Context(), `ALTER TABLE deliveries SET (autovacuum_enabled = off); ALTER TABLE attempts SET (autovacuum_enabled = off)`))
	opened := must(store.Open(t.Context(), store.Options{DatabaseURL: w.options.DatabaseURL, Key: w.options.Key}))
	since := epoch.Add(-time.Hour)
	sample := func() (requests int) {
		read := opened.Read(t.Context())
		must(read.Taken("e1", "t1", "event.1", epoch, 3))
		must(read.Refused("e1", "event.1", since, epoch, 3))
		return len(must(read.Requests("", since, epoch)))
	}
	for range 8 { // after which the plans for empty tables are kept
		require.Zero(t, sample())
	}
	w.fill(logged, 1)
	must(db.ExecContext(t.Context(), `INSERT INTO attempts (delivery_id, endpoint, request, round, number, probe, started_at, duration_ns,
			kind, status_code, detail, response, truncated)
		SELECT id, endpoint, 1, 1, 1, FALSE, accepted_at, 0, 'server_error', 500, '', '', FALSE FROM deliveries`))
	walked := func() (rows int) {
		require.NoError(t, db.QueryRowContext(t.Context(), `SELECT sum(idx_tup_read) FROM pg_stat_user_indexes
			WHERE relname IN ('attempts', 'deliveries')`).Scan(&rows))
		return rows
	}

	require.Equal(t, 1000, sample())
	require.NoError(t, opened.Close()) // a connection reports its counts as it ends
	require.Eventually(t, func() bool { return walked() >= 2000 }, time.Minute, 50*time.Millisecond)
	require.Less(t, walked(), logged/2)
}

func TestPostgreSQLReadsOneQueueWithoutWalkingAnother(t *testing.T) {
	on := postgresBackend(pgtest.Start(t))
	on.processes = 1
	w := newWorld(t, on)
	db := w.raw()
	must(db.ExecContext(t.Context(), `ALTER TABLE deliveries SET (autovacuum_enabled = off)`))
	w.fill(1, 180_000) // with far fewer, the planner happens to choose well
	pagesRead := func() (pages int) {
		require.NoError(t, db.QueryRowContext(t.Context(), `SELECT idx_blks_hit + idx_blks_read FROM pg_statio_user_indexes
			WHERE indexrelname = 'deliveries_queued'`).Scan(&pages))
		return pages
	}
	require.Eventually(t, func() bool { return pagesRead() > 0 }, time.Minute, 50*time.Millisecond)
	toFill := pagesRead()

	opened := must(store.Open(t.Context(), store.Options{DatabaseURL: w.options.DatabaseURL, Key: w.options.Key}))
	read := opened.Read(t.Context())
	require.Zero(t, must(read.CountPendingAt("other", "")))
	require.Empty(t, must(read.Queued(store.Queue{Endpoint: "other", Priority: webhook.Low}, 10)))
	require.False(t, must(read.AnyQueued("other", "")))
	require.False(t, must(read.AnyWaiting("other", "")))
	require.False(t, must(read.AnyWaitingSince("other", "", webhook.Low, epoch)))
	require.NoError(t, opened.Close()) // a connection reports its counts as it ends

	require.Eventually(t, func() bool { return pagesRead() > toFill }, time.Minute, 50*time.Millisecond)
	require.Less(t, pagesRead()-toFill, 200)
}

// Statistics that say "every subscription is alike" make a walk of them all look no dearer than a lookup.
func TestPostgreSQLPlansSurviveEndpointsThatAreAlike(t *testing.T) {
	const copies = 20_000
	on := postgresBackend(pgtest.Start(t))
	on.processes = 1
	for name, each := range map[string]struct{ tenant, pattern string }{
		"in both":    {`'acme'`, `'bulk'`},
		"in tenant":  {`'acme'`, `'bulk' || n`},
		"in pattern": {`'acme' || n`, `'bulk'`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, on)
			w.prepareToFill()
			w.send(20, "dead", webhook.Low)
			db := w.raw()
			must(db.ExecContext(t.Context(), fmt.Sprintf(`
				INSERT INTO endpoints SELECT copy.* FROM endpoints e, generate_series(1, %[1]d) n,
					jsonb_populate_record(e, jsonb_build_object('name', 'copy' || n, 'tenant', %[2]s)) copy WHERE e.name = 'a';
				INSERT INTO subscriptions SELECT %[2]s, %[3]s, 'copy' || n FROM generate_series(1, %[1]d) n;
				SET LOCAL default_statistics_target = 1; -- a sample that misses the few others, as one of a larger table does
				ANALYZE`, copies, each.tenant, each.pattern)))
			for range 8 {
				w.workOnce()
				must(w.accept(webhook.Event{Name: "unheard", Tenant: "acme", Payload: []byte(`{}`), Priority: webhook.Low}))
			}
			require.NoError(t, w.engine().Close()) // a connection reports its counts as it ends
			require.Eventually(t, func() bool {
				var sessions int
				err := db.QueryRowContext(t.Context(), `SELECT numbackends FROM pg_stat_database WHERE datname = current_database()`).Scan(&sessions)
				return err == nil && sessions == 1
			}, time.Minute, 50*time.Millisecond)

			var reads string
			require.NoError(t, db.QueryRowContext(t.Context(), `SELECT coalesce(string_agg(what || ': ' || rows, ', '), '') FROM (
				SELECT relname, relname AS what, seq_tup_read AS rows FROM pg_stat_user_tables
				UNION ALL SELECT relname, indexrelname, idx_tup_read FROM pg_stat_user_indexes
			) reads WHERE relname IN ('endpoints', 'subscriptions') AND rows >= $1`, copies).Scan(&reads))
			require.Empty(t, reads)
		})
	}
}

func TestPostgreSQLMigratesOnceAndSurvivesARestart(t *testing.T) {
	server := pgtest.Start(t)
	on := postgresBackend(server)
	on.processes = 0
	w := newWorld(t, on)
	w.handles = make([]*engine.Engine, 3)
	w.atOnce(3, func(i int) error { w.handles[i] = w.open(w.options); return nil })
	w.deploy(endpoint("a"))
	runs := w.send(1, "a", webhook.Low)

	server.Stop(t)
	require.Error(t, errOf(w.accept(event("a", webhook.Low))))
	server.Start(t)
	for _, s := range w.handles {
		require.Eventually(t, func() bool { return s.CheckWritable(t.Context()) == nil }, time.Minute, 10*time.Millisecond)
	}
	require.Equal(t, runs, w.claim(10))
}

func TestAMigrationWinsADeadlockWithAnOldProcess(t *testing.T) {
	options := postgresBackend(pgtest.Start(t)).fresh(t)
	open := func() error {
		opened, err := store.Open(t.Context(), store.Options{DatabaseURL: options.DatabaseURL, Key: "a key that is long enough to seal secrets"})
		if err != nil {
			return err
		}
		return opened.Close()
	}
	require.NoError(t, open())
	old := must(pgx.Connect(t.Context(), options.DatabaseURL.Reveal()))
	defer func() { _ = old.Close(context.Background()) }()
	must(old.Exec(t.Context(), `ALTER TABLE timeline DROP COLUMN refusal; ALTER TABLE revisions DROP COLUMN at_start;
		DROP TABLE shapes, keyed_calls; DROP INDEX refs_by_value; ALTER TABLE attempts DROP COLUMN shape_id, DROP COLUMN signed_at;
		ALTER TABLE endpoints DROP COLUMN shape_id, DROP COLUMN named_at;
		ALTER TABLE tokens DROP narrowing, DROP used_at, DROP used_from; ALTER TABLE sessions DROP narrowing, DROP member_of, DROP parent_hash;
		ALTER TABLE tenants DROP return_url;
		ALTER TABLE audit DROP address, DROP kind, DROP subject, DROP endpoint, DROP tenant, DROP by_tenant, DROP concerns_tenant, DROP changes;
		ALTER TABLE endpoints DROP watch, DROP suspect_since; ALTER TABLE incidents DROP event, DROP highest; ALTER TABLE attempts DROP process;
		ALTER TABLE changes DROP alters; ALTER TABLE outcomes DROP timed; DROP TABLE expectations;
		ALTER TABLE events DROP plain_size; ALTER TABLE events RENAME content TO payload;
		DELETE FROM schema_versions WHERE version_id >= 9`))

	// Migration 9 takes the timeline, and then the revisions.
	must(old.Exec(t.Context(), `BEGIN; SELECT FROM revisions`))
	migrated := make(chan error, 1)
	go func() { migrated <- open() }()
	require.Eventually(t, func() (waits bool) {
		return old.QueryRow(t.Context(), `SELECT count(*) > 0 FROM pg_locks WHERE NOT granted`).Scan(&waits) == nil && waits
	}, time.Minute, 10*time.Millisecond)
	require.ErrorContains(t, errOf(old.Exec(t.Context(), `SELECT FROM timeline`)), "canceling statement")
	require.NoError(t, <-migrated)
}

func TestAProcessWithAWrongClockGoesByPostgreSQLs(t *testing.T) {
	w := newWorld(t, postgresBackend(pgtest.Start(t)))
	w.deploy(endpoint("crm"))
	for _, skew := range []time.Duration{time.Minute, -time.Minute} {
		options := w.options
		options.Now = func() time.Time { return time.Now().Add(skew) }
		skewed, before := w.open(options), time.Now()
		require.NoError(t, skewed.SetClock(t.Context()))
		receipts := must(skewed.Accept(t.Context(), []webhook.Event{event("crm", webhook.Critical)}))
		require.WithinDuration(t, before, w.delivery(webhook.Run{ID: receipts[0].Deliveries[0].ID}).AcceptedAt, skew.Abs()/2)
	}
}

func TestAnEndpointThatIsHeldIsPassedOverAndThenWaitedFor(t *testing.T) {
	w := newWorld(t, postgresBackend(pgtest.Start(t)))
	w.deploy(endpoint("held", direct), endpoint("crm", direct))
	w.send(1, "held", webhook.Normal)
	offer := engine.Offer{Route: delivery.ViaRequest, Room: 100, Lowest: webhook.Low}
	offer.Outcomes = []engine.Outcome{{Ticket: w.exchange(0)[0], Result: answer(200)}}
	waiting, free := w.send(2, "held", webhook.Normal), w.send(1, "crm", webhook.Normal)

	holder := must(w.raw().BeginTx(t.Context(), nil))
	must(holder.ExecContext(t.Context(), `UPDATE endpoints SET failures = 0 WHERE name = 'held'`))
	got := w.offer(offer)
	require.Equal(t, map[string]bool{"held": true}, got.Passed)
	require.Equal(t, free, runsOf(got.Tickets))

	time.AfterFunc(200*time.Millisecond, func() { _ = holder.Rollback() })
	require.Equal(t, waiting, runsOf(must(w.engine().ExchangeAt(t.Context(), "held", offer)).Tickets))
	require.Equal(t, webhook.Delivered, w.delivery(offer.Outcomes[0].Ticket.Run).Status)
}

// Accepts commit out of the order of their turns, and between an exchange's reads.
func TestNoDeliveryIsLeasedTwiceWhileOthersAreAccepted(t *testing.T) {
	w := newWorld(t, postgresBackend(pgtest.Start(t)))
	roomy := func(e *webhook.Endpoint) { e.MaxInFlight = 1000 }
	w.deploy(endpoint("crm", direct, roomy))
	const events = 900
	var leased []webhook.Run
	w.atOnce(2, func(role int) error {
		for n := 0; role == 0 && n < events/10; n++ {
			w.pass(-time.Second)
			w.send(10, "crm", webhook.Low)
		}
		for role == 1 && len(leased) < events {
			leased = append(leased, runsOf(w.offer(engine.Offer{Room: 1000}).Tickets)...)
		}
		return nil
	})
	require.Len(t, leased, events)
	require.Equal(t, events, w.rows("deliveries WHERE stage = 'sending'"))
}

func TestALockedEndpointsRetriesHideNoOthers(t *testing.T) {
	w := newWorld(t, postgresBackend(pgtest.Start(t)))
	policy := document(endpoint("locked", direct), endpoint("free", direct))
	policy.Circuit.FailureThreshold = 1000
	w.apply(policy)
	w.send(20, "locked", webhook.Normal)
	w.exchange(503, w.exchange(0)...)
	w.pass(500 * time.Millisecond)
	other := w.send(1, "free", webhook.Normal)
	w.exchange(503, w.exchange(0)...)
	w.pass(2 * time.Second)

	holder := must(w.raw().BeginTx(t.Context(), nil))
	defer func() { _ = holder.Rollback() }()
	must(holder.ExecContext(t.Context(), `SELECT FROM endpoints WHERE name = 'locked' FOR UPDATE`))
	got := w.offer(engine.Offer{Room: 32})
	require.Equal(t, other, runsOf(got.Tickets))
	require.Equal(t, map[string]bool{"locked": true}, got.Passed)
	require.False(t, got.Crowded, "or the dispatcher would spin")
}
