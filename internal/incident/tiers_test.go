package incident_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestTiersStartAt5And15Minutes(t *testing.T) {
	i := open(serious)
	assert.Equal(t, []notify.Kind{notify.PostAlert, notify.Annotate}, takeKinds(i))
	for _, c := range []struct {
		after time.Duration
		tier  webhook.Tier
		told  []notify.Notice
	}{
		{5*time.Minute - 1, 1, nil},
		{5 * time.Minute, 2, []notify.Notice{{Kind: notify.PostDiagnosis}, {Kind: notify.TriggerPage, Audience: notify.OnCall}}},
		{15*time.Minute - 1, 2, nil},
		{15 * time.Minute, 3, []notify.Notice{{Kind: notify.PostSummary}, {Kind: notify.TriggerPage, Audience: notify.Lead}}},
		{24 * time.Hour, 3, nil},
	} {
		step(i, at(c.after))
		assert.Equal(t, c.tier, i.Tier, c.after)
		assert.Equal(t, c.told, takeNotices(i), c.after)
	}
}

func TestWhatStopsTheClock(t *testing.T) {
	type I = incident.Incident
	for name, c := range map[string]struct {
		change func(*I)
		want   pageTimes
	}{
		"max_tier 1": {func(i *I) { i.MaxTier = 1 }, pageTimes{}},
		"max_tier 2": {func(i *I) { i.MaxTier, i.Critical = 2, 1 }, pageTimes{notify.OnCall: 5 * time.Minute}},
		"quiet time": {func(i *I) { becomeQuiet(i, epoch) }, pageTimes{}},
		"resolved":   {func(i *I) { i.Resolve("", epoch) }, pageTimes{}},
		"not an acknowledgement": {
			func(i *I) { i.Acknowledge(notify.Action{By: "ana"}) }, pageTimes{notify.OnCall: 5 * time.Minute, notify.Lead: 15 * time.Minute},
		},
	} {
		i := alerted()
		c.change(i)
		assert.Equal(t, c.want, runClock(i), name)
	}
}

func TestADrillSpendsOneStepAtEachTier(t *testing.T) {
	drill := incident.NewDrill(3, "ops", time.Minute, webhook.TierEngineering, true, epoch)
	assert.Equal(t, pageTimes{notify.OnCall: time.Minute, notify.Lead: 2 * time.Minute, notify.CTO: 2 * time.Minute}, runClock(drill))
	assert.Equal(t, at(3*time.Minute), drill.ResolvesAt())
}

func TestAMembersTierFollowsItsOwnClockUpToItsStorms(t *testing.T) {
	for name, c := range map[string]struct {
		storm, maxTier webhook.Tier
		quietSince     time.Time
		after          time.Duration
		want           webhook.Tier
	}{
		"before 5m":       {3, 3, never, 5*time.Minute - 1, 1},
		"at 5m":           {3, 3, never, 5 * time.Minute, 2},
		"at 15m":          {3, 3, never, 15 * time.Minute, 3},
		"a slower storm":  {2, 3, never, time.Hour, 2},
		"its max_tier":    {3, 1, never, time.Hour, 1},
		"quiet since 10m": {3, 3, at(10 * time.Minute), time.Hour, 2},
	} {
		storm, member := stormOf(), newMember()
		storm.Tier = c.storm
		member.MaxTier, member.QuietSince = c.maxTier, c.quietSince
		member.Follow(storm, at(c.after))
		assert.Equal(t, c.want, member.Tier, name)
		assert.Empty(t, takeNotices(member), name)
	}
}

func TestAFailedDeliveryIsTried30SecondsBeforeEachTierThatPages(t *testing.T) {
	type I = incident.Incident
	first, second := at(4*time.Minute+30*time.Second), at(14*time.Minute+30*time.Second)
	for name, c := range map[string]struct {
		change func(*I)
		at     time.Time
		tier   webhook.Tier
	}{
		"before Tier 2":     {func(*I) {}, first, 2},
		"before Tier 3":     {func(i *I) { i.TriedAt = first }, second, 3},
		"after both":        {func(i *I) { i.TriedAt = second }, never, 0},
		"past max_tier":     {func(i *I) { i.TriedAt, i.MaxTier = first, 2 }, never, 0},
		"a short tier":      {func(i *I) { i.Rules.Tier2After = 20 * time.Second }, at(10 * time.Second), 2},
		"no auto_redeliver": {func(i *I) { i.AutoRedeliver = false }, never, 0},
		"nothing failed":    {func(i *I) { i.Failed = 0 }, never, 0},
		"refused payloads":  {func(i *I) { i.Serious = false }, never, 0},
		"quiet time":        {func(i *I) { becomeQuiet(i, epoch) }, never, 0},
		"a customer's":      {func(i *I) { i.Kind, i.TrialEvery = incident.KindDigest, time.Hour }, at(time.Hour), 0},
	} {
		i := alerted()
		i.AutoRedeliver, i.Failed = true, 1
		c.change(i)
		when, tier := i.NextTrial()
		assert.Equal(t, c.at, when, name)
		assert.Equal(t, c.tier, tier, name)
	}
}
