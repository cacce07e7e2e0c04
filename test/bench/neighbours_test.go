//go:build integration && linux

package bench

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// BenchmarkNeighbours measures how long events take to reach a healthy receiver, in the 30s after a flood.
func BenchmarkNeighbours(b *testing.B) {
	for _, c := range []struct {
		name, tenant, path string
		endpoints, events  int
		flood, own         hookgovv1.Priority
		busy               bool
	}{
		{"200 endpoints", "acme", "/bulk", 200, 50, rig.Normal, rig.Normal, false},
		{"1,200 critical, on a busy machine", "acme", "/bulk", 4, 300, rig.Critical, rig.High, true},
		{"300 that hang", "acme", "/hang", 300, 20, rig.High, rig.Normal, false},
		{"300 tenants' that hang", "t#", "/hang", 300, 20, rig.High, rig.Normal, false},
		{"300 of our own that hang", "", "/hang", 300, 20, rig.Normal, rig.Normal, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			// A # in the tenant's name gives each endpoint a tenant of its own.
			tenantOf := func(n int) string { return strings.ReplaceAll(c.tenant, "#", strconv.Itoa(n)) }
			in := install(b, false, func(url string) string {
				policy := rig.TenantsPage + "endpoints:\n" + endpointLine("timed", url+"/timed", "timed")
				for n := range c.endpoints {
					policy += fmt.Sprintf("  - {name: acme%d, tenant: %q, url: %q, secret: %s, events: [bulk]}\n", n, tenantOf(n), url+c.path, rig.Secret)
				}
				return policy
			}, figures{})
			if c.busy {
				keepBusy(b)
			}
			for n := 0; n == 0 || n < c.endpoints && tenantOf(n) != c.tenant; n++ {
				flood := &hookgovv1.SendRequest{Event: "bulk", Payload: payload, Tenant: tenantOf(n), Priority: c.flood}
				_, err := in.Deliveries.SendBatch(b.Context(), &hookgovv1.SendBatchRequest{Events: slices.Repeat([]*hookgovv1.SendRequest{flood}, c.events)})
				require.NoError(b, err)
			}
			times, _ := in.timeToReceiver(600, c.own)
			b.ReportMetric(percentile(times, 50), "p50-ms")
			b.ReportMetric(percentile(times, 100), "worst-ms")
		})
	}
}
