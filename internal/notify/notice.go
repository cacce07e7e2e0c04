package notify

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
)

// Kind is a thing to tell people. The names are stored.
type Kind string

// The kinds of notice.
const (
	PostAlert       Kind = "post alert"
	RefreshAlert    Kind = "refresh alert"
	Reply           Kind = "reply in thread"
	PostDiagnosis   Kind = "post diagnosis"
	PostSummary     Kind = "post in incident channel"
	ReplyToSummary  Kind = "reply in incident channel"
	PostHandOver    Kind = "post hand-over"
	TriggerPage     Kind = "page"
	AcknowledgePage Kind = "acknowledge page"
	ResolvePage     Kind = "resolve page"
	Annotate        Kind = "annotate dashboard"
	// PostNews and SendMail belong to no incident.
	PostNews Kind = "post news"
	SendMail Kind = "send mail"
)

// Notice is something that people are yet to be told. Its JSON is a stored format.
type Notice struct {
	Kind     Kind     `json:"kind"`
	Audience Audience `json:"audience,omitempty"`
	Text     string   `json:"text,omitempty"`
	// Broadcast shows a reply in the channel too, since old threads go unread.
	Broadcast bool `json:"broadcast,omitempty"`
	// StandIn marks a page that goes in place of another audience's.
	StandIn bool `json:"stand_in,omitempty"`
	// Repeat marks one that has been sent before, and most likely is still open.
	Repeat bool `json:"repeat,omitempty"`
	// Channel is set where it goes to another team's copy of the alert.
	Channel string `json:"channel,omitempty"`
}

// Medium is a way to reach people, whoever provides it.
type Medium string

// The media.
const (
	Chat      Medium = "chat"
	Pager     Medium = "pager"
	Dashboard Medium = "dashboard"
	Mail      Medium = "mail"
)

// Destination is where a notice goes: a channel of the chat, an audience's pager, the dashboard or an address.
type Destination struct {
	Medium Medium
	// Channel is a name with its "#", or an ID.
	Channel  string
	Audience Audience
	Address  string
}

// Destination is the notice's. The incident channel is named for the day.
func (n Notice) Destination(rules policy.Escalation, day time.Time) Destination {
	switch n.Kind {
	case TriggerPage, AcknowledgePage, ResolvePage:
		return Destination{Medium: Pager, Audience: n.Audience}
	case Annotate:
		return Destination{Medium: Dashboard}
	case PostSummary, ReplyToSummary:
		return Destination{Medium: Chat, Channel: "#" + rules.IncidentChannelPrefix + day.UTC().Format(time.DateOnly)}
	case PostHandOver:
		return Destination{Medium: Chat, Channel: rules.InfraChannel}
	}
	return Destination{Medium: Chat, Channel: cmp.Or(n.Channel, rules.AlertChannel)}
}

// OnAlert reports whether it posts the alert, refreshes that, or replies to it.
func (n Notice) OnAlert() bool {
	return n.Kind == PostAlert || n.Kind == RefreshAlert || n.Kind == PostDiagnosis || n.Kind == Reply
}

// Lane names a queue whose notices go out in order. Lanes run side by side, so
// that the chat being down delays no page, while a resolve follows its trigger.
func (n Notice) Lane() string {
	switch n.Kind {
	case TriggerPage, AcknowledgePage, ResolvePage:
		return "pager/" + string(n.Audience)
	case PostAlert, PostDiagnosis, Reply:
		return "alert" + n.Channel
	case PostSummary, ReplyToSummary:
		return "summary"
	}
	return string(n.Kind) + n.Channel
}

// Deed says in a few words what sending it does.
func (n Notice) Deed(rules policy.Escalation) string {
	switch n.Kind {
	case PostAlert:
		return "alert " + cmp.Or(n.Channel, rules.AlertChannel)
	case TriggerPage:
		return "page " + n.Audience.Name()
	case AcknowledgePage, ResolvePage:
		return string(n.Kind) + " of " + n.Audience.Name()
	}
	return string(n.Kind)
}

// Withdraws reports whether this notice, which is owed, makes an earlier one
// pointless: nobody should be woken for what has resolved since.
func (n Notice) Withdraws(earlier Notice) bool {
	return n.Kind == ResolvePage && earlier.Kind == TriggerPage && n.Audience == earlier.Audience
}
