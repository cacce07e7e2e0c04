package engine

import (
	"context"
	"database/sql"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// session is one database transaction, which on SQLite many writes share.
type session struct {
	ctx  context.Context
	conn querier
	// beginEach stands in for conn where each read needs a transaction of its own.
	beginEach func(context.Context) (*sql.Tx, error)
	// writes counts the statements that may have changed something.
	writes int
	// policy and subscribers spare repeated reads. Changing the configuration clears them.
	policy      *livePolicy
	subscribers map[subscription][]subscriber
	// revised says that the live revision is this transaction's, and may yet be undone.
	revised bool
}

// tx is one write, or a run of reads outside any transaction.
type tx struct {
	*session
	*shared
	now         time.Time
	wakeups     []dueWakeup
	afterCommit []func()
	letters     int
	tallies     map[tallyKey]*Tally
	redelivered map[webhook.RedeliveryID]Tally
	held        heldRows
	// reviewing names the escalation that asked for this write, and needs no
	// wakeup because it reads the store next anyway.
	reviewing string
}

func (s *Engine) begin(session *session) *tx {
	return &tx{session: session, shared: s.shared, now: s.now().Truncate(time.Microsecond).UTC()}
}

func (s *Engine) read(ctx context.Context) *tx {
	return s.begin(s.db.reader(ctx))
}

// write runs fn in a transaction. fn may run again after a conflict, so it must
// change nothing outside but its own results.
func (s *Engine) write(ctx context.Context, fn func(*tx) error) error {
	var last *tx
	err := s.db.transact(ctx, func(session *session) error {
		last = s.begin(session)
		if err := fn(last); err != nil {
			return err
		}
		return last.finish()
	})
	if err != nil {
		return err
	}
	for _, then := range last.afterCommit {
		then()
	}
	return nil
}

// finish writes what a transaction has kept for its end.
func (t *tx) finish() error {
	for _, step := range []func() error{t.saveRedelivered, t.saveTallies, t.saveWakeups, t.writeHeld} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// writing is write for a transaction with a result.
func writing[T any](ctx context.Context, s *Engine, fn func(*tx) (T, error)) (T, error) {
	var result T
	err := s.write(ctx, func(t *tx) (err error) {
		result, err = fn(t)
		return err
	})
	if err != nil {
		var none T
		return none, err
	}
	return result, nil
}

func (t *tx) then(fn func()) { t.afterCommit = append(t.afterCommit, fn) }

func (t *tx) observe(fn func(Observer)) {
	if t.observer != nil {
		t.then(func() { fn(t.observer) })
	}
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.execCount(query, args...)
	return err
}

func (t *tx) execCount(query string, args ...any) (int64, error) {
	if err := t.writeHeld(); err != nil {
		return 0, err
	}
	t.writes++
	result, err := t.conn.ExecContext(t.ctx, query, bind(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// execReturning is for a write with a RETURNING clause.
func (t *tx) execReturning(query string, args ...any) result {
	t.writes++
	return t.get(query, args...)
}
