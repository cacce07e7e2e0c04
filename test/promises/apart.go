package promises

import (
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// No tenant holds up another or reaches what is another's, and no secret goes where its owner did not send it.

// SecretMark is in every secret of a run, and in nothing else.
const SecretMark = "s3cr3t"

func (a *audit) checkApart(s *story) {
	if s.last == nil {
		return
	}
	for _, request := range s.requests {
		chosen := a.ever(s.endpoint, Span{request.From, request.From}, func(setup Setup) bool { return setup.URL == request.URL })
		if request.Endpoint != s.endpoint || request.Tenant != s.last.GetTenant() || !chosen || !request.Signed {
			a.report(Misdirected, request.From, "%s arrived at %s (signed: %t)", s, request.URL, request.Signed)
		}
	}
	if len(s.requests) > 0 {
		latest := s.requests[len(s.requests)-1].From
		erased := slices.ContainsFunc(a.Calls, func(c Call) bool {
			return c.Outcome == Done && c.From.After(s.acceptedAt()) && c.To.Add(a.Slack).Before(latest) && s.isErasedBy(c)
		})
		if erased {
			a.report(SentErased, latest, "%s", s)
		}
	}
	if a.Watched && s.promised {
		a.checkPrompt(s)
	}
}

const sentWithin = 10 * time.Second

// checkPrompt requires that a delivery leaves at once for an endpoint that is idle and well, whatever the others are doing.
func (a *audit) checkPrompt(s *story) {
	first := s.rounds[0]
	wait := Span{first.From, first.From.Add(sentWithin)}
	if first.GetOrderingKey() != "" || first.To.Before(wait.To) || a.troubled(wait) || a.everHeld(s.endpoint, wait.widened(a.Slack)) {
		return
	}
	if a.anyUntransformed(s.endpoint, wait.widened(longestRequest)) { // which took a slot of any rate limit
		return
	}
	earlier := a.requestsIn(s.endpoint, Span{To: wait.To})
	if len(earlier) > 0 {
		last := earlier[len(earlier)-1]
		idleAndWell := taken(last) && last.DeliveryID != "" && last.To.Add(longestRequest).Before(wait.From) && !a.interruptible(last.From)
		if !idleAndWell || slices.ContainsFunc(a.answersIn(s.endpoint, last.Span), notTaken) {
			return
		}
	}
	a.report(StoodStill, wait.To, "%s", s)
}

func (a *audit) checkCallers() {
	for _, c := range a.Calls {
		endpoint := endpointOf(c)
		another := func(s Setup) bool { return s.Tenant != c.Tenant }
		if c.Tenant != "" && c.Outcome == Done && a.always(endpoint, c.Span, another) {
			a.report(Trespass, c.From, "%s, of %s: %v", c.By, c.Tenant, c.Request)
		}
		if strings.Contains(c.Answer, SecretMark) {
			a.report(Leaked, c.To, "%s was told: %s", c.By, c.Answer)
		}
	}
	for _, m := range a.Messages {
		if strings.Contains(m.Text, SecretMark) {
			a.report(Leaked, m.At, "%s was told: %s", m.To, m.Text)
		}
	}
}

// endpointOf is the one that a call names, or empty.
func endpointOf(c Call) string {
	switch request := c.Request.(type) {
	case interface{ GetName() string }:
		return request.GetName()
	case interface{ GetEndpoint() string }:
		return request.GetEndpoint()
	case interface{ GetEndpoint() *v1.Endpoint }:
		return request.GetEndpoint().GetName()
	}
	return ""
}
