package store

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pipeline runs a session's statements on PostgreSQL. It keeps them until an answer is needed and then
// sends them all at once, so that a transaction costs a round trip for each time that it must decide something.
type pipeline struct {
	run func(context.Context, *pgx.Batch) error
	// prelude, if set, comes before each batch. A batch outside a transaction is one by itself.
	prelude func(*pgx.Batch)
	waiting *pgx.Batch
	// failure is the last batch's.
	failure error
	// pause is set while one of several reads is running, and lets the others catch up with it.
	pause func(struct{}) bool
}

func (p *pipeline) queue(query string, args []any) *pgx.QueuedQuery {
	if p.waiting == nil {
		p.waiting = new(pgx.Batch)
		if p.prelude != nil {
			p.prelude(p.waiting)
		}
	}
	return p.waiting.Queue(query, args...)
}

func (p *pipeline) send(ctx context.Context) error {
	batch := p.waiting
	p.waiting = nil
	p.failure = p.run(ctx, batch)
	return p.failure
}

// await returns once all that is queued has been answered.
func (p *pipeline) await(ctx context.Context) error {
	pause := p.pause
	if pause == nil {
		return p.send(ctx)
	}
	pause(struct{}{})
	p.pause = pause
	return p.failure
}

// exec leaves any error to the next statement that waits, or to the commit.
func (p *pipeline) exec(_ context.Context, query string, args []any) error {
	p.queue(query, args)
	return nil
}

func (p *pipeline) execCount(ctx context.Context, query string, args []any) (count int64, err error) {
	p.queue(query, args).Exec(func(tag pgconn.CommandTag) error {
		count = tag.RowsAffected()
		return nil
	})
	err = p.await(ctx)
	return count, err
}

func (p *pipeline) query(ctx context.Context, query string, args []any, read func(rowSet) error) error {
	p.queue(query, args).Query(func(rows pgx.Rows) error { return read(rows) })
	return p.await(ctx)
}

// together runs each until it needs an answer, asks for all of those, and so on. Only one runs at a time.
func (p *pipeline) together(ctx context.Context, reads []func() error) error {
	outer := p.pause // it may be among others itself
	var first error
	var running []func() (struct{}, bool)
	for _, read := range reads {
		resume, _ := iter.Pull(func(pause func(struct{}) bool) { // which is run to its end, and so needs no stop
			p.pause = pause
			if err := read(); first == nil {
				first = err
			}
		})
		running = append(running, resume)
	}
	for {
		var paused []func() (struct{}, bool)
		for _, resume := range running {
			if _, waits := resume(); waits {
				paused = append(paused, resume)
			}
		}
		p.pause = outer
		if len(paused) == 0 {
			return first
		}
		_ = p.await(ctx) // each of them returns its failure
		running = paused
	}
}

var errRolledBack = errors.New("PostgreSQL has rolled the transaction back, after an earlier error")

// commit sends with it the writes that are still waiting.
func (p *pipeline) commit(ctx context.Context) error {
	reached := false
	var outcome pgconn.CommandTag
	p.queue("COMMIT", nil).Fn = func(results pgx.BatchResults) (err error) {
		reached = true
		outcome, err = results.Exec()
		return err
	}
	err := p.send(ctx)
	switch {
	case err == nil && outcome.String() != "COMMIT":
		return errRolledBack
	case err == nil, !reached && stoppedBatch(err):
		return err
	}
	return fmt.Errorf("%w: %w", ErrInDoubt, err)
}

// stoppedBatch reports whether an error is sure to have kept all after it from running. One that
// ends the connection is not: a pooler says the same when it loses a server that goes on by itself.
func stoppedBatch(err error) bool {
	if failure, fromPostgres := errors.AsType[*pgconn.PgError](err); fromPostgres {
		return failure.SeverityUnlocalized == "ERROR"
	}
	return errors.As(err, new(pgx.ErrPreprocessingBatch)) || pgconn.SafeToRetry(err)
}
