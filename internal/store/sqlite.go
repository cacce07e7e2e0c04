package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/hookgov/hookgov/internal/sqlitefile"
)

var sqliteDialect = dialect{
	listOf: "SELECT value FROM json_each(?)", elementsOf: "json_each($1)", oneOf: " IN (?)",
	indexedBy:   func(index string) string { return "INDEXED BY " + index + " " },
	joinInOrder: "CROSS JOIN", lookUp: " CROSS JOIN %s ON %s", totalShards: 1,
}

const sqliteBusyTimeout = "busy_timeout(10000)"

// maxGroup bounds how many writes share a commit, and so how long one waits.
const maxGroup = 128

// ErrDiskFull is the error of a write for which there is no room.
var ErrDiskFull = errors.New("the disk that holds the data folder is full; free some space, and hookgov carries on by itself")

// sqliteDB has one writer, which commits together all the writes that are
// waiting, and a pool of readers that it never blocks.
type sqliteDB struct {
	sqliteWay
	urgent sqliteWay

	writePool *sql.DB
	conn      *sql.Conn
	writer    *statementCache
	// chores get the writer's connection between its transactions.
	chores chan func()
	// movingPages keeps a shrink, which renumbers pages, apart from a scrub.
	movingPages sync.Mutex

	closing, closed chan struct{}
	closeOnce       sync.Once
}

// sqliteWay is a pool of readers, and a queue for the writer.
type sqliteWay struct {
	readPool *sql.DB
	readers  *statementCache
	queue    chan []*queuedWrite
	closing  <-chan struct{}
}

type queuedWrite struct {
	fn   func(*session) error
	err  error
	done chan struct{}
}

func openSQLite(ctx context.Context, path string) (*sqliteDB, error) {
	// As durable as fsync, without the wait for a file's timestamps.
	// It holds for the embedded Temporal too, and fails only where there is no such call.
	_, _ = sqlite.Fdatasync(true)
	writePool, err := openSQLitePool(path, 2, "journal_mode(WAL)", "synchronous(FULL)", "cache_size(-16384)",
		"wal_autocheckpoint(4096)", "journal_size_limit(33554432)", "secure_delete(1)")
	if err != nil {
		return nil, err
	}
	conn, err := connectWriter(ctx, writePool)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), writePool.Close())
	}
	db := &sqliteDB{
		writePool: writePool, conn: conn, writer: &statementCache{db: conn},
		chores: make(chan func()), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	for _, way := range []*sqliteWay{&db.sqliteWay, &db.urgent} {
		pool, err := openSQLitePool(path, 8, "query_only(1)") // which connects only when it is used
		if err != nil {
			return nil, errors.Join(err, conn.Close(), writePool.Close())
		}
		*way = sqliteWay{pool, &statementCache{db: pool}, make(chan []*queuedWrite), db.closing}
	}
	go db.serveWrites(context.WithoutCancel(ctx))
	return db, nil
}

func connectWriter(ctx context.Context, pool *sql.DB) (*sql.Conn, error) {
	if err := sqlitefile.AllowShrinking(ctx, pool); err != nil {
		return nil, err
	}
	if err := markIfNew(ctx, pool); err != nil {
		return nil, err
	}
	return pool.Conn(ctx)
}

func openSQLitePool(path string, connections int, pragmas ...string) (*sql.DB, error) {
	query := url.Values{"_pragma": append(pragmas, sqliteBusyTimeout, "temp_store(memory)")}
	pool, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+query.Encode())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool, nil
}

func (db sqliteWay) reader(ctx context.Context) *session { return &session{ctx: ctx, conn: db.readers} }

func (db *sqliteDB) express() database { return db.urgent }

func (db *sqliteDB) migrate(ctx context.Context) error {
	return migrate(ctx, db.writePool, goose.DialectSQLite3, "", "{KEY}", "TEXT", "{BYTES}", "BLOB", "{CLUSTERED}", "WITHOUT ROWID",
		"{POSTGRESQL}", "--", "{JSON}", "TEXT", "{SECONDS}", "unixepoch(", "{/SECONDS}", ", 'subsec')")
}

func (db *sqliteDB) shrink(ctx context.Context, progress func()) error {
	if !db.movingPages.TryLock() {
		return nil // the next pruning does it
	}
	defer db.movingPages.Unlock()
	return sqlitefile.Shrink(ctx, db.writePool, func(statement string) error {
		defer progress()
		return db.transact(ctx, func(s *session) error { return (&Tx{session: s}).exec(statement) })
	})
}

func (db sqliteWay) transact(ctx context.Context, fn func(*session) error) error {
	write := &queuedWrite{fn: fn, done: make(chan struct{})}
	if err := db.enqueue(ctx, write); err != nil {
		return err
	}
	return write.await()
}

// transactEach gives the writer width of them at a time, in order, so that they share a commit.
func (db sqliteWay) transactEach(ctx context.Context, width int, fns []func(*session) error) (errs []error) {
	for together := range slices.Chunk(fns, width) {
		writes := make([]*queuedWrite, len(together))
		for n, fn := range together {
			writes[n] = &queuedWrite{fn: fn, done: make(chan struct{})}
		}
		refusal := db.enqueue(ctx, writes...)
		for _, write := range writes {
			if refusal != nil {
				errs = append(errs, refusal)
			} else {
				errs = append(errs, write.await())
			}
		}
	}
	return errs
}

func (db sqliteWay) enqueue(ctx context.Context, writes ...*queuedWrite) error {
	select {
	case db.queue <- writes:
		return nil
	case <-db.closing:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// await cannot be cut short: the write is under way, and its caller must learn how it ended.
func (write *queuedWrite) await() error {
	<-write.done
	if hasCode(write.err, sqlitelib.SQLITE_FULL) {
		return ErrDiskFull
	}
	return write.err
}

var errClosed = errors.New("the store is closed")

// alone runs what cannot be in a transaction on the writer's connection, which no caller may interrupt.
func (db *sqliteDB) alone(ctx context.Context, fn func(context.Context) error) error {
	done := make(chan error, 1)
	select {
	case db.chores <- func() { done <- fn(context.WithoutCancel(ctx)) }:
		return <-done
	case <-db.closing:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// serveWrites commits urgent writes by themselves, and before any other.
func (db *sqliteDB) serveWrites(ctx context.Context) {
	defer close(db.closed)
	for {
		group := waitingIn(db.urgent.queue)
		if len(group) == 0 {
			select {
			case first := <-db.urgent.queue:
				group = waitingIn(db.urgent.queue, first...)
			case first := <-db.queue:
				group = waitingIn(db.queue, first...)
			case chore := <-db.chores:
				chore()
				continue
			case <-db.closing:
				return
			}
		}
		db.commitEach(ctx, group)
		for _, write := range group {
			close(write.done)
		}
	}
}

// commitEach commits a group together or, if that fails, one by one. That keeps one
// bad write from failing the rest, and costs the healthy path nothing, as savepoints would.
func (db *sqliteDB) commitEach(ctx context.Context, group []*queuedWrite) {
	err := db.commit(ctx, group)
	if err == nil {
		return
	}
	// Where another program holds the file, each would only wait for it in turn.
	shared := len(group) == 1 || errors.Is(err, ErrInDoubt) || hasCode(err, sqlitelib.SQLITE_BUSY)
	for _, write := range group {
		if shared {
			write.err = err
		} else {
			db.commitEach(ctx, []*queuedWrite{write})
		}
	}
}

func hasCode(err error, code int) bool {
	failure, fromSQLite := errors.AsType[*sqlite.Error](err)
	return fromSQLite && failure.Code() == code
}

func waitingIn(queue <-chan []*queuedWrite, group ...*queuedWrite) []*queuedWrite {
	for len(group) < maxGroup {
		select {
		case writes := <-queue:
			group = append(group, writes...)
		default:
			return group
		}
	}
	return group
}

func (db *sqliteDB) commit(ctx context.Context, group []*queuedWrite) (err error) {
	if err := db.writer.exec(ctx, "BEGIN IMMEDIATE", nil); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			// This fails only where SQLite has rolled back already.
			_ = db.writer.exec(ctx, "ROLLBACK", nil)
		}
	}()
	together := &session{ctx: ctx, conn: db.writer}
	for _, write := range group {
		before := together.writes
		write.err = write.fn(together)
		// One that was turned down before it wrote leaves nothing to undo.
		if write.err != nil && (together.writes > before || errors.As(write.err, new(*sqlite.Error))) {
			return write.err
		}
	}
	err = db.writer.exec(ctx, "COMMIT", nil)
	if err != nil && !hasCode(err, sqlitelib.SQLITE_FULL) {
		return fmt.Errorf("%w: %w", ErrInDoubt, err)
	}
	return err
}

func (db *sqliteDB) close() error {
	db.closeOnce.Do(func() { close(db.closing) })
	<-db.closed
	db.readers.close()
	db.urgent.readers.close()
	db.writer.close()
	return errors.Join(db.readPool.Close(), db.urgent.readPool.Close(), db.conn.Close(), db.writePool.Close())
}
