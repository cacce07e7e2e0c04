package sqlitefile_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/sqlitefile"
)

func TestAFileIsCutThoughAReadIsUnderWay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file.db")
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(wal)")
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	write := func(statement string) error {
		_, err := db.ExecContext(t.Context(), statement)
		return err
	}
	require.NoError(t, sqlitefile.AllowShrinking(t.Context(), db))
	require.NoError(t, write(`CREATE TABLE expired AS SELECT zeroblob(800 << 10); DROP TABLE expired; PRAGMA wal_checkpoint`))

	reader, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	require.NoError(t, reader.QueryRowContext(t.Context(), `SELECT count(*) FROM sqlite_schema`).Scan(new(int)))
	require.NoError(t, sqlitefile.Shrink(t.Context(), db, func(statement string) error {
		defer time.AfterFunc(200*time.Millisecond, func() { _ = reader.Rollback() })
		return write(statement)
	}))

	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(100<<10))
}
