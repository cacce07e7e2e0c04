//go:build integration

package operations

import (
	"database/sql"
	"os"
	"regexp"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

func TestAStormAndATenantOfSchema1CarryOnInPostgreSQL(t *testing.T) {
	url, receiver := pgtest.Start(t).URL(t), rig.NewReceiver(t)
	s := prepareUpgraded(t, receiver, "--database-url", url)
	if *rewriteSchema1 {
		writeDump(t, schema1, s, url, "testdata/schema-1/storm.sql")
		return
	}
	work, redate := unpack[stormAndTenant](t, schema1, s)
	restoreDump(t, url, "testdata/schema-1/storm.sql", redate)
	s.Start()
	work.finish(t, s, receiver)
}

func TestTheFeaturesOfSchema7CarryOnInPostgreSQL(t *testing.T) {
	url, receiver := pgtest.Start(t).URL(t), rig.NewReceiver(t)
	s := prepareBehind(t, receiver, "", "--config", "hookgov.yaml", "--database-url", url)
	if *rewriteSchema7 {
		writeDump(t, schema7, s, url, "testdata/schema-7/features.sql")
		return
	}
	work, redate := unpack[features](t, schema7, s)
	restoreDump(t, url, "testdata/schema-7/features.sql", redate)
	s.Start()
	assertNoOldLeak(t, mustRun(t, ".", "pg_dump", url))
	assert.Contains(t, s.Try("backup", "stale").Stderr, "has moved to PostgreSQL", "though the release that moved it left no mark")
	work.finish(t, s, receiver)
}

// writeDump has the release move the archive's store to PostgreSQL, and keeps a dump of that.
// The archive is not redated, since it and the dump must have the same dates to be moved together.
func writeDump(t *testing.T, archive string, s *rig.Service, url, path string) {
	mustRun(t, ".", "tar", "-xzf", archive, "-C", s.Dir)
	mustRun(t, s.Dir, rig.Binary(t), "migrate-store", "--database-url", url)
	statements := mustRun(t, ".", "pg_dump", "--inserts", "--no-owner", url)
	require.NoError(t, os.WriteFile(path, regexp.MustCompile(`(?m)^(--.*|\\.*)?\n`).ReplaceAll([]byte(statements), nil), 0o600))
}

func restoreDump(t *testing.T, url, path string, redate redating) {
	dump := string(read(t, path))
	for _, id := range redate.storedIDs {
		require.True(t, strings.Contains(dump, id), "%s lacks %s, so it is not a dump of its archive", path, id)
	}
	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), redate.text(dump))
	require.NoError(t, err)
	require.NoError(t, db.Close())
}
