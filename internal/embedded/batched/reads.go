package batched

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/jmoiron/sqlx"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
)

// prepared compiles each query once, at its first use. The server's busiest reads have one, on a connection that
// waits for no commit: it loads a workflow with nine queries, which take longer to compile than to run.
type prepared struct {
	db         *sqlx.DB
	mutex      sync.Mutex
	statements map[string]*sqlx.NamedStmt // by query
}

func newPrepared(db *sqlx.DB) *prepared {
	return &prepared{db: db, statements: map[string]*sqlx.NamedStmt{}}
}

func (r *prepared) prepare(ctx context.Context, query string) (statement *sqlx.NamedStmt, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.statements[query] == nil {
		r.statements[query], err = r.db.PrepareNamedContext(ctx, query)
	}
	return r.statements[query], err
}

// read takes the query's names from the filter's fields.
func read[Row, Filter any](ctx context.Context, r *prepared, query string, filter Filter) (rows []Row, err error) {
	statement, err := r.prepare(ctx, query)
	if err == nil {
		// Each read is short, and to watch a context would cost it two goroutines.
		err = statement.SelectContext(context.WithoutCancel(ctx), &rows, filter)
	}
	return rows, err
}

func (d *mainDB) Close() error { return errors.Join(d.reader.db.Close(), d.stockDB.Close()) }

// RangeSelectFromTimerTasks compares the key as a whole. The stock query's OR hides one of its bounds from SQLite, so it
// walks past a timer for every workflow that is retained, and the server slows as its database grows.
func (d *mainDB) RangeSelectFromTimerTasks(ctx context.Context, filter sqlplugin.TimerTasksRangeFilter) ([]sqlplugin.TimerTasksRow, error) {
	filter.InclusiveMinVisibilityTimestamp = storedTime(filter.InclusiveMinVisibilityTimestamp)
	filter.ExclusiveMaxVisibilityTimestamp = storedTime(filter.ExclusiveMaxVisibilityTimestamp)
	rows, err := read[sqlplugin.TimerTasksRow](ctx, d.reader, timersQuery, filter)
	for i := range rows {
		rows[i].VisibilityTimestamp = rows[i].VisibilityTimestamp.UTC()
	}
	return rows, err
}

const timersQuery = `SELECT visibility_timestamp, task_id, data, data_encoding FROM timer_tasks
	WHERE shard_id = :shard_id AND visibility_timestamp < :exclusive_max_visibility_timestamp
	AND (visibility_timestamp, task_id) >= (:inclusive_min_visibility_timestamp, :inclusive_min_task_id)
	ORDER BY visibility_timestamp, task_id LIMIT :page_size`

const ofRun = ` WHERE shard_id = :shard_id AND namespace_id = :namespace_id AND workflow_id = :workflow_id AND run_id = :run_id`

func (d *mainDB) SelectFromExecutions(ctx context.Context, run sqlplugin.ExecutionsFilter) (*sqlplugin.ExecutionsRow, error) {
	rows, err := read[sqlplugin.ExecutionsRow](ctx, d.reader, `SELECT * FROM executions`+ofRun, run)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, sql.ErrNoRows
	}
	return &rows[0], nil
}

func (d *mainDB) SelectFromBufferedEvents(ctx context.Context, run sqlplugin.BufferedEventsFilter) ([]sqlplugin.BufferedEventsRow, error) {
	return read[sqlplugin.BufferedEventsRow](ctx, d.reader,
		`SELECT shard_id, namespace_id, workflow_id, run_id, data, data_encoding FROM buffered_events`+ofRun+` ORDER BY id`, run)
}

func (d *mainDB) SelectAllFromActivityInfoMaps(ctx context.Context, run sqlplugin.ActivityInfoMapsAllFilter) ([]sqlplugin.ActivityInfoMapsRow, error) {
	return read[sqlplugin.ActivityInfoMapsRow](ctx, d.reader, `SELECT * FROM activity_info_maps`+ofRun, run)
}

func (d *mainDB) SelectAllFromTimerInfoMaps(ctx context.Context, run sqlplugin.TimerInfoMapsAllFilter) ([]sqlplugin.TimerInfoMapsRow, error) {
	return read[sqlplugin.TimerInfoMapsRow](ctx, d.reader, `SELECT * FROM timer_info_maps`+ofRun, run)
}

func (d *mainDB) SelectAllFromChildExecutionInfoMaps(ctx context.Context, run sqlplugin.ChildExecutionInfoMapsAllFilter) ([]sqlplugin.ChildExecutionInfoMapsRow, error) {
	return read[sqlplugin.ChildExecutionInfoMapsRow](ctx, d.reader, `SELECT * FROM child_execution_info_maps`+ofRun, run)
}

func (d *mainDB) SelectAllFromRequestCancelInfoMaps(ctx context.Context, run sqlplugin.RequestCancelInfoMapsAllFilter) ([]sqlplugin.RequestCancelInfoMapsRow, error) {
	return read[sqlplugin.RequestCancelInfoMapsRow](ctx, d.reader, `SELECT * FROM request_cancel_info_maps`+ofRun, run)
}

func (d *mainDB) SelectAllFromSignalInfoMaps(ctx context.Context, run sqlplugin.SignalInfoMapsAllFilter) ([]sqlplugin.SignalInfoMapsRow, error) {
	return read[sqlplugin.SignalInfoMapsRow](ctx, d.reader, `SELECT * FROM signal_info_maps`+ofRun, run)
}

func (d *mainDB) SelectAllFromSignalsRequestedSets(ctx context.Context, run sqlplugin.SignalsRequestedSetsAllFilter) ([]sqlplugin.SignalsRequestedSetsRow, error) {
	return read[sqlplugin.SignalsRequestedSetsRow](ctx, d.reader, `SELECT * FROM signals_requested_sets`+ofRun, run)
}

func (d *mainDB) SelectAllFromChasmNodeMaps(ctx context.Context, run sqlplugin.ChasmNodeMapsAllFilter) ([]sqlplugin.ChasmNodeMapsRow, error) {
	return read[sqlplugin.ChasmNodeMapsRow](ctx, d.reader, `SELECT * FROM chasm_node_maps`+ofRun, run)
}
