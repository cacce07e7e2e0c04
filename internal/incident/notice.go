package incident

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// NoticeID finds a notice in the store.
type NoticeID struct {
	Incident webhook.IncidentID `json:"incident"`
	Number   int                `json:"number"`
}

func (i *Incident) tell(notice notify.Notice) {
	if !i.Speaks() {
		return
	}
	channels := []string{""}
	if notice.OnAlert() && notice.Channel == "" {
		channels = append(channels, slices.Sorted(maps.Keys(i.Copies))...)
	}
	for _, channel := range channels {
		if copied := notice; notice.Kind != notify.RefreshAlert || i.AlertIn(channel) != (notify.MessageRef{}) {
			copied.Channel = cmp.Or(channel, notice.Channel)
			i.notices = append(i.notices, copied)
		}
	}
}

// AlertIn is the alert's copy in a channel or, given none, the alert itself.
func (i *Incident) AlertIn(channel string) notify.MessageRef {
	if channel == "" {
		return i.Alert
	}
	return i.Copies[channel]
}

// Say replies in the alert's thread.
func (i *Incident) Say(format string, args ...any) {
	i.tell(notify.Notice{Kind: notify.Reply, Text: fmt.Sprintf(format, args...)})
}

// LogAndSay puts the same words in the timeline and in the alert's thread.
func (i *Incident) LogAndSay(now time.Time, format string, args ...any) {
	i.Log(now, "", format, args...)
	i.Say(format, args...)
}

// announce tells both the alert's thread and the incident channel.
func (i *Incident) announce(text string, broadcast bool) {
	i.tell(notify.Notice{Kind: notify.Reply, Text: text, Broadcast: broadcast})
	if i.Tier == webhook.TierEngineering {
		i.tell(notify.Notice{Kind: notify.ReplyToSummary, Text: text, Broadcast: broadcast})
	}
}

// Appearance differs whenever the alert would read differently.
func (i *Incident) Appearance() string {
	return fmt.Sprint(i.Cause, i.Counts, i.Open(), i.Tier, i.NextStepAt().Unix(), i.QuietSince.IsZero(),
		i.Owner, i.HandedOver, i.Members, i.Resolved) + i.RunID
}

// Refresh asks for the posted alert to be updated, if it is out of date.
func (i *Incident) Refresh() {
	if appearance := i.Appearance(); (i.Alert != (notify.MessageRef{}) || len(i.Copies) > 0) && appearance != i.Shown {
		i.Shown = appearance
		i.tell(notify.Notice{Kind: notify.RefreshAlert})
	}
}

// Sent is what came of a notice.
type Sent struct {
	// Alert or Summary is set if the notice posted it. Shown goes with Alert.
	Alert, Summary notify.MessageRef
	Shown          string
	// Channel is set if Alert is a copy.
	Channel string
	// Entry, if set, goes in the timeline.
	Entry string
	// Refused says that trying again cannot get it through.
	Refused bool
	// Unpaged is the audience whose page was refused, which Entry then tells the channel too.
	Unpaged notify.Audience
	// Keyless is the audience whose page was only printed.
	Keyless notify.Audience
	// Unwatched says that it was a page, and that no word will come if someone silences it.
	Unwatched bool
}

// Finish takes in what came of a notice.
func (i *Incident) Finish(sent Sent, now time.Time) {
	switch _, copied := i.Copies[sent.Channel]; {
	case copied: // the others may show an older state, or a newer
		i.Copies[sent.Channel], i.Shown = sent.Alert, ""
	case sent.Alert != notify.MessageRef{}:
		i.Alert, i.Shown = sent.Alert, sent.Shown
	}
	i.Summary = cmp.Or(sent.Summary, i.Summary)
	if sent.Entry != "" {
		i.Log(now, "", "%s", sent.Entry)
	}
	if sent.Unwatched {
		i.UnwatchedAt = now
	}
	if sent.Refused {
		i.Refusals++
	}
	if sent.Unpaged != "" {
		i.passOn(sent.Unpaged, "A page did not go out, so reach them another way. "+sent.Entry)
	}
	if i.hasOpenPage(sent.Keyless) {
		i.Unreached = append(i.Unreached, sent.Keyless)
	}
}
