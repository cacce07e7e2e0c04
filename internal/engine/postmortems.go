package engine

import (
	"cmp"
	"context"
	"strconv"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// requirePostMortem dates one from the incident's first critical breach. A storm
// has one for all its members.
func (e *lockedEndpoint) requirePostMortem(of *incident.Incident) error {
	parent := of.Speaker()
	created, err := e.execCount(`INSERT INTO postmortems (incident_id, endpoint, breached_at, due_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT DO NOTHING`, cmp.Or(of.Storm, of.ID), parent, e.now, e.now.Add(e.Rules.Escalation.PostMortemWithin))
	if created > 0 {
		e.wake(EscalationWorkflow, parent, 0)
	}
	return err
}

func (t *tx) postMortems(where string, args ...any) ([]incident.PostMortem, error) {
	return all(t.get(`SELECT incident_id, endpoint, breached_at, due_at, told, link, submitted_by, submitted_at FROM postmortems `+where, args...),
		func(p *incident.PostMortem) []any {
			return []any{&p.Incident, &p.Endpoint, &p.BreachedAt, &p.DueAt, &p.Told, &p.Link, &p.SubmittedBy, &p.SubmittedAt}
		})
}

func (t *tx) postMortem(id webhook.IncidentID) (incident.PostMortem, error) {
	found, err := t.postMortems(`WHERE incident_id = $1`, id)
	if err != nil || len(found) == 0 {
		return incident.PostMortem{}, cmp.Or(err, webhook.Reject(webhook.NotFound, "incident_id", "incident %d has no post-mortem; see: hookgov postmortem list", id))
	}
	return found[0], nil
}

// PostMortem returns an incident's.
func (s *Engine) PostMortem(ctx context.Context, id webhook.IncidentID) (incident.PostMortem, error) {
	return s.read(ctx).postMortem(id)
}

// PostMortems lists the newest 1,000.
func (s *Engine) PostMortems(ctx context.Context, includeSubmitted bool) ([]incident.PostMortem, error) {
	return s.read(ctx).postMortems(`WHERE $1 OR link = '' ORDER BY incident_id DESC LIMIT 1000`, includeSubmitted)
}

// RemindPostMortem says a reminder, once, unless the post-mortem is in.
func (s *Engine) RemindPostMortem(ctx context.Context, id webhook.IncidentID, reminder incident.Reminder) error {
	return s.withIncident(ctx, id, func(i incidentScope) error {
		postMortem, err := i.postMortem(id)
		if err != nil || postMortem.Submitted() || postMortem.Told >= reminder {
			return err
		}
		i.Remind(postMortem, reminder, i.now)
		return i.exec(`UPDATE postmortems SET told = $1 WHERE incident_id = $2`, reminder, id)
	})
}

// RefusePostMortem tells the incident's timeline and thread of a submission whose sender gets no answer.
func (s *Engine) RefusePostMortem(ctx context.Context, id webhook.IncidentID, action notify.Action, why string) error {
	return s.withIncident(ctx, id, func(i incidentScope) error {
		_, repeated, err := i.earlierOutcome(action.Key)
		if err == nil && !repeated {
			i.Record(action, "Submitted a post-mortem, which was refused: "+why+".", i.now)
		}
		return err
	})
}

// SubmitPostMortem records the document's link. A later link replaces an earlier.
func (s *Engine) SubmitPostMortem(ctx context.Context, id webhook.IncidentID, by, link string) error {
	if err := incident.CheckLink(link); err != nil {
		return err
	}
	return s.withIncident(ctx, id, func(i incidentScope) error {
		postMortem, err := i.postMortem(id)
		if err != nil || postMortem.Link == link {
			return err
		}
		i.Log(i.now, by, "Submitted the post-mortem: %s", link)
		i.Say("%s submitted the post-mortem: %s", by, link)
		if err := i.exec(`UPDATE postmortems SET link = $1, submitted_by = $2, submitted_at = $3 WHERE incident_id = $4`,
			link, by, i.now, id); err != nil {
			return err
		}
		i.wake(PostMortemWorkflow, strconv.FormatInt(int64(id), 10), 0)
		return i.audit(by, "submitted the post-mortem of incident %d", id)
	})
}
