package engine

import (
	"slices"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// stallAfter is how long a request goes unanswered before its endpoint counts as stalled.
	// While any is, so does one whose last request failed, or time-outs would clear them all.
	stallAfter = time.Second
	// crowd is how many stalled requests there may be before an endpoint that has one, and
	// no success since, gets no more. Each costs renewals now and a retry later, and
	// thousands would leave nothing for the healthy. An endpoint that has not failed may
	// only be slow, so for that one just its own tenant's requests count.
	crowd = 128
	// throng holds back even that one. A tenant adds at most a crowd to it, so none can bring it about.
	throng = 3 * crowd
)

// The SQL here hops through deliveries_queued from one name to the next, so that
// 100,000 deliveries held behind a circuit cost one step. Only that index has the
// order asked for, so no planner takes another.

// queueSearch is the queries for one kind of queue.
type queueSearch struct{ linesInUse, tenantsInLine, endpointsInLine string }

var workflowQueues, directQueues = searchOf(`direct = FALSE`), searchOf(`direct = TRUE`)

func firstTenant(kind, priority, condition string) string {
	return `(SELECT tenant FROM deliveries WHERE stage = 'queued' AND priority = CAST(` + priority + ` AS INTEGER) AND ` + kind + `
		AND tenant ` + condition + ` ORDER BY tenant, endpoint, turn_at LIMIT 1)`
}

var crowdedTenants = `(SELECT tenant FROM deliveries WHERE ` + stalledBefore + `$5 GROUP BY tenant HAVING count(*) >= ` + strconv.Itoa(crowd) + `)`

const stalledBefore = `stage IN ('starting', 'sending') AND stage = 'sending' AND request_at < `

// readyEndpoints is a tenant's endpoints, from a name on, that are in a line and seem to have room.
// It only narrows the search: a claim asks Endpoint.Room, under the lock.
func readyEndpoints(kind, tenant, from string) string {
	first := func(condition string) string {
		return `(SELECT endpoint FROM deliveries WHERE stage = 'queued' AND priority = CAST($1 AS INTEGER) AND ` + kind + ` AND tenant = ` + tenant + `
			AND endpoint ` + condition + ` ORDER BY endpoint, turn_at LIMIT 1)`
	}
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
						AND NOT ($8 >= ` + strconv.Itoa(crowd) + ` AND count(*) FILTER (WHERE stage = 'sending' AND request_at < $5 AND request_at > last_success_at) > 0
							AND (failures > 0 OR $8 >= ` + strconv.Itoa(throng) + ` OR e.tenant IN ` + crowdedTenants + `))
					FROM deliveries WHERE stage IN ('starting', 'sending') AND endpoint = e.name)
				ELSE FALSE END
			FROM endpoints e WHERE e.name = waiting.name
		)`
}

func searchOf(kind string) queueSearch {
	inUse := func(priority string) string { return firstTenant(kind, priority, ">= ''") + ` IS NOT NULL` }
	return queueSearch{
		linesInUse: `SELECT ` + inUse("1") + `, ` + inUse("2") + `, ` + inUse("3") + `, ` + inUse("4"),
		tenantsInLine: `WITH RECURSIVE owners (owner_name) AS (
				SELECT ` + firstTenant(kind, "$1", ">= $6") + `
				UNION ALL
				SELECT ` + firstTenant(kind, "$1", "> owner_name") + ` FROM owners WHERE owner_name IS NOT NULL
			)
			SELECT owner_name FROM owners WHERE (` + readyEndpoints(kind, "owner_name", "''") + ` LIMIT 1) IS NOT NULL LIMIT CAST($7 AS INTEGER)`,
		endpointsInLine: readyEndpoints(kind, "$9", "$6") + ` LIMIT CAST($7 AS INTEGER)`,
	}
}

// readyQueues finds enough of those whose turns come next to fill the limit. Those
// below the lowest priority matter too, as another tenant's deliveries that wait.
func (t *tx) readyQueues(search queueSearch, lowest webhook.Priority, limit int, turns *tenancy.Turns) (ready []tenancy.Queue, err error) {
	var waiting [webhook.Low + 1]bool
	if err := t.get(search.linesInUse).scan(&waiting[webhook.Critical], &waiting[webhook.High], &waiting[webhook.Normal], &waiting[webhook.Low]); err != nil ||
		limit <= 0 || !slices.Contains(waiting[:lowest+1], true) {
		return nil, err
	}
	var stalls int
	byTenant, err := column[int](t.get(`SELECT count(*) FROM deliveries WHERE `+stalledBefore+`$1 GROUP BY tenant`, t.now.Add(-stallAfter)))
	for _, count := range byTenant {
		stalls += min(count, crowd)
	}
	for _, priority := range webhook.Priorities {
		if priority > lowest && len(ready) == 0 {
			break
		}
		for _, stalled := range []bool{false, true} {
			if err == nil && waiting[priority] && (!stalled || stalls > 0) {
				ready, err = t.appendReady(ready, search, tenancy.Line{Priority: priority, Stalled: stalled}, stalls, limit, turns)
			}
		}
	}
	return ready, err
}

func (t *tx) appendReady(ready []tenancy.Queue, search queueSearch, line tenancy.Line, stalls, limit int, turns *tenancy.Turns) ([]tenancy.Queue, error) {
	// inTurn reads names from one on, and then those before it.
	inTurn := func(query, from string, limit int, tenant ...any) ([]string, error) {
		read := func(from string, limit int) ([]string, error) {
			return column[string](t.get(query, append([]any{line.Priority, line.Stalled, t.now, t.now.Add(delivery.Lookahead), t.now.Add(-stallAfter), from, limit, stalls}, tenant...)...))
		}
		names, err := read(from, limit)
		if err != nil || len(names) == limit || from == "" {
			return names, err
		}
		wrapped, err := read("", limit-len(names))
		return append(names, slices.DeleteFunc(wrapped, func(name string) bool { return name >= from })...), err
	}
	// Two at least, or the tenant that must yield could hide the one that waits.
	tenants, err := inTurn(search.tenantsInLine, turns.NextTenant(line), max(limit, 2))
	for i := 0; err == nil && i < len(tenants); i++ {
		var endpoints []string
		endpoints, err = inTurn(search.endpointsInLine, turns.NextEndpoint(line, tenants[i]), max(1, limit+1-len(tenants)), tenants[i])
		for _, endpoint := range endpoints {
			ready = append(ready, tenancy.Queue{Line: line, Tenant: tenants[i], Endpoint: endpoint})
		}
	}
	return ready, err
}
