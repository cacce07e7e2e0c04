package delivery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

func TestMetricsCountWhatHappened(t *testing.T) {
	t.Parallel()
	e := serveOne(t, quickRetries+"priorities: {high: {deadline: 500ms}}\n", "events: [test.*]")
	e.failFirst(1)
	e.AwaitStatus(t, e.send(t, rig.Normal), rig.Delivered)
	e.failFirst(1)
	e.AwaitStatus(t, e.send(t, rig.Low), rig.Failed)
	unwanted, err := e.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "nobody.cares", Payload: "{}", Priority: rig.Critical})
	require.NoError(t, err)
	assert.Empty(t, unwanted.GetDeliveries())
	e.AwaitOutput(t, `no endpoint subscribes to an event, so it goes nowhere" event=nobody.cares`)

	t.Log("a queued delivery breaches where it waits, once, and still goes out")
	e.CLI("circuit", "force-open", e.name)
	late, canceled := e.send(t, rig.High), e.send(t, rig.Low)
	e.CLI("delivery", "cancel", canceled)
	rig.Await(t, "the breach", func() bool { return e.Delivery(t, late).GetSlaBreached() })
	waiting := scrape(t, e.Service)
	assert.EqualValues(t, 1, waiting[`webhook_backlog_deliveries{priority="high"}`])
	assert.GreaterOrEqual(t, waiting[`webhook_backlog_oldest_age_seconds{priority="high"}`], 0.5)
	assert.EqualValues(t, 1, waiting[`webhook_open_incidents{tier="1"}`])
	e.CLI("circuit", "release", e.name)
	e.AwaitStatus(t, late, rig.Delivered)

	want := map[string]float64{
		`webhook_events_accepted_total{priority="normal"}`:                                    1,
		`webhook_events_accepted_total{priority="low"}`:                                       2,
		`webhook_events_unsubscribed_total`:                                                   1,
		`webhook_deliveries_total{priority="normal",result="delivered",service="billing"}`:    1,
		`webhook_deliveries_total{priority="low",result="delivery_failed",service="billing"}`: 1,
		`webhook_deliveries_total{priority="low",result="canceled",service="billing"}`:        1,
		`webhook_attempts_total{result="success",service="billing"}`:                          2,
		`webhook_attempts_total{result="server_error",service="billing"}`:                     2,
		`webhook_sla_met_total{priority="normal",service="billing"}`:                          1,
		`webhook_sla_breaches_total{priority="high",service="billing"}`:                       1,
		`webhook_sla_breaches_total{priority="low",service="billing"}`:                        1,
		`webhook_attempt_duration_seconds_count`:                                              4,
		`webhook_delivery_latency_seconds_count{priority="high"}`:                             1,
		`webhook_backlog_deliveries{priority="high"}`:                                         0,
		`webhook_notification_failures_total{integration="slack",outcome="refused"}`:          0,
		`webhook_notification_oldest_age_seconds`:                                             0,
		`webhook_postmortems_overdue`:                                                         0,
		`webhook_store_up`:                                                                    1,
		`webhook_temporal_up`:                                                                 1,
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		scraped := scrape(c, e.Service)
		for series, value := range want {
			got, found := scraped[series]
			assert.True(c, found && got == value, "%s is %v (found: %v), not %v", series, got, found, value)
		}
	}, rig.Patience, 200*time.Millisecond)
	_, page := rig.Get(e.URL + "/metrics")
	for _, family := range []string{"temporal_workflow_failed", "temporal_request", "go_goroutines", "process_cpu_seconds_total"} {
		assert.True(t, strings.Contains(page, "\n"+family), family)
	}
}
