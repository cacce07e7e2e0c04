//go:build integration && linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	hangingReceivers = 20
	alwaysEvents     = 3000
)

func loadPolicy(url string) string {
	policy := "endpoints:\n" + endpointLine("bulk", url+"/bulk", "bulk") + endpointLine("timed", url+"/timed", "timed")
	for n := range hangingReceivers {
		policy += endpointLine(fmt.Sprint("hanging-", n), url+"/hang", "hang")
	}
	return policy
}

// measureRates runs the baselines and hookgov, one after another, on one server.
func measureRates(b *testing.B, onPostgres bool, got figures) {
	in := install(b, onPostgres, loadPolicy, got)
	in.send(200, named("bulk"), rig.Normal) // warms caches and connections
	in.receiver.await(b, 200)

	runner, stopBaselines := in.baselines()
	flatOut := func(count int, shape baseline, eager bool) float64 {
		in.settle()
		return rate(count, func() {
			atOnce(b, count, func(int) error {
				_, err := runner.run(b.Context(), shape, eager)
				return err
			})
		})
	}
	flatOut(200, empty, true)
	got[textbookRate] = flatOut(150, textbook, false)
	got[ceilingRate] = flatOut(2000, empty, true)
	in.settle()
	got[ceilingP50] = percentile(paced(b, 200, func() (time.Duration, error) { return runner.run(b.Context(), empty, true) }), 50)
	stopBaselines()

	in.settle()
	times, _ := in.timeToReceiver(200, rig.Normal)
	got[latencyP50], got[latencyP99] = percentile(times, 50), percentile(times, 99)

	in.settle()
	storeBefore, temporalBefore := in.bytesOnDisk()
	total := in.receiver.verified.Load() + alwaysEvents
	got[deliveryRate] = rate(alwaysEvents, func() {
		in.send(alwaysEvents, named("bulk"), rig.Normal)
		in.receiver.await(b, total)
	})
	in.settle()
	store, temporal := in.bytesOnDisk()
	got[storeBytes], got[temporalBytes] = (store-storeBefore)/alwaysEvents, (temporal-temporalBefore)/alwaysEvents

	got[ofCeiling], got[ofTextbook] = got[deliveryRate]/got[ceilingRate], got[deliveryRate]/got[textbookRate]
	got[latencyOfCeiling] = got[latencyP50] / got[ceilingP50]
	in.stop()
}

// criticalBehindBacklog lets a backlog loose, with enough in it that 100,000 are left to the end, and has 20 receivers hang.
func (in *installation) criticalBehindBacklog(backlog int) (p99 float64) {
	in.CLI("endpoint", "pause", "bulk")
	in.sendBatches(backlog, named("bulk"), rig.Low)
	in.CLI("endpoint", "resume", "bulk")
	// Each hanging receiver has twice its cap to take, and gets them until 128 requests are stalled.
	in.send(40, named("hang"), rig.Normal)
	rig.Await(in.b, "the receivers to hang", func() bool { return in.receiver.hanging.Load() >= 128 })
	times, breached := in.timeToReceiver(200, rig.Critical)
	require.GreaterOrEqual(in.b, backlog-int(in.receiver.verified.Load()), 100_000, "this machine needs a larger backlog")
	in.got[criticalBreaches] += breached
	return percentile(times, 99)
}

func measureBacklogOfAlways(b *testing.B, onPostgres bool, got figures) {
	in := install(b, onPostgres, loadPolicy, got)
	got[criticalAlwaysP99] = in.criticalBehindBacklog(110_000)
	in.receiver.CloseClientConnections()
	in.stop()
}

// measureBacklog sees what one does to the urgent, and to the idle process.
func measureBacklog(b *testing.B, onPostgres bool, got figures) {
	in := install(b, onPostgres, func(url string) string { return onFailure + loadPolicy(url) }, got)
	in.settle()
	idle := in.coreShare(5 * time.Second)
	got[criticalP99] = in.criticalBehindBacklog(180_000)

	for n := range hangingReceivers {
		in.CLI("endpoint", "pause", fmt.Sprint("hanging-", n))
	}
	in.CLI("circuit", "force-open", "bulk")
	in.receiver.CloseClientConnections()
	time.Sleep(15 * time.Second) // for the retries to reach the gate, and Temporal to clear their tasks' timers
	in.settle()
	got[heldCPU] = in.coreShare(10*time.Second) - idle

	total, released := in.receiver.verified.Load()+10, time.Now() // three probes close it, and the rest is the drain
	_, err := in.Circuits.ReleaseCircuit(b.Context(), &hookgovv1.ReleaseCircuitRequest{Endpoint: "bulk"})
	require.NoError(b, err)
	in.receiver.await(b, total)
	got[drainStart] = time.Since(released).Seconds()

	in.stop()
}
