package activities

import (
	"context"
	"errors"
	"strings"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxDraftRunes keeps a draft within the 20,000 bytes of a workflow's details.
const maxDraftRunes = 4500

// Draft is where a post-mortem stands, and its document from the facts so far.
type Draft struct {
	incident.PostMortem
	Markdown string `json:"markdown"`
}

// DraftPostMortem reads and drafts an incident's.
func (a *Escalations) DraftPostMortem(ctx context.Context, id webhook.IncidentID) (Draft, error) {
	postMortem, err := a.Engine.PostMortem(ctx, id)
	if err != nil {
		return Draft{}, final(err)
	}
	facts, timeline, err := a.Engine.History(ctx, id)
	if err != nil {
		return Draft{}, final(err)
	}
	for n := range facts.Failures { // a history cannot be erased, so it holds no word of a receiver's
		facts.Failures[n].Response, facts.Failures[n].Detail = "", ""
	}
	markdown := escalation.DraftPostMortem(facts, timeline, postMortem, a.Links)
	return Draft{postMortem, wholeLines(markdown, maxDraftRunes)}, nil
}

// wholeLines shortens Markdown without leaving a code span open.
func wholeLines(markdown string, limit int) string {
	short := webhook.Shorten(markdown, limit)
	if short == markdown {
		return markdown
	}
	return short[:strings.LastIndexByte(short, '\n')+1] + "\nThe whole draft: `hookgov postmortem draft`\n"
}

// RemindInput is a reminder that is due.
type RemindInput struct {
	Incident webhook.IncidentID `json:"incident"`
	Reminder incident.Reminder  `json:"reminder"`
}

// RemindPostMortem says in Slack where it stands.
func (a *Escalations) RemindPostMortem(ctx context.Context, due RemindInput) error {
	return final(a.Engine.RemindPostMortem(ctx, due.Incident, due.Reminder))
}

// SubmitInput is a submit signal or update.
type SubmitInput struct {
	Incident webhook.IncidentID `json:"incident"`
	// Input is the JSON that came with it.
	Input string `json:"input"`
}

// SubmitPostMortem records the link that came in one.
func (a *Escalations) SubmitPostMortem(ctx context.Context, input SubmitInput) error {
	var given struct{ By, Link string }
	action := notify.Action{Via: notify.ViaTemporal, Key: ownKey(ctx)}
	err := decodeInput(input.Input, &given, `{"link": "https://…", "by": "your name"}`)
	if err == nil {
		err = incident.CheckAction(notify.Action{By: given.By})
	}
	if err == nil {
		action.By = given.By
		err = a.Engine.SubmitPostMortem(ctx, input.Incident, webhook.Caller{Name: incident.Actor(action)}, given.Link)
	}
	if rejection, rejected := errors.AsType[*webhook.Rejection](err); rejected {
		if err := a.Engine.RefusePostMortem(ctx, input.Incident, action, rejection.Error()); err != nil {
			return final(err)
		}
	}
	return final(err)
}
