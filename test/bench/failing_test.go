//go:build integration && linux

package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// measureFailing holds a receiver that fails one first attempt in ten against a healthy one, in both modes.
func measureFailing(b *testing.B, onPostgres bool, got figures) {
	const events, eventsOfAlways = 30_000, 3000
	in := install(b, onPostgres, func(url string) string {
		return onFailure + "circuit: {failure_threshold: 1000}\nendpoints:\n" +
			endpointLine("bulk", url+"/bulk", "bulk", wideOpen) + endpointLine("flaky", url+"/flaky", "flaky", wideOpen) +
			endpointLine("always", url+"/flaky", "always", wideOpen, "workflow: always")
	}, got)
	g := in.generator()
	g.flatOut(1000, in.sendURL(), only("bulk")) // warms caches and connections
	in.settle()
	before := g.flatOut(events, in.sendURL(), only("bulk"))
	got[flakyRate] = g.flatOut(events, in.sendURL(), only("flaky"))
	got[retryLateness] = in.retryLateness("flaky")
	in.settle()
	after := g.flatOut(events, in.sendURL(), only("bulk"))
	got[flakyOfHealthy] = 2 * got[flakyRate] / (before + after)
	got[flakyAlwaysRate] = g.flatOut(eventsOfAlways, in.sendURL(), only("always"))
	got[alwaysRetryLateness] = in.retryLateness("always")
	in.stop()
}

// retryLateness is the p99 in seconds, from the jittered time at which each of an endpoint's retries was due to its arrival.
func (in *installation) retryLateness(endpoint string) float64 {
	rows, err := in.openDatabase("hookgov.db").QueryContext(in.b.Context(),
		`SELECT id, ready_at FROM deliveries WHERE endpoint = $1 AND ready_at <> 0`, endpoint)
	require.NoError(in.b, err)
	defer func() { _ = rows.Close() }()
	var lateness []time.Duration
	for rows.Next() {
		var id string
		var dueAt int64
		require.NoError(in.b, rows.Scan(&id, &dueAt))
		arrivedAt, _ := in.receiver.arrivals.Load(id)
		lateness = append(lateness, arrivedAt.(time.Time).Sub(time.UnixMicro(dueAt)))
	}
	require.NoError(in.b, rows.Err())
	return percentile(lateness, 99) / 1000
}
