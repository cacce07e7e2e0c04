package chaos

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/promises"
)

// This file gives a run's records to the checker that it shares with the simulator.

// The tiers are short enough for every one to be reached.
const tier2After, tier3After = 3 * time.Second, 6 * time.Second

func (s span) shared() promises.Span { return promises.Span{From: s.from, To: s.to} }

func (r records) outside() promises.Record {
	record := promises.Record{End: r.end, Slack: clockMargin, Setups: r.setups(), Messages: r.told(), Incidents: r.incidentSightings()}
	for _, sent := range r.acknowledged() {
		event := promises.Event{
			Span: promises.Span{From: sent.first, To: sent.to}, Name: eventNameOf(sent.endpoint), Tenant: tenantOf(sent.endpoint),
			Payload: sent.payload, OrderingKey: sent.key, Priority: sent.priority,
		}
		if sent.deliveryID != "" {
			event.Deliveries = map[string]string{sent.deliveryID: sent.endpoint}
		}
		record.Events = append(record.Events, event)
	}
	for _, f := range r.faults {
		fault := promises.Fault{Span: f.shared(), What: string(f.kind), Interrupts: f.kind.interrupts(), Freezes: f.kind.freezes()}
		record.Faults = append(record.Faults, fault)
	}
	for _, got := range r.requests {
		record.Requests = append(record.Requests, promises.Request{
			Span: promises.Span{From: got.at, To: got.at}, Endpoint: got.endpoint, Tenant: tenantOf(got.endpoint), URL: got.endpoint,
			Signed: got.signed, DeliveryID: got.deliveryID, Body: got.body, Status: got.answer,
		})
	}
	slices.SortStableFunc(record.Requests, func(a, b promises.Request) int { return a.From.Compare(b.From) })
	for id, logged := range r.log {
		record.Deliveries = append(record.Deliveries, promises.DeliverySighting{At: r.end, ID: id, Delivery: logged})
	}
	return record
}

func (r records) setups() (all []promises.Setup) {
	rules := promises.DefaultRules()
	rules.Tier2After, rules.Tier3After = tier2After, tier3After
	usual := map[string]promises.Setup{}
	for _, sent := range r.acknowledged() {
		if name := sent.endpoint; usual[name].Endpoint == "" {
			usual[name] = promises.Setup{Endpoint: name, Tenant: tenantOf(name), URL: name, Events: []string{eventNameOf(name)}, Rules: rules}
		}
	}
	all = slices.Collect(maps.Values(usual))
	for _, p := range r.pauses() {
		paused, resumed := usual[p.endpoint], usual[p.endpoint]
		paused.From = p.from
		paused.Holds = promises.Holds{Paused: true, PausedByTenant: true}
		resumed.From = p.to
		all = append(all, paused, resumed)
	}
	return all
}

var (
	incidentNumber = regexp.MustCompile(`Incident (\d+):`)
	audiences      = map[string]string{pagerdutyfake.OnCallKey: "oncall", pagerdutyfake.LeadKey: "lead", pagerdutyfake.CTOKey: "cto"}
)

// incidentIn is the one that a text is about, or zero.
func incidentIn(text string) (id int64) {
	if found := incidentNumber.FindStringSubmatch(text); found != nil {
		id, _ = strconv.ParseInt(found[1], 10, 64) // the pattern admits only digits
	}
	return id
}

// told leaves out the pages for hookgov's own outage, which checkPages judges.
func (r records) told() (all []promises.Message) {
	for _, m := range r.messages {
		all = append(all, promises.Message{At: m.PostedAt, Medium: promises.Post, To: m.Channel, Incident: incidentIn(m.Text), Text: m.Text})
	}
	summaries := map[string]string{}
	for _, event := range r.pagerEvents {
		summaries[event.DedupKey] = cmp.Or(event.Payload.Summary, summaries[event.DedupKey])
		summary := summaries[event.DedupKey]
		medium := map[string]promises.Medium{"trigger": promises.Page, "resolve": promises.PageResolve}[event.Action]
		if medium != "" && !strings.Contains(summary, ownOutage) {
			all = append(all, promises.Message{At: event.At, Medium: medium, To: audiences[event.RoutingKey], Incident: incidentIn(summary), Text: summary})
		}
	}
	slices.SortStableFunc(all, func(a, b promises.Message) int { return a.At.Compare(b.At) })
	return all
}

var leftStorm = regexp.MustCompile(`Taken out of storm (\d+)\.`)

// incidentSightings has each incident as it ended and, from its timeline, as a member of any storm that it left.
func (r records) incidentSightings() (all []promises.IncidentSighting) {
	for _, full := range r.incidents {
		incident := full.GetIncident()
		for _, entry := range full.GetTimeline() {
			if found := leftStorm.FindStringSubmatch(entry.GetText()); found != nil {
				member := &hookgovv1.Incident{Id: incident.GetId(), Endpoint: incident.GetEndpoint(), OpenedAt: incident.GetOpenedAt()}
				member.StormId, _ = strconv.ParseInt(found[1], 10, 64) // likewise
				all = append(all, promises.IncidentSighting{At: entry.GetAt().AsTime(), Incident: member})
			}
		}
		all = append(all, promises.IncidentSighting{At: r.end, Incident: incident})
	}
	return all
}

// pause is a time for which an endpoint was certainly paused.
type pause struct {
	span
	endpoint string
}

// pauses run from the answer to a pause until the next call to resume began, since that may take effect unanswered.
func (r records) pauses() (all []pause) {
	since := map[string]time.Time{}
	for _, called := range r.toggles {
		from, paused := since[called.endpoint]
		switch {
		case called.pauses && called.answered && !paused:
			since[called.endpoint] = called.to
		case !called.pauses && paused:
			all = append(all, pause{span{from, called.from}, called.endpoint})
			delete(since, called.endpoint)
		}
	}
	return all
}

// heldByPauses counts the events that put a pause to the test.
func (r records) heldByPauses() (held int) {
	pausable := where(r.acknowledged(), func(c call) bool { return behaves(c.endpoint, "pausing") })
	for _, p := range r.pauses() {
		held += count(pausable, func(c call) bool { return c.endpoint == p.endpoint && p.holds(c.first) })
	}
	return held
}
