package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/client"
)

// errCutOff stands for a reply that is lost.
var errCutOff = errors.New("cut off")

// serve answers with each failure in turn, and then accepts.
func serve(t *testing.T, failures ...error) (*client.Client, chan *v1.SendRequest) {
	requests := make(chan *v1.SendRequest, 100)
	server := httptest.NewServer(connect.NewUnaryHandler(hookgovv1connect.DeliveryServiceSendProcedure,
		func(_ context.Context, request *connect.Request[v1.SendRequest]) (*connect.Response[v1.SendResponse], error) {
			assert.Equal(t, "Bearer token", request.Header().Get("Authorization"))
			requests <- request.Msg
			switch n := len(requests) - 1; {
			case n >= len(failures):
				return connect.NewResponse(&v1.SendResponse{Duplicate: n > 0}), nil
			case errors.Is(failures[n], errCutOff):
				panic(http.ErrAbortHandler)
			default:
				return nil, failures[n]
			}
		}))
	t.Cleanup(server.Close)
	return client.New(strings.TrimPrefix(server.URL, "http://"), "token\n"), requests
}

func coded(code connect.Code) error { return connect.NewError(code, errors.New("the cause")) }

func TestSendTriesAgainUnderOneKey(t *testing.T) {
	c, requests := serve(t, errCutOff, coded(connect.CodeUnavailable), coded(connect.CodeResourceExhausted))
	receipt, err := c.Send(t.Context(), "invoice.paid", map[string]string{"s": "<&>"})
	require.NoError(t, err)
	assert.True(t, receipt.GetDuplicate())
	_, err = c.Send(t.Context(), "invoice.paid", json.RawMessage(`{"z":1.0,"a":"\u00e9"}`))
	require.NoError(t, err)

	first := <-requests
	assert.Equal(t, `{"s":"<&>"}`, first.GetPayload())
	for range 3 {
		assert.Equal(t, first.GetIdempotencyKey(), (<-requests).GetIdempotencyKey())
	}
	next := <-requests
	assert.NotEqual(t, first.GetIdempotencyKey(), next.GetIdempotencyKey())
	assert.Equal(t, `{"z":1.0,"a":"\u00e9"}`, next.GetPayload())
}

func TestSendDoesNotRepeatWhatIsWrong(t *testing.T) {
	c, requests := serve(t, coded(connect.CodeInvalidArgument))
	for _, value := range []any{1, make(chan int), []byte("not JSON"), strings.Repeat("x", 20<<20)} {
		_, err := c.Send(t.Context(), "e", value)
		assert.Equal(t, connect.CodeInvalidArgument, connect.CodeOf(err), "%v", err)
	}
	assert.Len(t, requests, 1)
}

func TestSendEndsWithItsContextAndSaysWhatFailed(t *testing.T) {
	full := make([]error, 100)
	for n := range full {
		full[n] = coded(connect.CodeResourceExhausted)
	}
	c, requests := serve(t, full...)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for len(requests) < 2 {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	_, err := c.Send(ctx, "e", 1)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, connect.CodeResourceExhausted, connect.CodeOf(err))
}
