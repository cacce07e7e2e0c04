package promises

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Each request is signed, named and shaped as its endpoint's settings say. A transform that fails is the team's affair alone.

// The transforms that a run may use. OwnTransform fails on a payload that has no amount.
const (
	OwnTransform  = "v1"
	ChatTransform = "slack"
	// OwnTransformBody is what the policy file has for that.
	OwnTransformBody = `{"kind": event, "id": delivery_id, "cents": payload.amount, "was": payload}`
	// MendedTransformBody never fails, and gives the same bytes where the other gives any.
	MendedTransformBody = `{"kind": event, "id": delivery_id, "cents": has(payload.amount) ? payload.amount : 0, "was": payload}`
)

// Scheme is a signature that an endpoint's requests have, by its header.
type Scheme struct {
	Header string
	// Until is zero if it lasts.
	Until time.Time
}

func untransformed(a *v1.Attempt) bool { return a.GetResult() == "transform_failed" }

func (a *audit) anyUntransformed(endpoint string, span Span) bool {
	within := func(attempt *v1.Attempt) bool {
		return untransformed(attempt) && span.holds(timeOf(attempt.GetStartedAt()))
	}
	return slices.ContainsFunc(a.storiesAt[endpoint], func(s *story) bool { return slices.ContainsFunc(s.last.GetAttempts(), within) })
}

// isCarriedBy reports whether a body is what a transform, or none, makes of its event.
func (s *story) isCarriedBy(body, transform string) bool {
	switch transform {
	case OwnTransform:
		return body == fmt.Sprintf(`{"kind":%q,"id":%q,"cents":%d,"was":%s}`, s.event.Name, s.id, s.event.Amount, s.event.Payload)
	case ChatTransform:
		amount := fmt.Sprintf(`"amount: %d"`, s.event.Amount)
		return json.Valid([]byte(body)) && strings.Contains(body, `"text":"`+s.event.Name+`"`) && strings.Contains(body, amount) == (s.event.Amount != 0)
	}
	var envelope struct {
		Event string          `json:"event"`
		ID    string          `json:"delivery_id"`
		Data  json.RawMessage `json:"data"`
	}
	err := json.Unmarshal([]byte(body), &envelope)
	return err == nil && envelope.Event == s.event.Name && envelope.ID == s.id && string(envelope.Data) == s.event.Payload
}

// checkBodies requires the same bytes of all the requests that one transform has made.
func (a *audit) checkBodies(s *story) {
	firstBy := map[string]string{}
	for _, request := range s.requests {
		setups := a.setupsAtAdmission(s.endpoint, request)
		at := slices.IndexFunc(setups, func(setup Setup) bool { return s.isCarriedBy(request.Body, setup.Transform) })
		if at >= 0 && firstBy[setups[at].Transform] == "" {
			firstBy[setups[at].Transform] = request.Body
		}
		if at < 0 || request.Body != firstBy[setups[at].Transform] {
			a.report(Altered, request.From, "%s arrived as %.200s", s, request.Body)
		}
	}
}

// setupsAtAdmission is one with the defaults, where a run knows of none.
func (a *audit) setupsAtAdmission(endpoint string, request Request) []Setup {
	setups := a.setupsIn(endpoint, Span{request.From.Add(-a.lag(request.From)), request.From}.widened(a.Slack))
	if len(setups) == 0 {
		return []Setup{{}}
	}
	return setups
}

var ourNames = regexp.MustCompile(`(?i)mutx|hookgov`)

func (a *audit) checkContracts() {
	for _, request := range a.Requests {
		keeps := func(setup Setup) bool { return request.Header == nil || request.keepsTo(setup) }
		if !slices.ContainsFunc(a.setupsAtAdmission(request.Endpoint, request), keeps) {
			a.report(OffContract, request.From, "%s got %v and %.100s", request.Endpoint, request.Header, request.Body)
		}
	}
	for _, mail := range a.messagesIn(Span{To: a.End}, Mail) {
		unbranded := a.always(mail.part(mailSubject), a.about(mail.At), func(setup Setup) bool { return setup.Unbranded })
		if unbranded && mail.says(ourNames) {
			a.report(OffContract, mail.At, "%s was mailed: %s", mail.To, mail.Text)
		}
	}
}

// keepsTo lets an operational event keep its name, by which its receiver has asked for it.
func (r Request) keepsTo(setup Setup) bool {
	for _, scheme := range setup.Schemes {
		_, sent := r.Header[scheme.Header]
		if sent != (scheme.Until.IsZero() || r.From.Before(scheme.Until)) {
			return false
		}
	}
	seen := strings.NewReplacer("hookgov.endpoint.", "", "hookgov.incident.", "").Replace(fmt.Sprint(r.Header, r.Body))
	return !setup.Unbranded || !ourNames.MatchString(seen)
}

// transformFailed reports whether a round ended so, and had cause to.
func (a *audit) transformFailed(s *story, r round) bool {
	last := lastOf(r.attempts)
	if last == nil || !untransformed(last) || s.event != nil && s.event.Amount != 0 {
		return false
	}
	return a.ever(s.endpoint, Span{timeOf(last.GetStartedAt()), r.To}, func(setup Setup) bool { return setup.Transform == OwnTransform })
}

// checkAuthorsTold requires that the team hears of a customer's. Such alerts come at most once in alertInterval.
func (a *audit) checkAuthorsTold(s *story, r round) {
	const alertInterval = 5 * time.Minute
	telling := Span{r.To.Add(-a.Slack), a.pastFaults(r.To.Add(alertInterval + teamToldWithin))}
	unchanged := len(a.setupsIn(s.endpoint, Span{r.To, r.To.Add(teamToldWithin)}.widened(a.Slack))) == 1 && !a.troubled(Span{r.To, telling.To})
	told := slices.ContainsFunc(a.messagesIn(telling, Post), func(m Message) bool { return strings.Contains(m.Text, "A transform has failed") })
	heard := told || a.teamHeard(s.endpoint, telling) || a.alertStillCounts(s.endpoint, r.To)
	if a.Watched && unchanged && !heard && r.standsUntil.After(telling.To) && !a.everHeld(s.endpoint, a.about(r.To)) {
		a.report(Untold, telling.To, "no team heard that %s failed at %s: %s", s, r.To.Format(time.DateTime), r.GetReason())
	}
}
