package store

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
	Scope{Endpoint: s.Endpoint}.narrow(where)
	if s.Team != "" {
		where.add(`(team = ? OR id IN (SELECT storm_id FROM incidents WHERE `+isMember+` AND team = ?))`, s.Team, s.Team)
	}
}

// Profiles selects the endpoints that have one of some profiles or, with AllBut, none of them.
type Profiles struct {
	Names  []string
	AllBut bool
	// Defined are all that an endpoint can have. One that names none of them has OfTenants if it has a tenant, or else OfOthers.
	Defined             []string
	OfTenants, OfOthers string
}

// ofEndpoints is the SQL for an endpoint's being selected, with its arguments for conditions.add.
func (d dialect) ofEndpoints(p Profiles) (string, []any) {
	term := `(CASE WHEN endpoints.profile IN (` + d.listOf + `) THEN endpoints.profile
		WHEN endpoints.tenant <> '' THEN CAST(? AS TEXT) ELSE CAST(? AS TEXT) END IN (` + d.listOf + `)) <> CAST(? AS BOOLEAN)`
	return term, []any{jsonOf(&p.Defined), p.OfTenants, p.OfOthers, jsonOf(&p.Names), p.AllBut}
}
