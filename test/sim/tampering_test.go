package sim

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
)

// A check that cannot fail is none. Here a sound run's records are falsified, in the ways that only a watched run shows.
// The chaos run's tests do that for the rest.

type tampering struct {
	falsify func(r *promises.Record)
	want    promises.Breach
}

func (test tampering) run(t *testing.T, s scenario) {
	record := live(t, s).record
	test.falsify(&record)
	var found []promises.Breach
	for _, v := range promises.Check(record) {
		found = append(found, v.Breach)
	}
	assert.Contains(t, found, test.want)
}

func unsend(kinds ...string) func(*promises.Record) {
	return func(r *promises.Record) {
		r.Messages = slices.DeleteFunc(r.Messages, func(m promises.Message) bool {
			return slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(m.Kind, kind) })
		})
	}
}

func first(r *promises.Record, kind string) *promises.Message {
	return &r.Messages[slices.IndexFunc(r.Messages, func(m promises.Message) bool { return m.Kind == kind })]
}

func reword(kind, old, words string) func(*promises.Record) {
	return func(r *promises.Record) { first(r, kind).Text = strings.Replace(first(r, kind).Text, old, words, 1) }
}

func everySetup(change func(*promises.Setup)) func(*promises.Record) {
	return func(r *promises.Record) {
		for n := range r.Setups {
			change(&r.Setups[n])
		}
	}
}

func everySighting(change func(*promises.DeliverySighting)) func(*promises.Record) {
	return func(r *promises.Record) {
		for n := range r.Deliveries {
			change(&r.Deliveries[n])
		}
	}
}

func TestTheCheckerCatchesFalseRecordsOfATeamsOutage(t *testing.T) {
	s := script(endpoint("own-1", nil),
		at(0, sends(high)),
		at(time.Hour, answers(http.StatusInternalServerError, 20*time.Minute), sends(critical)),
	)
	for name, test := range map[string]tampering{
		"no alert":             {unsend("post alert", "refresh alert"), promises.Unalerted},
		"no word of a failure": {unsend(""), promises.Untold},
		"no page for the CTO":  {unsend("page cto"), promises.Unpaged},
		"a page stays open":    {unsend("resolve page"), promises.LeftOpen},
		"a page is late":       {func(r *promises.Record) { first(r, "page oncall").At = first(r, "page lead").At }, promises.Unpaged},
		"another team's page":  {func(r *promises.Record) { first(r, "page oncall").To = "oncall@payments" }, promises.NeedlessPage},
		"a page past max_tier": {everySetup(func(s *promises.Setup) { s.MaxTier = 2 }), promises.NeedlessPage},
		"a customer's page":    {everySetup(func(s *promises.Setup) { s.Customer = true }), promises.NeedlessPage},
		"a secret in an alert": {reword("post alert", "own-1", secretOf("own-1", "", "1")), promises.Leaked},
		"a resend unasked":     {func(r *promises.Record) { r.Calls = nil }, promises.NeedlessRepeat},
		"an incident's count":  {func(r *promises.Record) { r.Incidents[0].Failed++ }, promises.WrongCount},
		"a report's count":     {func(r *promises.Record) { r.Reports[0].Rows = nil }, promises.WrongCount},
		"a redelivery's count": {func(r *promises.Record) { r.Redeliveries[0].Failed++ }, promises.WrongCount},
		"another priority":     {func(r *promises.Record) { r.Events[0].Priority = low }, promises.Reprioritized},
		"a subscriber is left": {func(r *promises.Record) { r.Events[1].Deliveries = nil }, promises.NotRouted},
		"it was not wanted":    {everySetup(func(s *promises.Setup) { s.Events = nil }), promises.Misdirected},
		"a healthy one waits": {func(r *promises.Record) {
			r.Requests[0].From = r.Requests[0].From.Add(time.Minute)
			r.Deliveries[1].Delivery.FinishedAt.Seconds += 60
		}, promises.StoodStill},
		"a late one is not marked": {func(r *promises.Record) { r.Deliveries[1].Delivery.FinishedAt.Seconds += 600 }, promises.LateUnmarked},
		"an alert for nothing": {func(r *promises.Record) {
			at := r.Requests[0].To
			open := &v1.Incident{Id: 9, Endpoint: "own-1", OpenedAt: timestamppb.New(at)}
			r.Incidents = append(r.Incidents, promises.IncidentSighting{At: at, Incident: open})
			r.Messages = append(r.Messages, promises.Message{At: at, Medium: promises.Post, Text: "Incident 9: own-1"})
		}, promises.NeedlessAlert},
		"a failure's payload goes": {everySighting(func(seen *promises.DeliverySighting) {
			seen.PayloadGone = seen.Delivery.GetRound() == 2
		}), promises.CannotResend},
		"a stranger pauses it": {func(r *promises.Record) {
			pause := &v1.PauseEndpointRequest{Name: "own-1"}
			r.Calls = append(r.Calls, promises.Call{Span: r.Requests[0].Span, Tenant: "stranger", Request: pause, Outcome: promises.Done})
		}, promises.Trespass},
		"it is sent once erased": {func(r *promises.Record) {
			r.Calls = append(r.Calls, promises.Call{Span: r.Requests[2].Span, Request: &v1.EraseRequest{Ref: "order=1"}, Outcome: promises.Done})
		}, promises.SentErased},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, s) })
	}
}

func TestTheCheckerCatchesFalsePages(t *testing.T) {
	s := script(endpoint("own-1", &v1.Endpoint{AutoRedeliver: new(true)}),
		at(0, answers(http.StatusInternalServerError, 2*time.Minute), sends(low)),
		at(time.Hour, func(d *doing) { d.seePages() }),
	)
	stopOf := func(r *promises.Record, started int32) {
		stop := promises.Stop{At: r.End, Redelivery: &v1.Redelivery{Started: started}, RunOn: []string{r.Deliveries[0].ID}}
		r.Pages.Stops = append(r.Pages.Stops, stop)
	}
	for name, test := range map[string]tampering{
		"another URL":         {func(r *promises.Record) { r.Pages.Requests[0].Url += "/moved" }, promises.NeverSent},
		"another body":        {func(r *promises.Record) { r.Pages.Requests[0].Body += " " }, promises.NeverSent},
		"another time":        {func(r *promises.Record) { r.Pages.Requests[0].Headers["webhook-timestamp"] += "0" }, promises.NeverSent},
		"a count that waits":  {func(r *promises.Record) { r.Pages.Healths[0].Waiting++ }, promises.WrongCount},
		"a count that failed": {func(r *promises.Record) { r.Pages.Healths[0].Failed++ }, promises.WrongCount},
		"no further attempt":  {everySighting(func(seen *promises.DeliverySighting) { seen.Delivery.MayBeResent = false }), promises.BrokenWord},
		"a stop that is none": {func(r *promises.Record) { stopOf(r, 1) }, promises.BrokenWord},
		"a stop's count":      {func(r *promises.Record) { stopOf(r, 0) }, promises.WrongCount},
		"an inherited resend": {func(r *promises.Record) {
			at := r.Requests[0].To.Add(time.Second)
			deletion := promises.Call{Span: promises.Span{From: at, To: at}, Request: &v1.DeleteEndpointRequest{Name: "own-1"}, Outcome: promises.Done}
			r.Calls = append(r.Calls, deletion)
		}, promises.Misdirected},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, s) })
	}
}

func TestTheCheckerCatchesFalseRecordsOfACustomersOutage(t *testing.T) {
	s := script(endpoint("acme-1", &v1.Endpoint{Profile: "partner"}), at(0, answers(http.StatusInternalServerError, 3*day), sends(high)))
	for name, test := range map[string]tampering{
		"no mail":               {unsend("mail"), promises.Unwarned},
		"mail to a stranger":    {func(r *promises.Record) { first(r, "mail: failing").To = "ops@globex.example.com" }, promises.NeedlessMail},
		"a mail's count":        {reword("mail: failing", "waiting: 1", "waiting: 2"), promises.WrongCount},
		"a mail's date":         {reword("mail: failing", "since 2000-01-01 00:00", "since 2000-01-01 00:09"), promises.UntrueMail},
		"a false recovery":      {reword("mail: failing", "are failing", "have recovered"), promises.UntrueMail},
		"a false disabling":     {reword("mail: failing", "are failing", "are disabled"), promises.UntrueMail},
		"our name in a mail":    {reword("mail: failing", "What to do", "What hookgov says"), promises.OffContract},
		"our name in a header":  {func(r *promises.Record) { r.Requests[0].Header["User-Agent"] = "hookgov" }, promises.OffContract},
		"no signature":          {func(r *promises.Record) { delete(r.Requests[0].Header, "Partner-Signature") }, promises.OffContract},
		"a scheme past its end": {func(r *promises.Record) { r.Requests[len(r.Requests)-1].Header = r.Requests[0].Header }, promises.OffContract},
		"disabled too soon":     {everySetup(func(s *promises.Setup) { s.DisableAfter = 5 * day }), promises.WronglyOff},
		"disabled when well":    {func(r *promises.Record) { r.Requests[8].Status = http.StatusOK }, promises.WronglyOff},
		"sent while disabled":   {everySetup(func(s *promises.Setup) { s.Disabled = true }), promises.SentWhileHeld},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, s) })
	}
}

func TestTheCheckerCatchesFalseRecordsOfATransform(t *testing.T) {
	s := script(endpoint("acme-1", &v1.Endpoint{Transform: promises.OwnTransform}),
		at(0, answers(http.StatusInternalServerError, 20*time.Minute), sends(high)),
		at(5*time.Hour, sendsEvent(promises.Event{Priority: high})),
	)
	for name, test := range map[string]tampering{
		"no word to the team":     {unsend("post: transform"), promises.Untold},
		"a mail of it":            {reword("mail: failing", "What to do", "Its transform failed"), promises.NeedlessMail},
		"other bytes on a retry":  {func(r *promises.Record) { r.Requests[1].Body += " " }, promises.Altered},
		"a failure with no cause": {func(r *promises.Record) { r.Events[1].Amount = 250 }, promises.GaveUpEarly},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, s) })
	}
}

func TestTheCheckerCatchesFalseRecordsOfAccess(t *testing.T) {
	pausesForItsTeam := func(d *doing) {
		_, err := d.as(teamsOnCall).PauseEndpoint(background, &v1.PauseEndpointRequest{Name: d.endpoint})
		require.NoError(d.t, err)
	}
	newURL := edits(func(e *v1.Endpoint) { e.Url = urlOf("own-1", "", 2) })
	s := script(endpoint("own-1", &v1.Endpoint{Team: pagedTeam}), at(time.Minute, newURL, pausesForItsTeam))
	for name, test := range map[string]tampering{
		"another team's":       {everySetup(func(s *promises.Setup) { s.Team = otherTeam }), promises.Trespass},
		"no entry":             {func(r *promises.Record) { r.Audit = r.Audit[len(r.Audit)-1:] }, promises.Unaudited},
		"a secret in an entry": {func(r *promises.Record) { r.Audit[0].Action += promises.SecretMark }, promises.Leaked},
		"no word of a new URL": {unsend("mail: changed"), promises.ChangeUntold},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, s) })
	}
}

func TestTheCheckerCatchesFalseBlameAndFalseWarnings(t *testing.T) {
	slows := func(d *doing) { d.moods[d.endpoint] = mood{answer: nearlyTooSlow, until: time.Now().Add(time.Hour)} }
	s := script(endpoint("own-1", nil), at(0, slows, sends(high), sends(high), sends(high)))
	s.policy.expectEvery = 15 * time.Minute
	s.steps = append(s.steps, at(2*time.Hour))
	for name, test := range map[string]tampering{
		"no slow answer":        {func(r *promises.Record) { r.Requests[0].To, r.Requests = r.Requests[0].From, r.Requests[:1] }, promises.UntrueWarning},
		"a silence that is not": {func(r *promises.Record) { r.Expectations = nil }, promises.NeedlessAlert},
		"a type that none fail": {func(r *promises.Record) {
			at := r.Requests[0].To
			storm := &v1.Incident{Id: 9, Endpoint: "storm:9", Storm: true, Event: eventNames[0], OpenedAt: timestamppb.New(at)}
			r.Incidents = append(r.Incidents, promises.IncidentSighting{At: at, Incident: storm})
		}, promises.WronglyOurs},
		"a mail of our own fault": {func(r *promises.Record) {
			at := r.Requests[0].To
			member := &v1.Incident{Id: 9, Endpoint: "own-1", Open: true, StormId: 8, Event: eventNames[0], OpenedAt: timestamppb.New(at)}
			r.Incidents = append(r.Incidents, promises.IncidentSighting{At: at, Incident: member})
			text := "Webhooks of " + eventNames[0] + " to own-1 are failing"
			r.Messages = append(r.Messages, promises.Message{At: at.Add(time.Hour), Medium: promises.Mail, Text: text})
		}, promises.WronglyTheirs},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, s) })
	}
}
