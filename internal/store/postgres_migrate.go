package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/hookgov/hookgov/internal/periodic"
)

// migrationLock is "hookgov" in ASCII.
const migrationLock = 0x686f6f6b676f76

// migrationDeadlocks is how many a migration may lose, to the transactions of an earlier release that is still running.
const migrationDeadlocks = 20

// migrate takes the lock itself, since goose makes its own table before it takes one.
func (db *postgresDB) migrate(ctx context.Context) error {
	for deadlocks := 0; ; {
		migrated, err := db.migrateIfFree(ctx)
		if hasState(err, deadlockDetected) && deadlocks < migrationDeadlocks {
			deadlocks++
			continue
		}
		if migrated || err != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond) // to wait on the server could use up a pooler's connections
	}
}

// migrateIfFree holds the lock in a transaction, the only thing that a pooler is sure to keep whole.
func (db *postgresDB) migrateIfFree(ctx context.Context) (free bool, err error) {
	holder, err := db.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return false, err
	}
	defer func() { _ = holder.Rollback() }()
	if err := holder.QueryRowContext(ctx, "SELECT pg_try_advisory_xact_lock($1)", migrationLock).Scan(&free); err != nil {
		return false, fmt.Errorf("wait for other processes to migrate: %w", err)
	}
	if _, err := holder.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0"); err != nil || !free {
		return false, err
	}
	stop := periodic.Start(100*time.Millisecond, func() { db.makeWayForMigration(ctx) })
	defer stop()
	return true, migrate(ctx, db.pool, goose.DialectPostgres, nameMigration, "{KEY}", `TEXT COLLATE "C"`, "{BYTES}", "BYTEA", "{CLUSTERED}", "",
		"{POSTGRESQL}", "", "{JSON}", "JSON", "{SECONDS}", "extract(epoch FROM CAST(", "{/SECONDS}", "AS timestamptz))")
}

const (
	migrationName = `'hookgov migration'`
	nameMigration = `SET LOCAL application_name = ` + migrationName + ";\n"
)

// makeWayForMigration cancels the statements that are deadlocked with a migration. PostgreSQL would
// end the migration instead, nearly every time, since its wait is the last to begin.
func (db *postgresDB) makeWayForMigration(ctx context.Context) {
	// Another role's cannot be canceled, and then the migration is tried again.
	_, _ = db.pool.ExecContext(ctx, `WITH RECURSIVE waits (pid, blocker) AS (
			SELECT pid, unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = `+migrationName+`
			UNION SELECT blocker, unnest(pg_blocking_pids(blocker)) FROM waits)
		SELECT pg_cancel_backend(waits.pid) FROM waits JOIN pg_stat_activity blocker ON blocker.pid = waits.blocker
		WHERE blocker.application_name = `+migrationName)
}
