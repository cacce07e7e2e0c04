package incident_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestWhichMembersAStormPagesFor(t *testing.T) {
	type C = incident.Cohort
	const m = time.Minute
	later := failing(func(c *C) { c.ClockStart = at(2 * m) })
	byTheLater := pageTimes{notify.OnCall: 7 * m, notify.Lead: 17 * m}
	for name, c := range map[string]struct {
		first func(*C)
		want  pageTimes
	}{
		"in trouble":       {func(*C) {}, pageTimes{notify.OnCall: 5 * m, notify.Lead: 15 * m}},
		"critical":         {func(c *C) { c.Critical = 1 }, pageTimes{notify.OnCall: 5 * m, notify.Lead: 15 * m, notify.CTO: 15 * m}},
		"with max_tier 2":  {func(c *C) { c.MaxTier, c.Critical = 2, 1 }, pageTimes{notify.OnCall: 5 * m, notify.Lead: 17 * m}},
		"with max_tier 1":  {func(c *C) { c.MaxTier, c.Critical = 1, 1 }, byTheLater},
		"in quiet time":    {func(c *C) { c.Quiet, c.Critical = true, 1 }, byTheLater},
		"recovered":        {recovered, byTheLater},
		"a customer's":     {func(c *C) { c.Customer = true }, byTheLater},
		"a faster profile": {func(c *C) { c.Rules.Tier2After = m }, pageTimes{notify.OnCall: m, notify.Lead: 15 * m}},
	} {
		assert.Equal(t, c.want, runClock(stormOf(failing(c.first), later)), name)
	}
}

func TestAStormNeverSilencesDelaysOrHastensAPage(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	minutes := func(most int) time.Duration { return time.Duration(1+random.IntN(most)) * time.Minute }
	for history := range 500 {
		var cohorts []incident.Cohort
		want := pageTimes{}
		for range 1 + random.IntN(6) {
			alone := open(serious)
			alone.Rules = []policy.Escalation{rules, teamRules("pay"), teamRules("crm")}[random.IntN(3)]
			alone.Rules.Tier2After = minutes(10)
			alone.Rules.Tier3After = alone.Rules.Tier2After + minutes(20)
			alone.ClockStart = at(minutes(20))
			alone.MaxTier = webhook.Tier(1 + random.IntN(3))
			alone.Critical = random.IntN(2)
			cohorts = append(cohorts, failing(func(c *incident.Cohort) {
				c.Rules, c.ClockStart, c.MaxTier, c.Counts = alone.Rules, alone.ClockStart, alone.MaxTier, alone.Counts
			}))
			for audience, after := range runClock(alone) {
				if first, paged := want[audience]; !paged || after < first {
					want[audience] = after
				}
			}
		}
		require.Equal(t, want, runClock(stormOf(cohorts...)), "history %d", history)
	}
}

func TestAStormsPageEndsOnceNoOpenMemberWouldSendIt(t *testing.T) {
	type C = incident.Cohort
	lowStakes := failing(func(c *C) { c.MaxTier = webhook.TierAutomated })
	for name, c := range map[string]struct {
		becomes func(*C)
		ended   []notify.Audience
	}{
		"still failing":    {func(*C) {}, nil},
		"in quiet time":    {func(c *C) { c.Quiet = true }, nil},
		"a lower max_tier": {func(c *C) { c.MaxTier = webhook.TierOnCall }, []notify.Audience{notify.Lead}},
		"recovered":        {recovered, []notify.Audience{notify.OnCall, notify.Lead}},
	} {
		storm := stormOf(failing(), lowStakes)
		runClock(storm)
		storm.Gather([]C{failing(c.becomes), lowStakes}, at(time.Hour))
		assert.Equal(t, c.ended, takePages(storm, notify.ResolvePage), name)
	}

	escalated := stormOf(failing(), lowStakes)
	escalated.Escalate(epoch)
	escalated.Gather([]C{failing(recovered), lowStakes}, at(time.Hour))
	assert.Equal(t, []notify.Audience{notify.OnCall}, escalated.Paged, "a person's escalation stands")
}

func TestTheCTOIsPagedForACriticalHitAfterTier3Began(t *testing.T) {
	i := atTier(webhook.TierEngineering)
	assert.False(t, i.Urgent())
	i.Count(webhook.Delivery{Priority: webhook.Critical}, true)
	assert.Equal(t, []notify.Audience{notify.CTO}, takePages(i, notify.TriggerPage))
	assert.True(t, i.Urgent())
}

func TestOnlyAMemberThatMayPageMakesAStormUrgent(t *testing.T) {
	for maxTier, want := range map[webhook.Tier]bool{webhook.TierAutomated: false, webhook.TierOnCall: true} {
		critical := failing(func(c *incident.Cohort) { c.MaxTier, c.Critical = maxTier, 1 })
		assert.Equal(t, want, stormOf(failing(), critical).Urgent(), maxTier)
	}
}
