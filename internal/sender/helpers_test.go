package sender

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	testID      = "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b"
	testSecret  = "test-secret"
	testPayload = `{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>"}`
)

var (
	localhost = netip.MustParseAddr("127.0.0.1")
	loopback  = []netip.Prefix{netip.PrefixFrom(localhost, 32)}
	patient   = policy.Timeouts{Connect: time.Minute, FirstByte: time.Minute, Read: time.Minute, Overall: 2 * time.Minute}
)

func newSender() *Sender { return New(Options{AllowNetworks: loopback}) }

func requestTo(url string) Request {
	request, _ := RequestTo(endpointAt(url), outgoing([]byte(testPayload))) // it has no transform, which alone can fail
	return request
}

func endpointAt(url string) (e delivery.Endpoint) {
	e.URL = url
	e.Secret = testSecret
	e.URLBy = tenancy.Tenant
	e.TokenURLBy = tenancy.Tenant
	e.Rules.Timeouts = patient
	return e
}

func outgoing(payload []byte) webhook.Outgoing {
	return webhook.Outgoing{ID: testID, Name: "agent.status", AcceptedAt: time.Now(), Payload: payload}
}

// receiver is a test server that counts what reaches it.
type receiver struct {
	*httptest.Server
	requests, connections atomic.Int32
}

func newReceiver(t testing.TB, handler http.HandlerFunc) *receiver {
	r := &receiver{}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		handler(w, request)
	}))
	r.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	t.Cleanup(r.Close)
	return r
}

func serve(t testing.TB, handler http.HandlerFunc) *receiver {
	r := newReceiver(t, handler)
	r.Start()
	return r
}

// as returns the receiver's URL with another spelling of its host.
func (r *receiver) as(host string) string { return strings.Replace(r.URL, "127.0.0.1", host, 1) }

func accept(http.ResponseWriter, *http.Request) {}

// hang reads the request and holds it until the sender leaves.
func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// takeOver reads the request and hands over the bare connection.
func takeOver(t *testing.T, use func(*net.TCPConn)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			use(conn.(*net.TCPConn))
			_ = conn.Close()
		}
	}
}

func answerRaw(t *testing.T, text string) http.HandlerFunc {
	return takeOver(t, func(conn *net.TCPConn) { _, _ = io.WriteString(conn, text) })
}

// stubResolver answers every name from memory, with the IPv4 addresses that
// lookup gives. None means that there is no such host.
func stubResolver(lookup func() []netip.Addr) *net.Resolver {
	answer := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		var length uint16
		if binary.Read(conn, binary.BigEndian, &length) != nil {
			return
		}
		var message dnsmessage.Message
		query := make([]byte, length)
		if _, err := io.ReadFull(conn, query); err != nil || message.Unpack(query) != nil {
			return
		}
		message.Response, message.Authoritative, message.RCode = true, true, dnsmessage.RCodeNameError
		for _, address := range lookup() {
			message.RCode = dnsmessage.RCodeSuccess
			if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
				message.Answers = append(message.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
					Body:   &dnsmessage.AResource{A: address.As4()},
				})
			}
		}
		reply, _ := message.Pack()
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...))
	}
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answer(server)
		return client, nil
	}}
}

func resolveTo(addresses ...netip.Addr) *net.Resolver {
	return stubResolver(func() []netip.Addr { return addresses })
}
