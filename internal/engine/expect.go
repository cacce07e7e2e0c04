package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the event types that have an expect_every.

// hear has the transaction note that one has come, unless this process has only just done so.
func (t *tx) hear(event string, live policy.Policy) {
	if live.EventTypes[event].ExpectEvery == 0 || slices.Contains(t.heard, event) {
		return
	}
	if noted, known := t.heardAt.Load(event); known && t.now.Sub(noted.(time.Time)).Abs() < incident.HeardWithin {
		return
	}
	t.heard = append(t.heard, event)
	t.then(func() { t.heardAt.Store(event, t.now) })
}

func (t *tx) saveHeard() error {
	slices.Sort(t.heard)
	for _, event := range t.heard {
		if err := t.db.NoteHeard(event); err != nil {
			return err
		}
	}
	return nil
}

// watchForSilence opens an incident for each that has stopped coming, and ends that once it comes.
func (eng *Engine) watchForSilence(ctx context.Context, live policy.Policy) error {
	t := eng.read(ctx)
	stored, err := t.db.Expectations()
	if err != nil {
		return err
	}
	changing := map[string]bool{}
	for event, declared := range live.EventTypes {
		if declared.ExpectEvery != 0 {
			changing[event] = true // unless it has a row
		}
	}
	for _, x := range stored {
		changing[x.Event], err = t.expectationChanges(x, live.EventTypes[x.Event].ExpectEvery)
		if err != nil {
			return err
		}
	}
	maps.DeleteFunc(changing, func(_ string, changes bool) bool { return !changes })
	return writeEach(ctx, eng.Express(), slices.Sorted(maps.Keys(changing)), 1, (*tx).followExpectation)
}

func (t *tx) expectationChanges(x incident.Expectation, every time.Duration) (bool, error) {
	if x.Incident == 0 || every == 0 {
		return every == 0 || x.Overdue(every, t.upSince, t.now), nil
	}
	silence, err := t.db.Incident(x.Incident)
	if missing(err) {
		return true, nil
	}
	return err == nil && (!silence.Open() || x.HeardAt.After(silence.LastSuccessAt)), err
}

func (t *tx) followExpectation(event string) error {
	live, err := t.livePolicy()
	if err != nil {
		return err
	}
	every := live.EventTypes[event].ExpectEvery
	x, err := t.db.LockExpectation(event)
	switch {
	case missing(err):
		return t.db.NoteHeard(event)
	case err != nil:
		return err
	case every == 0:
		if err := t.endSilence(x, event+" is expected no longer."); err != nil {
			return err
		}
		return t.db.DeleteExpectation(event)
	}
	if changes, err := t.expectationChanges(x, every); err != nil || !changes {
		return err
	}
	if x.Incident == 0 {
		return t.openSilence(x, every)
	}
	if err := t.endSilence(x, event+" has come again."); err != nil {
		return err
	}
	// If a person has resolved it instead, the wait begins again.
	return t.db.SaveExpectation(incident.Expectation{Event: event, HeardAt: t.now})
}

func (t *tx) openSilence(x incident.Expectation, every time.Duration) (err error) {
	x.Incident, err = t.db.NextIncidentID()
	if err != nil {
		return err
	}
	silence := incident.NewSilence(x.Incident, x, every, t.now)
	if err := t.govern(silence); err != nil {
		return err
	}
	if err := t.saveIncident(unsaved(silence)); err != nil {
		return err
	}
	return t.db.SaveExpectation(x)
}

func (t *tx) endSilence(x incident.Expectation, why string) error {
	if x.Incident == 0 {
		return nil
	}
	err := t.withIncident(x.Incident, func(i incidentScope) error {
		i.Heard(why, i.now)
		return nil
	})
	if webhook.Rejected(err, webhook.NotFound) { // it has been pruned
		return nil
	}
	return err
}
