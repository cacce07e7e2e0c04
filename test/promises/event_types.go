package promises

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// A type that many customers begin to fail is ours to answer for, and so is one that goes silent.

// typeWindow is the time in which those failures must have begun.
const typeWindow = time.Hour

var (
	typeFailingMail = regexp.MustCompile(`^Webhooks of (\S+?),? .*to \S+ are failing`)
	spoiltPost      = regexp.MustCompile(`^A bad payload has failed`)
)

func (a *audit) checkEventTypes() {
	for _, id := range a.incidentIDs {
		switch first := a.incidents[id][0]; {
		case first.GetSilence():
			a.checkWasSilent(first)
		case first.GetStorm() && first.GetEvent() != "":
			a.checkManyFailed(first)
		}
	}
	if a.Watched {
		a.checkSilencesNoticed()
		a.checkCustomersSpared()
	}
}

// requestsOf lists those of one type to an endpoint, in no order.
func (a *audit) requestsOf(event, endpoint string) (requests []Request) {
	for _, s := range a.storiesAt[endpoint] {
		if s.last.GetEvent() == event {
			requests = append(requests, s.requests...)
		}
	}
	return requests
}

func (a *audit) checkManyFailed(storm IncidentSighting) {
	opened := timeOf(storm.GetOpenedAt())
	lately := Span{opened.Add(-typeWindow - a.lag(opened)), opened}.widened(longestRequest)
	tenants := map[string]bool{}
	for _, endpoint := range a.endpoints() {
		requests := a.requestsOf(storm.GetEvent(), endpoint)
		for _, failure := range where(requests, func(r Request) bool { return notTaken(r) && lately.holds(r.From) }) {
			if slices.ContainsFunc(requests, func(r Request) bool { return taken(r) && r.From.Before(opened) }) {
				tenants[failure.Tenant] = true
			}
		}
	}
	if len(tenants) < outbreakTenants {
		a.report(WronglyOurs, opened, "incident %d, though only %d tenants that took %s fail it", storm.GetId(), len(tenants), storm.GetEvent())
	}
}

// spoilt reports whether a round has ended for a payload that hookgov says is at fault.
func spoilt(r round) bool {
	return strings.Contains(r.GetReason(), "since other receivers fail this type")
}

// blamedOnUs reports whether a delivery's endpoint had been in a storm of its type by a time.
func (a *audit) blamedOnUs(s *story, by time.Time) bool {
	return slices.ContainsFunc(a.Incidents, func(i IncidentSighting) bool {
		return i.GetEndpoint() == s.endpoint && i.GetEvent() == s.last.GetEvent() && !i.At.After(by.Add(a.Slack))
	})
}

// checkCustomersSpared requires that no mail says that a type fails, while that is a storm's.
func (a *audit) checkCustomersSpared() {
	for _, mail := range a.messagesIn(Span{To: a.End}, Mail) {
		event, endpoint := mail.part(typeFailingMail), mail.part(mailSubject)
		var latest IncidentSighting
		for _, seen := range a.Incidents {
			if seen.GetEndpoint() == endpoint && seen.At.Before(mail.At.Add(-a.Slack)) {
				latest = seen
			}
		}
		if event != "" && latest.GetOpen() && latest.GetEvent() == event && !a.troubled(a.about(mail.At)) {
			a.report(WronglyTheirs, mail.At, "%s is told of %s, which is storm %d's", mail.To, event, latest.GetStormId())
		}
	}
}

// checkTypeRecovered requires a success of any type that the last mail to an address has said to fail.
func (a *audit) checkTypeRecovered(mail Message, endpoint string) {
	var last Message
	for _, earlier := range a.messagesIn(Span{To: mail.At.Add(-1)}, Mail) {
		if earlier.To == mail.To && earlier.part(mailSubject) == endpoint && (earlier.says(failingMail) || earlier.says(recoveredMail)) {
			last = earlier
		}
	}
	event := last.part(typeFailingMail)
	// hookgov forgets a type that has not been tried for this long, or that is no longer wanted.
	const forgottenAfter = 3 * 24 * time.Hour
	between := Span{last.At, mail.At}
	if event == "" || mail.At.Sub(last.At) > forgottenAfter/2 || len(a.setupsIn(endpoint, between)) > 1 || a.blamedIn(endpoint, between) {
		return
	}
	if !slices.ContainsFunc(a.requestsOf(event, endpoint), func(r Request) bool { return taken(r) && between.widened(longestRequest).holds(r.From) }) {
		a.report(UntrueMail, mail.At, "%s has not taken %s since it was told that that fails", endpoint, event)
	}
}

func (a *audit) blamedIn(endpoint string, span Span) bool {
	return slices.ContainsFunc(a.Incidents, func(i IncidentSighting) bool {
		return i.GetEndpoint() == endpoint && i.GetEvent() != "" && span.holds(i.At)
	})
}

// expectedIn lists the expectations that held at some time in a span.
func (a *audit) expectedIn(span Span) (held []Expectation) {
	for n, x := range a.Expectations {
		replaced := n+1 < len(a.Expectations) && a.Expectations[n+1].From.Before(span.From)
		if !replaced && !x.From.After(span.To) {
			held = append(held, x)
		}
	}
	return held
}

func (a *audit) checkWasSilent(silence IncidentSighting) {
	opened := timeOf(silence.GetOpenedAt())
	silent := slices.ContainsFunc(a.expectedIn(a.about(opened)), func(x Expectation) bool {
		quiet := Span{opened.Add(-x.Every), opened}.widened(-a.Slack)
		came := func(e Event) bool { return e.Name == x.Event && quiet.holds(e.From) && quiet.holds(e.To) }
		return x.Event == silence.GetEvent() && x.Every != 0 && !slices.ContainsFunc(a.Events, came)
	})
	if !silent {
		a.report(NeedlessAlert, opened, "incident %d: %s", silence.GetId(), silence.GetCause())
	}
}

func (a *audit) checkSilencesNoticed() {
	// A process that has just started waits this long for its producers.
	const grace = 5 * time.Minute
	for _, last := range a.Events {
		expected := a.expectedIn(Span{last.To, last.To})
		if last.To.IsZero() || len(expected) != 1 || expected[0].Event != last.Name || expected[0].Every == 0 {
			continue
		}
		overdue := last.To.Add(expected[0].Every)
		wait := Span{last.To, overdue.Add(alertedWithin)}
		came := slices.ContainsFunc(a.Events, func(e Event) bool {
			return e.Name == last.Name && e.From.Before(wait.To) && (e.To.After(last.To) || e.To.IsZero())
		})
		if came || wait.To.After(a.End) || len(a.expectedIn(wait)) > 1 || a.troubled(wait.widened(grace)) {
			continue
		}
		noticed := slices.ContainsFunc(a.Incidents, func(i IncidentSighting) bool { return i.GetSilence() && i.GetOpen() && wait.holds(i.At) })
		if !noticed {
			a.report(Unalerted, wait.To, "no %s has come since %s", last.Name, last.To.Format(time.DateTime))
		}
	}
}
