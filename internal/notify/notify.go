// Package notify says what hookgov sends to a chat, a pager, a dashboard or a mailbox,
// and what they send back. The vendors' packages import it, never the reverse.
package notify

import (
	"context"
	"fmt"
	"time"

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
	// Buttons act on Incident, of this Installation and no other. That is zero in a message about hookgov itself.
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
