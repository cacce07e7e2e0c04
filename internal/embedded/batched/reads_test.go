package batched

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/primitives"
)

func openMainDB(t *testing.T) *mainDB {
	t.Helper()
	db, _ := create(t, PluginName, sqlplugin.DbKindMain, stockSchema(t, "temporal"))
	return db.(*mainDB)
}

func TestTimersReadAsWithTheStockPlugin(t *testing.T) {
	db, random := openMainDB(t), rand.New(rand.NewPCG(1, 2))
	// Few enough that many are shared, and with fractions of every length, since they are stored as text.
	someTime := func() time.Time {
		return time.Date(2027, time.January, 1, 0, 0, 0, 0, time.FixedZone("", 3600)).Add(time.Duration(random.IntN(30)) * 125 * time.Millisecond)
	}
	for id := range int64(200) {
		_, err := db.InsertIntoTimerTasks(t.Context(), []sqlplugin.TimerTasksRow{
			{ShardID: 1 + random.Int32N(2), VisibilityTimestamp: someTime(), TaskID: id, Data: []byte{byte(id)}, DataEncoding: "Proto3"},
		})
		require.NoError(t, err)
	}
	found := 0
	for range 300 {
		filter := sqlplugin.TimerTasksRangeFilter{
			ShardID: 1, InclusiveMinVisibilityTimestamp: someTime(), InclusiveMinTaskID: random.Int64N(200),
			ExclusiveMaxVisibilityTimestamp: someTime(), PageSize: 1 + random.IntN(50),
		}
		want, err := db.stockDB.RangeSelectFromTimerTasks(t.Context(), filter)
		require.NoError(t, err)
		got, err := db.RangeSelectFromTimerTasks(t.Context(), filter)
		require.NoError(t, err)
		require.Equal(t, want, got, "%+v", filter)
		found += len(got)
	}
	require.Greater(t, found, 1000)
}

func TestTheSearchForTimersIsBoundedAtBothEnds(t *testing.T) {
	var id, parent, unused int
	var plan string
	query, args, err := openMainDB(t).reader.db.BindNamed(timersQuery, sqlplugin.TimerTasksRangeFilter{})
	require.NoError(t, err)
	require.NoError(t, openMainDB(t).reader.db.QueryRowContext(t.Context(), "EXPLAIN QUERY PLAN "+query, args...).Scan(&id, &parent, &unused, &plan))
	require.Contains(t, plan, "(shard_id=? AND (visibility_timestamp,task_id)>(?,?) AND visibility_timestamp<?)")
}

// run has the fields of each filter that names one run.
type run = struct {
	ShardID     int32
	NamespaceID primitives.UUID
	WorkflowID  string
	RunID       primitives.UUID
}

func sameRows[Filter ~run, Row any](t *testing.T, of run, stock, ours func(context.Context, Filter) ([]Row, error)) {
	t.Helper()
	want, err := stock(t.Context(), Filter(of))
	require.NoError(t, err)
	require.Len(t, want, 2)
	got, err := ours(t.Context(), Filter(of))
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestAWorkflowLoadsAsWithTheStockPlugin(t *testing.T) {
	db := openMainDB(t)
	wanted := run{1, primitives.NewUUID(), "delivery/1", primitives.NewUUID()}
	other := wanted
	other.RunID = primitives.NewUUID()
	for _, r := range []run{wanted, other} {
		for table, rows := range map[string][]string{
			"executions":                {`7, 8, x'01', 'a', x'02', 'b', 9`},
			"buffered_events":           {`NULL, x'02', 'a'`, `NULL, x'01', 'b'`},
			"activity_info_maps":        {`1, x'01', 'a'`, `2, x'02', 'b'`},
			"timer_info_maps":           {`'x', x'01', 'a'`, `'y', x'02', 'b'`},
			"child_execution_info_maps": {`3, x'01', 'a'`, `4, x'02', 'b'`},
			"request_cancel_info_maps":  {`5, x'01', 'a'`, `6, x'02', 'b'`},
			"signal_info_maps":          {`7, x'01', 'a'`, `8, x'02', 'b'`},
			"signals_requested_sets":    {`'x'`, `'y'`},
			"chasm_node_maps":           {`'x', x'01', 'a', x'02', 'b'`, `'y', x'03', 'c', NULL, ''`},
		} {
			for _, row := range rows {
				_, err := db.reader.db.ExecContext(t.Context(), "INSERT INTO "+table+" VALUES (?, ?, ?, ?, "+row+")", r.ShardID, r.NamespaceID, r.WorkflowID, r.RunID)
				require.NoError(t, err, table)
			}
		}
	}
	sameRows(t, wanted, db.stockDB.SelectFromBufferedEvents, db.SelectFromBufferedEvents)
	sameRows(t, wanted, db.stockDB.SelectAllFromActivityInfoMaps, db.SelectAllFromActivityInfoMaps)
	sameRows(t, wanted, db.stockDB.SelectAllFromTimerInfoMaps, db.SelectAllFromTimerInfoMaps)
	sameRows(t, wanted, db.stockDB.SelectAllFromChildExecutionInfoMaps, db.SelectAllFromChildExecutionInfoMaps)
	sameRows(t, wanted, db.stockDB.SelectAllFromRequestCancelInfoMaps, db.SelectAllFromRequestCancelInfoMaps)
	sameRows(t, wanted, db.stockDB.SelectAllFromSignalInfoMaps, db.SelectAllFromSignalInfoMaps)
	sameRows(t, wanted, db.stockDB.SelectAllFromSignalsRequestedSets, db.SelectAllFromSignalsRequestedSets)
	sameRows(t, wanted, db.stockDB.SelectAllFromChasmNodeMaps, db.SelectAllFromChasmNodeMaps)

	want, err := db.stockDB.SelectFromExecutions(t.Context(), wanted)
	require.NoError(t, err)
	got, err := db.SelectFromExecutions(t.Context(), wanted)
	require.NoError(t, err)
	require.Equal(t, want, got)

	wanted.WorkflowID = "delivery/2"
	_, err = db.SelectFromExecutions(t.Context(), wanted)
	require.ErrorIs(t, err, sql.ErrNoRows)
}
