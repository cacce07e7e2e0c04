package promises

import (
	"maps"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// An accepted delivery is delivered, or a person cancels it, or it fails and its owner is told and can send it again.

func (a *audit) checkAccounted(s *story) {
	if s.last == nil {
		if s.promised {
			a.report(Lost, s.event.To, "%s was acknowledged, and is not in the log", s)
		}
		return
	}
	for _, r := range s.rounds {
		withdrawn := a.withdrawn(r)
		switch r.GetStatus() {
		case canceled:
			if !withdrawn {
				a.checkCancellation(s, r)
			}
		case failed:
			if a.transformFailed(s, r) {
				a.checkAuthorsTold(s, r)
			} else {
				a.checkFailureAndTelling(s, r, withdrawn)
			}
			a.checkResent(s, r)
		}
	}
	a.checkKept(s)
}

// withdrawn reports whether a round ended because a person stopped its redelivery.
func (a *audit) withdrawn(r round) bool {
	return strings.HasSuffix(r.GetReason(), " was stopped") && a.asked(Span{r.after, r.To}, stopsRedelivery)
}

func (a *audit) checkFailureAndTelling(s *story, r round, withdrawn bool) {
	if !withdrawn {
		a.checkFailure(s, r)
	}
	a.checkTold(s, r)
}

func (a *audit) checkRouting() {
	for n := range a.Events {
		event := &a.Events[n]
		if event.To.IsZero() {
			continue
		}
		got := map[string]bool{}
		for _, endpoint := range event.Deliveries {
			got[endpoint] = true
		}
		for _, endpoint := range a.endpoints() {
			if !got[endpoint] && a.always(endpoint, event.Span, event.isFor) && a.setupsOf[endpoint][0].From.Before(event.From) {
				a.report(NotRouted, event.To, "%s did not go to %s", event.Payload, endpoint)
			}
			if got[endpoint] && !a.ever(endpoint, event.Span, event.isFor) {
				a.report(Misdirected, event.To, "%s went to %s, which did not ask for it", event.Payload, endpoint)
			}
		}
	}
}

// isFor counts in an endpoint whose filter cannot judge it, since that leaves a failed delivery.
func (e *Event) isFor(s Setup) bool {
	if s.Gone || s.Tenant != e.Tenant {
		return false
	}
	if e.Endpoint != "" {
		return e.Endpoint == s.Endpoint
	}
	subscribes := slices.ContainsFunc(s.Events, func(wanted string) bool {
		prefix, open := strings.CutSuffix(wanted, "*")
		return wanted == e.Name || open && strings.HasPrefix(e.Name, prefix)
	})
	return subscribes && (e.Amount == 0 || e.Amount >= s.MinAmount)
}

func (a *audit) checkCancellation(s *story, r round) {
	cancels := func(c Call) bool {
		switch request := c.Request.(type) {
		case *v1.CancelDeliveryRequest:
			return !request.GetDryRun() && s.isSelectedBy(c, request.GetId(), request.GetFilter())
		case *v1.DeleteEndpointRequest:
			return request.GetName() == s.endpoint
		}
		return false
	}
	if !a.asked(Span{r.after, r.To}, cancels) && !a.asked(Span{s.acceptedAt(), r.To}, s.isErasedBy) {
		a.report(CanceledUnbid, r.To, "%s: %s", s, r.GetReason())
	}
}

func (s *story) isSelectedBy(c Call, id string, filter *v1.DeliveryFilter) bool {
	if id != "" {
		return id == s.id
	}
	return orUnset(filter.GetEndpoint(), s.endpoint) && orUnset(filter.GetTenant(), s.last.GetTenant()) && orUnset(c.Tenant, s.last.GetTenant())
}

func (s *story) isErasedBy(c Call) bool {
	request, erases := c.Request.(*v1.EraseRequest)
	if !erases || request.GetDryRun() || !orUnset(request.GetTenant(), s.last.GetTenant()) {
		return false
	}
	return request.GetRef() == "" || s.event != nil && s.event.Ref == request.GetRef()
}

func orUnset(wanted, is string) bool { return wanted == "" || wanted == is }

func (a *audit) checkFailure(s *story, r round) {
	spent := where(r.attempts, spends)
	exhausted := func(setup Setup) bool {
		if len(spent) == 0 {
			return false
		}
		return len(spent) >= a.leastBudget(s, r, setup) || setup.isFinal(int(spent[len(spent)-1].GetStatusCode()))
	}
	dropped := func(setup Setup) bool { return !setup.serves(r.GetTenant()) }
	unjudged := func(setup Setup) bool {
		return setup.MinAmount != 0 && s.event != nil && s.event.Amount == 0 && r.GetRound() == 1
	}
	ending := Span{r.To, r.To}
	switch {
	case s.last.GetMoreAttempts() && len(r.attempts) == 0: // the API lists only the latest
	case spoilt(r):
		if !a.blamedOnUs(s, r.To) {
			a.report(WronglyOurs, r.To, "%s: %s", s, r.GetReason())
		}
	case a.ever(s.endpoint, ending, exhausted), a.ever(s.endpoint, ending, dropped), a.ever(s.endpoint, ending, unjudged):
	case a.ever(s.endpoint, ending, func(setup Setup) bool { return a.heldByFailuresFor(setup.MaxHold, s, r) }):
	case a.ever(s.endpoint, ending, func(setup Setup) bool { return r.To.Sub(r.From) >= setup.Retention-a.Slack }):
		a.checkWarnedOfExpiry(s, r)
	default:
		a.report(GaveUpEarly, r.To, "%s, after %d attempts: %s", s, len(spent), r.GetReason())
	}
}

// leastBudget is the delivery's own, but a backfill's round takes the priority of any live delivery behind it.
func (a *audit) leastBudget(s *story, r round, setup Setup) int {
	if a.backfilled(s, r) {
		return slices.Min(slices.Collect(maps.Values(setup.Budgets)))
	}
	return setup.Budgets[r.GetPriority()]
}

func (a *audit) backfilled(s *story, r round) bool {
	first := r.GetRound() == 1 && s.promised
	return !first && (a.backfills(s.endpoint, r.From) || a.sentAsMissed(s, r))
}

// madeByBackfill is for one that was made between a producer's call and its repeat, whose answer names it too.
func (a *audit) madeByBackfill(s *story, first DeliverySighting) bool {
	between := first.At.After(s.event.From) && first.At.Before(s.event.To)
	askedFor := func() bool {
		return a.backfills(s.endpoint, first.At) || a.mayMend(s.endpoint, Span{To: first.At}, rerouted)
	}
	return between && first.Delivery.GetPriority() == v1.Priority_PRIORITY_LOW && askedFor()
}

func (a *audit) backfills(endpoint string, at time.Time) bool {
	return a.asked(Span{at, at}, func(c Call) bool {
		request, backfills := c.Request.(*v1.BackfillRequest)
		return backfills && request.GetEndpoint() == endpoint
	})
}

const longestProbeWait = 4 * time.Hour

// heldByFailuresFor reports whether failures, and no other wait, held a round for so long before it ended.
func (a *audit) heldByFailuresFor(length time.Duration, s *story, r round) bool {
	wait := Span{r.To.Add(-length), r.To}.widened(-a.Slack)
	// A test event or a probe that passes does not close the circuit by itself.
	failing := slices.ContainsFunc(a.answersIn(s.endpoint, Span{wait.From.Add(-longestProbeWait), r.To}), notTaken)
	if r.From.After(wait.From) || a.everHeld(s.endpoint, wait) || !failing {
		return false
	}
	// Only the first in a line is sent, so this one was behind any other that was.
	settled := Span{wait.From.Add(longestRequest), wait.To}
	return !slices.ContainsFunc(a.storiesAt[s.endpoint], func(other *story) bool {
		inLine := other != s && r.GetOrderingKey() != "" && other.last.GetOrderingKey() == r.GetOrderingKey()
		return inLine && slices.ContainsFunc(other.requests, func(request Request) bool { return settled.holds(request.From) })
	})
}

func (a *audit) checkWarnedOfExpiry(s *story, r round) {
	unreachable := func(setup Setup) bool { return setup.Customer && len(setup.Contacts) == 0 }
	if a.ever(s.endpoint, r.Span, unreachable) || a.troubled(r.Span) {
		return
	}
	warned := slices.ContainsFunc(a.Messages, func(m Message) bool {
		warns := strings.Contains(m.Text, "will soon stop waiting") || strings.Contains(m.Text, "will begin to fail")
		return warns && r.holds(m.At) && m.names(s.endpoint)
	})
	if !warned {
		a.report(Unwarned, r.To, "%s: %s", s, r.GetReason())
	}
}

// An alert's counts may wait for a minute. Contacts get one mail of a kind in a day.
const (
	teamToldWithin     = 2 * time.Minute
	customerToldWithin = 26 * time.Hour
)

func (a *audit) checkTold(s *story, r round) {
	if !a.Watched {
		return
	}
	within := teamToldWithin
	if a.ever(s.endpoint, Span{r.To, r.To.Add(within)}, func(setup Setup) bool { return setup.Customer }) {
		within = customerToldWithin
	}
	telling := Span{r.To.Add(-a.Slack), a.pastFaults(r.To.Add(within))}
	knowsOrHasOnlyThePortal := func(setup Setup) bool {
		return setup.Disabled || setup.Retired || setup.Customer && len(setup.Contacts) == 0
	}
	deletes := func(c Call) bool {
		request, deletes := c.Request.(*v1.DeleteEndpointRequest)
		return deletes && request.GetName() == s.endpoint
	}
	switch {
	case r.standsUntil.Before(telling.To), a.ever(s.endpoint, telling, knowsOrHasOnlyThePortal):
	case a.asked(telling, deletes), a.asked(Span{s.acceptedAt(), telling.To}, s.isErasedBy):
	case a.teamHeard(s.endpoint, telling), a.contactsHeard(s.endpoint, telling), a.alertStillCounts(s.endpoint, r.To):
	case a.withdrawn(r) && s.stoodFailedUntilAbout(r.To): // so what was last said of it is true again
	case a.blamedOnUs(s, telling.To) && slices.ContainsFunc(a.messagesIn(telling, Post), func(m Message) bool { return m.says(spoiltPost) }):
	default:
		a.report(Untold, telling.To, "%s failed at %s: %s", s, r.To.Format(time.DateTime), r.GetReason())
	}
}

func (s *story) stoodFailedUntilAbout(at time.Time) bool {
	about := Span{at, at}.widened(teamToldWithin)
	return slices.ContainsFunc(s.rounds, func(r round) bool { return r.GetStatus() == failed && about.holds(r.standsUntil) })
}

// alertStillCounts reports whether a failure took the place, in an alert's count, of one that was sent again at about that time.
func (a *audit) alertStillCounts(endpoint string, failedAt time.Time) bool {
	resent := slices.ContainsFunc(a.storiesAt[endpoint], func(s *story) bool { return s.stoodFailedUntilAbout(failedAt) })
	alerted := slices.ContainsFunc(a.incidentsAt[endpoint], func(i IncidentSighting) bool {
		lasted := i.GetOpen() || timeOf(i.GetResolvedAt()).After(failedAt)
		return lasted && a.teamHeard(endpoint, Span{timeOf(i.GetOpenedAt()), failedAt})
	})
	return resent && alerted
}

// teamHeard leaves out the digest, which is not for the owner.
func (a *audit) teamHeard(endpoint string, span Span) bool {
	return slices.ContainsFunc(a.messagesIn(span, Post), func(m Message) bool {
		return a.speaksFor(m.Incident, endpoint) || strings.Contains(m.Text, "The policy file has failed")
	})
}

// contactsHeard counts an earlier mail too, if the last that they know is that it is failing.
func (a *audit) contactsHeard(endpoint string, span Span) (heard bool) {
	for _, mail := range a.messagesIn(Span{To: span.To}, Mail) {
		switch {
		case !mail.names(endpoint):
		case span.holds(mail.At):
			return true
		case mail.says(failingMail), mail.says(disablingMail), mail.says(disabledMail):
			heard = true
		case mail.says(recoveredMail):
			heard = false
		}
	}
	return heard
}

// checkResent requires that a redelivery which was asked for takes a failed delivery, unless something stops it.
func (a *audit) checkResent(s *story, r round) {
	for _, c := range a.Calls {
		request, redelivers := c.Request.(*v1.RedeliverRequest)
		if !redelivers || request.GetDryRun() || c.Outcome != Done || r.GetRound() != s.last.GetRound() || !c.From.After(r.To) {
			continue
		}
		wanted := s.isSelectedBy(c, request.GetId(), request.GetFilter()) && request.GetFilter().GetStatus() != delivered
		seen := s.asOf(c.From)
		since := Span{c.From, a.End}
		stops := func(c Call) bool { return stopsRedelivery(c) || s.isErasedBy(c) }
		_, deleted := a.deleted(s.endpoint, Span{r.From, c.To})
		served := a.always(s.endpoint, since, func(setup Setup) bool { return setup.serves(r.GetTenant()) })
		if wanted && seen.Delivery != nil && !seen.PayloadGone && served && !deleted && !a.asked(since, stops) {
			a.report(CannotResend, c.From, "%s was not taken by the redelivery that %s asked for", s, c.By)
		}
	}
}

func (s Setup) serves(tenant string) bool { return !s.Gone && !s.Disabled && s.Tenant == tenant }

// checkTimeToResend requires that a failed delivery's payload, which lasted for a span, outlasts the word that it can be sent again.
func (a *audit) checkTimeToResend(s *story, kept Span) {
	const leastTime = 30 * time.Minute
	if a.ever(s.endpoint, Span{kept.From, kept.From}, func(setup Setup) bool { return setup.Disabled }) {
		return // its owner knew, and was told for how long they are kept
	}
	offers := func(m Message) bool {
		toContacts := m.Medium == Mail && m.names(s.endpoint) && (m.says(undeliveredMail) || m.says(recoveredMail))
		ours := blamesTransform.MatchString(s.last.GetReason()) // of which its team has been told
		return toContacts && !ours || m.says(standingFailed) && a.speaksFor(m.Incident, s.endpoint)
	}
	told := func(m Message) bool {
		return m.At.After(kept.From.Add(-a.Slack)) && (offers(m) || m.Medium == Mail && m.names(s.endpoint))
	}
	at := slices.IndexFunc(a.Messages, told)
	if at < 0 || !offers(a.Messages[at]) {
		return
	}
	first := a.Messages[at]
	if first.At.Add(leastTime).After(kept.To) && first.At.Before(kept.From.Add(customerToldWithin)) && !a.troubled(Span{kept.From, first.At}) {
		a.report(CannotResend, first.At, "%s is told of %s, whose payload went at %s", first.To, s, kept.To.Format(time.DateTime))
	}
}

// checkKept requires that a delivery and its payload last for as long as they may be needed.
func (a *audit) checkKept(s *story) {
	var before DeliverySighting
	for _, seen := range s.sightings {
		was := before.Delivery
		age := seen.At.Sub(timeOf(was.GetFinishedAt())) + a.Slack
		now := Span{seen.At, seen.At}
		switch {
		case was == nil:
		case seen.Delivery == nil:
			if was.GetStatus() == pending || !a.ever(s.endpoint, now, func(setup Setup) bool { return age >= setup.Retention }) {
				a.report(Lost, seen.At, "%s left the log before its time", s)
			}
		case !seen.PayloadGone, before.PayloadGone, a.asked(Span{s.acceptedAt(), seen.At}, s.isErasedBy):
		case was.GetStatus() == pending && seen.Delivery.GetStatus() == pending:
			a.report(Lost, seen.At, "the payload of %s is gone, while it is pending", s)
		case was.GetStatus() == failed:
			expired := a.ever(s.endpoint, now, func(setup Setup) bool { return setup.PayloadRetention != 0 && age >= setup.PayloadRetention })
			if !expired {
				a.report(CannotResend, seen.At, "the payload of %s is gone, %s after it failed", s, age.Round(time.Second))
			}
			a.checkTimeToResend(s, Span{timeOf(was.GetFinishedAt()), seen.At})
		}
		before = seen
	}
}
