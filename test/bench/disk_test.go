//go:build integration && linux

package bench

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/hookgov/hookgov/internal/names"
)

func bulkPolicy(settings string) func(url string) string {
	return func(url string) string {
		return onFailure + settings + "endpoints:\n" + endpointLine("bulk", url+"/bulk", "bulk", wideOpen)
	}
}

// measureDisk sees what a delivery takes of it, and whether pruning frees that as fast as it is taken.
func measureDisk(b *testing.B, onPostgres bool, got figures) {
	in := install(b, onPostgres, bulkPolicy(""), got)
	g := in.generator()
	bytesFor := func(payload string) float64 {
		g := g
		g.quotedPayload = strconv.Quote(payload)
		storeBefore, temporalBefore := in.bytesOnDisk()
		g.flatOut(flatOutEvents, in.sendURL(), only("bulk"))
		store, temporal := in.bytesOnDisk()
		return (store - storeBefore + temporal - temporalBefore) / flatOutEvents
	}
	bytesFor(payload) // which also fills the first pages of each table
	got[directBytes] = bytesFor(payload)
	got[largeBytes] = bytesFor(largePayload(b))

	g.flatOut(3*flatOutEvents, in.sendURL(), only("bulk"))
	const retention = 10 * time.Second // which must outlast a wait in the queue
	in.CLI("config", "apply", in.WritePolicy(bulkPolicy(fmt.Sprintln("retention:", retention))(in.receiver.URL)))
	time.Sleep(retention) // so that all are past the retention
	old := in.receiver.verified.Load()
	var pruned int
	var err error
	done := make(chan struct{})
	began := time.Now()
	go func() {
		defer close(done)
		pruned, err = in.prune()
	}()
	g.sendUntil(done, in.sendURL(), only("bulk"))
	took := time.Since(began).Seconds()
	require.NoError(b, err)
	require.GreaterOrEqual(b, int64(pruned), old)
	got[pruneRate] = float64(pruned) / took
	got[rateWhilePruning] = float64(in.receiver.verified.Load()-old) / took
	got[pruneOfIntake] = got[pruneRate] / got[rateWhilePruning]
	in.stop()
}

func largePayload(b *testing.B) string {
	if *payloadFile == "" {
		return order(8000)
	}
	text, err := os.ReadFile(*payloadFile)
	require.NoError(b, err)
	return string(text)
}

// prune runs the workflow that the schedule does, and returns how many deliveries it deleted.
func (in *installation) prune() (pruned int, err error) {
	options := client.StartWorkflowOptions{TaskQueue: names.TaskQueue}
	run, err := in.Temporal().ExecuteWorkflow(in.b.Context(), options, names.Prune)
	if err != nil {
		return 0, err
	}
	err = run.Get(in.b.Context(), &pruned)
	return pruned, err
}
