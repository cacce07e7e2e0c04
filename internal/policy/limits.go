package policy

import (
	"cmp"

	"github.com/hookgov/hookgov/internal/webhook"
)

// TenantLimits has the limits of every tenant, and those of some by name.
type TenantLimits struct {
	LimitSettings
	// Tenants' limits are whole: what the file leaves out is filled in from the defaults.
	Tenants map[string]LimitSettings `json:"tenants,omitempty"`
}

// LimitSettings are Limits as a file gives them. Nil is left out.
type LimitSettings struct {
	MaxBacklog   *int             `json:"max_backlog,omitempty"`
	MaxEndpoints *int             `json:"max_endpoints,omitempty"`
	MaxPriority  webhook.Priority `json:"max_priority,omitempty"`
	RateLimit    float64          `json:"rate_limit,omitempty"`
}

// Of returns a tenant's. What has no tenant is the operator's own, and has none.
func (l TenantLimits) Of(tenant string) LimitSettings {
	if own, named := l.Tenants[tenant]; named || tenant == "" {
		return own
	}
	return l.LimitSettings
}

// Limits bound what one tenant may ask for. Zero is no limit.
type Limits struct {
	MaxBacklog, MaxEndpoints int
	MaxPriority              webhook.Priority
	// RateLimit is in events accepted a second.
	RateLimit float64
}

// OwnTokenLimits bind a tenant's own tokens and its portal, where the policy sets none. They leave the company's own calls alone.
func (e Edition) OwnTokenLimits() Limits {
	if e == FirstEdition {
		return Limits{}
	}
	return Limits{MaxBacklog: 100_000, MaxEndpoints: 100}
}

// LimitsOf returns a tenant's, for a call that is its own or is made for it.
func (p Policy) LimitsOf(tenant string, ownCall bool) Limits {
	var unset Limits
	if ownCall {
		unset = p.Edition.OwnTokenLimits()
	}
	given := p.TenantLimits.Of(tenant)
	return Limits{
		MaxBacklog:   *cmp.Or(given.MaxBacklog, &unset.MaxBacklog),
		MaxEndpoints: *cmp.Or(given.MaxEndpoints, &unset.MaxEndpoints),
		MaxPriority:  given.MaxPriority,
		RateLimit:    given.RateLimit,
	}
}
