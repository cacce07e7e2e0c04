// Package notify says what hookgov needs of a chat, a pager and a dashboard,
// and what they send back. The vendors' packages import it, never the reverse.
package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Message is a chat message. Every string in it is plain text, and may hold a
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

// Post is a message and where it goes.
type Post struct {
	Message
	// Channel is a name with its "#", or an ID. It is unused in a thread.
	Channel string
	// Thread, if not zero, is the message to reply to.
	Thread MessageRef
	// Broadcast shows a reply in the channel too.
	Broadcast bool
	// Key is the same on every try of one post, and on no other post.
	Key string
	// FirstTriedAt is zero on the first try. On a later one the earlier may have
	// arrived unbeknown to us, so the chat looks for Key from that time on.
	FirstTriedAt time.Time
}

// Chat is where alerts are read.
type Chat interface {
	Post(ctx context.Context, post Post) (MessageRef, error)
	Update(ctx context.Context, ref MessageRef, message Message) error
	// OpenChannel creates the named channel or joins it, and returns its ID.
	// Where the name is held by a channel that cannot be used, it takes name-2,
	// name-3 and so on.
	OpenChannel(ctx context.Context, name string) (string, error)
	// Invite adds people, by user ID or e-mail address. One who cannot be found
	// keeps no other out, and is named in a Refusal afterwards.
	Invite(ctx context.Context, channelID string, people []string) error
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

// Page wakes an audience.
type Page struct {
	Incident webhook.IncidentID
	Summary  string
	Endpoint string
	Critical bool
	Details  []Field
	Links    []Link
}

// Pager wakes people. Every call is safe to repeat.
type Pager interface {
	Trigger(ctx context.Context, audience Audience, page Page) error
	Acknowledge(ctx context.Context, audience Audience, incident webhook.IncidentID) error
	Resolve(ctx context.Context, audience Audience, incident webhook.IncidentID) error
}

// Annotation marks an incident's span on the dashboard.
type Annotation struct {
	Incident webhook.IncidentID
	Endpoint string
	Text     string
	Start    time.Time
	// End is zero while the incident is open.
	End time.Time
}

// Annotator creates an incident's one annotation, or brings it up to date.
type Annotator interface {
	Annotate(ctx context.Context, annotation Annotation) error
}

// Refusal is a failure that trying again cannot mend. Any other error is retried.
type Refusal struct{ Cause, Mend string }

func (r *Refusal) Error() string { return r.Cause + "; " + r.Mend }

// Throttle is a failure that says how long to wait.
type Throttle struct{ RetryAfter time.Duration }

func (t *Throttle) Error() string { return fmt.Sprintf("rate limited for %s", t.RetryAfter) }

// Integration is an outside service that notifications go to.
type Integration string

// The integrations, as the metrics name them.
const (
	Slack     Integration = "slack"
	PagerDuty Integration = "pagerduty"
	Grafana   Integration = "grafana"
)
