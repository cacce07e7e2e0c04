package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// checkLimits refuses an event that its tenant's limits, or the backlog, have no room for.
func (in *intake) checkLimits(event webhook.Event, deliveries int) error {
	limits := in.live.TenantLimits.Of(event.Tenant)
	if err := tenancy.CheckPriority(event, limits.MaxPriority); err != nil {
		return err
	}
	// charge has the last word, but a refusal before any write costs the others nothing.
	if limits.RateLimit > 0 && in.taken[event.Tenant].events == 0 {
		debt, err := in.db.Debt(event.Tenant)
		if err != nil {
			return err
		}
		if _, err := tenancy.CheckRate(event.Tenant, limits.RateLimit, debt.Events, in.now.Sub(debt.At)); err != nil {
			return err
		}
	}
	if deliveries == 0 {
		return nil
	}
	return in.backlog.admit(in.live, event, deliveries, in.taken)
}

// charge counts what the call took against each tenant's rate limit and backlog.
func (in *intake) charge() error {
	for _, tenant := range slices.Sorted(maps.Keys(in.taken)) {
		rate := in.live.TenantLimits.Of(tenant).RateLimit
		if rate == 0 {
			continue
		}
		debt, err := in.db.LockTenant(tenant)
		if err != nil {
			return err
		}
		owed, err := tenancy.CheckRate(tenant, rate, debt.Events, in.now.Sub(debt.At))
		if err != nil {
			return err
		}
		if err := in.db.SaveDebt(tenant, owed+float64(in.taken[tenant].events)); err != nil {
			return err
		}
	}
	in.backlog.add(in.taken)
	return nil
}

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
		g.hold(tenant, of.deliveries)
	}
}

func (g *backlogGauge) hold(tenant string, deliveries int) {
	g.Held[tenant] += deliveries
	g.meanwhile[tenant] += deliveries
	g.total += deliveries
}

// admit judges an event's deliveries, on top of what its call has taken so far.
func (g *backlogGauge) admit(live policy.Policy, event webhook.Event, deliveries int, taken map[string]intakeOf) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	total := g.total + deliveries
	for _, of := range taken {
		total += of.deliveries
	}
	own := g.Held[event.Tenant] + taken[event.Tenant].deliveries + deliveries
	limit := live.LimitsOf(event.Tenant, event.ByTenant).MaxBacklog
	if total <= live.MaxBacklog/4 && (limit == 0 || own <= limit/2) {
		return nil // far from any limit, so the other tenants need no look
	}
	g.tight = true
	backlog := tenancy.Backlog{Held: maps.Clone(g.Held), Shared: g.Shared}
	for tenant, of := range taken {
		backlog.Held[tenant] += of.deliveries
	}
	return backlog.Admit(live, event, deliveries)
}

// readmit counts a redelivery against a tenant's own limit, unless that is reached.
func (g *backlogGauge) readmit(tenant string, limit int) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.tight = g.tight || g.Held[tenant] >= limit/2
	if g.Held[tenant] >= limit {
		return false
	}
	g.hold(tenant, 1)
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

func (g *backlogGauge) beginCount() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.meanwhile = map[string]int{}
}

func (g *backlogGauge) endCount(counted tenancy.Backlog, began time.Time) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for tenant, count := range g.meanwhile {
		counted.Held[tenant] += count
	}
	g.Backlog = counted
	g.countedAt = began
	g.tight = false
	g.total = 0
	for _, count := range counted.Held {
		g.total += count
	}
}

func (eng *Engine) refreshBacklog(ctx context.Context) error {
	stale, wait := eng.backlog.stale(eng.store.Now())
	if !stale {
		return nil
	}
	counted := eng.backlog.counting.DoChan("", func() (any, error) {
		// Others share the count, so this sender may not cancel it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		return nil, eng.read(ctx).countBacklog()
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

func (t *tx) countBacklog() error {
	t.backlog.beginCount()
	held, err := t.db.PendingByTenant()
	if err != nil {
		return err
	}
	several, err := t.db.SeveralTenants()
	if err != nil {
		return err
	}
	t.backlog.endCount(tenancy.Backlog{Held: held, Shared: several}, t.now)
	return nil
}
