// Package notify says what hookgov sends to a chat, a pager or a dashboard,
// and what they send back. The vendors' packages import it, never the reverse.
package notify

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Message is what people read. Every string in it is plain text, and may hold a
// stranger's words.
type Message struct {
	Title string
	// Fields are short facts, shown side by side under the title.
	Fields []Field
	// Paragraphs follow the fields, and may hold line breaks.
	Paragraphs []string
	Links      []Link
	// Buttons act on Incident, of this Installation and no other.
	Buttons      []Verb
	Incident     webhook.IncidentID
	Installation string
	// Endpoint and Critical are a page's. A dashboard marks from Start to End, which is zero while the incident is open.
	Endpoint   string
	Critical   bool
	Start, End time.Time
}

// Field is a labelled fact.
type Field struct{ Label, Value string }

// Link is a labelled URL of our own making.
type Link struct{ Label, URL string }

// MessageRef finds a posted message again. Its JSON is a stored format.
type MessageRef struct {
	Channel   string `json:"channel"`
	Timestamp string `json:"ts"`
}

// Notification is a notice once it is worded and addressed.
type Notification struct {
	Kind Kind
	To   Destination
	Message
	// Thread, if not zero, is the message to reply to or to refresh.
	Thread MessageRef
	// Broadcast shows a reply in the channel too.
	Broadcast bool
	// Invite are the people to add to the channel, by user ID or e-mail address.
	Invite []string
	// Key is the same on every try of one notification, and on no other.
	Key string
	// FirstTriedAt is zero on the first try. On a later one the earlier may have
	// arrived unbeknown to us, so a chat looks for Key from that time on.
	FirstTriedAt time.Time
}

// Notifier makes one try at a notification, which is safe to repeat, and returns the message that it
// posted, if any. It fails with a *Refusal if no other try can succeed, and a *Throttle if the next must wait.
type Notifier interface {
	Notify(ctx context.Context, notification Notification) (MessageRef, error)
}

// Audience is who a page wakes.
type Audience string

// The audiences.
const (
	OnCall Audience = "oncall"
	Lead   Audience = "lead"
	CTO    Audience = "cto"
	Infra  Audience = "infra"
)

// Name is the audience in a sentence.
func (a Audience) Name() string {
	return map[Audience]string{OnCall: "on-call", Lead: "the engineering lead", CTO: "the CTO", Infra: "the infrastructure team"}[a]
}

// Refusal is a failure that trying again cannot mend. Any other error is retried.
type Refusal struct {
	Cause, Mend string
	// Status is the HTTP status behind it, where a caller goes by that.
	Status int
}

func (r *Refusal) Error() string { return r.Cause + "; " + r.Mend }

// Throttle is a failure that says how long to wait.
type Throttle struct{ RetryAfter time.Duration }

func (t *Throttle) Error() string { return fmt.Sprintf("rate limited for %s", t.RetryAfter) }

// Vendor is an outside service's flags of `hookgov serve`.
type Vendor interface {
	// Check refuses flags that cannot work, before anything is opened.
	Check() error
	Connect(host Host) Integration
}

// Host is what the process lends to an integration.
type Host struct {
	Installation, PublicURL string
	Actor                   PageWatcher
	Policy                  func(context.Context) (policy.Policy, error)
	Log                     *slog.Logger
}

// Integration is an outside service, whether it is set up or not.
type Integration struct {
	// Name, in lower case, labels its metrics and ends the path of its Callback.
	Name   string
	Medium Medium
	// Notifier is nil if it is not set up, and Lacks are the audiences that it has no key for.
	Notifier Notifier
	Lacks    []Audience
	// Note, if set, is printed at start-up.
	Note   string
	Checks []Check
	// Callback and Listen, where set, take what people do there. Callback checks its own signatures.
	Callback http.Handler
	Listen   func(context.Context) error
}

// Reaches reports whether it can send to a destination.
func (i Integration) Reaches(to Destination) bool {
	return i.Medium == to.Medium && i.Notifier != nil && !slices.Contains(i.Lacks, to.Audience)
}

// Check is a line of `hookgov doctor`. With no Run, it says Detail, and is off if it has a Mend.
type Check struct {
	Name, Detail, Mend string
	Run                func(context.Context) (detail string, err error)
}
