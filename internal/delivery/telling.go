package delivery

import (
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is who is told of a failed delivery that no alert speaks of.

// TellAt is when its owner is to be told of a delivery that has just ended, or zero. alerted says that an alert counts it.
func (e *Endpoint) TellAt(d *State, alerted bool, now time.Time) time.Time {
	switch {
	case d.Status != webhook.Failed, alerted:
		return time.Time{}
	case e.Retired(), e.Disabled() && !e.Removed: // its owner knows that nothing is sent
		return time.Time{}
	case d.Incident == 0, !e.Serves(d.Tenant):
		return now
	}
	return now.Add(e.Rules.NotifyAfter) // by when it may have been sent again
}

// TellOfPassedAt is the same for those that a later one with their ordering key has just passed.
// A customer may have been told that they would go by themselves.
func (e *Endpoint) TellOfPassedAt(now time.Time) time.Time {
	if !e.Rules.AutoRedeliver || !e.Rules.Escalation.DigestOnly {
		return time.Time{}
	}
	return now.Add(e.Rules.NotifyAfter)
}

// Telling is how that is done. The zero value is for one that needs it no longer.
type Telling struct {
	// Contacts get mail, and the team an Incident that pages no one.
	Contacts, Incident bool
	// Operators get an alert, since their own edit has left it with no contacts.
	Operators bool
}

// HowToTell is for a delivery whose time has come. inStorm says that a storm speaks for the endpoint.
func (e *Endpoint) HowToTell(d *State, inStorm bool) Telling {
	switch {
	case e.Removed, e.Tenant != d.Tenant:
		return Telling{Operators: e.Owner == webhook.OwnedByFile}
	case e.Disabled():
		return Telling{}
	case d.Incident == 0:
		return Telling{Contacts: true, Incident: !e.Rules.Escalation.DigestOnly && !e.Retired()}
	}
	// Contacts who know that it is failing get the count once it has recovered, or is disabled.
	return Telling{Contacts: e.Told == "" && !inStorm}
}

// Unsent is the trouble of a delivery that failed through no fault of its receiver's, or of ours.
func (d *State) Unsent() incident.Trouble {
	return incident.Trouble{
		Cause:   fmt.Sprintf("a %s delivery of %s was not sent: %s", d.Priority, d.Event, d.Reason),
		Symptom: incident.Unsent, Minor: true, OnlyOperational: webhook.IsOperational(d.Event),
	}
}
