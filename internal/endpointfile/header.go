package endpointfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/hookgov/hookgov/internal/weburl"
)

const (
	separators = ",;\t|"
	// maxTitleLines is how far down the header is looked for.
	maxTitleLines = 20
)

// table is a CSV file from its header on.
type table struct {
	text      string
	separator rune
	// title has the lines above the header.
	title []string
}

func rowsOf(text string, separator rune) *csv.Reader {
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma = separator
	rows.FieldsPerRecord = -1
	rows.TrimLeadingSpace = separator != '\t' // or it would swallow an empty cell
	return rows
}

// cellsOf is only for a look at a line, which need not be sound.
func cellsOf(line string, separator rune) []string {
	rows := rowsOf(line, separator)
	rows.LazyQuotes = true
	cells, _ := rows.Read()
	return slices.DeleteFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) == "" })
}

// findTable takes for the header the line, and the separator, that give the most names of columns. A line with a URL is an endpoint's.
func findTable(text string) (found table, ok bool) {
	lines := strings.SplitAfterN(text, "\n", maxTitleLines+1)
	most, offset := 0, 0
	for n, line := range lines[:min(len(lines), maxTitleLines)] {
		for _, separator := range separators {
			cells := cellsOf(line, separator)
			if slices.ContainsFunc(cells, isURL) {
				continue
			}
			known := slices.DeleteFunc(cells, func(cell string) bool { return column(cell) == nil })
			if len(known) > most {
				most, found = len(known), table{text: text[offset:], separator: separator, title: lines[:n]}
			}
		}
		offset += len(line)
	}
	return found, most > 0
}

func isURL(cell string) bool { return weburl.ParseHTTP(strings.TrimSpace(cell)) != nil }

// passTitle refuses an endpoint there, as when the header was sorted with the rows.
func (r *reading) passTitle(t table) {
	for n, line := range t.title {
		if len(cellsOf(line, t.separator)) >= 3 && strings.Contains(line, "://") {
			r.fail(n+1, fmt.Errorf("looks like an endpoint, and is above the header on line %d; move the header to the top", len(t.title)+1))
		}
	}
	if strings.TrimSpace(strings.Join(t.title, "")) != "" {
		r.notef("Ignoring what is above the header, which is on line %d.", len(t.title)+1)
	}
}

// header has nil for a column that is ignored.
type header struct {
	fields []protoreflect.FieldDescriptor
	// named is how many there are before those with no name, which spreadsheets leave at the end.
	named int
}

func (r *reading) readHeader(row []string) (header, error) {
	h := header{fields: make([]protoreflect.FieldDescriptor, len(row))}
	for n, name := range row {
		field := column(name)
		if field != nil && slices.Contains(h.fields, field) {
			return h, fmt.Errorf("the header has %s twice; keep one", field.Name())
		}
		h.fields[n] = field
		if strings.TrimSpace(name) != "" {
			h.named = n + 1
		}
	}
	var misses []string
	for n, name := range row[:h.named] {
		if h.fields[n] != nil {
			continue
		}
		name = strings.TrimSpace(name)
		switch meant := nearMiss(name, h.fields); {
		case name == "":
			r.notef("Ignoring column %d, which has no name.", n+1)
		case meant != "" && mayBeSecret(name):
			misses = append(misses, fmt.Sprintf("column %d for %s", n+1, meant))
		case meant != "":
			misses = append(misses, fmt.Sprintf("%q for %s", name, meant))
		case mayBeSecret(name):
			r.notef("Ignoring column %d, which is no setting of an endpoint.", n+1)
		default:
			r.notef("Ignoring the column %q, which is no setting of an endpoint.", name)
		}
	}
	if len(misses) > 0 {
		return h, errors.New("the header may have " + strings.Join(misses, ", and ") + "; give such a column that name and its form, or remove it")
	}
	return h, nil
}
