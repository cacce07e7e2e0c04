package delivery

import (
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the failing types that may be, or are, down to our own payloads.

// Spoilt reports whether a delivery is of a type that a storm has put down to us, from before that was mended.
func (t *FailingTypes) Spoilt(d *State) bool {
	f := t.Of(d.Event)
	return f != nil && f.Ours && (!f.mended() || d.AcceptedAt.Before(f.MendedAt))
}

// Spoils reports whether a result is the failure that such a delivery is known to meet.
func (t *FailingTypes) Spoils(d *State, result webhook.Result) bool {
	return t.Spoilt(d) && t.Of(d.Event).failsSo(result)
}

func (f FailingType) failsSo(result webhook.Result) bool {
	return result.Kind == f.Kind && (result.StatusCode == f.Status || result.Kind == webhook.PayloadRefused)
}

// Suspects are the types that a storm could put down to our payloads. There are none while a type fails that may show the receiver to be down.
func (t *FailingTypes) Suspects() (suspects []FailingType) {
	failing := slices.DeleteFunc(slices.Clone(t.All()), func(f FailingType) bool { return f.Passed && !f.Sure() || f.mended() })
	for _, f := range t.All() {
		othersSure := !slices.ContainsFunc(failing, func(other FailingType) bool { return other.Event != f.Event && !other.Sure() })
		if f.mayBeOurs() && f.Past == WasTaken && othersSure {
			suspects = append(suspects, f)
		}
	}
	return suspects
}

// SuspectSince is when the latest of those began to fail, or zero.
func (t *FailingTypes) SuspectSince() (since time.Time) {
	for _, f := range t.Suspects() {
		since = webhook.Later(since, f.Since)
	}
	return since
}

// AsCustomer is how an endpoint has fared with it, for a survey.
func (f FailingType) AsCustomer(endpoint, tenant string) incident.Customer {
	return incident.Customer{
		Endpoint: endpoint, Tenant: tenant, TroubleSince: f.Since, LastFailureAt: f.LastAt, NewestFailedAt: f.NewestAt, Failures: f.Failures,
		WasHealthy: f.Past == WasTaken && !f.Ours, Sure: f.Sure(), Member: f.Ours && !f.mended(),
	}
}

// Trouble is that of joining its type's storm.
func (f FailingType) Trouble() incident.Trouble {
	answer := webhook.Result{Kind: f.Kind, StatusCode: f.Status}
	return incident.Trouble{
		Symptom: incident.SymptomOf(answer), Cause: "it began to fail " + f.Event + " with " + answer.Summary() + ", as other customers do",
	}
}

// BlameUs puts a type's failures down to our payloads, so that none is held against the endpoint.
func (s *EndpointState) BlameUs(event string, now time.Time) {
	s.Types.Of(event).Ours = true
	s.ClearedAt = now
	if !slices.ContainsFunc(s.Types.All(), func(f FailingType) bool { return !f.Ours && !f.Passed }) {
		s.FailingSince = time.Time{}
		s.Circuit = s.Circuit.Acquit(now)
	}
}

// Disown holds a type's failures against the endpoint again, unless it has been mended.
func (t *FailingTypes) Disown(event string) {
	if f := t.Of(event); f != nil && !f.mended() {
		f.Ours = false
		f.Past = NeverTaken // so that they make no other storm
	}
}

// PresumeMended ends the bad stretch of a type that is ours, and has arrived elsewhere.
func (t *FailingTypes) PresumeMended(event string, now time.Time) {
	if f := t.Of(event); f != nil && f.Ours && !f.mended() {
		f.MendedAt = now
		f.Presumed = true
	}
}

// AnyOursYetToArrive reports whether one that is ours has had no success here since.
func (t *FailingTypes) AnyOursYetToArrive() bool {
	return slices.ContainsFunc(t.All(), func(f FailingType) bool { return f.Ours && (!f.mended() || f.Presumed) })
}

// HasMended reports whether a type of ours has, and nothing else fails.
func (s *EndpointState) HasMended(event string) bool {
	f := s.Types.Of(event)
	return f != nil && f.mended() && s.FailingSince.IsZero()
}
