package batched

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/server/common/persistence/sql/sqlplugin"
)

// keywordSeparator is where the schema's full-text index splits a list of keywords.
const keywordSeparator = "♡"

var (
	columns   = strings.Join(sqlplugin.DbFields, ", ")
	insertRow = fmt.Sprintf(`INSERT INTO executions_visibility (%s) VALUES (%s) ON CONFLICT (namespace_id, run_id)`,
		columns, sqlplugin.BuildNamedPlaceholder(sqlplugin.DbFields...))

	insertQuery = insertRow + ` DO NOTHING`
	// Writes arrive in any order, so only a later version replaces a row.
	replaceQuery = insertRow + fmt.Sprintf(` DO UPDATE SET (%s) = (excluded.%s) WHERE _version < excluded._version`,
		columns, strings.Join(sqlplugin.DbFields, ", excluded."))
	deleteQuery = `DELETE FROM executions_visibility WHERE namespace_id = :namespace_id AND run_id = :run_id`
)

// visibilityDB holds the UI's list of workflows. Compiling a write to its table costs as much as running it, so writes
// go through prepared statements, on a connection of their own that no slow search holds up.
type visibilityDB struct {
	stockDB
	writer *writer
}

func (d *visibilityDB) InsertIntoVisibility(ctx context.Context, row *sqlplugin.VisibilityRow) (sql.Result, error) {
	return d.writer.exec(ctx, insertQuery, stored(*row))
}

func (d *visibilityDB) ReplaceIntoVisibility(ctx context.Context, row *sqlplugin.VisibilityRow) (sql.Result, error) {
	return d.writer.exec(ctx, replaceQuery, stored(*row))
}

func (d *visibilityDB) DeleteFromVisibility(ctx context.Context, filter sqlplugin.VisibilityDeleteFilter) (sql.Result, error) {
	return d.writer.exec(ctx, deleteQuery, filter)
}

func (d *visibilityDB) Close() error {
	return errors.Join(d.writer.close(), d.stockDB.Close())
}

// stored puts a row's values in the form that the stock plugin reads.
func stored(row sqlplugin.VisibilityRow) sqlplugin.VisibilityRow {
	row.StartTime = storedTime(row.StartTime)
	row.ExecutionTime = storedTime(row.ExecutionTime)
	if row.CloseTime != nil {
		row.CloseTime = new(storedTime(*row.CloseTime))
	}
	if row.SearchAttributes != nil {
		attributes := sqlplugin.VisibilitySearchAttributes{}
		for name, value := range *row.SearchAttributes {
			if keywords, ok := value.([]string); ok {
				value = strings.Join(keywords, keywordSeparator)
			}
			attributes[name] = value
		}
		row.SearchAttributes = &attributes
	}
	return row
}

func storedTime(t time.Time) time.Time {
	if t.IsZero() {
		return time.Date(1000, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return t.UTC().Truncate(time.Microsecond)
}
