package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/hookgov/hookgov/internal/webhook"
)

var postgresDialect = dialect{
	forUpdate: " FOR UPDATE", listOf: "SELECT json_array_elements_text(?::text::json)", oneOf: " = ANY (ARRAY(?))",
	indexedBy:     func(string) string { return "" },
	rowsPerInsert: 32, totalShards: 16,
}

const (
	postgresConnections = 12
	expressConnections  = 4
	// migrationLock is "hookgov" in ASCII.
	migrationLock    = 0x686f6f6b676f76
	deadlockDetected = "40P01"
	deadlockRetries  = 5
)

// sessionSettings hold unless the URL has its own.
var sessionSettings = map[string]string{
	// A frozen process must not keep an endpoint's row locked.
	"idle_in_transaction_session_timeout": "5s",
	// An outage turns an empty queue into a huge one before the statistics can
	// follow, so keep the planner to walking the indexes in their order.
	"enable_seqscan": "off", "enable_bitmapscan": "off", "enable_sort": "off",
	// Those inflate the cost of a plan that cannot comply, which would have it compiled.
	"jit": "off",
}

type postgresDB struct{ pool, expressPool *sql.DB }

func openPostgres(ctx context.Context, url webhook.Secret) (*postgresDB, error) {
	config, err := pgx.ParseConfig(url.Reveal())
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("--database-url cannot be read; write it as postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	for name, value := range sessionSettings {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], value)
	}
	openPool := func(connections int) *sql.DB {
		pool := stdlib.OpenDB(*config)
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
		return pool
	}
	db := &postgresDB{openPool(postgresConnections), openPool(expressConnections)}
	if err := db.pool.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("reach PostgreSQL (check --database-url): %w", err), db.close())
	}
	return db, nil
}

func (db *postgresDB) reader() querier { return db.pool }

func (db *postgresDB) express() database { return &postgresDB{pool: db.expressPool} }

func (db *postgresDB) close() error { return errors.Join(db.pool.Close(), db.expressPool.Close()) }

// migrate takes the lock itself, since goose makes its own table before it takes one.
func (db *postgresDB) migrate(ctx context.Context) error {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.ExecContext(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return fmt.Errorf("wait for other processes to migrate: %w", err)
	}
	err = migrate(ctx, db.pool, goose.DialectPostgres, "{KEY}", `TEXT COLLATE "C"`, "{BYTES}", "BYTEA", "{CLUSTERED}", "",
		"{JSON}", "JSON", "{SECONDS}", "extract(epoch FROM CAST(", "{/SECONDS}", "AS timestamptz))")
	_, unlockErr := conn.ExecContext(ctx, "SELECT pg_advisory_unlock($1)", migrationLock)
	return errors.Join(err, unlockErr)
}

func (db *postgresDB) transact(ctx context.Context, fn func(*session) error) error {
	for try := 1; ; try++ {
		err := db.transactOnce(ctx, fn)
		var failure *pgconn.PgError
		if try == deadlockRetries || !errors.As(err, &failure) || failure.Code != deadlockDetected {
			return err
		}
	}
}

func (db *postgresDB) transactOnce(ctx context.Context, fn func(*session) error) error {
	// Each statement must see what was committed while it waited for a lock.
	transaction, err := db.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = transaction.Rollback() }()
	if err := fn(&session{ctx: ctx, conn: transaction}); err != nil {
		return err
	}
	return transaction.Commit()
}
