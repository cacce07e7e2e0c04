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

// Announcer sends notices.
type Announcer struct {
	// Chat, Annotator and any audience's pager may be missing. A message or a
	// page is then printed.
	Chat      notify.Chat
	Pagers    map[notify.Audience]notify.Pager
	Annotator notify.Annotator
	Printer   *notify.Printer

	Channels     channelClaims
	Links        links.Links
	Installation string
}

type channelClaims interface {
	ClaimChannel(ctx context.Context, name string, id webhook.IncidentID) (bool, error)
	ReleaseChannel(ctx context.Context, name string, id webhook.IncidentID) error
}

// Announce makes one try at a notice, worded from the facts as they stand now.
// What it returns beside a refusal is still to be kept.
func (a *Announcer) Announce(ctx context.Context, id incident.NoticeID, notice incident.Notice, firstTriedAt time.Time, facts incident.Facts) (sent incident.Sent, err error) {
	post := notify.Post{
		Channel: facts.Rules.AlertChannel, FirstTriedAt: firstTriedAt,
		Key: fmt.Sprintf("%s-%d-%d", a.Installation, id.Incident, id.Number),
	}
	switch notice.Kind {
	case incident.PostAlert:
		post.Message = a.ours(alertMessage(facts, a.Links))
		if sent.Alert, err = a.chat().Post(ctx, post); err == nil {
			sent.Entry = a.posted("the alert", post.Channel)
		}
		if firstTriedAt.IsZero() { // else an earlier try's older wording may be what arrived
			sent.Shown = facts.Appearance(facts.Rules)
		}
	case incident.RefreshAlert:
		err = a.chat().Update(ctx, facts.Alert, a.ours(alertMessage(facts, a.Links)))
	case incident.PostDiagnosis:
		post.Thread, post.Message = facts.Alert, diagnosisMessage(facts, a.Links)
		_, err = a.chat().Post(ctx, post)
	case incident.Reply:
		err = a.reply(ctx, post, facts.Alert, notice, facts)
	case incident.ReplyToSummary:
		if facts.Summary != (notify.MessageRef{}) {
			err = a.reply(ctx, post, facts.Summary, notice, facts)
		}
	case incident.PostSummary:
		return a.postSummary(ctx, post, facts)
	case incident.PostHandOver:
		post.Channel, post.Message = facts.Rules.InfraChannel, a.ours(briefing("Handed over to you.", facts, a.Links))
		post.Paragraphs = append([]string{notice.Text}, post.Paragraphs...)
		if _, err = a.chat().Post(ctx, post); err == nil {
			sent.Entry = a.posted("the hand-over", post.Channel)
		}
	case incident.TriggerPage, incident.AcknowledgePage, incident.ResolvePage:
		return a.page(ctx, notice, facts)
	case incident.Annotate:
		err = a.annotate(ctx, facts)
	default:
		err = fmt.Errorf("this release does not know the notice %q", notice.Kind)
	}
	return sent, err
}

// ours binds a message's buttons to this installation.
func (a *Announcer) ours(message notify.Message) notify.Message {
	message.Installation = a.Installation
	return message
}

func (a *Announcer) chat() notify.Chat {
	if a.Chat == nil {
		return a.Printer
	}
	return a.Chat
}

func (a *Announcer) posted(what, channel string) string {
	if a.Chat == nil {
		return "Printed " + what + ", since Slack is not set up."
	}
	return "Posted " + what + " in " + channel + "."
}

func (a *Announcer) reply(ctx context.Context, post notify.Post, thread notify.MessageRef, notice incident.Notice, facts incident.Facts) error {
	post.Thread, post.Broadcast, post.Incident, post.Paragraphs = thread, notice.Broadcast, facts.ID, []string{notice.Text}
	if thread == (notify.MessageRef{}) { // the alert was refused, so this has to stand alone
		post.Title = headline(facts.Incident)
	}
	_, err := a.chat().Post(ctx, post)
	return err
}

func (a *Announcer) postSummary(ctx context.Context, post notify.Post, facts incident.Facts) (sent incident.Sent, err error) {
	// The first try's date, so that a retry after midnight finds its own post.
	day := facts.Now
	if !post.FirstTriedAt.IsZero() {
		day = post.FirstTriedAt
	}
	name := facts.Rules.IncidentChannelPrefix + day.UTC().Format(time.DateOnly)
	if post.Channel, err = a.openChannel(ctx, name, facts.ID); err != nil {
		return sent, err
	}
	post.Message = a.ours(briefing("Tier 3, engineering.", facts, a.Links))
	if sent.Summary, err = a.chat().Post(ctx, post); err != nil {
		return sent, err
	}
	sent.Entry = a.posted("the summary", "#"+name)
	if len(facts.Rules.Responders) > 0 {
		err = a.chat().Invite(ctx, post.Channel, facts.Rules.Responders)
	}
	return sent, err
}

func (a *Announcer) openChannel(ctx context.Context, name string, by webhook.IncidentID) (string, error) {
	claimed, err := a.Channels.ClaimChannel(ctx, name, by)
	if err != nil {
		return "", err
	}
	if !claimed {
		return "", &notify.Throttle{RetryAfter: time.Second}
	}
	id, err := a.chat().OpenChannel(ctx, name)
	return id, errors.Join(err, a.Channels.ReleaseChannel(ctx, name, by))
}

func (a *Announcer) page(ctx context.Context, notice incident.Notice, facts incident.Facts) (sent incident.Sent, err error) {
	pager, entry := a.Pagers[notice.Audience], "Paged %s."
	if pager == nil {
		pager, entry = a.Printer, "Printed the page for %s, who has no PagerDuty key."
	}
	switch notice.Kind {
	case incident.AcknowledgePage:
		err = pager.Acknowledge(ctx, notice.Audience, facts.ID)
	case incident.ResolvePage:
		err = pager.Resolve(ctx, notice.Audience, facts.ID)
	default:
		if err = pager.Trigger(ctx, notice.Audience, page(facts, notice.Text, a.Links)); err == nil {
			sent.Entry = fmt.Sprintf(entry, notice.Audience.Name())
		}
		if keyless := a.Pagers[notice.Audience] == nil; keyless && notice.StandIn {
			sent.Unpaged = notice.Audience
		} else if keyless && len(a.Pagers) > 0 {
			sent.Keyless = notice.Audience
		}
	}
	return sent, err
}

func (a *Announcer) annotate(ctx context.Context, facts incident.Facts) error {
	if a.Annotator == nil {
		return nil
	}
	return a.Annotator.Annotate(ctx, notify.Annotation{
		Incident: facts.ID, Endpoint: facts.Endpoint, Start: facts.OpenedAt, End: facts.ResolvedAt,
		Text: fmt.Sprintf("%s. %s Deliveries: %s.", headline(facts.Incident), webhook.Sentence(facts.Cause), impact(facts.Counts)),
	})
}
