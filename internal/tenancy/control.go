// Package tenancy is what keeps tenants apart, as pure rules: who may loosen
// what, who is refused near the backlog's ceiling, and whose turn it is.
package tenancy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Author is who put a hold on an endpoint, or set its URL. The names are stored.
type Author string

// The authors.
const (
	// Operator is a token that is bound to no tenant, or the policy file.
	Operator Author = ""
	Tenant   Author = "tenant"
	// ForTenant is an operator who gave a tenant's endpoint a URL, and did not vouch for it: a company's
	// backend passes on whatever its customer has typed.
	ForTenant Author = "for tenant"
	// Receiver paused its endpoint by answering 410.
	Receiver Author = "receiver"
	// Retirement is an operator's word that the endpoint is dead for good.
	Retirement Author = "retirement"
)

// AuthorOf is a caller's.
func AuthorOf(caller webhook.Caller) Author {
	if caller.Tenant == "" {
		return Operator
	}
	return Tenant
}

// Binds reports whether a hold of this author's is beyond a caller's reach.
func (a Author) Binds(caller webhook.Caller) bool {
	return AuthorOf(caller) == Tenant && (a == Operator || a == Retirement)
}

// Ceilings are the settings that an operator has made on an endpoint, which its
// tenant may tighten and not loosen. Zero is none. Its JSON is a stored format.
type Ceilings struct {
	MaxInFlight    int                      `json:"max_in_flight,omitempty"`
	RateLimit      float64                  `json:"rate_limit,omitempty"`
	Attempts       map[webhook.Priority]int `json:"attempts,omitempty"`
	MaxTier        webhook.Tier             `json:"max_tier,omitempty"`
	VerifyResponse bool                     `json:"verify_response,omitempty"`
	// TenantsOwn names the credentials that the tenant set itself. All others are an operator's.
	TenantsOwn []string `json:"tenants_own,omitempty"`
}

// Unset is an endpoint on which nobody has set anything.
var Unset = webhook.Endpoint{MaxInFlight: webhook.DefaultMaxInFlight, MaxTier: webhook.TierEngineering}

// Pin returns the ceilings after an operator's edit: each setting that it changed or named is one.
func (c Ceilings) Pin(before, after webhook.Endpoint, named []string) Ceilings {
	pin(&c.MaxInFlight, before.MaxInFlight, after.MaxInFlight, slices.Contains(named, "max_in_flight"))
	pin(&c.RateLimit, before.RateLimit, after.RateLimit, slices.Contains(named, "rate_limit"))
	pin(&c.MaxTier, before.MaxTier, after.MaxTier, slices.Contains(named, "max_tier"))
	pin(&c.VerifyResponse, before.VerifyResponse, after.VerifyResponse, slices.Contains(named, "verify_response"))
	if !maps.Equal(before.Attempts, after.Attempts) || slices.Contains(named, "attempts") {
		c.Attempts = after.Attempts
	}
	return c
}

func pin[T comparable](ceiling *T, before, after T, named bool) {
	if before != after || named {
		*ceiling = after
	}
}

// Confine brings an endpoint's settings down to the ceilings. The error is for
// the first that was above its own.
func (c Ceilings) Confine(spec webhook.Endpoint, live policy.Policy) (confined webhook.Endpoint, refusal error) {
	if c.MaxInFlight != 0 && spec.MaxInFlight > c.MaxInFlight {
		spec.MaxInFlight, refusal = c.MaxInFlight, loosened(refusal, "max_in_flight", c.MaxInFlight)
	}
	if c.RateLimit != 0 && (spec.RateLimit == 0 || spec.RateLimit > c.RateLimit) {
		spec.RateLimit, refusal = c.RateLimit, loosened(refusal, "rate_limit", c.RateLimit)
	}
	budgets := map[webhook.Priority]int{}
	maps.Copy(budgets, spec.Attempts)
	for _, priority := range webhook.Priorities {
		if most, set := c.Attempts[priority]; set && live.For(spec).Budget(priority) > most {
			budgets[priority] = most
			spec.Attempts, refusal = budgets, loosened(refusal, "attempts."+priority.String(), most)
		}
	}
	if c.MaxTier != 0 && spec.MaxTier > c.MaxTier {
		spec.MaxTier, refusal = c.MaxTier, loosened(refusal, "max_tier", int(c.MaxTier))
	}
	if c.VerifyResponse && !spec.VerifyResponse {
		spec.VerifyResponse, refusal = true, loosened(refusal, "verify_response", true)
	}
	return spec, refusal
}

func loosened[T int | float64 | bool](earlier error, field string, ceiling T) error {
	return cmp.Or(earlier, webhook.Reject(webhook.NotPermitted, field, "an operator has set it to %v, and a tenant's token can only tighten that; ask the operator", ceiling))
}

// TenantLimitsRate reports whether an endpoint's rate limit is its tenant's own choice.
func (c Ceilings) TenantLimitsRate(spec webhook.Endpoint) bool {
	return spec.RateLimit != 0 && (c.RateLimit == 0 || spec.RateLimit < c.RateLimit)
}

// TenantLimitsInFlight reports whether its tenant has lowered an endpoint's concurrency cap.
func (c Ceilings) TenantLimitsInFlight(spec webhook.Endpoint) bool {
	if c.MaxInFlight == 0 {
		return spec.MaxInFlight < webhook.DefaultMaxInFlight
	}
	return spec.MaxInFlight < c.MaxInFlight
}
