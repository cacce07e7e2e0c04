//go:build unix

package sender

import (
	"context"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

// unnoticed keeps the end of a connection from net/http, as a busy scheduler
// does, until the connection is closed from our side.
type unnoticed struct {
	net.Conn
	closed context.Context
	close  context.CancelFunc
}

func (c unnoticed) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		<-c.closed.Done()
	}
	return n, err
}

func (c unnoticed) Close() error {
	c.close()
	return c.Conn.Close()
}

func (c unnoticed) SyscallConn() (syscall.RawConn, error) { return c.Conn.(syscall.Conn).SyscallConn() }

func TestAStaleConnectionCostsNoAttempt(t *testing.T) {
	server := serve(t, accept)
	request := requestTo(server.URL)
	request.Timeouts.FirstByte = 10 * time.Second
	sender := keepingIdle(t, request)
	transport, err := sender.tenants.get(request.Endpoint, request.Timeouts.Connect)
	require.NoError(t, err)
	dial, dialled := transport.DialContext, make(chan net.Conn, 2)
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		dialled <- conn
		closed, cancel := context.WithCancel(t.Context())
		return unnoticed{conn, closed, cancel}, err
	}

	require.Equal(t, webhook.Success, sender.Send(t.Context(), request).Kind)
	pooled := <-dialled
	server.CloseClientConnections()
	require.Eventually(t, func() bool { return hungUp(pooled) }, time.Minute, time.Millisecond)

	result := sender.Send(t.Context(), request)
	assert.Equal(t, webhook.Success, result.Kind, result.Detail)
	assert.EqualValues(t, 2, server.requests.Load())
}

func TestConnectionsClosedBetweenRequests(t *testing.T) {
	secured, identity := serveTLS(t, nil)
	for _, server := range []*receiver{serve(t, accept), secured} {
		request := requestTo(server.URL)
		request.Endpoint.CA = identity.cert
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
