package batched

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
)

func createVisibility(t *testing.T) (sqlplugin.DB, *sqlx.DB) {
	t.Helper()
	return create(t, PluginName, sqlplugin.DbKindVisibility, SparseVisibility(stockSchema(t, "visibility")))
}

func randomRow(r *rand.Rand) sqlplugin.VisibilityRow {
	at := time.Unix(1e9, r.Int64N(1e12)).In(time.FixedZone("", 3600))
	row := sqlplugin.VisibilityRow{NamespaceID: "n", RunID: strconv.Itoa(r.IntN(20)), StartTime: at, Version: r.Int64N(9)}
	if r.IntN(2) == 0 {
		row.ExecutionTime, row.CloseTime, row.HistoryLength = at, &at, new(r.Int64N(9))
	}
	attributes := sqlplugin.VisibilitySearchAttributes{}
	for _, a := range []struct {
		name  string
		value any
	}{
		{"Keyword01", "billing"}, {"Int01", 2}, {"Datetime01", at}, {"Text02", "slow receiver"}, {"BuildIds", []string{"a b", "c"}},
	} {
		if r.IntN(2) == 0 {
			attributes[a.name] = a.value
			row.SearchAttributes = &attributes
		}
	}
	return row
}

func selectAll(t *testing.T, db *sqlx.DB, query string) (all [][]any) {
	t.Helper()
	rows, err := db.QueryxContext(t.Context(), query)
	require.NoError(t, err)
	defer func() { require.NoError(t, rows.Close()) }()
	for rows.Next() {
		row, err := rows.SliceScan()
		require.NoError(t, err)
		all = append(all, row)
	}
	require.NoError(t, rows.Err())
	return all
}

func TestVisibilityMatchesTheStockPluginAndSchema(t *testing.T) {
	stock, stockFile := create(t, sqlite.PluginName, sqlplugin.DbKindVisibility, stockSchema(t, "visibility"))
	ours, ourFile := createVisibility(t)
	for _, db := range []sqlplugin.DB{stock, ours} {
		r := rand.New(rand.NewPCG(1, 2))
		for range 100 {
			var err error
			switch row := randomRow(r); r.IntN(6) {
			case 0:
				_, err = db.DeleteFromVisibility(t.Context(), sqlplugin.VisibilityDeleteFilter{NamespaceID: "n", RunID: row.RunID})
			case 1:
				_, err = db.InsertIntoVisibility(t.Context(), &row)
			default:
				_, err = db.ReplaceIntoVisibility(t.Context(), &row)
			}
			require.NoError(t, err)
		}
	}

	for _, filter := range []string{
		`TRUE`,
		`Keyword01 = 'billing'`,
		`Keyword01 IS NULL`,
		`Int01 > 1`,
		`history_length >= 0`,
		`rowid IN (SELECT rowid FROM executions_visibility_fts_text('Text02 : slow'))`,
		`rowid IN (SELECT rowid FROM executions_visibility_fts_keyword_list('BuildIds : "a b"'))`,
	} {
		query := `SELECT *, start_time || execution_time FROM executions_visibility WHERE namespace_id = 'n' AND ` +
			filter + ` ORDER BY run_id`
		want := selectAll(t, stockFile, query)
		require.NotEmpty(t, want, filter)
		require.Equal(t, want, selectAll(t, ourFile, query), filter)
	}
	require.Equal(t, [][]any{{"ok"}}, selectAll(t, ourFile, `PRAGMA integrity_check`))
}

// A new release of the server could word its schema so that the rewriting silently matches nothing.
func TestSparseVisibilityReachesEveryIndexAndTrigger(t *testing.T) {
	_, file := createVisibility(t)
	require.Equal(t, [][]any{{"by_temporal_namespace_division"}, {"default_idx"}}, selectAll(t, file,
		`SELECT name FROM pragma_index_list('executions_visibility') WHERE origin = 'c' AND NOT partial ORDER BY 1`))

	script := SparseVisibility(stockSchema(t, "visibility"))
	require.Equal(t, strings.Count(script, "INSERT INTO executions_visibility_fts_text"), strings.Count(script, "WHERE COALESCE("))

	plan := selectAll(t, file, `EXPLAIN QUERY PLAN SELECT * FROM executions_visibility WHERE namespace_id = 'n' AND Keyword01 = 'a'`)
	require.Contains(t, plan[0][3], "by_keyword_01")
}

func TestABadWriteFailsNoOther(t *testing.T) {
	db, file := createVisibility(t)
	newWrite := func(runID string, attribute any) *write {
		row := sqlplugin.VisibilityRow{RunID: runID, SearchAttributes: &sqlplugin.VisibilitySearchAttributes{"Int01": attribute}}
		return &write{query: insertQuery, arg: row, done: make(chan error, 1)}
	}
	before, bad, after := newWrite("a", 1), newWrite("b", make(chan int)), newWrite("c", 3)
	db.(*visibilityDB).writer.settle(t.Context(), []*write{before, bad, after})

	require.NoError(t, <-before.done)
	require.Error(t, <-bad.done)
	require.NoError(t, <-after.done)
	require.Equal(t, [][]any{{"a"}, {"c"}}, selectAll(t, file, `SELECT run_id FROM executions_visibility ORDER BY 1`))
}
