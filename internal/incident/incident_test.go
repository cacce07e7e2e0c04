package incident_test

import (
	"encoding/json"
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

var (
	rules   = policy.Default().Escalation
	epoch   = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	serious = incident.Trouble{Cause: "down"}
	minor   = incident.Trouble{Cause: "refused", Minor: true}
)

func open(trouble incident.Trouble) *incident.Incident {
	i := incident.New(1, "a", incident.Placement{}, trouble, epoch)
	i.Rules = rules
	return i
}

func TestQuietTime(t *testing.T) {
	now := epoch.Add(time.Second)
	for name, c := range map[string]struct {
		trouble incident.Trouble
		health  incident.Health
		quiet   bool
	}{
		"recovered":                    {serious, incident.Health{CircuitClosed: true, LastSuccessAt: now}, true},
		"no success since":             {serious, incident.Health{CircuitClosed: true, LastSuccessAt: epoch.Add(-1)}, false},
		"still probing":                {serious, incident.Health{LastSuccessAt: now}, false},
		"something overdue":            {serious, incident.Health{CircuitClosed: true, LastSuccessAt: now, Overdue: true}, false},
		"refused payloads":             {minor, incident.Health{CircuitClosed: true}, true},
		"those, and an old redelivery": {minor, incident.Health{CircuitClosed: true, Overdue: true}, true},
		"removed for good":             {serious, incident.Health{Retired: true}, true},
	} {
		i := open(c.trouble)
		i.Observe(c.health, now)
		assert.Equal(t, c.quiet, i.ResolvesAt().Equal(now.Add(time.Minute)), name)
		assert.Equal(t, !c.quiet, i.NextTierAt().Equal(epoch.Add(5*time.Minute)), name)
	}
}

func TestFlapping(t *testing.T) {
	for name, c := range map[string]struct {
		first, next incident.Trouble
		by          string
		after       time.Duration
		flaps       bool
	}{
		"at the limit":       {serious, serious, "", 15 * time.Minute, true},
		"past it":            {serious, serious, "", 15*time.Minute + 1, false},
		"resolved by hand":   {serious, serious, "ops", 0, false},
		"a refused payload":  {serious, minor, "", 0, false},
		"after refused ones": {minor, serious, "", 0, false},
	} {
		i := open(c.first)
		i.Resolve(c.by, epoch)
		assert.Equal(t, c.flaps, i.Flaps(c.next, epoch.Add(c.after)), name)
	}
}

func TestSnoozingATierThatIsOverdueCountsFromNow(t *testing.T) {
	i := open(serious)
	i.Snooze(10*time.Minute, epoch.Add(time.Hour))
	require.Equal(t, epoch.Add(70*time.Minute), i.NextTierAt())
}

func TestRemindersComeAt24And48Hours(t *testing.T) {
	p := incident.PostMortem{BreachedAt: epoch, DueAt: epoch.Add(rules.PostMortemWithin)}
	for reminder, after := range map[incident.Reminder]time.Duration{incident.Requested: 0, incident.HalfWay: 24 * time.Hour, incident.Overdue: 48 * time.Hour} {
		assert.Equal(t, epoch.Add(after), p.RemindAt(reminder))
	}
}

func TestNoOneIsPagedTwiceAndEveryPageIsResolved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		i, now, paged := open(serious), epoch, map[notify.Audience]bool{}
		for range 20 {
			now = now.Add(time.Minute)
			switch verb := notify.Verbs[random.IntN(len(notify.Verbs))]; {
			case !i.Open():
				i.Reopen(serious, now)
			case i.Permits(verb) != nil, verb == notify.Redeliver:
				i.Critical++
			case verb == notify.Acknowledge:
				i.Acknowledge(notify.Action{})
			case verb == notify.Escalate:
				i.Escalate(now)
			case verb == notify.HandOver:
				i.HandOver(notify.Action{})
			case verb == notify.Resolve:
				i.Resolve("", now)
			}
			_, notices := i.TakeEffects()
			for _, notice := range notices {
				if notice.Audience != "" {
					require.Equal(t, notice.Kind != notify.TriggerPage, paged[notice.Audience], notice)
					paged[notice.Audience] = notice.Kind != notify.ResolvePage
				}
			}
			last := i.Open() && i.Tier == webhook.TierEngineering
			require.Equal(t, i.Open() && i.Tier >= webhook.TierOnCall, paged[notify.OnCall])
			require.Equal(t, last, paged[notify.Lead])
			require.Equal(t, last && i.Critical > 0, paged[notify.CTO])
			require.Equal(t, i.Open() && i.HandedOver, paged[notify.Infra])

			stored, err := json.Marshal(i) // as between any two changes in the store
			require.NoError(t, err)
			i = nil
			require.NoError(t, json.Unmarshal(stored, &i))
			i.Rules = rules
		}
	}
}
