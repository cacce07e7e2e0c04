package engine

import (
	"cmp"

	"github.com/hookgov/hookgov/internal/policy"
)

// Scope is an endpoint, a team's endpoints or, with neither, all.
type Scope struct{ Endpoint, Team string }

// narrow is for a table with an endpoint column. A team has the past of the endpoints that it has now.
func (s Scope) narrow(where *conditions) {
	if s.Endpoint != "" {
		where.add(`endpoint = ?`, s.Endpoint)
	}
	if s.Team != "" {
		where.add(`endpoint IN (SELECT name FROM endpoints WHERE team <> '' AND team = ?)`, s.Team)
	}
}

// ofIncidents takes in a storm for each team that has a member in it.
func (s Scope) ofIncidents(where *conditions) {
	if (Scope{Endpoint: s.Endpoint}).narrow(where); s.Team != "" {
		where.add(`(team = ? OR id IN (SELECT storm_id FROM incidents WHERE storm_id > 0 AND team = ?))`, s.Team, s.Team)
	}
}

// profileSet is some profiles or, if it has the default, all but some.
type profileSet struct {
	names  []string
	allBut bool
	// ofTenants is the profile of an endpoint with a tenant that names none.
	ofTenants string
	// defined are all that an endpoint can have. Another name counts as none.
	defined []string
}

// byRule groups the profiles by the value that a rule has in them.
func byRule[T comparable](live policy.Policy, rule func(policy.Rules) T) map[T]*profileSet {
	ofTenants, defined := live.TenantsProfile(), live.ProfileNames()
	usual := rule(live.Profile(policy.DefaultProfile))
	sets := map[T]*profileSet{usual: {names: []string{}, allBut: true, ofTenants: ofTenants, defined: defined}}
	for _, name := range defined {
		if value := rule(live.Profile(name)); value != usual {
			sets[value] = cmp.Or(sets[value], &profileSet{ofTenants: ofTenants, defined: defined})
			sets[value].names, sets[usual].names = append(sets[value].names, name), append(sets[usual].names, name)
		}
	}
	return sets
}

// customers are the profiles whose trouble only the digest tells. It is nil if there is none.
func customers(live policy.Policy) *profileSet {
	return byRule(live, func(r policy.Rules) bool { return r.Escalation.DigestOnly })[true]
}

// ofEndpoints is the SQL for an endpoint's being in the set, with its arguments for conditions.add.
func (d dialect) ofEndpoints(set *profileSet) (string, []any) {
	return `(CASE WHEN endpoints.profile IN (` + d.listOf + `) THEN endpoints.profile
		WHEN endpoints.tenant <> '' THEN CAST(? AS TEXT) ELSE '` + policy.DefaultProfile + `' END
		IN (` + d.listOf + `)) <> CAST(? AS BOOLEAN)`, []any{jsonOf(&set.defined), set.ofTenants, jsonOf(&set.names), set.allBut}
}
