package notify

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Printer is the Chat and the Pager of an installation with no credentials.
type Printer struct {
	Out   io.Writer
	mutex sync.Mutex
}

// Post prints the message.
func (p *Printer) Post(_ context.Context, post Post) (MessageRef, error) {
	where := post.Channel
	if post.Thread != (MessageRef{}) {
		where = post.Thread.Channel + ", in the thread"
	}
	if post.Title == "" {
		post.Title = fmt.Sprintf("Incident %d", post.Incident)
	}
	return MessageRef{Channel: post.Channel, Timestamp: post.Key}, p.print("Slack "+where, post.Title, post.Fields, post.Paragraphs, post.Links)
}

// Update prints nothing: it would repeat the alert for each change of a count.
func (p *Printer) Update(context.Context, MessageRef, Message) error { return nil }

// OpenChannel returns the name, for Post to print.
func (p *Printer) OpenChannel(_ context.Context, name string) (string, error) { return "#" + name, nil }

// Invite prints who would be invited.
func (p *Printer) Invite(_ context.Context, channel string, people []string) error {
	return p.print("Slack "+channel, "Invite "+strings.Join(people, ", "), nil, nil, nil)
}

// Trigger prints the page.
func (p *Printer) Trigger(_ context.Context, audience Audience, page Page) error {
	return p.print("PagerDuty "+string(audience), page.Summary, nil, nil, nil)
}

// Acknowledge prints that it was.
func (p *Printer) Acknowledge(_ context.Context, audience Audience, incident webhook.IncidentID) error {
	return p.print("PagerDuty "+string(audience), fmt.Sprintf("Incident %d: page acknowledged", incident), nil, nil, nil)
}

// Resolve prints that it was.
func (p *Printer) Resolve(_ context.Context, audience Audience, incident webhook.IncidentID) error {
	return p.print("PagerDuty "+string(audience), fmt.Sprintf("Incident %d: page resolved", incident), nil, nil, nil)
}

func (p *Printer) print(where, title string, fields []Field, paragraphs []string, links []Link) error {
	var lines []string
	for _, field := range fields {
		lines = append(lines, field.Label+": "+strings.ReplaceAll(field.Value, "\n", ", "))
	}
	for _, paragraph := range paragraphs {
		lines = append(lines, strings.Split(paragraph, "\n")...)
	}
	for _, link := range links {
		lines = append(lines, link.Label+": "+link.URL)
	}
	text := fmt.Sprintf("[%s] %s\n", where, webhook.Printable(title))
	for _, line := range lines {
		text += "    " + webhook.Printable(line) + "\n"
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_, err := io.WriteString(p.Out, text)
	return err
}
