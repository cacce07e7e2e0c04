package endpointfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

func (r *reading) readCSV(text string) {
	t, found := findTable(text)
	if !found {
		r.fail(1, errors.New("the file does not begin with {, so it is read as CSV, and has no header row; give it one such as name,url,secret"))
		return
	}
	r.passTitle(t)
	rows := rowsOf(t.text, t.separator)
	var h header
	for !r.full() {
		row, err := rows.Read()
		if broken, failed := errors.AsType[*csv.ParseError](err); failed {
			r.fail(len(t.title)+broken.StartLine,
				fmt.Errorf(`is not valid CSV (%w); put a cell that holds a %q or a " in quotes, and double each " in it`, broken.Err, t.separator))
		}
		if err != nil {
			return
		}
		line, _ := rows.FieldPos(0)
		line += len(t.title)
		switch {
		case isBlank(row):
		case h.fields == nil:
			h, err = r.readHeader(row)
			if err != nil {
				r.fail(line, err)
				return
			}
		default:
			given, err := h.recordOf(row, t.separator)
			if err != nil {
				r.fail(line, err)
				continue
			}
			r.add(line, given)
		}
	}
}

func isBlank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

func (h header) recordOf(row []string, separator rune) (record, error) {
	if len(row) != len(h.fields) {
		return nil, fmt.Errorf("has %d cells, and the header has %d; put a cell that holds a %q in quotes", len(row), len(h.fields), separator)
	}
	if !isBlank(row[h.named:]) { // which a stray separator may have pushed there
		return nil, fmt.Errorf("has a value after column %d, the last with a name in the header; name its column, or remove it", h.named)
	}
	given := record{}
	for n, field := range h.fields {
		cell := strings.TrimSpace(row[n])
		if field == nil || cell == "" {
			continue
		}
		if err := checkCell(field, cell, separator); err != nil {
			return nil, fmt.Errorf("%s: %w", field.Name(), err)
		}
		given[string(field.Name())] = cellAsJSON(field, cell)
	}
	return given, nil
}

// WriteCSV writes what Read takes, with every column.
func WriteCSV(w io.Writer, endpoints []*v1.PortableEndpoint) error {
	rows := [][]string{columns}
	for _, portable := range endpoints {
		fields, err := recordOf(portable)
		if err != nil {
			return err
		}
		row := make([]string, len(columns))
		for n, name := range columns {
			row[n] = jsonAsCell(fields[name])
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
