package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Team is where the people who own some endpoints are. What it leaves out comes from the global values.
type Team struct {
	AlertChannel string   `json:"alert_channel,omitempty"`
	Responders   []string `json:"responders,omitempty"`
	RunbookURL   string   `json:"runbook_url,omitempty"`
	// OnCallKey and LeadKey are PagerDuty's routing keys.
	OnCallKey webhook.Secret `json:"oncall_key,omitempty"`
	LeadKey   webhook.Secret `json:"lead_key,omitempty"`
}

// TeamPagers says whom a team has a key of its own for.
type TeamPagers struct{ OnCall, Lead bool }

func (t Team) over(global Escalation, name string) Escalation {
	global.Team, global.TeamPagers = name, TeamPagers{t.OnCallKey != "", t.LeadKey != ""}
	global.RunbookURL = t.RunbookURL
	global.AlertChannel = cmp.Or(t.AlertChannel, global.AlertChannel)
	if len(t.Responders) > 0 {
		global.Responders = t.Responders
	}
	return global
}

// TeamNames lists them in order.
func (p Policy) TeamNames() []string { return slices.Sorted(maps.Keys(p.Teams)) }

// Masked returns the policy as it may be stored in the clear, where a key shows only that it is there.
func (p Policy) Masked() Policy {
	teams := make(map[string]Team, len(p.Teams))
	for name, team := range p.Teams {
		team.OnCallKey, team.LeadKey = team.OnCallKey.Mask(), team.LeadKey.Mask()
		teams[name] = team
	}
	p.Teams = teams
	return p
}
