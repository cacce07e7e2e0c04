package web

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/pagetest"
)

// The API's limits, as the page shows them.
const (
	diagnosedIncidents = 3
	shownPerGroup      = 4
	shownCircuits      = 10
	shownChoices       = 100
	storePage          = 2000
)

var (
	start   = time.Date(2026, 3, 4, 2, 0, 0, 0, time.UTC)
	onCall  = webhook.Caller{Name: "oncall", Role: webhook.Operator}
	uiLinks = links.Links{Public: "http://hookgov.test", TemporalUI: "http://temporal.test", Namespace: "default"}

	answered = webhook.Result{Kind: webhook.Success, StatusCode: 200, Duration: 20 * time.Millisecond}
	down     = webhook.Result{Kind: webhook.ServerError, StatusCode: 503, Duration: 40 * time.Millisecond, Response: "no healthy upstream"}
)

// healthSite is the page over a real store, on a clock that the test moves.
type healthSite struct {
	testing.TB
	engine  *engine.Engine
	rules   policy.Policy
	app     *App
	zone    *time.Location
	log     bytes.Buffer
	elapsed atomic.Int64
}

// newHealthSite's endpoints were configured long enough ago not to be suspected of any trouble.
func newHealthSite(tb testing.TB, endpoints ...string) *healthSite {
	s := &healthSite{TB: tb, rules: policy.Default(), zone: time.UTC}
	s.wait(-webhook.Day)
	var err error
	s.engine, err = engine.Open(tb.Context(), engine.Options{
		Path: filepath.Join(tb.TempDir(), "hookgov.db"), Key: "a key that seals the test's secrets", Now: s.now,
	})
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = s.engine.Close() })
	log := slog.New(slog.NewTextHandler(&s.log, nil))
	_, api := apiserver.New(apiserver.Options{
		Engine: s.engine, Links: uiLinks, Log: log, Now: s.now, Running: tb.Context(), Metrics: http.NotFoundHandler(),
	})
	s.app = New(api, uiLinks, nil, log)
	if len(endpoints) > 0 {
		s.configure(endpoints...)
	}
	s.wait(webhook.Day)
	return s
}

func (s *healthSite) now() time.Time       { return start.Add(time.Duration(s.elapsed.Load())) }
func (s *healthSite) wait(d time.Duration) { s.elapsed.Add(int64(d)) }

func (s *healthSite) configure(names ...string) {
	document := policy.Document{Policy: s.rules}
	for _, name := range slices.Sorted(slices.Values(names)) {
		endpoint, err := config.NormalizeEndpoint(webhook.Endpoint{
			Name: name, URL: "https://" + name + ".example.com/hooks?token=url-credential",
			Secret: "a-signing-secret-never-shown", Events: []string{"*"},
		})
		require.NoError(s, err)
		document.Endpoints = append(document.Endpoints, endpoint)
	}
	_, _, err := s.engine.Apply(s.Context(), webhook.Caller{Name: "deploy"}, document)
	require.NoError(s, err)
}

func (s *healthSite) accept(event, endpoint string, priority webhook.Priority) webhook.DeliveryID {
	receipts, err := s.engine.Accept(s.Context(), []webhook.Event{
		{Name: event, Endpoint: endpoint, Priority: priority, Payload: []byte(`{"card":"payload-content"}`)},
	})
	require.NoError(s, err)
	return receipts[0].Deliveries[0].ID
}

// send accepts an event, and answers its attempts in turn, waiting out each retry.
func (s *healthSite) send(endpoint string, priority webhook.Priority, results ...webhook.Result) webhook.DeliveryID {
	return s.sendEvent("invoice.paid", endpoint, priority, results...)
}

func (s *healthSite) sendEvent(event, endpoint string, priority webhook.Priority, results ...webhook.Result) webhook.DeliveryID {
	id := s.accept(event, endpoint, priority)
	got, err := s.engine.Exchange(s.Context(), engine.Offer{Room: 100, Lowest: webhook.Low, Search: true}, &tenancy.Turns{})
	claims := got.Claims
	require.NoError(s, err)
	claimed := slices.IndexFunc(claims, func(c engine.Claim) bool { return c.ID == id })
	require.GreaterOrEqual(s, claimed, 0, "the delivery is held")
	var progress webhook.Progress
	for n, result := range results {
		s.wait(progress.Wait)
		admission, err := s.engine.Admit(s.Context(), engine.Request{Run: claims[claimed].Run, Number: n + 1})
		ticket := admission.Ticket
		require.NoError(s, err)
		require.NotNil(s, ticket)
		s.wait(result.Duration)
		progress, err = s.engine.Record(s.Context(), ticket, result)
		require.NoError(s, err)
	}
	return id
}

// trip opens an endpoint's circuit, with five low deliveries that fail.
func (s *healthSite) trip(endpoint string) {
	for range 5 {
		s.send(endpoint, webhook.Low, down)
	}
}

func (s *healthSite) request(rawQuery string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(s.Context(), http.MethodGet, links.DashboardPath, nil)
	request.URL.RawQuery = strings.TrimPrefix(rawQuery, "?")
	response := httptest.NewRecorder()
	v := door{App: s.app}.newVisit(response, request)
	v.frame = frame{Now: s.now(), Zone: s.zone, Root: "../", Reader: onCall}
	v.finish(v.showHealth())
	return response
}

func (s *healthSite) open(rawQuery string) pagetest.Element {
	response := s.request(rawQuery)
	require.Equal(s, http.StatusOK, response.Code, "%s", &s.log)
	return pagetest.Parse(s, response.Body.String())
}

// refresh is the seconds until the browser loads a page again, or empty.
func (s *healthSite) refresh(rawQuery string) string {
	return s.request(rawQuery).Header().Get("Refresh")
}
