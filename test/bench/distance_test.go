//go:build integration && linux

package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/pgtest"
)

// measureDistance serves one store in turn directly, and through a proxy that delays each of its answers by 1 ms.
func measureDistance(b *testing.B, onPostgres bool, got figures) {
	if !onPostgres {
		return
	}
	const orderedEvents = 2000
	in := install(b, true, directPolicy, got)
	g := in.generator()
	distant := pgtest.NewDistant(b, in.postgres.Address(), time.Millisecond)
	distantURL := strings.Replace(in.databaseURL, in.postgres.Address(), distant.Addr().String(), 1)
	moveTo := func(url string) {
		in.stop()
		in.Start("--database-url", url)
		g.flatOut(2000, in.sendURL(), only("bulk")) // warms caches and connections
		in.settle()
	}
	// counting returns a rate, and the round trips for each event. Those of the process's polls are among them.
	counting := func(count int, event eventOf) (perSecond, roundTrips float64) {
		before := distant.RoundTrips()
		perSecond = g.flatOut(count, in.sendURL(), event)
		return perSecond, float64(distant.RoundTrips()-before) / float64(count)
	}

	moveTo(in.databaseURL)
	localP50 := percentile(g.latencies(in.sendURL()), 50)
	local := g.flatOut(flatOutEvents, in.sendURL(), only("bulk"))
	localSpread := g.flatOut(flatOutEvents, in.sendURL(), overTenants)

	moveTo(distantURL)
	got[roundTripTime] = roundTripTo(b, distantURL)
	got[distantP50] = percentile(g.latencies(in.sendURL()), 50)
	got[distantP50Trips] = (got[distantP50] - localP50) / got[roundTripTime]
	got[distantRate], got[distantTrips] = counting(flatOutEvents, only("bulk"))
	got[distantSpreadRate], got[distantSpreadTrips] = counting(flatOutEvents, overTenants)
	got[orderedRate], got[orderedTrips] = counting(orderedEvents, func(int) string { return `"event":"bulk","orderingKey":"one"` })

	moveTo(in.databaseURL)
	local += g.flatOut(flatOutEvents, in.sendURL(), only("bulk"))
	localSpread += g.flatOut(flatOutEvents, in.sendURL(), overTenants)
	got[distantOfLocal], got[distantSpreadOfLocal] = 2*got[distantRate]/local, 2*got[distantSpreadRate]/localSpread
	in.stop()
}

func overTenants(n int) string {
	n = n * 7919 % 1000
	return fmt.Sprintf(`"event":"e%d","tenant":"t%d"`, n, n%tenants)
}

// roundTripTo is the median of an empty query's, in milliseconds.
func roundTripTo(b *testing.B, url string) float64 {
	conn, err := pgx.Connect(b.Context(), url)
	require.NoError(b, err)
	defer func() { _ = conn.Close(context.Background()) }()
	times := make([]time.Duration, 200)
	for n := range times {
		began := time.Now()
		require.NoError(b, conn.Ping(b.Context()))
		times[n] = time.Since(began)
	}
	return percentile(times, 50)
}
