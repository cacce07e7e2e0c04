//go:build integration && linux

package bench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const costlyTypes = `event_types:
  - {name: timed}
  - {name: bulk}
  - {name: flat, schema: {type: array, items: {type: string}}}
  - name: tree
    schema:
      oneOf:
        - {type: object, required: [a], properties: {next: {$ref: "#"}}}
        - {type: object, required: [b], properties: {next: {$ref: "#"}}}
        - {type: object, required: [c], properties: {next: {$ref: "#"}}}
`

// costly is what one tenant sends, all at once. send fails unless the answer is the right one.
type costly struct {
	endpoints, atOnce int
	send              func(in *installation, n int) error
}

func refusal(err error, naming string) error {
	if err == nil || !strings.Contains(err.Error(), naming) {
		return fmt.Errorf("want a refusal with %q, got: %w", naming, err)
	}
	return nil
}

func (in *installation) sendAsAcme(event, payload string, times int) error {
	request := &v1.SendRequest{Event: event, Payload: payload, Tenant: "acme"}
	_, err := in.Deliveries.SendBatch(in.b.Context(), &v1.SendBatchRequest{Events: slices.Repeat([]*v1.SendRequest{request}, times)})
	return err
}

func costlyInputs(portal string) map[row]costly {
	doubling := "[1]" + strings.Repeat(".map(x,{x:x})", 24) + ".size()>0"
	deep := strings.Repeat(`{"a":1,"next":`, 40) + "{}" + strings.Repeat("}", 40)
	invalid := "[" + strings.Repeat("1,", 499_999) + "1]"
	return map[row]costly{
		filterTime: {0, 8, func(in *installation, n int) error {
			endpoint := &v1.Endpoint{Name: fmt.Sprint("acme.", n), Tenant: "acme", Url: in.receiver.URL, Filter: doubling}
			_, err := in.Endpoints.CreateEndpoint(in.b.Context(), &v1.CreateEndpointRequest{Endpoint: endpoint})
			return cmp.Or(err, in.sendAsAcme("bulk", payload, 1))
		}},
		deepPayloadTime:     {0, 8, func(in *installation, _ int) error { return refusal(in.sendAsAcme("tree", deep, 1), "schema") }},
		invalidPayloadsTime: {0, 24, func(in *installation, _ int) error { return refusal(in.sendAsAcme("flat", invalid, 1), "schema") }},
		wideBatchTime: {1000, 2, func(in *installation, n int) error {
			if n == 0 {
				return in.sendAsAcme("bulk", payload, 10) // the most that is taken
			}
			return refusal(in.sendAsAcme("bulk", payload, 500), "10000")
		}},
		unfinishedBodyTime: {0, 1000, func(in *installation, _ int) error { return leaveUnfinished(in.b.Context(), portal) }},
		scrapesTime: {100_000, 4, func(in *installation, _ int) error {
			status, page := rig.Get(in.URL + "/metrics")
			if series := strings.Count(page, "\nwebhook_circuit_state{"); series != 3*100_001 {
				return fmt.Errorf("the scrape got HTTP %d, and %d circuits' series", status, series)
			}
			return nil
		}},
	}
}

// leaveUnfinished returns when the server hangs up.
func leaveUnfinished(ctx context.Context, address string) error {
	const unfinished = "POST /app/sign-out HTTP/1.1\r\nHost: portal\r\nContent-Length: 100\r\n\r\na=1"
	_, err := rig.Exchange(ctx, address, unfinished, time.Minute)
	return err
}

// importEndpoints gives acme some, and starts hookgov again, so that its peak memory is not the import's.
func (in *installation) importEndpoints(count int) {
	const perFile = 10_000
	for first := 0; first < count; first += perFile {
		var lines strings.Builder
		for n := first; n < min(count, first+perFile); n++ {
			fmt.Fprintf(&lines, `{"name": "acme.%d", "tenant": "acme", "url": "%s/bulk", "secret": %q, "events": ["bulk"]}`+"\n", n, in.receiver.URL, rig.Secret)
		}
		require.NoError(in.b, os.WriteFile(filepath.Join(in.Dir, "endpoints.jsonl"), []byte(lines.String()), 0o600))
		in.CLI("endpoint", "import", "endpoints.jsonl")
	}
	require.Zero(in.b, in.Stop())
	in.Start()
}

// slowestCritical sends one as another tenant every 20ms until done is closed.
func (in *installation) slowestCritical(done <-chan struct{}) (slowest time.Duration) {
	for {
		began := time.Now()
		_, err := in.Deliveries.Send(in.b.Context(), &v1.SendRequest{Event: "timed", Payload: payload, Tenant: "rival", Priority: rig.Critical})
		require.NoError(in.b, err)
		slowest = max(slowest, time.Since(began))
		select {
		case <-done:
			return slowest
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// measureCostly gives each costly input to a fresh installation, and watches it until 3s after the last answer.
func measureCostly(b *testing.B, onPostgres bool, got figures) {
	portal := fmt.Sprint("127.0.0.1:", rig.FreePort(b))
	for answerTime, input := range costlyInputs(portal) {
		policy := func(url string) string {
			return costlyTypes + "endpoints:\n" + endpointLine("timed", url+"/timed", "timed", "tenant: rival")
		}
		in := install(b, onPostgres, policy, figures{}, "HOOKGOV_PORTAL_LISTEN="+portal)
		in.importEndpoints(input.endpoints)

		var senders errgroup.Group
		took, done := make([]time.Duration, input.atOnce), make(chan struct{})
		for n := range input.atOnce {
			senders.Go(func() error {
				defer func(began time.Time) { took[n] = time.Since(began) }(time.Now())
				return input.send(in, n)
			})
		}
		go func() {
			_ = senders.Wait() // which is asked again below
			time.Sleep(3 * time.Second)
			close(done)
		}()
		critical := float64(in.slowestCritical(done).Milliseconds())
		require.NoError(b, senders.Wait())
		memory := in.megabytes("VmHWM")
		b.Logf("%s: %.0f MB, critical within %.0f ms", answerTime.what, memory, critical)
		got[answerTime] = slices.Max(took).Seconds()
		got[costlyMemory], got[costlyCritical] = max(got[costlyMemory], memory), max(got[costlyCritical], critical)
		in.Kill()
	}
}
