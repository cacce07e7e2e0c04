//go:build integration && linux

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// BenchmarkNeighbours measures how long 40 events take to reach a healthy receiver, beside a tenant's flood.
func BenchmarkNeighbours(b *testing.B) {
	for _, c := range []struct {
		name, path        string
		endpoints, events int
		flood, own        hookgovv1.Priority
		busy              bool
	}{
		{"200 endpoints", "/bulk", 200, 25, rig.Normal, rig.Normal, false},
		{"1,200 critical, on a busy machine", "/bulk", 4, 300, rig.Critical, rig.High, true},
		{"300 that hang", "/hang", 300, 20, rig.High, rig.Normal, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			in := install(b, false, func(url string) string {
				policy := "endpoints:\n" + endpointLine("timed", url+"/timed", "timed")
				for n := range c.endpoints {
					policy += fmt.Sprintf("  - {name: acme%d, tenant: acme, url: %q, secret: %s}\n", n, url+c.path, rig.Secret)
				}
				return policy
			}, figures{})
			if c.busy {
				keepBusy(b)
			}
			flood := &hookgovv1.SendRequest{Event: "bulk", Payload: payload, Tenant: "acme", Priority: c.flood}
			_, err := in.Deliveries.SendBatch(b.Context(), &hookgovv1.SendBatchRequest{Events: slices.Repeat([]*hookgovv1.SendRequest{flood}, c.events)})
			require.NoError(b, err)
			time.Sleep(3 * time.Second) // for the flood to take hold
			times, _ := in.timeToReceiver(40, c.own)
			b.ReportMetric(percentile(times, 50), "p50-ms")
			b.ReportMetric(percentile(times, 100), "worst-ms")
		})
	}
}
