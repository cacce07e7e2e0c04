package delivery

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// This file is what incidents and letters know of an endpoint.

// Describe copies to an incident what it needs of the settings. A removed endpoint has few.
func (e *Endpoint) Describe(i *incident.Incident, live policy.Policy, now time.Time) {
	i.Rules = e.Rules.Escalation
	i.Tenant = e.Tenant
	i.Team = e.Team
	i.Profile = live.ProfileOf(e.Endpoint)
	i.Customer = e.Rules.Escalation.DigestOnly
	i.AutoRedeliver = e.Rules.AutoRedeliver && !e.Removed
	i.TrialEvery = 0
	if i.Customer {
		i.TrialEvery = max(e.Rules.Circuit.RecoveryTimeout, e.Rules.Circuit.MaxRecoveryTimeout)
	}
	if e.Window.Covers(now) {
		i.MaxTier = webhook.TierAutomated
	} else {
		i.MaxTier = cmp.Or(e.MaxTier, i.MaxTier) // one that an earlier release removed has none
	}
	if !e.Removed {
		i.Host = e.Host()
	}
}

// Circumstances are those of now.
func (e *Endpoint) Circumstances(busy Load, now time.Time) incident.Circumstances {
	return incident.Circumstances{
		URL:      weburl.Origin(e.URL),
		Holds:    incident.Holds{Forced: e.Circuit.Forced, PauseReason: e.PauseReason, Removed: e.Removed, InWindow: e.Window.Covers(now)},
		AtLimit:  busy.Sending > 0 && (busy.Sending+busy.Starting)*10 >= e.MaxInFlight*8 || e.NextSlotAt.After(now),
		Disabled: e.Disabled(),
	}
}

// Subject is how it stands for the diagnosis of an incident of its, given how many deliveries are queued and whether any is pending.
func (e *Endpoint) Subject(of *incident.Incident, busy Load, queued int, pending bool, now time.Time) incident.Subject {
	subject := incident.Subject{
		Name: e.Name, Tenant: e.Tenant, Host: of.Host, Circuit: e.Circuit.State(now), Circumstances: e.Circumstances(busy, now), Queued: queued,
		Symptom: of.Symptom, TroubleSince: of.TroubleSince(), LastSuccessAt: e.LastSuccessAt, WorkedAt: of.LastSuccessAt, Waits: of.Waits,
		Silent: of.Open() && e.LastSuccessAt.Before(of.LastTroubleAt) && !pending,
	}
	if of.Open() {
		var since time.Time
		subject.FailingEvents, since = e.Types.Apart()
		subject.TroubleSince = webhook.Earliest(subject.TroubleSince, since)
		subject.AtLimit = subject.AtLimit || of.Then.AtLimit
		return subject
	}
	// What has become of the endpoint since explains nothing.
	subject.Circumstances = of.Then
	subject.URL = cmp.Or(of.Then.URL, weburl.Origin(e.URL))
	subject.LastSuccessAt = of.LastSuccessAt
	return subject
}

// Health is what the recovery of an incident of its is judged by, but for what only its deliveries can say.
func (e *Endpoint) Health(of *incident.Incident, now time.Time) incident.Health {
	stormed := e.Types.Of(of.Event)
	return incident.Health{
		TypeFails:     stormed != nil && stormed.Ours && !stormed.mended(),
		TypeMended:    e.HasMended(of.Event),
		TypePresumed:  stormed != nil && stormed.Presumed,
		Failing:       e.Circuit.Failures > 0,
		CircuitClosed: e.Circuit.State(now) == breaker.Closed,
		Forced:        e.Circuit.Forced,
		LastSuccessAt: e.LastSuccessAt,
		// Leaving the policy file may be a mistake, so it ends an incident only if it cost no delivery, or a person says so.
		Retired: e.Removed && (e.Owner == webhook.OwnedByAPI || of.Failed == 0),
	}
}

// Receiver is how it stands, given its last failure and how many deliveries wait.
func (e *Endpoint) Receiver(last webhook.Attempt, waiting int, now time.Time) incident.Receiver {
	r := incident.Receiver{
		Endpoint: e.Name, Tenant: e.Tenant, Team: e.Team, Host: e.Host(), AutoRedeliver: e.Rules.AutoRedeliver && e.Incident != 0,
		FailingSince: e.FailingSince, DisablesAt: e.DisablesAt(now), DisabledAt: e.DisabledAt,
		LastResult: last.Kind, LastStatusCode: last.StatusCode, Said: last.Response, Waiting: waiting, Unbranded: e.Rules.Unbranded(),
	}
	if apart, since := e.Types.Apart(); len(apart) > 0 && (e.Types.OnlyApart() || e.FailingSince.IsZero()) {
		r.Events, r.FailingSince = apart, since
		r.OthersArrive = true
	} else if unproven := e.Types.Unproven(); len(unproven) == 1 && len(e.Types.All()) == 1 && e.Types[0].LastAt.Equal(e.LastFailureAt) {
		r.Events = unproven
	}
	if r.Said == "" && (e.Tenant == "" || e.AsItWasFor(last).ShowsDetail(last.Result)) {
		r.Said = last.Detail
	}
	return r
}

// ForTenant leaves out of that what is our own affair.
func (e *Endpoint) ForTenant(r incident.Receiver) incident.Receiver {
	r.Team = ""
	if e.HidesURL() {
		r.Host = ""
	}
	return r
}

// EarliestRequest is the soonest that one which is wanted at a time can go, for its limits, its circuit and its window.
func (s EndpointState) EarliestRequest(wanted, now time.Time) time.Time {
	wanted = webhook.Later(wanted, s.NextSlotAt)
	if s.Circuit.State(now) == breaker.Open {
		wanted = webhook.Later(wanted, s.Circuit.ProbeAt)
	}
	if s.Window.Covers(wanted) {
		wanted = s.Window.Until
	}
	return webhook.Later(wanted, now)
}

// CountIn adds a customer's endpoint to the digest of a period, and reports whether that is to name it.
func (e *Endpoint) CountIn(digest *incident.DigestOf, since time.Time) (named bool) {
	named = len(digest.Named) < incident.NamedInDigest
	switch {
	case e.Disabled():
		digest.Disabled++
	case e.Incident != 0 || e.Told != "":
		digest.Failing++
	case !e.UndeliveredAt.Before(since):
		digest.Failing++
		if named {
			digest.Undelivered = append(digest.Undelivered, e.Name)
		}
	default:
		digest.Recovered++
		return false
	}
	if len(e.Contacts) == 0 {
		digest.Untold++
	}
	return named
}

// MailIsLimited reports whether its letters count against its tenant's daily limits. Only a tenant could aim mail at strangers.
func (e *Endpoint) MailIsLimited() bool { return e.Owner == webhook.OwnedByAPI && e.Tenant != "" }
