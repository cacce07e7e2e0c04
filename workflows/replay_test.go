package workflows_test

import (
	"compress/gzip"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/workers"
)

func readHistory(t *testing.T, path string) *historypb.History {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)
	history, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
	require.NoError(t, err)
	return history
}

// A failure here means that the change would block workflows that are running
// during an upgrade. Guard it with workflow.GetVersion, and keep the history.
func TestRecordedHistoriesReplay(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.json.gz")
	require.NoError(t, err)
	replayed := map[string]bool{}
	for _, path := range paths {
		history := readHistory(t, path)
		replayer := worker.NewWorkflowReplayer()
		workers.RegisterWorkflows(replayer)
		assert.NoError(t, replayer.ReplayWorkflowHistory(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history), path)
		replayed[history.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowType().GetName()] = true
	}
	for _, name := range []string{names.Delivery, names.Escalation, names.Redelivery, names.PostMortem, names.Send, names.Prune} {
		assert.True(t, replayed[name], "there is no history of %s", name)
	}
}

func TestReplayNoticesAChangedWorkflow(t *testing.T) {
	replayer := worker.NewWorkflowReplayer()
	replayer.RegisterWorkflowWithOptions(func(ctx workflow.Context) error { return workflow.Sleep(ctx, 1) }, workflow.RegisterOptions{Name: names.Prune})
	err := replayer.ReplayWorkflowHistory(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), readHistory(t, "testdata/1/prune.json.gz"))
	assert.ErrorContains(t, err, "TMPRL1100")
}
