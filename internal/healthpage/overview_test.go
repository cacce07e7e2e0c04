package healthpage

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		headline string
		tone     tone
		query    string
		history  func(*site)
	}{
		{"All endpoints are healthy", good, "", func(s *site) { s.send("crm", webhook.High, unavailable, success) }},
		{"crm is healthy", good, "var-service=crm", func(s *site) { s.trip("billing") }},
		{"billing is in trouble", bad, "", func(s *site) { s.trip("billing") }},
		{"billing is in trouble", bad, "from=now-7d&to=now-6d", func(s *site) { s.trip("billing") }},
		{"billing and crm are in trouble", bad, "", func(s *site) { s.trip("billing"); s.trip("crm") }},
		{"crm failed its last request", warning, "", func(s *site) { s.send("crm", webhook.High, unavailable) }},
		{"There is no endpoint named biling", neutral, "var-service=biling", func(*site) {}},
		{"crm has its circuit forced open", warning, "", func(s *site) {
			_, err := s.store.ForceOpen(s.Context(), operator, "crm")
			require.NoError(s, err)
		}},
		{"Deliveries are waiting past their deadline", bad, "", func(s *site) { // no worker runs, so no incident opens
			s.accept("invoice.paid", "crm", webhook.Critical)
			s.wait(31 * time.Second)
		}},
		{"Alerts are not getting out", bad, "var-service=crm", func(s *site) { s.trip("billing"); s.wait(stuckNotice + time.Second) }},
		{"All endpoints are healthy", good, "", func(s *site) {
			_, err := s.store.StartDrill(s.Context(), operator, "", time.Minute, webhook.TierOnCall, true)
			require.NoError(s, err)
		}},
	} {
		t.Run(c.headline, func(t *testing.T) {
			s := newSite(t, "billing", "crm")
			c.history(s)
			page := s.open(c.query)
			assert.Equal(t, c.headline, page.text("h1"))
			assert.Equal(t, c.headline+" · hookgov", page.text("head title"))
			assert.Equal(t, "verdict "+string(c.tone), page.all(".verdict")[0].attr("class"))
		})
	}
}

func TestEmptyStoreClaimsNothing(t *testing.T) {
	page := newSite(t).open("")
	assert.Equal(t, "No endpoints yet", page.text("h1"))
	assert.Equal(t, []string{"–", "–", "–", "–"}, page.texts(".figure"))
	assert.Len(t, page.all(".empty"), 5, "three charts, the circuits and the failures")
	assert.Empty(t, page.all("svg"))
}

func TestAlertLinkOpensOnTheIncident(t *testing.T) {
	s := newSite(t, "billing", "crm")
	s.send("crm", webhook.Low, success)
	s.send("billing", webhook.Low, success)
	s.trip("billing")
	s.accept("invoice.paid", "billing", webhook.Critical)
	s.wait(45 * time.Second)
	open, err := s.store.Incidents(t.Context(), store.IncidentQuery{Limit: 1})
	require.NoError(t, err)
	link, err := url.Parse(uiLinks.Dashboard(open[0]))
	require.NoError(t, err)

	page := s.open(link.RawQuery)
	assert.Equal(t, "The receiver is down", page.text(".likeliest"))
	assert.Contains(t, page.text(".next"), "Tell its owner")
	assert.Contains(t, page.text(".evidence"), "5 × server_error (HTTP 503)")
	assert.Subset(t, page.texts(".incident dd"), []string{"5 hit (0 critical), 5 failed", "Nobody yet", "Tier 2 in 4m 14s"})
	assert.Equal(t, uiLinks.Escalation(open[0]), page.link("Temporal"))
	assert.Equal(t, []string{"–", "–", "–", "16.66%"}, page.texts(".figure"), "crm's success is not counted")
	assert.Equal(t, []string{"billing incident 1 · 5 failures in a row · probes in 15s · last success 45s ago open"}, page.texts(".circuits li"))
	assert.Equal(t, []string{"1", "overdue 45s"}, page.texts("tbody td")[:2])
	assert.Len(t, page.all(".bands rect"), 3, "the incident is shaded in each chart")

	source := s.request(http.MethodGet, link.RawQuery).Body.String()
	for _, secret := range []string{"url-credential", "a-signing-secret", "payload-content"} {
		assert.NotContains(t, source, secret)
	}
	assert.Empty(t, page.link("Other endpoints"))
	assert.Equal(t, "?", s.open("var-service=crm").link("Other endpoints are in trouble"))
}

func TestResolvedIncidentStaysInItsRange(t *testing.T) {
	s := newSite(t, "billing")
	s.send("billing", webhook.Low, unavailable)
	s.send("billing", webhook.Low, success)
	s.wait(10 * time.Minute)
	_, err := s.store.Act(t.Context(), notify.Action{Verb: notify.Resolve, Incident: 1, By: "oncall"})
	require.NoError(t, err)
	s.wait(2 * time.Hour)

	assert.Contains(t, s.open("from=now-3h").text(".columns"), "1 still failed: hookgov incident redeliver 1")
	lastHour := s.open("")
	assert.NotContains(t, lastHour.text("main"), "Resolved incidents")
	assert.Empty(t, lastHour.all(".failures"))
}

func TestStormIsOneStory(t *testing.T) {
	names := numbered(30)
	s := newSite(t, names...)
	for _, name := range names {
		s.send(name, webhook.Low, unavailable)
	}
	page := s.open("")
	assert.Equal(t, "30 endpoints are in trouble", page.text("h1"))
	assert.Len(t, page.all(".incident"), 5, "the storm, and the four that came before it")
	assert.Contains(t, page.texts("h3")[0], "Storm of 26 endpoints")
	assert.Len(t, page.all(".likeliest"), diagnosedIncidents)
	assert.Contains(t, page.texts(".likeliest")[0], "our own infrastructure")
	assert.Contains(t, s.open("var-service="+names[29]).text("h3"), "part of storm")
}

func TestAMemberHasItsStormsOwner(t *testing.T) {
	names := numbered(6)
	s := newSite(t, names...)
	for _, name := range names {
		s.send(name, webhook.Low, unavailable)
	}
	_, err := s.store.Act(t.Context(), notify.Action{Verb: notify.Acknowledge, Incident: 5, By: "oncall"})
	require.NoError(t, err)
	assert.Contains(t, s.open("var-service="+names[5]).texts(".incident dd"), "oncall, through its storm")
}

func TestTheQuietTimeIsNotAnOutage(t *testing.T) {
	s := newSite(t, "billing")
	s.send("billing", webhook.Low, unavailable)
	s.send("billing", webhook.Low, success)
	page := s.open("")
	assert.Equal(t, "billing is recovering", page.text("h1"))
	assert.Equal(t, "The trouble has passed", page.text(".likeliest"))
	assert.Contains(t, page.text(".next"), "1 delivery that stands failed")

	s.send("billing", webhook.Normal, unavailable)
	assert.NotRegexp(t, "recovering|has passed", s.open("").text("main"), "a request has failed since")
}

func TestARedeliveryWithinItsDeadlineIsNotOverdue(t *testing.T) {
	s := newSite(t, "billing")
	s.send("billing", webhook.Low, unavailable)
	begun, err := s.store.Redeliver(t.Context(), operator, webhook.Filter{}, false)
	require.NoError(t, err)
	_, err = s.store.TakeBatch(t.Context(), begun.ID, 1)
	require.NoError(t, err)
	assert.Contains(t, s.open("").text(".verdict"), "1 delivery is waiting, none overdue")
}

func TestEachDeliveryIsJudgedByItsOwnDeadline(t *testing.T) {
	setDeadline := func(s *site, deadline time.Duration) {
		s.rules.Priorities[webhook.Normal] = policy.Class{Deadline: deadline, Attempts: 2}
		s.configure("billing")
	}
	s := newSite(t, "billing")
	s.accept("invoice.paid", "billing", webhook.Normal)
	setDeadline(s, time.Minute)
	s.wait(10 * time.Minute)
	assert.Contains(t, s.open("").text(".verdict"), "none overdue")

	s.accept("invoice.paid", "billing", webhook.Normal)
	setDeadline(s, webhook.Day)
	s.wait(2 * time.Minute)
	assert.Contains(t, s.open("").text(".verdict"), "Overdue: normal")
}

func TestALongRangeHasItsYearsAndSaysWhatIsKept(t *testing.T) {
	assert.Contains(t, newSite(t).open("from=now-365d").texts("h2"), "SLA by priority Mar 4 2025 02:00 to Mar 4 2026 02:00 UTC · only the last 30d are kept")
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("shop-%05d", i))
	}
	return names
}

func TestTroubledCircuitsComeFirstAmongMany(t *testing.T) {
	s := newSite(t, numbered(storePage+50)...)
	s.trip("shop-02040")
	s.wait(time.Minute)
	s.trip("shop-02049")
	s.send("shop-00700", webhook.High, unavailable)
	_, err := s.store.Pause(t.Context(), operator, "shop-01999", "maintenance")
	require.NoError(t, err)

	page := s.open("")
	assert.Equal(t, []string{"shop-02049", "shop-02040", "shop-01999", "shop-00700", "shop-00000"}, page.texts(".circuits .name")[:5])
	assert.Equal(t, []string{"open", "half-open", "paused", "closed", "closed"}, page.texts(".circuits .badge")[:5])
	assert.Len(t, page.all(".circuits li"), shownCircuits)
	assert.Contains(t, page.texts("h2"), "Circuits now · 4 of 2,050 troubled")
	assert.Len(t, s.open(page.link("And 2,040 more")).all(".circuits li"), shownChoices)
	assert.Equal(t, "shop-02048 is healthy", s.open("var-service=shop-02048").text("h1"))
}

func TestPickersKeepEachOthersChoice(t *testing.T) {
	s := newSite(t, "billing", "billing-eu", "crm")
	picker := s.open(s.open(s.open("").link("6h")).link("Endpoint"))
	assert.Empty(t, picker.refresh(), "a refresh would lose what is being typed")

	form := url.Values{}
	for _, input := range picker.all("input") {
		form.Set(input.attr("name"), input.attr("value"))
	}
	form.Set("find", " BILL ")
	found := s.open(form.Encode())
	assert.Equal(t, []string{"billing", "billing-eu"}, found.texts(".name"))
	assert.Equal(t, "?from=now-6h&var-service=billing-eu", found.link("billing-eu"))
	assert.Equal(t, "?from=now-7d&var-service=billing-eu", s.open(found.link("billing-eu")).link("7d"))
	assert.Equal(t, "No endpoint has “zzz” in its name.", s.open("find=zzz").text(".empty"))
}

func TestRefresh(t *testing.T) {
	s := newSite(t, "billing")
	live := s.open("")
	assert.Equal(t, "30", live.refresh())
	paused := s.open(live.link("Pause"))
	assert.Empty(t, paused.refresh())
	assert.Empty(t, s.open(paused.link("24h")).refresh())
	assert.Equal(t, "30", s.open(paused.link("Refresh")).refresh())
	assert.Equal(t, "60", s.open("refresh=1m").refresh())
	assert.Empty(t, s.open("from=now-2h&to=now-1h").refresh())
}

func TestStoreDown(t *testing.T) {
	s := newSite(t, "billing")
	require.NoError(t, s.store.Close())
	response := s.request(http.MethodGet, "")
	page := parse(t, response.Body.String())
	assert.Equal(t, http.StatusServiceUnavailable, response.Code)
	assert.Equal(t, "hookgov cannot read its store", page.text("h1"))
	assert.Equal(t, "30", page.refresh(), "it comes back by itself")
	assert.Contains(t, s.log.String(), "closed")
	assert.NotContains(t, page.text("main"), "closed")
}
