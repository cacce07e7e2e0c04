package engine

import (
	"context"
	"fmt"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// requirePostMortem dates one from the open incident's first critical breach. A storm has one for all its members.
func (e *lockedEndpoint) requirePostMortem() error {
	if e.postMortemFor == e.open.ID {
		return nil
	}
	e.postMortemFor = e.open.ID
	created, err := e.db.InsertPostMortem(incident.PostMortem{
		Incident: e.open.SpeakerID(), Endpoint: e.open.Speaker(), BreachedAt: e.now, DueAt: e.now.Add(e.Rules.Escalation.PostMortemWithin),
	})
	if created {
		e.wake(EscalationWorkflow, e.open.Speaker(), 0)
	}
	return err
}

func (t *tx) postMortem(id webhook.IncidentID) (incident.PostMortem, error) {
	found, err := t.db.PostMortem(id)
	if missing(err) {
		return found, webhook.Reject(webhook.NotFound, "incident_id", "incident %d has no post-mortem; see: hookgov postmortem list", id)
	}
	return found, err
}

// PostMortem returns an incident's.
func (eng *Engine) PostMortem(ctx context.Context, id webhook.IncidentID) (incident.PostMortem, error) {
	return eng.read(ctx).postMortem(id)
}

// PostMortems lists the newest 1,000.
func (eng *Engine) PostMortems(ctx context.Context, includeSubmitted bool) ([]incident.PostMortem, error) {
	return eng.store.Read(ctx).PostMortems(includeSubmitted)
}

// RemindPostMortem says a reminder, once, unless the post-mortem is in.
func (eng *Engine) RemindPostMortem(ctx context.Context, id webhook.IncidentID, reminder incident.Reminder) error {
	return eng.withIncident(ctx, id, func(i incidentScope) error {
		postMortem, err := i.postMortem(id)
		if err != nil || postMortem.Submitted() || postMortem.Told >= reminder {
			return err
		}
		i.Remind(postMortem, reminder, i.now)
		postMortem.Told = reminder
		return i.db.SavePostMortem(postMortem)
	})
}

// RefusePostMortem tells the incident's timeline and thread of a submission whose sender gets no answer.
func (eng *Engine) RefusePostMortem(ctx context.Context, id webhook.IncidentID, action notify.Action, why string) error {
	return eng.withIncident(ctx, id, func(i incidentScope) error {
		if _, repeated, err := i.entryOf(action.Key); err != nil || repeated {
			return err
		}
		i.Record(action, "Submitted a post-mortem, which was refused: "+why+".", i.now)
		return nil
	})
}

// SubmitPostMortem records the document's link. A later link replaces an earlier.
func (eng *Engine) SubmitPostMortem(ctx context.Context, id webhook.IncidentID, by webhook.Caller, link string) error {
	if err := incident.CheckLink(link); err != nil {
		return err
	}
	return eng.withIncident(ctx, id, func(i incidentScope) error {
		postMortem, err := i.postMortem(id)
		if err != nil || postMortem.Link == link {
			return err
		}
		i.Log(i.now, by.Name, "Submitted the post-mortem: %s", link)
		i.Say("%s submitted the post-mortem: %s", by.Name, link)
		change := audit.Change{Field: "postmortem", Old: postMortem.Link, New: link}
		postMortem.Link = link
		postMortem.SubmittedBy = by.Name
		postMortem.SubmittedAt = i.now
		if err := i.db.SavePostMortem(postMortem); err != nil {
			return err
		}
		i.wake(PostMortemWorkflow, fmt.Sprint(id), 0)
		return i.addEntry(audit.New(by, i.asSubject(), fmt.Sprint("submitted the post-mortem of incident ", id), change))
	})
}
