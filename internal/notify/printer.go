package notify

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Printer takes the messages and pages that no integration reaches.
type Printer struct {
	Out   io.Writer
	mutex sync.Mutex
}

// Print shows a notification that would have gone through the named service.
func (p *Printer) Print(service string, n Notification) (MessageRef, error) {
	where, title := cmp.Or(n.To.Channel, n.To.Address, string(n.To.Audience)), cmp.Or(n.Title, fmt.Sprintf("Incident %d", n.Incident))
	var lines []string
	switch n.Kind {
	case RefreshAlert, Annotate: // they would repeat the alert for each change of a count
		return MessageRef{}, nil
	case AcknowledgePage:
		title += ": page acknowledged"
	case ResolvePage:
		title += ": page resolved"
	case TriggerPage:
	default:
		lines = n.lines()
	}
	if n.Thread != (MessageRef{}) {
		where = n.Thread.Channel + ", in the thread"
	}
	text := fmt.Sprintf("[%s %s] %s\n", service, where, webhook.Printable(title))
	for _, line := range lines {
		text += "    " + webhook.Printable(line) + "\n"
	}
	if len(n.Invite) > 0 {
		text += fmt.Sprintf("[%s %s] Invite %s\n", service, where, webhook.Printable(strings.Join(n.Invite, ", ")))
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_, err := io.WriteString(p.Out, text)
	return MessageRef{Channel: n.To.Channel, Timestamp: n.Key}, err
}

func (m Message) lines() (lines []string) {
	for _, field := range m.Fields {
		lines = append(lines, field.Label+": "+strings.ReplaceAll(field.Value, "\n", ", "))
	}
	for _, paragraph := range m.Paragraphs {
		lines = append(lines, strings.Split(paragraph, "\n")...)
	}
	for _, link := range m.Links {
		lines = append(lines, link.Label+": "+link.URL)
	}
	return lines
}
