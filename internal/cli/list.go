package cli

import (
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"
)

const maxPageSize = 1000

// paging is embedded in each command that lists what comes in pages.
type paging struct {
	Limit     int    `default:"50" help:"The most rows to print."`
	All       bool   `help:"Print every row."`
	PageToken string `placeholder:"TOKEN" help:"Go on from where an earlier listing stopped."`
}

func (p *paging) Validate() error {
	if p.Limit < 1 {
		return errors.New("--limit must be 1 or more; use --all for no limit")
	}
	return nil
}

// listing is how a kind of thing is set in a table.
type listing[T any] struct {
	// columns are the headings, with spaces between.
	columns string
	row     func(T) []string
	// below, if set, gives further lines for an item's last column.
	below func(T) []string
	// none stands in for an empty table.
	none string
}

func (l listing[T]) rows(items []T) [][]string {
	rows := [][]string{strings.Fields(l.columns)}
	for _, item := range items {
		row := l.row(item)
		for i := range row {
			row[i] = cell(row[i])
		}
		rows = append(rows, row)
		rows = append(rows, l.rowsBelow(item, len(row))...)
	}
	return rows
}

func (l listing[T]) rowsBelow(item T, columns int) (rows [][]string) {
	if l.below == nil {
		return nil
	}
	for _, line := range l.below(item) {
		rows = append(rows, append(make([]string, columns-1), "  "+line))
	}
	return rows
}

func (l listing[T]) print(con *console, items []T) {
	if len(items) == 0 {
		con.printf("%s", l.none)
	} else {
		con.table("", l.rows(items))
	}
}

type page interface {
	proto.Message
	GetNextPageToken() string
}

// printPages prints each page as it comes, so that a log of any length fits in memory.
func (l listing[T]) printPages(c *client, want paging, fetch func(size int32, token string) (page, []T, error)) error {
	for printed, token := 0, want.PageToken; ; {
		size := maxPageSize
		if !want.All {
			size = min(size, want.Limit-printed)
		}
		response, items, err := fetch(int32(size), token)
		if err != nil {
			return err
		}
		if printed == 0 {
			c.show(response, func() { l.print(c.console, items) })
		} else {
			c.show(response, func() { c.table("", l.rows(items)[1:]) })
		}
		printed += len(items)
		token = response.GetNextPageToken()
		if token == "" || c.writeErr != nil {
			return nil
		}
		if !want.All && printed >= want.Limit {
			if !c.json {
				c.notef("There are more: add --all, or go on with --page-token=%s", shellQuote(token))
			}
			return nil
		}
	}
}
