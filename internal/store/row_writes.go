package store

import (
	"fmt"
	"slices"
	"strings"
)

// rowWrite is a statement that a busy store runs for row after row. Its first column is the row's key, or begins that.
type rowWrite struct {
	table string
	// one takes a row's values. many, given the SQL for a set of rows, writes them all.
	one  string
	many func(rows string) string
}

func placeholders(count int) []string {
	all := make([]string, count)
	for n := range all {
		all[n] = fmt.Sprint("$", n+1)
	}
	return all
}

func splitColumns(columns string) []string {
	return strings.Fields(strings.ReplaceAll(columns, ",", " "))
}

func inserting(table, columns, onConflict string) *rowWrite {
	into := `INSERT INTO ` + table + ` (` + columns + `) `
	return &rowWrite{
		table, into + `VALUES (` + strings.Join(placeholders(len(splitColumns(columns))), ", ") + `) ` + onConflict,
		func(rows string) string { return into + `SELECT * FROM ` + rows + ` ` + onConflict },
	}
}

func updating(table, columns string) *rowWrite {
	names := splitColumns(columns)
	update := func(from string, values []string) string {
		var assignments []string
		for n, name := range names {
			assignments = append(assignments, name+" = "+values[n])
		}
		return `UPDATE ` + table + ` SET ` + strings.Join(assignments[1:], ", ") + from + ` WHERE ` + table + `.` + assignments[0]
	}
	given := splitColumns("given." + strings.Join(names, ", given."))
	return &rowWrite{
		table: table,
		one:   update("", placeholders(len(names))),
		many:  func(rows string) string { return update(` FROM `+rows+` given (`+columns+`)`, given) },
	}
}

// heldRows are those that a transaction has yet to write, where a statement costs a round trip.
type heldRows struct {
	writes []*rowWrite
	rows   map[*rowWrite][][]any
	keys   map[heldKey]bool
}

type heldKey struct {
	table string
	key   any
}

// writeRow writes a row no later than the transaction's next statement, or its end.
func (t *Tx) writeRow(write *rowWrite, values ...any) error {
	if !t.dialect.holdsRows {
		return t.exec(write.one, values...)
	}
	key := heldKey{write.table, bind(values)[0]}
	if t.held.keys[key] { // two writes to one row must keep their order
		if err := t.writeHeld(); err != nil {
			return err
		}
	}
	if t.held.rows == nil {
		t.held.rows, t.held.keys = map[*rowWrite][][]any{}, map[heldKey]bool{}
	}
	if t.held.rows[write] == nil {
		t.held.writes = append(t.held.writes, write)
	}
	t.held.rows[write] = append(t.held.rows[write], values)
	t.held.keys[key] = true
	return nil
}

// writeHeld gives PostgreSQL an array for each column.
func (t *Tx) writeHeld() error {
	held := t.held
	if held.rows == nil {
		return nil
	}
	t.held = heldRows{}
	for _, write := range held.writes {
		rows := held.rows[write]
		query, args := write.one, rows[0]
		if len(rows) > 1 {
			sets := placeholders(len(args))
			args = slices.Clone(args)
			for n := range args {
				var kind string
				kind, args[n] = arrayOf(rows, n)
				sets[n] += "::" + kind + "[]"
			}
			query = write.many(`unnest(` + strings.Join(sets, ", ") + `)`)
		}
		if err := t.conn.exec(t.ctx, query, args); err != nil {
			return err
		}
	}
	return nil
}

// arrayOf returns a column of rows that bind has been through, and its type in SQL.
func arrayOf(rows [][]any, column int) (kind string, array any) {
	switch rows[0][column].(type) {
	case int64:
		return "bigint", valuesIn[int64](rows, column)
	case bool:
		return "boolean", valuesIn[bool](rows, column)
	case []byte:
		return "bytea", valuesIn[[]byte](rows, column)
	}
	return "text", valuesIn[string](rows, column)
}

func valuesIn[T any](rows [][]any, column int) []T {
	values := make([]T, len(rows))
	for n, row := range rows {
		values[n] = row[column].(T)
	}
	return values
}
