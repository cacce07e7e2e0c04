package incident_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

func closeByAutomation(i *incident.Incident, now time.Time) {
	i.HearOfPage(notify.PageNews{Audience: notify.OnCall, Fate: notify.PageClosed, At: now}, now)
}

func TestAPageThatAutomationClosesTwiceIn5MinutesIsPassedOn(t *testing.T) {
	for gap, want := range map[time.Duration]notify.Audience{5*time.Minute - 1: notify.Lead, 5 * time.Minute: notify.OnCall} {
		i := atTier(webhook.TierOnCall)
		closeByAutomation(i, at(6*time.Minute))
		assert.Equal(t, []notify.Audience{notify.OnCall}, takePages(i, notify.TriggerPage), "the first is sent again at once")
		closeByAutomation(i, at(6*time.Minute+gap))
		assert.Equal(t, []notify.Audience{want}, takePages(i, notify.TriggerPage), gap)
	}
}

func TestAPageClosedInTheQuietTimeIsSentOnlyIfTheTroubleReturns(t *testing.T) {
	i := atTier(webhook.TierOnCall)
	becomeQuiet(i, at(6*time.Minute))
	closeByAutomation(i, at(6*time.Minute))
	closeByAutomation(i, at(6*time.Minute))
	assert.Empty(t, takeNotices(i))

	i.AddTrouble(serious, at(6*time.Minute+time.Second))
	assert.Equal(t, []notify.Audience{notify.OnCall}, takePages(i, notify.TriggerPage))
	assert.Empty(t, takeNotices(i))
}

func TestNewsThatPagesNoOne(t *testing.T) {
	for name, c := range map[string]struct {
		news     notify.PageNews
		silenced bool
	}{
		"merged":               {notify.PageNews{Audience: notify.OnCall, Fate: notify.PageMerged, At: epoch}, true},
		"silenced":             {notify.PageNews{Audience: notify.OnCall, Fate: notify.PageSilenced, At: epoch}, true},
		"of one never paged":   {notify.PageNews{Audience: notify.Lead, Fate: notify.PageClosed, At: epoch}, false},
		"before the reopening": {notify.PageNews{Audience: notify.OnCall, Fate: notify.PageClosed, At: at(-1)}, false},
	} {
		i := atTier(webhook.TierOnCall)
		i.ReopenedAt = epoch
		assert.Equal(t, c.silenced, i.HearOfPage(c.news, at(time.Hour)), name)
		assert.Empty(t, takePages(i, notify.TriggerPage), name)
	}
}

func TestARefusedPageGoesToTheNextAudience(t *testing.T) {
	type audiences = []notify.Audience
	for name, c := range map[string]struct {
		paged, unreached audiences
		next             audiences
		said             string
	}{
		"infrastructure":   {audiences{notify.Infra}, nil, audiences{notify.OnCall}, "Paging on-call instead."},
		"a team's on-call": {audiences{"oncall@pay"}, nil, audiences{notify.OnCall}, "Paging on-call instead."},
		"on-call":          {audiences{notify.OnCall}, nil, audiences{notify.Lead}, "Paging the engineering lead instead."},
		"the lead":         {audiences{notify.Lead}, nil, audiences{notify.CTO}, "Paging the CTO instead."},
		"the CTO":          {audiences{notify.CTO}, nil, nil, "Nobody comes after them."},
		"the next is up":   {audiences{notify.OnCall, notify.Lead}, nil, nil, "who has been paged already."},
		"it has no key":    {audiences{notify.OnCall, notify.Lead}, audiences{notify.Lead}, audiences{notify.CTO}, "Paging the CTO instead."},
	} {
		i := alerted()
		i.Paged = c.paged
		for _, audience := range c.unreached {
			i.Finish(incident.Sent{Keyless: audience}, epoch)
		}
		i.Finish(incident.Sent{Unpaged: c.paged[0]}, epoch)
		notices := takeNotices(i)
		require.Len(t, notices, len(c.next)+1, name)
		for n, audience := range c.next {
			assert.Equal(t, audience, notices[n].Audience, name)
			assert.True(t, notices[n].StandIn, name)
		}
		reply := notices[len(notices)-1]
		assert.Contains(t, reply.Text, c.said, name)
		assert.True(t, reply.Broadcast, name)
	}
}

func TestADrillsPageIsNotPassedOn(t *testing.T) {
	drill := newDrill()
	step(drill, at(time.Minute))
	require.Equal(t, []notify.Audience{notify.OnCall}, takePages(drill, notify.TriggerPage))
	drill.Finish(incident.Sent{Unpaged: notify.OnCall, Unwatched: true}, at(time.Minute))
	assert.Equal(t, []notify.Kind{notify.Reply}, takeKinds(drill))
	assert.Equal(t, never, drill.RepeatAt())
}

func TestAStormKeepsAStandInAsLongAsThePageThatItStandsFor(t *testing.T) {
	upToOnCall := failing(func(c *incident.Cohort) { c.MaxTier = webhook.TierOnCall })
	lowStakes := failing(func(c *incident.Cohort) { c.MaxTier = webhook.TierAutomated })
	storm := stormOf(upToOnCall, lowStakes)
	runClock(storm)
	storm.Finish(incident.Sent{Unpaged: notify.OnCall}, at(5*time.Minute))

	storm.Gather([]incident.Cohort{upToOnCall, lowStakes}, at(6*time.Minute))
	assert.Equal(t, []notify.Audience{notify.OnCall, notify.Lead}, storm.Paged)
	storm.Gather([]incident.Cohort{failing(recovered), lowStakes}, at(7*time.Minute))
	assert.Empty(t, storm.Paged)
}

func TestAnUnwatchedPageIsSentAgainAfter15Minutes(t *testing.T) {
	i := atTier(webhook.TierOnCall)
	assert.Equal(t, never, i.RepeatAt())
	i.Finish(incident.Sent{Unwatched: true}, at(5*time.Minute))

	i.RepeatPages(at(20*time.Minute - 1))
	assert.Empty(t, takeNotices(i))
	i.RepeatPages(at(20 * time.Minute))
	assert.Equal(t, []notify.Notice{{Kind: notify.TriggerPage, Audience: notify.OnCall, Repeat: true}}, takeNotices(i))
	assert.Equal(t, never, i.RepeatAt(), "until the repeat has gone out")

	i.Finish(incident.Sent{Unwatched: true}, at(20*time.Minute))
	assert.Equal(t, at(35*time.Minute), i.RepeatAt())
	becomeQuiet(i, at(21*time.Minute))
	assert.Equal(t, never, i.RepeatAt())
}
