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

func TestWhatMakesAnIncidentWorse(t *testing.T) {
	type T = incident.Trouble
	timeout, late := T{Symptom: incident.NoAnswer}, T{Symptom: incident.Lateness, Late: true}
	refused := T{Symptom: incident.RefusedPayloads, Minor: true}
	for name, c := range map[string]struct {
		first, next T
		worse       bool
		symptom     incident.Symptom
	}{
		"more of the same":        {timeout, timeout, false, incident.NoAnswer},
		"another symptom":         {timeout, T{Symptom: "HTTP 401"}, true, "HTTP 401"},
		"a first critical hit":    {timeout, T{Symptom: incident.NoAnswer, Critical: true}, true, incident.NoAnswer},
		"late after failures":     {timeout, late, false, incident.NoAnswer},
		"refused after failures":  {timeout, refused, false, incident.NoAnswer},
		"failures after refusals": {refused, timeout, true, incident.NoAnswer},
		"late after refusals":     {refused, late, true, incident.Lateness},
		"more refusals":           {refused, refused, false, incident.RefusedPayloads},
	} {
		i := open(c.first)
		assert.Equal(t, c.worse, i.AddTrouble(c.next, at(time.Minute)), name)
		assert.Equal(t, c.symptom, i.Symptom, name)
	}

	quiet := open(timeout)
	becomeQuiet(quiet, at(time.Minute))
	assert.True(t, quiet.AddTrouble(timeout, at(time.Minute)), "trouble that comes back")
	assert.Equal(t, never, quiet.ResolvesAt())
}

func TestTheCauseFollowsTheFailure(t *testing.T) {
	type T = incident.Trouble
	for want, next := range map[string]T{
		"HTTP 401": {Symptom: "HTTP 401", Cause: "HTTP 401"},
		"first":    {Symptom: incident.Lateness, Late: true, Cause: "late, which says less"},
	} {
		i := open(T{Symptom: incident.NoAnswer, Cause: "first"})
		i.AddTrouble(T{Symptom: incident.NoAnswer, Cause: "more of the same"}, at(time.Second))
		i.AddTrouble(next, at(time.Minute))
		assert.Equal(t, want, i.Cause)
	}
}

func TestTheClockRestartsOnlyWhenRefusedPayloadsTurnSerious(t *testing.T) {
	for first, want := range map[incident.Trouble]time.Duration{minor: 8 * time.Minute, serious: 5 * time.Minute} {
		i := open(first)
		i.AddTrouble(serious, at(3*time.Minute))
		assert.Equal(t, at(want), i.NextTierAt(), first.Cause)
	}
}

func TestWhichTroubleResolvesWithoutASuccess(t *testing.T) {
	late, lastSuccess := incident.Trouble{Late: true}, at(-time.Hour)
	for name, c := range map[string]struct {
		troubles []incident.Trouble
		health   incident.Health
		want     bool
	}{
		"only late":           {[]incident.Trouble{late, late}, incident.Health{CircuitClosed: true}, true},
		"late, and refused":   {[]incident.Trouble{late, minor}, incident.Health{CircuitClosed: true}, true},
		"late, and forced":    {[]incident.Trouble{late}, incident.Health{Forced: true}, true},
		"late, and retrying":  {[]incident.Trouble{late}, incident.Health{CircuitClosed: true, Retrying: true}, false},
		"late, and overdue":   {[]incident.Trouble{late}, incident.Health{CircuitClosed: true, Overdue: true}, false},
		"late, then a failed": {[]incident.Trouble{late, serious}, incident.Health{CircuitClosed: true}, false},
		"failed, then a late": {[]incident.Trouble{serious, late}, incident.Health{CircuitClosed: true}, false},
	} {
		i := open(c.troubles[0])
		i.OrderTrouble(c.troubles[0], true, lastSuccess, epoch)
		for _, trouble := range c.troubles[1:] {
			blameless := i.Blameless(lastSuccess)
			i.AddTrouble(trouble, epoch)
			i.OrderTrouble(trouble, blameless, lastSuccess, epoch)
		}
		c.health.LastSuccessAt = lastSuccess
		i.Observe(c.health, epoch)
		assert.Equal(t, c.want, i.ResolvesAt().Equal(at(time.Minute)), name)
	}
}

func TestASuccessByAFasterClockDoesNotOutdateLaterTrouble(t *testing.T) {
	i, success := open(serious), at(time.Second)
	i.OrderTrouble(serious, true, success, epoch)
	i.Observe(incident.Health{CircuitClosed: true, LastSuccessAt: success}, success)
	assert.Equal(t, never, i.ResolvesAt())
}

func TestADeliveryIsHitOnce(t *testing.T) {
	i := open(serious)
	i.Count(webhook.Delivery{Priority: webhook.Critical, Status: webhook.Pending}, true)
	assert.Equal(t, incident.Counts{Hit: 1, Critical: 1, Highest: webhook.Critical}, i.Counts)
	i.Count(webhook.Delivery{Priority: webhook.Critical, Status: webhook.Failed}, false)
	assert.Equal(t, incident.Counts{Hit: 1, Critical: 1, Failed: 1, Highest: webhook.Critical}, i.Counts)
	i.Count(webhook.Delivery{Priority: webhook.High, Status: webhook.Failed}, true)
	i.CountUnsent()
	assert.Equal(t, incident.Counts{Hit: 3, Critical: 1, Failed: 3, Highest: webhook.Critical}, i.Counts)
}

func TestReopeningResumesTheClockAndPagesAgain(t *testing.T) {
	i := atTier(webhook.TierOnCall)
	i.Resolve("", at(7*time.Minute))
	assert.Equal(t, []notify.Audience{notify.OnCall}, takePages(i, notify.ResolvePage))
	i.Reopen(serious, at(17*time.Minute))
	assert.Equal(t, []notify.Audience{notify.OnCall}, takePages(i, notify.TriggerPage))
	assert.Equal(t, at(25*time.Minute), i.NextTierAt())
}

func TestACustomersFlapBringsBackNoPages(t *testing.T) {
	for kind, want := range map[incident.Kind]bool{incident.KindDigest: true, incident.KindMember: false, incident.KindAlone: false} {
		i := newCustomer()
		i.Kind = kind
		i.Resolve("", epoch)
		assert.Equal(t, want, i.Flaps(serious, epoch), kind)
	}
}

func TestTimeInMaintenanceDoesNotCount(t *testing.T) {
	i, until := alerted(), at(62*time.Minute)
	i.Maintain(false, never, at(time.Minute))
	i.Maintain(true, until, at(2*time.Minute))
	i.Maintain(true, until, at(30*time.Minute))
	i.Maintain(false, never, until)
	assert.Equal(t, at(65*time.Minute), i.NextTierAt())
	assert.Equal(t, []notify.Kind{notify.Reply, notify.Reply}, takeKinds(i), "its beginning and its end")
}

func TestAClockThatIsSetInMaintenanceIsNotMovedByTheTimeBefore(t *testing.T) {
	const until = 10 * time.Hour
	during := at(9 * time.Hour)
	refusing := open(incident.Trouble{Symptom: incident.RefusedPayloads, Minor: true})
	refusing.MaxTier = webhook.TierEngineering
	silent := placed(incident.Placement{Kind: incident.KindDigest})
	for name, c := range map[string]struct {
		incident *incident.Incident
		happens  func(*incident.Incident)
		pagesIn  time.Duration
	}{
		"it worsens":         {refusing, func(i *incident.Incident) { i.AddTrouble(serious, during) }, 5 * time.Minute},
		"a team takes it on": {silent, func(i *incident.Incident) { i.Move(incident.Placement{}, during) }, 5 * time.Minute},
		"it is snoozed":      {alerted(), func(i *incident.Incident) { i.Snooze(time.Hour, during) }, 63 * time.Minute},
		"it flaps": {alerted(), func(i *incident.Incident) {
			i.Resolve("", during)
			i.Reopen(serious, at(until))
		}, 3 * time.Minute},
	} {
		c.incident.Maintain(true, at(until), at(2*time.Minute))
		c.happens(c.incident)
		c.incident.Maintain(false, never, at(until))
		assert.Equal(t, at(until+c.pagesIn), c.incident.NextTierAt(), name)
	}
}

func TestAPauseIsToldWithItsMend(t *testing.T) {
	i := alerted()
	i.NotePause("answered 410", epoch)
	assert.Equal(t, "it answered 410, so it is paused", i.Cause)
	notices := takeNotices(i)
	require.Len(t, notices, 1)
	assert.Contains(t, notices[0].Text, "hookgov endpoint resume a")
}
