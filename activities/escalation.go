package activities

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/relay"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Escalations are the activities of Escalation and PostMortem.
type Escalations struct {
	Engine *engine.Engine
	Relay  *relay.Relay
	Links  links.Links
}

// Review reads where an endpoint's escalation stands.
func (a *Escalations) Review(ctx context.Context, endpoint string) (incident.View, error) {
	view, shown, err := a.Engine.Review(ctx, endpoint, activity.GetInfo(ctx).WorkflowExecution.RunID)
	if err != nil || shown == nil {
		return view, err
	}
	facts, err := a.Engine.Outline(ctx, shown)
	if err != nil {
		return view, err
	}
	view.Details = escalation.Details(facts, view, a.Links)
	view.LatestRun = a.Links.LatestEscalation(endpoint)
	return view, nil
}

// StartTier starts the tier that a view said was next, unless things have changed since.
func (a *Escalations) StartTier(ctx context.Context, seen StepInput) error {
	return final(a.Engine.StartTier(ctx, seen.Incident, seen.Tier, seen.Due))
}

// ResolveIncident resolves one whose quiet time has held.
func (a *Escalations) ResolveIncident(ctx context.Context, seen StepInput) error {
	return final(a.Engine.ResolveQuiet(ctx, seen.Incident, seen.Due))
}

// StepInput is a step whose timer has fired.
type StepInput struct {
	Incident webhook.IncidentID `json:"incident"`
	Tier     webhook.Tier       `json:"tier,omitempty"`
	Due      time.Time          `json:"due"`
}

// Notify sends a notice. It fails, to be retried, until the notice has arrived
// or is refused for good.
func (a *Escalations) Notify(ctx context.Context, id incident.NoticeID) error {
	defer periodic.Start(heartbeatInterval, func() { activity.RecordHeartbeat(ctx) })()
	err := a.Relay.Notice(ctx, id)
	benign := temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign}
	if throttle, throttled := errors.AsType[*notify.Throttle](err); throttled {
		benign.NextRetryDelay = throttle.RetryAfter
		return temporal.NewApplicationErrorWithOptions(err.Error(), "throttled", benign)
	}
	if errors.As(err, new(relay.Unsent)) {
		return temporal.NewApplicationErrorWithOptions(err.Error(), "unreachable", benign)
	}
	return err
}

// ActInput is a signal or an update that a person sent.
type ActInput struct {
	Endpoint string      `json:"endpoint"`
	Verb     notify.Verb `json:"verb"`
	// Input is the JSON that came with it, if any.
	Input string `json:"input,omitempty"`
	// Key is the same if a reset of the workflow sends it again.
	Key string `json:"key,omitempty"`
}

// ownKey is the same on each try of one activity.
func ownKey(ctx context.Context) string {
	info := activity.GetInfo(ctx)
	return info.WorkflowExecution.RunID + "/" + info.ActivityID
}

// Act carries out an action taken in Temporal, and says what came of it.
func (a *Escalations) Act(ctx context.Context, input ActInput) (string, error) {
	var given struct {
		By, Note, For string
		Retire        bool
		NotOurs       bool `json:"not_ours"`
		Incident      webhook.IncidentID
		// Teams are the gate's, for a responder who is limited to those.
		Teams []string
	}
	if err := decodeInput(input.Input, &given, `{"by": "your name", "note": "why", "for": "1h"}`); err != nil {
		return "", final(err)
	}
	length, err := webhook.ParseDuration(cmp.Or(given.For, "0"))
	if err != nil {
		return "", final(webhook.Reject(webhook.Invalid, "for", "%v", err))
	}
	id, err := a.target(ctx, input, given.Incident)
	if err != nil {
		return "", final(err)
	}
	outcome, err := a.Engine.Act(ctx, notify.Action{
		Incident: id, Verb: input.Verb, By: given.By, Note: given.Note, For: length, Retire: given.Retire, NotOurs: given.NotOurs,
		Teams: given.Teams, Via: notify.ViaTemporal, Key: cmp.Or(input.Key, ownKey(ctx)),
	})
	return outcome, final(err)
}

// target is the incident named, or else the latest: for a redelivery, the latest with something to redeliver.
func (a *Escalations) target(ctx context.Context, input ActInput, named webhook.IncidentID) (webhook.IncidentID, error) {
	if named != 0 {
		facts, err := a.Engine.Brief(ctx, named)
		if err == nil && facts.Endpoint != input.Endpoint && facts.Speaker() != input.Endpoint {
			err = webhook.Reject(webhook.Invalid, "incident", "%d is not one of this workflow's; send it to %s", named, names.EscalationID(facts.Speaker()))
		}
		return named, err
	}
	view, _, err := a.Engine.Review(ctx, input.Endpoint, "")
	if input.Verb == notify.Redeliver && len(view.Failed) > 0 {
		return view.Failed[0].Incident, err
	}
	return view.Incident, err
}

// NoteCancellation puts in the timeline that the escalation's workflow was canceled.
func (a *Escalations) NoteCancellation(ctx context.Context, endpoint string) error {
	return final(a.Engine.NoteInterference(ctx, endpoint, activity.GetInfo(ctx).WorkflowExecution.RunID, incident.Canceled))
}
