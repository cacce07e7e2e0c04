package embedded

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheFilesShrinkWhileTheServerRuns(t *testing.T) {
	opts := testOptions(t.TempDir())
	size := func(d database) int64 {
		info, err := os.Stat(filepath.Join(opts.Dir, d.file))
		require.NoError(t, err)
		return info.Size()
	}
	both := []database{mainDatabase, visibilityDatabase}
	for _, d := range both {
		_, err := d.prepare(t.Context(), opts)
		require.NoError(t, err)
		_, err = openFile(t, opts, d).ExecContext(t.Context(), `CREATE TABLE expired AS SELECT zeroblob(20 << 20); DROP TABLE expired`)
		require.NoError(t, err)
		require.Greater(t, size(d), int64(20<<20))
	}
	f := start(t, opts)
	_, err := f.client.ExecuteWorkflow(t.Context(), startOptions("waiting"), waitingWorkflow)
	require.NoError(t, err)
	f.finish(t, "waiting")
	f.awaitCount(t, "ExecutionStatus = 'Completed'", 1)
	for _, d := range both {
		require.Eventually(t, func() bool { return size(d) < 2<<20 }, patience, 50*time.Millisecond, d.file)
	}
}
