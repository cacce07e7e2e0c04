package engine

import (
	"fmt"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// demand is what wants an endpoint's slots.
type demand struct {
	delivery.Demand
	tenant string
	// stalled says that a request of its has long gone unanswered.
	stalled bool
	// taken are the direct deliveries chosen to have the room.
	taken []queued
}

// selectDemands asks for each priority by itself, since for a list SQLite builds a table each time.
// It asks for a first row even where EXISTS would do, so that no planner takes an index without that order.
var selectDemands = func() string {
	var heads, due string
	for _, priority := range webhook.Priorities {
		first := func(column, where string) string {
			return fmt.Sprintf(`(SELECT w.%s FROM deliveries w WHERE w.priority = %d AND w.endpoint = e.name AND %s ORDER BY w.%[1]s LIMIT 1)`, column, int(priority), where)
		}
		for _, direct := range []string{"TRUE", "FALSE"} {
			heads += `, coalesce(` + first(`turn_at`, `w.stage = 'queued' AND w.tenant = e.tenant AND w.direct = `+direct) + `, 0)`
		}
		due += fmt.Sprintf(` WHEN %s IS NOT NULL THEN %d`, first(`due_at`, `w.stage = 'backoff' AND w.due_at <= $3`), int(priority))
	}
	return `SELECT name, e.tenant, ` + loadColumns + `, count(*) FILTER (WHERE stage = 'starting' AND direct), count(*) FILTER (WHERE stage = 'sending' AND request_at < $2) > 0,
		(SELECT 1 FROM deliveries w WHERE w.hand_over_at <> 0 AND w.endpoint = e.name ORDER BY w.hand_over_at LIMIT 1 OFFSET ` + fmt.Sprint(delivery.MaxHandOvers-1) + `) IS NOT NULL,
		CASE` + due + ` ELSE 0 END` + heads + `
		FROM endpoints e LEFT JOIN deliveries ON stage IN ('starting', 'sending') AND endpoint = name WHERE name`
}()

func (t *tx) demands(names ...string) (map[string]*demand, error) {
	demands := map[string]*demand{}
	if len(names) == 0 {
		return demands, nil
	}
	var name string
	var of demand
	columns := []any{&name, &of.tenant, &of.Starting, &of.Sending, &of.Probing, &of.StartingDirectly, &of.stalled, &of.Swamped, &of.Due}
	for _, priority := range webhook.Priorities {
		columns = append(columns, &of.Direct[priority], &of.Workflows[priority])
	}
	err := t.get(selectDemands+t.dialect.in(1)+` GROUP BY name`, jsonOf(&names), t.now.Add(-stallAfter), t.now).forEach(func() { demands[name] = new(of) }, columns...)
	return demands, err
}
