package promises

import (
	"net/http"
	"slices"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// No one is disabled for another's fault, or without a warning.

func (a *audit) checkDisabling() {
	for _, endpoint := range a.endpoints() {
		var before Setup
		for _, setup := range a.setupsOf[endpoint] {
			if setup.Disabled && !before.Disabled {
				a.checkDisabled(setup)
			}
			before = setup
		}
	}
}

func (a *audit) checkDisabled(setup Setup) {
	at := setup.From
	importsDisabled := func(c Call) bool {
		request, _ := c.Request.(*v1.ImportEndpointsRequest)
		return slices.ContainsFunc(request.GetEndpoints(), func(e *v1.PortableEndpoint) bool {
			return e.GetDisabled() && e.GetEndpoint().GetName() == setup.Endpoint
		})
	}
	if a.asked(Span{at.Add(-a.lag(at) - a.Slack), at}, importsDisabled) {
		return
	}
	lately := a.answersIn(setup.Endpoint, Span{at.Add(-a.lag(at) - a.Slack), at})
	if slices.ContainsFunc(lately, func(r Request) bool { return r.Status == http.StatusGone }) {
		return
	}
	failing := Span{at.Add(-setup.DisableAfter), at}.widened(-a.Slack)
	// A success that a fault has kept from hookgov cannot count.
	known := func(r Request) bool { return taken(r) && !a.interruptible(r.From) }
	began := slices.ContainsFunc(a.requestsIn(setup.Endpoint, Span{To: failing.From}), notTaken)
	if setup.DisableAfter == 0 || !began || slices.ContainsFunc(a.answersIn(setup.Endpoint, failing), known) {
		a.report(WronglyOff, at, "%s had not failed for %s", setup.Endpoint, setup.DisableAfter)
		return
	}
	outage := Span{To: at}
	if successes := where(a.requestsIn(setup.Endpoint, outage), known); len(successes) > 0 {
		outage.From = successes[len(successes)-1].To
	}
	reachable := a.always(setup.Endpoint, outage, func(s Setup) bool { return len(s.Contacts) > 0 }) && !a.troubled(failing)
	warns := func(m Message) bool { return m.names(setup.Endpoint) && strings.Contains(m.Text, "will be disabled") }
	if reachable && !slices.ContainsFunc(a.messagesIn(outage, Mail), warns) {
		a.report(Unwarned, at, "%s was disabled", setup.Endpoint)
	}
}
