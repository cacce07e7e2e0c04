package batched

import (
	"context"
	"database/sql"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
)

func createMain(t *testing.T) (*mainDB, *sqlx.DB) {
	t.Helper()
	db, direct := create(t, PluginName, sqlplugin.DbKindMain, stockSchema(t, "temporal"))
	return db.(*mainDB), direct
}

// insertShard begins a transaction that holds one new row.
func insertShard(ctx context.Context, t *testing.T, db *mainDB, id int32) sqlplugin.Tx {
	tx, err := db.BeginTx(ctx)
	if assert.NoError(t, err) {
		_, err = tx.InsertIntoShards(ctx, &sqlplugin.ShardsRow{ShardID: id, Data: []byte{1}})
		assert.NoError(t, err)
	}
	return tx
}

func committedShards(t *testing.T, direct *sqlx.DB) (ids []int32) {
	assert.NoError(t, direct.SelectContext(t.Context(), &ids, `SELECT shard_id FROM shards ORDER BY 1`))
	return ids
}

// pair puts two transactions in one group. The first is committing, and the second still open.
func pair(t *testing.T, db *mainDB) (firstCommit <-chan error, second sqlplugin.Tx) {
	t.Helper()
	first := insertShard(t.Context(), t, db, 1)
	begun := make(chan sqlplugin.Tx)
	go func() { begun <- insertShard(t.Context(), t, db, 2) }()
	require.Eventually(t, func() bool { return db.waiting.Load() == 1 }, time.Minute, time.Millisecond)
	committed := make(chan error, 1)
	go func() { committed <- first.Commit() }()
	return committed, <-begun
}

func TestCommitWaitsForItsGroupAndSurvivesAnothersRollback(t *testing.T) {
	db, direct := createMain(t)
	firstCommit, second := pair(t, db)
	require.Empty(t, committedShards(t, direct))
	require.Never(t, func() bool { return len(firstCommit) > 0 }, 50*time.Millisecond, time.Millisecond)

	require.NoError(t, second.Rollback())
	require.NoError(t, <-firstCommit)
	require.Equal(t, []int32{1}, committedShards(t, direct))
}

func TestALostTransactionFailsItsWholeGroup(t *testing.T) {
	db, direct := createMain(t)
	firstCommit, second := pair(t, db)
	require.NoError(t, db.open.exec("ROLLBACK")) // as SQLite does on a full disk

	require.Error(t, second.Rollback())
	require.Error(t, <-firstCommit)
	require.NoError(t, insertShard(t.Context(), t, db, 3).Commit())
	require.Equal(t, []int32{3}, committedShards(t, direct))
}

func TestAnAbandonedTransactionEndsWithItsContext(t *testing.T) {
	db, direct := createMain(t)
	ctx, cancel := context.WithCancel(t.Context())
	abandoned := insertShard(ctx, t, db, 1)
	cancel()

	require.NoError(t, insertShard(t.Context(), t, db, 2).Commit())
	require.ErrorIs(t, abandoned.Commit(), sql.ErrTxDone)
	require.Equal(t, []int32{2}, committedShards(t, direct))
}

func TestInACrowdEveryCommitIsStoredBeforeItReturns(t *testing.T) {
	db, direct := createMain(t)
	var want []int32
	var writers sync.WaitGroup
	for id := range int32(3 * maxGroup) {
		if id%3 == 0 {
			writers.Go(func() { assert.NoError(t, insertShard(t.Context(), t, db, id).Rollback()) })
			continue
		}
		want = append(want, id)
		writers.Go(func() {
			assert.NoError(t, insertShard(t.Context(), t, db, id).Commit())
			assert.Contains(t, committedShards(t, direct), id)
		})
	}
	writers.Wait()
	require.Equal(t, want, committedShards(t, direct))
}
