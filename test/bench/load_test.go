//go:build integration && linux

package bench

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	senders = 32
	// pace is 20 events a second.
	pace = 50 * time.Millisecond
)

// atOnce shares count calls among the senders, and returns when all have answered.
func atOnce(b *testing.B, count int, call func(n int) error) {
	var next atomic.Int64
	var group errgroup.Group
	for range senders {
		group.Go(func() error {
			for n := int(next.Add(1)); n <= count; n = int(next.Add(1)) {
				if err := call(n - 1); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(b, group.Wait())
}

// paced begins a call at each beat, whether or not the last has ended, and returns what each measured.
func paced(b *testing.B, count int, call func() (time.Duration, error)) []time.Duration {
	times := make([]time.Duration, count)
	beat := time.NewTicker(pace)
	defer beat.Stop()
	var group errgroup.Group
	for n := range count {
		<-beat.C
		group.Go(func() (err error) {
			times[n], err = call()
			return err
		})
	}
	require.NoError(b, group.Wait())
	return times
}

// rate is count a second, over the time that work takes.
func rate(count int, work func()) float64 {
	began := time.Now()
	work()
	return float64(count) / time.Since(began).Seconds()
}

// percentile is by nearest rank, in milliseconds.
func percentile(times []time.Duration, percent float64) float64 {
	rank := int(math.Ceil(percent / 100 * float64(len(times))))
	return float64(slices.Sorted(slices.Values(times))[rank-1]) / float64(time.Millisecond)
}

// eventName gives the nth event's, which decides its endpoint.
type eventName func(n int) string

func named(name string) eventName { return func(int) string { return name } }

func (in *installation) send(count int, name eventName, priority hookgovv1.Priority) {
	atOnce(in.b, count, func(n int) error {
		_, err := in.Deliveries.Send(in.b.Context(), &hookgovv1.SendRequest{Event: name(n), Payload: payload, Priority: priority})
		return err
	})
}

func (in *installation) sendBatches(count int, name eventName, priority hookgovv1.Priority) {
	const size = webhook.MaxBatchEvents
	atOnce(in.b, (count+size-1)/size, func(batch int) error {
		var request hookgovv1.SendBatchRequest
		for n := batch * size; n < min(count, (batch+1)*size); n++ {
			request.Events = append(request.Events, &hookgovv1.SendRequest{Event: name(n), Payload: payload, Priority: priority})
		}
		_, err := in.Deliveries.SendBatch(in.b.Context(), &request)
		return err
	})
}

// timeToReceiver sends paced events, and returns the time from each call to its
// arrival, and how many breached.
func (in *installation) timeToReceiver(count int, priority hookgovv1.Priority) (times []time.Duration, breached float64) {
	type sent struct {
		id string
		at time.Time
	}
	all := make(chan sent, count)
	paced(in.b, count, func() (time.Duration, error) {
		at := time.Now()
		reply, err := in.Deliveries.Send(in.b.Context(), &hookgovv1.SendRequest{Event: "timed", Payload: payload, Priority: priority})
		if err == nil {
			all <- sent{reply.GetDeliveries()[0].GetId(), at}
		}
		return 0, err
	})
	close(all)
	for event := range all {
		if in.AwaitStatus(in.b, event.id, rig.Delivered).GetSlaBreached() {
			breached++
		}
		arrivedAt, _ := in.receiver.arrivals.Load(event.id)
		times = append(times, arrivedAt.(time.Time).Sub(event.at))
	}
	return times, breached
}
