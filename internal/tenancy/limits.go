package tenancy

import (
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// CheckPriority refuses an event that is more urgent than its tenant's may be.
func CheckPriority(event webhook.Event, highest webhook.Priority) error {
	if event.Priority >= highest {
		return nil
	}
	return webhook.Reject(webhook.NotPermitted, "priority", "the tenant %q may send up to %s priority, not %s; "+
		"lower it, or have an operator raise tenant_limits.max_priority", event.Tenant, highest, event.Priority)
}

// rateBurst is how far ahead of its rate limit a tenant may be and still be heard.
// A batch is taken whole, and the tenant then waits until the rate has paid for it.
const rateBurst = time.Second

// CheckRate returns how many events a tenant owes for, given what it owed some time ago. It refuses one that is too far ahead.
func CheckRate(tenant string, rate, owed float64, ago time.Duration) (float64, error) {
	owed = max(0, owed-rate*ago.Seconds())
	if owed < rate*rateBurst.Seconds() {
		return owed, nil
	}
	wait := time.Duration(owed/rate) * time.Second
	refusal := webhook.Reject(webhook.Overloaded, "", "the tenant %q is past its limit of %v events a second, so this was not accepted; "+
		"send it again in %s, or have an operator raise tenant_limits.rate_limit", tenant, rate, webhook.FormatDuration(wait))
	return 0, webhook.Lasting(wait, refusal)
}

// CheckEndpoints refuses one more to a tenant that has all it may.
func CheckEndpoints(tenant string, has, limit int) error {
	if has < limit {
		return nil
	}
	refusal := webhook.Reject(webhook.Overloaded, "", "the tenant %q is at its limit of %s", tenant, webhook.Count(limit, "endpoint", "endpoints"))
	return webhook.StaffMend(refusal, "delete one, or have an operator raise tenant_limits.max_endpoints")
}
