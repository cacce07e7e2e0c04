package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/webhook"
)

var postgresDialect = dialect{
	forUpdate: " FOR UPDATE", forShare: " FOR SHARE", joinInOrder: "JOIN",
	listOf: "SELECT json_array_elements_text(?::text::json)", oneOf: " = ANY (ARRAY(?))",
	claimName:  "SELECT pg_try_advisory_xact_lock(1, hashtext($1))",
	elementsOf: "json_array_elements($1::text::json)",
	lookUp:     " CROSS JOIN LATERAL (SELECT * FROM %[1]s WHERE %[2]s OFFSET 0) %[1]s", // without OFFSET, it is planned as any join
	indexedBy:  func(string) string { return "" },
	holdsRows:  true, totalShards: 16,
	skipLocked: " FOR UPDATE SKIP LOCKED", clock: "SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)",
}

const (
	postgresConnections = 12
	expressConnections  = 4
	// transactionTries is for a deadlock, or a connection that proves read-only or retired.
	transactionTries = 5
)

// PostgreSQL's error codes.
const (
	protocolViolation   = "08P01"
	uniqueViolation     = "23505"
	deadlockDetected    = "40P01"
	readOnlyTransaction = "25006"
	adminShutdown       = "57P01"
)

func hasState(err error, code string) bool {
	failure, fromPostgres := errors.AsType[*pgconn.PgError](err)
	return fromPostgres && failure.Code == code
}

// lostKey reports whether another transaction has just taken an event's idempotency key.
func lostKey(err error) bool {
	failure, fromPostgres := errors.AsType[*pgconn.PgError](err)
	return fromPostgres && failure.Code == uniqueViolation && failure.ConstraintName == "events_by_key"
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
	onAnyConn := func(ctx context.Context, batch *pgx.Batch) error {
		return db.withConn(ctx, func(conn *pgx.Conn) error { return conn.SendBatch(ctx, batch).Close() })
	}
	return &session{ctx: ctx, conn: &pipeline{run: onAnyConn, prelude: db.setLocally}}
}

// withConn lends one of the pool's, for what database/sql has no words for.
func (db *postgresDB) withConn(ctx context.Context, use func(*pgx.Conn) error) error {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return conn.Raw(func(driverConn any) error { return use(driverConn.(*stdlib.Conn).Conn()) })
}

func (db *postgresDB) express() database {
	return &postgresDB{postgresLink: db.postgresLink, pool: db.expressPool}
}

// shrink leaves it to autovacuum.
func (*postgresDB) shrink(context.Context, func()) error { return nil }

// scrub leaves it to autovacuum too.
func (*postgresDB) scrub(context.Context, ...string) error { return nil }

func (db *postgresDB) close() error { return errors.Join(db.pool.Close(), db.expressPool.Close()) }

func (db *postgresDB) transact(ctx context.Context, fn func(*session) error) error {
	for tries, keysLost := 0, 0; ; {
		era := db.era.Load()
		err := db.withConn(ctx, func(conn *pgx.Conn) error { return db.transactOn(ctx, conn, fn) })
		if lostKey(err) && keysLost < webhook.MaxBatchEvents { // the next try finds that key taken
			keysLost++
			continue
		}
		tries++
		readOnly := hasState(err, readOnlyTransaction)
		if readOnly {
			db.era.CompareAndSwap(era, era+1) // once for all that find it so together
		}
		// A full pool can hand over retired connections more often than database/sql tries again.
		again := readOnly || hasState(err, deadlockDetected) || errors.Is(err, driver.ErrBadConn)
		if !again || tries == transactionTries {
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

func (db *postgresDB) transactOn(ctx context.Context, conn *pgx.Conn, fn func(*session) error) error {
	defer rollBackIfOpen(ctx, conn)
	statements := &pipeline{run: func(ctx context.Context, batch *pgx.Batch) error { return conn.SendBatch(ctx, batch).Close() }}
	// Each statement must see what was committed while it waited for a lock.
	statements.queue("BEGIN ISOLATION LEVEL READ COMMITTED", nil)
	db.setLocally(statements.waiting)
	if err := fn(&session{ctx: ctx, conn: statements}); err != nil {
		return err
	}
	return statements.commit(ctx)
}

// rollBackIfOpen closes the connection if it cannot, so that no transaction goes back to the pool.
func rollBackIfOpen(ctx context.Context, conn *pgx.Conn) {
	const noTransaction = 'I'
	if conn.PgConn().TxStatus() == noTransaction {
		return
	}
	if _, err := conn.Exec(ctx, "ROLLBACK"); err != nil {
		_ = conn.Close(ctx)
	}
}
