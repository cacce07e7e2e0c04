package store

import (
	"strconv"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The SQL here hops through an index from one name to the next, so that 100,000 deliveries held behind a
// circuit cost one step. Only that index has the order asked for, so no planner takes another.

// queueSearch is the queries for the queues of one route.
type queueSearch struct{ prioritiesInUse, tenants, endpoints string }

var queueSearches = map[delivery.Route]queueSearch{
	delivery.ViaWorkflow:  searchOf(`direct = FALSE`),
	delivery.ViaRequest:   searchOf(`direct = TRUE`),
	delivery.ViaPromotion: promotionSearch(),
}

func searchOf(route string) queueSearch {
	firstTenant := func(priority, condition string) string {
		return `(SELECT tenant FROM deliveries WHERE stage = 'queued' AND priority = CAST(` + priority + ` AS INTEGER) AND ` + route + `
			AND tenant ` + condition + ` ORDER BY tenant, endpoint, turn_at LIMIT 1)`
	}
	return queueSearch{
		prioritiesInUse: inUse(firstTenant),
		tenants: `WITH RECURSIVE owners (owner_name) AS (
				SELECT ` + firstTenant("$1", ">= $6") + `
				UNION ALL
				SELECT ` + firstTenant("$1", "> owner_name") + ` FROM owners WHERE owner_name IS NOT NULL
			)
			SELECT owner_name FROM owners WHERE (` + readyEndpoints(route, "owner_name", "''") + ` LIMIT 1) IS NOT NULL
			LIMIT CAST($7 AS INTEGER)`,
		endpoints: readyEndpoints(route, "$9", "$6") + ` LIMIT CAST($7 AS INTEGER)`,
	}
}

func promotionSearch() queueSearch {
	firstTenant := func(priority, condition string) string {
		return `(SELECT tenant FROM deliveries WHERE hand_over_at <> 0 AND priority = CAST(` + priority + ` AS INTEGER)
			AND tenant ` + condition + ` ORDER BY tenant, hand_over_at LIMIT 1)`
	}
	const due = ` AND hand_over_at <= $2`
	return queueSearch{
		prioritiesInUse: inUse(firstTenant),
		tenants: `WITH RECURSIVE owners (owner_name) AS (
				SELECT ` + firstTenant("$1", ">= $3"+due) + `
				UNION ALL
				SELECT ` + firstTenant("$1", "> owner_name"+due) + ` FROM owners WHERE owner_name IS NOT NULL
			)
			SELECT owner_name FROM owners WHERE owner_name IS NOT NULL LIMIT CAST($4 AS INTEGER)`,
	}
}

func inUse(firstTenant func(priority, condition string) string) string {
	var columns []string
	for _, priority := range webhook.Priorities {
		columns = append(columns, firstTenant(strconv.Itoa(int(priority)), ">= ''")+` IS NOT NULL`)
	}
	return `SELECT ` + strings.Join(columns, ", ")
}

const stalledBefore = `stage IN ('starting', 'sending') AND stage = 'sending' AND request_at < `

// readyEndpoints is a tenant's endpoints, from a name on, that have a queue and seem to have room.
// It only narrows the search: the rules are asked later, under the lock.
func readyEndpoints(route, tenant, from string) string {
	first := func(condition string) string {
		return `(SELECT endpoint FROM deliveries WHERE stage = 'queued' AND priority = CAST($1 AS INTEGER) AND ` + route + `
			AND tenant = ` + tenant + ` AND endpoint ` + condition + ` ORDER BY endpoint, turn_at LIMIT 1)`
	}
	crowd, throng := strconv.Itoa(delivery.Crowd), strconv.Itoa(delivery.Throng)
	crowdedTenants := `(SELECT tenant FROM deliveries WHERE ` + stalledBefore + `$5 GROUP BY tenant HAVING count(*) >= ` + crowd + `)`
	return `WITH RECURSIVE waiting (name) AS (
			SELECT ` + first(`>= `+from) + `
			UNION ALL
			SELECT ` + first(`> waiting.name`) + ` FROM waiting WHERE name IS NOT NULL
		)
		SELECT name FROM waiting WHERE (
			SELECT CASE WHEN removed OR disabled_at <> 0 OR e.tenant <> ` + tenant + ` THEN NOT $2
				WHEN pause_reason = '' AND NOT forced AND probe_at <= $3 AND next_slot_at <= $4 AND (window_until <= $3 OR window_from > $3) THEN (
					SELECT count(*) < CASE WHEN probe_at = 0 THEN max_in_flight ELSE 1 END
						AND (count(*) FILTER (WHERE stage = 'sending' AND request_at < $5) > 0 OR failures > 0 AND CAST($8 AS INTEGER) > 0) = $2
						AND NOT ($8 >= ` + crowd + ` AND count(*) FILTER (WHERE stage = 'sending' AND request_at < $5
								AND request_at > last_success_at) > 0
							AND (failures > 0 OR $8 >= ` + throng + ` OR e.tenant IN ` + crowdedTenants + `))
					FROM deliveries WHERE stage IN ('starting', 'sending') AND endpoint = e.name)
				ELSE FALSE END
			FROM endpoints e WHERE e.name = waiting.name
		)`
}

// PrioritiesInUse says which have anything waiting on a route.
func (t *Tx) PrioritiesInUse(route delivery.Route) (used [webhook.Low + 1]bool, err error) {
	row := t.get(queueSearches[route].prioritiesInUse)
	err = row.scan(&used[webhook.Critical], &used[webhook.High], &used[webhook.Normal], &used[webhook.Low])
	return used, err
}

// StalledByTenant counts the requests that have long gone unanswered, for each tenant that has any.
func (t *Tx) StalledByTenant() ([]int, error) {
	return column[int](t.get(`SELECT count(*) FROM deliveries WHERE `+stalledBefore+`$1 GROUP BY tenant`, t.Now.Add(-delivery.StallAfter)))
}

// Ready selects queues that seem to have room, from a name on.
type Ready struct {
	Route    delivery.Route
	Priority webhook.Priority
	// Stalled selects the endpoints that are, or else those that are not. Stalls counts all stalled requests.
	Stalled bool
	Stalls  int
	From    string
	Limit   int
}

func (r Ready) args(now time.Time) []any {
	return []any{r.Priority, r.Stalled, now, now.Add(delivery.Lookahead), now.Add(-delivery.StallAfter), r.From, r.Limit, r.Stalls}
}

// ReadyTenants lists those that have such a queue, by name.
func (t *Tx) ReadyTenants(r Ready) ([]string, error) {
	query := queueSearches[r.Route].tenants
	if r.Route == delivery.ViaPromotion {
		return column[string](t.get(query, r.Priority, t.Now, r.From, r.Limit))
	}
	return column[string](t.get(query, r.args(t.Now)...))
}

// ReadyEndpoints lists those of one tenant's that do. Promotions are not kept by endpoint.
func (t *Tx) ReadyEndpoints(r Ready, tenant string) ([]string, error) {
	return column[string](t.get(queueSearches[r.Route].endpoints, append(r.args(t.Now), tenant)...))
}
