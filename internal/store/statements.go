package store

import (
	"context"
	"database/sql"
	"sync"
)

// statementCache prepares each query once: SQLite takes longer to parse ours
// than to run them.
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

func (c *statementCache) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

func (c *statementCache) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := c.prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

func (c *statementCache) close() {
	for _, statement := range c.statements.Range {
		_ = statement.(*sql.Stmt).Close()
	}
}
