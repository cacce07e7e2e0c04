//go:build integration && linux

package bench

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/test/rig"
)

// cost is what a delivery takes, in milliseconds.
type cost struct{ hookgovCPU, databaseCPU, lockWaits float64 }

// BenchmarkProcesses has 1, 2 and 4 share a PostgreSQL, under a load that two cores can carry, and prints what a delivery costs.
func BenchmarkProcesses(b *testing.B) {
	in := install(b, true, directPolicy, figures{})
	services := []*rig.Service{in.Service}
	fmt.Println("\n| Processes | To | hookgov's CPU, ms | PostgreSQL's CPU, ms | Waits for locks, ms |\n|---|---|---|---|---|")
	for _, count := range []int{1, 2, 4} {
		for len(services) < count {
			services = append(services, rig.Serve(b, rig.Options{Args: in.sharedArgs}))
		}
		for _, load := range []struct {
			to    string
			event eventOf
		}{{"one endpoint", only("bulk")}, {"1,000 endpoints", overTenants}} {
			in.costOf(services, load.event, 3*time.Second) // warms caches and connections
			got := in.costOf(services, load.event, 20*time.Second)
			fmt.Printf("| %d | %s | %.2f | %.2f | %.2f |\n", count, load.to, got.hookgovCPU, got.databaseCPU, got.lockWaits)
		}
	}
}

// costOf sends 1,000 events a second, to each of the services in turn. They come 100 at a time,
// so that a transaction has as many to share as it would at a higher rate.
func (in *installation) costOf(services []*rig.Service, event eventOf, length time.Duration) cost {
	const burst, interval = 100, 100 * time.Millisecond
	g := in.generator()
	hookgovCPU := func() (total time.Duration) {
		for _, service := range services {
			total += processCPU(in.b, service.PID())
		}
		return total
	}
	watching, stopWatching := context.WithCancel(in.b.Context())
	defer stopWatching()
	var watcher errgroup.Group
	var waited time.Duration
	watcher.Go(func() (err error) {
		waited, err = in.watchLocks(watching)
		return err
	})
	count := burst * int(length/interval)
	total := in.receiver.verified.Load() + int64(count)
	ownBefore, databaseBefore := hookgovCPU(), in.postgresCPU()
	beat := time.NewTicker(interval)
	defer beat.Stop()
	for sent := 0; sent < count; sent += burst {
		<-beat.C
		atOnce(in.b, burst, func(n int) error {
			_, err := g.call(services[n%len(services)].URL+sendPath, event(sent+n))
			return err
		})
	}
	in.receiver.await(in.b, total)
	own, database := hookgovCPU()-ownBefore, in.postgresCPU()-databaseBefore
	stopWatching()
	require.NoError(in.b, watcher.Wait())
	each := func(all time.Duration) float64 { return all.Seconds() * 1000 / float64(count) }
	return cost{each(own), each(database), each(waited)}
}

// watchLocks samples the sessions that wait for another's lock, and returns how long they did in all.
func (in *installation) watchLocks(ctx context.Context) (waited time.Duration, err error) {
	const interval = 37 * time.Millisecond // which keeps no step with the load
	db := in.openDatabase("")
	for last := time.Now(); ctx.Err() == nil; time.Sleep(interval) {
		var waiting int
		if err := db.QueryRowContext(context.Background(), `SELECT count(*) FROM pg_locks WHERE NOT granted`).Scan(&waiting); err != nil {
			return 0, err
		}
		waited += time.Duration(waiting) * time.Since(last)
		last = time.Now()
	}
	return waited, nil
}

// postgresCPU is what the server's processes have used, those that have ended too.
func (in *installation) postgresCPU() time.Duration {
	server := in.postgres.PID(in.b)
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", server))
	require.NoError(in.b, err)
	total := processCPU(in.b, server)
	for child := range strings.FieldsSeq(string(children)) {
		pid, err := strconv.Atoi(child)
		require.NoError(in.b, err)
		used, _ := cpuOf(pid) // it may just have ended
		total += used
	}
	return total
}
