package embedded

import (
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// BenchmarkCeiling runs empty, eagerly started workflows from 32 senders, with the client and the worker in this
// process. Give it a count, such as -benchtime 2000x.
//
// workflows/s counts completions. listed/s and the CPU time run on until the UI's list shows every one as completed,
// so that putting work off gains nothing; lag-s is that wait.
func BenchmarkCeiling(b *testing.B) {
	b.Run("untuned", func(b *testing.B) { benchmarkCeiling(b, true) })
	b.Run("tuned", func(b *testing.B) { benchmarkCeiling(b, false) })
}

func benchmarkCeiling(b *testing.B, untuned bool) {
	opts := testOptions(b.TempDir())
	opts.Untuned = untuned
	f := start(b, opts)

	b.ResetTimer()
	cpuBefore := cpuTime(b)
	f.runEmpty(b, b.N)
	completed := b.Elapsed()
	f.awaitCount(b, "ExecutionStatus = 'Completed'", b.N)
	b.StopTimer()

	n := float64(b.N)
	b.ReportMetric(n/completed.Seconds(), "workflows/s")
	b.ReportMetric(n/b.Elapsed().Seconds(), "listed/s")
	b.ReportMetric((b.Elapsed() - completed).Seconds(), "lag-s")
	b.ReportMetric((cpuTime(b)-cpuBefore).Seconds()*1000/n, "cpu-ms/op")
}

// runEmpty completes count workflows, 32 at a time.
func (f fixture) runEmpty(t testing.TB, count int) {
	var next atomic.Int64
	senders, ctx := errgroup.WithContext(t.Context())
	for range 32 {
		senders.Go(func() error {
			for i := next.Add(1); i <= int64(count); i = next.Add(1) {
				run, err := f.client.ExecuteWorkflow(ctx, startOptions("delivery/"+uuid.NewString()), emptyWorkflow)
				if err != nil {
					return err
				}
				if err := run.Get(ctx, nil); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, senders.Wait())
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
