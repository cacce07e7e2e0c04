package promises

import (
	"slices"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// No one acts for another team. Each change is in the audit log, which holds no secret, and the contacts hear of a new URL.

func (a *audit) checkTeams() {
	for _, c := range a.Calls {
		another := func(s Setup) bool { return !slices.Contains(c.Teams, s.Team) }
		if len(c.Teams) > 0 && c.Outcome == Done && changesEndpoint(c) && a.always(endpointOf(c), c.Span, another) {
			a.report(Trespass, c.From, "%s, of %s: %v", c.By, c.Teams, c.Request)
		}
	}
}

func changesEndpoint(c Call) bool {
	switch c.Request.(type) {
	case *v1.CreateEndpointRequest, *v1.UpdateEndpointRequest, *v1.DeleteEndpointRequest, *v1.RotateSecretRequest, *v1.FinishRotationRequest,
		*v1.PauseEndpointRequest, *v1.ResumeEndpointRequest, *v1.EnableEndpointRequest, *v1.MaintainEndpointRequest, *v1.EndMaintenanceRequest,
		*v1.ForceOpenCircuitRequest, *v1.ReleaseCircuitRequest:
		return true
	}
	return false
}

// changedEndpoint also reads an update's, which may be named in two places.
func changedEndpoint(c Call) string {
	if update, isOne := c.Request.(*v1.UpdateEndpointRequest); isOne && update.GetName() == "" {
		return update.GetEndpoint().GetName()
	}
	return endpointOf(c)
}

func (a *audit) checkAudit() {
	entriesAt := map[string][]*v1.AuditEntry{}
	for _, entry := range a.Audit {
		entriesAt[entry.GetEndpoint()] = append(entriesAt[entry.GetEndpoint()], entry)
		if strings.Contains(entry.String(), SecretMark) {
			a.report(Leaked, timeOf(entry.GetAt()), "the audit log has: %v", entry)
		}
	}
	for _, c := range a.Calls {
		records := func(entry *v1.AuditEntry) bool {
			return entry.GetActor() == c.By && c.widened(a.Slack).holds(timeOf(entry.GetAt()))
		}
		if a.Audit != nil && c.Outcome == Done && changesEndpoint(c) && !slices.ContainsFunc(entriesAt[changedEndpoint(c)], records) {
			a.report(Unaudited, c.From, "%s: %v", c.By, c.Request)
		}
	}
}

// checkChangesTold excuses an endpoint that has gone on to another tenant, perhaps while the mail was waiting.
func (a *audit) checkChangesTold() {
	last := map[string]Setup{}
	for _, is := range a.Setups {
		was, existed := last[is.Endpoint]
		last[is.Endpoint] = is
		since := Span{is.From, a.End}
		stays := a.always(is.Endpoint, since, func(s Setup) bool { return s.Tenant == was.Tenant })
		if !a.Watched || !existed || was.Gone || is.Gone || was.URL == is.URL || !stays {
			continue
		}
		for _, contact := range was.Contacts {
			told := func(m Message) bool {
				return m.To == contact && strings.Contains(m.Text, "URL") && m.names(is.Endpoint)
			}
			if !slices.ContainsFunc(a.messagesIn(since.widened(a.Slack), ChangeMail), told) {
				a.report(ChangeUntold, is.From, "%s was not told that %s now leads to %s", contact, is.Endpoint, is.URL)
			}
		}
	}
}

// checkManyHeld requires that a call for many endpoints holds none that it may not, and that a dry run holds none.
func (a *audit) checkManyHeld() {
	for _, c := range a.Calls {
		request, isOne := c.Request.(*v1.ControlEndpointsRequest)
		alone := count(a.Calls, func(other Call) bool { return other.overlaps(c.widened(a.Slack)) }) == 1
		if !isOne || !alone || !a.Watched {
			continue
		}
		for _, endpoint := range a.endpoints() {
			setups := a.setupsIn(endpoint, Span{c.From.Add(-1), c.To})
			if len(setups) < 2 {
				continue
			}
			was, is := setups[0], setups[len(setups)-1]
			changed := was.Window != is.Window && is.Window != (Span{}) || was.Paused && !is.Paused
			selected := orUnset(c.Tenant, is.Tenant) && orUnset(request.GetTenant(), is.Tenant) && orUnset(request.GetTeam(), is.Team)
			permitted := len(c.Teams) == 0 || slices.Contains(c.Teams, is.Team)
			if changed && (request.GetDryRun() || !selected || !permitted) {
				a.report(Trespass, c.From, "%s changed %s: %v", c.By, endpoint, request)
			}
		}
	}
}
