package engine

import (
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// joinBatch of an outbreak's members join in one transaction, so that its first alert has enough to go on.
const joinBatch = 50

// watchForOutbreak makes a storm of customers' endpoints that begin to fail together, and lets them go when that is over.
func (eng *Engine) watchForOutbreak(ctx context.Context, rules policy.Escalation, customers store.Profiles) error {
	open, err := eng.store.Read(ctx).OpenStorms()
	if err != nil {
		return err
	}
	// That of all events has no name.
	storms := map[string]webhook.IncidentID{}
	for _, storm := range open {
		if storm.Outbreak {
			storms[storm.Event] = storm.ID
		} else if err := eng.leaveToOwners(ctx, storm.ID); err != nil {
			return err
		}
	}
	ofTypes, err := eng.read(ctx).surveyTypes(rules, customers, storms)
	if err != nil {
		return err
	}
	for _, survey := range ofTypes { // first, since one type is the narrower cause
		if err := eng.followSurvey(ctx, survey, storms[survey.Event]); err != nil {
			return err
		}
	}
	ofAll, err := eng.read(ctx).survey(rules, customers, storms[""])
	if err != nil {
		return err
	}
	return eng.followSurvey(ctx, ofAll, storms[""])
}

// followSurvey is given the storm of its outbreak, or zero.
func (eng *Engine) followSurvey(ctx context.Context, survey incident.Survey, storm webhook.IncidentID) (err error) {
	switch {
	case storm == 0 && !survey.BreaksOut():
		return nil
	case storm != 0 && survey.Over():
		return eng.endOutbreak(ctx, survey, storm)
	}
	fresh, clock := survey.Fresh()
	for batch := range slices.Chunk(fresh, joinBatch) {
		storm, err = writing(ctx, eng, func(t *tx) (webhook.IncidentID, error) { return t.joinOutbreak(storm, survey.Event, batch, clock) })
		if err != nil {
			return err
		}
	}
	return nil
}

// survey reads no endpoint while there is no outbreak, and too few are in new trouble to make one.
func (t *tx) survey(rules policy.Escalation, customers store.Profiles, storm webhook.IncidentID) (survey incident.Survey, err error) {
	survey = incident.Survey{Rules: rules, Now: t.now}
	since := t.now.Add(-rules.StormWindow)
	if storm == 0 {
		suspects, err := t.db.CountNewTrouble(since, t.now.Add(-survey.Lasting()))
		if err != nil || suspects < rules.StormThreshold {
			return survey, err
		}
	} else {
		survey.Recovered, err = t.db.CountRecoveredCustomers(storm)
		if err != nil {
			return survey, err
		}
	}
	survey.Customers, err = t.db.Customers(customers, since.Add(-rules.StormWindow), since)
	return survey, err
}

// joinOutbreak puts endpoints in its storm, which it returns. Given none, it finds or opens one.
func (t *tx) joinOutbreak(into webhook.IncidentID, event string, endpoints []string, clock time.Time) (webhook.IncidentID, error) {
	if err := t.db.HoldEndpoints(endpoints); err != nil {
		return 0, err
	}
	storms, err := t.lockStorms(0)
	if err != nil {
		return 0, err
	}
	goesOn := slices.ContainsFunc(storms, func(storm *lockedIncident) bool { return storm.ID == into && storm.Outbreak })
	if into != 0 && !goesOn { // another process has just ended it
		return into, nil
	}
	join := func(e *lockedEndpoint) error {
		if joins, err := e.readyToJoin(event); err != nil || !joins {
			return err
		}
		c := e.open.Candidate(false)
		c.InOutbreak = true
		c.Event = event
		return e.group(c, 0, func(_ *incident.Incident, to incident.Placement) (*incident.Incident, error) {
			into = to.Storm
			e.open.Move(to, e.now)
			e.open.ClockStart = webhook.Later(clock, e.FailingSince)
			return e.open.Incident, nil
		})
	}
	for _, name := range endpoints {
		if err := t.withEndpoint(name, join); err != nil {
			return 0, err
		}
	}
	return into, nil
}

// readyToJoin gives an endpoint that is still failing an incident, if it has none yet, and reports whether that may join a storm.
func (e *lockedEndpoint) readyToJoin(event string) (bool, error) {
	switch {
	case event != "":
		return e.readyToJoinFor(event)
	case !e.Rules.Escalation.DigestOnly, e.Removed, e.Disabled():
		return false, nil
	case e.open != nil && e.open.Speaks(), e.failsByOurFault() && e.open.QuietSince.IsZero():
		return false, nil
	case e.FailingSince.IsZero():
		return e.open != nil && e.open.Silent() && e.open.QuietSince.IsZero(), nil
	}
	last, err := e.db.LastFailure(e.Name)
	if err != nil {
		return false, err
	}
	trouble := incident.Trouble{
		Symptom: incident.SymptomOf(last.Result), OnlyOperational: e.OnlyOperational,
		Cause: "it began to fail with " + last.Summary() + ", together with many other customers' endpoints",
	}
	if err := e.addTrouble(trouble); err != nil {
		return false, err
	}
	return e.open.Silent(), nil
}

func (eng *Engine) endOutbreak(ctx context.Context, survey incident.Survey, storm webhook.IncidentID) error {
	if survey.Event != "" {
		if err := eng.mendMembers(ctx, survey); err != nil {
			return err
		}
	}
	err := eng.withIncident(ctx, storm, func(i incidentScope) error {
		i.EndOutbreak("Customers' endpoints no longer fail together", i.now)
		return i.catchUp(i.Incident)
	})
	if err != nil {
		return err
	}
	return eng.leaveToOwners(ctx, storm)
}

// leaveToOwners lets go of the customers that still fail in a storm whose outbreak is over.
func (eng *Engine) leaveToOwners(ctx context.Context, storm webhook.IncidentID) error {
	return eng.eachIncident(ctx, incidentScope.leaveToOwner, func(db *store.Tx, limit int) ([]webhook.IncidentID, error) {
		return db.TroubledCustomers(storm, limit)
	})
}

// leaveToOwner holds against a customer's endpoint only the failures that come after.
func (i incidentScope) leaveToOwner() error {
	e := i.endpoint
	if !i.Open() || !i.InStorm() || e.HasMended(i.Event) { // which waits only for what is being sent again
		return nil
	}
	e.ClearedAt = i.now
	e.Types.Disown(i.Event)
	i.Move(incident.Placement{Kind: incident.KindDigest}, i.now)
	// The storm counts its failed deliveries no longer, and it may recover before any mail says that it is failing.
	return e.db.TellAgain(&e.Endpoint, e.Tenant, i.OpenedAt, i.now.Add(e.Rules.NotifyAfter))
}
