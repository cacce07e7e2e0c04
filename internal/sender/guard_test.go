package sender

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This test and the next two open no socket.
func TestClassifier(t *testing.T) {
	g := newGuard([]netip.Prefix{netip.MustParsePrefix("10.20.0.0/16"), netip.MustParsePrefix("fd00:1::/32")}, ownMend, nil)
	for _, address := range strings.Fields(`
		0.0.0.0 10.0.0.0 10.19.255.255 10.21.0.0 100.64.0.0 100.127.255.255 127.0.0.1 169.254.0.0 169.254.255.255
		172.16.0.0 172.31.255.255 192.168.0.0 224.0.0.1 255.255.255.255
		:: ::1 ::ffff:10.0.0.1 fe80::1%eth0 fd00:2::1 ff02::1 64:ff9b::a00:1 2002:a00:1:: 2001:db8::1%eth0`) {
		assert.ErrorContains(t, g.check(netip.MustParseAddr(address)), "--allow-network", address)
	}
	for _, address := range strings.Fields(`
		9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0
		::ffff:11.0.0.0 2600::1 10.20.0.0 10.20.255.255 ::ffff:10.20.0.1 fd00:1::1`) {
		assert.NoError(t, g.check(netip.MustParseAddr(address)), address)
	}
}

func TestClassifierBehindAProxy(t *testing.T) {
	public, private := netip.MustParseAddr("11.0.0.1"), netip.MustParseAddr("10.0.0.1")
	for _, c := range []struct {
		host     string
		resolves []netip.Addr
		refused  bool
	}{
		{"11.0.0.1", nil, false},
		{"10.0.0.1", nil, true},
		{"::ffff:10.0.0.1", nil, true},
		{"１０.０.０.１", nil, true},
		{"10.1", nil, true},
		{"0xA000001", nil, true},
		{"10.0.0.1.", nil, true},
		{"public.test", []netip.Addr{public}, false},
		{"mixed.test", []netip.Addr{public, private}, true},
		{"unknown-here.test", nil, false},
	} {
		err := newGuard(nil, ownMend, resolveTo(c.resolves...)).checkProxied(t.Context(), c.host, time.Minute)
		assert.Equal(t, c.refused, err != nil, c.host)
	}
}

func TestARefusalIsFinalOnlyIfNoAddressWasAllowed(t *testing.T) {
	refusal, down := newGuard(nil, ownMend, nil).check(netip.IPv6Loopback()), errors.New("down")
	tried := new(netip.AddrPortFrom(localhost, 9000))
	kind := func(err error) webhook.Kind {
		kind, _ := classify(err, webhook.Endpoint{})
		return kind
	}
	assert.Equal(t, webhook.EgressRefused, kind(partlyRefused(down, refusal, nil)))
	assert.Equal(t, webhook.ConnectionFailed, kind(partlyRefused(refusal, refusal, tried)))
	assert.Equal(t, down, partlyRefused(down, refusal, tried))
}

func TestLoopbackNeedsAllowing(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "[::ffff:127.0.0.1]", "receiver.test"} {
		server := serve(t, accept)
		options := Options{Resolver: resolveTo(localhost)}

		result := New(options).Send(t.Context(), requestTo(server.as(host)))
		assert.Equal(t, webhook.EgressRefused, result.Kind, host)
		assert.Contains(t, result.Detail, "--allow-network 127.0.0.1/32")
		assert.Zero(t, server.connections.Load())

		options.AllowNetworks = loopback
		assert.Equal(t, webhook.Success, New(options).Send(t.Context(), requestTo(server.as(host))).Kind, host)
	}
}

func TestANameThatFailsToResolveOnce(t *testing.T) {
	var known atomic.Bool
	sender := New(Options{AllowNetworks: loopback, Resolver: stubResolver(func() []netip.Addr {
		if known.Load() {
			return []netip.Addr{localhost}
		}
		return nil
	})})
	request := requestTo(serve(t, accept).as("receiver.test"))

	result := sender.Send(t.Context(), request)
	assert.Equal(t, webhook.DNSFailure, result.Kind)
	assert.Equal(t, "cannot resolve receiver.test: no such host", result.Detail)

	known.Store(true)
	assert.Equal(t, webhook.Success, sender.Send(t.Context(), request).Kind)
}

func TestTheEnvironmentsProxyIsIgnored(t *testing.T) {
	proxy, server := serve(t, accept), serve(t, accept)
	t.Setenv("HTTP_PROXY", proxy.URL)
	sender := New(Options{AllowNetworks: loopback, Resolver: resolveTo(localhost)})
	assert.Equal(t, webhook.Success, sender.Send(t.Context(), requestTo(server.as("receiver.test"))).Kind)
	assert.EqualValues(t, 1, server.requests.Load())
	assert.Zero(t, proxy.connections.Load())
}

// through returns a sender that may reach nothing but the proxy, and resolves no name.
func through(t *testing.T, proxy *receiver) *Sender {
	t.Helper()
	address, err := url.Parse(proxy.URL)
	require.NoError(t, err)
	return New(Options{Proxy: address, Resolver: resolveTo()})
}

func TestProxy(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, r.RequestURI)
	})
	sender := through(t, proxy)

	assert.Equal(t, webhook.EgressRefused, sender.Send(t.Context(), requestTo(proxy.URL)).Kind, "exempt only as the proxy")
	assert.Zero(t, proxy.connections.Load())

	assert.Equal(t, "http://receiver.test/hooks", sender.Send(t.Context(), requestTo("http://receiver.test/hooks")).Response)

	result := sender.Send(t.Context(), requestTo("https://receiver.test/hooks"))
	assert.Equal(t, webhook.ConnectionFailed, result.Kind)
	assert.Contains(t, result.Detail, "proxy answered 403")

	proxy.Close()
	result = sender.Send(t.Context(), requestTo("http://receiver.test/hooks"))
	assert.Equal(t, webhook.Interrupted, result.Kind, "our proxy is no fault of the receiver's")
	fault, lasts := sender.OwnFault()
	assert.True(t, lasts)
	assert.Contains(t, fault.Mend, "--egress-proxy")
}

func TestTLSThroughAProxysTunnel(t *testing.T) {
	server, identity := serveTLS(t, nil)
	proxy := serve(t, takeOver(t, func(client *net.TCPConn) {
		upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
		if !assert.NoError(t, err) {
			return
		}
		defer func() { _ = upstream.Close() }()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(upstream, client) }()
		_, _ = io.Copy(client, upstream)
	}))
	request := requestTo(server.as("receiver.test"))
	request.Endpoint.CA = identity.cert

	result := through(t, proxy).Send(t.Context(), request)

	assert.Equal(t, webhook.Success, result.Kind, result.Detail)
	assert.EqualValues(t, 1, proxy.requests.Load())
}
