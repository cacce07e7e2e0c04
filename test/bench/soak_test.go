//go:build integration && linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

// BenchmarkSoak delivers 100 events a second, and prints the memory and the CPU in use each minute.
func BenchmarkSoak(b *testing.B) {
	in := install(b, false, loadPolicy, figures{})
	second := time.NewTicker(time.Second)
	defer second.Stop()
	cpuBefore := in.cpuTime()
	for elapsed := time.Second; elapsed <= *soakTime; elapsed += time.Second {
		<-second.C
		if in.send(100, named("bulk"), rig.Normal); elapsed%time.Minute == 0 {
			cpu := in.cpuTime()
			fmt.Printf("minute %2.0f: %.0f MB resident, %.0f%% of a core, %d delivered\n",
				elapsed.Minutes(), in.megabytes("VmRSS"), 100*(cpu-cpuBefore).Minutes(), in.receiver.verified.Load())
			cpuBefore = cpu
		}
	}
	b.ReportMetric(in.megabytes("VmHWM"), "peak-MB")
}

// BenchmarkPostgresSoak sends flat out with `on_failure`. It keeps the log for 10 minutes and prunes every 5, so that an hour
// turns the log over several times. It prints the rate and the dead rows of each minute.
func BenchmarkPostgresSoak(b *testing.B) {
	const pruneEvery = 5 * time.Minute
	in := install(b, true, bulkPolicy("retention: 10m\n"), figures{})
	g := in.generator()
	db := in.openDatabase("")
	pruning := make(chan error, 1)
	pruning <- nil
	for elapsed := time.Minute; elapsed <= *soakTime; elapsed += time.Minute {
		before, began := in.receiver.verified.Load(), time.Now()
		over := make(chan struct{})
		time.AfterFunc(time.Minute, func() { close(over) })
		g.sendUntil(over, in.sendURL(), only("bulk"))
		perSecond := float64(in.receiver.verified.Load()-before) / time.Since(began).Seconds()
		var dead, megabytes int
		const sizes = `SELECT sum(n_dead_tup), pg_database_size(current_database()) / 1000000 FROM pg_stat_user_tables`
		require.NoError(b, db.QueryRowContext(b.Context(), sizes).Scan(&dead, &megabytes))
		fmt.Printf("minute %2.0f: %.0f delivered/s, %d dead rows, %d MB stored, %.0f MB resident, pruning: %t\n",
			elapsed.Minutes(), perSecond, dead, megabytes, in.megabytes("VmRSS"), len(pruning) == 0)
		if elapsed%pruneEvery == 0 && elapsed < *soakTime {
			require.NoError(b, <-pruning)
			go func() {
				_, err := in.prune()
				pruning <- err
			}()
		}
	}
	require.NoError(b, <-pruning)
}
