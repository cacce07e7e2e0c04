package notify

import (
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Verb is something that a person can do about an incident. Each is also the
// name of a signal, of an update and of a Slack button's action.
type Verb string

// The verbs.
const (
	Acknowledge Verb = "acknowledge"
	Snooze      Verb = "snooze"
	Escalate    Verb = "escalate"
	HandOver    Verb = "handover"
	Redeliver   Verb = "redeliver"
	Resolve     Verb = "resolve"
)

// Verbs lists them in the order in which they are offered.
var Verbs = [...]Verb{Acknowledge, Snooze, Escalate, HandOver, Redeliver, Resolve}

// DefaultSnooze is the length of a snooze that names none, as a button's does.
const DefaultSnooze = 30 * time.Minute

// Source is where an action was taken.
type Source string

// The sources.
const (
	ViaAPI       Source = "API"
	ViaWeb       Source = "web app"
	ViaSlack     Source = "Slack"
	ViaPagerDuty Source = "PagerDuty"
	ViaTemporal  Source = "Temporal"
)

// Action is one person's act on one incident.
type Action struct {
	Incident webhook.IncidentID
	Verb     Verb
	// By is empty where the source names nobody.
	By string
	// Member is the ID of whoever has pressed a button in Slack, and From the address of whoever has called the API.
	Member, From string
	// Teams, if set, are the only ones that it may be for.
	Teams []string
	Via   Source
	Note  string
	// For is a snooze's length; zero means DefaultSnooze.
	For time.Duration
	// FromTier, if set with Escalate, is the only tier at which it is meant.
	FromTier webhook.Tier
	// Retire, with Resolve, says that the endpoint is dead for good.
	Retire bool
	// NotOurs, with Resolve, says that a storm's customers are failing through no fault of ours.
	NotOurs bool
	// At is when the source says it happened, or zero for now.
	At time.Time
	// Key, if set, makes a repeat of the same callback or activity do nothing.
	Key string
	// Page is whose page it was taken on, if it was.
	Page Audience
}

// PageFate is what a pager did to a page with no person's say about the incident.
type PageFate string

// The fates, as they end a sentence.
const (
	PageMerged   PageFate = "merged into another incident in PagerDuty"
	PageSilenced PageFate = "acknowledged by PagerDuty's automation"
	PageClosed   PageFate = "resolved by PagerDuty's automation"
)

// PageNews tells of a page's fate.
type PageNews struct {
	Incident webhook.IncidentID
	Audience Audience
	Fate     PageFate
	At       time.Time
	// Key makes a repeat do nothing.
	Key string
}

// PageWatcher is an Actor that also hears of pages' fates.
type PageWatcher interface {
	Actor
	HearOfPage(ctx context.Context, news PageNews) error
}

// Actor carries out an action and says in a sentence what came of it. The error
// is a *webhook.Rejection if the action was refused; a refusal of one taken in
// Slack or PagerDuty is explained in the alert's thread by the Actor itself.
type Actor interface {
	Act(ctx context.Context, action Action) (string, error)
}
