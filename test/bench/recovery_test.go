//go:build integration && linux

package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// measureRecovery has a storm's members each fail one event, hold the retry of another and queue a
// third. It times what follows their receiver's return.
func measureRecovery(b *testing.B, onPostgres bool, got figures) {
	const members, resolveAfter = 1000, 10 * time.Second
	receiver := rig.NewReceiver(b)
	in := install(b, onPostgres, func(string) string {
		policy := fmt.Sprintf("circuit: {failure_threshold: 2, recovery_timeout: 1h}\nescalation: {resolve_after: %s, storm_window: 1h}\nendpoints:\n", resolveAfter)
		for n := range members {
			policy += receiver.Endpoint(fmt.Sprint("e", n), "auto_redeliver: true")
		}
		return policy
	}, figures{})
	sendToAll := func(priorities ...hookgovv1.Priority) {
		for _, priority := range priorities {
			_, err := in.Deliveries.Send(b.Context(), &hookgovv1.SendRequest{Event: "price.changed", Payload: payload, Priority: priority})
			require.NoError(b, err)
		}
	}
	await := func(what string, done func() bool) {
		for giveUpAt := time.Now().Add(5 * time.Minute); !done(); time.Sleep(250 * time.Millisecond) {
			require.True(b, time.Now().Before(giveUpAt), "gave up waiting for %s", what)
		}
	}
	// arrivals runs a cause, and returns how long so many requests took from the first, and the longest gap between two.
	arrivals := func(count int, cause func()) (last time.Time, took, gap time.Duration) {
		before := len(receiver.Requests())
		cause()
		await("the deliveries", func() bool { return len(receiver.Requests()) >= before+count })
		requests := receiver.Requests()[before:]
		for n := 1; n < count; n++ {
			gap = max(gap, requests[n].At.Sub(requests[n-1].At))
		}
		return requests[count-1].At, requests[count-1].At.Sub(requests[0].At), gap
	}

	var healthy time.Duration
	b.Run("healthy", func(b *testing.B) {
		keepBusy(b)
		_, healthy, _ = arrivals(3*members, func() { sendToAll(rig.Low, rig.Normal, rig.Low) })
	})
	receiver.Answer(http.StatusServiceUnavailable)
	arrivals(members, func() { sendToAll(rig.Low) })
	arrivals(members, func() { sendToAll(rig.Normal) })
	in.settle()
	sendToAll(rig.Low)

	keepBusy(b)
	receiver.Answer(http.StatusOK)
	last, took, gap := arrivals(3*members, func() {
		atOnce(b, members, func(n int) error {
			_, err := in.Circuits.ReleaseCircuit(b.Context(), &hookgovv1.ReleaseCircuitRequest{Endpoint: fmt.Sprint("e", n)})
			return err
		})
	})
	await("every incident to resolve", func() bool {
		open, err := in.Incidents.ListIncidents(b.Context(), &hookgovv1.ListIncidentsRequest{PageSize: 1})
		require.NoError(b, err)
		return len(open.GetIncidents()) == 0
	})
	got[recoveryTime], got[recoveryCost] = took.Seconds(), took.Seconds()/healthy.Seconds()
	got[recoveryStall], got[recoveryLag] = gap.Seconds(), (time.Since(last) - resolveAfter).Seconds()
}
