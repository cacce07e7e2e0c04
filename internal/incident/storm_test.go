package incident_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestAStormSumsItsMembers(t *testing.T) {
	storm := stormOf(
		failing(func(c *incident.Cohort) { c.Members, c.Counts = 3, incident.Counts{Hit: 7, Critical: 3, Failed: 5} }),
		failing(recovered, func(c *incident.Cohort) { c.Members, c.Quiet, c.Counts = 2, true, incident.Counts{Hit: 2, Failed: 1} }),
		failing(func(c *incident.Cohort) { c.Members, c.Open, c.Counts = 4, false, incident.Counts{} }),
	)
	assert.Equal(t, incident.Counts{Hit: 9, Critical: 3, Failed: 6}, storm.Counts)
	assert.Equal(t, 9, storm.Members)
	assert.Equal(t, 2, storm.Recovered)
	assert.Equal(t, 4, storm.Unrecovered())
	assert.Equal(t, never, storm.ResolvesAt())

	storm.Gather([]incident.Cohort{failing(recovered)}, at(time.Hour))
	assert.Equal(t, at(time.Hour), storm.ResolvesAt(), "each member has served its own quiet time")
}

func TestAJoiningMemberKeepsAStormGrowing(t *testing.T) {
	storm, first, second := stormOf(), newMember(), newMember()
	storm.Take(first, first.Likeness(), at(4*time.Minute))
	assert.True(t, storm.Growing(at(9*time.Minute-1)))
	assert.False(t, storm.Growing(at(9*time.Minute)))

	storm.Take(first, first.Likeness(), at(8*time.Minute))
	assert.False(t, storm.Growing(at(9*time.Minute)), "one that only got worse is not new")

	storm.Take(second, second.Likeness(), at(4*time.Minute))
	assert.True(t, second.JoinedAt.After(first.JoinedAt), "no two share a time")
	assert.Equal(t, at(5*time.Minute), storm.NextTierAt())
}

func TestAStormReopensAtTheTierOfTheMemberThatFlapped(t *testing.T) {
	storm, member := stormOf(failing()), newMember()
	runClock(storm)
	storm.Resolve("", at(20*time.Minute))
	storm.TakeEffects()

	member.Tier = webhook.TierOnCall
	storm.Take(member, member.Likeness(), at(21*time.Minute))
	assert.True(t, storm.Open())
	assert.Equal(t, webhook.TierOnCall, storm.Tier)
	assert.Equal(t, []notify.Audience{notify.OnCall}, takePages(storm, notify.TriggerPage))
}

func TestAMemberThatLeavesKeepsItsClockButForSnoozedTime(t *testing.T) {
	for name, c := range map[string]struct{ snooze, leaves, pages time.Duration }{
		"never snoozed":     {0, 2 * time.Minute, 5 * time.Minute},
		"during the snooze": {time.Hour, 20 * time.Minute, 25 * time.Minute},
		"after the snooze":  {10 * time.Minute, 12 * time.Minute, 15 * time.Minute},
	} {
		storm, member := stormOf(failing()), newMember()
		if c.snooze > 0 {
			storm.Snooze(c.snooze, epoch)
		}
		storm.Release(member, at(c.leaves))
		member.Move(incident.Placement{}, at(c.leaves))
		assert.Equal(t, []notify.Kind{notify.PostAlert, notify.Annotate}, takeKinds(member), name)
		assert.Equal(t, at(c.pages), member.NextTierAt(), name)
	}
}

func TestTimeSpentSilentDoesNotCount(t *testing.T) {
	i := newCustomer()
	i.Move(incident.Placement{}, at(time.Hour))
	assert.Equal(t, at(65*time.Minute), i.NextTierAt())
}

func TestAMemberShowsItsStormsOwnerAndRunUntilItLeaves(t *testing.T) {
	storm, member := stormOf(), newMember()
	storm.Owner, storm.RunID = "ana", "run-1"
	shown := func() []any {
		return []any{member.Speaker(), member.SpeakerID(), member.OwnedBy(), member.SpeakersRun()}
	}
	member.Under(storm)
	assert.Equal(t, []any{"storm:9", storm.ID, "ana", "run-1"}, shown())
	member.Move(incident.Placement{}, epoch)
	assert.Equal(t, []any{"b", member.ID, "", ""}, shown())
}

func TestAStormsThreadNumbersItsMembers(t *testing.T) {
	storm := stormOf()
	storm.List([]string{"a", "b"}, at(1))
	storm.List([]string{"c"}, at(2))
	assert.Equal(t, []notify.Notice{
		{Kind: notify.Reply, Text: "In this storm (1 to 2): a, b"},
		{Kind: notify.Reply, Text: "In this storm (3 to 3): c"},
	}, takeNotices(storm))
	assert.Equal(t, at(2), storm.ListedUntil)
}
