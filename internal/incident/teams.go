package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is which team is told of an incident. A storm tells each that has a member in it.

// TeamShare is those of a storm's members that are told in the same places.
type TeamShare struct {
	// Rules are those of one of them.
	Rules   policy.Escalation
	Members int
	// MaxTier is the highest that an open one may reach, or zero if none is open.
	MaxTier webhook.Tier
}

func (i *Incident) countTeam(rules policy.Escalation, members int, maxTier webhook.Tier) {
	at := slices.IndexFunc(i.Teams, func(p TeamShare) bool { return p.Rules.Team == rules.Team })
	if at < 0 {
		at, i.Teams = len(i.Teams), append(i.Teams, TeamShare{Rules: rules})
	}
	team := &i.Teams[at]
	team.Members, team.MaxTier = team.Members+members, max(team.MaxTier, maxTier)
}

// concerned are the teams that have open trouble.
func (i *Incident) concerned() []TeamShare {
	if open := slices.DeleteFunc(slices.Clone(i.Teams), func(p TeamShare) bool { return p.MaxTier == 0 }); len(open) > 0 {
		return open
	}
	return []TeamShare{{Rules: i.Rules, MaxTier: i.Tier}}
}

// Runbook is its own team's, or empty.
func (i *Incident) Runbook() string {
	if i.OwnTeam() == "" {
		return ""
	}
	return i.Rules.RunbookURL
}

// OwnTeam is its endpoint's. A storm has none of its own, unless it is of an event type.
func (i *Incident) OwnTeam() string {
	if i.IsStorm() && !i.OfType() {
		return ""
	}
	return i.Team
}

// Concerns lists the teams whose responders may act on it: its endpoint's or, for a storm, its members'.
func (i *Incident) Concerns() []string {
	teams := []string{i.OwnTeam()}
	for _, share := range i.Teams {
		teams = append(teams, share.Rules.Team)
	}
	return teams
}

// audiencesUnder are those whom the tiers up to one have paged, under an endpoint's rules.
func audiencesUnder(rules policy.Escalation, upTo webhook.Tier, critical bool) []notify.Audience {
	paged := tiers.Audiences(upTo, critical)
	for n, role := range paged {
		paged[n] = role.Under(rules)
	}
	return paged
}

// pageConcerned pages all whom its tier has reached, but none past a max_tier that has been lowered since.
func (i *Incident) pageConcerned() {
	tier := min(i.Tier, max(i.MaxTier, i.EscalatedTo))
	for _, team := range i.concerned() {
		i.page(audiencesUnder(team.Rules, tier, i.Critical > 0)...)
	}
}

// Responders are the people to invite at Tier 3.
func (i *Incident) Responders() (people []string) {
	for _, team := range i.concerned() {
		for _, person := range team.Rules.Responders {
			if !slices.Contains(people, person) {
				people = append(people, person)
			}
		}
	}
	return people
}

// copyTo posts the alert in one more channel, once.
func (i *Incident) copyTo(channel string) {
	if _, told := i.Copies[channel]; told || !i.Speaks() {
		return
	}
	if i.Copies == nil {
		i.Copies = map[string]notify.MessageRef{}
	}
	i.Copies[channel] = notify.MessageRef{}
	i.tell(notify.Notice{Kind: notify.PostAlert, Channel: channel})
}

// PassTo follows its endpoint to another team, who are told as the last would have been.
func (i *Incident) PassTo(rules policy.Escalation, now time.Time) {
	i.LogAndSay(now, "Its endpoint now belongs to %s.", cmp.Or(rules.Team, "no team"))
	for _, audience := range slices.Clone(i.Paged) {
		if audience != audience.Role().Under(rules) {
			i.endPage(audience)
		}
	}
	if rules.AlertChannel != i.Rules.AlertChannel && i.Alert != (notify.MessageRef{}) {
		i.copyTo(rules.AlertChannel)
	}
}

// Alarms are what stands of an open incident that speaks for itself: for each team, its alert and its pages.
func (i *Incident) Alarms() (alarms []notify.Alarm) {
	add := func(team string, tier webhook.Tier, role notify.Audience) {
		alarms = append(alarms, notify.Alarm{Incident: i.ID, Endpoint: i.Endpoint, Team: team, Tier: tier, Role: role, Drill: i.IsDrill()})
	}
	teams := i.concerned()
	for _, team := range teams {
		add(team.Rules.Team, webhook.TierAutomated, "")
	}
	for _, audience := range i.Paged {
		tier, before := max(tiers.Paging(audience).Number, webhook.TierOnCall), len(alarms)
		for _, team := range teams {
			if role := audience.Role(); (role == notify.OnCall || role == notify.Lead) && role.Under(team.Rules) == audience && team.MaxTier >= tier {
				add(team.Rules.Team, tier, role)
			}
		}
		if len(alarms) == before { // the CTO, a hand-over, a stand-in, or a person's escalation
			add(cmp.Or(audience.Team(), i.OwnTeam()), tier, audience.Role())
		}
	}
	return alarms
}
