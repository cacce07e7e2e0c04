package attempt_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/attempt"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
)

type receiver func(context.Context) webhook.Kind

func (r receiver) Send(ctx context.Context, _ sender.Request) webhook.Result {
	if ctx.Err() != nil {
		return webhook.Result{Kind: webhook.Interrupted}
	}
	return webhook.Result{Kind: r(ctx)}
}

// queued returns a store with one normal delivery in it.
func queued(t *testing.T) (*engine.Engine, webhook.Run) {
	st, err := engine.Open(t.Context(), engine.Options{Path: filepath.Join(t.TempDir(), "store.db"), Key: "key"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, st.Close()) })
	_, err = st.CreateEndpoint(t.Context(), webhook.Caller{}, webhook.Endpoint{Name: "billing", URL: "https://billing.example.com", Secret: "secret"}, engine.Edit{})
	require.NoError(t, err)
	receipts, err := st.Accept(t.Context(), []webhook.Event{{Name: "invoice.paid", Payload: []byte(`{}`)}})
	require.NoError(t, err)
	return st, webhook.Run{ID: receipts[0].Deliveries[0].ID, Round: 1, Endpoint: "billing"}
}

func TestAnAttemptIsMadeOnce(t *testing.T) {
	st, run := queued(t)
	requests := 0
	runner := attempt.NewRunner(st, receiver(func(context.Context) webhook.Kind {
		requests++
		return webhook.ServerError
	}))
	for range 2 {
		progress, err := runner.Make(t.Context(), run, 1)
		require.NoError(t, err)
		require.Equal(t, []int{1, 1, 2}, []int{requests, progress.Spent, progress.Budget})
		require.Equal(t, webhook.ServerError, progress.Failure)
	}
}

func TestLosingTheCallerCutsNoRequestShort(t *testing.T) {
	st, run := queued(t)
	ctx, leave := context.WithCancel(t.Context())
	progress, err := attempt.NewRunner(st, receiver(func(sending context.Context) webhook.Kind {
		leave()
		require.NoError(t, sending.Err())
		return webhook.Success
	})).Make(ctx, run, 1)
	require.NoError(t, err)
	require.Equal(t, webhook.Delivered, progress.Status)
}

func TestAbortReturnsOnceTheInterruptionIsLogged(t *testing.T) {
	st, run := queued(t)
	hanging := make(chan struct{})
	runner := attempt.NewRunner(st, receiver(func(sending context.Context) webhook.Kind {
		close(hanging)
		<-sending.Done()
		return webhook.Interrupted
	}))
	go func() { _, _ = runner.Make(t.Context(), run, 1) }()
	<-hanging
	runner.Abort()
	delivery, attempts, err := st.Delivery(t.Context(), webhook.Caller{}, run.ID)
	require.NoError(t, err)
	require.Len(t, attempts, 1)
	require.Equal(t, webhook.Interrupted, attempts[0].Kind)
	require.Zero(t, delivery.Spent)
}
