package incident_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestATeamIsPagedByTheKeysThatItHas(t *testing.T) {
	for pagers, want := range map[policy.TeamPagers][]notify.Audience{
		{}:                         {notify.OnCall, notify.Lead, notify.CTO},
		{OnCall: true}:             {"oncall@pay", notify.Lead, notify.CTO},
		{OnCall: true, Lead: true}: {"oncall@pay", "lead@pay", notify.CTO},
	} {
		i := alerted()
		i.Rules.Team, i.Rules.TeamPagers = "pay", pagers
		i.Critical = 1
		runClock(i)
		assert.Equal(t, want, i.Paged, pagers)
	}
}

func TestAStormInvitesTheTeamsWithOpenTroubleOnce(t *testing.T) {
	storm := stormOf(failing(ofTeam("pay")), failing(ofTeam("crm")), failing(ofTeam("pay")), failing(ofTeam("ads"), recovered))
	assert.Equal(t, []string{"pay@example.com", "duty@example.com", "crm@example.com"}, storm.Responders())
	assert.Equal(t, []incident.TeamShare{
		{Rules: teamRules("pay"), Members: 2, MaxTier: 3},
		{Rules: teamRules("crm"), Members: 1, MaxTier: 3},
		{Rules: teamRules("ads"), Members: 1},
	}, storm.Teams)
}

func TestAStormAlertsEachTeamsChannelOnce(t *testing.T) {
	storm := stormOf()
	for _, own := range []policy.Escalation{rules, teamRules("pay"), teamRules("pay")} {
		member := newMember()
		member.Rules = own
		storm.Take(member, member.Likeness(), epoch)
	}
	assert.Equal(t, []notify.Notice{{Kind: notify.PostAlert, Channel: "#pay"}}, takeNotices(storm))
}

func TestAnIncidentFollowsItsEndpointToAnotherTeam(t *testing.T) {
	i := alerted()
	i.Critical = 1
	i.Finish(incident.Sent{Alert: posted}, epoch)
	runClock(i)

	i.PassTo(teamRules("pay"), at(time.Hour))
	i.Rules = teamRules("pay")
	assert.Equal(t, []notify.Notice{
		{Kind: notify.Reply, Text: "Its endpoint now belongs to pay."},
		{Kind: notify.ResolvePage, Audience: notify.OnCall},
		{Kind: notify.ResolvePage, Audience: notify.Lead},
		{Kind: notify.PostAlert, Channel: "#pay"},
		{Kind: notify.TriggerPage, Audience: "oncall@pay"},
		{Kind: notify.TriggerPage, Audience: "lead@pay"},
	}, takeNotices(i), "the CTO's page stays as it is")
}

func TestAStormHasAnAlarmForEachTeamsAlertAndPages(t *testing.T) {
	storm := stormOf(
		failing(ofTeam("pay"), func(c *incident.Cohort) { c.Critical = 1 }),
		failing(func(c *incident.Cohort) { c.Rules.Team, c.MaxTier = "crm", webhook.TierOnCall }),
		failing(func(c *incident.Cohort) { c.Rules.Team, c.MaxTier = "ads", webhook.TierAutomated }),
	)
	storm.Team = "pay"
	runClock(storm)
	alarm := func(team string, tier webhook.Tier, role notify.Audience) notify.Alarm {
		return notify.Alarm{Incident: 9, Endpoint: "storm:9", Team: team, Tier: tier, Role: role}
	}
	assert.ElementsMatch(t, []notify.Alarm{
		alarm("pay", 1, ""), alarm("crm", 1, ""), alarm("ads", 1, ""),
		alarm("pay", 2, notify.OnCall), alarm("crm", 2, notify.OnCall),
		alarm("pay", 3, notify.Lead), alarm("", 3, notify.CTO),
	}, storm.Alarms())
}
