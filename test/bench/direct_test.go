//go:build integration && linux

package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	onFailure = "workflow: on_failure\n"
	// flatOutEvents take some seconds at any of the rates that are compared.
	flatOutEvents = 15_000
	tenants       = 100
)

// directPolicy has, besides single endpoints, 1,000 of 100 tenants and 2,000 that take one event.
// The bulk endpoint may have as many requests under way as the relay does.
func directPolicy(url string) string {
	var policy strings.Builder
	policy.WriteString(rig.TenantsPage + onFailure + "circuit: {failure_threshold: 1000}\nendpoints:\n" +
		endpointLine("bulk", url+"/bulk", "bulk", fmt.Sprint("max_in_flight: ", senders)) + endpointLine("timed", url+"/timed", "timed") +
		endpointLine("flaky", url+"/flaky", "flaky") + endpointLine("flaky-always", url+"/flaky", "flaky-always", "workflow: always"))
	for n := range 1000 {
		policy.WriteString(endpointLine(fmt.Sprint("e", n), url+"/bulk", fmt.Sprint("e", n), fmt.Sprint("tenant: t", n%tenants)))
	}
	for n := range 2000 {
		policy.WriteString(endpointLine(fmt.Sprint("fan", n), url+"/bulk", "fan"))
	}
	return policy.String()
}

// generator makes single JSON calls, the same to the relay and to hookgov.
type generator struct {
	b        *testing.B
	client   *http.Client
	receiver *receiver
}

func (g generator) call(url, event, tenant string) (id string, err error) {
	body := `{"event":"` + event + `","tenant":"` + tenant + `","payload":` + quotedPayload + `}`
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := g.client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	var reply struct{ Deliveries []struct{ ID string } }
	if err != nil || json.Unmarshal(text, &reply) != nil || len(reply.Deliveries) != 1 {
		return "", errors.Join(fmt.Errorf("the reply is %s", bytes.TrimSpace(text)), err)
	}
	return reply.Deliveries[0].ID, nil
}

var quotedPayload = strconv.Quote(payload)

// flatOut is the events a second, from the first call to the last arrival.
func (g generator) flatOut(count int, url string, event func(n int) (name, tenant string)) float64 {
	total := g.receiver.verified.Load() + int64(count)
	return rate(count, func() {
		atOnce(g.b, count, func(n int) error {
			name, tenant := event(n)
			_, err := g.call(url, name, tenant)
			return err
		})
		g.receiver.await(g.b, total)
	})
}

// latencies are from each call to its arrival, at 20 a second.
func (g generator) latencies(url string) []time.Duration {
	return paced(g.b, 200, func() (time.Duration, error) {
		began := time.Now()
		id, err := g.call(url, "timed", "")
		for time.Sleep(pace / 2); err == nil && time.Since(began) < rig.Patience; time.Sleep(pace) {
			if at, arrived := g.receiver.arrivals.Load(id); arrived {
				return at.(time.Time).Sub(began), nil
			}
		}
		return 0, errors.Join(fmt.Errorf("%s did not arrive", id), err)
	})
}

func only(name string) func(int) (string, string) {
	return func(int) (string, string) { return name, "" }
}

// measureDirect holds `workflow: on_failure` against the relay.
func measureDirect(b *testing.B, onPostgres bool, got figures) {
	in := install(b, onPostgres, directPolicy, got)
	g := generator{b, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}, in.receiver}
	send := in.URL + "/hookgov.v1.DeliveryService/Send"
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
	storeBefore, temporalBefore := in.bytesOnDisk()
	compare(directRate, directOfRelay, g.flatOut(flatOutEvents, send, only("bulk")))
	store, temporal := in.bytesOnDisk()
	got[directBytes] = (store - storeBefore + temporal - temporalBefore) / flatOutEvents
	compare(spreadRate, spreadOfRelay, g.flatOut(flatOutEvents, send, func(n int) (string, string) {
		n = n * 7919 % 1000
		return fmt.Sprint("e", n), fmt.Sprint("t", n%tenants)
	}))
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

	got[flakyRate] = g.flatOut(6000, send, only("flaky"))
	in.settle()
	got[flakyAlwaysRate] = g.flatOut(1500, send, only("flaky-always"))
	got[flakyRatio] = got[flakyRate] / got[flakyAlwaysRate]
	in.stop()
}
