package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// result is a query's rows, or the error that stands in for them.
type result struct {
	rows *sql.Rows
	err  error
	// own, if set, is a transaction that ends with the rows.
	own *sql.Tx
}

func (t *tx) get(query string, args ...any) (r result) {
	conn := t.conn
	if t.beginEach != nil {
		if r.own, r.err = t.beginEach(t.ctx); r.err != nil {
			return r
		}
		conn = r.own
	}
	r.rows, r.err = conn.QueryContext(t.ctx, query, bind(args)...) //nolint:rowserrcheck // each checks
	return r
}

// each calls fn for every row. fn must not query: the connection is busy.
func (r result) each(fn func(scan func(...any) error) error) error {
	if r.own != nil {
		defer func() { _ = r.own.Rollback() }()
	}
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
