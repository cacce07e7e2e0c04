package sim

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	_ "unsafe" // for linkname

	"modernc.org/sqlite"
)

// drivers is database/sql's own table, which Go keeps open to this. Taking the name "sqlite" in it puts the
// simulator between the store and SQLite, with nothing in the product to allow for that.
//
//go:linkname drivers database/sql.drivers
var drivers map[string]driver.Driver

// disk is one SQLite database in memory, which all of a run's processes share through one connection.
type disk struct {
	conn       driver.Conn
	statements map[string]driver.Stmt
	// turn is held for each transaction, and for each statement outside one.
	turn chan struct{}
	// users are the processes, by the path that each opens.
	users map[string]diskUser
}

// diskUser has a say at each edge of its transactions.
type diskUser interface {
	// reach comes before each statement outside a transaction, and begin before each transaction.
	reach() error
	begin() error
	// committed may lose the answer.
	committed(changed bool) error
}

func newDisk() (*disk, error) {
	conn, err := new(sqlite.Driver).Open(":memory:?_pragma=temp_store(memory)")
	d := &disk{conn: conn, statements: map[string]driver.Stmt{}, turn: make(chan struct{}, 1), users: map[string]diskUser{}}
	drivers["sqlite"] = d
	return d, err
}

func (d *disk) close() (err error) {
	drivers["sqlite"] = new(sqlite.Driver)
	for _, statement := range d.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, d.conn.Close())
}

// Open implements driver.Driver.
func (d *disk) Open(source string) (driver.Conn, error) {
	path, _, _ := strings.Cut(strings.TrimPrefix(source, "file:"), "?")
	return &diskConn{disk: d, user: d.users[path]}, nil
}

func (d *disk) prepare(query string) (driver.Stmt, error) {
	if statement, known := d.statements[query]; known {
		return statement, nil
	}
	statement, err := d.conn.Prepare(query)
	if err == nil {
		d.statements[query] = statement
	}
	return statement, err
}

func (d *disk) exec(query string, args ...driver.NamedValue) (driver.Result, error) {
	statement, err := d.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.(driver.StmtExecContext).ExecContext(context.Background(), args)
}

// query reads all the rows at once, so that the connection is free again.
func (d *disk) query(query string, args ...driver.NamedValue) (*table, error) {
	statement, err := d.prepare(query)
	if err != nil {
		return nil, err
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(context.Background(), args)
	if err != nil {
		return nil, err
	}
	read := &table{columns: rows.Columns()}
	for {
		row := make([]driver.Value, len(read.columns))
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return read, rows.Close()
		} else if err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		read.rows = append(read.rows, row)
	}
}

type table struct {
	columns []string
	rows    [][]driver.Value
}

func (t *table) Columns() []string { return t.columns }
func (t *table) Close() error      { return nil }

func (t *table) Next(into []driver.Value) error {
	if len(t.rows) == 0 {
		return io.EOF
	}
	copy(into, t.rows[0])
	t.rows = t.rows[1:]
	return nil
}

// diskConn is one of a process's connections.
type diskConn struct {
	disk *disk
	user diskUser
	// changed says that the transaction has had a statement that may write.
	inTransaction, changed bool
}

func (c *diskConn) Close() error { return nil }

func (c *diskConn) Prepare(query string) (driver.Stmt, error) {
	return diskStatement{conn: c, query: query}, nil
}

func (c *diskConn) Begin() (driver.Tx, error) {
	if err := c.user.begin(); err != nil {
		return nil, err
	}
	c.disk.turn <- struct{}{}
	c.inTransaction = true
	c.changed = false
	_, err := c.disk.exec("BEGIN")
	return c, err
}

func (c *diskConn) Commit() error {
	if err := c.end("COMMIT"); err != nil {
		return err
	}
	return c.user.committed(c.changed)
}

func (c *diskConn) Rollback() error { return c.end("ROLLBACK") }

func (c *diskConn) end(how string) error {
	if !c.inTransaction {
		return errors.New("there is no transaction")
	}
	_, err := c.disk.exec(how)
	c.inTransaction = false
	<-c.disk.turn
	return err
}

// enter waits for the disk, unless its transaction has that.
func (c *diskConn) enter(query string) (leave func(), err error) {
	if c.inTransaction {
		c.changed = c.changed || !strings.HasPrefix(query, "SELECT") && !strings.HasPrefix(query, "WITH")
		return func() {}, nil
	}
	if err := c.user.reach(); err != nil {
		return nil, err
	}
	c.disk.turn <- struct{}{}
	return func() { <-c.disk.turn }, nil
}

type diskStatement struct {
	// Stmt is nil: database/sql calls only the methods below.
	driver.Stmt
	conn  *diskConn
	query string
}

func (diskStatement) Close() error  { return nil }
func (diskStatement) NumInput() int { return -1 }

func (s diskStatement) ExecContext(_ context.Context, args []driver.NamedValue) (driver.Result, error) {
	switch s.query {
	case "BEGIN IMMEDIATE":
		_, err := s.conn.Begin()
		return driver.ResultNoRows, err
	case "COMMIT":
		return driver.ResultNoRows, s.conn.Commit()
	case "ROLLBACK":
		return driver.ResultNoRows, s.conn.Rollback()
	}
	leave, err := s.conn.enter(s.query)
	if err != nil {
		return nil, err
	}
	defer leave()
	return s.conn.disk.exec(s.query, args...)
}

func (s diskStatement) QueryContext(_ context.Context, args []driver.NamedValue) (driver.Rows, error) {
	leave, err := s.conn.enter(s.query)
	if err != nil {
		return nil, err
	}
	defer leave()
	return s.conn.disk.query(s.query, args...)
}
