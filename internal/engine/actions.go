package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Act implements notify.Actor. An action is a change to the store, wherever it
// was taken, so it works while Temporal is down and the workflow follows it.
func (s *Engine) Act(ctx context.Context, action notify.Action) (string, error) {
	outcome, _, err := s.ActAndTrack(ctx, action)
	return outcome, err
}

// ActAndTrack is Act, and also returns the redelivery that the action began, if any.
func (s *Engine) ActAndTrack(ctx context.Context, action notify.Action) (outcome string, redelivery webhook.RedeliveryID, err error) {
	if err := incident.CheckAction(action); err != nil {
		return "", 0, err
	}
	var refusal *webhook.Rejection
	err = s.withIncident(ctx, action.Incident, func(i incidentScope) (err error) {
		var repeated bool
		refusal, redelivery = nil, 0
		if from := action.OnlyFrom; from != nil && (*from == notify.MessageRef{} || *from != i.Alert && *from != i.Summary) {
			return webhook.Reject(webhook.NotFound, "", "the button names no installation, and is not on this one's alert; run: hookgov incident %s %d", action.Verb, i.ID)
		}
		if outcome, repeated, err = i.earlierOutcome(action.Key); err != nil || repeated {
			if why, refused := strings.CutPrefix(outcome, refusedPrefix(action)); refused {
				refusal = &webhook.Rejection{Reason: webhook.NotNow, Message: why}
			}
			return err
		}
		// A pager retries for days, and may speak of a page from before the reopening.
		if action.Page != "" && !action.At.IsZero() && action.At.Before(i.ReopenedAt) {
			outcome = "Ignored: it predates the reopening."
			return nil
		}
		wasOpen := i.Open()
		outcome, redelivery, err = i.perform(action)
		switch {
		case errors.As(err, &refusal):
			// An API caller reads the error. The others would see nothing happen.
			if pressed := action.Via != notify.ViaTemporal && action.Page == ""; action.Via != notify.ViaAPI && (wasOpen || pressed) {
				i.Record(action, refusedPrefix(action)+refusal.Message+".", i.now)
			}
			if action.Verb == notify.Resolve { // its page is closed there all the same
				i.PageAgain(action.Page, incident.Actor(action)+" resolved the page, but the endpoint has not recovered.")
			}
			return nil
		case err != nil:
			return err
		}
		i.Record(action, outcome, i.now)
		if action.Verb == notify.Resolve && (!action.NotOurs || i.Recovered == i.Members) {
			if err := i.resolve(incident.Actor(action)); err != nil {
				return err
			}
		}
		if !i.Silent() {
			i.wake(EscalationWorkflow, i.Speaker(), 0)
		}
		return i.audit(auditName(action), "incident %d: %s", i.ID, action.Verb)
	})
	if err == nil && refusal != nil {
		return "", 0, refusal
	}
	return outcome, redelivery, err
}

// HearOfPage implements notify.PageWatcher.
func (s *Engine) HearOfPage(ctx context.Context, news notify.PageNews) error {
	return s.withIncident(ctx, news.Incident, func(i incidentScope) error {
		if _, repeated, err := i.earlierOutcome(news.Key); err != nil || repeated || !i.HearOfPage(news, i.now) {
			return err
		}
		return i.noteSeen()
	})
}

// refusedPrefix begins a refusal's entry in the timeline.
func refusedPrefix(action notify.Action) string {
	return fmt.Sprintf("Asked to %s, which was refused: ", action.Verb)
}

func auditName(action notify.Action) string {
	if action.Via == notify.ViaAPI {
		return action.By
	}
	return incident.Actor(action)
}

func (i incidentScope) earlierOutcome(key string) (outcome string, found bool, err error) {
	if key == "" {
		return "", false, nil
	}
	// In the earlier incidents too, since resetting an old workflow would take its actions again on the newest.
	outcomes, err := column[string](i.get(`SELECT text FROM timeline WHERE action_key = $2
		AND incident_id`+i.dialect.among(`SELECT id FROM incidents WHERE endpoint = $1`), i.Endpoint, key))
	if len(outcomes) == 0 {
		return "", false, err
	}
	return outcomes[0], true, err
}

// perform changes nothing when it returns a rejection.
func (i incidentScope) perform(action notify.Action) (string, webhook.RedeliveryID, error) {
	if err := i.Permits(action.Verb); err != nil {
		if i.InStorm() && i.Open() { // it would point at the storm, which may refuse too
			if storm, _ := i.incident(i.Storm); storm != nil {
				err = cmp.Or(storm.Permits(action.Verb), err)
			}
		}
		return "", 0, err
	}
	switch action.Verb {
	case notify.Acknowledge:
		return i.Acknowledge(action), 0, i.noteSeen()
	case notify.Snooze:
		return i.Snooze(action.For, i.now), 0, i.noteSeen()
	case notify.Escalate:
		if action.FromTier != 0 && action.FromTier != i.Tier {
			return "", 0, webhook.Reject(webhook.NotNow, "", "incident %d is at Tier %d now, so it was not escalated again", i.ID, i.Tier)
		}
		return i.Escalate(i.now), 0, nil
	case notify.HandOver:
		return i.HandOver(action), 0, nil
	case notify.Redeliver:
		begun, err := i.redeliverIncident(i.Incident, incident.Actor(action), false)
		return fmt.Sprintf("Redelivering %s, as redelivery %d.", webhook.Count(begun.Total, "failed delivery", "failed deliveries"), begun.ID), begun.ID, err
	case notify.Resolve:
		if action.NotOurs {
			outcome, err := i.disown()
			return outcome, 0, err
		}
		if action.Retire {
			outcome, err := i.retire(action)
			return outcome, 0, err
		}
		return "Resolved by hand.", 0, i.clearToResolve(action)
	}
	return "", 0, webhook.Reject(webhook.Invalid, "action", "%q is not an action", action.Verb)
}

// retire pauses an endpoint that is dead for good, so that its incident can end and no other begins.
func (i incidentScope) retire(action notify.Action) (string, error) {
	if i.endpoint == nil {
		return "", webhook.Reject(webhook.NotNow, "retire", "incident %d has no endpoint of its own to retire; name the incident of one endpoint, from: hookgov incident show %[1]d", i.ID)
	}
	if i.endpoint.Removed {
		return "Resolved by hand.", nil
	}
	i.endpoint.PauseReason, i.endpoint.PausedBy = "retired by "+auditName(action)+" as dead for good", tenancy.Retirement
	i.endpoint.ExcusedUntil = i.now
	return fmt.Sprintf("Retired %s: it is paused, and raises no incident until: hookgov endpoint resume %[1]s", i.Endpoint), nil
}

// clearToResolve refuses while any endpoint concerned is still failing, and
// otherwise resolves a storm's members.
func (i incidentScope) clearToResolve(action notify.Action) error {
	if i.endpoint != nil {
		speaker, err := i.incident(i.SpeakerID())
		return cmp.Or(err, i.refuseResolve(cmp.Or(speaker, i.Incident)))
	}
	members, err := column[webhook.IncidentID](i.get(`SELECT id FROM incidents WHERE storm_id = $1 AND resolved_at = 0 ORDER BY joined_at`, i.ID))
	if err != nil {
		return err
	}
	for _, resolving := range []bool{false, true} { // all are checked before any changes
		for _, member := range members {
			if err := i.withIncident(member, func(m incidentScope) error {
				switch {
				case !m.Open() || m.Storm != i.ID:
					return nil
				case resolving:
					return m.resolve(incident.Actor(action))
				default:
					return m.refuseResolve(i.Incident)
				}
			}); err != nil {
				return err
			}
		}
	}
	return i.catchUp(i.Incident)
}

func (i incidentScope) refuseResolve(speaker *incident.Incident) error {
	health, err := i.endpoint.health()
	if err != nil {
		return err
	}
	health.Retired = i.endpoint.Removed
	return i.RefuseResolve(speaker, health)
}
