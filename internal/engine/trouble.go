package engine

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// hit charges a delivery that has failed or breached to the endpoint's incident.
// The caller saves the delivery.
func (e *lockedEndpoint) hit(d *delivery.State, trouble incident.Trouble) (err error) {
	excused := e.Retired() || e.Disabled()
	if !excused && trouble.Symptom == incident.Lateness {
		if excused, err = e.excuses(d); err != nil {
			return err
		}
	}
	if excused {
		if d.Incident = 0; d.SLA == delivery.SLAOpen {
			d.SLA = delivery.SLAVoid
		}
		return nil
	}
	if err := e.addTrouble(trouble); err != nil {
		return err
	}
	e.open.Count(d.Delivery, d.Incident != e.open.ID)
	if d.Incident = e.open.ID; d.SLA != delivery.SLAOpen {
		return nil
	}
	d.SLA = delivery.SLABreached
	e.tally(d).Breached++
	e.observe(func(o Observer) { o.Breached(d.Public()) })
	if d.Priority == webhook.Critical && !e.open.Silent() && e.postMortemFor != e.open.ID {
		e.postMortemFor = e.open.ID
		return e.requirePostMortem(e.open.Incident)
	}
	return nil
}

// succeed notes a success as coming after any trouble so far, whatever the clocks say.
func (e *lockedEndpoint) succeed() (err error) {
	if e.Told != "" && !e.Disabled() {
		err = e.tell(webhook.Recovered)
	}
	e.cameBack = e.cameBack || e.failsByOurFault() && !e.FailingSince.IsZero()
	e.LastSuccessAt, e.FailingSince = e.now, time.Time{}
	if e.open != nil {
		e.LastSuccessAt = webhook.Later(e.now, e.open.LastTroubleAt)
	}
	return err
}

// addTrouble opens the endpoint's incident, reopens its last, or adds to the open one.
func (e *lockedEndpoint) addTrouble(trouble incident.Trouble) (err error) {
	blameless := e.open == nil || e.open.Blameless(e.LastSuccessAt)
	if e.open == nil {
		err = e.openOrReopen(trouble)
	} else if e.open.AddTrouble(trouble, e.now) {
		err = e.regroup(trouble.Critical)
	}
	if err != nil {
		return err
	}
	e.Incident = e.open.ID
	e.open.OrderTrouble(trouble, blameless, e.LastSuccessAt, e.now)
	var busy delivery.Load
	if e.open.Hit == 0 && trouble.Symptom == incident.Lateness { // once, and not for each of a million that are late
		busy, err = e.load(e.Name)
	}
	e.open.Then.Remember(circumstances(&e.Endpoint, busy, e.now))
	return err
}

func (e *lockedEndpoint) openOrReopen(trouble incident.Trouble) error {
	last, err := e.lockIncidents(`WHERE endpoint = $1 AND serious ORDER BY id DESC LIMIT 1`, e.Name)
	if err != nil {
		return err
	}
	if len(last) == 1 && last[0].Customer == e.Rules.Escalation.DigestOnly && last[0].Flaps(trouble, e.now) {
		e.open = last[0]
		e.open.Reopen(trouble, e.now)
		e.describe(e.open.Incident)
		return e.regroup(trouble.Critical)
	}
	open := func(_ *incident.Incident, to incident.Placement) (*incident.Incident, error) {
		id, err := e.nextIncidentID()
		e.open = &lockedIncident{Incident: incident.New(id, e.Name, to, trouble, e.now)}
		e.open.FailingSince, e.open.LastSuccessAt = e.FailingSince, e.LastSuccessAt
		e.describe(e.open.Incident)
		return e.open.Incident, err
	}
	sketch := incident.New(0, e.Name, incident.Placement{}, trouble, e.now)
	e.describe(sketch)
	as := sketch.Likeness()
	as.Critical = trouble.Critical
	return e.group(incident.Candidate{Likeness: as, Serious: sketch.Serious}, 0, open)
}

// describe copies to an incident what it needs of the endpoint's settings. A removed one has few.
func (e *lockedEndpoint) describe(i *incident.Incident) {
	i.Rules, i.Tenant, i.Team, i.Profile = e.Rules.Escalation, e.Tenant, e.Team, e.live.ProfileOf(e.Endpoint.Endpoint)
	i.Customer, i.AutoRedeliver, i.TrialEvery = e.Rules.Escalation.DigestOnly, e.Rules.AutoRedeliver && !e.Removed, 0
	if i.Customer {
		i.TrialEvery = max(e.Rules.Circuit.RecoveryTimeout, e.Rules.Circuit.MaxRecoveryTimeout)
	}
	if e.Window.Covers(e.now) {
		i.MaxTier = webhook.TierAutomated
	} else if !e.Removed {
		i.MaxTier = e.MaxTier
	}
	if !e.Removed {
		i.Host = e.Host()
	}
}

// followSettings has the open incident told to whoever the endpoint's settings now call for.
func (e *lockedEndpoint) followSettings() error {
	i := e.open.Incident
	wasCustomer, passed := i.Customer, i.Team != e.Team
	if passed {
		i.PassTo(e.Rules.Escalation, e.now)
	}
	i.Maintain(e.Window.Covers(e.now), e.Window.Until, e.now)
	switch e.describe(i); {
	case i.Customer && !wasCustomer:
		i.Silence(e.now)
	case !i.Customer && i.Silent():
		return e.group(incident.Candidate{Likeness: i.Likeness(), Serious: i.Serious}, 0, func(_ *incident.Incident, into incident.Placement) (*incident.Incident, error) {
			i.Move(into, e.now)
			return i, nil
		})
	case passed:
		return e.regroup(false)
	}
	return nil
}

// reassess judges the endpoint's recovery after any change to it, and saves its incident.
func (e *lockedEndpoint) reassess() error {
	if !e.open.Open() {
		e.Incident = 0
		return e.saveIncident(e.open)
	}
	health, err := e.health()
	if err != nil {
		return err
	}
	troubled, maxTier := e.open.QuietSince.IsZero(), e.open.MaxTier
	e.open.Observe(health, e.now)
	if err := e.followSettings(); err != nil {
		return err
	}
	redeliver := troubled && !e.open.QuietSince.IsZero() && e.open.AutoRedeliver && e.open.Serious && e.open.Failed > 0
	if redeliver && !e.open.Speaks() && e.open.Failed <= maxRequeued {
		if redeliver, err = false, e.requeueOnRecovery(); err != nil {
			return err
		}
	}
	if e.open.QuietSince.IsZero() && (!troubled || e.open.MaxTier > maxTier) {
		if err := e.regroup(false); err != nil {
			return err
		}
	}
	if err := e.saveIncident(e.open); err != nil || !redeliver {
		return err
	}
	return e.redeliverOnRecovery()
}

func (t *tx) nextIncidentID() (id webhook.IncidentID, err error) {
	err = t.execReturning(`UPDATE counters SET last_incident = last_incident + 1 RETURNING last_incident`).scan(&id)
	return id, err
}
