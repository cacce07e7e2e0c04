package store

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// rowSet is a query's rows, from either driver.
type rowSet interface {
	Next() bool
	Scan(targets ...any) error
	Err() error
}

// result is a query, which runs when its rows are asked for.
type result struct {
	t     *Tx
	query string
	args  []any
}

func (t *Tx) get(query string, args ...any) result { return result{t, query, bind(args)} }

// forEach scans every row into the targets, and then calls took. That may not query: the connection is busy.
func (r result) forEach(took func(), targets ...any) error {
	if err := r.t.writeHeld(); err != nil {
		return err
	}
	for i, target := range targets {
		if at, isTime := target.(*time.Time); isTime {
			targets[i] = (*instant)(at)
		}
	}
	return r.t.conn.query(r.t.ctx, r.query, r.args, func(rows rowSet) error {
		for rows.Next() {
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			took()
		}
		return rows.Err()
	})
}

// scan reads the one row, or returns ErrNotFound.
func (r result) scan(targets ...any) error {
	outcome := ErrNotFound
	if err := r.forEach(func() { outcome = nil }, targets...); err != nil {
		return err
	}
	return outcome
}

// all reads each row into the fields that columns points out.
func all[T any](r result, columns func(*T) []any) ([]T, error) { return appendAll(nil, r, columns) }

// appendAll is for large rows whose number is known, which are then not copied as their list grows.
func appendAll[T any](values []T, r result, columns func(*T) []any) ([]T, error) {
	var value, zero T
	err := r.forEach(func() {
		values = append(values, value)
		value = zero
	}, columns(&value)...)
	return values, err
}

// column reads rows of a single value.
func column[T any](r result) ([]T, error) {
	return all(r, func(value *T) []any { return []any{value} })
}

func (t *Tx) exists(query string, args ...any) (found bool, err error) {
	err = t.get("SELECT EXISTS ("+query+")", args...).scan(&found)
	return found, err
}

// only is for a query that finds one row at most.
func only[T any](found []T, err error) (row T, _ error) {
	if err != nil {
		return row, err
	}
	if len(found) == 0 {
		return row, ErrNotFound
	}
	return found[0], nil
}

func (t *Tx) count(query string, args ...any) (count int, err error) {
	err = t.get(query, args...).scan(&count)
	return count, err
}

func (t *Tx) time(query string, args ...any) (at time.Time, err error) {
	err = t.get(query, args...).scan(&at)
	return at, err
}

func missing(err error) bool { return errors.Is(err, ErrNotFound) }

// bind reduces arguments to the basic types that both drivers treat alike.
func bind(args []any) []any {
	for i, arg := range args {
		if at, isTime := arg.(time.Time); isTime {
			args[i] = micros(at)
		} else if at, isTime := arg.(*time.Time); isTime {
			args[i] = micros(*at)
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
