package store

import (
	"context"
	"database/sql"
	"sync"
)

// statementCache is SQLite's connection. It prepares each query once, since ours take longer to parse than to run.
type statementCache struct {
	db interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	statements sync.Map
}

func (c *statementCache) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement, cached := c.statements.Load(query); cached {
		return statement.(*sql.Stmt), nil
	}
	statement, err := c.db.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	if winner, raced := c.statements.LoadOrStore(query, statement); raced {
		return winner.(*sql.Stmt), statement.Close()
	}
	return statement, nil
}

func (c *statementCache) exec(ctx context.Context, query string, args []any) error {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return err
	}
	_, err = statement.ExecContext(ctx, args...)
	return err
}

func (c *statementCache) execCount(ctx context.Context, query string, args []any) (int64, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (c *statementCache) query(ctx context.Context, query string, args []any, read func(rowSet) error) error {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(ctx, args...) //nolint:rowserrcheck // read checks
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	return read(rows)
}

// together has no round trips to save.
func (*statementCache) together(_ context.Context, reads []func() error) error {
	for _, read := range reads {
		if err := read(); err != nil {
			return err
		}
	}
	return nil
}

func (c *statementCache) close() {
	for _, statement := range c.statements.Range {
		_ = statement.(*sql.Stmt).Close()
	}
}
