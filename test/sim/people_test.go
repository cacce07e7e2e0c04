package sim

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/test/promises"
)

var media = []notify.Medium{notify.Chat, notify.Pager, notify.Mail}

// outage is a notifier's. afterEffect says that what it is sent arrives, though it answers with an error.
type outage struct {
	until       time.Time
	afterEffect bool
}

func integrationsOf(notifier notify.Notifier, pagerReportsBack bool) (all []notify.Integration) {
	for _, medium := range media {
		all = append(all, notify.Integration{Name: string(medium), Medium: medium, Notifier: notifier, ReportsBack: pagerReportsBack})
	}
	return all
}

// Notify implements notify.Notifier, for the chat, the pager and mail alike.
func (p *process) Notify(_ context.Context, n notify.Notification) (notify.MessageRef, error) {
	down := p.outages[n.To.Medium]
	failing := time.Now().Before(down.until)
	if p.dead || failing && !down.afterEffect {
		return notify.MessageRef{}, faultOf(n.To.Medium)
	}
	if n.Kind != notify.AcknowledgePage {
		p.record.Messages = append(p.record.Messages, messageOf(n, time.Now()))
	}
	if failing {
		return notify.MessageRef{}, faultOf(n.To.Medium)
	}
	return notify.MessageRef{Channel: n.To.Channel, Timestamp: n.Key}, nil
}

// faultOf is how a notifier that is down fails.
func faultOf(medium notify.Medium) error {
	if medium == notify.Mail {
		return &notify.Obstacle{Blocks: notify.AllMail, Cause: errFault.Error(), Mend: "wait"}
	}
	return errFault
}

func messageOf(n notify.Notification, at time.Time) promises.Message {
	lines := []string{n.Title}
	for _, field := range n.Fields {
		lines = append(lines, field.Label+": "+field.Value)
	}
	message := promises.Message{
		At: at, Medium: promises.Post, To: cmp.Or(n.To.Channel, n.To.Address, string(n.To.Audience)), Incident: int64(n.Incident),
		Kind: string(n.Kind), Text: strings.TrimSpace(strings.Join(append(lines, n.Paragraphs...), "\n")),
	}
	switch n.Kind {
	case notify.TriggerPage:
		message.Medium = promises.Page
		message.Kind = "page " + string(n.To.Audience.Role())
	case notify.ResolvePage:
		message.Medium = promises.PageResolve
	case notify.SendMail:
		message.Medium = promises.Mail
		if strings.HasSuffix(n.Title, letterKinds["mail: changed"]) {
			message.Medium = promises.ChangeMail
		}
	}
	if strings.HasPrefix(n.Title, "Warning: ") {
		message.Medium = promises.Warning
	}
	for kind, words := range letterKinds {
		if n.Incident == 0 && strings.Contains(n.Title, words) {
			message.Kind = kind
		}
	}
	return message
}

// letterKinds are told apart by the words of their titles.
var letterKinds = map[string]string{
	"mail: failing":        "are failing",
	"mail: disabling soon": "will be disabled soon",
	"mail: disabled":       "are disabled",
	"mail: recovered":      "have recovered",
	"mail: not delivered":  "were not delivered",
	"mail: expiring soon":  "will soon stop waiting",
	"mail: changed":        " changed",
	"post: digest":         "Customers' endpoints",
	"post: expiring soon":  "will begin to fail",
	"post: no mail":        "No mail to endpoints",
	"post: transform":      "A transform has failed",
	"post: bad payload":    "A bad payload has failed",
	"warning: queue":       "will soon be late",
	"warning: slow":        "close to timing out",
	"post: orphaned":       "The policy file has failed",
}

// incidentKinds are the others.
var incidentKinds = []string{
	string(notify.PostAlert), string(notify.RefreshAlert), string(notify.Reply), string(notify.PostDiagnosis), string(notify.PostSummary),
	string(notify.ReplyToSummary), string(notify.PostHandOver), string(notify.ResolvePage), "page oncall", "page lead", "page cto", "page infra",
}
