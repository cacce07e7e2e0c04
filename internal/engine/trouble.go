package engine

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is how an endpoint's trouble opens its incident, and how that follows the endpoint from then on.

// hit charges a delivery that has failed or breached to the endpoint's incident. The caller saves the delivery.
func (e *lockedEndpoint) hit(d *delivery.State, trouble incident.Trouble) error {
	excused, err := e.excuses(d, trouble)
	if err != nil {
		return err
	}
	if excused {
		d.Pardon()
		return nil
	}
	if err := e.addTrouble(trouble); err != nil {
		return err
	}
	return e.charge(d)
}

func (e *lockedEndpoint) charge(d *delivery.State) error {
	if breached := d.Charge(e.open.Incident, e.now); !breached {
		return nil
	}
	e.tallies.Of(d, e.now).Breached++
	e.observe(func(o Observer) { o.Breached(d.Public()) })
	if d.Priority == webhook.Critical && !e.open.Silent() {
		return e.requirePostMortem()
	}
	return nil
}

func (e *lockedEndpoint) excuses(d *delivery.State, trouble incident.Trouble) (bool, error) {
	excuse := e.Excuse(d, trouble, e.now)
	if excuse != delivery.ExcusedIfBehind {
		return excuse == delivery.Excused, nil
	}
	behind, err := e.db.AnyWaitingSince(e.Name, e.Tenant, d.Priority, e.ExcusedUntil)
	if behind {
		e.NoteExcuse(true, e.now)
	}
	return behind, err
}

// succeed notes a success as coming after any trouble so far, whatever the clocks say.
func (e *lockedEndpoint) succeed() error {
	if e.Told != "" && !e.Disabled() {
		if err := e.tellIfRecovered(); err != nil {
			return err
		}
	}
	if e.failsByOurFault() && !e.FailingSince.IsZero() {
		e.cameBack = true
	}
	e.FailingSince = time.Time{}
	e.LastSuccessAt = e.now
	if e.open != nil {
		e.LastSuccessAt = webhook.Later(e.now, e.open.LastTroubleAt)
	}
	return nil
}

// addTrouble opens the endpoint's incident, reopens its last, or adds to the open one.
func (e *lockedEndpoint) addTrouble(trouble incident.Trouble) (err error) {
	blameless := e.open == nil || e.open.Blameless(e.LastSuccessAt)
	if e.open == nil {
		err = e.openOrReopen(trouble)
	} else {
		err = e.worsen(trouble)
	}
	if err != nil {
		return err
	}
	e.Incident = e.open.ID
	e.open.OrderTrouble(trouble, blameless, e.LastSuccessAt, e.now)
	var busy delivery.Load
	if e.open.Hit == 0 && trouble.Symptom == incident.Lateness { // once, and not for each of a million that are late
		busy, err = e.db.Load(e.Name)
		if err != nil {
			return err
		}
	}
	e.open.Then.Remember(e.Circumstances(busy, e.now))
	return nil
}

func (e *lockedEndpoint) worsen(trouble incident.Trouble) error {
	if !trouble.Minor && !e.open.QuietSince.IsZero() {
		e.open.Relapse(e.FailingSince, e.LastSuccessAt, e.now)
	}
	worse := e.open.AddTrouble(trouble, e.now)
	if !worse {
		return nil
	}
	return e.regroup(trouble.Critical)
}

func (e *lockedEndpoint) openOrReopen(trouble incident.Trouble) error {
	row, err := e.db.LockLastSerious(e.Name)
	if missing(err) {
		return e.openIncident(trouble)
	}
	if err != nil {
		return err
	}
	last, err := e.track(row)
	if err != nil {
		return err
	}
	anothers := last.OpenedAt.Before(e.NamedAt)
	if anothers || last.Customer != e.Rules.Escalation.DigestOnly || !last.Flaps(trouble, e.now) {
		return e.openIncident(trouble)
	}
	e.open = last
	e.open.Reopen(trouble, e.now)
	e.open.Relapse(e.FailingSince, e.LastSuccessAt, e.now)
	e.Describe(e.open.Incident, e.live, e.now)
	return e.regroup(trouble.Critical)
}

func (e *lockedEndpoint) openIncident(trouble incident.Trouble) error {
	sketch := incident.New(0, e.Name, incident.Placement{}, trouble, e.now)
	e.Describe(sketch, e.live, e.now)
	return e.group(sketch.Candidate(trouble.Critical), 0, func(_ *incident.Incident, to incident.Placement) (*incident.Incident, error) {
		id, err := e.db.NextIncidentID()
		if err != nil {
			return nil, err
		}
		e.open = unsaved(incident.New(id, e.Name, to, trouble, e.now))
		e.open.FailingSince = e.FailingSince
		e.open.LastSuccessAt = e.LastSuccessAt
		e.Describe(e.open.Incident, e.live, e.now)
		return e.open.Incident, nil
	})
}

// followSettings has the open incident told to whoever the endpoint's settings now call for.
func (e *lockedEndpoint) followSettings() error {
	i := e.open.Incident
	wasCustomer := i.Customer
	passed := i.Team != e.Team
	if passed {
		i.PassTo(e.Rules.Escalation, e.now)
	}
	i.Maintain(e.Window.Covers(e.now), e.Window.Until, e.now)
	e.Describe(i, e.live, e.now)
	switch {
	case i.Customer && !wasCustomer:
		i.Silence(e.now)
	case !i.Customer && i.Silent():
		return e.group(i.Candidate(false), 0, func(_ *incident.Incident, to incident.Placement) (*incident.Incident, error) {
			i.Move(to, e.now)
			return i, nil
		})
	case passed:
		return e.regroup(false)
	}
	return nil
}

// reassess judges the endpoint's recovery after any change to it, and saves its incident.
func (e *lockedEndpoint) reassess() error {
	i := e.open
	if !i.Open() {
		e.Incident = 0
		return e.saveIncident(i)
	}
	wasTroubled := i.QuietSince.IsZero()
	maxTier := i.MaxTier
	if err := e.observeHealth(); err != nil {
		return err
	}
	if err := e.followSettings(); err != nil {
		return err
	}
	resend := wasTroubled && i.ResendsOnRecovery()
	byRedelivery := i.Speaks() || i.Failed > mostResentAtOnce
	if resend && !byRedelivery {
		if err := e.resendOnRecovery(); err != nil {
			return err
		}
	}
	if i.QuietSince.IsZero() && (!wasTroubled || i.MaxTier > maxTier) {
		if err := e.regroup(false); err != nil {
			return err
		}
	}
	if err := e.saveIncident(i); err != nil {
		return err
	}
	if resend && byRedelivery {
		return e.redeliverOnRecovery()
	}
	return nil
}

func (e *lockedEndpoint) observeHealth() error {
	health, err := e.health(e.open.Incident)
	if err != nil {
		return err
	}
	e.open.Observe(health, e.now)
	return nil
}

func (e *lockedEndpoint) health(of *incident.Incident) (health incident.Health, err error) {
	health = e.Health(of, e.now)
	health.Overdue, err = e.db.AnyOverdue(e.Name)
	if err != nil {
		return health, err
	}
	if !health.Overdue && of.OnlyLate && e.LastSuccessAt.Before(of.LastTroubleAt) { // only then does it matter
		health.Retrying, err = e.db.AnyRetrying(e.Name)
	}
	return health, err
}
