//go:build integration

package operations

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

// producer is a service's session with its own database.
type producer struct {
	*pgx.Conn
	t *testing.T
}

func connectProducer(t *testing.T, url string) producer {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return producer{conn, t}
}

func (p producer) do(statements string) {
	_, err := p.Exec(p.t.Context(), statements)
	require.NoError(p.t, err)
}

func (p producer) count(from string) (rows int) {
	require.NoError(p.t, p.QueryRow(p.t.Context(), `SELECT count(*) FROM `+from).Scan(&rows))
	return rows
}

func bodiesAt(receiver *rig.Receiver) (bodies []string) {
	for _, request := range receiver.Requests() {
		bodies = append(bodies, string(request.Body))
	}
	return bodies
}

func TestTheOutboxRelaysWhatCommitsAndSetsAsideWhatIsBad(t *testing.T) {
	t.Parallel()
	database, receiver, slack := pgtest.Start(t), rig.NewReceiver(t), slackfake.New(t)
	url := database.URL(t)
	s := rig.Serve(t, rig.Options{
		Policy: "endpoints:\n" + receiver.Endpoint("crm") + receiver.Endpoint("slow", "tenant: slow") + "body: payload\ntenant_limits: {rate_limit: 0.001}\n",
		Env:    []string{"HOOKGOV_OUTBOX_URL=" + url, "HOOKGOV_OUTAGE_AFTER=2s", "HOOKGOV_SLACK_TOKEN=" + slackfake.Token, "HOOKGOV_SLACK_API_URL=" + slack.URL},
	})
	alerted := func(text string) {
		rig.Await(t, "an alert with "+text, func() bool { return strings.Contains(fmt.Sprint(slack.TopLevel("#alerts-webhooks")), text) })
	}
	arrived := func(body string) {
		rig.Await(t, body, func() bool { return slices.Contains(bodiesAt(receiver), body) })
	}
	alerted("hookgov outbox schema")
	shop, late := connectProducer(t, url), connectProducer(t, url)
	shop.do(s.CLI("outbox", "schema") + s.CLI("outbox", "schema"))

	const insert, exact = `INSERT INTO hookgov_outbox (event, payload) VALUES `, `{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>\u0000"}`
	late.do(`BEGIN; ` + insert + `('e', '"late"')`)
	shop.do(`BEGIN; ` + insert + `('e', '"rolled back"'); ROLLBACK`)
	shop.do(`INSERT INTO hookgov_outbox (event, payload, priority, refs) VALUES ('e', '` + exact + `', 'high', '{"order": "1"}')`)
	arrived(exact)
	late.do(`COMMIT`)
	arrived(`"late"`)
	assert.Contains(t, s.CLI("delivery", "list", "--ref", "order=1"), "high")
	assert.Equal(t, 1, shop.count(`pg_stat_activity WHERE query = 'LISTEN hookgov_outbox'`))

	shop.do(`INSERT INTO hookgov_outbox (event, payload, tenant) VALUES ('e', '"within its limit"', 'slow')`)
	arrived(`"within its limit"`)
	shop.do(`DROP TRIGGER hookgov_outbox_notify ON hookgov_outbox;
		INSERT INTO hookgov_outbox (event, payload, tenant) SELECT 'e', '"over its limit"', 'slow' FROM generate_series(1, 500);
		INSERT INTO hookgov_outbox (event, payload, priority, endpoint, refs) VALUES ('e', '"mended"', 'asap', NULL, NULL), ('e', '1', NULL, 'none', NULL),
			('e', '1', NULL, NULL, '[]'), ('e', to_json(repeat('x', 2000000)), NULL, NULL, NULL), ('e', '"behind them"', NULL, NULL, NULL)`)
	arrived(`"behind them"`)
	alerted("4 rows set aside")
	rig.Await(t, "the rows to be set aside", func() bool { return shop.count(`hookgov_outbox WHERE error IS NOT NULL`) == 4 })
	assert.Equal(t, 4, shop.count(`hookgov_outbox WHERE error ~ '^(priority: "asap" is not|endpoint: there is no|refs: must be|payload: is over)'`))
	assert.Equal(t, 500, shop.count(`hookgov_outbox WHERE error IS NULL`), "what has no room waits")
	_, metrics := rig.Get(s.URL + "/metrics")
	assert.Regexp(t, `webhook_outbox_set_aside_rows\{outbox="[^"]+"\} 4`, metrics)
	assert.Contains(t, s.Try("doctor").Stdout, "4 rows are set aside")

	database.Stop(t)
	database.Start(t)
	connectProducer(t, url).do(`UPDATE hookgov_outbox SET priority = NULL, error = NULL WHERE priority = 'asap'`)
	arrived(`"mended"`)
	assert.Len(t, receiver.Requests(), 5)
}

func TestEachOutboxRowIsOneEventThroughKillsAndAKeyRotation(t *testing.T) {
	t.Parallel()
	const rounds, each, keys = 4, 300, 10
	database, temporal, receiver := pgtest.Start(t), startCluster(t), rig.NewReceiver(t)
	store, url := database.URL(t), database.URL(t)
	pooled := strings.Replace(url, database.Address(), pgtest.StartPgBouncer(t, database.Address(), "transaction").Address(), 1)
	serve := func(outbox string) *rig.Service {
		return rig.Serve(t, rig.Options{
			Policy: "endpoints:\n" + receiver.Endpoint("crm", "body: payload") + "workflow: on_failure\n",
			Args:   []string{"--database-url", store, "--temporal-address", temporal.address, "--encryption-key", encryptionKey, "--outbox-url", outbox},
		})
	}
	killed, steady, shop, blocker := serve(url), serve(pooled), connectProducer(t, url), connectProducer(t, url)
	// The trigger holds a relay between the acceptance of its rows and their deletion, which is where a kill could make one twice.
	shop.do(killed.CLI("outbox", "schema") + `
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(7); RETURN NULL; END $$;
		CREATE TRIGGER hold AFTER DELETE ON hookgov_outbox FOR EACH STATEMENT EXECUTE FUNCTION hold()`)
	nextKey := strings.Repeat("next-key", 4)
	for round := range rounds {
		blocker.do(`SELECT pg_advisory_lock(7)`)
		shop.do(fmt.Sprintf(`INSERT INTO hookgov_outbox (event, payload, ordering_key) SELECT 'e', to_json(n), n %% %d FROM generate_series(%d, %d) n`, keys, round*each, (round+1)*each-1))
		rig.Await(t, "a relay to be held", func() bool { return shop.count(`pg_locks WHERE locktype = 'advisory' AND NOT granted`) > 0 })
		killed.Kill()
		shop.do(`SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted`) // whichever relay it is
		blocker.do(`SELECT pg_advisory_unlock(7)`)
		if killed.Start(); round == 0 {
			require.Zero(t, rig.Run(t, ".", []string{"KEY=" + nextKey}, "", rig.Binary(t), "key", "rotate", "--key-env", "KEY", "--server", steady.Address).Code)
		}
		rig.Await(t, "the outbox to be empty", func() bool { return shop.count(`hookgov_outbox`) == 0 })
	}
	rig.Await(t, "the rotation to finish", func() bool { return steady.Try("key", "finish-rotation").Code == 0 })
	killed.AwaitStatus(t, killed.Send(t, "crm", rig.Normal), rig.Delivered)
	rig.Await(t, "every delivery", func() bool {
		pending, err := steady.Deliveries.ListDeliveries(t.Context(), &v1.ListDeliveriesRequest{Filter: &v1.DeliveryFilter{Status: rig.Pending}, PageSize: 1})
		return err == nil && len(pending.GetDeliveries()) == 0
	})

	assert.Equal(t, rounds*each+1, connectProducer(t, store).count(`events`))
	var got, want [keys][]int
	for n := range rounds * each {
		want[n%keys] = append(want[n%keys], n)
	}
	for _, body := range bodiesAt(receiver) {
		var n int
		if _, err := fmt.Sscan(body, &n); err == nil {
			got[n%keys] = slices.Compact(append(got[n%keys], n)) // a kill may repeat a request
		}
	}
	assert.Equal(t, want, got)
}

// relaying serves with a new outbox, which hookgov reads as a role with those grants.
func relaying(t *testing.T, policy, grants string) (*rig.Service, producer) {
	address := pgtest.Start(t).URL(t)
	shop := connectProducer(t, address)
	shop.do(mustRun(t, ".", rig.Binary(t), "outbox", "schema") + `CREATE ROLE relay LOGIN; GRANT ` + grants + ` ON hookgov_outbox TO relay`)
	asRelay, err := url.Parse(address)
	require.NoError(t, err)
	asRelay.User = url.User("relay")
	return rig.Serve(t, rig.Options{Policy: policy + "body: payload\n", Args: []string{"--outbox-url", asRelay.String(), "--outage-after", "2s"}}), shop
}

const allGrants = "SELECT, UPDATE, DELETE"

func awaitBodies(t *testing.T, receiver *rig.Receiver, count int) []string {
	rig.Await(t, fmt.Sprint(count, " requests"), func() bool { return len(receiver.Requests()) >= count })
	return bodiesAt(receiver)
}

func TestAnOutboxRowWaitsForAnEarlierOneWithItsKey(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s, shop := relaying(t, "endpoints:\n"+receiver.Endpoint("crm"), allGrants)
	require.Zero(t, s.Stop())
	const insert = `INSERT INTO hookgov_outbox (event, payload, ordering_key, priority) VALUES `
	shop.do(insert + `('e', '1', 'locked', NULL), ('e', '2', 'locked', NULL), ('e', '3', 'locked', NULL),
		('e', '4', 'bad', 'asap'), ('e', '5', 'bad', NULL), ('e', '"free"', 'other', NULL)`)
	locker := connectProducer(t, shop.Config().ConnString())
	locker.do(`BEGIN; SELECT 1 FROM hookgov_outbox WHERE id = 1 FOR UPDATE`)
	s.Start()
	s.AwaitOutput(t, "has rows that are not moving")
	shop.do(insert + `('e', '6', 'bad', NULL), ('e', '"later"', 'other', NULL)`)
	require.Equal(t, []string{`"free"`, `"later"`}, awaitBodies(t, receiver, 2))
	assert.Contains(t, s.Try("doctor").Stdout, "row 1 has not moved")

	locker.do(`COMMIT`)
	require.Equal(t, []string{"1", "2", "3"}, awaitBodies(t, receiver, 5)[2:])
	shop.do(`UPDATE hookgov_outbox SET priority = NULL, error = NULL WHERE error IS NOT NULL`)
	assert.Equal(t, []string{"4", "5", "6"}, awaitBodies(t, receiver, 8)[5:])
}

func TestAnOutboxThatCannotBeEmptiedIsNeverCalledOK(t *testing.T) {
	t.Parallel()
	const row = `INSERT INTO hookgov_outbox (event, payload) VALUES ('e', '1');`
	const secured = `ALTER TABLE hookgov_outbox ENABLE ROW LEVEL SECURITY;`
	for name, c := range map[string]struct{ grants, fault, told, mend string }{
		"no DELETE":      {"SELECT, UPDATE", "", "grant SELECT, UPDATE and DELETE", `GRANT DELETE ON hookgov_outbox TO relay`},
		"no UPDATE":      {"SELECT, DELETE", "", "grant SELECT, UPDATE and DELETE", `GRANT UPDATE ON hookgov_outbox TO relay`},
		"a column short": {allGrants, `ALTER TABLE hookgov_outbox RENAME refs TO gone`, "refs", `ALTER TABLE hookgov_outbox RENAME gone TO refs`},
		"hidden rows": {
			allGrants, secured + `CREATE POLICY few ON hookgov_outbox USING (tenant = 'acme')`,
			"row-level security", `CREATE POLICY relay ON hookgov_outbox TO relay USING (TRUE)`,
		},
		"a trigger that keeps rows": {
			allGrants, `CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;
				CREATE TRIGGER keep BEFORE DELETE ON hookgov_outbox FOR EACH ROW EXECUTE FUNCTION keep();` + row,
			"remove the trigger", `DROP TRIGGER keep ON hookgov_outbox`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			receiver := rig.NewReceiver(t)
			s, shop := relaying(t, "endpoints:\n"+receiver.Endpoint("crm"), c.grants)
			shop.do(c.fault)
			rig.Await(t, "the doctor to fail", func() bool {
				doctor := s.Try("doctor")
				return doctor.Code != 0 && strings.Contains(doctor.Stdout, c.told)
			})
			rig.Await(t, "an alert", func() bool { return strings.Contains(s.Output(), "] The outbox in ") })

			shop.do(c.mend + ";" + row)
			rig.Await(t, "all to be well", func() bool { return shop.count(`hookgov_outbox`) == 0 && s.Try("doctor").Code == 0 })
			rows := 1 + strings.Count(c.fault, row)
			assert.Len(t, awaitBodies(t, receiver, rows), rows)
		})
	}
}

func TestNoOutboxRowHoldsUpAnotherTenants(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s, shop := relaying(t, "endpoints:\n"+receiver.Endpoint("crm", "tenant: healthy")+`
tenant_limits: {rate_limit: 0.001, tenants: {healthy: {rate_limit: 0}, typo: {rate_limit: 0}}}
event_types: [{name: e}, {name: tree, schema: {oneOf: [{items: {$ref: "#"}}, {items: {$ref: "#"}, maxItems: 9}, {items: {$ref: "#"}, maxItems: 8}]}}]
`, allGrants)
	const each = `INSERT INTO hookgov_outbox (event, payload, tenant) SELECT 'e', '0', 't' || n FROM generate_series(1, 2000) n`
	shop.do(each)
	rig.Await(t, "each to reach its limit", func() bool { return shop.count(`hookgov_outbox`) == 0 })

	shop.do(each + `; CREATE TABLE pins (id bigint REFERENCES hookgov_outbox);
		WITH pinned AS (INSERT INTO hookgov_outbox (event, payload, tenant) VALUES ('e', '"pinned"', 'healthy') RETURNING id) INSERT INTO pins SELECT id FROM pinned;
		INSERT INTO hookgov_outbox (event, payload, tenant) VALUES ('tree', (repeat('[', 40) || repeat(']', 40))::json, 'healthy'), ('e', '1', 'typo')`)
	for n := range 3 {
		shop.do(fmt.Sprintf(`INSERT INTO hookgov_outbox (event, payload, tenant) VALUES ('e', '%d', 'healthy')`, n))
		awaitBodies(t, receiver, n+2)
	}
	assert.ElementsMatch(t, []string{`"pinned"`, "0", "1", "2"}, bodiesAt(receiver))
	rig.Await(t, "the deep row to be set aside", func() bool { return shop.count(`hookgov_outbox WHERE event = 'tree' AND error IS NOT NULL`) == 1 })
	s.AwaitOutput(t, "tenant=typo")
	s.AwaitOutput(t, "which has no endpoint")
}
