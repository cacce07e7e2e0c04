package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/timestamppb"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/promises"
	"github.com/hookgov/hookgov/test/rig"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

func stamp(n int) *timestamppb.Timestamp { return timestamppb.New(second(n)) }

// try is an attempt as the receiver answered it, and as hookgov logged it.
type try struct {
	answer int
	result string
	probe  bool
}

var (
	success    = try{answer: 200, result: "success"}
	failure    = try{answer: 500, result: "server_error"}
	probe      = try{answer: 500, result: "server_error", probe: true}
	unanswered = try{answer: 200, result: "interrupted"}
)

// add records an event that was acknowledged at a second, and named for its endpoint.
func (r *records) add(at int, name string, priority hookgovv1.Priority, status hookgovv1.DeliveryStatus, tries ...try) {
	sent := event{endpoint: name, payload: `{"n":1}`, priority: priority}
	r.calls = append(r.calls, call{span: span{second(at), second(at)}, first: second(at), event: sent, deliveryID: name})
	r.log[name] = &hookgovv1.Delivery{
		Id: name, Endpoint: name, Tenant: tenantOf(name), Event: eventNameOf(name), Priority: priority, Status: status, Round: 1,
		AcceptedAt: stamp(at), FinishedAt: stamp(at), Deadline: stamp(at + 30),
	}
	for _, try := range tries {
		r.requests = append(r.requests, request{
			at: second(at), endpoint: name, deliveryID: name, signed: true, answer: try.answer,
			body: fmt.Sprintf(`{"event":%q,"delivery_id":%q,"data":{"n":1}}`, eventNameOf(name), name),
		})
		r.log[name].Attempts = append(r.log[name].Attempts,
			&hookgovv1.Attempt{Round: 1, StartedAt: stamp(at), Result: try.result, StatusCode: int32(try.answer), Probe: try.probe})
	}
}

// addTo records a high event that was delivered to an endpoint which has others too.
func (r *records) addTo(endpoint, key string, at int, id string, tries ...try) {
	r.add(at, id, rig.High, rig.Delivered, tries...)
	r.sent(id).endpoint = endpoint
	r.sent(id).key = key
	r.log[id].Endpoint, r.log[id].Tenant, r.log[id].Event = endpoint, tenantOf(endpoint), eventNameOf(endpoint)
	for n := range tries {
		r.arrival(id, n).endpoint = endpoint
		r.arrival(id, n).body = strings.Replace(r.arrival(id, n).body, id, eventNameOf(endpoint), 1)
	}
}

func (r *records) sent(id string) *call {
	return &r.calls[slices.IndexFunc(r.calls, func(c call) bool { return c.deliveryID == id })]
}

// arrival is one of a delivery's requests, counted from 0.
func (r *records) arrival(id string, n int) *request {
	first := slices.IndexFunc(r.requests, func(got request) bool { return got.deliveryID == id })
	return &r.requests[first+n]
}

// addLines has a key that another key passes, an endpoint that another passes, and a request that a frozen worker sends late.
func (r *records) addLines() {
	r.addTo("lined", "a", 10, "a1", failure, success)
	r.addTo("lined", "b", 11, "b1", success)
	r.addTo("elsewhere", "a", 11, "a2", success)
	r.addTo("lined", "a", 15, "a3", success)
	r.addTo("lined", "a", 16, "a4", success)
	r.arrival("a1", 1).at = second(12)

	r.faults = append(r.faults, fault{span{second(400), second(415)}, workerFrozen})
	r.addTo("lined", "c", 399, "c1", unanswered, success)
	r.addTo("lined", "c", 410, "c2", success)
	r.arrival("c1", 0).at = second(416)
}

// addRow records a delivery that came through the outbox.
func (r *records) addRow(at int, id, key string) {
	r.addTo("relayed", key, at, id, success)
	r.log[id].Refs = map[string]string{rowRef: id}
	r.rows = append(r.rows, row{span: r.sent(id).span, event: r.sent(id).event, ref: id})
	r.calls = r.calls[:len(r.calls)-1]
}

// addPauses has requests after an unanswered pause, after an unanswered resume, and in a pause that they were admitted before.
func (r *records) addPauses() {
	const endpoint = "hooli.pausing-direct"
	r.toggles = []toggle{
		{span: span{second(500), second(501)}, endpoint: endpoint, pauses: true},
		{span: span{second(509), second(510)}, endpoint: endpoint, pauses: true, answered: true},
		{span: span{second(520), second(521)}, endpoint: endpoint},
		{span: span{second(530), second(531)}, endpoint: endpoint, answered: true},
	}
	r.addTo(endpoint, "", 505, "unsure", success)
	r.addTo(endpoint, "", 509, "admitted", success)
	r.arrival("admitted", 0).at = second(512)
	r.addTo(endpoint, "", 525, "held", success)
	r.sent("held").first = second(515)
	r.addTo("initech.pausing-always", "", 515, "unpaused", success)
}

// soundRun has each thing that looks like a violation and is not.
func soundRun() records {
	onCall := pagerdutyfake.Incident{RoutingKey: pagerdutyfake.OnCallKey, Summary: "Incident 1: spent", Status: pagerdutyfake.Resolved}
	r := records{
		log: map[string]*hookgovv1.Delivery{}, resendWithin: 15 * time.Second, end: second(1000),
		faults: []fault{
			{span{second(100), second(103)}, workerKilled}, {span{second(200), second(260)}, temporalDown}, {span{second(300), second(310)}, postgresDown},
		},
		calls: []call{{span: span{second(301), second(302)}, refusal: errors.New("unavailable")}},
		incidents: []*hookgovv1.GetIncidentResponse{
			{
				Incident: &hookgovv1.Incident{Id: 1, Endpoint: "spent", Tier: 2, OpenedAt: stamp(2), ResolvedAt: stamp(60)},
				Timeline: []*hookgovv1.TimelineEntry{{Text: "Reopened at Tier 2"}},
			},
			{
				Incident: &hookgovv1.Incident{Id: 2, Endpoint: "refused", Tier: 3, StormId: 10, Critical: 1, OpenedAt: stamp(3), ResolvedAt: stamp(60)},
				Timeline: []*hookgovv1.TimelineEntry{{Text: "Taken out of storm 9."}},
			},
			{Incident: &hookgovv1.Incident{Id: 10, Endpoint: "storm:10", Tier: 1, Storm: true}, Members: []*hookgovv1.Incident{{Id: 2}}},
			{Incident: &hookgovv1.Incident{Id: 9, Endpoint: "storm:9", Tier: 3, Storm: true}},
		},
		messages: []slackfake.Message{
			{Channel: alertChannel, Timestamp: "1", Text: "Incident 1: spent"},
			{Channel: alertChannel, Timestamp: "3", Text: "Incident 9: a storm"},
			{Channel: alertChannel, Timestamp: "2", Text: "Incident 10: a storm"},
			{Channel: alertChannel, Thread: "2", Text: "In this storm: refused"},
		},
		pages: []pagerdutyfake.Incident{
			onCall, onCall, {Summary: "hookgov itself is down", Status: pagerdutyfake.Resolved},
			{RoutingKey: pagerdutyfake.OnCallKey, Summary: "Incident 9: a storm", Status: pagerdutyfake.Resolved},
			{RoutingKey: pagerdutyfake.LeadKey, Summary: "Incident 9: a storm", Status: pagerdutyfake.Resolved},
			{RoutingKey: pagerdutyfake.CTOKey, Summary: "Incident 9: a storm", Status: pagerdutyfake.Resolved},
		},
	}
	for n, page := range r.pages {
		key := strconv.Itoa(n)
		r.pagerEvents = append(r.pagerEvents,
			pagerdutyfake.Event{
				RoutingKey: page.RoutingKey, Action: "trigger", DedupKey: key,
				Payload: pagerdutyfake.Payload{Summary: page.Summary}, At: second(20 + n),
			},
			pagerdutyfake.Event{RoutingKey: page.RoutingKey, Action: "resolve", DedupKey: key, At: second(60)})
	}
	r.add(1, "retried", rig.High, rig.Delivered, failure, success)
	r.add(2, "spent", rig.Normal, rig.Failed, failure, probe, probe, failure)
	r.add(3, "refused", rig.Critical, rig.Failed, try{answer: 422, result: "payload_refused"})
	r.add(99, "cut", rig.Low, rig.Delivered, unanswered, success)
	r.add(210, "queued", rig.Low, rig.Delivered, success)
	r.add(250, "acme.healthy-direct", rig.Low, rig.Delivered, success)
	r.add(99, "acme.steady-always", rig.Low, rig.Delivered, unanswered, success)
	r.log["acme.steady-always"].Attempts[1].StartedAt = stamp(115)
	r.add(99, "t1.bulk-direct", rig.Low, rig.Delivered, unanswered, success)
	r.log["t1.bulk-direct"].Attempts[1].StartedAt = stamp(130)
	r.addLines()
	r.addPauses()
	r.addRow(305, "row1", "a") // while hookgov's own PostgreSQL is down
	r.addRow(320, "row2", "a")
	return r
}

func TestCheckerPassesASoundRun(t *testing.T) { assert.Empty(t, check(soundRun())) }

func TestCheckerCatchesEachPlantedViolation(t *testing.T) {
	for name, test := range map[string]struct {
		plant func(r *records)
		want  promises.Breach
	}{
		"a delivery is deleted":          {func(r *records) { delete(r.log, "retried") }, promises.Lost},
		"one is left pending":            {func(r *records) { r.add(5, "new", rig.Low, rig.Pending) }, promises.Unfinished},
		"one is canceled":                {func(r *records) { r.add(5, "new", rig.Low, rig.Canceled) }, promises.CanceledUnbid},
		"the log claims a success":       {func(r *records) { r.requests[1].answer = 0 }, promises.NeverArrived},
		"one fails early":                {func(r *records) { r.log["spent"].Attempts[0].Probe = true }, promises.GaveUpEarly},
		"one attempt too many":           {func(r *records) { r.add(5, "new", rig.Low, rig.Delivered, failure, success) }, promises.OverBudget},
		"an attempt never left":          {func(r *records) { r.requests = r.requests[1:] }, promises.WronglyCharged},
		"a request is hidden":            {func(r *records) { r.requests = append(r.requests, r.requests[0]) }, promises.Unlogged},
		"a success is repeated":          {func(r *records) { r.add(5, "new", rig.High, rig.Delivered, success, success) }, promises.NeedlessRepeat},
		"a failure follows a success":    {func(r *records) { r.add(5, "new", rig.High, rig.Delivered, success, failure) }, promises.NeedlessRepeat},
		"a 2xx is logged as a 500":       {func(r *records) { r.requests[0].answer = 200 }, promises.WronglyCharged},
		"Temporal cuts a request off":    {func(r *records) { r.add(201, "new", rig.Low, rig.Delivered, unanswered, success) }, promises.NeedlessRepeat},
		"a repeat's bytes differ":        {func(r *records) { r.requests[1].body += " " }, promises.Altered},
		"the payload differs":            {func(r *records) { r.calls[1].payload = `{"n":2}` }, promises.Altered},
		"a request is unsigned":          {func(r *records) { r.requests[0].signed = false }, promises.Misdirected},
		"a request goes elsewhere":       {func(r *records) { r.requests[0].endpoint += ".other" }, promises.Misdirected},
		"another tenant gets it":         {func(r *records) { r.requests[0].endpoint = "globex.retried" }, promises.Misdirected},
		"a retry follows the next event": {func(r *records) { r.arrival("a1", 1).at = second(17) }, promises.OutOfOrder},
		"a failure follows the next":     {func(r *records) { r.arrival("a1", 0).at = second(17) }, promises.OutOfOrder},
		"an event passes two":            {func(r *records) { r.arrival("a4", 0).at = second(11) }, promises.OutOfOrder},
		"a cut-off worker sends late":    {func(r *records) { r.faults[3].kind = workerCutOff }, promises.OutOfOrder},
		"it comes long after the thaw":   {func(r *records) { r.arrival("c1", 0).at = second(425) }, promises.OutOfOrder},
		"it was admitted after the thaw": {func(r *records) { r.log["c1"].Attempts[0].StartedAt = stamp(416) }, promises.OutOfOrder},
		"a row passes another":           {func(r *records) { r.arrival("row1", 0).at = second(321) }, promises.OutOfOrder},
		"a row is never relayed":         {func(r *records) { r.rows[0].ref = "row3" }, promises.NotRouted},
		"a row's payload differs":        {func(r *records) { r.rows[0].payload = `{"n":2}` }, promises.Altered},
		"a row is relayed twice": {func(r *records) {
			r.addRow(330, "again", "a")
			r.rows = r.rows[:2]
			r.log["again"].Refs[rowRef] = "row2"
		}, promises.Stray},
		"a new event passes a pause":   {func(r *records) { r.arrival("held", 0).at = second(517) }, promises.SentWhileHeld},
		"an old event passes a pause":  {func(r *records) { r.log["admitted"].Attempts[0].StartedAt = stamp(512) }, promises.SentWhileHeld},
		"an answered pause is ignored": {func(r *records) { r.toggles[0].answered = true }, promises.SentWhileHeld},
		"a pause drops an event":       {func(r *records) { r.log["held"].Status = rig.Canceled }, promises.CanceledUnbid},
		"a crash costs 16s":            {func(r *records) { r.log["acme.steady-always"].Attempts[1].StartedAt.Seconds++ }, resentLate},
		"a backlog delays a critical":  {func(r *records) { r.log["t1.bulk-direct"].Priority = rig.Critical }, resentLate},
		"no crash cuts anything off":   {func(r *records) { r.faults[0].kind = workerFrozen }, untried},
		"all wait for Temporal":        {func(r *records) { r.faults[1].to = second(249) }, waitedForOthers},
		"a fast clock marks a breach": {func(r *records) {
			r.add(5, "refused", rig.Critical, rig.Delivered, success)
			r.calls, r.requests = slices.Delete(r.calls, 3, 4), slices.Delete(r.requests, 6, 7)
			r.log["refused"].SlaBreached, r.log["refused"].Deadline = true, stamp(30)
		}, promises.FalselyLate},
		"on-call is paged too soon": {func(r *records) { r.pagerEvents[0].At = second(3) }, promises.NeedlessPage},
		"a page names no incident":  {func(r *records) { r.pagerEvents[0].Payload.Summary = "Incident 7: spent" }, promises.NeedlessPage},
		"a healthy endpoint pages": {func(r *records) {
			r.log["spent"].Status, r.log["spent"].Attempts, r.requests = rig.Delivered, r.log["retried"].GetAttempts(), slices.Delete(r.requests, 2, 4)
			r.requests[3].answer = 200
		}, promises.NeedlessPage},
		"a short outage pages":  {func(r *records) { r.faults[1].from = second(240) }, promises.NeedlessPage},
		"a repeat has a new ID": {func(r *records) { r.requests = append(r.requests, request{deliveryID: "other"}) }, promises.Stray},
		"Temporal's outage refuses": {func(r *records) {
			r.calls = append(r.calls, call{span: span{second(201), second(202)}, refusal: errors.New("unavailable")})
		}, refusedNeedless},
		"PostgreSQL's outage accepts":  {func(r *records) { r.add(305, "new", rig.Low, rig.Delivered, success) }, acceptedUnstored},
		"an outage meets no call":      {func(r *records) { r.calls = r.calls[1:] }, untried},
		"a breach opens no incident":   {func(r *records) { r.log["cut"].SlaBreached, r.log["cut"].FinishedAt = true, stamp(140) }, promises.Unalerted},
		"a failure opens no incident":  {func(r *records) { r.add(5, "new", rig.Low, rig.Failed, failure) }, promises.Unalerted},
		"a circuit opens no incident":  {func(r *records) { r.add(5, "new", rig.Low, rig.Delivered, probe, success) }, promises.Unalerted},
		"an alert is not posted":       {func(r *records) { r.messages = r.messages[1:] }, promises.Unalerted},
		"a storm omits an endpoint":    {func(r *records) { r.messages = r.messages[:3] }, promises.Unalerted},
		"an emptied storm is not told": {func(r *records) { r.messages = slices.Delete(r.messages, 1, 2) }, promises.Unalerted},
		"no member called for the CTO": {func(r *records) { r.log["refused"].Priority = rig.High }, promises.NeedlessPage},
		"on-call is not paged":         {func(r *records) { r.pages = nil }, promises.Unpaged},
		"the lead is not paged":        {func(r *records) { r.incidents[0].Incident.Tier = 3 }, promises.Unpaged},
		"two pages without reopening":  {func(r *records) { r.incidents[0].Timeline = nil }, pagedTwice},
		"three pages for two openings": {func(r *records) { r.pages = append(r.pages, r.pages[0]) }, pagedTwice},
		"a page stays open":            {func(r *records) { r.pages[1].Status = pagerdutyfake.Triggered }, promises.LeftOpen},
		"an incident stays open":       {func(r *records) { r.incidents[0].Incident.Open = true }, promises.LeftOpen},
	} {
		t.Run(name, func(t *testing.T) {
			r := soundRun()
			test.plant(&r)
			var found []promises.Breach
			for _, v := range check(r) {
				found = append(found, v.Breach)
			}
			assert.Contains(t, found, test.want)
		})
	}
}
