package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Drift returns the live revision's number, and how a document differs from it.
func (s *Engine) Drift(ctx context.Context, document policy.Document) (int64, string, error) {
	t := s.read(ctx)
	live, current, err := t.liveRevision("")
	if err != nil {
		return 0, "", err
	}
	diff, err := t.diff(current, document)
	return live.Number, diff, err
}

// diff is config.Diff, and then a line for each endpoint whose pending deliveries the change fails.
func (t *tx) diff(before, after policy.Document) (string, error) {
	// tenants has the endpoints that come, go or change hands, and who has each afterwards.
	tenants, kept := map[string]*string{}, map[string]string{}
	for _, endpoint := range before.Endpoints {
		tenants[endpoint.Name], kept[endpoint.Name] = nil, endpoint.Tenant
	}
	for _, endpoint := range after.Endpoints {
		tenants[endpoint.Name] = &endpoint.Tenant
		if tenant, existed := kept[endpoint.Name]; existed && tenant == endpoint.Tenant {
			delete(tenants, endpoint.Name)
		}
	}
	diff, names := config.Diff(before, after), slices.Collect(maps.Keys(tenants))
	strays, err := t.strays(before.Policy, after.Policy)
	for _, stray := range strays {
		diff += "\n" + stray + ", so the defaults would apply"
	}
	if err != nil {
		return "", err
	}
	silenced, err := t.silenced(before, after)
	diff += config.Silenced(silenced)
	if err != nil || len(names) == 0 {
		return diff, err
	}
	var endpoint, tenant string
	var count int
	err = t.get(`SELECT endpoint, tenant, count(*) FROM deliveries `+t.dialect.indexedBy("deliveries_undelivered")+`
		WHERE `+pending+` AND endpoint`+t.dialect.in(1)+` GROUP BY endpoint, tenant ORDER BY endpoint, tenant`, jsonOf(&names)).
		forEach(func() {
			const line = "\nendpoints.%s: %s %s will fail%s, and can be redelivered after a rollback"
			if held, heir := webhook.Count(count, "pending delivery", "pending deliveries"), tenants[endpoint]; heir == nil {
				diff += fmt.Sprintf(line, endpoint, held, ofTenant(tenant), "")
			} else if *heir != tenant {
				diff += fmt.Sprintf(line, endpoint, held, ofTenant(tenant), " rather than go to another tenant")
			}
		}, &endpoint, &tenant, &count)
	return diff, err
}

// silenced lists the endpoints that page before a change, and are a customer's after it.
func (t *tx) silenced(before, after policy.Document) (names []string, err error) {
	note := func(was, is webhook.Endpoint) {
		if !before.For(was).Escalation.DigestOnly && after.For(is).Escalation.DigestOnly {
			names = append(names, is.Name)
		}
	}
	earlier := before.ByName()
	for _, endpoint := range after.Endpoints {
		if was, existed := earlier[endpoint.Name]; existed {
			note(was, endpoint)
		}
	}
	var e webhook.Endpoint
	err = t.get(`SELECT name, tenant, profile FROM endpoints WHERE owner = 'api' AND NOT removed`).forEach(func() { note(e, e) }, &e.Name, &e.Tenant, &e.Profile)
	slices.Sort(names)
	return names, err
}

// strays has a line for each of the API's endpoints whose team or profile a change of policy takes away.
func (t *tx) strays(before, after policy.Policy) (lines []string, err error) {
	var name, team, profile string
	err = t.get(`SELECT name, team, profile FROM endpoints WHERE owner = 'api' AND NOT removed AND (team <> '' OR profile <> '') ORDER BY name`).forEach(func() {
		const line = "the endpoint %s, made through the API, has the %s %q, which this removes"
		if config.CheckNames(before, team, "") == nil && config.CheckNames(after, team, "") != nil {
			lines = append(lines, fmt.Sprintf(line, name, "team", team))
		}
		if config.CheckNames(before, "", profile) == nil && config.CheckNames(after, "", profile) != nil {
			lines = append(lines, fmt.Sprintf(line, name, "profile", profile))
		}
	}, &name, &team, &profile)
	return lines, err
}
