package store

import (
	"strconv"
	"strings"
)

// conditions builds a WHERE clause out of fixed SQL, with a ? for each argument.
type conditions struct {
	terms []string
	args  []any
}

func (c *conditions) add(term string, args ...any) {
	for _, arg := range args {
		c.args = append(c.args, arg)
		term = strings.Replace(term, "?", "$"+strconv.Itoa(len(c.args)), 1)
	}
	c.terms = append(c.terms, term)
}

func (c *conditions) String() string {
	return "WHERE " + strings.Join(append([]string{"TRUE"}, c.terms...), " AND ")
}

// ordered returns the clause for one page, and adds its limit to the arguments.
func (c *conditions) ordered(by string, limit int) string {
	c.args = append(c.args, limit)
	return c.String() + " ORDER BY " + by + " LIMIT CAST($" + strconv.Itoa(len(c.args)) + " AS INTEGER)"
}

// limitTo is for limits that take few values, since each makes another statement.
func limitTo(rows int) string { return " LIMIT " + strconv.Itoa(rows) }
