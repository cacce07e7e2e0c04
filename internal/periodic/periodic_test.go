package periodic_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/periodic"
)

func TestStopWaitsForTheCallUnderWayAndAllowsNoMore(t *testing.T) {
	for stopAfter, want := range map[time.Duration]int32{time.Second: 0, 2500 * time.Millisecond: 1, 4500 * time.Millisecond: 2} {
		synctest.Test(t, func(t *testing.T) {
			var finished atomic.Int32
			stop := periodic.Start(2*time.Second, func() {
				time.Sleep(time.Second)
				finished.Add(1)
			})
			time.Sleep(stopAfter)
			stop()
			require.Equal(t, want, finished.Load())
			time.Sleep(time.Minute)
			require.Equal(t, want, finished.Load())
		})
	}
}
