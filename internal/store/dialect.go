package store

import (
	"fmt"
	"strconv"
	"strings"
)

// dialect holds the few words and figures that differ between the databases.
type dialect struct {
	// forUpdate locks the selected rows. SQLite has one writer, and needs nothing.
	forUpdate string
	// forShare keeps others from changing them.
	forShare string
	// joinInOrder walks the table on its left, where the planner has no statistics to go by.
	joinInOrder string
	// lookUp is the format of a join in which each row on the left looks up a table's by a condition, whatever the statistics say.
	lookUp string
	// skipLocked is forUpdate, but passes over the rows that another holds.
	skipLocked string
	// claimName reports whether this transaction is the only one to ask for a name, the first parameter.
	claimName string
	// clock asks the database's time, where several machines may share it.
	clock string
	// listOf turns a parameter that holds a JSON array of strings into a set.
	listOf string
	// elementsOf turns the first parameter, a JSON array, into a table with the column value.
	elementsOf string
	// oneOf is membership of a subquery's rows, written so that each is looked up
	// and the planner cannot make a join of it.
	oneOf string
	// indexedBy names the index to use, where the planner has no statistics to go by.
	indexedBy func(index string) string
	// holdsRows is true where a statement costs a round trip, so that rows are best written together.
	holdsRows   bool
	totalShards int
}

// in returns the SQL for membership of the list in the nth parameter.
func (d dialect) in(n int) string {
	return d.among(strings.Replace(d.listOf, "?", "$"+strconv.Itoa(n), 1))
}

func (d dialect) among(subquery string) string { return strings.Replace(d.oneOf, "?", subquery, 1) }

func (d dialect) eachWith(table, condition string) string {
	return fmt.Sprintf(d.lookUp, table, condition)
}

// limit is by the nth parameter. Without the cast, SQLite would plan the query again for each value.
func (dialect) limit(n int) string { return " LIMIT CAST($" + strconv.Itoa(n) + " AS INTEGER)" }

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
	return c.String() + " ORDER BY " + by + dialect{}.limit(len(c.args))
}

// limitTo is for limits that take few values, since each makes another statement.
func limitTo(rows int) string { return " LIMIT " + strconv.Itoa(rows) }
