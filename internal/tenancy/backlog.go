package tenancy

import (
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Backlog is the pending deliveries, by tenant. Those without a tenant count as one.
type Backlog struct {
	Held map[string]int
	// Shared says that more than one tenant has endpoints.
	Shared bool
}

// The percentages of the backlog at which each priority is refused. The lower ones
// go first, which keeps room for what is urgent. Where the backlog is shared, not
// even critical deliveries fill it, which keeps room for the other tenants.
var (
	percentAlone  = [...]int{webhook.Critical: 100, webhook.High: 90, webhook.Normal: 75, webhook.Low: 50}
	percentShared = [...]int{webhook.Critical: 90, webhook.High: 85, webhook.Normal: 75, webhook.Low: 50}
)

// Admit refuses deliveries that would take a tenant past its own limit, or past its
// part of max_backlog. What another tenant holds beyond this one is not held against
// it: that only shrinks the room, so whoever holds the most is refused first.
func (b Backlog) Admit(rules policy.Policy, event webhook.Event, adding int) error {
	tenant, priority := event.Tenant, event.Priority
	own := b.Held[tenant]
	if limit := rules.LimitsOf(tenant, event.ByTenant).MaxBacklog; limit != 0 && own+adding > limit {
		return webhook.Reject(webhook.Overloaded, "",
			"the tenant %q is at its limit of %d pending deliveries, so this was not accepted; send it again later, cancel some, or have an operator raise tenant_limits.max_backlog", tenant, limit)
	}
	counted, room := 0, rules.MaxBacklog
	for _, held := range b.Held {
		counted, room = counted+min(held, own), room-max(0, held-own)
	}
	percent := percentAlone
	if b.Shared {
		percent = percentShared
	}
	// A tenant that filled the backlog while it was alone, or under a higher ceiling, still leaves a tenth.
	ceiling := max(1, max(room, rules.MaxBacklog/10)*percent[priority]/100)
	switch {
	case counted+adding <= ceiling:
		return nil
	case b.Shared: // the figure would tell of what others hold
		return webhook.Reject(webhook.Overloaded, "",
			"the backlog is near its ceiling, and these deliveries are past their share of it for %s priority, so this was not accepted; send it again later, cancel some, or have an operator raise max_backlog", priority)
	default:
		return webhook.Reject(webhook.Overloaded, "",
			"the backlog is at the ceiling of %d pending deliveries for %s priority, so this was not accepted; send it again later, or raise max_backlog", ceiling, priority)
	}
}
