package engine

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file finds what a revision broke, and begins the redelivery that mends it after a rollback.

// Damage is what stands of that.
type Damage struct {
	delivery.Breakage
	// Failed counts deliveries, and Missed those that were never made. More says that there were too many events to count all of those.
	Failed, Missed int
	More           bool
	// At has the endpoints.
	At map[string]bool
}

func (d *Damage) addFailed(byEndpoint map[string]int) {
	for endpoint, count := range byEndpoint {
		d.Failed += count
		d.At[endpoint] = true
	}
}

func (d *Damage) stands() bool { return d.Failed+d.Missed > 0 || d.More }

func (t *tx) breakage(bad, restored revision, until time.Time) (b delivery.Breakage, err error) {
	b = delivery.Breakage{Revision: bad.Number, Until: until}
	b.Since, err = t.replacedAt(restored.Number)
	if err != nil {
		return b, err
	}
	list := t.db.EndpointsOfAPI
	if !reflect.DeepEqual(bad.document.Transforms, restored.document.Transforms) { // then each one's choice matters
		list = t.wholeEndpointsOfAPI
	}
	ofAPI, err := list()
	if err != nil {
		return b, err
	}
	b.Compare(bad.document, restored.document, ofAPI)
	return b, nil
}

// undoneBy is the breakage that a rollback has ended, at the endpoints that take deliveries now.
func (t *tx) undoneBy(rollback store.Revision) (b delivery.Breakage, err error) {
	bad, err := t.revision(rollback.Number - 1)
	if err != nil {
		return b, err
	}
	restored, err := t.revision(rollback.Restores)
	if err != nil {
		return b, err
	}
	b, err = t.breakage(bad, restored, rollback.CreatedAt)
	if err != nil {
		return b, err
	}
	done, err := t.db.MendsDoneSince(rollback.CreatedAt)
	if err != nil {
		return b, err
	}
	for _, r := range done {
		b.LeaveOutSearched(r.Mend.Breakage)
	}
	states, err := t.endpointStates()
	b.Keep(func(h delivery.Holder) bool {
		e, exists := states[h.Endpoint]
		return exists && e.Serves(h.Tenant)
	})
	return b, err
}

// survey judges filters, so it comes before any transaction.
func (eng *Engine) survey(ctx context.Context, b delivery.Breakage) (Damage, error) {
	t := eng.read(ctx)
	damage := Damage{Breakage: b, At: map[string]bool{}}
	failed, err := t.db.CountBroken(b)
	if err != nil {
		return damage, err
	}
	damage.addFailed(failed)
	next, err := eng.walkMissed(ctx, store.Mend{Breakage: b}, t.now, func(missed missedEvents, _ string) error {
		for holder, events := range missed {
			damage.Missed += len(events)
			damage.At[holder.Endpoint] = true
		}
		return nil
	})
	damage.More = next != ""
	return damage, err
}

func (eng *Engine) surveyAfter(ctx context.Context, rollback store.Revision) (Damage, error) {
	b, err := eng.read(ctx).undoneBy(rollback)
	if err != nil {
		return Damage{}, err
	}
	return eng.survey(ctx, b)
}

// RolledBackIn returns the revision that was rolled back for an incident's endpoints, or zero.
func (eng *Engine) RolledBackIn(ctx context.Context, i *incident.Incident) (int64, error) {
	number, err := eng.store.Read(ctx).RollbackDuring(i)
	return max(0, number-1), err
}

// leftBehind is the damage that stands after a rollback for an incident's endpoints, or nil.
func (eng *Engine) leftBehind(ctx context.Context, id webhook.IncidentID) (*Damage, error) {
	t := eng.read(ctx)
	of, err := t.incident(id)
	if err != nil || of.IsDrill() {
		return nil, err
	}
	number, err := t.db.RollbackDuring(of)
	if err != nil || number == 0 {
		return nil, err
	}
	rollback, err := t.db.Revision(number)
	if err != nil {
		return nil, err
	}
	damage, err := eng.surveyAfter(ctx, rollback)
	if err != nil || !damage.stands() {
		return nil, err
	}
	return &damage, nil
}

// RedeliverRevision sends what a revision broke, once it has been rolled back. The redelivery has no ID on a dry run, or if nothing is left.
func (eng *Engine) RedeliverRevision(ctx context.Context, by webhook.Caller, number int64, dryRun bool) (Damage, webhook.Redelivery, error) {
	rollback, err := eng.store.Read(ctx).Revision(number + 1)
	if missing(err) || err == nil && rollback.Restores == 0 {
		err = webhook.Reject(webhook.NotNow, "revision", "%d was not the live one at any rollback; see: hookgov config history", number)
	}
	if err != nil {
		return Damage{}, webhook.Redelivery{}, err
	}
	damage, err := eng.surveyAfter(ctx, rollback)
	if err != nil || dryRun || !damage.stands() {
		return damage, webhook.Redelivery{}, err
	}
	begun, err := writing(ctx, eng, func(t *tx) (webhook.Redelivery, error) {
		// The incidents are locked before the counter of redeliveries, as an action's are.
		err := t.tellAffected(rollback, func(i *incident.Incident) { i.Log(t.now, by.Name, "Redelivering all that revision %d broke.", number) })
		if err != nil {
			return webhook.Redelivery{}, err
		}
		begun, err := t.beginMend(damage, by.Name, nil)
		if err != nil {
			return begun, err
		}
		return begun, t.audit(by, audit.OfRedelivery(begun), "began redelivery %d, of what revision %d broke", begun.ID, number)
	})
	return damage, begun, err
}

// beginMend takes in the other failed deliveries of the incident that it is under, if it has one.
func (t *tx) beginMend(damage Damage, by string, under *incident.Incident) (webhook.Redelivery, error) {
	running, err := t.db.RunningRedeliveries()
	if err != nil {
		return webhook.Redelivery{}, err
	}
	for _, other := range running {
		if other.Mend != nil && other.Mend.Revision == damage.Revision {
			return webhook.Redelivery{}, webhook.Reject(webhook.NotNow, "",
				"redelivery %d is still sending what revision %d broke; see: hookgov redelivery show %[1]d", other.ID, damage.Revision)
		}
	}
	request := store.Redelivery{Mend: &store.Mend{Breakage: damage.Breakage}}
	// No endpoint has such a name, so the filter by itself selects nothing.
	filter := webhook.Filter{Status: webhook.Failed, Endpoint: fmt.Sprint("revision:", damage.Revision)}
	request.Redelivery = webhook.Redelivery{Filter: filter, RequestedBy: by, RequestedAt: t.now}
	if under != nil {
		request.Incident = under.ID
	}
	failed, err := t.db.CountSelected(request)
	if err != nil {
		return webhook.Redelivery{}, err
	}
	request.Total = failed + damage.Missed
	return t.beginRedelivery(request, under)
}

// mend is the action Redeliver after a rollback.
func (i incidentScope) mend(damage Damage, by string) (acted, error) {
	begun, err := i.beginMend(damage, by, i.Incident)
	what := failedDeliveries(begun.Total - damage.Missed)
	switch {
	case damage.More:
		what += " and the events that endpoints missed"
	case damage.Missed > 0:
		what += " and " + webhook.Count(damage.Missed, "missed event", "missed events")
	}
	outcome := fmt.Sprintf("Redelivering all that revision %d broke, as redelivery %d: %s.", damage.Revision, begun.ID, what)
	return acted{outcome: outcome, redelivery: begun.ID}, err
}
