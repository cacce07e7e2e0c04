//go:build integration && linux

package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/rig"
)

var largestPayload = rig.Noise(webhook.MaxPayloadBytes)

// measurePayloads floods a fresh installation with the largest payloads in each way, and sends critical events meanwhile.
func measurePayloads(b *testing.B, onPostgres bool, got figures, mode string) {
	const hanging = 30
	for memory, flood := range map[row]struct {
		events, atOnce int
		to             func(n int) (event, endpoint string)
	}{
		sharedMemory:   {20, 1, func(int) (string, string) { return "hang", "" }},
		distinctMemory: {20 * hanging, 4, func(n int) (string, string) { return "hang", fmt.Sprint("hang", n%hanging) }},
		intakeMemory:   {600, 200, func(int) (string, string) { return "bulk", "" }},
	} {
		in := install(b, onPostgres, func(url string) string {
			policy := mode + "endpoints:\n" + endpointLine("timed", url+"/timed", "timed") + endpointLine("bulk", url+"/bulk", "bulk")
			for n := range hanging {
				policy += endpointLine(fmt.Sprint("hang", n), url+"/hang", "hang")
			}
			return policy
		}, figures{})
		var flooding, sends errgroup.Group
		sends.SetLimit(flood.atOnce)
		flooding.Go(func() error {
			for n := range flood.events {
				sends.Go(func() error {
					request := &hookgovv1.SendRequest{Payload: largestPayload}
					request.Event, request.Endpoint = flood.to(n)
					_, err := in.Deliveries.Send(b.Context(), request)
					return err
				})
			}
			return sends.Wait()
		})
		times, breached := in.timeToReceiver(500, rig.Critical)
		require.NoError(b, flooding.Wait())
		require.Zero(b, breached)
		if memory == intakeMemory {
			in.receiver.await(b, int64(flood.events))
		}
		got[memory], got[crowdedCritical] = max(got[memory], in.megabytes("VmHWM")), max(got[crowdedCritical], percentile(times, 100))
		in.Kill()
	}
}
