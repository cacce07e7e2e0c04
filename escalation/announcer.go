package escalation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Announcer words notices, and hands each to the first integration that reaches its
// destination. What none reaches is printed.
type Announcer struct {
	Integrations []notify.Integration
	Printer      *notify.Printer

	Channels     channelClaims
	Links        links.Links
	Installation string
}

type channelClaims interface {
	ClaimChannel(ctx context.Context, name string, id webhook.IncidentID) (bool, error)
	ReleaseChannel(ctx context.Context, name string, id webhook.IncidentID) error
}

// Via returns the integration that reaches a destination, or else the first of its medium.
func (a *Announcer) Via(to notify.Destination) notify.Integration {
	at := slices.IndexFunc(a.Integrations, func(i notify.Integration) bool { return i.Reaches(to) })
	if at < 0 {
		at = slices.IndexFunc(a.Integrations, func(i notify.Integration) bool { return i.Medium == to.Medium })
	}
	if at < 0 {
		return notify.Integration{Name: string(to.Medium), Medium: to.Medium}
	}
	return a.Integrations[at]
}

// Announce makes one try at a notice, worded from the facts as they stand now.
// What it returns beside a refusal is still to be kept.
func (a *Announcer) Announce(ctx context.Context, id incident.NoticeID, notice notify.Notice, firstTriedAt time.Time, facts incident.Facts) (incident.Sent, error) {
	n, err := word(notice, facts, a.Links)
	if err != nil || notice.Kind == notify.ReplyToSummary && facts.Summary == (notify.MessageRef{}) {
		return incident.Sent{}, err
	}
	// The first try's date, so that a retry after midnight finds its own post.
	n.To, n.FirstTriedAt = notice.Destination(facts.Rules, cmp.Or(firstTriedAt, facts.Now)), firstTriedAt
	n.Key, n.Incident, n.Installation = fmt.Sprintf("%s-%d-%d", a.Installation, id.Incident, id.Number), facts.ID, a.Installation
	via := a.Via(n.To)
	posted, err := a.send(ctx, via, n)
	return outcome(notice, n, via, posted, err, facts), err
}

// Describe words an incident as its pages do.
func (a *Announcer) Describe(facts incident.Facts) notify.Message { return page(facts, "", a.Links) }

func (a *Announcer) send(ctx context.Context, via notify.Integration, n notify.Notification) (_ notify.MessageRef, err error) {
	if !via.Reaches(n.To) {
		return a.Printer.Print(via.Name, n)
	}
	if n.Kind == notify.PostSummary { // one incident at a time, or two might each create its channel
		if claimed, err := a.Channels.ClaimChannel(ctx, n.To.Channel[1:], n.Incident); err != nil || !claimed {
			return notify.MessageRef{}, cmp.Or[error](err, &notify.Throttle{RetryAfter: time.Second})
		}
		defer func() { err = errors.Join(err, a.Channels.ReleaseChannel(ctx, n.To.Channel[1:], n.Incident)) }()
	}
	return via.Notifier.Notify(ctx, n)
}

func word(notice notify.Notice, facts incident.Facts, to links.Links) (notify.Notification, error) {
	n := notify.Notification{Kind: notice.Kind, Broadcast: notice.Broadcast}
	switch notice.Kind {
	case notify.PostAlert:
		n.Message = alertMessage(facts, to)
	case notify.RefreshAlert:
		n.Thread, n.Message = facts.AlertIn(notice.Channel), alertMessage(facts, to)
	case notify.PostDiagnosis:
		n.Thread, n.Message = facts.AlertIn(notice.Channel), diagnosisMessage(facts, to)
	case notify.Reply:
		n.Thread, n.Paragraphs = facts.AlertIn(notice.Channel), []string{notice.Text}
		if n.Thread == (notify.MessageRef{}) {
			n.Title = headline(facts.Incident) // the alert was refused, so this has to stand alone
		}
	case notify.ReplyToSummary:
		n.Thread, n.Paragraphs = facts.Summary, []string{notice.Text}
	case notify.PostSummary:
		n.Message, n.Invite = briefing(tiers.Engineering.Title(), facts, to), facts.Responders()
	case notify.PostHandOver:
		n.Message = briefing("Handed over to you", facts, to)
		n.Paragraphs = append([]string{notice.Text}, n.Paragraphs...)
	case notify.TriggerPage:
		n.Message = page(facts, notice.Text, to)
	case notify.Annotate:
		n.Endpoint, n.Start, n.End = facts.Endpoint, facts.OpenedAt, facts.ResolvedAt
		n.Title = headline(facts.Incident) + ". " + webhook.Sentence(facts.Cause) + impactSentence(facts.Incident)
	case notify.AcknowledgePage, notify.ResolvePage:
	default:
		return n, fmt.Errorf("this release does not know the notice %q", notice.Kind)
	}
	return n, nil
}

// outcome is what the incident keeps of a try.
func outcome(notice notify.Notice, n notify.Notification, via notify.Integration, posted notify.MessageRef, err error, facts incident.Facts) (sent incident.Sent) {
	printed := !via.Reaches(n.To)
	entry := func(what string) string {
		switch {
		case posted == notify.MessageRef{}:
			return ""
		case printed:
			return fmt.Sprintf("Printed %s, since %s is not set up.", what, via.Name)
		}
		return fmt.Sprintf("Posted %s in %s.", what, n.To.Channel)
	}
	switch {
	case n.Kind == notify.PostAlert:
		sent.Alert, sent.Channel, sent.Entry = posted, notice.Channel, entry("the alert")
		if n.FirstTriedAt.IsZero() { // else an earlier try's older wording may be what arrived
			sent.Shown = facts.Appearance()
		}
	case n.Kind == notify.PostSummary:
		sent.Summary, sent.Entry = posted, entry("the summary")
	case n.Kind == notify.PostHandOver:
		sent.Entry = entry("the hand-over")
	case n.Kind != notify.TriggerPage, err != nil:
	case !printed:
		sent.Unwatched = !via.ReportsBack
		if !notice.Repeat {
			sent.Entry = fmt.Sprintf("Paged %s.", notice.Audience.Name())
		}
	default:
		sent.Entry = fmt.Sprintf("Printed the page for %s, who has no %s key.", notice.Audience.Name(), via.Name)
		if notice.StandIn {
			sent.Unpaged = notice.Audience
		} else if via.SetUp() {
			sent.Keyless = notice.Audience
		}
	}
	return sent
}
