package sender

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

// identity is a self-signed certificate and its key, in PEM.
type identity struct{ cert, key string }

func newIdentity(t *testing.T) identity {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour + mathrand.N(webhook.Day)), DNSNames: []string{"receiver.test"}, IPAddresses: []net.IP{localhost.AsSlice()}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return identity{
		cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
}

func (i identity) certificates(t *testing.T) []tls.Certificate {
	t.Helper()
	pair, err := tls.X509KeyPair([]byte(i.cert), []byte(i.key))
	require.NoError(t, err)
	return []tls.Certificate{pair}
}

// serveTLS starts a receiver that admits only client, if one is given.
func serveTLS(t *testing.T, client *identity) (*receiver, identity) {
	t.Helper()
	own := newIdentity(t)
	server := newReceiver(t, accept)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: own.certificates(t)}
	if client != nil {
		server.TLS.ClientAuth, server.TLS.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		server.TLS.ClientCAs.AppendCertsFromPEM([]byte(client.cert))
	}
	server.StartTLS()
	return server, own
}

func TestTLS(t *testing.T) {
	client, stranger := newIdentity(t), newIdentity(t)
	server, own := serveTLS(t, &client)
	// One sender, so that a connection shared between identities would show.
	sender := newSender()
	send := func(ca string, as identity) webhook.Result {
		request := requestTo(server.URL)
		request.Endpoint.CA, request.Endpoint.ClientCert, request.Endpoint.ClientKey = ca, as.cert, webhook.Secret(as.key)
		return sender.Send(t.Context(), request)
	}

	for range 2 { // the second is on the first one's connection
		result := send(own.cert, client)
		require.Equal(t, webhook.Success, result.Kind)
		assert.Equal(t, own.certificates(t)[0].Leaf.NotAfter, result.CertificateExpires)
		assert.Equal(t, client.certificates(t)[0].Leaf.NotAfter, result.ClientCertificateExpires)
	}
	for _, c := range []struct {
		ca     string
		as     identity
		detail string
	}{
		{"", client, "not trusted"},
		{stranger.cert, client, "not trusted"},
		{own.cert, stranger, "client certificate"},
		{"junk", client, "no PEM"},
		{own.cert, identity{client.cert, stranger.key}, "not a PEM pair"},
	} {
		result := send(c.ca, c.as)
		assert.Equal(t, webhook.BadCertificate, result.Kind, result.Detail)
		assert.Contains(t, result.Detail, c.detail)
	}
	assert.EqualValues(t, 2, server.requests.Load())
}

func TestWhatIsRememberedIsBounded(t *testing.T) {
	var remembered bounded[int, int]
	for key := range 2 * maxRemembered {
		remembered.set(key, key)
		require.Equal(t, key, remembered.get(key))
	}
	assert.Len(t, remembered.entries, maxRemembered)
}

// keepingIdle returns a sender whose pooled connections outlast any stall of the test.
func keepingIdle() *Sender {
	sender := newSender()
	sender.tenants.pool.idleTimeout = time.Hour
	return sender
}

func TestAnIdleConnectionIsClosed(t *testing.T) {
	server, closed := newReceiver(t, accept), make(chan struct{})
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	server.Start()
	sender := newSender()
	require.Equal(t, webhook.Success, sender.Send(t.Context(), requestTo(server.URL)).Kind)
	<-closed
	sender.tenants.pool.mu.Lock()
	defer sender.tenants.pool.mu.Unlock()
	assert.Empty(t, sender.tenants.pool.idle)
}

func TestAnEndpointsWholeConcurrencyIsPooled(t *testing.T) {
	const width = webhook.DefaultMaxInFlight
	var together sync.WaitGroup
	arrived, release := make(chan struct{}), make(chan struct{})
	server := serve(t, func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-release
	})
	request := requestTo(server.URL)
	sender := keepingIdle()
	for range 3 {
		for range width {
			together.Go(func() { assert.Equal(t, webhook.Success, sender.Send(t.Context(), request).Kind) })
			<-arrived
		}
		for range width {
			release <- struct{}{}
		}
		together.Wait()
	}
	// On a busy machine net/http gives up the odd connection.
	assert.Less(t, int(server.connections.Load()), 2*width)
}

func TestAReceiverThatReadsAndHangsUpGetsNoSecondRequest(t *testing.T) {
	for name, hangUp := range map[string]func(*net.TCPConn){
		"reset": func(conn *net.TCPConn) { _ = conn.SetLinger(0) },
		"close": func(*net.TCPConn) {},
	} {
		t.Run(name, func(t *testing.T) {
			var warm atomic.Bool
			server := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if warm.Swap(true) {
					takeOver(t, hangUp)(w, r)
				}
			})
			request := requestTo(server.URL)
			// net/http takes this header as leave to repeat a POST.
			request.Endpoint.Headers = map[string]webhook.Secret{"Idempotency-Key": "fixed"}
			sender := keepingIdle()

			require.Equal(t, webhook.Success, sender.Send(t.Context(), request).Kind)
			assert.Equal(t, webhook.ConnectionFailed, sender.Send(t.Context(), request).Kind)
			assert.EqualValues(t, 2, server.requests.Load())
		})
	}
}

func TestAReceiverThatStartsLate(t *testing.T) {
	server := newReceiver(t, accept)
	address := server.Listener.Addr().String()
	require.NoError(t, server.Listener.Close())
	sender, request := newSender(), requestTo("http://"+address+"/?token=abcdef")

	result := sender.Send(t.Context(), request)
	assert.Equal(t, webhook.ConnectionFailed, result.Kind)
	assert.Contains(t, result.Detail, "refused")
	assert.NotContains(t, result.Detail, "abcdef")

	var err error
	server.Listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	require.NoError(t, err)
	server.Start()
	assert.Equal(t, webhook.Success, sender.Send(t.Context(), request).Kind)
}
