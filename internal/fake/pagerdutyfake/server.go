// Package pagerdutyfake is PagerDuty's Events API v2 on loopback, for tests. It
// holds a caller to the documented fields, sizes and rate limit, and shares no
// code with the client that it tests.
package pagerdutyfake

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hookgov/hookgov/internal/fake/fault"
)

// The routing keys of the account's four services, and its subscription's secret.
const (
	OnCallKey     = "fakeoncallkey0000000000000000000"
	LeadKey       = "fakeleadkey000000000000000000000"
	CTOKey        = "fakectokey0000000000000000000000"
	InfraKey      = "fakeinfrakey00000000000000000000"
	WebhookSecret = "fake-pagerduty-webhook-secret"
)

const (
	maxEventBytes   = 512_000
	eventsPerMinute = 120
)

// Status is an incident's state.
type Status string

// The states.
const (
	Triggered    Status = "triggered"
	Acknowledged Status = "acknowledged"
	Resolved     Status = "resolved"
)

// Event is an event that was accepted.
type Event struct {
	RoutingKey string `json:"routing_key"`
	// Action is "trigger", "acknowledge" or "resolve".
	Action   string    `json:"event_action"`
	DedupKey string    `json:"dedup_key"`
	Payload  Payload   `json:"payload"`
	Links    []Link    `json:"links"`
	At       time.Time `json:"-"`
}

// Payload is what a trigger says.
type Payload struct {
	Summary   string            `json:"summary"`
	Source    string            `json:"source"`
	Severity  string            `json:"severity"`
	Component string            `json:"component"`
	Details   map[string]string `json:"custom_details"`
}

// Link is a link on a trigger.
type Link struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

// Incident is one waking of a service's people.
type Incident struct {
	ID, RoutingKey, DedupKey string
	// Summary and Severity are those of the trigger that opened it.
	Summary, Severity string
	Status            Status
	// Triggers counts that trigger and its repeats.
	Triggers int
}

// Stats counts the events that were turned away.
type Stats struct{ RateLimited, Invalid int }

// Server is the account. It is safe for concurrent use, and what its methods
// return are copies.
type Server struct {
	fault.Injector
	// URL is the base URL, without /v2/enqueue.
	URL string

	mu        sync.Mutex
	windows   map[string]*fault.Window // by routing key
	events    []Event
	incidents []Incident
	stats     Stats
}

// New starts an account that lasts as long as the test.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{windows: map[string]*fault.Window{OnCallKey: {}, LeadKey: {}, CTOKey: {}, InfraKey: {}}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v2/enqueue", s.enqueue)
	server := httptest.NewServer(s.Wrap(mux))
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// AddService returns the routing key of a new one.
func (s *Server) AddService(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := ("fake" + name + strings.Repeat("0", 32))[:32]
	s.windows[key] = &fault.Window{}
	return key
}

// Events returns the accepted events, oldest first.
func (s *Server) Events() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := slices.Clone(s.events)
	for i, event := range events {
		events[i].Links, events[i].Payload.Details = slices.Clone(event.Links), maps.Clone(event.Payload.Details)
	}
	return events
}

// Incidents returns those of the given routing keys, or else of all, oldest first.
func (s *Server) Incidents(routingKeys ...string) []Incident {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.incidents), func(incident Incident) bool {
		return len(routingKeys) > 0 && !slices.Contains(routingKeys, incident.RoutingKey)
	})
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

func (s *Server) enqueue(w http.ResponseWriter, r *http.Request) {
	var event Event
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxEventBytes)).Decode(&event)
	faults := event.faults()
	if err != nil {
		faults = []string{err.Error()}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	event.At = time.Now()
	switch window := s.windows[event.RoutingKey]; {
	case len(faults) > 0:
		s.stats.Invalid++
		respond(w, http.StatusBadRequest, answer{Status: "invalid event", Message: "Event object is invalid", Errors: faults})
	case window == nil:
		s.stats.Invalid++
		http.Error(w, "Invalid routing key", http.StatusBadRequest)
	case window.Admit(event.At, eventsPerMinute) > 0:
		s.stats.RateLimited++
		respond(w, http.StatusTooManyRequests, answer{Status: "throttle event", Message: "Too many requests for this service"})
	default:
		event.DedupKey = cmp.Or(event.DedupKey, rand.Text())
		s.apply(event)
		respond(w, http.StatusAccepted, answer{Status: "success", Message: "Event processed", DedupKey: event.DedupKey})
	}
}

func (e Event) faults() []string {
	var faults []string
	require := func(holds bool, fault string) {
		if !holds {
			faults = append(faults, fault)
		}
	}
	require(len(e.RoutingKey) == 32, "Length of 'routing_key' is incorrect (should be 32 characters)")
	require(len(e.DedupKey) <= 255, "'dedup_key' is too long")
	if e.Action != "trigger" {
		require(e.Action == "acknowledge" || e.Action == "resolve", "'event_action' is invalid")
		require(e.DedupKey != "", "'dedup_key' is missing or blank")
		return faults
	}
	require(e.Payload.Summary != "", "'payload.summary' is missing or blank")
	require(utf8.RuneCountInString(e.Payload.Summary) <= 1024, "'payload.summary' is too long")
	require(e.Payload.Source != "", "'payload.source' is missing or blank")
	require(slices.Contains([]string{"critical", "error", "warning", "info"}, e.Payload.Severity), "'payload.severity' is invalid")
	require(!slices.ContainsFunc(e.Links, func(l Link) bool { return l.Href == "" }), "'links.href' is missing or blank")
	return faults
}

// apply drops a follow-up that finds nothing open under its two keys.
func (s *Server) apply(event Event) {
	s.events = append(s.events, event)
	open := slices.IndexFunc(s.incidents, func(incident Incident) bool {
		return incident.RoutingKey == event.RoutingKey && incident.DedupKey == event.DedupKey && incident.Status != Resolved
	})
	switch {
	case open < 0 && event.Action == "trigger":
		s.incidents = append(s.incidents, Incident{
			ID: fmt.Sprintf("Q%06d", len(s.incidents)+1), RoutingKey: event.RoutingKey, DedupKey: event.DedupKey,
			Summary: event.Payload.Summary, Severity: event.Payload.Severity, Status: Triggered, Triggers: 1,
		})
	case open < 0:
	case event.Action == "trigger":
		s.incidents[open].Triggers++
	case event.Action == "acknowledge":
		s.incidents[open].Status = Acknowledged
	default:
		s.incidents[open].Status = Resolved
	}
}

type answer struct {
	Status   string   `json:"status"`
	Message  string   `json:"message"`
	DedupKey string   `json:"dedup_key,omitempty"`
	Errors   []string `json:"errors,omitempty"`
}

func respond(w http.ResponseWriter, status int, body answer) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have gone
}
