package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is which trouble is not held against us: what an endpoint's own tenant, its retirement or its maintenance has caused.

// NoteExcuse moves ExcusedUntil on. slowed says that deliveries are queued for a limit that its tenant chose.
func (s *EndpointState) NoteExcuse(slowed bool, now time.Time) {
	s.ExcusedUntil = webhook.Later(s.ExcusedUntil, s.Window.HeldUntil(now))
	if slowed || s.StoppedByTenant() {
		s.ExcusedUntil = webhook.Later(s.ExcusedUntil, now)
	}
}

// Excuse says whether a delivery's trouble is.
type Excuse int

// The answers.
const (
	NotExcused Excuse = iota
	Excused
	// ExcusedIfBehind is for a late one at an endpoint that is draining: it is excused if something from ExcusedUntil is still ahead of it.
	ExcusedIfBehind
)

// Excuse judges a delivery's trouble.
func (s EndpointState) Excuse(d *State, trouble incident.Trouble, now time.Time) Excuse {
	switch {
	case s.Retired(), s.Disabled():
		return Excused
	case trouble.Symptom != incident.Lateness:
		return NotExcused
	case !d.RoundStartedAt.After(s.ExcusedUntil):
		return Excused
	case s.ExcusedUntil.IsZero(), s.LastSuccessAt.Before(d.RoundStartedAt), !s.Flowing(now):
		return NotExcused
	}
	return ExcusedIfBehind
}

// Pardon leaves a delivery whose trouble is excused with no incident, and no SLA to breach.
func (d *State) Pardon() {
	d.Incident = 0
	if d.SLA == SLAOpen {
		d.SLA = SLAVoid
	}
}

// Charge counts one whose trouble is not against an incident, and reports whether that breaches its SLA.
func (d *State) Charge(to *incident.Incident, now time.Time) (breached bool) {
	if d.Incident != to.ID && d.Status != webhook.Failed {
		to.NoteWait(d.wait(now), d.RoundStartedAt)
	}
	to.Count(d.Delivery, d.Incident != to.ID)
	d.Incident = to.ID
	if d.SLA != SLAOpen {
		return false
	}
	d.SLA = SLABreached
	return true
}

// wait is what a late one has spent most of its time on.
func (d *State) wait(now time.Time) incident.Wait {
	half := now.Add(-now.Sub(d.RoundStartedAt) / 2)
	asked := !d.RequestAt.Before(d.RoundStartedAt)
	arrivesOrMay := d.Stage == Sending || d.Status == webhook.Delivered
	switch {
	case d.Stage == Behind:
		return incident.InLine
	case asked && (!arrivesOrMay || d.Requests > d.Round):
		return incident.Retried
	case d.OrderingKey != "" && d.ReadyAt.After(half):
		return incident.InLine
	case asked && d.RequestAt.Before(half):
		return incident.AtReceiver
	}
	return incident.InQueue
}
