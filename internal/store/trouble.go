package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// hit charges a delivery that has failed or breached to the endpoint's incident.
// The caller saves the delivery.
func (e *lockedEndpoint) hit(d *deliveryRow, trouble incident.Trouble) (err error) {
	excused := e.retired()
	if !excused && trouble.Symptom == incident.Lateness {
		if excused, err = e.excuses(d); err != nil {
			return err
		}
	}
	if excused {
		if d.incident = 0; d.sla == slaOpen {
			d.sla = slaVoid
		}
		return nil
	}
	trouble.Critical = d.Priority == webhook.Critical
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
	e.tally(d).Breached++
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
	unblamed := e.open == nil || !e.open.Serious || e.open.OnlyLate || !e.LastSuccessAt.Before(e.open.LastTroubleAt)
	if err := e.addTrouble(trouble); err != nil {
		return err
	}
	e.open.OnlyLate = trouble.Late && unblamed || trouble.Minor && e.open.OnlyLate
	e.open.LastTroubleAt = webhook.Later(e.now, e.LastSuccessAt.Add(time.Microsecond))
	return nil
}

func (e *lockedEndpoint) succeed() {
	e.LastSuccessAt, e.failingSince = e.now, time.Time{}
	if e.open != nil {
		e.LastSuccessAt = webhook.Later(e.now, e.open.LastTroubleAt)
	}
}

// addTrouble opens the endpoint's incident, reopens its last, or adds to the open one.
func (e *lockedEndpoint) addTrouble(trouble incident.Trouble) error {
	if e.open != nil {
		worse := e.open.Aggravated(trouble)
		if e.open.Suffer(trouble, e.now); !worse {
			return nil
		}
		return e.regroup(trouble.Critical)
	}
	last, err := e.lockIncidents(`WHERE endpoint = $1 AND serious ORDER BY id DESC LIMIT 1`, e.Name)
	if err != nil {
		return err
	}
	if len(last) == 1 && last[0].Flaps(e.rules.Escalation, trouble, e.now) {
		e.open = last[0]
		e.open.Reopen(trouble, e.now)
		e.describe(e.open.Incident)
		err = e.regroup(trouble.Critical)
	} else {
		err = e.openIncident(trouble)
	}
	if err == nil {
		e.Incident = e.open.ID
	}
	return err
}

func (e *lockedEndpoint) openIncident(trouble incident.Trouble) error {
	sketch := incident.New(0, e.Name, 0, trouble, e.now)
	e.describe(sketch)
	as := sketch.Likeness()
	as.Critical = trouble.Critical
	return e.place(as, sketch.Serious, 0, func(_ *incident.Incident, storm webhook.IncidentID) (*incident.Incident, error) {
		id, err := e.nextIncidentID()
		e.open = &lockedIncident{Incident: incident.New(id, e.Name, storm, trouble, e.now)}
		e.open.FailingSince, e.open.LastSuccessAt = e.failingSince, e.LastSuccessAt
		e.describe(e.open.Incident)
		return e.open.Incident, err
	})
}

// describe copies to an incident what it needs of the endpoint's settings. A removed one has none.
func (e *lockedEndpoint) describe(i *incident.Incident) {
	if i.Tenant, i.AutoRedeliver = e.Tenant, e.AutoRedeliver; !e.Removed {
		i.Host, i.MaxTier = e.Host(), e.MaxTier
	}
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
	e.describe(e.open.Incident)
	redeliver := troubled && !e.open.QuietSince.IsZero() && e.AutoRedeliver && e.open.Serious && e.open.Failed > 0
	if redeliver && e.open.Storm != 0 && e.open.Failed <= maxRequeued {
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

func (t *tx) lockCounters() error {
	return t.get(`SELECT one FROM counters` + t.dialect.forUpdate).scan(new(int))
}

func (t *tx) nextIncidentID() (id webhook.IncidentID, err error) {
	err = t.execReturning(`UPDATE counters SET last_incident = last_incident + 1 RETURNING last_incident`).scan(&id)
	return id, err
}
