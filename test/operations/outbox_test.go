//go:build integration

package operations

import (
	"context"
	"fmt"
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
