package escalation

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var began = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

func factsOf(changes ...func(*incident.Facts)) incident.Facts {
	facts := incident.Facts{
		Incident: incident.New(7, "billing", incident.Placement{}, incident.Trouble{Cause: "the circuit opened"}, began),
		Now:      began.Add(5 * time.Minute),
		Subject:  incident.Subject{Name: "billing", Circumstances: incident.Circumstances{URL: "https://billing.example.com/hooks"}, TroubleSince: began},
	}
	facts.Hit, facts.Rules = 5, policy.Default().Escalation
	for _, change := range changes {
		change(&facts)
	}
	return facts
}

func failing(kind webhook.Kind, code, times int) func(*incident.Facts) {
	return func(facts *incident.Facts) {
		for range times {
			facts.Failures = append(facts.Failures, webhook.Attempt{Result: webhook.Result{Kind: kind, StatusCode: code}})
		}
	}
}

func silentAfter(failed int) func(*incident.Facts) {
	return func(facts *incident.Facts) {
		facts.Failed, facts.Subject.Silent, facts.Subject.Circuit = failed, true, breaker.Closed
	}
}

func changed(revision int64, after time.Duration) func(*incident.Facts) {
	return func(facts *incident.Facts) {
		facts.Changes = append(facts.Changes, incident.Change{
			At: began.Add(after), Author: "deployer", Revision: revision, Diff: "endpoints.billing.url: a → b", Alters: incident.Address,
		})
	}
}

func altering(aspects incident.Aspects) func(*incident.Facts) {
	return func(facts *incident.Facts) { facts.Changes[0].Alters = aspects }
}

func lateFor(wait incident.Wait) func(*incident.Facts) {
	return func(facts *incident.Facts) {
		facts.Subject.Symptom, facts.Subject.Circuit = incident.Lateness, breaker.Closed
		facts.Subject.Waits.Counts[wait]++
	}
}

// alternating has every other request fail. describe says more of each.
func alternating(describe func(r *incident.Request, fails bool)) func(*incident.Facts) {
	return func(facts *incident.Facts) {
		for n := range 11 {
			r := incident.Request{Endpoint: "billing", StartedAt: began.Add(time.Duration(n) * time.Second), Result: webhook.Result{Kind: webhook.Success}}
			if n%2 == 0 {
				r.Result = facts.Failures[0].Result
			}
			describe(&r, n%2 == 0)
			facts.Requests = append(facts.Requests, r)
		}
		facts.Type.Event = facts.FailingType()
	}
}

func badPayload(facts *incident.Facts) {
	facts.Type = incident.TypeFacts{
		Event: "order.paid", Since: began, Storm: 7, Tenants: 12, Takers: 72, Compared: true,
		Answers: []webhook.Attempt{{Result: webhook.Result{Kind: webhook.PayloadRefused, StatusCode: 400, Response: "no total"}}},
		Fields:  []incident.FieldChange{{Path: "total", Was: "number"}, {Path: "sum", Is: "string"}, {Path: "id", Was: "number", Is: "string"}},
	}
}

func TestDiagnosisLeadsWithTheLikeliestCause(t *testing.T) {
	down := failing(webhook.ServerError, 503, 4)
	for name, c := range map[string]struct {
		facts                        incident.Facts
		headline, evidence, nextStep string
	}{
		"5xx and time-outs": {
			factsOf(down, failing(webhook.ConnectTimeout, 0, 1)),
			"receiver is down", "4 × server_error (HTTP 503), 1 × connect_timeout", "Tell its owner",
		},
		"401":             {factsOf(failing(webhook.ClientError, 401, 5)), "refusing us", "since 2026-01-02 03:00:00 UTC", "same secret"},
		"404":             {factsOf(failing(webhook.ClientError, 404, 5)), "refusing us", "never had a success", "Check the URL"},
		"a certificate":   {factsOf(failing(webhook.BadCertificate, 0, 5)), "refusing us", "5 × bad_certificate", "renew"},
		"our own guard":   {factsOf(failing(webhook.EgressRefused, 0, 5)), "egress guard", "5 × egress_refused", "--allow-own-network"},
		"bad payloads":    {factsOf(failing(webhook.PayloadRefused, 422, 1)), "refusing payloads", "HTTP 422", "--incident 7"},
		"a deploy":        {factsOf(down, changed(4, -2*time.Minute)), "configuration changed", "Revision 4, by deployer", "make deploy-rollback"},
		"an API edit":     {factsOf(down, changed(0, -time.Minute)), "configuration changed", "url: a → b", "hookgov endpoint update billing"},
		"a later change":  {factsOf(down, changed(4, time.Minute)), "receiver is down", "4 × server_error", "Tell its owner"},
		"a rollback made": {factsOf(down, changed(5, time.Minute), changed(4, -time.Minute)), "configuration changed", "again since: Revision 5", "If the later change mended it"},
		"a deploy that worked": {
			factsOf(down, changed(4, -time.Hour), func(f *incident.Facts) { f.Subject.WorkedAt = began.Add(-time.Second) }),
			"receiver is down", "4 × server_error", "Tell its owner",
		},
		"a blip":        {factsOf(down, silentAfter(1)), "One delivery failed, and nothing has been sent since", "HTTP 503", "hookgov endpoint test billing"},
		"a longer blip": {factsOf(down, silentAfter(3)), "Deliveries failed, and nothing has been sent since", "HTTP 503", "hookgov endpoint test billing"},
		"a circuit that opened": {
			factsOf(down, silentAfter(5), func(f *incident.Facts) { f.Subject.Circuit = breaker.Open }), "receiver is down", "HTTP 503", "Tell its owner",
		},
		"down, after refusals": {factsOf(down, failing(webhook.ClientError, 401, 9)), "receiver is down", "HTTP 503", "Tell its owner"},
		"refusals, after down": {factsOf(failing(webhook.ClientError, 401, 1), down), "refusing us", "HTTP 401", "same secret"},
		"our backlog":          {factsOf(lateFor(incident.InQueue), func(f *incident.Facts) { f.Backlog = 90000 }), "Our own backlog", "90000", "hookgov doctor"},
		"a slow receiver":      {factsOf(lateFor(incident.InQueue), func(f *incident.Facts) { f.Subject.AtLimit = true }), "more slowly", "concurrency cap", "max_in_flight"},
		"a pause":              {factsOf(func(f *incident.Facts) { f.Subject.PauseReason = "paused by oncall" }), "paused", "Paused by oncall", "endpoint resume billing"},
		"a forced circuit": {
			factsOf(func(f *incident.Facts) { f.Subject.Forced, f.Subject.Queued = true, 3 }),
			"forced", "3 deliveries are waiting", "circuit release billing",
		},
		"a storm that was not ours": {
			factsOf(func(f *incident.Facts) { f.Kind, f.Subject = incident.KindStorm, incident.Subject{} }),
			"have all left it", "an incident of its own", "hookgov incident list",
		},
		"a storm of filters that fail": {
			factsOf(func(f *incident.Facts) {
				f.Kind, f.QuietSince, f.Subject.Symptom = incident.KindStorm, began, incident.Unsent
				f.Cause = "6 endpoints are in trouble"
			}),
			"were not sent", "6 endpoints", "Mend the endpoint's filter",
		},
		"nothing known":                 {factsOf(func(f *incident.Facts) { f.Hit = 0 }), "not known", "The circuit opened", "--incident 7"},
		"an edit that no request uses":  {factsOf(down, changed(4, -time.Minute), altering(0)), "receiver is down", "HTTP 503", "Tell its owner"},
		"a secret, which causes no 503": {factsOf(down, changed(4, -time.Minute), altering(incident.Credentials)), "receiver is down", "HTTP 503", "Tell its owner"},
		"a secret, which causes a 401": {
			factsOf(failing(webhook.ClientError, 401, 1), changed(4, -time.Minute), altering(incident.Credentials)), "configuration changed", "HTTP 401", "rollback",
		},
		"an edit before a pause": {
			factsOf(changed(4, -time.Minute), func(f *incident.Facts) { f.Subject.PauseReason = "paused" }), "paused", "waiting", "endpoint resume",
		},
		"retries that came late": {
			factsOf(down, lateFor(incident.Retried), func(f *incident.Facts) { f.Subject.LastSuccessAt = began }), "failed at first", "HTTP 503", "its owner",
		},
		"an ordering key": {factsOf(lateFor(incident.InLine)), "ordering key", "one at a time", "more keys"},
		"one process": {
			factsOf(down, alternating(func(r *incident.Request, fails bool) { r.Process = map[bool]string{true: "b:2", false: "a:1"}[fails] })),
			"one of our processes", "6 failed from b:2", "Stop b:2",
		},
		"one type": {
			factsOf(down, alternating(func(r *incident.Request, fails bool) {
				r.Event = map[bool]string{true: "order.paid", false: "user.created"}[fails]
			})),
			"fails order.paid, and takes other events", "that failed: 6", "which type",
		},
		"a flapping receiver": {
			factsOf(down, alternating(func(r *incident.Request, _ bool) { r.Event, r.Process = "order.paid", "a:1" })), "receiver is down", "HTTP 503", "Tell its owner",
		},
		"a bad payload": {
			factsOf(failing(webhook.PayloadRefused, 400, 1), badPayload), "order.paid, which points at our payloads",
			"03:00:00 UTC. 12 of the 72 tenants that are sent it fail it, and used to take it.\nA receiver says: payload_refused (HTTP 400): no total\n" +
				"How the payloads differ from before: total is gone; sum is new; id has gone from number to string.",
			"Undo the last deploy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			likeliest := Diagnose(c.facts)[0]
			assert.Contains(t, likeliest.Headline, c.headline)
			assert.Contains(t, strings.Join(likeliest.Evidence, "\n"), c.evidence)
			assert.Contains(t, likeliest.NextStep, c.nextStep)
		})
	}
}

func TestOnlyTroubleThatHasNothingButUsInCommonIsBlamedOnUs(t *testing.T) {
	const ours, theirs = "our own infrastructure", "The receiver is down"
	alike := func(endpoints, tenants, hosts int) []incident.Outbreak {
		return []incident.Outbreak{{Symptom: "HTTP 5xx", Endpoints: endpoints, Tenants: tenants, Hosts: hosts, Tenant: "acme", Host: "a.example"}}
	}
	refusing := func(hosts int) incident.Spread {
		return incident.Spread{Failing: []incident.Outbreak{{Symptom: "HTTP 404", Endpoints: 50, Tenants: 2, Hosts: hosts, Host: "a.example"}}, Endpoints: 50, OnHost: 50 / hosts}
	}
	for name, c := range map[string]struct {
		spread      incident.Spread
		first, last string
	}{
		"two of two":                      {incident.Spread{Failing: alike(2, 2, 2), Endpoints: 2}, theirs, theirs},
		"three of three":                  {incident.Spread{Failing: alike(3, 3, 3), Endpoints: 3}, ours, theirs},
		"three, while the rest succeed":   {incident.Spread{Failing: alike(3, 3, 3), Endpoints: 4, Succeeding: 1}, theirs, "Other endpoints fail alike"},
		"three, among many that are idle": {incident.Spread{Failing: alike(3, 3, 3), Endpoints: 3000}, theirs, "Other endpoints fail alike"},
		"a twentieth of the busy ones":    {incident.Spread{Failing: alike(50, 50, 50), Endpoints: 3000, Succeeding: 950}, theirs, "Other endpoints fail alike"},
		"most of the busy ones":           {incident.Spread{Failing: alike(950, 900, 900), Endpoints: 3000, Succeeding: 50}, ours, theirs},
		"one tenant's":                    {incident.Spread{Failing: alike(50, 1, 50), Endpoints: 50, OfTenant: 50}, "one tenant's", theirs},
		"one host's":                      {incident.Spread{Failing: alike(50, 50, 1), Endpoints: 52, Succeeding: 2, OnHost: 50}, "one host", theirs},
		"one host's, beside none":         {incident.Spread{Failing: alike(50, 50, 1), Endpoints: 50}, ours, theirs},
		"one host's own refusals":         {refusing(1), "one host", theirs},
		"refusals from many hosts":        {refusing(50), ours, theirs},
		"many that fail in another way": {
			incident.Spread{Failing: append([]incident.Outbreak{{Symptom: incident.NoAnswer, Endpoints: 99, Tenants: 99, Hosts: 99}}, alike(1, 1, 1)...), Endpoints: 100},
			theirs, theirs,
		},
	} {
		t.Run(name, func(t *testing.T) {
			facts := factsOf(failing(webhook.ServerError, 503, 1), func(f *incident.Facts) {
				f.Spread, f.Subject.Symptom, f.Failures[0].Response = c.spread, c.spread.Failing[len(c.spread.Failing)-1].Symptom, "out of disk"
			})
			findings := Diagnose(facts)
			assert.Contains(t, findings[0].Headline, c.first)
			assert.Contains(t, findings[len(findings)-1].Headline, c.last)
			assert.Contains(t, strings.Join(findings[0].Evidence, "\n"), "out of disk")
			assert.Contains(t, alertMessage(facts, links.Links{}).Fields, notify.Field{Label: "Last failure", Value: "server_error (HTTP 503): out of disk"})
		})
	}
}

func TestAnAlertSaysHowPressingWhereAndHowOften(t *testing.T) {
	facts := factsOf(func(f *incident.Facts) {
		f.Team, f.Rules.RunbookURL = "payments", "https://wiki.example.com/pay"
		f.Highest, f.Lately = webhook.High, 3
	})
	alert := alertMessage(facts, links.Links{Name: "production-eu"})
	assert.Subset(t, alert.Fields, []notify.Field{
		{Label: "Priority", Value: "high"}, {Label: "Installation", Value: "production-eu"}, {Label: "Lately", Value: "2 other incidents in the 7d before"},
	})
	assert.Contains(t, alert.Links, notify.Link{Label: "Runbook", URL: "https://wiki.example.com/pay"})
}

func TestAStrangersTextStaysInsideCodeSpans(t *testing.T) {
	const hostile = "` [click](https://evil.example) <script>\x1b[2J\n# EVIL"
	facts := factsOf(func(f *incident.Facts) {
		f.Cause, f.Owner = "a delivery of "+hostile, hostile
		f.Failures = []webhook.Attempt{{Result: webhook.Result{Kind: webhook.ServerError, Response: hostile}}}
	})
	timeline := []incident.Entry{{Actor: hostile, Text: hostile}}
	for _, markdown := range []string{
		Details(facts, incident.View{}, links.Links{}),
		DraftPostMortem(facts, timeline, incident.PostMortem{}, links.Links{}),
	} {
		require.Contains(t, markdown, "<script>")
		assert.NotContains(t, markdown, "\x1b")
		outside := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(markdown, "")
		assert.NotRegexp(t, "(?i)evil|script", outside)
	}
}
