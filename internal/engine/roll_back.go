package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// rollback is one that has yet to be made.
type rollback struct {
	current, restored revision
	// previous is where the next one would go.
	previous int64
	// since is when the restored revision had been replaced.
	since time.Time
	// states are of the endpoints that exist. Of those, stopped were paused or disabled for answers to requests that it changes back.
	states  map[string]Endpoint
	stopped []string
}

func (t *tx) planRollback(by webhook.Caller, current revision, from, to int64) (r rollback, err error) {
	if from != 0 && from != current.Number {
		return r, webhook.Reject(webhook.NotNow, "",
			"revision %d is live now, not %d, so nothing was rolled back; see: hookgov config history", current.Number, from)
	}
	target := cmp.Or(to, current.Previous)
	if target == 0 {
		return r, webhook.Reject(webhook.NotNow, "", "there is no earlier revision to go back to; see: hookgov config history")
	}
	r.current = current
	r.restored, err = t.revision(target)
	if err != nil {
		return r, err
	}
	if by.Role != webhook.Operator { // or a responder could bring back rights that have been taken away, or erase the log
		r.restored.document.Policy = r.restored.document.RestoredByResponder(current.document.Policy)
	}
	r.previous = current.Number
	if to == 0 {
		r.previous = r.restored.Previous // so that the next rollback goes further back
	}
	r.since, err = t.replacedAt(target)
	if err != nil {
		return r, err
	}
	r.states, err = t.endpointStates()
	if err != nil {
		return r, err
	}
	live := current.document.ByName()
	for _, is := range r.restored.document.Endpoints {
		was, exists := live[is.Name]
		if exists && was.Tenant == is.Tenant && r.states[is.Name].StoppedByAnswersSince(r.since) && !was.ReachedLike(is) {
			r.stopped = append(r.stopped, is.Name)
		}
	}
	return r, nil
}

// replacedAt is when a revision stopped being live, or now if it still is.
func (t *tx) replacedAt(number int64) (time.Time, error) {
	next, err := t.db.Revision(number + 1)
	if missing(err) {
		return t.now, nil
	}
	return next.CreatedAt, err
}

func (t *tx) endpointStates() (map[string]Endpoint, error) {
	listed, err := t.db.EndpointStates(store.EndpointQuery{Limit: math.MaxInt32})
	states := make(map[string]Endpoint, len(listed))
	for _, e := range listed {
		states[e.Name] = e
	}
	return states, err
}

// restarts is the lines to add to its diff for the stopped endpoints, each after a newline.
func (r rollback) restarts() (lines string) {
	for _, name := range r.stopped {
		lines += "\nendpoints." + name + ": will receive again, since it was stopped for its answers under the settings that this undoes"
	}
	return lines
}

// removes lists the endpoints that only the live revision has.
func (r rollback) removes() (names []string) {
	kept := r.restored.document.ByName()
	for _, endpoint := range r.current.document.Endpoints {
		if _, stays := kept[endpoint.Name]; !stays {
			names = append(names, endpoint.Name)
		}
	}
	return names
}

// willReach reports whether an endpoint of the restored revision will then take deliveries.
func (r rollback) willReach(h delivery.Holder) bool {
	e := r.states[h.Endpoint]
	return !e.Disabled() || e.Tenant != h.Tenant || slices.Contains(r.stopped, h.Endpoint) && !e.DisabledAt.Before(r.since)
}

// RollbackPreview is all that a rollback would do.
type RollbackPreview struct {
	Live, Restores int64
	Diff           string
	// Removes are the endpoints that would be gone.
	Removes []string
	// Damage is what a redelivery could then send.
	Damage Damage
}

// PreviewRollBack takes what RollBack does, and changes nothing. Given an incident, it counts that one's other failed deliveries too.
func (eng *Engine) PreviewRollBack(ctx context.Context, by webhook.Caller, from, to int64, of webhook.IncidentID) (preview RollbackPreview, err error) {
	t := eng.read(ctx)
	current, err := t.liveRevision(t.db.Live())
	if err != nil {
		return preview, err
	}
	r, err := t.planRollback(by, current, from, to)
	if err != nil {
		return preview, err
	}
	diff, _, err := t.diff(current.document, r.restored.document)
	if err != nil {
		return preview, err
	}
	preview = RollbackPreview{Live: current.Number, Restores: r.restored.Number, Diff: diff + r.restarts(), Removes: r.removes()}
	breakage, err := t.breakage(current, r.restored, t.now)
	if err != nil {
		return preview, err
	}
	breakage.Keep(r.willReach)
	preview.Damage, err = eng.survey(ctx, breakage)
	if err != nil || of == 0 {
		return preview, err
	}
	beside, err := t.db.CountBeside(breakage, of)
	restored := r.restored.document.ByName()
	live := current.document.ByName()
	maps.DeleteFunc(beside, func(name string, _ int) bool {
		return slices.Contains(preview.Removes, name) || live[name].Tenant != restored[name].Tenant
	})
	preview.Damage.addFailed(beside)
	return preview, err
}

// RollBack restores a revision as a new one: the one given or, for zero, the one
// that the live one replaced. from, unless it is zero, must be the live one.
func (eng *Engine) RollBack(ctx context.Context, by webhook.Caller, from, to int64) (Revision, error) {
	return writing(ctx, eng, func(t *tx) (Revision, error) {
		current, err := t.liveRevision(t.db.LockLive())
		if err != nil {
			return Revision{}, err
		}
		r, err := t.planRollback(by, current, from, to)
		if err != nil {
			return Revision{}, err
		}
		// First, since the rollback may remove the endpoint that the audit log is streamed to.
		action := fmt.Sprintf("rolled back to revision %d, as revision %d", r.restored.Number, current.Number+1)
		if err := t.auditRevision(by, action, current, r.restored.document); err != nil {
			return Revision{}, err
		}
		next := store.Revision{Restores: r.restored.Number, Previous: r.previous}
		live, err := t.revise(by, current, next, r.restored.document, r.restarts())
		if err != nil {
			return Revision{}, err
		}
		if err := t.restart(r); err != nil {
			return Revision{}, err
		}
		news := incident.Rollback{By: by.Name, Undoes: current.Number, Restores: live.Restores, Diff: live.Diff}
		return live, t.tellAffected(live.Revision, func(i *incident.Incident) { i.NoteRollback(news, t.now) })
	})
}

func (t *tx) restart(r rollback) error {
	for _, name := range r.stopped {
		err := t.withEndpoint(name, func(e *lockedEndpoint) error {
			e.ForgetAnswersSince(r.since, e.now)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// tellAffected gives note the open incidents of the endpoints that a revision changed, and then their storms.
func (t *tx) tellAffected(by store.Revision, note func(*incident.Incident)) error {
	affected, err := t.db.AffectedBy(by)
	if err != nil {
		return err
	}
	var endpoints []string
	var ids, storms []webhook.IncidentID
	for _, a := range affected {
		endpoints = append(endpoints, a.Endpoint)
		ids = append(ids, a.Incident)
		if a.Storm != 0 {
			storms = append(storms, a.Storm)
		}
	}
	if err := t.db.HoldEndpoints(endpoints); err != nil {
		return err
	}
	slices.Sort(storms)
	for _, id := range append(ids, slices.Compact(storms)...) {
		err := t.withIncident(id, func(i incidentScope) error {
			note(i.Incident)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
