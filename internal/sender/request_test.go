package sender

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/propagation"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/signature"
)

type arrival struct {
	*http.Request
	body []byte
}

func recorder(t *testing.T) (*receiver, <-chan arrival) {
	arrivals := make(chan arrival, 1)
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrivals <- arrival{r, body}
	}), arrivals
}

// deliver sends a request that change has adjusted, and returns what arrived.
func deliver(t *testing.T, change func(*Request)) arrival {
	t.Helper()
	server, arrivals := recorder(t)
	request := requestTo(server.URL + "/hooks?team=payments")
	change(&request)
	result := newSender().Send(t.Context(), request)
	require.Equal(t, webhook.Success, result.Kind, result.Detail)
	require.Positive(t, result.Duration)
	got := <-arrivals
	require.True(t, bytes.Equal(request.Body.Bytes(), got.body), "the body changed on its way")
	return got
}

func TestTheRequest(t *testing.T) {
	got := deliver(t, func(*Request) {})

	assert.Equal(t, "POST /hooks?team=payments", got.Method+" "+got.RequestURI)
	assert.Contains(t, string(got.body), `"data":`+testPayload+`}`)
	assert.EqualValues(t, len(got.body), got.ContentLength)
	signed := signature.Sign(got.body, testSecret)
	for name, want := range map[string]string{
		"Content-Type":          "application/json",
		"Accept-Encoding":       "identity",
		"User-Agent":            "hookgov",
		"X-MUTX-Signature":      signed,
		"X-Webhook-Signature":   signed,
		"X-MUTX-Delivery-ID":    testID,
		"X-Webhook-Delivery-Id": testID,
		"webhook-id":            testID,
		"X-Webhook-Event":       "agent.status",
	} {
		assert.Equal(t, []string{want}, got.Header.Values(name), name)
	}
	for _, name := range []string{"Authorization", "Traceparent"} {
		assert.NotContains(t, got.Header, name)
	}
}

func TestTheURLGoesOutAsABrowserSendsIt(t *testing.T) {
	server, arrivals := recorder(t)
	sender := New(Options{AllowNetworks: loopback, Resolver: resolveTo(localhost)})
	port := strings.TrimPrefix(server.URL, "http://127.0.0.1")
	for _, c := range browserCases {
		result := sender.Send(t.Context(), requestTo("http://"+c.host+port+c.path))
		require.Equal(t, webhook.Success, result.Kind, result.Detail)
		got := <-arrivals
		assert.Equal(t, c.sentHost+port+c.sentPath, got.Host+got.RequestURI)
	}
}

// browserCases are checked against Chromium in browser_test.go.
var browserCases = []struct{ host, path, sentHost, sentPath string }{
	{"a.test", "/team%2Fapp/café", "a.test", "/team%2Fapp/caf%C3%A9"},
	{"a.test", "/a%2fb/x|y^z[1]{a}`'\"<>~*;k=v,@:", "a.test", "/a%2fb/x%7Cy%5Ez[1]%7Ba%7D%60'%22%3C%3E~*;k=v,@:"},
	{"a.test", `/a/../b/./%2e%2E/c\d`, "a.test", "/c/d"},
	{"a.test", "//x//?", "a.test", "//x//?"},
	{"a.test", `?k=é/'"<>|{}+%zz%2F;b`, "a.test", "/?k=%C3%A9/%27%22%3C%3E|{}+%zz%2F;b"},
	{"Bücher.Faß.TEST", "", "xn--bcher-kva.xn--fa-hia.test", "/"},
	{"0x7f.1", "/", "127.0.0.1", "/"},
}

func TestTheLargestPayloadArrives(t *testing.T) {
	got := deliver(t, func(r *Request) {
		r.Body = webhook.EnvelopeBody.Wrap(outgoing(bytes.Repeat([]byte("1"), webhook.MaxPayloadBytes)), "")
	})
	assert.NoError(t, signature.Verify(got.body, got.Header.Get(signature.Header), testSecret))
}

func TestRotation(t *testing.T) {
	// One secret of each form, since Standard Webhooks keys them differently.
	old, current := webhook.Secret(testSecret), webhook.NewSigningSecret()
	oldLibrary, err := standardwebhooks.NewWebhookRaw([]byte(old))
	require.NoError(t, err)
	currentLibrary, err := standardwebhooks.NewWebhook(current.Reveal())
	require.NoError(t, err)
	rotated := func(until time.Time) arrival {
		return deliver(t, func(r *Request) {
			r.Endpoint.PreviousSecret, r.Endpoint.Secret, r.Endpoint.OverlapUntil = old, current, until
		})
	}

	during := rotated(time.Now().Add(time.Hour))
	assert.NoError(t, oldLibrary.Verify(during.body, during.Header))
	assert.NoError(t, currentLibrary.Verify(during.body, during.Header))
	assert.Equal(t, signature.Sign(during.body, old.Reveal()), during.Header.Get(signature.Header))

	after := rotated(time.Now().Add(-time.Second))
	assert.Error(t, oldLibrary.Verify(after.body, after.Header))
	assert.NoError(t, currentLibrary.Verify(after.body, after.Header))
	assert.Equal(t, signature.Sign(after.body, current.Reveal()), after.Header.Get(signature.Header))
}

func TestCustomHeadersHaveOneValueEach(t *testing.T) {
	got := deliver(t, func(r *Request) {
		r.Endpoint.Headers = map[string]webhook.Secret{"user-agent": "billing/2", "AUTHORIZATION": "Bearer abcd"}
	})
	assert.Equal(t, []string{"billing/2"}, got.Header.Values("User-Agent"))
	assert.Equal(t, []string{"Bearer abcd"}, got.Header.Values("Authorization"))
}

func TestAnEmptyBodyHasItsLength(t *testing.T) {
	got := deliver(t, func(r *Request) { r.Body = webhook.Body{nil} })
	assert.Equal(t, "0", got.Header.Get("Content-Length"))
}

func TestBasicAuthentication(t *testing.T) {
	got := deliver(t, func(r *Request) { r.Endpoint.Username, r.Endpoint.Password = "hooks", "pä:ss" })
	username, password, _ := got.BasicAuth()
	assert.Equal(t, []string{"hooks", "pä:ss"}, []string{username, password})
}

func TestTraceContextReachesTheReceiver(t *testing.T) {
	server, arrivals := recorder(t)
	parent := "00-" + strings.Repeat("a1", 16) + "-" + strings.Repeat("b2", 8) + "-01"
	ctx := propagation.TraceContext{}.Extract(t.Context(), propagation.MapCarrier{"traceparent": parent, "tracestate": "a=b"})

	require.Equal(t, webhook.Success, newSender().Send(ctx, requestTo(server.URL)).Kind)

	got := <-arrivals
	assert.Equal(t, parent, got.Header.Get("traceparent"))
	assert.Equal(t, "a=b", got.Header.Get("tracestate"))
}

func BenchmarkSend(b *testing.B) {
	server := serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })
	sender, request := newSender(), requestTo(server.URL)
	request.Body = webhook.Body{bytes.Repeat([]byte("1"), 1<<10)}
	b.ReportAllocs()
	for b.Loop() {
		if result := sender.Send(b.Context(), request); result.Kind != webhook.Success {
			b.Fatal(result.Detail)
		}
	}
}
