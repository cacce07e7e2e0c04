package notify

import (
	"strings"

	"github.com/hookgov/hookgov/internal/policy"
)

// Audience is who a page wakes: a role or, as in "oncall@payments", a team's own. The names are stored.
type Audience string

// The roles.
const (
	OnCall Audience = "oncall"
	Lead   Audience = "lead"
	CTO    Audience = "cto"
	Infra  Audience = "infra"
)

// Roles lists them all.
var Roles = []Audience{OnCall, Lead, CTO, Infra}

// Under is who has a role under an endpoint's rules. Teams without a key for it share one audience, and so one page.
func (a Audience) Under(rules policy.Escalation) Audience {
	if a == OnCall && rules.TeamPagers.OnCall || a == Lead && rules.TeamPagers.Lead {
		return a + "@" + Audience(rules.Team)
	}
	return a
}

// Role is the audience without its team.
func (a Audience) Role() Audience {
	role, _, _ := strings.Cut(string(a), "@")
	return Audience(role)
}

// Team is empty unless it is a team's own.
func (a Audience) Team() string {
	_, team, _ := strings.Cut(string(a), "@")
	return team
}

// Name is the audience in a sentence.
func (a Audience) Name() string {
	name := map[Audience]string{OnCall: "on-call", Lead: "the engineering lead", CTO: "the CTO", Infra: "the infrastructure team"}[a.Role()]
	if a.Team() != "" {
		return name + " of " + a.Team()
	}
	return name
}
