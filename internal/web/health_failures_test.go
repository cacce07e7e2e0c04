package web

import (
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/pagetest"
)

func TestRecentFailures(t *testing.T) {
	s := newHealthSite(t, "billing", "crm", "search")
	failed := s.sendEvent("failed", "billing", webhook.Normal, down, down)
	s.sendEvent("recovered", "billing", webhook.High, answered)
	slow := answered
	slow.Duration = 31 * time.Second
	s.sendEvent("late", "crm", webhook.Critical, slow)
	s.sendEvent("retrying", "crm", webhook.High, down)
	s.accept("queued", "search", webhook.Low)
	s.wait(time.Second)

	page := s.open("")
	assert.Equal(t, []string{"failed → billing", "retrying → crm", "late → crm"}, page.Texts(".failures .name"))
	assert.Equal(t, []string{"delivery_failed", "SLA breached", "pending", "delivered", "SLA breached"}, page.Texts(".failures .badge"))
	assert.Equal(t, []string{"#1 server_error (HTTP 503)", "#2 server_error (HTTP 503)"}, page.All(".chips")[0].Texts("li"))
	assert.Equal(t, "../app/deliveries/"+string(failed), page.Link("failed → billing"))
	assert.Equal(t, []string{"failed → billing"}, s.open("var-service=billing").Texts(".failures .name"))
}

func TestHeldDeliveriesDoNotHideTheAttemptsThatOpenedTheCircuit(t *testing.T) {
	s := newHealthSite(t, "billing")
	s.trip("billing")
	for range 20 {
		s.accept("held", "billing", webhook.Critical)
	}
	s.wait(time.Minute)
	require.NoError(t, s.engine.Sweep(t.Context()))

	page := s.open("")
	assert.Subset(t, page.Texts("h2"), []string{
		"Still failed 5 accepted in this range · the newest 4", "Waiting, with their SLA breached 20 now · the newest 4",
	})
	assert.Equal(t, shownPerGroup, strings.Count(page.Text(".chips"), "HTTP 503"))
	assert.Contains(t, page.Text(".more"), "hookgov delivery list --status pending --breached")
}

func TestAFailedProbeIsShown(t *testing.T) {
	s := newHealthSite(t, "billing")
	s.trip("billing")
	s.wait(time.Minute)
	s.sendEvent("probing", "billing", webhook.Low, down)
	page := s.open("")
	assert.Contains(t, page.Texts("h2"), "Waiting after a failed request 1 now")
	assert.Contains(t, page.Texts(".chips"), "probe server_error (HTTP 503)")
}

const (
	markup  = `"></pre><script>alert(1)</script><img src=/planted onerror=alert(1)>`
	hostile = markup + "\x1b[2J\u202e"
	escaped = markup + `\x1b[2J\u202e`
)

// plantHostileText puts it wherever a stranger can, and returns how often each view should show it.
func plantHostileText(s *healthSite) map[string]int {
	answer := webhook.Result{Kind: webhook.ServerError, StatusCode: 500, Detail: hostile, Response: hostile}
	s.sendEvent(markup, "billing", webhook.Low, answer)
	_, err := s.engine.Pause(s.Context(), onCall, "crm", hostile)
	require.NoError(s, err)
	_, err = s.engine.Act(s.Context(), notify.Action{Verb: notify.Acknowledge, Incident: 1, By: markup})
	require.NoError(s, err)
	s.wait(time.Second)
	return map[string]int{
		"":                                 6, // the evidence, owner, cause, pause, event and last word
		"find=":                            1,
		"find=" + url.QueryEscape(hostile): 1,
	}
}

func assertStaysText(t *testing.T, page pagetest.Element, times int) {
	t.Helper()
	shown := page.Text("main")
	assert.Equal(t, times, strings.Count(shown, markup), shown)
	assert.Contains(t, shown, escaped)
	assert.False(t, strings.ContainsFunc(page.Text("body"), func(r rune) bool { return !unicode.IsGraphic(r) }))
	assert.Empty(t, page.All("body script"))
	assert.Empty(t, page.All("img"))
}

func TestHostileTextStaysTextOnTheHealthPage(t *testing.T) {
	s := newHealthSite(t, "billing", "crm")
	for query, times := range plantHostileText(s) {
		assertStaysText(t, s.open(query), times)
	}
}
