package cli

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/signature"
)

type answer struct {
	status     int
	retryAfter string
	signed     bool
}

// startReceiver returns the process, and a function that posts to it with a secret.
func startReceiver(t *testing.T, format webhook.BodyFormat, flags ...string) (*process, func(secret string) answer) {
	p := start(t, console{}, append([]string{"receive", "--listen", "127.0.0.1:0", "--secret", "right"}, flags...)...)
	p.stderr.await(t, "Receiving")
	url := regexp.MustCompile(`http://\S+`).FindString(p.stderr.String())
	return p, func(secret string) answer {
		body := format.Wrap(webhook.Outgoing{ID: "d1", Name: "invoice.paid", AcceptedAt: noon, Payload: []byte("\"\u009b\"")}, "/hookgov").Bytes()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"hooks", strings.NewReader(string(body)))
		require.NoError(t, err)
		request.Header.Set(signature.Header, signature.Sign(body, secret))
		request.Header.Set(signature.DeliveryIDHeader, "d1")
		request.Header.Set(signature.EventHeader, "invoice.paid")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer func() { _ = response.Body.Close() }()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return answer{response.StatusCode, response.Header.Get("Retry-After"), response.Header.Get(signature.Header) == signature.SignResponse("d1", text, "right")}
	}
}

func TestReceiverFailsAsToldAndThenRecovers(t *testing.T) {
	p, post := startReceiver(t, webhook.EnvelopeBody, "--fail-first", "1", "--status", "429", "--retry-after", "1500ms")
	assert.Equal(t, answer{status: 401}, post("wrong"))
	assert.Equal(t, answer{status: 429, retryAfter: "2", signed: true}, post("right"))
	assert.Equal(t, answer{status: 200, signed: true}, post("right"))
	p.interrupt()
	got := p.wait()
	assert.Zero(t, got.code)
	assert.Regexp(t, `^\S+  401  refused  POST /hooks: the signature does not match.*
\S+  429  verified  invoice.paid  d1  "\\u009b"
\S+  200  verified  invoice.paid  d1  "\\u009b"
$`, got.stdout)
}

func TestReceiverNamesTheEventInEveryBodyFormat(t *testing.T) {
	for _, format := range []webhook.BodyFormat{webhook.PayloadBody, webhook.StandardBody, webhook.CloudEventsBody} {
		p, post := startReceiver(t, format)
		assert.Equal(t, answer{status: 200, signed: true}, post("right"))
		p.interrupt()
		assert.Contains(t, p.wait().stdout, "200  verified  invoice.paid  d1  ", format)
	}
}

func TestReceiverDelaysAndSignsAnEmptyAnswer(t *testing.T) {
	_, post := startReceiver(t, webhook.EnvelopeBody, "--status", "204", "--delay", "100ms")
	began := time.Now()
	assert.Equal(t, answer{status: 204, signed: true}, post("right"))
	assert.GreaterOrEqual(t, time.Since(began), 100*time.Millisecond)
}

func TestReceiverThatCannotStart(t *testing.T) {
	taken := newAPI(t).server.Listener.Addr().String()
	assert.Contains(t, hookgov(t, "receive", "--listen", taken).stderr, "there is no secret")
	assert.Contains(t, hookgov(t, "receive", "--listen", taken, "--secret", "s").stderr, "choose another host:port with --listen")
}
