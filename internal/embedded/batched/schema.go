package batched

import (
	"regexp"
	"strings"
)

var (
	// index matches the creation of an index, and captures the column that it is for.
	index = regexp.MustCompile(`(CREATE INDEX by_\w+\s+ON executions_visibility \(namespace_id, (\w+),[^;]*);`)
	// textEntry matches a trigger's change to the full-text index, and captures its values and its row, OLD or NEW.
	textEntry = regexp.MustCompile(`(INSERT INTO executions_visibility_fts_text \([^)]*\)) VALUES \(([^)]*?(OLD|NEW)\.rowid[^)]*)\);`)
)

// SparseVisibility rewrites Temporal's visibility schema so that a row enters only the indexes for which it has a value. The stock
// schema enters each row in some sixty, nearly all for search attributes that it does not have. Every query keeps its
// answer, and only a search for an attribute's absence loses its index.
func SparseVisibility(schema string) string {
	schema = index.ReplaceAllStringFunc(schema, func(statement string) string {
		// Every list in the UI asks for the rows that have no division.
		if strings.Contains(statement, "TemporalNamespaceDivision") {
			return statement
		}
		return index.ReplaceAllString(statement, "$1 WHERE $2 IS NOT NULL;")
	})
	return textEntry.ReplaceAllString(schema, "$1 SELECT $2 WHERE COALESCE($3.Text01, $3.Text02, $3.Text03) IS NOT NULL;")
}
