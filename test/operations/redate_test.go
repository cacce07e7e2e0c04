package operations

import (
	"database/sql"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
)

const day = 24 * time.Hour

// redating moves every time in an archived data folder by whole days, so that the folder is one or two days
// old on any clock. Otherwise its timers would not fire on an early clock, and its deliveries would have
// expired on a late one. Each value keeps its form and its length, so the folder is still the release's.
type redating struct {
	madeAt time.Time
	by     time.Duration
	// storedIDs are those of the store's events and deliveries, as the release wrote them.
	storedIDs []string
	// ids moves the store's IDs, which begin with their time. Temporal's own look the same, and must stay.
	ids *strings.Replacer
}

var (
	writtenDate  = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:`)
	writtenCount = regexp.MustCompile(`\b\d{16}\b`)
)

func newRedating(t *testing.T, folder string, madeAt time.Time) redating {
	r := redating{madeAt: madeAt, by: time.Since(madeAt).Truncate(day) - day}
	if madeAt.After(time.Now()) {
		r.by -= day // Truncate rounds toward zero
	}
	db := openSQLite(t, filepath.Join(folder, "hookgov.db"))
	defer func() { require.NoError(t, db.Close()) }()
	r.storedIDs = column[string](t, db, `SELECT id FROM events UNION SELECT id FROM deliveries`)
	var pairs []string
	for _, id := range r.storedIDs {
		milliseconds, err := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
		require.NoError(t, err)
		moved := fmt.Sprintf("%012x", milliseconds+r.by.Milliseconds())
		pairs = append(pairs, id, moved[:8]+"-"+moved[8:]+id[13:])
	}
	r.ids = strings.NewReplacer(pairs...)
	return r
}

// isTime tells the folder's times from its other numbers. The longest timer is a retention of ten years.
func (r redating) isTime(at time.Time) bool {
	return at.After(r.madeAt.AddDate(0, -1, 0)) && at.Before(r.madeAt.AddDate(11, 0, 0))
}

// number moves a count of microseconds since 1970.
func (r redating) number(n int64) int64 {
	if !r.isTime(time.UnixMicro(n)) {
		return n
	}
	return n + r.by.Microseconds()
}

// text moves the dates, IDs and counts of microseconds in JSON, SQL or any other text.
func (r redating) text(text string) string {
	text = writtenDate.ReplaceAllStringFunc(text, func(found string) string {
		date, err := time.Parse(time.DateOnly, found[:len(time.DateOnly)])
		if err != nil || !r.isTime(date) {
			return found
		}
		return date.Add(r.by).Format(time.DateOnly) + found[len(time.DateOnly):]
	})
	text = writtenCount.ReplaceAllStringFunc(text, func(found string) string {
		n, _ := strconv.ParseInt(found, 10, 64) // 16 digits always fit
		return fmt.Sprintf("%016d", r.number(n))
	})
	return r.ids.Replace(text)
}

// protobuf also moves each Timestamp in a message. One has a length, and then its seconds as field 1.
func (r redating) protobuf(message []byte) []byte {
	const secondsTag, secondsSize, longest = 0x08, 5, 12
	message = []byte(r.text(string(message)))
	for i := 1; i < len(message); i++ {
		if message[i] != secondsTag || message[i-1] <= secondsSize || message[i-1] > longest {
			continue
		}
		seconds, size := binary.Uvarint(message[i+1:])
		at := time.Unix(int64(seconds), 0)
		if size == secondsSize && r.isTime(at) {
			binary.PutUvarint(message[i+1:], uint64(at.Add(r.by).Unix()))
		}
	}
	return message
}

// folder moves the store and Temporal's timers and histories. The UI's index decides nothing, and is left alone.
func (r redating) folder(t *testing.T, folder string) {
	sealedOrPayload := func(blob []byte) []byte { return blob }
	r.database(t, filepath.Join(folder, "hookgov.db"), sealedOrPayload)
	r.database(t, filepath.Join(folder, "temporal.db"), r.protobuf)
}

// database moves the times in every table of a SQLite file. It needs to know nothing of the schema.
func (r redating) database(t *testing.T, path string, blob func([]byte) []byte) {
	db := openSQLite(t, path)
	defer func() { require.NoError(t, db.Close()) }()
	for _, table := range column[string](t, db, `SELECT name FROM sqlite_schema WHERE type = 'table'`) {
		for _, name := range column[string](t, db, `SELECT name FROM pragma_table_info(?)`, table) {
			// The + keeps the driver from parsing the text of a TIMESTAMP column.
			values := fmt.Sprintf(`SELECT DISTINCT +%q FROM %q ORDER BY 1 %s`, name, table, r.order())
			for _, old := range column[any](t, db, values) {
				moved := r.value(old, blob)
				if assert.ObjectsAreEqual(old, moved) {
					continue
				}
				update := fmt.Sprintf(`UPDATE %q SET %[2]q = ? WHERE %[2]q = ?`, table, name)
				_, err := db.ExecContext(t.Context(), update, moved, old)
				require.NoError(t, err, "%s.%s", table, name)
			}
		}
	}
}

// order is the one in which no value is moved onto another that has yet to move, and so moved twice.
func (r redating) order() string {
	if r.by > 0 {
		return "DESC"
	}
	return "ASC"
}

func (r redating) value(old any, blob func([]byte) []byte) any {
	switch old := old.(type) {
	case int64:
		return r.number(old)
	case string:
		return r.text(old)
	case []byte:
		return blob(old)
	}
	return old
}

func openSQLite(t *testing.T, path string) *sql.DB {
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(off)")
	require.NoError(t, err)
	return db
}

func column[T any](t *testing.T, db *sql.DB, query string, args ...any) (values []T) {
	rows, err := db.QueryContext(t.Context(), query, args...)
	require.NoError(t, err)
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var value T
		require.NoError(t, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(t, rows.Err())
	return values
}
