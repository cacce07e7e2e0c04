package embedded

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const (
	testQueue = "test"
	patience  = time.Minute
)

func testOptions(dir string) Options {
	return Options{
		Dir:       dir,
		Namespace: "hookgov",
		Retention: 30 * 24 * time.Hour,
		SearchAttributes: map[string]enumspb.IndexedValueType{
			"WebhookEndpoint": enumspb.INDEXED_VALUE_TYPE_KEYWORD,
			"WebhookPriority": enumspb.INDEXED_VALUE_TYPE_KEYWORD,
			"WebhookEvent":    enumspb.INDEXED_VALUE_TYPE_KEYWORD,
			"EscalationTier":  enumspb.INDEXED_VALUE_TYPE_INT,
		},
	}
}

// fixture is a server with a client and a worker.
type fixture struct {
	*Server
	client client.Client
	stop   func()
}

func start(t testing.TB, opts Options) fixture {
	t.Helper()
	server, err := Start(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(server.Stop)

	require.NoError(t, server.Open(admitAll))
	c := dial(t, server.Address())
	w := worker.New(c, testQueue, worker.Options{})
	w.RegisterWorkflow(emptyWorkflow)
	w.RegisterWorkflow(waitingWorkflow)
	w.RegisterActivity(double)
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	return fixture{server, c, func() { w.Stop(); server.Stop() }}
}

func admitAll(_ context.Context, _ Call, pass func() error) error { return pass() }

func dial(t testing.TB, address string) client.Client {
	t.Helper()
	c, err := client.Dial(client.Options{HostPort: address, Namespace: "hookgov", Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func startOptions(id string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:               id,
		TaskQueue:        testQueue,
		EnableEagerStart: true,
		StaticSummary:    "invoice.paid to billing",
		TypedSearchAttributes: temporal.NewSearchAttributes(
			temporal.NewSearchAttributeKeyKeyword("WebhookEndpoint").ValueSet("billing"),
			temporal.NewSearchAttributeKeyKeyword("WebhookPriority").ValueSet("normal"),
			temporal.NewSearchAttributeKeyKeyword("WebhookEvent").ValueSet("invoice.paid"),
		),
	}
}

func (f fixture) awaitCount(t testing.TB, query string, want int) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		got, err := f.client.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: query})
		require.NoError(c, err)
		assert.EqualValues(c, want, got.GetCount())
	}, patience, 100*time.Millisecond, query)
}

func emptyWorkflow(workflow.Context) error { return nil }

// waitingWorkflow waits for an update with a number, sleeps, and returns the number doubled by an activity.
func waitingWorkflow(ctx workflow.Context) (int, error) {
	var n int
	if err := workflow.SetUpdateHandler(ctx, "set", func(_ workflow.Context, v int) error { n = v; return nil }); err != nil {
		return 0, err
	}
	if err := workflow.Await(ctx, func() bool { return n != 0 }); err != nil {
		return 0, err
	}
	if err := workflow.Sleep(ctx, 200*time.Millisecond); err != nil {
		return 0, err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: patience})
	err := workflow.ExecuteActivity(ctx, double, n).Get(ctx, &n)
	return n, err
}

func double(_ context.Context, n int) (int, error) { return 2 * n, nil }

// finish takes a waitingWorkflow to its end.
func (f fixture) finish(t *testing.T, id string) {
	t.Helper()
	_, err := f.client.UpdateWorkflow(t.Context(), client.UpdateWorkflowOptions{
		WorkflowID: id, UpdateName: "set", Args: []any{21}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	require.NoError(t, err)
	var result int
	require.NoError(t, f.client.GetWorkflow(t.Context(), id, "").Get(t.Context(), &result))
	require.Equal(t, 42, result)
}
