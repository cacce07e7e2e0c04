package promises

import (
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Trouble that deserves a page gets one, on time. No one is paged, mailed or disabled for another's fault.

// trouble is a moment at which a delivery failed or breached, or its probe opened the circuit again.
type trouble struct {
	at time.Time
	// serious is false for a payload below critical that was refused or failed its transform, and for one that a filter could not judge.
	serious, critical bool
	// lasts says that only a success can end it, as long as the receiver gives none.
	lasts bool
	// overdueUntil is how long it kept a delivery pending past its deadline.
	overdueUntil time.Time
}

func (a *audit) troublesOf(s *story) (all []trouble) {
	for _, r := range s.rounds {
		breached := r.GetRound() == 1 && r.GetSlaBreached() // as no backfill's is
		isCritical := r.GetPriority() == critical && (breached || !a.backfilled(s, r))
		if deadline := timeOf(r.GetDeadline()); breached && deadline.Before(r.To) {
			all = append(all, trouble{at: deadline, serious: true, critical: isCritical, overdueUntil: r.To})
		}
		if probe := slices.IndexFunc(r.attempts, failedProbe); probe >= 0 {
			all = append(all, trouble{at: endOf(r.attempts[probe]), serious: true, lasts: true})
		}
		if r.GetStatus() != failed {
			continue
		}
		last := lastOf(r.attempts)
		byReceiver := last != nil && r.To.Sub(endOf(last)) < time.Second && spends(last) && !untransformed(last) && !a.withdrawn(r)
		refused := byReceiver && refusesPayload(int(last.GetStatusCode())) || untransformed(last)
		unjudged := last == nil && r.GetRound() == 1 && r.To.Equal(s.acceptedAt())
		serious := !unjudged && (!refused || isCritical)
		all = append(all, trouble{at: r.To, serious: serious, critical: isCritical, lasts: serious && byReceiver && !spoilt(r)})
	}
	return all
}

// circuitFailures is how many in a row open one.
const circuitFailures = 5

// hadTrouble reports whether an endpoint had some of a kind in a span, or enough failures by its end to open the circuit.
func (a *audit) hadTrouble(endpoint string, span Span, counts func(trouble) bool) bool {
	span = span.widened(a.Slack)
	failure := func(r Request) bool { return notTaken(r) && !refusesPayload(r.Status) }
	// A result may be logged long after its request, if the store was away.
	answered := Span{span.From.Add(-10 * time.Minute), span.To}
	tripped := slices.ContainsFunc(a.answersIn(endpoint, answered), failure) &&
		(count(a.answersIn(endpoint, Span{To: span.To}), failure) >= circuitFailures || a.everHeld(endpoint, Span{To: span.To}))
	if tripped && counts(trouble{serious: true}) {
		return true
	}
	return slices.ContainsFunc(a.troublesAt[endpoint], func(t trouble) bool { return counts(t) && span.holds(t.at) })
}

func (a *audit) checkAlerts() {
	for _, endpoint := range a.endpoints() {
		for _, t := range a.troublesAt[endpoint] {
			a.checkIncidentFor(endpoint, t)
		}
	}
	for _, id := range a.incidentIDs {
		first := a.incidents[id][0]
		opened := timeOf(first.GetOpenedAt())
		switch {
		case first.GetDigestOnly(), first.GetStormId() != 0:
		case !a.alerted(first):
			a.report(Unalerted, opened, "incident %d, of %s", id, first.GetEndpoint())
		case first.GetStorm(), first.GetDrill(), first.GetSilence():
		case !a.hadTrouble(first.GetEndpoint(), Span{opened.Add(-a.lag(opened)), first.At}, func(trouble) bool { return true }):
			a.report(NeedlessAlert, opened, "incident %d, of %s: %s", id, first.GetEndpoint(), first.GetCause())
		}
	}
}

// checkIncidentFor requires one for trouble that no hold excuses.
func (a *audit) checkIncidentFor(endpoint string, t trouble) {
	by := a.End
	if a.Watched {
		by = a.pastFaults(t.at.Add(alertedWithin))
	}
	excused := a.ever(endpoint, Span{t.at, by}, func(s Setup) bool { return s.Retired || s.Disabled })
	if excused || !t.lasts && t.overdueUntil.IsZero() {
		return
	}
	opened := slices.ContainsFunc(a.incidentsAt[endpoint], func(i IncidentSighting) bool {
		return !timeOf(i.GetOpenedAt()).After(by) && (i.GetOpen() || !timeOf(i.GetResolvedAt()).Before(t.at))
	})
	if !opened {
		a.report(Unalerted, t.at, "%s was in trouble, and had no incident", endpoint)
	}
}

// lag is how long before it is noticed at a time some trouble may have begun.
func (a *audit) lag(noticed time.Time) time.Duration {
	if !a.Watched {
		return time.Hour
	}
	lag := 2 * time.Second
	for _, fault := range slices.Backward(a.Faults) {
		if fault.felt().holds(noticed.Add(-lag)) {
			lag = noticed.Sub(fault.From) + 2*time.Second
		}
	}
	return lag
}

const alertedWithin = 10 * time.Second

func (a *audit) alerted(first IncidentSighting) bool {
	by := a.End
	if a.Watched {
		by = a.pastFaults(first.At.Add(alertedWithin))
	}
	headline := fmt.Sprintf("Incident %d:", first.GetId())
	return slices.ContainsFunc(a.messagesIn(Span{To: by}, Post), func(m Message) bool { return strings.Contains(m.Text, headline) })
}

func (a *audit) checkPages() {
	for _, page := range a.messagesIn(Span{To: a.End}, Page) {
		if !a.calledFor(page) {
			a.report(NeedlessPage, page.At, "%s, for incident %d: %.200s", page.To, page.Incident, page.Text)
		}
	}
	if !a.Watched {
		return
	}
	for _, endpoint := range a.endpoints() {
		for _, t := range a.troublesAt[endpoint] {
			a.checkPaged(endpoint, t)
		}
	}
}

// call is a page that an endpoint's rules call for, once serious trouble has lasted so long.
type call struct {
	audience string
	after    time.Duration
	// ifCritical says that it is only for a critical delivery.
	ifCritical bool
}

func (r Rules) calls() []call {
	all := []call{{r.OnCall, r.Tier2After, false}, {r.Lead, r.Tier3After, false}, {"cto", r.Tier3After, true}}
	return all[:map[int]int{2: 1, 3: 3}[r.MaxTier]]
}

// outbreakTenants must fail together for customers' trouble to be ours.
const outbreakTenants = 3

func (a *audit) calledFor(page Message) bool {
	tenants := map[string]bool{}
	for _, incident := range a.spokenFor(page.Incident) {
		lasted := Span{timeOf(incident.GetOpenedAt()), page.At}
		raised := a.asked(lasted, func(c Call) bool {
			switch request := c.Request.(type) {
			case *v1.EscalateIncidentRequest:
				return request.GetId() == incident.GetId()
			case *v1.HandOverIncidentRequest:
				return request.GetId() == incident.GetId() && page.To == "infra"
			}
			return false
		})
		pagesThem := func(s Setup) bool { return a.pages(s, page.To, lasted) }
		if raised || incident.GetDrill() || incident.GetSilence() || a.ever(incident.GetEndpoint(), lasted, pagesThem) {
			return true
		}
		if a.ever(incident.GetEndpoint(), lasted, func(s Setup) bool { return s.Customer }) {
			tenants[incident.GetTenant()] = true
		}
	}
	return len(tenants) >= outbreakTenants
}

// pages reports whether an incident that has lasted for a span calls for an audience, under one of its endpoint's setups.
func (a *audit) pages(setup Setup, audience string, lasted Span) bool {
	return !setup.Customer && slices.ContainsFunc(setup.calls(), func(c call) bool {
		since := lasted.From.Add(-a.lag(lasted.From))
		longEnough := a.hadTrouble(setup.Endpoint, Span{since, lasted.To.Add(-c.after)}, func(t trouble) bool { return t.serious })
		badEnough := !c.ifCritical || a.hadTrouble(setup.Endpoint, Span{since, lasted.To}, func(t trouble) bool { return t.critical })
		return c.audience == audience && longEnough && badEnough
	})
}

// Trouble is noticed, and a page that is due goes out, within these times.
const (
	noticedWithin = time.Second
	pagedWithin   = 9 * time.Second
)

// checkPaged requires each page for trouble that lasts, unless a person or a change of settings has had a say.
func (a *audit) checkPaged(endpoint string, t trouble) {
	setups := a.setupsIn(endpoint, Span{t.at, t.at})
	if !t.serious || len(setups) == 0 || setups[0].Customer {
		return
	}
	rules := setups[0].Rules
	for _, c := range rules.calls() {
		due := a.pastFaults(a.pastFaults(t.at.Add(noticedWithin)).Add(c.after + pagedWithin))
		lasted := Span{t.at, due}
		stillDown := t.lasts && !slices.ContainsFunc(a.answersIn(endpoint, lasted.widened(a.Slack)), taken)
		unchanged := a.always(endpoint, lasted, func(s Setup) bool {
			return !s.Customer && !s.Gone && !s.Disabled && !s.Retired && s.Tenant == setups[0].Tenant && slices.Equal(s.calls(), rules.calls())
		})
		deserved := (stillDown || t.overdueUntil.After(due)) && (t.critical || !c.ifCritical) && due.Before(a.End)
		if !deserved || !unchanged || a.everInWindow(endpoint, lasted.widened(a.Slack)) || a.putOff(endpoint, lasted) {
			continue
		}
		paged := slices.ContainsFunc(a.pagesOpenAt(due), func(page Message) bool { return page.To == c.audience && a.speaksFor(page.Incident, endpoint) })
		if !paged {
			a.report(Unpaged, due, "%s, for %s, in trouble since %s", c.audience, endpoint, t.at.Format(time.DateTime))
		}
	}
}

// putOff reports whether a person has snoozed or resolved what would page for an endpoint in a span.
func (a *audit) putOff(endpoint string, span Span) bool {
	snoozed := a.asked(Span{To: span.To}, func(c Call) bool {
		request, snoozes := c.Request.(*v1.SnoozeIncidentRequest)
		if !snoozes || !a.speaksFor(request.GetId(), endpoint) {
			return false
		}
		last := a.lastSeen(request.GetId())
		return last.GetOpen() || timeOf(last.GetResolvedAt()).After(span.From)
	})
	return snoozed || a.asked(span, func(c Call) bool {
		request, resolves := c.Request.(*v1.ResolveIncidentRequest)
		return resolves && a.speaksFor(request.GetId(), endpoint)
	})
}
