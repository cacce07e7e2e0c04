package promises

import (
	"reflect"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// What is said to have recovered has, and a redelivery after a rollback sends all that the revision broke.

// checkRecoveries holds each storm's "N of M have recovered" against what its members' receivers answered.
func (a *audit) checkRecoveries() {
	if !a.Watched {
		return
	}
	for _, storm := range where(a.Incidents, IncidentSighting.GetStorm) {
		unrecovered := count(a.incidentIDs, func(id int64) bool {
			member := a.seenBy(id, storm.At)
			return member.GetStormId() == storm.GetId() && a.endedInTrouble(member)
		})
		if int(storm.GetRecovered()) > int(storm.GetMembers())-unrecovered {
			a.report(FalseRecovery, storm.At, "storm %d says that %d of %d have recovered, and %d were failing to the end",
				storm.GetId(), storm.GetRecovered(), storm.GetMembers(), unrecovered)
		}
	}
}

// seenBy is an incident as it had last been seen by a time.
func (a *audit) seenBy(id int64, at time.Time) (seen IncidentSighting) {
	for _, later := range a.incidents[id] {
		if !later.At.After(at) {
			seen = later
		}
	}
	return seen
}

// endedInTrouble reports whether one resolved though its receiver had failed a delivery for good, and taken nothing since.
func (a *audit) endedInTrouble(i IncidentSighting) bool {
	if i.GetOpen() {
		return false
	}
	life := Span{timeOf(i.GetOpenedAt()), timeOf(i.GetResolvedAt())}
	excused := func(setup Setup) bool { return setup.Retired || setup.Disabled }
	return slices.ContainsFunc(a.storiesAt[i.GetEndpoint()], func(s *story) bool {
		return slices.ContainsFunc(s.rounds, func(r round) bool {
			last := lastOf(r.attempts)
			byAnswer := last != nil && blames(last) && r.To.Sub(endOf(last)) < time.Second && !refusesPayload(int(last.GetStatusCode()))
			if r.GetStatus() != failed || !life.holds(r.To) || !byAnswer {
				return false
			}
			since := Span{r.To, life.To}.widened(a.Slack)
			return !a.ever(s.endpoint, Span{r.To, r.To}, excused) && !slices.ContainsFunc(a.answersIn(s.endpoint, since), taken)
		})
	})
}

func revises(c Call) bool {
	switch c.Request.(type) {
	case *v1.ApplyConfigRequest, *v1.RollBackConfigRequest:
		return c.Outcome != Refused
	}
	return false
}

func rollsBack(c Call) bool {
	_, is := c.Request.(*v1.RollBackConfigRequest)
	return is && c.Outcome != Refused
}

// difference tells two of an endpoint's setups apart, in some respect.
type difference func(was, is Setup) bool

// anyChange is always true, since a setup shows neither secrets nor time-outs.
func anyChange(_, _ Setup) bool { return true }

func absent(was, is Setup) bool { return was.Gone || was.Tenant != is.Tenant }

func readdressed(was, is Setup) bool {
	return absent(was, is) || was.URL != is.URL || was.Transform != is.Transform
}

func rerouted(was, is Setup) bool {
	return absent(was, is) || was.MinAmount != is.MinAmount || !reflect.DeepEqual(was.Events, is.Events)
}

// changedBy reports whether an endpoint's setup differed across a call.
func (a *audit) changedBy(c Call, endpoint string, differs difference) bool {
	setups := a.setupsIn(endpoint, Span{c.From.Add(-1), c.To}.widened(a.Slack))
	return slices.ContainsFunc(setups, func(was Setup) bool {
		return slices.ContainsFunc(setups, func(is Setup) bool { return differs(was, is) })
	})
}

// mayMend reports whether a person asked in a span for a redelivery, after a rollback that made some difference to an endpoint.
func (a *audit) mayMend(endpoint string, span Span, differs difference) bool {
	redelivers := func(c Call) bool {
		switch request := c.Request.(type) {
		case *v1.RedeliverRevisionRequest:
			return !request.GetDryRun()
		case *v1.RedeliverIncidentRequest:
			return true
		}
		return false
	}
	return slices.ContainsFunc(a.Calls, func(rollback Call) bool {
		return rollsBack(rollback) && span.overlaps(rollback.Span) && a.changedBy(rollback, endpoint, differs) &&
			a.asked(Span{rollback.From, span.To}, redelivers)
	})
}

// sentAsMissed reports whether a round may be such a redelivery's backfill: its delivery is new, or a filter had kept it back.
func (a *audit) sentAsMissed(s *story, r round) bool {
	keptBack := slices.ContainsFunc(s.rounds, func(before round) bool {
		return before.GetRound() == r.GetRound()-1 && strings.Contains(before.GetReason(), "filter failed")
	})
	return (r.GetRound() == 1 || keptBack) && a.mayMend(s.endpoint, Span{To: r.From}, rerouted)
}

// checkMends judges each rollback that was followed, before any other revision, by the redelivery of what it undid.
func (a *audit) checkMends() {
	var revisions []Call
	for _, c := range a.Calls {
		request, mends := c.Request.(*v1.RedeliverRevisionRequest)
		switch last := len(revisions) - 1; {
		case revises(c):
			revisions = append(revisions, c)
		case mends && a.Watched && !request.GetDryRun() && c.Outcome == Done && last > 0 && rollsBack(revisions[last]):
			a.checkMend(Span{revisions[last-1].To, revisions[last].From}, revisions[last], c)
		}
	}
}

// checkMend is given the time for which the bad revision was surely live.
func (a *audit) checkMend(bad Span, rollback, mend Call) {
	const shortestKept = 50 * time.Minute // for which any payload is
	bad.From = slices.MaxFunc([]time.Time{bad.From, mend.From.Add(-shortestKept)}, time.Time.Compare)
	after := Span{mend.From, a.End}
	stops := func(c Call) bool {
		switch c.Request.(type) {
		case *v1.CancelRedeliveryRequest, *v1.EraseRequest:
			return true
		}
		return false
	}
	if a.asked(Span{bad.From, a.End}, stops) {
		return
	}
	for _, endpoint := range a.endpoints() {
		during, restored := a.setupsIn(endpoint, Span{bad.From, bad.From}), a.setupsIn(endpoint, Span{rollback.To, rollback.To})
		if len(during) == 0 || len(restored) == 0 || !a.changedBy(rollback, endpoint, readdressed) && !a.changedBy(rollback, endpoint, rerouted) {
			continue
		}
		was, is := during[0], restored[0]
		lasts := func(later Setup) bool { return later.serves(is.Tenant) && !rerouted(is, later) }
		if later := a.setupsIn(endpoint, after); count(later, lasts) < len(later) {
			continue
		}
		if readdressed(was, is) {
			a.checkFailuresMended(is, bad, mend)
		}
		a.checkMissesMended(was, is, bad, mend)
	}
}

func (a *audit) checkFailuresMended(restored Setup, bad Span, mend Call) {
	for _, s := range a.storiesAt[restored.Endpoint] {
		if s.last.GetStatus() != failed || s.last.GetTenant() != restored.Tenant || s.asOf(mend.From).PayloadGone {
			continue
		}
		unjudged := s.event != nil && s.event.Amount == 0 && len(s.last.GetAttempts()) == 0
		if endedAt := timeOf(s.last.GetFinishedAt()); endedAt.After(bad.From) && endedAt.Before(bad.To) && !unjudged {
			a.report(LeftBroken, mend.From, "%s failed under the revision, and was not sent again", s)
		}
	}
}

func (a *audit) checkMissesMended(was, restored Setup, bad Span, mend Call) {
	for n := range a.Events {
		event := &a.Events[n]
		under := event.From.After(bad.From) && !event.To.IsZero() && event.To.Before(bad.To)
		unjudged := restored.MinAmount != 0 && event.Amount == 0
		if !under || event.Endpoint != "" || event.isFor(was) || !event.isFor(restored) || unjudged {
			continue
		}
		if !slices.ContainsFunc(a.storiesAt[restored.Endpoint], func(s *story) bool { return s.event == event }) {
			a.report(LeftBroken, mend.From, "%s was kept from %s by the revision, and was not sent", event.Payload, restored.Endpoint)
		}
	}
}
