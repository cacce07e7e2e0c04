//go:build integration && linux

package bench

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	onFailure = "workflow: on_failure\n"
	// flatOutEvents take some seconds at any of the rates that are compared.
	flatOutEvents = 15_000
	tenants       = 100
	// wideOpen lets an endpoint have the requests under way that keep a store busy.
	wideOpen = "max_in_flight: 100"
	sendPath = "/hookgov.v1.DeliveryService/Send"
)

// directPolicy has, besides single endpoints, 1,000 of 100 tenants and 2,000 that take one event.
func directPolicy(url string) string {
	var policy strings.Builder
	policy.WriteString(rig.TenantsPage + onFailure + "endpoints:\n" +
		endpointLine("bulk", url+"/bulk", "bulk", wideOpen) + endpointLine("timed", url+"/timed", "timed"))
	for n := range 1000 {
		policy.WriteString(endpointLine(fmt.Sprint("e", n), url+"/bulk", fmt.Sprint("e", n), fmt.Sprint("tenant: t", n%tenants)))
	}
	for n := range 2000 {
		policy.WriteString(endpointLine(fmt.Sprint("fan", n), url+"/bulk", "fan"))
	}
	return policy.String()
}

// measureDirect holds `workflow: on_failure` against the relay.
func measureDirect(b *testing.B, onPostgres bool, got figures) {
	in := install(b, onPostgres, directPolicy, got)
	g := in.generator()
	send := in.sendURL()
	g.flatOut(1000, send, only("bulk")) // warms caches and connections
	in.settle()

	address := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(b))
	relay := rig.Spawn(b, b.TempDir(), nil, rig.Build(b, "./test/bench/relay"), address, in.receiver.URL, rig.Secret)
	rig.Await(b, "the relay", func() bool { status, _ := rig.Get("http://" + address); return status == http.StatusOK })
	times := g.latencies("http://" + address + "/timed")
	got[relayP50], got[relayP99] = percentile(times, 50), percentile(times, 99)
	times = g.latencies(send)
	got[directP50], got[directP99] = percentile(times, 50), percentile(times, 99)
	got[directP99OfRelay] = got[directP99] / got[relayP99]

	// A shared machine changes speed by the second, so each rate is held against the relay's just before and just after it.
	relayNow := func() float64 { return g.flatOut(flatOutEvents, "http://"+address+"/bulk", only("bulk")) }
	relayRates := []float64{relayNow()}
	compare := func(own, ratio row, measured float64) {
		before, after := relayRates[len(relayRates)-1], relayNow()
		got[own], got[ratio], relayRates = measured, 2*measured/(before+after), append(relayRates, after)
	}
	compare(directRate, directOfRelay, g.flatOut(flatOutEvents, send, only("bulk")))
	compare(spreadRate, spreadOfRelay, g.flatOut(flatOutEvents, send, overTenants))
	in.CLI("endpoint", "pause", "bulk")
	got[batchRate] = rate(2*flatOutEvents, func() { in.sendBatches(2*flatOutEvents, named("bulk"), rig.Normal) })
	total := in.receiver.verified.Load() + 2*flatOutEvents
	compare(drainRate, drainOfRelay, rate(2*flatOutEvents, func() {
		_, err := in.Endpoints.ResumeEndpoint(b.Context(), &hookgovv1.ResumeEndpointRequest{Name: "bulk"})
		require.NoError(b, err)
		in.receiver.await(b, total)
	}))
	got[relayRate] = slices.Sorted(slices.Values(relayRates))[len(relayRates)/2]
	relay.Kill()

	total = in.receiver.verified.Load()
	got[fanOutTime] = 1 / rate(1, func() {
		in.send(1, named("fan"), rig.Critical)
		in.receiver.await(b, total+2000)
	})
	in.stop()
}
