package incident

import (
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// PostMortem is the review that a critical breach calls for.
type PostMortem struct {
	Incident    webhook.IncidentID `json:"incident"`
	Endpoint    string             `json:"endpoint"`
	BreachedAt  time.Time          `json:"breached_at"`
	DueAt       time.Time          `json:"due_at"`
	Told        Reminder           `json:"told"`
	Link        string             `json:"link,omitempty"`
	SubmittedBy string             `json:"submitted_by,omitempty"`
	SubmittedAt time.Time          `json:"submitted_at,omitzero"`
}

// Reminder is one of the three things said of a post-mortem. The numbers are stored.
type Reminder int

// The reminders, in order.
const (
	Requested Reminder = iota + 1
	HalfWay
	Overdue
)

// Submitted reports whether it is done.
func (p PostMortem) Submitted() bool { return p.Link != "" }

// RemindAt is when a reminder is due.
func (p PostMortem) RemindAt(reminder Reminder) time.Time {
	return p.BreachedAt.Add(p.DueAt.Sub(p.BreachedAt) / 2 * time.Duration(reminder-Requested))
}

// Remind says where the incident's post-mortem stands.
func (i *Incident) Remind(p PostMortem, reminder Reminder, now time.Time) {
	text := fmt.Sprintf([...]string{
		Requested: "A critical delivery breached its SLA, so incident %d (%s) needs a post-mortem, due %s.",
		HalfWay:   "Reminder: the post-mortem of incident %d (%s) is due %s.",
		Overdue:   "The post-mortem of incident %d (%s) is overdue; it was due %s.",
	}[reminder], i.ID, i.Endpoint, Stamp(p.DueAt))
	i.Log(now, "", "%s", text)
	i.tell(notify.Notice{
		Kind: notify.Reply, Broadcast: reminder != Requested,
		Text: fmt.Sprintf("%s\nStart from: hookgov postmortem draft %d\nThen: hookgov postmortem submit %[2]d <link>", text, i.ID),
	})
}

// CheckLink refuses what is not a link to a document.
func CheckLink(link string) error {
	if err := webhook.CheckLine("link", link, 2000); err != nil {
		return err
	}
	if weburl.ParseHTTP(link) == nil {
		return webhook.Reject(webhook.Invalid, "link", "is not an http or https URL; give the whole address of the finished document, from https://")
	}
	return nil
}
