package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// tx is one write, or a run of reads outside any transaction.
type tx struct {
	*shared
	db  *store.Tx
	now time.Time
	// policy is the last that it has read for itself.
	policy *policy.Policy

	// These are written last, to keep the order of locks.
	redelivered map[webhook.RedeliveryID]*store.EndedRounds
	tallies     store.Tallies
	wakeups     []dueWakeup
	heard       []string

	// feeding are the endpoints that it has fed.
	feeding          []string
	afterCommit      []func()
	letters, entries int
	// reviewing names the escalation that asked for this write, and needs no wakeup because it reads the store next anyway.
	reviewing string
}

func (eng *Engine) begin(db *store.Tx) *tx { return &tx{shared: eng.shared, db: db, now: db.Now} }

func (eng *Engine) read(ctx context.Context) *tx { return eng.begin(eng.store.Read(ctx)) }

// write runs fn in a transaction. fn may run again after a conflict, so it must change nothing outside but its own results.
func (eng *Engine) write(ctx context.Context, fn func(*tx) error) error {
	w := oneWrite{eng: eng, call: callTryOf(ctx), fn: fn}
	return w.conclude(eng.store.Write(ctx, w.try))
}

// writeEach gives each item a write of its own, width at a time, and returns the first failure.
func writeEach[Item any](ctx context.Context, eng *Engine, items []Item, width int, fn func(*tx, Item) error) error {
	writes := make([]oneWrite, len(items))
	tries := make([]func(*store.Tx) error, len(items))
	for n, item := range items {
		writes[n] = oneWrite{eng: eng, call: callTryOf(ctx), fn: func(t *tx) error { return fn(t, item) }}
		tries[n] = writes[n].try
	}
	errs := eng.store.WriteEach(ctx, width, tries)
	for n := range errs {
		errs[n] = writes[n].conclude(errs[n])
	}
	return cmp.Or(errs...)
}

// oneWrite keeps its last try, which is the one that counts.
type oneWrite struct {
	eng *Engine
	// call is set within Once.
	call *callTry
	fn   func(*tx) error
	last *tx
}

func (w *oneWrite) try(db *store.Tx) error {
	if w.call != nil {
		if err := w.call.takeKey(db); err != nil {
			return err
		}
	}
	w.last = w.eng.begin(db)
	if err := w.fn(w.last); err != nil {
		return err
	}
	return w.last.finish()
}

func (w *oneWrite) conclude(err error) error {
	if err != nil {
		return err
	}
	for _, then := range w.last.afterCommit {
		then()
	}
	return nil
}

// writing is write for a transaction with a result.
func writing[T any](ctx context.Context, eng *Engine, fn func(*tx) (T, error)) (T, error) {
	var result, none T
	err := eng.write(ctx, func(t *tx) (err error) {
		result, err = fn(t)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

func (t *tx) finish() error {
	t.tellOfFed()
	for _, id := range slices.Sorted(maps.Keys(t.redelivered)) {
		if err := t.db.AddRedelivered(id, *t.redelivered[id]); err != nil {
			return err
		}
	}
	if err := t.db.AddTallies(t.tallies); err != nil {
		return err
	}
	if err := t.saveHeard(); err != nil {
		return err
	}
	return t.saveWakeups()
}

// then has fn called once the transaction is committed.
func (t *tx) then(fn func()) { t.afterCommit = append(t.afterCommit, fn) }

func (t *tx) observe(fn func(Observer)) {
	if t.observer != nil {
		t.then(func() { fn(t.observer) })
	}
}

func missing(err error) bool { return errors.Is(err, store.ErrNotFound) }

func isRejection(err error) bool { return errors.As(err, new(*webhook.Rejection)) }
