package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/webhook"
)

var postgresDialect = dialect{
	forUpdate: " FOR UPDATE", forShare: " FOR SHARE", joinInOrder: "JOIN",
	listOf: "SELECT json_array_elements_text(?::text::json)", oneOf: " = ANY (ARRAY(?))",
	claimName:  "SELECT pg_try_advisory_xact_lock(1, hashtext($1))",
	elementsOf: "json_array_elements($1::text::json)",
	indexedBy:  func(string) string { return "" },
	holdsRows:  true, totalShards: 16,
	skipLocked: " FOR UPDATE SKIP LOCKED", clock: "SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)",
}

const (
	postgresConnections = 12
	expressConnections  = 4
	// migrationLock is "hookgov" in ASCII.
	migrationLock = 0x686f6f6b676f76
	// transactionTries is for a deadlock, or a connection that proves read-only or retired.
	transactionTries = 5
)

// PostgreSQL's error codes.
const (
	protocolViolation   = "08P01"
	deadlockDetected    = "40P01"
	readOnlyTransaction = "25006"
	adminShutdown       = "57P01"
)

func hasState(err error, code string) bool {
	failure, fromPostgres := errors.AsType[*pgconn.PgError](err)
	return fromPostgres && failure.Code == code
}

type postgresDB struct {
	*postgresLink
	pool, expressPool *sql.DB
}

func openPostgres(ctx context.Context, url webhook.Secret) (*postgresDB, error) {
	link, err := newPostgresLink(url)
	if err != nil {
		return nil, err
	}
	db := &postgresDB{link, link.openPool(postgresConnections), link.openPool(expressConnections)}
	err = db.pool.PingContext(ctx)
	if hasState(err, protocolViolation) && link.localSettings == "" { // as PgBouncer answers the session's settings
		err = fmt.Errorf("%w; if that is a pooler, such as PgBouncer, add pooler=true to the URL's query", err)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reach PostgreSQL (check --database-url): %w", err), db.close())
	}
	return db, nil
}

func (db *postgresDB) reader(ctx context.Context) *session {
	if db.localSettings != "" {
		return &session{ctx: ctx, beginEach: db.begin}
	}
	return &session{ctx: ctx, conn: db.pool}
}

func (db *postgresDB) express() database {
	return &postgresDB{postgresLink: db.postgresLink, pool: db.expressPool}
}

// shrink leaves it to autovacuum.
func (*postgresDB) shrink(context.Context, func()) error { return nil }

// scrub leaves it to autovacuum too.
func (*postgresDB) scrub(context.Context, ...string) error { return nil }

func (db *postgresDB) close() error { return errors.Join(db.pool.Close(), db.expressPool.Close()) }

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

func (db *postgresDB) transact(ctx context.Context, fn func(*session) error) error {
	for try := 1; ; try++ {
		era := db.era.Load()
		err := db.transactOnce(ctx, fn)
		readOnly := hasState(err, readOnlyTransaction)
		if readOnly {
			db.era.CompareAndSwap(era, era+1) // once for all that find it so together
		}
		// A full pool can hand over retired connections more often than database/sql tries again.
		again := readOnly || hasState(err, deadlockDetected) || errors.Is(err, driver.ErrBadConn)
		if !again || try == transactionTries {
			return err
		}
	}
}

// transactEach runs them side by side, so that one which waits for a lock holds up no other.
func (db *postgresDB) transactEach(ctx context.Context, width int, fns []func(*session) error) []error {
	errs := make([]error, len(fns))
	var running errgroup.Group
	running.SetLimit(width)
	for n, fn := range fns {
		running.Go(func() error {
			errs[n] = db.transact(ctx, fn)
			return nil
		})
	}
	_ = running.Wait() // their errors are in errs
	return errs
}

func (db *postgresDB) transactOnce(ctx context.Context, fn func(*session) error) error {
	transaction, err := db.begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = transaction.Rollback() }()
	if err := fn(&session{ctx: ctx, conn: transaction}); err != nil {
		return err
	}
	if err := transaction.Commit(); err != nil {
		return fmt.Errorf("%w: %w", ErrInDoubt, err)
	}
	return nil
}

func (db *postgresDB) begin(ctx context.Context) (*sql.Tx, error) {
	// Each statement must see what was committed while it waited for a lock.
	transaction, err := db.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil || db.localSettings == "" {
		return transaction, err
	}
	const setAll = `SELECT set_config(key, value, TRUE) FROM json_each_text($1::text::json)`
	if _, err := transaction.ExecContext(ctx, setAll, db.localSettings); err != nil {
		_ = transaction.Rollback()
		return nil, err
	}
	return transaction, nil
}
