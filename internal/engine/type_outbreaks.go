package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is what an outbreak of one event type has that one of all events has not.

// typesSurveyed bounds the work of one look, since each type costs a search of the log.
const typesSurveyed = 5

// surveyTypes has a survey for each type that has a storm, and for those that fail most widely without one.
func (t *tx) surveyTypes(rules policy.Escalation, customers store.Profiles, storms map[string]webhook.IncidentID) ([]incident.Survey, error) {
	suspects, err := t.db.Suspects(customers, t.now.Add(-incident.TypeWindow(rules)))
	if err != nil {
		return nil, err
	}
	failing := map[string][]incident.Customer{}
	for event := range storms {
		failing[event] = nil
	}
	delete(failing, "")
	slices.SortFunc(suspects, func(a, b store.TypesAt) int { return cmp.Compare(a.Endpoint, b.Endpoint) })
	for _, at := range suspects {
		for _, f := range at.Types.Suspects() {
			failing[f.Event] = append(failing[f.Event], f.AsCustomer(at.Endpoint, at.Tenant))
		}
	}
	widestFirst := func(a, b string) int { return cmp.Or(len(failing[b])-len(failing[a]), cmp.Compare(a, b)) }
	var surveys []incident.Survey
	left := typesSurveyed
	for _, event := range slices.SortedFunc(maps.Keys(failing), widestFirst) {
		survey := incident.Survey{Event: event, Customers: failing[event], Rules: rules, Now: t.now}
		switch {
		case storms[event] != 0:
			err = t.addMembersOfType(&survey, storms[event])
		case left > 0 && survey.MayBreakOut():
			left--
			err = t.addTakers(&survey)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		surveys = append(surveys, survey)
	}
	return surveys, nil
}

func (t *tx) addMembersOfType(survey *incident.Survey, storm webhook.IncidentID) error {
	members, err := t.db.TroubledIn(storm)
	if err != nil {
		return err
	}
	for _, at := range members {
		if f := at.Types.Of(survey.Event); f != nil {
			survey.Customers = append(survey.Customers, f.AsCustomer(at.Endpoint, at.Tenant))
		}
	}
	survey.HasStorm = true
	survey.Recovered, survey.FirstRecoveryAt, err = t.db.LastingRecoveries(storm)
	return err
}

func (t *tx) addTakers(survey *incident.Survey) (err error) {
	survey.Takers, err = t.db.CountTakers(survey.Event, t.now.Add(-survey.Window()), t.now)
	if err != nil {
		return err
	}
	survey.OthersArrive, err = t.db.OthersArrive(survey.Event, survey.Began())
	if err != nil || !survey.NeedsShapes() {
		return err
	}
	changes, _, err := t.compareShapes(survey.Event, survey.Customers, t.now)
	survey.Reshaped = len(changes) > 0
	return err
}

// readyToJoinFor is readyToJoin for the storm of a type, which also takes an endpoint from a storm of all events.
func (e *lockedEndpoint) readyToJoinFor(event string) (bool, error) {
	at := slices.IndexFunc(e.Types.Suspects(), func(f delivery.FailingType) bool { return f.Event == event })
	if at < 0 || !e.Rules.Escalation.DigestOnly || e.Removed || e.Disabled() || e.open != nil && e.open.Speaks() {
		return false, nil
	}
	if other := e.stormedType(); other != "" && other != event { // it is in one storm at a time, so this type's team gets an alert instead
		e.BlameUs(event, e.now)
		return false, nil
	}
	failing := *e.Types.Of(event)
	if err := e.addTrouble(failing.Trouble()); err != nil {
		return false, err
	}
	e.open.FailingSince = failing.Since
	e.BlameUs(event, e.now)
	e.ring(delivery.ViaWorkflow)
	return true, e.hurryRetries() // which then fail for good, and so are the storm's to count
}

// mendMembers lets those that have yet to be sent a sound event recover with the rest.
func (eng *Engine) mendMembers(ctx context.Context, survey incident.Survey) error {
	idle := slices.DeleteFunc(slices.Clone(survey.Customers), survey.StillRefuses)
	return writeEach(ctx, eng, idle, incidentWidth, func(t *tx, c incident.Customer) error {
		return t.withEndpoint(c.Endpoint, func(e *lockedEndpoint) error {
			e.Types.PresumeMended(survey.Event, e.now)
			return nil
		})
	})
}

// stormedType is the one whose storm it is in, or empty.
func (e *lockedEndpoint) stormedType() string {
	if !e.failsByOurFault() {
		return ""
	}
	return e.open.Event
}

// lookUpPast finds out whether it used to take a type, once that has come to matter.
func (e *lockedEndpoint) lookUpPast(event string) error {
	f := e.Types.Of(event)
	if f == nil || !f.NeedsPast() || !e.Rules.Escalation.DigestOnly {
		return nil
	}
	taken, err := e.db.Taken(e.Name, e.Tenant, event, e.now, 1)
	f.Past = delivery.NeverTaken
	if len(taken) > 0 {
		f.Past = delivery.WasTaken
	}
	return err
}

// chargeSpoilt counts in its storm a delivery that our own payload has failed. Outside that, the team is told in another way.
func (e *lockedEndpoint) chargeSpoilt(d *delivery.State) error {
	if e.stormedType() != d.Event || e.Retired() {
		d.Pardon()
		return nil
	}
	return e.charge(d)
}
