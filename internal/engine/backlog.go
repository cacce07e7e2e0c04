package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// pending spells out what lets the planners use deliveries_undelivered.
const pending = `status = 'pending' AND status <> 'delivered'`

// largeBacklog takes too long to count for a sender to be kept waiting.
const largeBacklog = 100_000

// backlogGauge estimates each tenant's pending deliveries as the last count plus what
// this process has accepted since. Counting takes too long to do for every event.
type backlogGauge struct {
	mutex sync.Mutex
	tenancy.Backlog
	total     int
	countedAt time.Time
	// meanwhile has what was accepted since the count under way began.
	meanwhile map[string]int
	// tight says that a limit is near, or has refused something, since the last count.
	tight    bool
	counting singleflight.Group
}

func (g *backlogGauge) add(taken map[string]intakeOf) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for tenant, of := range taken {
		g.Held[tenant] += of.deliveries
		g.meanwhile[tenant] += of.deliveries
		g.total += of.deliveries
	}
}

// admit judges an event's deliveries, on top of what its call has taken so far.
func (g *backlogGauge) admit(rules policy.Policy, event webhook.Event, deliveries int, taken map[string]intakeOf) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	total := g.total + deliveries
	for _, of := range taken {
		total += of.deliveries
	}
	limit := rules.LimitsOf(event.Tenant, event.ByTenant).MaxBacklog
	if total <= rules.MaxBacklog/4 && (limit == 0 || g.Held[event.Tenant]+taken[event.Tenant].deliveries+deliveries <= limit/2) {
		return nil // far from any limit, so the other tenants need no look
	}
	g.tight = true
	backlog := tenancy.Backlog{Held: maps.Clone(g.Held), Shared: g.Shared}
	for tenant, of := range taken {
		backlog.Held[tenant] += of.deliveries
	}
	return backlog.Admit(rules, event, deliveries)
}

// readmit counts a redelivery against a tenant's own limit, unless that is reached.
func (g *backlogGauge) readmit(tenant string, limit int) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.tight = g.tight || g.Held[tenant] >= limit/2; g.Held[tenant] >= limit {
		return false
	}
	g.Held[tenant]++
	g.meanwhile[tenant]++
	g.total++
	return true
}

// stale reports whether to count again, and whether to wait for that. What has ended,
// and other processes' events, show only in a count, so it is made more often near a
// limit, though never for much of the time.
func (g *backlogGauge) stale(now time.Time) (stale, wait bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	after := 100*time.Millisecond + time.Duration(g.total)*10*time.Microsecond
	if !g.tight {
		after = max(after, 10*time.Second)
	}
	return now.Sub(g.countedAt).Abs() >= after, g.total < largeBacklog
}

func (s *Engine) refreshBacklog(ctx context.Context) error {
	stale, wait := s.backlog.stale(s.now())
	if !stale {
		return nil
	}
	counted := s.backlog.counting.DoChan("", func() (any, error) {
		// Others share the count, so this sender may not cancel it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		return nil, s.read(ctx).countBacklog()
	})
	if !wait {
		return nil
	}
	select {
	case result := <-counted:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// refreshBacklogIfLimited spares a worker the count unless readmit will need it.
func (s *Engine) refreshBacklogIfLimited(ctx context.Context, of []delivery.State) error {
	rules, err := s.Policy(ctx)
	if err != nil || !slices.ContainsFunc(of, func(d delivery.State) bool { return rules.LimitsOf(d.Tenant, false).MaxBacklog != 0 }) {
		return err
	}
	return s.refreshBacklog(ctx)
}

func (t *tx) countBacklog() error {
	g := &t.backlog
	g.mutex.Lock()
	g.meanwhile = map[string]int{}
	g.mutex.Unlock()

	counted := tenancy.Backlog{Held: map[string]int{}}
	var tenant string
	var count int
	if err := cmp.Or(
		t.get(`SELECT tenant, count(*) FROM deliveries `+t.dialect.indexedBy("deliveries_undelivered")+`WHERE `+pending+` GROUP BY tenant`).
			forEach(func() { counted.Held[tenant] = count }, &tenant, &count),
		t.get(`SELECT coalesce((SELECT min(tenant) FROM endpoints WHERE NOT removed) <> (SELECT max(tenant) FROM endpoints WHERE NOT removed), FALSE)`).scan(&counted.Shared),
	); err != nil {
		return err
	}

	g.mutex.Lock()
	defer g.mutex.Unlock()
	for tenant, count := range g.meanwhile {
		counted.Held[tenant] += count
	}
	g.Backlog, g.countedAt, g.total, g.tight = counted, t.now, 0, false
	for _, count := range counted.Held {
		g.total += count
	}
	return nil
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
const leftToOwners = `(SELECT endpoint FROM incidents WHERE ` + troubledCustomers + ` AND storm_id < 0)`

// Backlog returns an entry for each priority.
func (s *Engine) Backlog(ctx context.Context, scope Scope) ([]Backlog, error) {
	backlog := make([]Backlog, len(webhook.Priorities))
	for i, priority := range webhook.Priorities {
		backlog[i].Priority = priority
	}
	where := conditions{args: []any{scope.Endpoint != ""}}
	where.add(pending)
	scope.narrow(&where)
	query := `SELECT priority, count(*), coalesce(min(round_started_at) FILTER (WHERE ($1 OR endpoint NOT IN ` + leftToOwners + `)
			AND (endpoint NOT IN (SELECT name FROM endpoints WHERE excused_until <> 0)
				OR round_started_at > (SELECT excused_until FROM endpoints WHERE name = endpoint))), 0)
		FROM deliveries ` + s.dialect.indexedBy("deliveries_undelivered") + where.String() + ` GROUP BY priority`
	var entry Backlog
	return backlog, s.read(ctx).get(query, where.args...).forEach(func() { backlog[entry.Priority-webhook.Critical] = entry }, &entry.Priority, &entry.Pending, &entry.OldestSince)
}

// OverduePriorities returns those that have a pending delivery past its own deadline. A customer's
// failing endpoint counts only where it is the whole scope.
func (s *Engine) OverduePriorities(ctx context.Context, scope Scope) ([]webhook.Priority, error) {
	t := s.read(ctx)
	where := conditions{args: []any{t.now}}
	where.add(`priority = wanted`)
	if scope.narrow(&where); scope.Endpoint == "" {
		where.add(`endpoint NOT IN ` + leftToOwners)
	}
	// A failure breaches too, so a redelivery may be in breach and still within its deadline.
	// That is asked in a subquery, or SQLite would fetch the row of every delivery that ever breached.
	return column[webhook.Priority](t.get(`SELECT wanted FROM (SELECT 1 AS wanted UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4) priorities
		WHERE EXISTS (SELECT 1 FROM deliveries late `+t.dialect.indexedBy("deliveries_breached")+where.String()+` AND sla = 'breached' AND status = 'pending'
				AND (SELECT deadline_at FROM deliveries WHERE id = late.id) < $1)
			OR EXISTS (SELECT 1 FROM deliveries `+t.dialect.indexedBy("deliveries_on_the_clock")+where.String()+` AND sla = 'open' AND deadline_at < $1
				AND round_started_at > (SELECT excused_until FROM endpoints WHERE name = endpoint))`, where.args...))
}
