//go:build integration && linux

package bench

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// BenchmarkLimitedReceiver times a burst of 30 to a receiver that takes 5 requests in 2s, and so allows them in 10s at best.
func BenchmarkLimitedReceiver(b *testing.B) {
	const burst, allowed, window = 30, 5, 2 * time.Second
	const best = (burst/allowed - 1) * window
	for _, workflow := range []string{"always", "on_failure"} {
		b.Run(workflow, func(b *testing.B) {
			receiver := rig.NewReceiver(b)
			receiver.Limit(allowed, window)
			s := rig.Serve(b, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("limited", "workflow: "+workflow)})
			event := &hookgovv1.SendRequest{Event: "burst", Payload: payload}
			began := time.Now()
			sent, err := s.Deliveries.SendBatch(b.Context(), &hookgovv1.SendBatchRequest{Events: slices.Repeat([]*hookgovv1.SendRequest{event}, burst)})
			require.NoError(b, err)
			for _, result := range sent.GetResults() {
				s.AwaitStatus(b, result.GetDeliveries()[0].GetId(), rig.Delivered)
			}
			requests := receiver.Requests()
			b.ReportMetric(float64(requests[len(requests)-1].At.Sub(began))/float64(best), "of-best")
			b.ReportMetric(float64(len(requests)), "requests")
		})
	}
}
