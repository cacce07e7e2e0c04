package sender

import (
	"bytes"
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/signature"
)

// answerUnread answers after the headers, and closes with the body unread.
func answerUnread(t *testing.T, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			_, _ = io.WriteString(conn, text)
			_ = conn.Close()
		}
	}
}

func TestAnAnswerBeforeTheBodyIsReadCounts(t *testing.T) {
	for status, text := range map[int]string{
		413: "HTTP/1.1 413 Content Too Large\r\nContent-Length: 2\r\n\r\nno",
		401: "HTTP/1.0 401 Unauthorized\r\n\r\nno",
		200: "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nno",
	} {
		secured, multiplexed := newReceiver(t, answerUnread(t, text)), func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "no")
		}
		_, overHTTP2 := serveHTTP2(t, multiplexed)
		for _, request := range []Request{requestTo(serve(t, answerUnread(t, text)).URL), startOffering(t, secured, "http/1.1"), overHTTP2} {
			for _, size := range []int{20 << 10, 1_000_000} {
				request.Body = webhook.Body{bytes.Repeat([]byte("1"), size)}
				sender := newSender()
				for range 25 {
					result := sender.Send(t.Context(), request)
					require.Equal(t, policy.KindOfStatus(status), result.Kind, result.Detail)
					require.Equal(t, "no", result.Response)
				}
			}
		}
	}
}

func TestAnEarlyAnswerCountsWithoutItsTail(t *testing.T) {
	const cutShort = "HTTP/1.1 413 Content Too Large\r\nContent-Length: 20\r\n\r\nno"
	request := requestTo(serve(t, answerUnread(t, cutShort)).URL)
	request.Body = webhook.Body{make([]byte, 32<<20)} // more than any socket's buffers
	assert.Equal(t, webhook.PayloadRefused, newSender().Send(t.Context(), request).Kind)

	// The reader may meet the end before any write has failed. Closing only one way makes that certain.
	request.Endpoint.URL = serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			t.Cleanup(func() { _ = conn.Close() })
			_, _ = io.WriteString(conn, cutShort)
			assert.NoError(t, conn.(*net.TCPConn).CloseWrite())
		}
	}).URL
	assert.Equal(t, webhook.PayloadRefused, newSender().Send(t.Context(), request).Kind)

	request.Endpoint.URL = serve(t, answerUnread(t, "")).URL
	assert.Equal(t, webhook.ConnectionFailed, newSender().Send(t.Context(), request).Kind)
}

// A server that renegotiates as soon as it has the headers fails if the body follows them.
func TestASmallRequestArrivesInOnePiece(t *testing.T) {
	server := newReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if assert.NoError(t, err) {
			assert.EqualValues(t, r.ContentLength, buffered.Reader.Buffered())
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
			_ = conn.Close()
		}
	})
	assert.Equal(t, webhook.Success, newSender().Send(t.Context(), startOffering(t, server, "http/1.1")).Kind)
}

func TestAReceiverThatCompressesUnlessToldNotTo(t *testing.T) {
	for obeys, want := range map[bool]string{true: "", false: "the response is compressed"} {
		request := requestTo(serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(signature.Header, signature.SignResponse(testID, []byte("ok"), testSecret))
			if obeys && r.Header.Get("Accept-Encoding") == "identity" {
				_, _ = io.WriteString(w, "ok")
				return
			}
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = io.WriteString(packed, "ok")
			_ = packed.Close()
		}).URL)
		request.Endpoint.VerifyResponse = true
		result := newSender().Send(t.Context(), request)
		assert.Equal(t, obeys, result.Kind == webhook.Success)
		assert.Contains(t, result.Detail, want)
	}
}
