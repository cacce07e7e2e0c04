package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// pending spells out what lets the planners use deliveries_undelivered.
const pending = `status = 'pending' AND status <> 'delivered'`

func (t *Tx) undelivered() string {
	return `deliveries ` + t.dialect.indexedBy("deliveries_undelivered")
}

// CountPending counts all that are.
func (t *Tx) CountPending() (int, error) {
	return t.count(`SELECT count(*) FROM deliveries WHERE ` + pending)
}

// PendingByTenant counts each one's.
func (t *Tx) PendingByTenant() (map[string]int, error) {
	counts := map[string]int{}
	var tenant string
	var count int
	rows := t.get(`SELECT tenant, count(*) FROM ` + t.undelivered() + `WHERE ` + pending + ` GROUP BY tenant`)
	err := rows.forEach(func() { counts[tenant] = count }, &tenant, &count)
	return counts, err
}

// Pending counts one tenant's deliveries to one endpoint.
type Pending struct {
	Endpoint, Tenant string
	Count            int
}

// PendingAt counts those to some endpoints, in order.
func (t *Tx) PendingAt(endpoints []string) ([]Pending, error) {
	rows := t.get(`SELECT endpoint, tenant, count(*) FROM `+t.undelivered()+`
		WHERE `+pending+` AND endpoint`+t.dialect.in(1)+` GROUP BY endpoint, tenant ORDER BY endpoint, tenant`, jsonOf(&endpoints))
	return all(rows, func(p *Pending) []any { return []any{&p.Endpoint, &p.Tenant, &p.Count} })
}

// Backlog is the pending deliveries of one priority.
type Backlog struct {
	Priority webhook.Priority
	Pending  int
	// OldestSince is when the longest wait began, or zero. A wait that has been excused, or is
	// for a customer's failing endpoint, does not count, or it would set off Prometheus's pages.
	OldestSince time.Time
}

// leftToOwners are the endpoints whose trouble only the digest tells.
const leftToOwners = `(SELECT endpoint FROM incidents WHERE ` + troubledCustomers + ` AND ` + inDigest + `)`

// Backlog returns an entry for each priority.
func (t *Tx) Backlog(scope Scope) ([]Backlog, error) {
	backlog := make([]Backlog, len(webhook.Priorities))
	for i, priority := range webhook.Priorities {
		backlog[i].Priority = priority
	}
	where := conditions{args: []any{scope.Endpoint != ""}}
	where.add(pending)
	scope.narrow(&where)
	rows := t.get(`SELECT priority, count(*), coalesce(min(round_started_at) FILTER (WHERE ($1 OR endpoint NOT IN `+leftToOwners+`)
			AND (endpoint NOT IN (SELECT name FROM endpoints WHERE excused_until <> 0)
				OR round_started_at > (SELECT excused_until FROM endpoints WHERE name = endpoint))), 0)
		FROM `+t.undelivered()+where.String()+` GROUP BY priority`, where.args...)
	var entry Backlog
	err := rows.forEach(func() { backlog[entry.Priority-webhook.Critical] = entry }, &entry.Priority, &entry.Pending, &entry.OldestSince)
	return backlog, err
}

// OverduePriorities returns those that have a pending delivery past its own deadline. A customer's
// failing endpoint counts only where it is the whole scope.
func (t *Tx) OverduePriorities(scope Scope) ([]webhook.Priority, error) {
	where := conditions{args: []any{t.Now}}
	where.add(`priority = wanted`)
	scope.narrow(&where)
	if scope.Endpoint == "" {
		where.add(`endpoint NOT IN ` + leftToOwners)
	}
	// A failure breaches too, so a redelivery may be in breach and still within its deadline.
	// That is asked in a subquery, or SQLite would fetch the row of every delivery that ever breached.
	breached := `SELECT 1 FROM deliveries late ` + t.dialect.indexedBy("deliveries_breached") + where.String() + `
		AND sla = 'breached' AND status = 'pending' AND (SELECT deadline_at FROM deliveries WHERE id = late.id) < $1`
	unmarked := `SELECT 1 FROM deliveries ` + t.dialect.indexedBy("deliveries_on_the_clock") + where.String() + `
		AND sla = 'open' AND deadline_at < $1 AND round_started_at > (SELECT excused_until FROM endpoints WHERE name = endpoint)`
	return column[webhook.Priority](t.get(`SELECT wanted
		FROM (SELECT 1 AS wanted UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4) priorities
		WHERE EXISTS (`+breached+`) OR EXISTS (`+unmarked+`)`, where.args...))
}
