package engine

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
		if _, err := in.checkRate(event.Tenant, in.get(`SELECT owed, owed_at FROM tenants WHERE name = $1`, event.Tenant).scan); err != nil {
			return err
		}
	}
	if deliveries == 0 {
		return nil
	}
	return in.backlog.admit(in.rules, event, deliveries, in.taken)
}

// checkRate returns the events that a tenant still owes for, by its row, and refuses one that is too far ahead.
func (in *intake) checkRate(tenant string, scanRow func(...any) error) (owed float64, err error) {
	var at time.Time
	if err := scanRow(&owed, &at); err != nil && !missing(err) {
		return 0, err
	}
	rate := in.rules.TenantLimits.Of(tenant).RateLimit
	if owed = max(0, owed-rate*in.now.Sub(at).Seconds()); owed < rate*rateBurst.Seconds() {
		return owed, nil
	}
	return 0, webhook.Reject(webhook.Overloaded, "", "the tenant %q is past its limit of %v events a second, so this was not accepted; send it again in %s, or have an operator raise tenant_limits.rate_limit",
		tenant, rate, webhook.FormatDuration(time.Duration(owed/rate)*time.Second))
}

// lockTenant takes a tenant's row, which it makes if there is none.
const lockTenant = `INSERT INTO tenants (name, owed, owed_at) VALUES ($1, 0, 0) ON CONFLICT (name) DO UPDATE SET owed = tenants.owed`

// charge counts what the call took against each tenant's rate limit and backlog.
func (in *intake) charge() error {
	for _, tenant := range slices.Sorted(maps.Keys(in.taken)) {
		if in.rules.TenantLimits.Of(tenant).RateLimit == 0 {
			continue
		}
		owed, err := in.checkRate(tenant, in.execReturning(lockTenant+` RETURNING owed, owed_at`, tenant).scan)
		if err == nil {
			err = in.exec(`UPDATE tenants SET owed = $1, owed_at = $2 WHERE name = $3`, owed+float64(in.taken[tenant].events), in.now, tenant)
		}
		if err != nil {
			return err
		}
	}
	in.backlog.add(in.taken)
	return nil
}

// checkEndpointLimit refuses one more endpoint to a tenant that has all it may.
func (t *tx) checkEndpointLimit(by webhook.Caller, spec webhook.Endpoint) error {
	rules, err := t.livePolicy()
	limit := rules.LimitsOf(spec.Tenant, by.Tenant != "").MaxEndpoints
	if err != nil || limit == 0 {
		return err
	}
	// For the row's lock, under which two creations cannot both see room for one.
	if err := t.exec(lockTenant, spec.Tenant); err != nil {
		return err
	}
	var others int
	if err := t.get(`SELECT count(*) FROM endpoints WHERE tenant = $1 AND name <> $2 AND NOT removed`, spec.Tenant, spec.Name).scan(&others); err != nil || others < limit {
		return err
	}
	return webhook.StaffMend(webhook.Reject(webhook.Overloaded, "", "the tenant %q is at its limit of %s",
		spec.Tenant, webhook.Count(limit, "endpoint", "endpoints")), "delete one, or have an operator raise tenant_limits.max_endpoints")
}
