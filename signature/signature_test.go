package signature_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/signature"
)

// The policy's test vector.
const (
	secret = "test-secret"
	body   = `{"event":"agent.status","timestamp":"2026-01-02T03:04:05.678901+00:00","delivery_id":"3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b","data":{"agent_id":"a1","new_status":"running"}}`
	signed = "sha256=8df9c920f0d54f539a118f617e22cc1f7c53e84c078b28f636bdc8280f5acb93"
)

func TestSignGivesTheTestVector(t *testing.T) {
	assert.Equal(t, signed, signature.Sign([]byte(body), secret))
}

func TestSignResponseCoversTheDeliveryID(t *testing.T) {
	assert.Equal(t, signature.Sign([]byte("d1.ok"), secret), signature.SignResponse("d1", []byte("ok"), secret))
}

func TestVerify(t *testing.T) {
	for name, c := range map[string]struct {
		body, header string
		secrets      []string
		want         error
	}{
		"right":              {body, signed, []string{secret}, nil},
		"second of two":      {body, signed, []string{"new", secret}, nil},
		"after an empty one": {body, signed, []string{"", secret}, nil},
		"wrong secret":       {body, signed, []string{"other"}, signature.ErrMismatch},
		"changed body":       {body + "\n", signed, []string{secret}, signature.ErrMismatch},
		"no secret":          {body, signed, nil, signature.ErrNoSecret},
		"empty secret":       {body, signature.Sign([]byte(body), ""), []string{""}, signature.ErrNoSecret},
		"no header":          {body, "", []string{secret}, signature.ErrMissing},
		"no scheme":          {body, signed[7:], []string{secret}, signature.ErrMalformed},
		"cut short":          {body, signed[:len(signed)-2], []string{secret}, signature.ErrMalformed},
		"not hex":            {body, signed[:len(signed)-1] + "g", []string{secret}, signature.ErrMalformed},
		"two signatures":     {body, signed + "," + signed, []string{secret}, signature.ErrMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			assert.ErrorIs(t, signature.Verify([]byte(c.body), c.header, c.secrets...), c.want)
		})
	}
}

func FuzzVerify(f *testing.F) {
	for _, header := range []string{signed, "", "sha256=", strings.ToUpper(signed), signed + " ", "sha1=00"} {
		f.Add([]byte(body), header)
	}
	f.Fuzz(func(t *testing.T, body []byte, header string) {
		right := signature.Sign(body, secret)
		require.NoError(t, signature.Verify(body, right, secret))
		same := strings.HasPrefix(header, "sha256=") && strings.ToLower(header) == right
		require.Equal(t, same, signature.Verify(body, header, secret) == nil)
	})
}

func TestMiddleware(t *testing.T) {
	largest := webhook.EnvelopeBody.Wrap(webhook.Outgoing{
		ID: "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b", Name: strings.Repeat(`"`, webhook.MaxEventNameBytes),
		AcceptedAt: time.Now(), Payload: bytes.Repeat([]byte("1"), webhook.MaxPayloadBytes),
	}, "")
	tooLarge := make([]byte, 4<<20)
	for name, c := range map[string]struct {
		body   []byte
		header string
		want   int
	}{
		"signed":           {[]byte(body), signed, http.StatusOK},
		"largest envelope": {largest.Bytes(), signature.Sign(largest.Bytes(), secret), http.StatusOK},
		"unsigned":         {[]byte(body), "", http.StatusUnauthorized},
		"changed":          {[]byte(body + " "), signed, http.StatusUnauthorized},
		"too large":        {tooLarge, signature.Sign(tooLarge, secret), http.StatusUnauthorized},
	} {
		t.Run(name, func(t *testing.T) {
			var passedOn []byte
			next := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { passedOn, _ = io.ReadAll(r.Body) })
			source := bytes.NewReader(c.body)
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", source)
			request.Header.Set(signature.Header, c.header)
			response := httptest.NewRecorder()

			signature.Middleware(next, "new", secret).ServeHTTP(response, request)

			assert.Equal(t, c.want, response.Code)
			assert.Equal(t, c.want == http.StatusOK, bytes.Equal(c.body, passedOn), "the handler gets the body only if it verifies")
			assert.Less(t, len(c.body)-source.Len(), 2<<20, "bytes read")
		})
	}
}
