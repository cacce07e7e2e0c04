package escalation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Outage is a time in which hookgov itself cannot work. Telling of it needs neither the store nor Temporal.
type Outage struct {
	// Number is the same in every process, so that they post once between them.
	Number int64
	// Cause follows "hookgov", as in "cannot reach Temporal". Effect and Mend are sentences.
	Cause, Effect, Mend string
	Host, Channel       string
	// Until is zero while it lasts.
	Since, Until time.Time
}

// outageAudiences are tried in turn, until one can be paged.
var outageAudiences = []notify.Audience{notify.Infra, notify.OnCall, notify.Lead}

func (o Outage) message(to links.Links) notify.Message {
	if !o.Until.IsZero() {
		return notify.Message{Title: fmt.Sprintf("hookgov is back, after %s. What it had accepted is being delivered.", elapsed(o.Since, o.Until))}
	}
	return notify.Message{Title: "hookgov itself is down: it " + o.Cause, Critical: true, Fields: append([]notify.Field{
		{Label: "Since", Value: incident.Stamp(o.Since)},
		{Label: "Seen from", Value: webhook.Printable(o.Host)},
		{Label: "Effect", Value: o.Effect},
		{Label: "Next step", Value: o.Mend},
	}, installation(to)...)}
}

// PostOutage tells the chat that it has begun, or ended.
func (a *Announcer) PostOutage(ctx context.Context, o Outage) error {
	n := notify.Notification{Kind: notify.PostNews, To: notify.Destination{Medium: notify.Chat, Channel: o.Channel}, Message: o.message(a.Links)}
	// As a retry, it first looks for another process's post.
	n.Key, n.FirstTriedAt = fmt.Sprintf("%s-outage-%d-%t", a.Installation, o.Number, o.Until.IsZero()), o.Since
	_, err := a.send(ctx, a.Via(n.To), n)
	return err
}

// PageOutage opens its page on every pager or, once it has ended, resolves that. All processes share the one page.
func (a *Announcer) PageOutage(ctx context.Context, o Outage) (err error) {
	n := notify.Notification{Kind: notify.TriggerPage, To: notify.Destination{Medium: notify.Pager}, Message: o.message(a.Links)}
	if !o.Until.IsZero() {
		n.Kind = notify.ResolvePage
	}
	for _, pager := range a.Integrations {
		var last error
		for _, n.To.Audience = range outageAudiences {
			if !pager.Reaches(n.To) {
				continue
			}
			_, last = pager.Notifier.Notify(ctx, n)
			if !errors.As(last, new(*notify.Refusal)) {
				break
			}
		}
		err = errors.Join(err, last)
	}
	return err
}
