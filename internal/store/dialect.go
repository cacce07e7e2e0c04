package store

import (
	"strconv"
	"strings"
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
