package embedded

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func openFile(t *testing.T, opts Options, d database) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(opts.Dir, d.file))
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxIdleConns(0)
	return db
}

func shapeOf(t *testing.T, db *sql.DB) (shape string) {
	require.NoError(t, db.QueryRowContext(t.Context(), `SELECT (SELECT version FROM temporal_schema) || group_concat(format('%s.%s %s', s.name, c.name, c.type), ', ' ORDER BY s.name, c.name)
		FROM sqlite_schema s LEFT JOIN pragma_table_xinfo(s.name) c`).Scan(&shape))
	return shape
}

// No release has had another schema, so the test takes today's back to what an older server's was.
func TestOlderFilesAreUpgradedWithTheirWorkflows(t *testing.T) {
	opts := testOptions(t.TempDir())
	f := start(t, opts)
	_, err := f.client.ExecuteWorkflow(t.Context(), startOptions("waiting"), waitingWorkflow)
	require.NoError(t, err)
	f.awaitCount(t, "WebhookEndpoint = 'billing'", 1)
	f.stop()

	main, visibility := openFile(t, opts, mainDatabase), openFile(t, opts, visibilityDatabase)
	want := []string{shapeOf(t, main), shapeOf(t, visibility)}
	_, err = main.ExecContext(t.Context(), `DROP TABLE chasm_node_maps; DROP TABLE tasks_v2; DROP TABLE task_queues_v2;
		DROP TABLE current_chasm_executions; UPDATE temporal_schema SET version = '0.8'`)
	require.NoError(t, err)
	_, err = visibility.ExecContext(t.Context(), `DROP INDEX by_root_run_id; ALTER TABLE executions_visibility DROP COLUMN root_run_id;
		ALTER TABLE executions_visibility ADD COLUMN since_dropped TEXT`)
	require.NoError(t, err)

	f = start(t, opts)
	f.awaitCount(t, "WebhookEndpoint = 'billing' AND ExecutionStatus = 'Running'", 1)
	f.finish(t, "waiting")
	f.awaitCount(t, "WebhookEndpoint = 'billing' AND ExecutionStatus = 'Completed'", 1)
	f.stop()
	assert.Equal(t, want, []string{shapeOf(t, main), shapeOf(t, visibility)})
}

func TestAnUpgradeThatFailsChangesNothing(t *testing.T) {
	opts := testOptions(t.TempDir())
	_, err := mainDatabase.prepare(t.Context(), opts)
	require.NoError(t, err)
	main := openFile(t, opts, mainDatabase)
	_, err = main.ExecContext(t.Context(), `DROP TABLE chasm_node_maps; UPDATE temporal_schema SET version = '0.8'`)
	require.NoError(t, err)
	before := shapeOf(t, main)

	_, err = mainDatabase.prepare(t.Context(), opts)
	require.ErrorContains(t, err, "v0.10")
	assert.Equal(t, before, shapeOf(t, main))
}

func TestAnIndexThatIsUpToDateIsNotRebuilt(t *testing.T) {
	opts := testOptions(t.TempDir())
	var changes [2]int
	for i := range changes {
		_, err := visibilityDatabase.prepare(t.Context(), opts)
		require.NoError(t, err)
		require.NoError(t, openFile(t, opts, visibilityDatabase).QueryRowContext(t.Context(), `PRAGMA schema_version`).Scan(&changes[i]))
	}
	assert.Equal(t, changes[0], changes[1])
}
