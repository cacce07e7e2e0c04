package embedded

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
)

func TestServerRunsWhatHookgovNeeds(t *testing.T) {
	t.Setenv("OTEL_TRACES_EXPORTER", "console") // the server would refuse to start, if it read this
	var logs bytes.Buffer
	opts := testOptions(filepath.Join(t.TempDir(), "a b?c#d%20"))
	opts.Logger = slog.New(slog.NewTextHandler(&logs, nil))
	f := start(t, opts)
	require.Equal(t, "console", os.Getenv("OTEL_TRACES_EXPORTER"))
	require.FileExists(t, filepath.Join(opts.Dir, mainDatabase.file))
	require.Empty(t, f.UIURL())

	_, err := f.client.ExecuteWorkflow(t.Context(), startOptions("waiting"), waitingWorkflow)
	require.NoError(t, err)
	f.finish(t, "waiting")
	f.awaitCount(t, "WebhookEndpoint = 'billing' AND ExecutionStatus = 'Completed'", 1)

	_, err = f.client.ScheduleClient().Create(t.Context(), client.ScheduleOptions{
		ID:                 "hourly",
		Action:             &client.ScheduleWorkflowAction{Workflow: emptyWorkflow, TaskQueue: testQueue},
		TriggerImmediately: true,
	})
	require.NoError(t, err)
	f.awaitCount(t, "TemporalScheduledById = 'hourly' AND ExecutionStatus = 'Completed'", 1)
	f.stop()
	require.Empty(t, logs.String())
}
