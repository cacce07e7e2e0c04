package sender

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/signature"
)

func TestStatuses(t *testing.T) {
	for kind, statuses := range map[webhook.Kind][]int{
		webhook.Success:        {200, 202},
		webhook.Redirect:       {301, 307},
		webhook.PayloadRefused: {400, 409, 413, 422},
		webhook.ClientError:    {401, 403, 404, 410},
		webhook.Throttled:      {429},
		webhook.ServerError:    {500, 503},
	} {
		for _, status := range statuses {
			server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "120")
				http.Error(w, "because", status)
			})
			result := newSender().Send(t.Context(), requestTo(server.URL))
			assert.Equal(t, kind, result.Kind, status)
			assert.Equal(t, status, result.StatusCode)
			assert.Equal(t, "because\n", result.Response)
			assert.Equal(t, status == 429 || status == 503, result.RetryAfter == 2*time.Minute, status)
		}
	}
}

func TestParseRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	longest := time.Duration(math.MaxInt64).Truncate(time.Second)
	for value, want := range map[string]time.Duration{
		"4.0": 4 * time.Second, "1.5": 1500 * time.Millisecond, "1.2E2": 2 * time.Minute, "NaN": 0, "Inf": 0, "0x10": 0, "1e999": longest,
		"120": 2 * time.Minute, "86400": 24 * time.Hour,
		"": 0, "0": 0, "-1": 0, "+1": 0, "soon": 0, "99999999999999999999999x": 0,
		"9223372037": longest, "99999999999999999999999": longest,
		"Fri, 02 Jan 2026 03:05:05 GMT": time.Minute,
		"Fri, 02 Jan 2026 03:00:00 GMT": 0,
		"Fri, 31 Dec 9999 23:59:59 GMT": math.MaxInt64,
	} {
		assert.Equal(t, want, parseRetryAfter(value, now), value)
	}
}

func TestARedirectIsShownAndNotFollowed(t *testing.T) {
	target := serve(t, accept)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, target.URL+"/login?session=abcdef", http.StatusFound)
	})
	result := newSender().Send(t.Context(), requestTo(server.URL))
	assert.Equal(t, webhook.Redirect, result.Kind)
	assert.Contains(t, result.Detail, "Location: "+target.URL+"/login?session="+webhook.Masked)
	assert.Zero(t, target.requests.Load())
}

func TestALongBodyCountsByItsStatus(t *testing.T) {
	for _, size := range []int{maxBodyBytes, maxBodyBytes + 1, 10_000_000, math.MaxInt} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			chunk := bytes.Repeat([]byte("x"), 4<<10)
			for left := size; left > 0; left -= len(chunk) {
				if _, err := w.Write(chunk[:min(left, len(chunk))]); err != nil {
					return
				}
			}
		})
		result := newSender().Send(t.Context(), requestTo(server.URL))
		assert.Equal(t, webhook.Success, result.Kind, size)
		assert.Equal(t, size > maxBodyBytes, result.Truncated, size)
		assert.Equal(t, strings.Repeat("x", 1024), result.Response)
		assert.EqualValues(t, 1, server.requests.Load())
	}
}

func TestBrokenResponses(t *testing.T) {
	for _, c := range []struct {
		raw    string
		kind   webhook.Kind
		detail string
	}{
		{"", webhook.ConnectionFailed, "without answering"},
		{"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nabc", webhook.BodyCutShort, "after 3 bytes"},
		{"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n", webhook.BodyCutShort, "after 1 byte"},
		{"HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 2*maxHeaderBytes), webhook.ConnectionFailed, "headers exceeded"},
		{"\x1b[2J" + testSecret + "\r\n\r\n", webhook.ConnectionFailed, `\x1b[2J` + webhook.Masked},
	} {
		result := newSender().Send(t.Context(), requestTo(serve(t, answerRaw(t, c.raw)).URL))
		assert.Equal(t, c.kind, result.Kind, c.detail)
		assert.Contains(t, result.Detail, c.detail)
	}
}

func TestASwitchOfProtocolsIsNotWaitedFor(t *testing.T) {
	server := serve(t, takeOver(t, func(conn *net.TCPConn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	}))
	assert.Equal(t, webhook.ServerError, newSender().Send(t.Context(), requestTo(server.URL)).Kind)
}

func TestVerifyResponse(t *testing.T) {
	for name, c := range map[string]struct {
		status           int
		id, body, secret string
		want             webhook.Kind
	}{
		"current secret":     {200, testID, "ok", testSecret, webhook.Success},
		"previous secret":    {200, testID, "ok", "previous", webhook.Success},
		"empty body":         {204, testID, "", testSecret, webhook.Success},
		"longest body":       {200, testID, strings.Repeat("x", maxBodyBytes), testSecret, webhook.Success},
		"too long to verify": {200, testID, strings.Repeat("x", maxBodyBytes+1), testSecret, webhook.BadSignature},
		"another secret":     {200, testID, "ok", "another", webhook.BadSignature},
		"another delivery":   {200, "another", "ok", testSecret, webhook.BadSignature},
		"unsigned":           {200, testID, "ok", "", webhook.BadSignature},
		"unsigned failure":   {500, testID, "oops", "", webhook.ServerError},
	} {
		t.Run(name, func(t *testing.T) {
			request := requestTo(serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if c.secret != "" {
					w.Header().Set(signature.Header, signature.SignResponse(c.id, []byte(c.body), c.secret))
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}).URL)
			request.Endpoint.VerifyResponse, request.Endpoint.PreviousSecret = true, "previous"
			result := newSender().Send(t.Context(), request)
			assert.Equal(t, c.want, result.Kind, result.Detail)
			assert.Equal(t, c.status, result.StatusCode)
		})
	}
}

func TestEchoedCredentialsAreMasked(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.Header().Set("Location", "/moved/"+r.URL.Query().Get("key"))
		w.WriteHeader(http.StatusFound)
		_, _ = fmt.Fprintln(w, r.RequestURI, r.Header.Get("Authorization"), password, r.Header.Get("X-Key"), testSecret, r.UserAgent())
	})
	request := requestTo(server.URL + "/hooks?key=in%2Bquery")
	request.Endpoint.Username, request.Endpoint.Password = "hooks", "hunter2"
	request.Endpoint.Headers = map[string]webhook.Secret{"X-Key": "in-header", "User-Agent": "billing/2"}

	result := newSender().Send(t.Context(), request)

	assert.Equal(t, "/hooks?key=# Basic # # # # billing/2\n", strings.ReplaceAll(result.Response, webhook.Masked, "#"))
	assert.Contains(t, result.Detail, "Location: /moved/"+webhook.Masked)
}

func TestExcerpt(t *testing.T) {
	endpoint := webhook.Endpoint{
		URL:            "https://example.com/?v=1&bare",
		Secret:         "whsec_YWJj/2Rl",
		PreviousSecret: `a<b"c d`,
		Headers:        map[string]webhook.Secret{"Authorization": "Bearer tok-123"},
	}
	filler := strings.Repeat(".", 1020)
	for text, want := range map[string]string{
		"bad token tok-123!":          "bad token #!",
		"key YWJj/2Rl or YWJj\\/2Rl":  "key # or #",
		`a\u003cb\"c d, a<b\"c d`:     "#, #",
		"a%3Cb%22c+d, a&lt;b&#34;c d": "#, #",
		"v=1 of 10, bare":             "v=# of 10, #",
		filler + "tok-123":            filler + "****",
		filler + "...é":               filler + "...",
		"a\x00b\xffc":                 "a\uFFFDb\uFFFDc",
		"<script><!channel>\x1b[2J":   "<script><!channel>\x1b[2J",
	} {
		assert.Equal(t, want, strings.ReplaceAll(excerpt(text, endpoint), webhook.Masked, "#"))
	}
}
