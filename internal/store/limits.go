package store

import (
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// rateBurst is how far ahead of its rate limit a tenant may be and still be heard.
// A batch is taken whole, and the tenant then waits until the rate has paid for it.
const rateBurst = time.Second

// checkLimits refuses an event that its tenant's limits, or the backlog, have no room for.
func (in *intake) checkLimits(event webhook.Event, deliveries int) error {
	limits, soFar := in.rules.TenantLimits.Of(event.Tenant), in.taken[event.Tenant]
	if event.Priority < limits.MaxPriority {
		return webhook.Reject(webhook.NotPermitted, "priority", "the tenant %q may send up to %s priority, not %s; lower it, or have an operator raise tenant_limits.max_priority",
			event.Tenant, limits.MaxPriority, event.Priority)
	}
	// charge has the last word, but a refusal before any write costs the others nothing.
	if limits.RateLimit > 0 && soFar.events == 0 {
		if err := in.refuseIfAhead(event.Tenant); err != nil {
			return err
		}
	}
	if deliveries == 0 {
		return nil
	}
	return in.backlog.admit(in.rules, event, deliveries, in.taken)
}

func (in *intake) refuseIfAhead(tenant string) error {
	paidUntil, err := column[time.Time](in.get(`SELECT paid_until FROM tenants WHERE name = $1 AND paid_until >= $2`, tenant, in.now.Add(rateBurst)))
	if err != nil || len(paidUntil) == 0 {
		return err
	}
	return webhook.Reject(webhook.Overloaded, "", "the tenant %q is past its limit of %v events a second, so this was not accepted; send it again in %s, or have an operator raise tenant_limits.rate_limit",
		tenant, in.rules.TenantLimits.Of(tenant).RateLimit, webhook.FormatDuration(paidUntil[0].Sub(in.now).Truncate(time.Second)))
}

// charge counts what the call took against each tenant's rate limit and backlog.
func (in *intake) charge() error {
	for _, tenant := range slices.Sorted(maps.Keys(in.taken)) {
		rate := in.rules.TenantLimits.Of(tenant).RateLimit
		if rate == 0 {
			continue
		}
		cost := time.Duration(float64(in.taken[tenant].events) / rate * float64(time.Second))
		paid, err := in.execCount(`INSERT INTO tenants (name, paid_until) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE
			SET paid_until = CASE WHEN tenants.paid_until > $3 THEN tenants.paid_until + $4 ELSE excluded.paid_until END
			WHERE tenants.paid_until < $5`, tenant, in.now.Add(cost), in.now, cost.Microseconds(), in.now.Add(rateBurst))
		if err == nil && paid == 0 { // another process got in first
			err = in.refuseIfAhead(tenant)
		}
		if err != nil {
			return err
		}
	}
	in.backlog.add(in.taken)
	return nil
}

// checkEndpointLimit refuses one more endpoint to a tenant that has all it may.
func (t *tx) checkEndpointLimit(spec webhook.Endpoint) error {
	rules, err := t.livePolicy()
	limit := rules.TenantLimits.Of(spec.Tenant).MaxEndpoints
	if err != nil || limit == 0 {
		return err
	}
	// For the row's lock, under which two creations cannot both see room for one.
	if err := t.exec(`INSERT INTO tenants (name, paid_until) VALUES ($1, 0) ON CONFLICT (name) DO UPDATE SET paid_until = tenants.paid_until`, spec.Tenant); err != nil {
		return err
	}
	var others int
	if err := t.get(`SELECT count(*) FROM endpoints WHERE tenant = $1 AND name <> $2 AND NOT removed`, spec.Tenant, spec.Name).scan(&others); err != nil || others < limit {
		return err
	}
	return webhook.Reject(webhook.Overloaded, "", "the tenant %q is at its limit of %s; delete one, or have an operator raise tenant_limits.max_endpoints",
		spec.Tenant, webhook.Count(limit, "endpoint", "endpoints"))
}
