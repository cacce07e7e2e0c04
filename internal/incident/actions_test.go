package incident_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestMalformedActions(t *testing.T) {
	for name, c := range map[string]struct {
		action notify.Action
		valid  bool
	}{
		"empty":             {notify.Action{}, true},
		"a day":             {notify.Action{For: 24 * time.Hour}, true},
		"longer":            {notify.Action{For: 24*time.Hour + 1}, false},
		"negative":          {notify.Action{For: -1}, false},
		"the longest words": {notify.Action{Note: strings.Repeat("n", 1000), By: strings.Repeat("b", 200)}, true},
		"a longer note":     {notify.Action{Note: strings.Repeat("n", 1001)}, false},
		"a longer name":     {notify.Action{By: strings.Repeat("b", 201)}, false},
		"two lines":         {notify.Action{Note: "a\nb"}, false},
	} {
		err := incident.CheckAction(c.action)
		assert.Equal(t, c.valid, err == nil, name)
		assert.Equal(t, !c.valid, webhook.Rejected(err, webhook.Invalid), name)
	}
}

func TestWhatIsOffered(t *testing.T) {
	resolved := func(failed int) *incident.Incident {
		i := alerted()
		i.Failed = failed
		i.Resolve("", epoch)
		return i
	}
	handedOver := alerted()
	handedOver.HandOver(notify.Action{})
	for name, c := range map[string]struct {
		incident *incident.Incident
		want     string
	}{
		"at Tier 2":             {atTier(2), "[acknowledge snooze escalate handover redeliver resolve]"},
		"at Tier 3":             {atTier(3), "[acknowledge handover redeliver resolve]"},
		"handed over":           {handedOver, "[acknowledge snooze escalate redeliver resolve]"},
		"a member":              {newMember(), "[acknowledge escalate redeliver resolve]"},
		"a customer's":          {newCustomer(), "[acknowledge escalate redeliver resolve]"},
		"resolved, with failed": {resolved(1), "[redeliver]"},
		"resolved, with none":   {resolved(0), "[]"},
	} {
		assert.Equal(t, c.want, fmt.Sprint(c.incident.Offered()), name)
	}
	assert.ErrorContains(t, newMember().Permits(notify.Snooze), "hookgov incident snooze 9")
	assert.ErrorContains(t, newCustomer().Permits(notify.Snooze), "hookgov incident escalate 2")
}

func TestASnoozePostponesEveryRemainingTierByItsLength(t *testing.T) {
	for asked, length := range map[time.Duration]time.Duration{0: 30 * time.Minute, time.Hour: time.Hour} {
		for _, i := range []*incident.Incident{alerted(), stormOf(failing())} {
			i.Snooze(asked, at(2*time.Minute))
			assert.Equal(t, pageTimes{notify.OnCall: 5*time.Minute + length, notify.Lead: 15*time.Minute + length}, runClock(i), i.Endpoint)
		}
	}
}

func TestAcknowledgingOneTeamsPageSilencesNoOthers(t *testing.T) {
	for page, want := range map[notify.Audience][]notify.Audience{
		"":           {"oncall@crm", "oncall@pay", "lead@crm", "lead@pay"},
		"oncall@pay": {"oncall@pay", "lead@pay"},
	} {
		storm := stormOf(failing(ofTeam("pay")), failing(ofTeam("crm")))
		runClock(storm)
		storm.Acknowledge(notify.Action{By: "ana", Page: page})
		assert.Equal(t, want, takePages(storm, notify.AcknowledgePage), page)
		assert.Equal(t, "ana", storm.OwnedBy())
	}
}

func TestANamelessAcknowledgementKeepsTheOwner(t *testing.T) {
	i := alerted()
	for _, c := range []struct{ by, owner string }{{"", "someone (Temporal)"}, {"ana", "ana"}, {"", "ana"}} {
		i.Acknowledge(notify.Action{By: c.by, Via: notify.ViaTemporal})
		assert.Equal(t, c.owner, i.Owner)
	}
}

func TestEscalatingPagesAtOnce(t *testing.T) {
	lowStakes, lateMember := alerted(), newMember()
	lowStakes.MaxTier = webhook.TierAutomated
	lateMember.Tier = webhook.TierEngineering
	for name, c := range map[string]struct {
		incident *incident.Incident
		paged    []notify.Audience
	}{
		"past max_tier":      {lowStakes, []notify.Audience{notify.OnCall}},
		"from Tier 2":        {atTier(2), []notify.Audience{notify.Lead}},
		"a customer's":       {newCustomer(), []notify.Audience{notify.OnCall}},
		"a member":           {newMember(), []notify.Audience{notify.OnCall}},
		"a member at Tier 3": {lateMember, []notify.Audience{notify.OnCall, notify.Lead}},
	} {
		c.incident.Escalate(at(time.Minute))
		assert.Equal(t, c.paged, takePages(c.incident, notify.TriggerPage), name)
		assert.Equal(t, incident.KindAlone, c.incident.Kind, name)
	}
}

func TestAHandOverPostsItsNoteAndPagesInfrastructure(t *testing.T) {
	i := alerted()
	i.HandOver(notify.Action{By: "ana", Via: notify.ViaSlack, Note: "DNS"})
	assert.Equal(t, []notify.Notice{
		{Kind: notify.PostHandOver, Text: "Handed over by ana (Slack). Note: DNS"},
		{Kind: notify.TriggerPage, Audience: notify.Infra},
	}, takeNotices(i))
}

func TestResolvingByHandIsRefusedWhileTheTroubleLasts(t *testing.T) {
	i := alerted()
	for health, obstacle := range map[incident.Health]string{
		{CircuitClosed: true}:                "",
		{Retired: true}:                      "",
		{}:                                   "the circuit of a is open",
		{CircuitClosed: true, Overdue: true}: "deliveries to a are overdue",
	} {
		err := i.RefuseResolve(i, health)
		if obstacle == "" {
			assert.NoError(t, err)
			continue
		}
		assert.ErrorContains(t, err, obstacle)
		assert.ErrorContains(t, err, "hookgov incident snooze 1")
		assert.ErrorContains(t, err, "hookgov incident resolve 1 --retire")
	}
	assert.ErrorContains(t, newCustomer().RefuseResolve(stormOf(), incident.Health{}), "hookgov incident resolve 9 --not-ours")

	last := atTier(webhook.TierEngineering)
	err := last.RefuseResolve(last, incident.Health{})
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "snooze", "no tier is left to postpone")
}

func TestEndingItsWorkflowIsRecordedAndEndsNoIncident(t *testing.T) {
	i := alerted()
	i.Interfered(incident.Terminated, notify.Action{By: "ana", Via: notify.ViaTemporal, Key: "k"}, epoch)
	entries, notices := i.TakeEffects()
	require.Len(t, entries, 1)
	assert.Equal(t, "ana (Temporal)", entries[0].Actor)
	assert.Equal(t, "k", entries[0].Key)
	assert.Contains(t, entries[0].Text, "was terminated")
	assert.Equal(t, []notify.Notice{{Kind: notify.Reply, Text: "ana (Temporal): " + entries[0].Text}}, notices)
	assert.Equal(t, at(5*time.Minute), i.NextTierAt())
}
