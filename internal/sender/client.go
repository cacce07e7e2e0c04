package sender

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"

	"github.com/hookgov/hookgov/internal/webhook"
)

const maxHeaderBytes = 64 << 10

// variant is all that sets one connection to an address apart from another, so
// that no endpoint borrows another's TLS identity.
type variant struct {
	cert, ca  string
	key       webhook.Secret
	onlyHTTP1 bool
	// alsoSystemRoots is for a token URL, which is as often a public provider's as the receiver's own.
	alsoSystemRoots bool
}

// client makes connections through one guard, and keeps them.
type client struct {
	guard guard
	proxy *url.URL

	pool       pool
	transports bounded[variant, *http.Transport]
	// needsHTTP1 has the URLs whose receivers offer HTTP/2 and then refuse it.
	needsHTTP1 bounded[string, bool]
}

func newClient(guard guard, proxy *url.URL) *client {
	return &client{guard: guard, proxy: proxy, pool: pool{idleTimeout: idleTimeout, idle: map[route][]*connection{}}}
}

func routeTo(target *url.URL, request Request, onlyHTTP1 bool) route {
	endpoint, port := request.Endpoint, "443"
	if target.Scheme == "http" {
		port = "80"
	}
	return route{
		variant: variant{cert: endpoint.ClientCert, key: endpoint.ClientKey, ca: endpoint.CA, onlyHTTP1: onlyHTTP1, alsoSystemRoots: request.forToken},
		scheme:  target.Scheme, address: net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), port)),
	}
}

// dialedKey is the context's key for the socket that a dial fills in.
type dialedKey struct{}

func (c *client) connect(ctx context.Context, to route) (conn *connection, err error) {
	if conn := c.pool.take(to); conn != nil {
		return conn, nil
	}
	transport := c.transports.get(to.variant)
	if transport == nil {
		transport, err = c.newTransport(to.variant)
		if err != nil {
			return nil, err
		}
		c.transports.set(to.variant, transport)
	}
	conn = &connection{route: to, socket: new(socket)}
	for _, ours := range transport.TLSClientConfig.Certificates {
		conn.clientCertificateExpires = ours.Leaf.NotAfter
	}
	conn.ClientConn, err = transport.NewClientConn(context.WithValue(ctx, dialedKey{}, conn.socket), to.scheme, to.address)
	conn.socket.shookHands.Store(false)
	return conn, err
}

func (c *client) dial(ctx context.Context, network, address string) (_ net.Conn, err error) {
	dialed := ctx.Value(dialedKey{}).(*socket)
	if c.proxy == nil {
		dialed.Conn, err = c.guard.dial(ctx, address)
	} else { // only ever the proxy, so the guard judges each request instead
		dialed.Conn, err = (&net.Dialer{Resolver: c.guard.resolver}).DialContext(ctx, network, address)
	}
	if err != nil {
		return nil, err
	}
	return dialed, nil
}

// dialProxyTLS neither judges an https proxy by the endpoint's CA, nor shows it the endpoint's certificate.
// It shakes hands itself, since net/http marks only a dial's errors as the proxy's.
func (c *client) dialProxyTLS(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	secured := tls.Client(conn, &tls.Config{ServerName: c.proxy.Hostname()})
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}

func (c *client) newTransport(v variant) (*http.Transport, error) {
	config, err := v.tlsConfig()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DialContext: c.dial, TLSClientConfig: config, DisableCompression: true,
		MaxResponseHeaderBytes: maxHeaderBytes, Protocols: new(http.Protocols),
		HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 2 * maxBodyBytes}, // the default is 4 MiB that we would not read
	}
	transport.Protocols.SetHTTP1(true)
	transport.Protocols.SetHTTP2(!v.onlyHTTP1)
	if c.proxy != nil {
		transport.Proxy, transport.DialTLSContext = http.ProxyURL(c.proxy), c.dialProxyTLS
		transport.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return fail(webhook.ConnectionFailed, "the egress proxy answered %d to CONNECT; see the proxy's log", response.StatusCode)
			}
			return nil
		}
	}
	return transport, nil
}

func (v variant) tlsConfig() (*tls.Config, error) {
	// IIS and Azure API Management ask for the client's certificate by renegotiating.
	config := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0), Renegotiation: tls.RenegotiateFreelyAsClient}
	if v.ca != "" {
		config.RootCAs = x509.NewCertPool()
		if v.alsoSystemRoots {
			system, _ := x509.SystemCertPool() // nil where there are none
			config.RootCAs = cmp.Or(system, config.RootCAs)
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(v.ca)) {
			return nil, fail(webhook.BadCertificate, "the endpoint's CA holds no PEM certificate; replace it")
		}
	}
	if v.cert != "" {
		pair, err := tls.X509KeyPair([]byte(v.cert), []byte(v.key))
		if err != nil {
			return nil, fail(webhook.BadCertificate, "the endpoint's client certificate and key are not a PEM pair; replace them")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
