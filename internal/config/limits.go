package config

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const tenantsPath = "tenant_limits.tenants"

func limitSettings(prefix string, limits *policy.LimitSettings, edition policy.Edition) []setting {
	unset := func(limit int) string {
		if limit == 0 {
			return "0"
		}
		return strconv.Itoa(limit) + " for a tenant's own tokens"
	}
	own := edition.OwnTokenLimits()
	return []setting{
		inherited(prefix+"max_backlog", &limits.MaxBacklog, unset(own.MaxBacklog), orNoLimit(counts(1, 1_000_000_000))),
		inherited(prefix+"max_endpoints", &limits.MaxEndpoints, unset(own.MaxEndpoints), orNoLimit(counts(1, 1_000_000))),
		one(prefix+"max_priority", &limits.MaxPriority, highestPriorities),
		one(prefix+"rate_limit", &limits.RateLimit, orNoLimit(numbers(0.001, 1_000_000))),
	}
}

// orNoLimit also takes zero.
func orNoLimit[T int | float64](d domain[T]) domain[T] {
	return domain[T]{d.parse, d.format, func(value T) string {
		if complaint := d.check(value); value != 0 && complaint != "" {
			return complaint + ", or 0 for no limit"
		}
		return ""
	}}
}

// highestPriorities reads zero, which is no limit, as critical.
var highestPriorities = domain[webhook.Priority]{
	parse:  webhook.ParsePriority,
	format: func(p webhook.Priority) string { return max(p, webhook.Critical).String() },
	check:  unlimited[webhook.Priority], // nothing else can be parsed, from YAML or JSON
}

func tenantSettings(tenant string, limits *policy.LimitSettings, edition policy.Edition) []setting {
	return limitSettings(tenantsPath+"."+tenant+".", limits, edition)
}

// readTenantLimits reads the tenants last, since each begins with the defaults wherever those stand.
func readTenantLimits(section field, limits *policy.TenantLimits) {
	var tenants []field
	known := readersUnder("", limitSettings("", &limits.LimitSettings, policy.CurrentEdition))
	known["tenants"] = func(f field) { tenants = append(tenants, f) }
	section.mapping(known)
	for _, f := range tenants {
		limits.Tenants = map[string]policy.LimitSettings{}
		for _, p := range f.pairs() {
			own := limits.LimitSettings
			f.child(p.key.Value, p).mapping(readersUnder("", limitSettings("", &own, policy.CurrentEdition)))
			limits.Tenants[p.key.Value] = own
		}
	}
}

func (found *findings) tenantLimits(limits policy.TenantLimits) {
	for _, tenant := range slices.Sorted(maps.Keys(limits.Tenants)) {
		found.add(tenantsPath+"."+tenant, complaintOf(webhook.CheckTenant(tenant)))
		if tenant == "" {
			found.add(tenantsPath, "names a tenant with no name; what has no tenant has no such limits, so remove it")
		}
		own, defaults := limits.Tenants[tenant], limitSettings("", &limits.LimitSettings, policy.CurrentEdition)
		for i, s := range tenantSettings(tenant, &own, policy.CurrentEdition) {
			if s.show() != defaults[i].show() { // a wrong default is reported once
				s.check(found)
			}
		}
	}
}

// tenantLimits compares what is in force for each tenant that either side names.
func (d *diff) tenantLimits(before, after policy.Policy) {
	for _, tenant := range keysOfEither(before.TenantLimits.Tenants, after.TenantLimits.Tenants) {
		was, is := before.TenantLimits.Of(tenant), after.TenantLimits.Of(tenant)
		d.settings("", tenantSettings(tenant, &was, before.Edition), tenantSettings(tenant, &is, after.Edition))
	}
}
