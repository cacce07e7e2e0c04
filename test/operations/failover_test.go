//go:build integration

package operations

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

func TestAFailoverThatPassesThroughAStandby(t *testing.T) {
	for _, pooling := range []string{"", "session", "transaction"} {
		t.Run("pooling="+pooling, func(t *testing.T) {
			t.Parallel()
			primary, receiver := pgtest.Start(t), rig.NewReceiver(t)
			url, moving := primary.URL(t), pgtest.NewAddress(t, primary)
			address, pooler := moving.Addr().String(), ""
			if pooling != "" {
				address = pgtest.StartPgBouncer(t, address, pooling).Address()
				pooler = "&pooler=true"
			}
			s := rig.Serve(t, rig.Options{
				Policy: "endpoints:\n" + receiver.Endpoint("billing"),
				Args:   []string{"--database-url", strings.Replace(url, primary.Address(), address, 1) + pooler},
			})
			s.AwaitStatus(t, s.Send(t, "billing", rig.Normal), rig.Delivered)
			standby := primary.StartStandby(t)

			moving.MoveTo(standby)
			moving.Cut()
			rig.Await(t, "the doctor to name the standby", func() bool { return strings.Contains(s.Try("doctor").Stdout, "takes no writes") })
			for range 20 { // long after the connections that were cut have gone
				ready, _ := rig.Get(s.URL + "/readyz")
				require.Equal(t, http.StatusServiceUnavailable, ready)
				_, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "unkept", Payload: "{}"})
				require.ErrorContains(t, err, "Unavailable")
			}
			_, metrics := rig.Get(s.URL + "/metrics")
			assert.Contains(t, metrics, "webhook_store_up 0")

			moving.MoveTo(primary)
			awaitReadyz(t, s.URL, http.StatusOK)
			for range 20 {
				s.AwaitStatus(t, s.Send(t, "billing", rig.Normal), rig.Delivered)
			}
			_, metrics = rig.Get(s.URL + "/metrics")
			assert.Contains(t, metrics, "webhook_store_up 1")

			second := rig.Prepare(t, rig.Options{Args: []string{"--database-url", strings.Replace(url, primary.Address(), standby.Address(), 1)}})
			second.Launch()
			assert.NotZero(t, second.Wait())
			assert.Contains(t, second.Output(), "give the primary's address")
		})
	}
}
