package sender

import (
	"cmp"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func startOffering(t *testing.T, server *receiver, protocols ...string) Request {
	t.Helper()
	own := newIdentity(t)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: own.certificates(t), NextProtos: protocols}
	server.StartTLS()
	request := requestTo(server.URL)
	request.Endpoint.CA = own.cert
	return request
}

// serveHTTP2 starts a receiver that speaks nothing else.
func serveHTTP2(t *testing.T, handler http.HandlerFunc) (*receiver, Request) {
	server := newReceiver(t, handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP2(true)
	return server, startOffering(t, server, "h2")
}

func TestAReceiverThatSpeaksOnlyHTTP2(t *testing.T) {
	server, request := serveHTTP2(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Contains(t, string(body), testPayload)
		_, _ = io.WriteString(w, r.Proto+" "+r.Header.Get("Webhook-Id"))
	})
	sender := keepingIdle()
	const requests = 20
	for range requests {
		assert.Equal(t, "HTTP/2.0 "+testID, sender.Send(t.Context(), request).Response)
	}
	assert.Less(t, int(server.connections.Load()), requests/2)
}

func TestTimeoutsOverHTTP2(t *testing.T) {
	const short = 100 * time.Millisecond
	trickle := func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		hang(w, r)
	}
	for kind, c := range map[webhook.Kind]struct {
		handler http.HandlerFunc
		shorten func(*policy.Timeouts)
	}{
		webhook.FirstByteTimeout: {hang, func(t *policy.Timeouts) { t.FirstByte = short }},
		webhook.ReadTimeout:      {trickle, func(t *policy.Timeouts) { t.Read = short }},
		webhook.OverallTimeout:   {hang, func(t *policy.Timeouts) { t.Overall = short }},
	} {
		server, request := serveHTTP2(t, c.handler)
		c.shorten(&request.Timeouts)
		sender := keepingIdle()
		for range 2 {
			assert.Equal(t, kind, sender.Send(t.Context(), request).Kind)
		}
		assert.EqualValues(t, 2, server.connections.Load(), "a connection that timed out may be dead")
	}
}

func TestOneBrokenHTTP2ConnectionFailsOneDelivery(t *testing.T) {
	const width = 5
	var arrived sync.WaitGroup
	arrived.Add(width)
	server, request := serveHTTP2(t, func(http.ResponseWriter, *http.Request) {
		arrived.Done()
		arrived.Wait()
	})
	var sending sync.WaitGroup
	sender := keepingIdle()
	for range width {
		sending.Go(func() { assert.Equal(t, webhook.Success, sender.Send(t.Context(), request).Kind) })
	}
	sending.Wait()
	assert.EqualValues(t, width, server.connections.Load())
}

// turnAway starts a receiver that answers each request in HTTP/2 with a frame, and accepts HTTP/1.1.
func turnAway(t *testing.T, answer func(*http2.Framer, uint32) error) (*receiver, *atomic.Int32, Request) {
	server, refused := newReceiver(t, accept), new(atomic.Int32)
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, err := io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(conn, conn)
		for err = cmp.Or(err, framer.WriteSettings()); err == nil; {
			var frame http2.Frame
			if frame, err = framer.ReadFrame(); err == nil && frame.Header().Type == http2.FrameHeaders {
				refused.Add(1)
				err = answer(framer, frame.Header().StreamID)
			}
		}
	}}
	return server, refused, startOffering(t, server, "h2", "http/1.1")
}

func reset(code http2.ErrCode) func(*http2.Framer, uint32) error {
	return func(framer *http2.Framer, stream uint32) error { return framer.WriteRSTStream(stream, code) }
}

func goAway(code http2.ErrCode) func(*http2.Framer, uint32) error {
	return func(framer *http2.Framer, _ uint32) error { return framer.WriteGoAway(0, code, nil) }
}

func TestAReceiverThatAsksForHTTP1(t *testing.T) {
	namingTheStream := func(framer *http2.Framer, stream uint32) error {
		return cmp.Or(framer.WriteGoAway(stream, http2.ErrCodeHTTP11Required, nil), io.EOF)
	}
	for _, answer := range []func(*http2.Framer, uint32) error{reset(http2.ErrCodeHTTP11Required), goAway(http2.ErrCodeHTTP11Required), namingTheStream} {
		server, refused, request := turnAway(t, answer)
		sender := newSender()
		for range 3 {
			result := sender.Send(t.Context(), request)
			require.Equal(t, webhook.Success, result.Kind, result.Detail)
		}
		assert.EqualValues(t, 3, server.requests.Load())
		assert.EqualValues(t, 1, refused.Load(), "it is remembered")
	}
}

func TestOnlyARequestThatWasNotReadIsWrittenAgain(t *testing.T) {
	var written []int32
	for _, answer := range []func(*http2.Framer, uint32) error{
		reset(http2.ErrCodeRefusedStream), goAway(http2.ErrCodeNo), reset(http2.ErrCodeProtocol), reset(http2.ErrCodeInternal),
	} {
		_, refused, request := turnAway(t, answer)
		assert.Equal(t, webhook.ConnectionFailed, newSender().Send(t.Context(), request).Kind)
		written = append(written, refused.Load())
	}
	assert.Equal(t, []int32{maxTries, maxTries, 1, 1}, written)

	server := serve(t, answerRaw(t, "REFUSED_STREAM\r\n\r\n"))
	assert.Equal(t, webhook.ConnectionFailed, newSender().Send(t.Context(), requestTo(server.URL)).Kind)
	assert.EqualValues(t, 1, server.requests.Load())
}
