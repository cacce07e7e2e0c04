package delivery

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Told says who hears of a delivery's end. The zero value says nothing, and no delivery may end with it.
type Told struct {
	Who Listener
	// At is when the Owner does.
	At time.Time
}

// Listener is who that is.
type Listener int

// The listeners.
const (
	// NoOne is for a delivery that has arrived, or that a person has canceled.
	NoOne Listener = iota + 1
	// Alert is the incident's, which counts it.
	Alert
	// OwnerAlready knows that nothing is sent to the endpoint.
	OwnerAlready
	Owner
)

// Accounts reports whether that is enough for a delivery that ends so.
func (t Told) Accounts(status webhook.Status) bool {
	switch t.Who {
	case NoOne:
		return status == webhook.Delivered || status == webhook.Canceled
	case Alert, OwnerAlready:
		return true
	}
	return t.Who == Owner && !t.At.IsZero()
}

// WhoIsTold is for a delivery that has just ended. alerted says that an alert counts it.
func (e *Endpoint) WhoIsTold(d *State, alerted bool, now time.Time) Told {
	switch {
	case d.Status != webhook.Failed:
		return Told{Who: NoOne}
	case alerted:
		return Told{Who: Alert}
	case e.Retired(), e.Disabled() && !e.Removed:
		return Told{Who: OwnerAlready}
	case d.Incident == 0, !e.Serves(d.Tenant):
		return Told{Who: Owner, At: now}
	}
	return Told{Who: Owner, At: now.Add(e.Rules.NotifyAfter)} // by when it may have been sent again
}

// TellOfPassedAt is when the owner hears of the failed ones that a later one with their ordering key has just passed.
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
	// Authors, who are the team, get one for a customer's whose transform has failed, and Producers for one whose payload is spoilt.
	Authors, Producers bool
}

// HowToTell is for a delivery whose time has come. inStorm says that a storm speaks for the endpoint.
func (e *Endpoint) HowToTell(d *State, inStorm bool) Telling {
	switch {
	case e.Removed, e.Tenant != d.Tenant:
		return Telling{Operators: e.Owner == webhook.OwnedByFile}
	case e.Disabled(), e.CameAfter(d):
		return Telling{}
	case strings.HasPrefix(d.Reason, TransformFailed):
		return Telling{Authors: true}
	case e.Types.Spoilt(d):
		return Telling{Producers: !inStorm || d.Incident != e.Incident}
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
