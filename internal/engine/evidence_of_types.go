package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/jsonvalue"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file gathers what receivers say of one type, and how its payloads have changed.

const (
	// sampledEndpoints of a storm's are read for their payloads and answers, and sampledPayloads in all from each side.
	sampledEndpoints, sampledPayloads = 4, 8
	largestSampled                    = 256 << 10
)

func (g gathering) addType() (err error) {
	facts := &g.facts.Type
	facts.Event = cmp.Or(g.of.Event, g.facts.FailingType())
	if facts.Event == "" {
		return nil
	}
	facts.Since = g.since
	sampled := []*incident.Incident{g.of}
	if g.facts.OfType() {
		sampled = g.facts.Grouped[:min(len(g.facts.Grouped), sampledEndpoints)]
	}
	for _, member := range g.facts.Grouped {
		facts.Since = webhook.Earliest(facts.Since, member.FailingSince)
	}
	if err := g.addStormOfType(); err != nil {
		return err
	}
	var failing []incident.Customer
	for _, at := range sampled {
		failing = append(failing, incident.Customer{Endpoint: at.Endpoint, Tenant: at.Tenant, TroubleSince: facts.Since})
		if err := g.addAnswer(at.Endpoint); err != nil {
			return err
		}
	}
	if g.of.Event != "" { // only the answers are quoted, since those have no value of a payload's
		for n := range g.facts.Failures {
			g.facts.Failures[n].Response = ""
		}
	}
	facts.Fields, facts.Compared, err = g.compareShapes(facts.Event, failing, g.until)
	return err
}

func (g gathering) addStormOfType() (err error) {
	facts := &g.facts.Type
	if g.of.Event != "" {
		facts.Storm = g.of.Storm
	} else if g.of.Open() {
		storms, err := g.db.OpenStorms()
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(storms, func(storm *incident.Incident) bool { return storm.Event == facts.Event }); at >= 0 {
			facts.Storm = storms[at].ID
		}
	}
	if facts.Storm == 0 {
		return nil
	}
	facts.Tenants, err = g.db.CountTenantsIn(facts.Storm)
	if err != nil {
		return err
	}
	facts.Takers, err = g.db.CountTakers(facts.Event, facts.Since.Add(-incident.TypeWindow(g.facts.Rules)), g.until)
	return err
}

// addAnswer notes what one endpoint says of the type, less whatever it repeats of the payload.
func (g gathering) addAnswer(endpoint string) error {
	facts := &g.facts.Type
	last, eventID, err := g.db.LastRefusal(endpoint, facts.Event, facts.Since, g.until)
	if missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	payloads, err := g.db.PayloadsUpTo([]string{eventID}, largestSampled)
	said := last.Response
	last.Response = ""
	if len(payloads) > 0 {
		last.Response = jsonvalue.WithoutValues(said, payloads[0])
	}
	facts.Answers = append(facts.Answers, last)
	return err
}

// compareShapes sets what some endpoints have failed against what they took before. One payload alone is not
// compared, since its keys may be data.
func (t *tx) compareShapes(event string, failing []incident.Customer, until time.Time) (changes []incident.FieldChange, compared bool, err error) {
	failing = failing[:min(len(failing), sampledEndpoints)]
	var taken, refused []string
	for _, at := range failing {
		limit := sampledPayloads / len(failing)
		before, err := t.db.Taken(at.Endpoint, at.Tenant, event, at.TroubleSince.Add(-time.Millisecond), limit)
		if err != nil {
			return nil, false, err
		}
		after, err := t.db.Refused(at.Endpoint, event, at.TroubleSince, until, limit)
		if err != nil {
			return nil, false, err
		}
		taken = append(taken, before...)
		refused = append(refused, after...)
	}
	taken = slices.DeleteFunc(taken, func(event string) bool { return slices.Contains(refused, event) })
	before, err := t.db.PayloadsUpTo(taken, largestSampled)
	if err != nil {
		return nil, false, err
	}
	after, err := t.db.PayloadsUpTo(refused, largestSampled)
	if err != nil || len(before) < 2 || len(after) < 2 {
		return nil, false, err
	}
	for _, change := range jsonvalue.CompareShapes(before, after) {
		changes = append(changes, incident.FieldChange(change))
	}
	return changes, true, nil
}
