package batched

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"

	"go.temporal.io/server/common/persistence/sql/sqlplugin"
)

// maxGroup bounds how long the reads that share its connection wait for a group.
const maxGroup = 64

// mainDB runs the server's transactions one after another, as savepoints of one real transaction, which commits as
// soon as no other is waiting. So a lone writer waits for nobody, and a crowd shares one flush to disk.
type mainDB struct {
	stockDB
	reader  *prepared
	waiting atomic.Int32
	turn    sync.Mutex // held from a member's start to its end
	open    *group
}

// group is one real transaction.
type group struct {
	tx      sqlplugin.Tx
	members int
	err     error // set before done closes
	done    chan struct{}
}

// exec runs a statement that returns no rows. This is the one method of a plugin's transaction that takes any SQL.
func (g *group) exec(statement string) error {
	_, err := g.tx.SelectFromVisibility(context.Background(), sqlplugin.VisibilitySelectFilter{Query: statement})
	return err
}

// member is a transaction as the server sees it.
type member struct {
	sqlplugin.TableCRUD
	db    *mainDB
	group *group
	// claim is true for only the first of Commit, Rollback and the end of the context.
	claim func() bool
}

func (d *mainDB) BeginTx(ctx context.Context) (sqlplugin.Tx, error) {
	d.waiting.Add(1)
	d.turn.Lock()
	d.waiting.Add(-1)

	if d.open == nil {
		tx, err := d.stockDB.BeginTx(context.WithoutCancel(ctx)) // it serves more than this caller
		if err != nil {
			d.turn.Unlock()
			return nil, err
		}
		d.open = &group{tx: tx, done: make(chan struct{})}
	}
	g := d.open
	g.members++
	if err := g.exec("SAVEPOINT member"); err != nil {
		return nil, d.leave(g, err)
	}
	m := &member{TableCRUD: g.tx, db: d, group: g}
	// As in database/sql, the end of its context rolls a transaction back.
	m.claim = context.AfterFunc(ctx, func() { _ = m.undo() })
	return m, nil
}

// InsertIntoHistoryNode is the one write that the server makes at every step outside a transaction.
func (d *mainDB) InsertIntoHistoryNode(ctx context.Context, row *sqlplugin.HistoryNodeRow) (sql.Result, error) {
	tx, err := d.BeginTx(ctx)
	if err != nil {
		return nil, err
	}
	result, err := tx.InsertIntoHistoryNode(ctx, row)
	if err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return result, tx.Commit()
}

// leave ends a member's turn, and waits for its group's outcome. A failed savepoint fails the whole group: SQLite drops
// the real transaction on a full disk or an interrupt, and this is how that shows.
func (d *mainDB) leave(g *group, savepointErr error) error {
	if savepointErr != nil || d.waiting.Load() == 0 || g.members == maxGroup {
		if savepointErr != nil {
			g.err = errors.Join(savepointErr, g.tx.Rollback())
		} else {
			g.err = g.tx.Commit()
		}
		d.open = nil
		close(g.done)
	}
	d.turn.Unlock()
	<-g.done
	return g.err
}

func (m *member) Commit() error {
	if !m.claim() {
		return sql.ErrTxDone
	}
	return m.db.leave(m.group, m.group.exec("RELEASE member"))
}

func (m *member) Rollback() error {
	if !m.claim() {
		return sql.ErrTxDone
	}
	return m.undo()
}

func (m *member) undo() error {
	return m.db.leave(m.group, m.group.exec("ROLLBACK TO member; RELEASE member"))
}
