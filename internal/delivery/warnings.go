package delivery

import (
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the trouble that an endpoint does not have yet. A warning pages no one, comes once, and ends by itself.

// Watch is the signs of trouble that an endpoint shows. It is zero for nearly all. Its JSON is a stored format.
type Watch struct {
	Types FailingTypes `json:"types,omitzero"`
	// PassedOver is the last probe that gave way to another type.
	PassedOver Probe `json:"passed_over,omitzero"`
	// SlowAnswers goes up with each that nears the time-out, and down with each other.
	SlowAnswers int `json:"slow_answers,omitempty"`
	// Warnings is indexed by kind.
	Warnings [incident.WarningKinds]Warning `json:"warnings,omitzero"`
}

// Warning is an endpoint's latest of one kind. Its JSON is a stored format.
type Warning struct {
	Text string `json:"text,omitempty"`
	// Until is when it ends, unless it is seen again.
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`
	ToldAt time.Time `json:"told_at,omitzero"`
	// ForTeam says that it is the company's to mend, though the endpoint may be a customer's.
	ForTeam bool `json:"for_team,omitempty"`
	// Shared says that the cause is hookgov itself, so that one endpoint's stands for all.
	Shared bool `json:"shared,omitempty"`
}

// Stands reports whether it has yet to end.
func (w Warning) Stands(now time.Time) bool { return now.Before(w.Until) }

// warn begins one, or has it go on.
func (w *Watch) warn(kind incident.WarningKind, seen Warning, now time.Time) {
	was := w.Warnings[kind]
	seen.Since, seen.ToldAt = now, was.ToldAt
	if was.Stands(now) {
		seen.Since = was.Since
	}
	w.Warnings[kind] = seen
}

func (w *Watch) endWarning(kind incident.WarningKind) {
	w.Warnings[kind] = Warning{ToldAt: w.Warnings[kind].ToldAt}
}

// WarningsDue returns those that are to be told now, and notes that they are. It forgets those that are long over.
func (w *Watch) WarningsDue(now time.Time) (due []incident.WarningKind) {
	for kind := range incident.WarningKinds {
		warning := &w.Warnings[kind]
		rested := now.Sub(warning.ToldAt) >= kind.Rest()
		switch {
		case !rested:
		case !warning.Stands(now):
			*warning = Warning{}
		case warning.ToldAt.Before(warning.Since):
			warning.ToldAt = now
			due = append(due, kind)
		}
	}
	return due
}

const (
	// slowShare of the time-out is near it.
	slowShare = 0.8
	// slowToWarn more slow answers than others bring the warning. Up to slowKept are counted, so that a few others do not end it.
	slowToWarn, slowKept = 3, 20
	// slowLasts is how long it stands with no further one.
	slowLasts = time.Hour

	certificateNotice = 14 * webhook.Day
)

// Settle keeps what is worked out from its Watch in step with that.
func (s *EndpointState) Settle() {
	s.SuspectSince = s.Types.SuspectSince()
	if s.Circuit.ProbeAt.IsZero() {
		s.PassedOver = Probe{}
	}
}

// WatchAnswer looks for signs of trouble in a request's result.
func (e *Endpoint) WatchAnswer(result webhook.Result, now time.Time) {
	if result.Kind == webhook.Success {
		e.watchSpeed(result.Duration, now)
	}
	if result.StatusCode == 0 {
		return
	}
	customers := e.Rules.Escalation.DigestOnly
	e.watchCertificate(incident.CertificateEnding, result.CertificateExpires, !customers, now)
	e.watchCertificate(incident.ClientCertificateEnding, result.ClientCertificateExpires, !customers || e.Owner == webhook.OwnedByFile, now)
}

func (e *Endpoint) watchSpeed(took time.Duration, now time.Time) {
	limit := min(e.Rules.Timeouts.FirstByte, e.Rules.Timeouts.Overall)
	if float64(took) < slowShare*float64(limit) {
		e.SlowAnswers = max(e.SlowAnswers-1, 0)
		if e.SlowAnswers == 0 {
			e.endWarning(incident.AnswersSlow)
		}
		return
	}
	e.SlowAnswers = min(e.SlowAnswers+1, slowKept)
	if e.SlowAnswers < slowToWarn {
		return
	}
	text := fmt.Sprintf("The receiver's answers take about %s, and a request fails at %s. Have it answer first, and do its work afterwards.",
		webhook.FormatDuration(took.Round(limit/100)), webhook.FormatDuration(limit))
	e.warn(incident.AnswersSlow, Warning{Text: text, Until: now.Add(slowLasts), ForTeam: !e.Rules.Escalation.DigestOnly}, now)
}

func (e *Endpoint) watchCertificate(kind incident.WarningKind, expires time.Time, forTeam bool, now time.Time) {
	if expires.IsZero() || expires.Sub(now) > certificateNotice || expires.Before(now) {
		e.endWarning(kind)
		return
	}
	text := "The receiver's certificate expires at " + incident.Stamp(expires) + ", and requests will fail from then. Have it renewed."
	if kind == incident.ClientCertificateEnding {
		text = "The client certificate that is shown to the receiver expires at " + incident.Stamp(expires) + ". Give the endpoint a new one."
	}
	e.warn(kind, Warning{Text: text, Until: expires, ForTeam: forTeam}, now)
}
