package batched

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/resolver"
	"go.temporal.io/server/schema"
)

func stockSchema(t *testing.T, name string) string {
	t.Helper()
	script, err := fs.ReadFile(schema.Assets(), "sqlite/v3/"+name+"/schema.sql")
	require.NoError(t, err)
	return string(script)
}

// create makes a file, and opens it both through a plugin and directly. The direct view sees only what is committed.
func create(t *testing.T, pluginName string, kind sqlplugin.DbKind, script string) (sqlplugin.DB, *sqlx.DB) {
	t.Helper()
	cfg := config.SQL{
		PluginName:        pluginName,
		DatabaseName:      filepath.Join(t.TempDir(), "test.db"),
		ConnectAttributes: map[string]string{"journal_mode": "WAL", "busy_timeout": "10000"},
	}
	direct, err := Open(cfg)
	require.NoError(t, err)
	_, err = direct.ExecContext(t.Context(), "BEGIN;"+script+"COMMIT;")
	require.NoError(t, err)

	db, err := sql.NewSQLDB(kind, &cfg, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, db.Close())
		require.NoError(t, direct.Close())
	})
	return db, direct
}
