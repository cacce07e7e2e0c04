package sender

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestThePolicysTimeoutsOnSkippedTime(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		// How long connecting, writing and waiting take; the phase after the last one hangs.
		phases []time.Duration
		at     time.Duration
		want   string
	}{
		{nil, 5 * s, "the connect time-out of 5s ran out while connecting (DNS, TCP and TLS)"},
		{[]time.Duration{4 * s}, 30 * s, "the overall time-out of 30s ran out while writing the request"},
		{[]time.Duration{4 * s, 12 * s}, 26 * s, "the first-byte time-out of 10s ran out while waiting for an answer"},
		{[]time.Duration{s, s, s}, 28 * s, "the read time-out of 25s ran out while reading the response"},
		{[]time.Duration{4 * s, s, 9 * s}, 30 * s, "the overall time-out of 30s ran out while reading the response"},
	} {
		synctest.Test(t, func(t *testing.T) {
			started := time.Now()
			ctx, watch := startWatchdog(t.Context(), policy.Default().Timeouts)
			defer watch.stop()
			for i, lasts := range c.phases {
				time.Sleep(lasts)
				watch.enter(phase(i + 1))
			}
			<-ctx.Done()
			assert.Equal(t, c.at, time.Since(started))
			assert.EqualError(t, context.Cause(ctx), c.want)
			assert.False(t, watch.overslept())
		})
	}
}

func TestAnEarlyAnswerEndsTheWaitForTheFirstByte(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, watch := startWatchdog(t.Context(), policy.Default().Timeouts)
		defer watch.stop()
		trace := httptrace.ContextClientTrace(ctx)
		watch.enter(writing)
		trace.GotFirstResponseByte()
		trace.WroteRequest(httptrace.WroteRequestInfo{})
		<-ctx.Done()
		assert.ErrorContains(t, context.Cause(ctx), "read time-out")
	})
}

func TestAStallOfOurOwnIsNotTheReceiversTimeout(t *testing.T) {
	request := requestTo(serve(t, accept).URL)
	request.Timeouts.Connect = 100 * time.Millisecond
	// The hook runs on the sending goroutine, so it stands in for a frozen process.
	stalling := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
		ConnectStart: func(string, string) { time.Sleep(request.Timeouts.Connect + 2*stallThreshold) },
	})
	assert.Equal(t, webhook.Interrupted, newSender().Send(stalling, request).Kind)
}

func TestTimeoutsAgainstReceivers(t *testing.T) {
	const short = 100 * time.Millisecond
	times := func(t *testing.T, sender *Sender, request Request, kind webhook.Kind) webhook.Result {
		t.Helper()
		result := sender.Send(t.Context(), request)
		assert.Equal(t, kind, result.Kind)
		assert.Contains(t, result.Detail, "time-out of 100ms")
		assert.GreaterOrEqual(t, result.Duration, short)
		return result
	}
	t.Run("DNS", func(t *testing.T) {
		request := requestTo(serve(t, accept).as("receiver.test"))
		request.Timeouts.Connect = short
		silent := stubResolver(func() []netip.Addr { <-t.Context().Done(); return nil })
		times(t, New(Options{Resolver: silent}), request, webhook.ConnectTimeout)
	})
	t.Run("TLS handshake", func(t *testing.T) {
		silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer func() { _ = silent.Close() }()
		request := requestTo("https://" + silent.Addr().String())
		request.Timeouts.Connect = short
		times(t, newSender(), request, webhook.ConnectTimeout)
	})
	t.Run("first byte", func(t *testing.T) {
		request := requestTo(serve(t, hang).URL)
		request.Timeouts.FirstByte = short
		times(t, newSender(), request, webhook.FirstByteTimeout)
	})
	t.Run("read", func(t *testing.T) {
		request := requestTo(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for http.NewResponseController(w).Flush() == nil {
				_, _ = io.WriteString(w, ".")
				time.Sleep(short / 10)
			}
		}).URL)
		request.Timeouts.Read = short
		times(t, newSender(), request, webhook.ReadTimeout)
	})
	t.Run("overall", func(t *testing.T) {
		request := requestTo(serve(t, hang).URL)
		request.Timeouts.Overall = short
		times(t, newSender(), request, webhook.OverallTimeout)
	})
}

func TestASlowReceiverGetsOneRequest(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) { time.Sleep(idleTimeout + 200*time.Millisecond) })
	assert.Equal(t, webhook.Success, newSender().Send(t.Context(), requestTo(server.URL)).Kind)
	assert.EqualValues(t, 1, server.requests.Load())
}

func TestAnEndedContextInterrupts(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		cancel()
		hang(w, r)
	})
	assert.Equal(t, webhook.Interrupted, newSender().Send(ctx, requestTo(server.URL)).Kind)

	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	assert.Equal(t, webhook.Interrupted, newSender().Send(expired, requestTo(server.URL)).Kind)
	assert.EqualValues(t, 1, server.requests.Load())
}
