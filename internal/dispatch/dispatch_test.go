package dispatch_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
)

// world is a running dispatcher, whose requests and starts each wait for the test's answer.
type world struct {
	*testing.T
	engine   *engine.Engine
	requests chan chan int
	starts   chan start
	stop     func()
}

type start struct {
	engine.Claim
	answer chan error
}

func newWorld(t *testing.T, workflow webhook.Workflow) *world {
	eng, err := engine.Open(t.Context(), engine.Options{Path: filepath.Join(t.TempDir(), "store.db"), Key: "the key"})
	require.NoError(t, err)
	spec := webhook.Endpoint{Name: "crm", URL: "https://crm.example.com", Secret: "a-signing-secret-of-some-length", MaxInFlight: 100}
	spec.Events = []string{"*"}
	spec.Workflow = workflow
	spec, err = config.NormalizeEndpoint(spec)
	require.NoError(t, err)
	_, _, err = eng.Apply(t.Context(), webhook.Caller{Name: "test"}, policy.Document{Policy: policy.Default(), Endpoints: []webhook.Endpoint{spec}})
	require.NoError(t, err)

	w := &world{T: t, engine: eng, requests: make(chan chan int, 100), starts: make(chan start, 100)}
	quiet, working := slog.New(slog.DiscardHandler), make(chan struct{})
	close(working)
	loops := dispatch.New(eng, w, quiet).Loops(dispatch.Temporal{Starter: w, Working: working, Up: func() bool { return true }})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { periodic.RunAll(ctx, quiet, loops...) })
	w.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(func() {
		w.stop()
		require.NoError(t, eng.Close())
	})
	return w
}

func (w *world) Send(context.Context, sender.Request) webhook.Result {
	answer := make(chan int)
	w.requests <- answer
	status := <-answer
	return webhook.Result{Kind: policy.KindOfStatus(status), StatusCode: status}
}

func (w *world) StartDelivery(_ context.Context, claim engine.Claim) error {
	answer := make(chan error)
	w.starts <- start{claim, answer}
	select {
	case err := <-answer:
		return err
	case <-w.Context().Done():
		return nil
	}
}

func (w *world) accept(count int, priority webhook.Priority) webhook.DeliveryID {
	event := webhook.Event{Name: "order.paid", Payload: []byte(`{}`), Priority: priority}
	receipts, err := w.engine.Accept(w.Context(), slices.Repeat([]webhook.Event{event}, count))
	require.NoError(w, err)
	return receipts[0].Deliveries[0].ID
}

func TestACriticalStartWaitsForNoOthersSlot(t *testing.T) {
	w := newWorld(t, webhook.Always)
	w.accept(50, webhook.Low)
	for range 16 {
		<-w.starts
	}
	critical := w.accept(1, webhook.Critical)
	assert.Equal(t, critical, (<-w.starts).ID, "the seventeenth low one has no slot")
}

func TestAStartThatFailsIsAskedForAgain(t *testing.T) {
	w := newWorld(t, webhook.Always)
	id := w.accept(1, webhook.Normal)
	(<-w.starts).answer <- errors.New("unreachable")
	assert.Equal(t, id, (<-w.starts).ID)
}

func TestOnlyADeliveryThatEndsFailedGetsAWorkflow(t *testing.T) {
	w := newWorld(t, webhook.OnFailure)
	w.accept(1, webhook.Normal)
	<-w.requests <- 503
	<-w.requests <- 200 // its retry, a second later
	failed := w.accept(1, webhook.Normal)
	<-w.requests <- 400
	assert.Equal(t, failed, (<-w.starts).ID)
}

func TestAShutdownRecordsWhatIsUnderWay(t *testing.T) {
	w := newWorld(t, webhook.OnFailure)
	id := w.accept(1, webhook.Normal)
	answer := <-w.requests
	time.AfterFunc(50*time.Millisecond, func() { answer <- 200 })
	w.stop()
	recorded, _, err := w.engine.Delivery(t.Context(), webhook.Caller{}, id)
	require.NoError(t, err)
	assert.Equal(t, webhook.Delivered, recorded.Status)
}
