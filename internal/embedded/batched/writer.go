package batched

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"
)

const (
	maxBatch = 256
	// linger lets the rest of a burst join its first write. No workflow waits for these writes.
	linger = 20 * time.Millisecond
)

var errClosed = errors.New("the visibility database is closed")

// writer commits concurrent writes together. Each returns only once it is on disk.
type writer struct {
	*prepared
	queue   chan *write
	stop    context.CancelFunc
	stopped chan struct{}
}

type write struct {
	query  string
	arg    any // a struct with a field for each of the query's names
	result sql.Result
	done   chan error
}

func newWriter(db *sqlx.DB) *writer {
	ctx, stop := context.WithCancel(context.Background())
	w := &writer{prepared: newPrepared(db), queue: make(chan *write), stop: stop, stopped: make(chan struct{})}
	go w.run(ctx)
	return w
}

func (w *writer) exec(ctx context.Context, query string, arg any) (sql.Result, error) {
	pending := &write{query: query, arg: arg, done: make(chan error, 1)}
	select {
	case w.queue <- pending:
	case <-w.stopped:
		return nil, errClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := <-pending.done; err != nil {
		return nil, err
	}
	return pending.result, nil
}

func (w *writer) close() error {
	w.stop()
	<-w.stopped
	return w.db.Close()
}

func (w *writer) run(ctx context.Context) {
	defer close(w.stopped)
	for {
		select {
		case first := <-w.queue:
			w.settle(context.WithoutCancel(ctx), w.gather(first))
		case <-ctx.Done():
			return
		}
	}
}

func (w *writer) gather(first *write) []*write {
	batch := []*write{first}
	deadline := time.After(linger)
	for len(batch) < maxBatch {
		select {
		case next := <-w.queue:
			batch = append(batch, next)
		case <-deadline:
			return batch
		}
	}
	return batch
}

// settle answers every write in the batch. After a failure each is tried alone, so that a bad one fails no other.
func (w *writer) settle(ctx context.Context, batch []*write) {
	err := w.commit(ctx, batch)
	for i, pending := range batch {
		if err != nil && len(batch) > 1 {
			w.settle(ctx, batch[i:i+1])
		} else {
			pending.done <- err
		}
	}
}

func (w *writer) commit(ctx context.Context, batch []*write) error {
	for _, pending := range batch {
		if _, err := w.prepare(ctx, pending.query); err != nil {
			return err
		}
	}
	tx, err := w.db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, pending := range batch {
		pending.result, err = tx.NamedStmtContext(ctx, w.statements[pending.query]).ExecContext(ctx, pending.arg)
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}
