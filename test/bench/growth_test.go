//go:build integration && linux

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func manyEndpoints(count int) func(url string) string {
	return func(url string) string {
		var policy strings.Builder
		policy.WriteString("endpoints:\n")
		for n := range count {
			policy.WriteString(endpointLine(fmt.Sprint("e", n), url+"/bulk", fmt.Sprint("e", n)))
		}
		return policy.String()
	}
}

// spread sends to each of the endpoints in turn.
func spread(endpoints int) eventName {
	return func(n int) string { return fmt.Sprint("e", n*7919%endpoints) }
}

// measureGrowth multiplies one thing by ten at a time, and compares the rates before and after.
func measureGrowth(b *testing.B, onPostgres bool, got figures) {
	const samples, sampleSize = 3, 4000
	in := install(b, onPostgres, func(url string) string { return onFailure + manyEndpoints(1000)(url) }, got)
	endpoints, backlog, sent := 1000, 10_000, 0
	topUp := func() {
		missing := max(0, backlog+sampleSize-sent+int(in.receiver.verified.Load()))
		in.sendBatches(missing, spread(endpoints), rig.Low)
		sent += missing
	}
	rates := func() (accepted, delivered float64) {
		for range samples {
			topUp()
			delivered += rate(sampleSize, func() { in.receiver.await(b, in.receiver.verified.Load()+sampleSize) })
			accepted += rate(sampleSize, func() { in.send(sampleSize, spread(endpoints), rig.Low) })
			sent += sampleSize
		}
		return accepted / samples, delivered / samples
	}
	in.fillLog(0, 100_000)
	accepted, delivered := rates()
	got[spreadDrainRate] = delivered
	compare := func(acceptRatio, deliveryRatio row) {
		acceptedBefore, deliveredBefore := accepted, delivered
		accepted, delivered = rates()
		got[acceptRatio], got[deliveryRatio] = accepted/acceptedBefore, delivered/deliveredBefore
	}

	backlog = 100_000
	compare(acceptByBacklog, deliveryByBacklog)

	in.fillLog(100_000, 1_000_000)
	compare(acceptByLog, deliveryByLog)

	endpoints = 10_000
	in.CLI("config", "apply", in.WritePolicy(onFailure+manyEndpoints(endpoints)(in.receiver.URL)))
	compare(acceptByEndpoints, deliveryByEndpoints)

	began := time.Now()
	status, _ := rig.Get(in.URL + "/d/webhook-health?from=now-30d")
	require.Equal(b, 200, status)
	got[healthPageTime] = time.Since(began).Seconds()
	in.stop()
}

// fillLog writes delivered rows straight into the store, with hookgov stopped:
// sending a million would take minutes. Their payloads are empty objects.
func (in *installation) fillLog(from, to int) {
	in.stop()
	// The IDs sort before any that is made today.
	id, emptyObject, analyze := `printf('01000000-0000-7000-8000-%012d', n)`, `x'7b7d'`, `SELECT 1`
	if in.databaseURL != "" {
		id, emptyObject, analyze = `'01000000-0000-7000-8000-' || lpad(n::text, 12, '0')`, `'{}'::bytea`, `VACUUM ANALYZE`
	}
	rows := fmt.Sprintf(`WITH RECURSIVE series (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM series WHERE n + 1 < %d),
		old AS (SELECT %s AS id, 'e' || (n %% 1000) AS name, CAST(%d AS BIGINT) AS at FROM series) `, from, to, id, time.Now().UnixMicro())
	db := in.openDatabase("hookgov.db")
	for _, statement := range []string{
		rows + `INSERT INTO events (id, last_delivery, tenant, idempotency_key, fingerprint, trace_parent, trace_state, content)
			SELECT id, id, '', '', '', '', '', ` + emptyObject + ` FROM old`,
		rows + `INSERT INTO deliveries (id, event_id, endpoint, tenant, event, priority, accepted_at, deadline_at, round_started_at,
			turn_at, finished_at, status, stage, sla, spent, requests)
			SELECT id, id, name, '', name, 3, at, at, at, at, at, 'delivered', 'ended', 'met', 1, 1 FROM old`,
		rows + `INSERT INTO attempts (delivery_id, request, endpoint, round, number, probe, started_at, duration_ns, kind, status_code,
			detail, response, truncated) SELECT id, 1, name, 1, 1, FALSE, at, 1000000, 'success', 200, '', '', FALSE FROM old`,
		analyze,
	} {
		_, err := db.ExecContext(in.b.Context(), statement)
		require.NoError(in.b, err)
	}
	require.NoError(in.b, db.Close())
	in.start()
}
