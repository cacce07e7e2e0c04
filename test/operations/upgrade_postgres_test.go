//go:build integration

package operations

import (
	"database/sql"
	"os"
	"regexp"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

// The dump is of the same store as the data folder, which that release moved to PostgreSQL.
func TestAStormAndATenantOfSchema1CarryOnInPostgreSQL(t *testing.T) {
	const dump = "testdata/schema-1/storm.sql"
	url, receiver := pgtest.Start(t).URL(t), rig.NewReceiver(t)
	s := prepareUpgraded(t, receiver, "--database-url", url)
	work := unpack[stormAndTenant](t, schema1, s)
	if *rewriteSchema1 {
		mustRun(t, s.Dir, rig.Binary(t), "migrate-store", "--database-url", url)
		statements := mustRun(t, ".", "pg_dump", "--inserts", "--no-owner", url)
		require.NoError(t, os.WriteFile(dump, regexp.MustCompile(`(?m)^(--.*|\\.*)?\n`).ReplaceAll([]byte(statements), nil), 0o600))
		return
	}
	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), string(read(t, dump)))
	require.NoError(t, err)
	require.NoError(t, db.Close())
	s.Start()
	work.finish(t, s, receiver)
}
