package store

import (
	"context"
	"slices"
	"time"
)

// connection runs a session's statements, in order.
type connection interface {
	exec(ctx context.Context, query string, args []any) error
	execCount(ctx context.Context, query string, args []any) (int64, error)
	query(ctx context.Context, query string, args []any, read func(rowSet) error) error
	together(ctx context.Context, reads []func() error) error
}

// session is one database transaction, which on SQLite many writes share.
type session struct {
	ctx  context.Context
	conn connection
	// writes counts the statements that may have changed something.
	writes int

	// live and subscribers spare repeated reads. A write that outdates them clears them.
	live        *Live
	subscribers map[Topic][]Subscriber
	// revised says that the live revision is this transaction's, and may yet be undone.
	revised bool
}

// Tx is one write, or a run of reads outside any transaction. It is for one goroutine at a time.
type Tx struct {
	// Now is when it began, as exactly as times are stored.
	Now time.Time

	*session
	*shared
	held heldRows
}

func (s *Store) begin(session *session) *Tx {
	return &Tx{session: session, shared: s.shared, Now: s.Now().Truncate(time.Microsecond).UTC()}
}

// Read begins a run of reads, each of which sees what is committed by then.
func (s *Store) Read(ctx context.Context) *Tx { return s.begin(s.db.reader(ctx)) }

// Write runs fn in a transaction. fn may run again after a conflict, so it must change nothing outside but its own results.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	return s.db.transact(ctx, s.inSession(fn))
}

// WriteEach is Write for each of several, width at a time, and returns how each has ended.
func (s *Store) WriteEach(ctx context.Context, width int, fns []func(*Tx) error) []error {
	writes := make([]func(*session) error, len(fns))
	for n, fn := range fns {
		writes[n] = s.inSession(fn)
	}
	return s.db.transactEach(ctx, width, writes)
}

func (s *Store) inSession(fn func(*Tx) error) func(*session) error {
	return func(session *session) error {
		t := s.begin(session)
		if err := fn(t); err != nil {
			return err
		}
		return t.writeHeld()
	}
}

// Together runs reads of which none needs another's result, and has them share their round trips.
// Their first statements run in the order given, so a lock may come before what it guards.
func (t *Tx) Together(reads ...func() error) error {
	const mostAtOnce = 256 // each has a stack
	for some := range slices.Chunk(reads, mostAtOnce) {
		if err := t.conn.together(t.ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// ReadText returns the one value of a query, with which the settings of the store's own sessions can be checked.
func (t *Tx) ReadText(query string) (text string, err error) {
	err = t.get(query).scan(&text)
	return text, err
}

// exec may return before its statement has run. Any error then comes from a later one, or from the commit.
func (t *Tx) exec(query string, args ...any) error {
	if err := t.writeHeld(); err != nil {
		return err
	}
	t.writes++
	return t.conn.exec(t.ctx, query, bind(args))
}

func (t *Tx) execCount(query string, args ...any) (int64, error) {
	if err := t.writeHeld(); err != nil {
		return 0, err
	}
	t.writes++
	return t.conn.execCount(t.ctx, query, bind(args))
}

// changes reports whether a write found any row to change.
func (t *Tx) changes(query string, args ...any) (bool, error) {
	count, err := t.execCount(query, args...)
	return count > 0, err
}

// execReturning is for a write with a RETURNING clause.
func (t *Tx) execReturning(query string, args ...any) result {
	t.writes++
	return t.get(query, args...)
}
