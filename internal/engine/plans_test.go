package engine_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// SQLite keeps no statistics here, so a plan is the same at any size.
func TestSQLitePlansNeverWalkTheLog(t *testing.T) {
	w := newWorld(t, sqliteBackend)
	w.prepareToFill()
	w.fill(10, 10)
	w.workOnce()
	var (
		large = regexp.MustCompile(`^(SCAN|SEARCH) (deliveries|events|attempts)\b`)
		cheap = regexp.MustCompile(`^SEARCH .*(PRIMARY KEY \((id|delivery_id)=|autoindex_events_1 \(id=|deliveries_queued \(priority=|` +
			`deliveries_(busy|backing_off|backing_off_at|on_the_clock|overdue|undelivered|to_hand_over|to_hand_over_at|in_order|unpassed|untold) )|` +
			// A forecast reads the queues whole, and rests in proportion.
			`^SCAN .* deliveries_(busy|queued|in_order)$`)
	)
	db, checked := w.raw(), 0
	for _, query := range w.engine().PreparedStatements() {
		rows := must(db.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+query, slices.Repeat([]any{nil}, 40)...))
		for rows.Next() {
			var step string
			require.NoError(t, rows.Scan(new(int), new(int), new(int), &step))
			if large.MatchString(step) {
				checked++
				assert.Regexp(t, cheap, step, query)
			}
		}
		require.NoError(t, rows.Err())
	}
	require.Greater(t, checked, 20)
}
