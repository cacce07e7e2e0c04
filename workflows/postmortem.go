package workflows

import (
	"encoding/json"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// PostMortem drafts an incident's post-mortem and asks for it, reminds half-way
// to its due time, reports it overdue, and ends with the link that someone submits.
func PostMortem(cancelable workflow.Context, id webhook.IncidentID) (link string, err error) {
	// Canceling excuses no post-mortem, so it only makes this run give way to the next.
	ctx, _ := workflow.NewDisconnectedContext(cancelable)
	wake := workflow.GetSignalChannel(ctx, names.Wake)
	const howToSubmit = `Submit it. Input: {"link": "https://…", "by": "your name"}`
	submissions := workflow.GetSignalChannelWithOptions(ctx, names.Submit, workflow.SignalChannelOptions{Description: howToSubmit})
	var refused string
	var updated bool
	submit := func(ctx workflow.Context, input json.RawMessage) error {
		err := workflow.ExecuteActivity(step(ctx, "Record the link"), escalations.SubmitPostMortem,
			activities.SubmitInput{Incident: id, Input: string(input)}).Get(ctx, nil)
		refused, updated = refusalNote(names.Submit, err), true
		return refusal(err)
	}
	if err := workflow.SetUpdateHandlerWithOptions(ctx, names.Submit, submit, workflow.UpdateHandlerOptions{Description: howToSubmit, Validator: checkActionSize}); err != nil {
		return "", err
	}
	defer func() { _ = workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) }) }()
	var clock alarm
	for submissions.Len() > 0 || cancelable.Err() == nil && !historyIsLong(ctx) {
		drain(wake)
		var input json.RawMessage
		if submissions.ReceiveAsync(&input) {
			_ = submit(ctx, input) // a refusal shows in the details, and the wait goes on
		}
		updated = false
		var draft activities.Draft
		if err := workflow.ExecuteLocalActivity(local(ctx), escalations.DraftPostMortem, id).Get(ctx, &draft); err != nil {
			return "", err
		}
		if draft.Submitted() {
			workflow.SetCurrentDetails(ctx, submittedNote(draft.PostMortem)+draft.Markdown)
			return draft.Link, nil
		}
		workflow.SetCurrentDetails(ctx, refused+draft.Markdown)

		next, due := draft.Told+1, time.Time{}
		if next <= incident.Overdue {
			due = draft.RemindAt(next)
		}
		clock.set(ctx, due, "The next reminder")
		if err := workflow.Await(ctx, func() bool {
			return clock.rung() || updated || wake.Len() > 0 || submissions.Len() > 0 || cancelable.Err() != nil
		}); err != nil {
			return "", err
		}
		if clock.rung() {
			if err := workflow.ExecuteActivity(step(ctx, "Tell Slack"), escalations.RemindPostMortem,
				activities.RemindInput{Incident: id, Reminder: next}).Get(ctx, nil); err != nil {
				return "", err
			}
		}
	}
	return "", workflow.NewContinueAsNewError(ctx, names.PostMortem, id)
}

func submittedNote(p incident.PostMortem) string {
	return fmt.Sprintf("**Submitted** by %s, at %s: %s\n\nBelow is hookgov's draft, as it stood then.\n\n",
		webhook.Code(p.SubmittedBy), incident.Stamp(p.SubmittedAt), webhook.Code(webhook.Shorten(p.Link, 300)))
}
