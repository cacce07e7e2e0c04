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

var posted = notify.MessageRef{Channel: "C1"}

func TestOnlyAnIncidentThatSpeaksSendsNotices(t *testing.T) {
	for _, i := range []*incident.Incident{newMember(), newCustomer()} {
		i.LogAndSay(epoch, "news")
		i.Resolve("", epoch)
		entries, notices := i.TakeEffects()
		assert.Contains(t, entries, incident.Entry{At: epoch, Text: "news"}, i.Kind)
		assert.Empty(t, notices, i.Kind)
	}
}

func TestAResolveIsToldWhereverTheIncidentWas(t *testing.T) {
	for tier, want := range map[webhook.Tier][]notify.Kind{
		1: {notify.Reply, notify.Annotate},
		2: {notify.Reply, notify.ResolvePage, notify.Annotate},
		3: {notify.Reply, notify.ReplyToSummary, notify.ResolvePage, notify.ResolvePage, notify.Annotate},
	} {
		i := atTier(tier)
		i.Resolve("", at(time.Hour))
		assert.Equal(t, want, takeKinds(i), tier)
	}
}

func TestAPostedAlertIsRefreshedOnceForEachChange(t *testing.T) {
	type I = incident.Incident
	for name, change := range map[string]func(*I){
		"cause":      func(i *I) { i.ChangeCause("slow", epoch) },
		"counts":     func(i *I) { i.CountUnsent() },
		"owner":      func(i *I) { i.Acknowledge(notify.Action{By: "ana"}) },
		"snooze":     func(i *I) { i.Snooze(time.Minute, epoch) },
		"quiet time": func(i *I) { becomeQuiet(i, epoch) },
		"run":        func(i *I) { i.RunID = "run-2" },
	} {
		i := alerted()
		i.Refresh()
		require.Empty(t, takeNotices(i), "it is not posted yet")
		i.Finish(incident.Sent{Alert: posted, Shown: i.Appearance()}, epoch)
		i.Refresh()
		require.Empty(t, takeNotices(i), "it is up to date")

		change(i)
		i.Refresh()
		i.Refresh()
		assert.Equal(t, []notify.Kind{notify.RefreshAlert}, takeKinds(i), name)
	}
}

func TestEachCopyOfAnAlertGetsRepliesAndOncePostedRefreshes(t *testing.T) {
	i := alerted()
	i.Copies = map[string]notify.MessageRef{"#pay": {}, "#crm": {}}
	i.Finish(incident.Sent{Alert: posted, Shown: i.Appearance()}, epoch)
	i.Finish(incident.Sent{Alert: notify.MessageRef{Channel: "C2"}, Channel: "#pay"}, epoch)
	assert.Equal(t, posted, i.AlertIn(""))

	i.Say("news")
	i.Refresh()
	assert.Equal(t, []notify.Notice{
		{Kind: notify.Reply, Text: "news"},
		{Kind: notify.Reply, Text: "news", Channel: "#crm"},
		{Kind: notify.Reply, Text: "news", Channel: "#pay"},
		{Kind: notify.RefreshAlert},
		{Kind: notify.RefreshAlert, Channel: "#pay"},
	}, takeNotices(i))
}

func TestARefusedNoticeIsCountedAndLoggedAndForgetsNoMessage(t *testing.T) {
	i := alerted()
	i.Finish(incident.Sent{Alert: posted, Summary: posted}, epoch)
	i.Finish(incident.Sent{Refused: true, Entry: "100% refused"}, epoch)
	entries, _ := i.TakeEffects()
	assert.Equal(t, []incident.Entry{{At: epoch, Text: "100% refused"}}, entries)
	assert.Equal(t, 1, i.Refusals)
	assert.Equal(t, posted, i.Alert)
	assert.Equal(t, posted, i.Summary)
}
