package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Act implements notify.Actor. An action is a change to the store, wherever it
// was taken, so it works while Temporal is down and the workflow follows it.
func (s *Store) Act(ctx context.Context, action notify.Action) (string, error) {
	outcome, _, err := s.ActAndTrack(ctx, action)
	return outcome, err
}

// ActAndTrack is Act, and also returns the redelivery that the action began, if any.
func (s *Store) ActAndTrack(ctx context.Context, action notify.Action) (outcome string, redelivery webhook.RedeliveryID, err error) {
	if err := incident.CheckAction(action); err != nil {
		return "", 0, err
	}
	var refusal *webhook.Rejection
	err = s.withIncident(ctx, action.Incident, func(i incidentScope) (err error) {
		var repeated bool
		refusal, redelivery = nil, 0
		if outcome, repeated, err = i.earlierOutcome(action.Key); err != nil || repeated {
			if why, refused := strings.CutPrefix(outcome, refusedPrefix(action)); refused {
				refusal = &webhook.Rejection{Reason: webhook.NotNow, Message: why}
			}
			return err
		}
		// PagerDuty retries for days, and may speak of a page from before the reopening.
		if action.Via == notify.ViaPagerDuty && !action.At.IsZero() && action.At.Before(i.ReopenedAt) {
			outcome = "Ignored: it predates the reopening."
			return nil
		}
		wasOpen := i.Open()
		outcome, redelivery, err = i.perform(action)
		switch {
		case errors.As(err, &refusal):
			// An API caller reads the error. The others would see nothing happen.
			if action.Via != notify.ViaAPI && (wasOpen || action.Via == notify.ViaSlack) {
				i.Record(action, refusedPrefix(action)+refusal.Message+".", i.now)
			}
			return nil
		case err != nil:
			return err
		}
		i.Record(action, outcome, i.now)
		if action.Verb == notify.Resolve {
			i.Resolve(incident.Actor(action), i.now)
		}
		i.wake(EscalationWorkflow, i.Endpoint, 0)
		return i.audit(auditName(action), "incident %d: %s", i.ID, action.Verb)
	})
	if err == nil && refusal != nil {
		return "", 0, refusal
	}
	return outcome, redelivery, err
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
	outcomes, err := column[string](i.get(`SELECT text FROM timeline WHERE incident_id = $1 AND action_key = $2`, i.ID, key))
	if len(outcomes) == 0 {
		return "", false, err
	}
	return outcomes[0], true, err
}

// perform changes nothing when it returns a rejection.
func (i incidentScope) perform(action notify.Action) (string, webhook.RedeliveryID, error) {
	if err := i.Permits(action.Verb); err != nil {
		return "", 0, err
	}
	switch action.Verb {
	case notify.Acknowledge:
		return i.Acknowledge(action), 0, nil
	case notify.Snooze:
		rules, err := i.livePolicy()
		return i.Snooze(rules.Escalation, action.For, i.now), 0, err
	case notify.Escalate:
		return i.Escalate(i.now), 0, nil
	case notify.HandOver:
		return i.HandOver(action), 0, nil
	case notify.Redeliver:
		begun, err := i.redeliverIncident(i.Incident, incident.Actor(action), false)
		return fmt.Sprintf("Redelivering %s, as redelivery %d.", webhook.Count(begun.Total, "failed delivery", "failed deliveries"), begun.ID), begun.ID, err
	case notify.Resolve:
		return "Resolved by hand.", 0, i.clearToResolve(action)
	}
	return "", 0, webhook.Reject(webhook.Invalid, "action", "%q is not an action", action.Verb)
}

// clearToResolve refuses while any endpoint concerned is still failing, and
// otherwise resolves a storm's members.
func (i incidentScope) clearToResolve(action notify.Action) error {
	if i.endpoint != nil {
		return i.refuseResolve(i.ID)
	}
	for _, resolving := range []bool{false, true} { // all are checked before any changes
		for _, member := range i.members {
			if err := i.withOpenIncident(member, func(m incidentScope) error {
				if !resolving {
					return m.refuseResolve(i.ID)
				}
				m.Resolve(incident.Actor(action), m.now)
				return nil
			}); err != nil {
				return err
			}
		}
	}
	members, err := i.gather(i.Incident)
	i.ListNewMembers(members)
	return err
}

func (t *tx) withOpenIncident(seen *incident.Incident, fn func(incidentScope) error) error {
	if !seen.Open() {
		return nil
	}
	return t.withIncident(seen.ID, func(i incidentScope) error {
		if !i.Open() {
			return nil
		}
		return fn(i)
	})
}

func (i incidentScope) refuseResolve(offered webhook.IncidentID) error {
	health, err := i.endpoint.health()
	if err != nil {
		return err
	}
	health.Retired = i.endpoint.Removed
	return incident.RefuseResolve(i.Endpoint, offered, health)
}
