//go:build integration && linux

package bench

import (
	"flag"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/rig"
)

var members = flag.Int("members", 10_000, "how many endpoints fail in BenchmarkStorm")

// keepBusy has other programs want every core twice over, until the benchmark ends.
func keepBusy(b *testing.B) {
	for range 2 * runtime.NumCPU() {
		rig.Spawn(b, b.TempDir(), nil, "timeout", "--foreground", "30m", "sh", "-c", `while kill -0 $PPID; do :; done`)
	}
}

// BenchmarkStorm measures how late a storm's pages are: on-call's while its members are
// still joining, and the lead's once all have joined and are failing again.
func BenchmarkStorm(b *testing.B) {
	const tier2After = 10 * time.Second
	receiver, pagerDuty := rig.NewReceiver(b), pagerdutyfake.New(b)
	receiver.Answer(http.StatusServiceUnavailable)
	var endpoints strings.Builder
	for n := range *members {
		endpoints.WriteString(receiver.Endpoint(fmt.Sprint("e", n)))
	}
	policy := func(tier3After time.Duration) string {
		return fmt.Sprintf("endpoints:\n%sescalation: {tier2_after: %s, tier3_after: %s, storm_window: 1h}\n", &endpoints, tier2After, tier3After)
	}
	s := rig.Serve(b, rig.Options{Policy: policy(time.Hour), Embedded: true, Env: []string{
		"HOOKGOV_PROFILE_PORT=" + *profilePort, "HOOKGOV_PAGERDUTY_EVENTS_URL=" + pagerDuty.URL,
		"HOOKGOV_PAGERDUTY_ONCALL_KEY=" + pagerdutyfake.OnCallKey, "HOOKGOV_PAGERDUTY_LEAD_KEY=" + pagerdutyfake.LeadKey,
	}})
	failAll := func(priority hookgovv1.Priority) {
		_, err := s.Deliveries.Send(b.Context(), &hookgovv1.SendRequest{Event: "price.changed", Payload: payload, Priority: priority})
		require.NoError(b, err)
	}
	awaitPage := func(key string) (at time.Time) {
		rig.Await(b, "the storm's page", func() bool {
			events := pagerDuty.Events()
			n := slices.IndexFunc(events, func(e pagerdutyfake.Event) bool {
				return e.RoutingKey == key && strings.Contains(e.Payload.Summary, "a storm")
			})
			if n >= 0 {
				at = events[n].At
			}
			return n >= 0
		})
		return at
	}

	var paged time.Time
	b.Run("joining", func(b *testing.B) {
		keepBusy(b)
		failAll(rig.Low)
		paged = awaitPage(pagerdutyfake.OnCallKey)
	})
	storm, err := s.Incidents.GetIncident(b.Context(), &hookgovv1.GetIncidentRequest{Id: 5})
	require.NoError(b, err)
	began := storm.GetIncident().GetOpenedAt().AsTime()
	fmt.Printf("on-call's page, while they join: %.1fs late\n", paged.Sub(began.Add(tier2After)).Seconds())

	for giveUpAt := time.Now().Add(15 * time.Minute); len(receiver.Requests()) < *members; time.Sleep(time.Second) {
		require.True(b, time.Now().Before(giveUpAt), "not all have failed")
	}
	tier3After := (time.Since(began) + 40*time.Second).Round(time.Second)
	s.CLI("config", "apply", s.WritePolicy(policy(tier3After)))
	keepBusy(b)
	failAll(rig.Normal)
	fmt.Printf("the lead's page, with all joined: %.1fs late\n", awaitPage(pagerdutyfake.LeadKey).Sub(began.Add(tier3After)).Seconds())
}
