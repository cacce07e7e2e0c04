package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// tx is one write, or a run of reads outside any transaction.
type tx struct {
	*shared
	db  *store.Tx
	now time.Time
	// policy is the last that it has read for itself.
	policy *livePolicy

	// These are written last, to keep the order of locks.
	redelivered map[webhook.RedeliveryID]*store.Tally
	tallies     store.Tallies
	wakeups     []dueWakeup

	afterCommit []func()
	letters     int
	// reviewing names the escalation that asked for this write, and needs no wakeup because it reads the store next anyway.
	reviewing string
}

func (eng *Engine) begin(db *store.Tx) *tx { return &tx{shared: eng.shared, db: db, now: db.Now} }

func (eng *Engine) read(ctx context.Context) *tx { return eng.begin(eng.store.Read(ctx)) }

// write runs fn in a transaction. fn may run again after a conflict, so it must change nothing outside but its own results.
func (eng *Engine) write(ctx context.Context, fn func(*tx) error) error {
	var last *tx
	err := eng.store.Write(ctx, func(db *store.Tx) error {
		last = eng.begin(db)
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
	for _, id := range slices.Sorted(maps.Keys(t.redelivered)) {
		tally := t.redelivered[id]
		if err := t.db.AddRedelivered(id, tally.Delivered, tally.Failed+tally.Canceled); err != nil {
			return err
		}
	}
	if err := t.db.AddTallies(t.tallies); err != nil {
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

// inParallel does some work for each item, a few at once, and returns the first failure.
func inParallel[Item any](items []Item, width int, work func(Item) error) error {
	var group errgroup.Group
	group.SetLimit(width)
	for _, item := range items {
		group.Go(func() error { return work(item) })
	}
	return group.Wait()
}
