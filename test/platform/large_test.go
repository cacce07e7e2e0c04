package platform

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/rig"
)

// They share one connection, on which those that wait for room must not stall the rest.
func TestMoreLargeEventsAtOnceThanThereIsRoomForAllArrive(t *testing.T) {
	t.Parallel()
	const events = 60
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("a") + receiver.Endpoint("b")})
	payload := `"` + strings.Repeat("x", webhook.MaxPayloadBytes-2) + `"`
	var sends errgroup.Group
	for range events {
		sends.Go(func() error {
			_, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "large", Payload: payload, Wait: true})
			return err
		})
	}
	require.NoError(t, sends.Wait())
	rig.Await(t, "all to arrive", func() bool { return len(receiver.Requests()) == 2*events })
	for _, request := range receiver.Requests() {
		assert.True(t, request.Verified && strings.HasSuffix(string(request.Body), payload+"}"))
	}
}
