package web

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/pagetest"
)

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		headline string
		tone     tone
		query    string
		history  func(*healthSite)
	}{
		{"All endpoints are healthy", good, "", func(s *healthSite) { s.send("crm", webhook.High, down, answered) }},
		{"crm is healthy", good, "var-service=crm", func(s *healthSite) { s.trip("billing") }},
		{"billing is in trouble", bad, "", func(s *healthSite) { s.trip("billing") }},
		{"billing is in trouble", bad, "from=now-7d&to=now-6d", func(s *healthSite) { s.trip("billing") }},
		{"billing and crm are in trouble", bad, "", func(s *healthSite) { s.trip("billing"); s.trip("crm") }},
		{"crm failed its last request", warning, "", func(s *healthSite) { s.send("crm", webhook.High, down) }},
		{"There is no endpoint named biling", neutral, "var-service=biling", func(*healthSite) {}},
		{"crm has its circuit forced open", warning, "", func(s *healthSite) {
			_, err := s.engine.ForceOpen(s.Context(), onCall, "crm")
			require.NoError(s, err)
		}},
		{"Deliveries are waiting past their deadline", bad, "", func(s *healthSite) { // no worker runs, so no incident opens
			s.accept("invoice.paid", "crm", webhook.Critical)
			s.wait(31 * time.Second)
		}},
		{"Alerts are not getting out", bad, "var-service=crm", func(s *healthSite) { s.trip("billing"); s.wait(stuckNotice + time.Second) }},
		{"All endpoints are healthy", good, "", func(s *healthSite) {
			_, err := s.engine.StartDrill(s.Context(), onCall, "", time.Minute, webhook.TierOnCall, true)
			require.NoError(s, err)
		}},
	} {
		t.Run(c.headline, func(t *testing.T) {
			s := newHealthSite(t, "billing", "crm")
			c.history(s)
			page := s.open(c.query)
			assert.Equal(t, c.headline, page.Text("h1"))
			assert.Equal(t, c.headline+" · hookgov", page.Text("head title"))
			assert.Equal(t, "verdict "+string(c.tone), page.All(".verdict")[0].Attr("class"))
		})
	}
}

func TestEmptyStoreClaimsNothing(t *testing.T) {
	page := newHealthSite(t).open("")
	assert.Equal(t, "No endpoints yet", page.Text("h1"))
	assert.Equal(t, []string{"–", "–", "–", "–"}, page.Texts(".figure"))
	assert.Len(t, page.All(".empty"), 5, "three charts, the circuits and the failures")
	assert.Empty(t, page.All("svg"))
}

func TestAlertLinkOpensOnTheIncident(t *testing.T) {
	s := newHealthSite(t, "billing", "crm")
	s.send("crm", webhook.Low, answered)
	s.send("billing", webhook.Low, answered)
	s.trip("billing")
	s.accept("invoice.paid", "billing", webhook.Critical)
	s.wait(45 * time.Second)
	open, err := s.engine.Incidents(t.Context(), engine.IncidentQuery{Limit: 1})
	require.NoError(t, err)
	link, err := url.Parse(uiLinks.Dashboard(open[0]))
	require.NoError(t, err)

	page := s.open(link.RawQuery)
	assert.Equal(t, "The receiver is down", page.Text(".likeliest"))
	assert.Contains(t, page.Text(".next"), "Tell its owner")
	assert.Contains(t, page.Text(".evidence"), "5 × server_error (HTTP 503)")
	assert.Subset(t, page.Texts(".incident dd"), []string{"5 hit (0 critical), 5 failed", "Nobody yet", "Tier 2 in 4m 14s"})
	assert.Equal(t, uiLinks.Escalation(open[0]), page.Link("Temporal"))
	assert.Equal(t, []string{"–", "–", "–", "16.66%"}, page.Texts(".figure"), "crm's success is not counted")
	assert.Equal(t, []string{"billing incident 1 · 5 failures in a row · probes in 15s · last success 45s ago open"}, page.Texts(".circuits li"))
	assert.Equal(t, []string{"1", "overdue 45s"}, page.Texts("tbody td")[:2])
	assert.Len(t, page.All(".bands rect"), 3, "the incident is shaded in each chart")

	source := s.request(link.RawQuery).Body.String()
	for _, secret := range []string{"url-credential", "a-signing-secret", "payload-content"} {
		assert.NotContains(t, source, secret)
	}
	assert.Empty(t, page.Link("Other endpoints"))
	assert.Equal(t, "?", s.open("var-service=crm").Link("Other endpoints are in trouble"))
}

func TestResolvedIncidentStaysInItsRange(t *testing.T) {
	s := newHealthSite(t, "billing")
	s.send("billing", webhook.Low, down)
	s.send("billing", webhook.Low, answered)
	s.wait(10 * time.Minute)
	_, err := s.engine.Act(t.Context(), notify.Action{Verb: notify.Resolve, Incident: 1, By: "oncall"})
	require.NoError(t, err)
	s.wait(2 * time.Hour)

	assert.Contains(t, s.open("from=now-3h").Text(".columns"), "1 still failed: hookgov incident redeliver 1")
	lastHour := s.open("")
	assert.NotContains(t, lastHour.Text("main"), "Resolved incidents")
	assert.Empty(t, lastHour.All(".failures"))
}

func TestStormIsOneStory(t *testing.T) {
	names := numbered(30)
	s := newHealthSite(t, names...)
	for _, name := range names {
		s.send(name, webhook.Low, down)
	}
	page := s.open("")
	assert.Equal(t, "30 endpoints are in trouble", page.Text("h1"))
	assert.Len(t, page.All(".incident"), 5, "the storm, and the four that came before it")
	assert.Contains(t, page.Texts("h3")[0], "Storm of 26 endpoints")
	assert.Len(t, page.All(".likeliest"), diagnosedIncidents)
	assert.Contains(t, page.Texts(".likeliest")[0], "our own infrastructure")
	assert.Contains(t, s.open("var-service="+names[29]).Text("h3"), "part of storm")
}

func TestAMemberHasItsStormsOwner(t *testing.T) {
	names := numbered(6)
	s := newHealthSite(t, names...)
	for _, name := range names {
		s.send(name, webhook.Low, down)
	}
	_, err := s.engine.Act(t.Context(), notify.Action{Verb: notify.Acknowledge, Incident: 5, By: "oncall"})
	require.NoError(t, err)
	assert.Contains(t, s.open("var-service="+names[5]).Texts(".incident dd"), "oncall, through its storm")
}

func TestTheQuietTimeIsNotAnOutage(t *testing.T) {
	s := newHealthSite(t, "billing")
	s.send("billing", webhook.Low, down)
	s.send("billing", webhook.Low, answered)
	page := s.open("")
	assert.Equal(t, "billing is recovering", page.Text("h1"))
	assert.Equal(t, "The trouble has passed", page.Text(".likeliest"))
	assert.Contains(t, page.Text(".next"), "1 delivery that stands failed")

	s.send("billing", webhook.Normal, down)
	assert.NotRegexp(t, "recovering|has passed", s.open("").Text("main"), "a request has failed since")
}

func TestARedeliveryWithinItsDeadlineIsNotOverdue(t *testing.T) {
	s := newHealthSite(t, "billing")
	s.send("billing", webhook.Low, down)
	begun, err := s.engine.Redeliver(t.Context(), onCall, webhook.Filter{}, false)
	require.NoError(t, err)
	_, err = s.engine.TakeBatch(t.Context(), begun.ID, 1)
	require.NoError(t, err)
	assert.Contains(t, s.open("").Text(".verdict"), "1 delivery is waiting, none overdue")
}

func TestEachDeliveryIsJudgedByItsOwnDeadline(t *testing.T) {
	setDeadline := func(s *healthSite, deadline time.Duration) {
		s.rules.Priorities[webhook.Normal] = policy.Class{Deadline: deadline, Attempts: 2}
		s.configure("billing")
	}
	s := newHealthSite(t, "billing")
	s.accept("invoice.paid", "billing", webhook.Normal)
	setDeadline(s, time.Minute)
	s.wait(10 * time.Minute)
	assert.Contains(t, s.open("").Text(".verdict"), "none overdue")

	s.accept("invoice.paid", "billing", webhook.Normal)
	setDeadline(s, webhook.Day)
	s.wait(2 * time.Minute)
	assert.Contains(t, s.open("").Text(".verdict"), "Overdue: normal")
}

func TestALongRangeHasItsYearsAndSaysWhatIsKept(t *testing.T) {
	assert.Contains(t, newHealthSite(t).open("from=now-365d").Texts("h2"),
		"SLA by priority Mar 4 2025 02:00 to Mar 4 2026 02:00 UTC · only the last 30d are kept")
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("shop-%05d", i))
	}
	return names
}

func TestTroubledCircuitsComeFirstAmongMany(t *testing.T) {
	s := newHealthSite(t, numbered(storePage+50)...)
	s.trip("shop-02040")
	s.wait(time.Minute)
	s.trip("shop-02049")
	s.send("shop-00700", webhook.High, down)
	_, err := s.engine.Pause(t.Context(), onCall, "shop-01999", "maintenance")
	require.NoError(t, err)

	page := s.open("")
	assert.Equal(t, []string{"shop-02049", "shop-02040", "shop-01999", "shop-00700", "shop-00000"}, page.Texts(".circuits .name")[:5])
	assert.Equal(t, []string{"open", "half-open", "paused", "closed", "closed"}, page.Texts(".circuits .badge")[:5])
	assert.Len(t, page.All(".circuits li"), shownCircuits)
	assert.Contains(t, page.Texts("h2"), "Circuits now · 4 of 2,050 troubled")
	assert.Len(t, s.open(page.Link("And 2,040 more")).All(".circuits li"), shownChoices)
	assert.Equal(t, "shop-02048 is healthy", s.open("var-service=shop-02048").Text("h1"))
}

func TestPickersKeepEachOthersChoice(t *testing.T) {
	s := newHealthSite(t, "billing", "billing-eu", "crm")
	address := s.open(s.open("").Link("6h")).Link("Endpoint")
	picker := s.open(address)
	assert.Empty(t, s.refresh(address), "a refresh would lose what is being typed")

	form := url.Values{}
	for _, input := range picker.All("input") {
		form.Set(input.Attr("name"), input.Attr("value"))
	}
	form.Set("find", " BILL ")
	found := s.open(form.Encode())
	assert.Equal(t, []string{"billing", "billing-eu"}, found.Texts(".name"))
	assert.Equal(t, "?from=now-6h&var-service=billing-eu", found.Link("billing-eu"))
	assert.Equal(t, "?from=now-7d&var-service=billing-eu", s.open(found.Link("billing-eu")).Link("7d"))
	assert.Equal(t, "No endpoint has “zzz” in its name.", s.open("find=zzz").Text(".empty"))
}

func TestRefresh(t *testing.T) {
	s := newHealthSite(t, "billing")
	live := s.open("")
	assert.Equal(t, "30", s.refresh(""))
	paused := s.open(live.Link("Pause"))
	assert.Empty(t, s.refresh(live.Link("Pause")))
	assert.Empty(t, s.refresh(paused.Link("24h")))
	assert.Equal(t, "30", s.refresh(paused.Link("Refresh")))
	assert.Equal(t, "60", s.refresh("refresh=1m"))
	assert.Empty(t, s.refresh("from=now-2h&to=now-1h"))
}

func TestTheHealthPageWithItsStoreDown(t *testing.T) {
	s := newHealthSite(t, "billing")
	require.NoError(t, s.engine.Close())
	response := s.request("")
	page := pagetest.Parse(t, response.Body.String())
	assert.Equal(t, http.StatusServiceUnavailable, response.Code)
	assert.Equal(t, "hookgov cannot read its store", page.Text("h1"))
	assert.Equal(t, "30", response.Header().Get("Refresh"), "it comes back by itself")
	assert.Contains(t, s.log.String(), "closed")
	assert.NotContains(t, page.Text("main"), "closed")
}
