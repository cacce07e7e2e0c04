package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// dialect holds the few words and figures that differ between the databases.
type dialect struct {
	// forUpdate locks the selected rows. SQLite has one writer, and needs nothing.
	forUpdate string
	// listOf turns a parameter that holds a JSON array of strings into a set.
	listOf string
	// oneOf is membership of a subquery's rows, written so that each is looked up
	// and the planner cannot make a join of it.
	oneOf string
	// indexedBy names the index to use, where the planner has no statistics to go by.
	indexedBy func(index string) string
	// rowsPerInsert is above 1 where a statement costs a round trip.
	rowsPerInsert int
	totalShards   int
}

// in returns the SQL for membership of the list in the nth parameter.
func (d dialect) in(n int) string {
	return d.among(strings.Replace(d.listOf, "?", "$"+strconv.Itoa(n), 1))
}

func (d dialect) among(subquery string) string { return strings.Replace(d.oneOf, "?", subquery, 1) }

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// session is one database transaction, which on SQLite many writes share.
type session struct {
	ctx  context.Context
	conn querier
	// writes counts the statements that may have changed something.
	writes int
	// policy and subscribers spare repeated reads. Changing the configuration clears them.
	policy      *livePolicy
	subscribers map[subscription][]string
	// revised says that the live revision is this transaction's, and may yet be undone.
	revised bool
}

// tx is one write, or a run of reads outside any transaction.
type tx struct {
	*session
	*shared
	now         time.Time
	afterCommit []func()
	// reviewing names the escalation that asked for this write, and needs no
	// wakeup because it reads the store next anyway.
	reviewing string
}

func (s *Store) begin(session *session) *tx {
	return &tx{session: session, shared: &s.shared, now: s.now().Truncate(time.Microsecond).UTC()}
}

func (s *Store) read(ctx context.Context) *tx {
	return s.begin(&session{ctx: ctx, conn: s.db.reader()})
}

// write runs fn in a transaction. fn may run again after a conflict, so it must
// change nothing outside but its own results.
func (s *Store) write(ctx context.Context, fn func(*tx) error) error {
	var last *tx
	err := s.db.transact(ctx, func(session *session) error {
		last = s.begin(session)
		return fn(last)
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
func writing[T any](ctx context.Context, s *Store, fn func(*tx) (T, error)) (T, error) {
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
	t.writes++
	result, err := t.conn.ExecContext(t.ctx, query, bind(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// insertRows runs an INSERT that ends in VALUES for each row.
func (t *tx) insertRows(insert string, rows [][]any) error {
	for len(rows) > 0 {
		// Only two sizes, so that few statements need preparing.
		count := t.dialect.rowsPerInsert
		if len(rows) < count {
			count = 1
		}
		query, args := []byte(insert), make([]any, 0, count*len(rows[0]))
		for _, row := range rows[:count] {
			query = append(query, " ("...)
			for _, value := range row {
				args = append(args, value)
				query = append(strconv.AppendInt(append(query, '$'), int64(len(args)), 10), ',')
			}
			query = append(query[:len(query)-1], "),"...)
		}
		if err := t.exec(string(query[:len(query)-1]), args...); err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}

// result is a query's rows, or the error that stands in for them.
type result struct {
	rows *sql.Rows
	err  error
}

func (t *tx) get(query string, args ...any) result {
	rows, err := t.conn.QueryContext(t.ctx, query, bind(args)...) //nolint:rowserrcheck // each checks
	return result{rows, err}
}

// each calls fn for every row. fn must not query: the connection is busy.
func (r result) each(fn func(scan func(...any) error) error) error {
	if r.err != nil {
		return r.err
	}
	defer func() { _ = r.rows.Close() }()
	scan := func(targets ...any) error {
		for i, target := range targets {
			if at, isTime := target.(*time.Time); isTime {
				targets[i] = (*instant)(at)
			}
		}
		return r.rows.Scan(targets...)
	}
	for r.rows.Next() {
		if err := fn(scan); err != nil {
			return err
		}
	}
	return r.rows.Err()
}

// scan reads the one row, or returns sql.ErrNoRows.
func (r result) scan(targets ...any) error {
	outcome := sql.ErrNoRows
	if err := r.each(func(scan func(...any) error) error {
		outcome = nil
		return scan(targets...)
	}); err != nil {
		return err
	}
	return outcome
}

// all reads each row into the fields that columns points out.
func all[T any](r result, columns func(*T) []any) ([]T, error) {
	var values []T
	err := r.each(func(scan func(...any) error) error {
		var value T
		err := scan(columns(&value)...)
		values = append(values, value)
		return err
	})
	return values, err
}

// column reads rows of a single value.
func column[T any](r result) ([]T, error) {
	return all(r, func(value *T) []any { return []any{value} })
}

func (t *tx) exists(query string, args ...any) (found bool, err error) {
	err = t.get("SELECT EXISTS ("+query+")", args...).scan(&found)
	return found, err
}

func missing(err error) bool { return errors.Is(err, sql.ErrNoRows) }

// bind reduces arguments to the basic types that both drivers treat alike.
func bind(args []any) []any {
	for i, arg := range args {
		if at, isTime := arg.(time.Time); isTime {
			args[i] = micros(at)
		} else if value, err := driver.DefaultParameterConverter.ConvertValue(arg); err == nil {
			args[i] = value
		}
	}
	return args
}

func micros(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixMicro()
}

// instant reads a time column.
type instant time.Time

func (i *instant) Scan(source any) error {
	value, ok := source.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", source)
	}
	*i = instant{}
	if value != 0 {
		*i = instant(time.UnixMicro(value).UTC())
	}
	return nil
}

// asJSON reads or writes a value as a column of JSON text.
type asJSON[T any] struct{ value *T }

func jsonOf[T any](value *T) asJSON[T] { return asJSON[T]{value} }

func (j asJSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

func (j asJSON[T]) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", source)
	}
	return json.Unmarshal([]byte(text), j.value)
}
