package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// hit charges a delivery that has failed or breached to the endpoint's incident.
// The caller saves the delivery.
func (e *lockedEndpoint) hit(d *deliveryRow, trouble incident.Trouble) error {
	if err := e.suffer(trouble); err != nil {
		return err
	}
	if d.incident != e.open.ID {
		d.incident = e.open.ID
		e.open.Hit++
		if d.Priority == webhook.Critical {
			e.open.Critical++
		}
	}
	if d.Status == webhook.Failed {
		e.open.Failed++
	}
	if d.sla != slaOpen {
		return nil
	}
	d.sla = slaBreached
	e.tally(d.Priority).Breached++
	e.observe(func(o Observer) { o.Breached(d.public()) })
	if d.Priority == webhook.Critical {
		return e.requirePostMortem(e.open.Incident)
	}
	return nil
}

// suffer records trouble, and succeed a success. Recovery depends on which came
// last, and that is decided by the order of the lock: a transaction reads its
// clock before it waits, and no two processes' clocks agree.
func (e *lockedEndpoint) suffer(trouble incident.Trouble) error {
	if err := e.addTrouble(trouble); err != nil {
		return err
	}
	e.open.LastTroubleAt = later(e.now, e.LastSuccessAt.Add(time.Microsecond))
	return nil
}

func (e *lockedEndpoint) succeed() {
	e.LastSuccessAt, e.failingSince = e.now, time.Time{}
	if e.open != nil {
		e.LastSuccessAt = later(e.now, e.open.LastTroubleAt)
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// addTrouble opens the endpoint's incident, reopens its last, or adds to the open one.
func (e *lockedEndpoint) addTrouble(trouble incident.Trouble) error {
	if e.open != nil {
		e.open.Suffer(trouble, e.now)
		return nil
	}
	last, err := e.lockIncidents(`WHERE endpoint = $1 AND serious ORDER BY id DESC LIMIT 1`, e.Name)
	if err != nil {
		return err
	}
	if len(last) == 1 && last[0].Flaps(e.rules.Escalation, trouble, e.now) {
		e.open = last[0]
		e.open.Reopen(trouble, e.now)
		err = e.reopenStorm(e.open.Storm)
	} else {
		e.open, err = e.openIncident(trouble)
	}
	if err == nil {
		e.Incident = e.open.ID
	}
	return err
}

func (e *lockedEndpoint) openIncident(trouble incident.Trouble) (*lockedIncident, error) {
	// This lock makes the count that decides on a storm exact.
	if err := e.lockCounters(); err != nil {
		return nil, err
	}
	storm, err := e.stormToJoin()
	if err != nil {
		return nil, err
	}
	id, err := e.nextIncidentID()
	if err != nil {
		return nil, err
	}
	opened := incident.New(id, e.Name, storm, trouble, e.now)
	opened.FailingSince, opened.LastSuccessAt = e.failingSince, e.LastSuccessAt
	return &lockedIncident{Incident: opened}, nil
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
	troubled := e.open.QuietSince.IsZero()
	e.open.Observe(health, e.now)
	if !e.Removed {
		e.open.MaxTier = e.MaxTier
	}
	if err := e.saveIncident(e.open); err != nil {
		return err
	}
	if recovered := troubled && !e.open.QuietSince.IsZero(); recovered && e.AutoRedeliver && e.open.Serious && e.open.Failed > 0 {
		return e.redeliverOnRecovery()
	}
	return nil
}

// stormToJoin returns the storm that a new incident belongs to, opening it if
// this is the incident that makes it one, or zero.
func (e *lockedEndpoint) stormToJoin() (webhook.IncidentID, error) {
	rules := e.rules.Escalation
	recent, err := e.incidents(`WHERE opened_at > $1 AND resolved_at = 0 ORDER BY opened_at DESC`+limitTo(2*rules.StormThreshold),
		e.now.Add(-rules.StormWindow))
	if err != nil {
		return 0, err
	}
	alone := 0
	for _, other := range recent {
		if other.Storm != 0 {
			return other.Storm, e.reopenStorm(other.Storm)
		}
		if other.HasEndpoint() {
			alone++
		}
	}
	if alone+1 < rules.StormThreshold {
		return 0, nil
	}
	id, err := e.nextIncidentID()
	if err != nil {
		return 0, err
	}
	return id, e.saveIncident(&lockedIncident{Incident: incident.NewStorm(id, e.now)})
}

// reopenStorm makes sure that a storm is open, and holds its lock so that it
// cannot resolve before it sees the member that needs it.
func (t *tx) reopenStorm(id webhook.IncidentID) error {
	if id == 0 {
		return nil
	}
	storm, err := t.lockIncident(id)
	if err != nil || storm.Open() {
		return err
	}
	storm.Reopen(incident.Trouble{Cause: "its endpoints are in trouble again"}, t.now)
	return t.saveIncident(storm)
}

func (t *tx) lockCounters() error {
	return t.get(`SELECT one FROM counters` + t.dialect.forUpdate).scan(new(int))
}

func (t *tx) nextIncidentID() (id webhook.IncidentID, err error) {
	err = t.execReturning(`UPDATE counters SET last_incident = last_incident + 1 RETURNING last_incident`).scan(&id)
	return id, err
}
