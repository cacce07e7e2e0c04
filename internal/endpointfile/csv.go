package endpointfile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// formula matches a cell that a spreadsheet would run. It is written with one more ' before it, and read with one less.
var formula = regexp.MustCompile(`^'*[=+@-]`)

func (r *reading) readCSV(text string) {
	rows := csv.NewReader(strings.NewReader(text))
	rows.FieldsPerRecord, rows.TrimLeadingSpace = -1, true
	var fields []protoreflect.FieldDescriptor
	for !r.full() {
		row, err := rows.Read()
		if broken, failed := errors.AsType[*csv.ParseError](err); failed {
			r.fail(broken.StartLine, fmt.Errorf(`is not valid CSV (%w); part the cells with commas, put one that holds a comma or a " in quotes, and double each " in it`, broken.Err))
		}
		if err != nil {
			return
		}
		switch line, _ := rows.FieldPos(0); {
		case strings.TrimSpace(strings.Join(row, "")) == "":
		case fields == nil:
			fields, err = readHeader(row)
			if err != nil {
				r.fail(line, err)
				return
			}
		case len(row) != len(fields):
			r.fail(line, fmt.Errorf("has %d cells, and the header has %d; put a cell that holds a comma in quotes", len(row), len(fields)))
		default:
			r.addRow(line, fields, row)
		}
	}
}

// readHeader gives nil for a column with no name, which spreadsheets leave at the end.
func readHeader(row []string) ([]protoreflect.FieldDescriptor, error) {
	if strings.ContainsAny(row[0], ";\t|") {
		return nil, errors.New("does not part its columns with commas; save the file as comma-separated CSV")
	}
	fields := make([]protoreflect.FieldDescriptor, len(row))
	for n, name := range row {
		name = strings.TrimSpace(name)
		if name == "" {
			continue
		}
		field, err := column(name)
		if err != nil {
			return nil, fmt.Errorf("is read as CSV's header, since the file does not begin with {, and %w", err)
		}
		if slices.Contains(fields, field) {
			return nil, fmt.Errorf("the header has %s twice; keep one", field.Name())
		}
		fields[n] = field
	}
	return fields, nil
}

func (r *reading) addRow(line int, fields []protoreflect.FieldDescriptor, row []string) {
	given := record{}
	for n, cell := range row {
		cell = strings.TrimSpace(cell)
		if formula.MatchString(cell) {
			cell = strings.TrimPrefix(cell, "'")
		}
		switch {
		case cell == "":
		case fields[n] == nil:
			r.fail(line, fmt.Errorf("has a value in column %d, which has no name in the header; name the column, or remove it", n+1))
			return
		default:
			given[string(fields[n].Name())] = cellAsJSON(fields[n], cell)
		}
	}
	r.add(line, given)
}

// cellAsJSON falls back on a string, which a field of another kind then refuses with its own advice.
func cellAsJSON(field protoreflect.FieldDescriptor, cell string) json.RawMessage {
	text, _ := json.Marshal(cell) // a string always encodes
	switch structured := strings.ContainsAny(cell[:1], "[{") && json.Valid([]byte(cell)); {
	case structured && (field.IsList() || field.Message() != nil):
		return []byte(cell)
	case field.IsList():
		text, _ = json.Marshal(strings.FieldsFunc(cell, isSeparator))
	case field.Kind() == protoreflect.BoolKind && (strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")):
		return []byte(strings.ToLower(cell))
	}
	return text
}

func isSeparator(r rune) bool { return strings.ContainsRune(",; \t\n", r) }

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
			if formula.MatchString(row[n]) {
				row[n] = "'" + row[n]
			}
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func jsonAsCell(value json.RawMessage) string {
	var text string
	var items []string
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &items) == nil && !strings.ContainsFunc(strings.Join(items, ""), func(r rune) bool { return isSeparator(r) || r == '[' || r == '{' }):
		return strings.Join(items, " ")
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // which leaves it empty for a field that is not set
	return compact.String()
}
