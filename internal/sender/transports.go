package sender

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxTransports  = 256
	maxIdlePerHost = 100
	maxIdle        = 1000
	maxHeaderBytes = 64 << 10
	// idleTimeout is below the keep-alive time of common servers, which starts
	// at 2s, so that none of them closes a connection just as we write to it.
	idleTimeout = time.Second
	// A dial outlives its request, to serve the next one. dialGrace ends it, and
	// late enough that the watchdog has named the time-out.
	dialGrace = time.Second
)

// variant is all that sets one transport apart from another. Connections are
// pooled per transport, so no endpoint borrows another's TLS identity.
type variant struct {
	cert, ca string
	key      webhook.Secret
	connect  time.Duration
}

// transports is a bounded cache of connection pools.
type transports struct {
	guard guard
	proxy *url.URL

	mu    sync.RWMutex
	cache map[variant]*http.Transport
}

func newTransports(guard guard, proxy *url.URL) *transports {
	return &transports{guard: guard, proxy: proxy, cache: map[variant]*http.Transport{}}
}

func (t *transports) get(endpoint webhook.Endpoint, connect time.Duration) (*http.Transport, error) {
	wanted := variant{cert: endpoint.ClientCert, key: endpoint.ClientKey, ca: endpoint.CA, connect: connect}
	t.mu.RLock()
	transport := t.cache[wanted]
	t.mu.RUnlock()
	if transport != nil {
		return transport, nil
	}

	transport, err := t.build(wanted)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if raced := t.cache[wanted]; raced != nil {
		return raced, nil
	}
	// Any one may go: its requests finish, and its connections then expire.
	for evicted := range t.cache {
		if len(t.cache) < maxTransports {
			break
		}
		delete(t.cache, evicted)
	}
	t.cache[wanted] = transport
	return transport, nil
}

func (t *transports) build(v variant) (*http.Transport, error) {
	config, err := v.tlsConfig()
	if err != nil {
		return nil, err
	}
	dialTimeout := v.connect + dialGrace
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return t.guard.dial(ctx, address, dialTimeout)
		},
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    dialTimeout,
		DisableCompression:     true,
		MaxIdleConns:           maxIdle,
		MaxIdleConnsPerHost:    maxIdlePerHost,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		Protocols:              new(http.Protocols),
	}
	// With HTTP/2 one dead connection would fail many deliveries at once.
	transport.Protocols.SetHTTP1(true)
	if t.proxy != nil {
		t.routeThroughProxy(transport, v.connect)
	}
	return transport, nil
}

// routeThroughProxy moves the guard from the dial, which now only ever reaches
// the proxy, to the request.
func (t *transports) routeThroughProxy(transport *http.Transport, connect time.Duration) {
	dialer := &net.Dialer{Timeout: connect + dialGrace, Resolver: t.guard.resolver}
	transport.DialContext = dialer.DialContext
	// An https proxy is not to be judged by the endpoint's CA, nor shown its certificate.
	transport.DialTLSContext = (&tls.Dialer{NetDialer: dialer}).DialContext
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		return t.proxy, t.guard.checkProxied(request.Context(), request.URL.Hostname(), connect/2)
	}
	transport.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
		if response.StatusCode != http.StatusOK {
			return fail(webhook.ConnectionFailed, "the egress proxy answered %d to CONNECT; see the proxy's log", response.StatusCode)
		}
		return nil
	}
}

func (v variant) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if v.ca != "" {
		config.RootCAs = x509.NewCertPool()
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
