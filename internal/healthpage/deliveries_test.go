package healthpage

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestRecentFailures(t *testing.T) {
	s := newSite(t, "billing", "crm", "search")
	s.sendEvent("failed", "billing", webhook.Normal, unavailable, unavailable)
	s.sendEvent("recovered", "billing", webhook.High, success)
	slow := success
	slow.Duration = 31 * time.Second
	s.sendEvent("late", "crm", webhook.Critical, slow)
	s.sendEvent("retrying", "crm", webhook.High, unavailable)
	s.accept("queued", "search", webhook.Low)
	s.wait(time.Second)

	page := s.open("")
	assert.Equal(t, []string{"failed → billing", "retrying → crm", "late → crm"}, page.texts(".failures .name"))
	assert.Equal(t, []string{"delivery_failed", "SLA breached", "pending", "delivered", "SLA breached"}, page.texts(".failures .badge"))
	assert.Equal(t, []string{"#1 server_error (HTTP 503)", "#2 server_error (HTTP 503)"}, page.all(".chips")[0].texts("li"))
	assert.Equal(t, "failed to billing", s.open(page.link("failed → billing")).text("h1"))
	assert.Equal(t, []string{"failed → billing"}, s.open("var-service=billing").texts(".failures .name"))
}

func TestHeldDeliveriesDoNotHideTheAttemptsThatOpenedTheCircuit(t *testing.T) {
	s := newSite(t, "billing")
	s.trip("billing")
	for range 20 {
		s.accept("held", "billing", webhook.Critical)
	}
	s.wait(time.Minute)
	require.NoError(t, s.store.Sweep(t.Context()))

	page := s.open("")
	assert.Subset(t, page.texts("h2"), []string{"Still failed 5 accepted in this range · the newest 4", "Waiting, with their SLA breached 20 now · the newest 4"})
	assert.Equal(t, shownPerGroup, strings.Count(page.text(".chips"), "HTTP 503"))
	assert.Contains(t, page.text(".more"), "hookgov delivery list --status pending --breached")
}

func TestAFailedProbeIsShown(t *testing.T) {
	s := newSite(t, "billing")
	s.trip("billing")
	s.wait(time.Minute)
	s.sendEvent("probing", "billing", webhook.Low, unavailable)
	page := s.open("")
	assert.Contains(t, page.texts("h2"), "Waiting after a failed request 1 now")
	assert.Contains(t, page.texts(".chips"), "probe server_error (HTTP 503)")
}

func TestDeliveryShowsEveryAttempt(t *testing.T) {
	s := newSite(t, "billing")
	timeout := webhook.Result{Kind: webhook.ConnectTimeout, Duration: 5 * time.Second, Detail: "no connection within 5s"}
	long := webhook.Result{Kind: webhook.Throttled, StatusCode: 429, Response: "slow\r\ndown", Truncated: true}
	id := s.send("billing", webhook.High, timeout, long, unavailable)
	query := "delivery=" + string(id)

	page := s.open(query)
	attempts := page.all(".attempts li")
	require.Len(t, attempts, 3)
	assert.Equal(t, []string{"Attempt 1 connect_timeout 2026-03-04 02:00:00 UTC · took 5s", "no connection within 5s"}, attempts[0].texts("p"))
	assert.Equal(t, "slow\ndown", attempts[1].all("pre")[0].FirstChild.Data)
	assert.Contains(t, attempts[1].text("p"), "went on past what was read")
	assert.Contains(t, page.text(".verdict"), "hookgov delivery redeliver "+string(id))
	assert.Equal(t, uiLinks.Delivery(webhook.Delivery{ID: id, HasWorkflow: true}), page.link("Temporal"))
	assert.Empty(t, page.refresh())

	s.page = newPage(s.store, links.Links{}, s.page.log, s.now)
	assert.Empty(t, s.open(query).link("Temporal"), "there is no UI to link to")
	assert.Empty(t, s.open("").link("Temporal"))
}

func TestUnknownDelivery(t *testing.T) {
	response := newSite(t).request(http.MethodGet, "delivery=3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b")
	assert.Equal(t, http.StatusNotFound, response.Code)
	assert.Contains(t, response.Body.String(), "There is no delivery 3f2b8c1e")
}

const (
	markup  = `"></pre><script>alert(1)</script><img src=/planted onerror=alert(1)>`
	hostile = markup + "\x1b[2J\u202e"
	spelled = markup + `\x1b[2J\u202e`
)

// plantHostileText puts it wherever a stranger can, and returns how often each view should show it.
func plantHostileText(s *site) map[string]int {
	answer := webhook.Result{Kind: webhook.ServerError, StatusCode: 500, Detail: hostile, Response: hostile}
	id := s.sendEvent(markup, "billing", webhook.Low, answer)
	_, err := s.store.Pause(s.Context(), operator, "crm", hostile)
	require.NoError(s, err)
	_, err = s.store.Act(s.Context(), notify.Action{Verb: notify.Acknowledge, Incident: 1, By: markup})
	require.NoError(s, err)
	s.wait(time.Second)
	return map[string]int{
		"":                                 6, // the evidence, owner, cause, pause, event and last word
		"delivery=" + string(id):           3, // the event, detail and response
		"find=":                            1,
		"find=" + url.QueryEscape(hostile): 1,
	}
}

func assertStaysText(t *testing.T, page element, times int) {
	t.Helper()
	shown := page.text("main")
	assert.Equal(t, times, strings.Count(shown, markup), shown)
	assert.Contains(t, shown, spelled)
	assert.False(t, strings.ContainsFunc(page.text("html"), func(r rune) bool { return !unicode.IsGraphic(r) }))
	assert.Empty(t, page.all("script"))
	assert.Empty(t, page.all("img"))
}

func TestHostileTextStaysText(t *testing.T) {
	s := newSite(t, "billing", "crm")
	for query, times := range plantHostileText(s) {
		assertStaysText(t, s.open(query), times)
	}
}
