//go:build unix

package sender

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestHungUp(t *testing.T) {
	server := serve(t, accept)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	require.Eventually(t, func() bool { return server.connections.Load() == 1 }, time.Minute, time.Millisecond)
	assert.False(t, hungUp(conn))
	server.CloseClientConnections()
	assert.Eventually(t, func() bool { return hungUp(conn) }, time.Minute, time.Millisecond)
}

func TestConnectionsClosedBetweenRequests(t *testing.T) {
	secured, identity := serveTLS(t, nil)
	multiplexed, overHTTP2 := serveHTTP2(t, accept)
	for _, server := range []*receiver{serve(t, accept), secured, multiplexed} {
		request := requestTo(server.URL)
		request.Endpoint.CA = identity.cert + overHTTP2.Endpoint.CA
		sender := newSender()
		const rounds = 50
		for range rounds {
			result := sender.Send(t.Context(), request)
			require.Equal(t, webhook.Success, result.Kind, result.Detail)
			server.CloseClientConnections()
		}
		assert.EqualValues(t, rounds, server.requests.Load())
	}
}
