package incident

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// NoticeKind is a thing to tell people. The names are stored.
type NoticeKind string

// The kinds of notice.
const (
	PostAlert       NoticeKind = "post alert"
	RefreshAlert    NoticeKind = "refresh alert"
	Reply           NoticeKind = "reply in thread"
	PostDiagnosis   NoticeKind = "post diagnosis"
	PostSummary     NoticeKind = "post in incident channel"
	ReplyToSummary  NoticeKind = "reply in incident channel"
	PostHandOver    NoticeKind = "post hand-over"
	TriggerPage     NoticeKind = "page"
	AcknowledgePage NoticeKind = "acknowledge page"
	ResolvePage     NoticeKind = "resolve page"
	Annotate        NoticeKind = "annotate dashboard"
)

// Notice is a notification that is owed. Its JSON is a stored format.
type Notice struct {
	Kind     NoticeKind      `json:"kind"`
	Audience notify.Audience `json:"audience,omitempty"`
	Text     string          `json:"text,omitempty"`
	// Broadcast shows a reply in the channel too, since old threads go unread.
	Broadcast bool `json:"broadcast,omitempty"`
	// StandIn marks a page that goes in place of another audience's.
	StandIn bool `json:"stand_in,omitempty"`
}

// NoticeID finds a notice in the store.
type NoticeID struct {
	Incident webhook.IncidentID `json:"incident"`
	Number   int                `json:"number"`
}

// Integration is the outside service that a notice goes to.
func (n Notice) Integration() notify.Integration {
	switch {
	case n.Audience != "":
		return notify.PagerDuty
	case n.Kind == Annotate:
		return notify.Grafana
	default:
		return notify.Slack
	}
}

// Lane names a queue whose notices go out in order. Lanes run side by side, so
// that Slack being down delays no page, while a resolve follows its trigger.
func (n Notice) Lane() string {
	switch n.Kind {
	case RefreshAlert:
		return "slack/refresh"
	case PostSummary, ReplyToSummary:
		return "slack/incident-channel"
	case PostHandOver:
		return "slack/infrastructure"
	default:
		return string(n.Integration()) + "/" + string(n.Audience)
	}
}

// Label says what the notice is, for the Temporal UI and the logs.
func (n Notice) Label() string {
	if n.Audience != "" {
		return fmt.Sprintf("%s: %s %s", n.Integration(), n.Kind, n.Audience)
	}
	return fmt.Sprintf("%s: %s", n.Integration(), n.Kind)
}

func (i *Incident) tell(notice Notice) {
	if i.Storm == 0 {
		i.notices = append(i.notices, notice)
	}
}

// Withdraws reports whether this notice, which is owed, makes an earlier one
// pointless: nobody should be woken for what has resolved since.
func (n Notice) Withdraws(earlier Notice) bool {
	return n.Kind == ResolvePage && earlier.Kind == TriggerPage && n.Audience == earlier.Audience
}

// Say replies in the alert's thread.
func (i *Incident) Say(format string, args ...any) {
	i.tell(Notice{Kind: Reply, Text: fmt.Sprintf(format, args...)})
}

// announce tells both the alert's thread and the incident channel.
func (i *Incident) announce(text string, broadcast bool) {
	i.tell(Notice{Kind: Reply, Text: text, Broadcast: broadcast})
	if i.Tier == webhook.TierEngineering {
		i.tell(Notice{Kind: ReplyToSummary, Text: text, Broadcast: broadcast})
	}
}

// Appearance differs whenever the alert would read differently.
func (i *Incident) Appearance(rules policy.Escalation) string {
	return fmt.Sprint(i.Cause, i.Counts, i.Open(), i.Tier, i.NextStepAt(rules).Unix(), i.QuietSince.IsZero(),
		i.Owner, i.HandedOver, i.Members, i.Recovered) + i.RunID
}

// Refresh asks for the posted alert to be updated, if it is out of date.
func (i *Incident) Refresh(rules policy.Escalation) {
	if appearance := i.Appearance(rules); i.Alert != (notify.MessageRef{}) && appearance != i.Shown {
		i.Shown = appearance
		i.tell(Notice{Kind: RefreshAlert})
	}
}

// Sent is what came of a notice.
type Sent struct {
	// Alert or Summary is set if the notice posted it. Shown goes with Alert.
	Alert, Summary notify.MessageRef
	Shown          string
	// Entry, if set, goes in the timeline.
	Entry string
	// Unpaged is the audience whose page was refused, which Entry then tells the channel too.
	Unpaged notify.Audience
	// Keyless is the audience whose page was only printed.
	Keyless notify.Audience
}

// Finish takes in what came of a notice.
func (i *Incident) Finish(sent Sent, now time.Time) {
	if sent.Alert != (notify.MessageRef{}) {
		i.Alert, i.Shown = sent.Alert, sent.Shown
	}
	i.Summary = cmp.Or(sent.Summary, i.Summary)
	if sent.Entry != "" {
		i.Log(now, "", "%s", sent.Entry)
	}
	if sent.Unpaged != "" {
		i.passOn(sent.Unpaged, "A page did not go out, so reach them another way. "+sent.Entry)
	}
	if i.hasOpenPage(sent.Keyless) {
		i.Unreached = append(i.Unreached, sent.Keyless)
	}
}
