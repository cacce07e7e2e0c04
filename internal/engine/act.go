package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is a person's action on an incident. Wherever it was taken, it is a change
// to the store, so it works while Temporal is down and the workflow follows it.

// Act implements notify.Actor.
func (eng *Engine) Act(ctx context.Context, action notify.Action) (string, error) {
	outcome, _, err := eng.ActAndTrack(ctx, action)
	return outcome, err
}

// acted is what came of an action. A refusal is committed too, since it may leave a line in the timeline.
type acted struct {
	outcome    string
	redelivery webhook.RedeliveryID
	refusal    error
}

// ActAndTrack is Act, and also returns the redelivery that the action began, if any.
func (eng *Engine) ActAndTrack(ctx context.Context, action notify.Action) (outcome string, redelivery webhook.RedeliveryID, err error) {
	if err := incident.CheckAction(action); err != nil {
		return "", 0, err
	}
	var left *Damage
	if action.Verb == notify.Redeliver && len(action.Teams) == 0 { // what a revision broke may be any team's
		left, err = eng.leftBehind(ctx, action.Incident)
		if err != nil {
			return "", 0, err
		}
	}
	var result acted
	err = eng.withIncident(ctx, action.Incident, func(i incidentScope) (err error) {
		result, err = i.act(action, left)
		return err
	})
	if err != nil {
		return "", 0, err
	}
	return result.outcome, result.redelivery, result.refusal
}

// act is given what a rollback has left behind, or nil.
func (i incidentScope) act(action notify.Action, left *Damage) (acted, error) {
	earlier, repeated, err := i.entryOf(action.Key)
	switch {
	case err != nil:
		return acted{}, err
	case repeated && earlier.Refusal != "":
		return acted{refusal: webhook.Reject(webhook.NotNow, "", "%s", earlier.Refusal)}, nil
	case repeated:
		return acted{outcome: earlier.Text}, nil
	case i.Outdates(action):
		return acted{outcome: "Ignored: it predates the reopening."}, nil
	}
	result, err := i.perform(action, left)
	if refusal, refused := errors.AsType[*webhook.Rejection](err); refused {
		i.RecordRefusal(action, refusal.Message, i.now)
		return acted{refusal: refusal}, nil
	}
	if err != nil {
		return acted{}, err
	}
	i.Record(action, result.outcome, i.now)
	if action.Verb == notify.Resolve && (!action.NotOurs || i.OpenMembers() == 0) {
		if err := i.resolveByHand(incident.Actor(action)); err != nil {
			return acted{}, err
		}
	}
	if !i.Silent() {
		i.wake(EscalationWorkflow, i.Speaker(), 0)
	}
	return result, i.audit(auditedAs(action), i.asSubject(), "incident %d: %s", i.ID, action.Verb)
}

func auditedAs(action notify.Action) webhook.Caller {
	if action.Via == notify.ViaAPI {
		return webhook.Caller{Name: action.By, From: action.From}
	}
	return webhook.Caller{Name: incident.Actor(action), From: action.From}
}

// entryOf looks in the earlier incidents too, since resetting an old workflow would take its actions again on the newest.
func (i incidentScope) entryOf(key string) (entry incident.Entry, found bool, err error) {
	if key == "" {
		return entry, false, nil
	}
	entry, err = i.db.EntryByKey(i.Endpoint, key)
	if missing(err) {
		return entry, false, nil
	}
	return entry, err == nil, err
}

// perform changes nothing when it returns a rejection.
func (i incidentScope) perform(action notify.Action, left *Damage) (acted, error) {
	if err := i.permitPress(action); err != nil {
		return acted{}, err
	}
	if !(webhook.Narrowing{Teams: action.Teams}).Covers(i.Concerns()...) {
		return acted{}, webhook.Reject(webhook.NotPermitted, "", "incident %d is another team's; ask someone who may act for that", i.ID)
	}
	if err := i.permit(action.Verb); err != nil {
		return acted{}, err
	}
	switch action.Verb {
	case notify.Acknowledge:
		outcome := i.Acknowledge(action)
		return acted{outcome: outcome}, i.showMembers(i.NoteSeen) // what is silenced is only the members that a storm has now
	case notify.Snooze:
		outcome := i.Snooze(action.For, i.now)
		return acted{outcome: outcome}, i.showMembers(i.NoteSeen)
	case notify.Escalate:
		if err := i.PermitsEscalationFrom(action.FromTier); err != nil {
			return acted{}, err
		}
		return acted{outcome: i.Escalate(i.now)}, nil
	case notify.HandOver:
		return acted{outcome: i.HandOver(action)}, nil
	case notify.Redeliver:
		if left != nil {
			return i.mend(*left, incident.Actor(action))
		}
		begun, err := i.redeliverIncident(i.Incident, incident.Actor(action), delivery.Redelivered)
		outcome := fmt.Sprintf("Redelivering %s, as redelivery %d.", failedDeliveries(begun.Total), begun.ID)
		if i.Event != "" {
			outcome += " Of the payloads that were refused, each endpoint is sent one, and the rest only if it takes that."
		}
		return acted{outcome: outcome, redelivery: begun.ID}, err
	case notify.Resolve:
		outcome, err := i.clearToResolve(action)
		return acted{outcome: outcome}, err
	}
	return acted{}, webhook.Reject(webhook.Invalid, "action", "%q is not an action", action.Verb)
}

func (i incidentScope) permitPress(action notify.Action) error {
	live, err := i.livePolicy()
	if err != nil || action.Via != notify.ViaSlack || live.Access.MayPress(action.Member) {
		return err
	}
	return webhook.Reject(webhook.NotPermitted, "", "only those in the policy's access.slack_users may press these buttons; use the incident's page")
}

// permit gives the storm's refusal in place of a member's, which would point at that storm.
func (i incidentScope) permit(verb notify.Verb) error {
	refusal := i.Permits(verb)
	if refusal == nil || !i.InStorm() || !i.Open() {
		return refusal
	}
	storm, err := i.incident(i.Storm)
	if err != nil {
		return err
	}
	if stormsRefusal := storm.Permits(verb); stormsRefusal != nil {
		return stormsRefusal
	}
	return refusal
}

const resolvedByHand = "Resolved by hand."

// clearToResolve does all that must come before a person's resolve, or refuses that.
func (i incidentScope) clearToResolve(action notify.Action) (outcome string, err error) {
	switch {
	case action.NotOurs:
		return i.disown()
	case action.Retire:
		return i.retire(action)
	case i.endpoint == nil:
		return resolvedByHand, i.resolveMembers(incident.Actor(action))
	case !i.InStorm():
		return resolvedByHand, i.refuseResolve(i.Incident)
	}
	storm, err := i.incident(i.Storm)
	if err != nil {
		return "", err
	}
	return resolvedByHand, i.refuseResolve(storm)
}

func (i incidentScope) retire(action notify.Action) (string, error) {
	if i.endpoint == nil {
		return "", webhook.Reject(webhook.NotNow, "retire", "incident %d has no endpoint of its own to retire; "+
			"name the incident of one endpoint, from: hookgov incident show %[1]d", i.ID)
	}
	if i.endpoint.Removed {
		return resolvedByHand, nil
	}
	by, before := auditedAs(action), i.endpoint.Endpoint
	i.endpoint.Retire(by.Name, i.now)
	outcome := fmt.Sprintf("Retired %s: it is paused, and raises no incident until: hookgov endpoint resume %[1]s", i.Endpoint)
	return outcome, i.auditEdit(by, "retired "+i.Endpoint, before, i.endpoint.Endpoint)
}

// disown lets go of a storm's customers, on a person's word. The storm goes on for any other members.
func (i incidentScope) disown() (string, error) {
	if !i.IsStorm() {
		return "", webhook.Reject(webhook.NotNow, "not_ours", "incident %d is no storm; leave this out", i.ID)
	}
	customers, err := i.db.OpenCustomers(i.ID)
	if err != nil {
		return "", err
	}
	if err := i.eachMember(customers, incidentScope.leaveToOwner); err != nil {
		return "", err
	}
	i.EndOutbreak("The customers' trouble is not ours", i.now)
	if err := i.catchUp(i.Incident); err != nil {
		return "", err
	}
	left := "Left " + webhook.Count(len(customers), "customer's endpoint", "customers' endpoints") + " to their contacts. "
	if i.OpenMembers() == 0 {
		return left + resolvedByHand, nil
	}
	ours := webhook.Count(i.OpenMembers(), "endpoint", "endpoints")
	return left + "It stays open for " + ours + " of our own.", nil
}

// resolveMembers resolves all of a storm's or, while any is still failing, none.
func (i incidentScope) resolveMembers(by string) error {
	members, err := i.db.OpenMembers(i.ID)
	if err != nil {
		return err
	}
	if err := i.eachMember(members, func(m incidentScope) error { return m.refuseResolve(i.Incident) }); err != nil {
		return err
	}
	if err := i.eachMember(members, func(m incidentScope) error { return m.resolveByHand(by) }); err != nil {
		return err
	}
	return i.catchUp(i.Incident)
}

// resolveByHand sets aside the failures of an outbreak's member that has not recovered, which would at once make another outbreak.
func (i incidentScope) resolveByHand(by string) error {
	if i.InStorm() && i.Customer && i.QuietSince.IsZero() {
		i.endpoint.ClearedAt = i.now
		i.endpoint.Types.PresumeMended(i.Event, i.now)
	}
	return i.resolve(by)
}

// eachMember passes over any that has resolved or left by when it is locked.
func (i incidentScope) eachMember(members []webhook.IncidentID, work incidentWork) error {
	for _, id := range members {
		err := i.withIncident(id, func(m incidentScope) error {
			if !m.Open() || m.Storm != i.ID {
				return nil
			}
			return work(m)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (i incidentScope) refuseResolve(speaker *incident.Incident) error {
	health, err := i.endpoint.health(i.Incident)
	if err != nil {
		return err
	}
	health.Retired = i.endpoint.Removed
	retrying, err := i.db.AnyRetrying(i.Endpoint)
	if err != nil {
		return err
	}
	health.StillFails = i.endpoint.StillFails(retrying, i.now)
	return i.RefuseResolve(speaker, health)
}

// HearOfPage implements notify.PageWatcher.
func (eng *Engine) HearOfPage(ctx context.Context, news notify.PageNews) error {
	return eng.withIncident(ctx, news.Incident, func(i incidentScope) error {
		if _, repeated, err := i.entryOf(news.Key); err != nil || repeated {
			return err
		}
		silenced := i.HearOfPage(news, i.now)
		if !silenced {
			return nil
		}
		return i.showMembers(i.NoteSeen)
	})
}

// StartDrill opens a test incident, which a team is told of if one is named.
func (eng *Engine) StartDrill(
	ctx context.Context, by webhook.Caller, team string, step time.Duration, maxTier webhook.Tier, critical bool,
) (*incident.Incident, error) {
	return writing(ctx, eng, func(t *tx) (*incident.Incident, error) {
		live, err := t.livePolicy()
		if err != nil {
			return nil, err
		}
		if err := config.CheckUnder(live, webhook.Endpoint{Team: team}); err != nil {
			return nil, err
		}
		id, err := t.db.NextIncidentID()
		if err != nil {
			return nil, err
		}
		drill := incident.NewDrill(id, by.Name, step, maxTier, critical, t.now)
		drill.Team = team
		if err := t.govern(drill); err != nil {
			return nil, err
		}
		if err := t.saveIncident(unsaved(drill)); err != nil {
			return nil, err
		}
		return drill, t.audit(by, subjectOfIncident(drill), "started drill %d", id)
	})
}
