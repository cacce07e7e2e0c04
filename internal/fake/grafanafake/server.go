// Package grafanafake is Grafana's annotations API on loopback, for tests. It
// shares no code with the client that it tests.
package grafanafake

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/hookgov/hookgov/internal/fake/fault"
)

// The tokens of two service accounts: an editor, and a viewer who may not write.
const (
	Token       = "glsa_fake_editor_token"
	ViewerToken = "glsa_fake_viewer_token"
)

const dashboardUID = "webhook-health"

// Annotation is a stored annotation. Its times are milliseconds since the epoch,
// and are equal if it has no span.
type Annotation struct {
	ID           int      `json:"id"`
	DashboardUID string   `json:"dashboardUID"`
	Time         int64    `json:"time"`
	TimeEnd      int64    `json:"timeEnd"`
	Tags         []string `json:"tags"`
	// Text is HTML.
	Text string `json:"text"`
}

// Server is the Grafana. It is safe for concurrent use. The Injector's "only"
// takes an HTTP method, such as "POST".
type Server struct {
	fault.Injector
	// URL is the root URL.
	URL string

	mu          sync.Mutex
	annotations []Annotation
	noDashboard bool
	anonymous   bool
}

// New starts a Grafana that lasts as long as the test, and has the dashboard webhook-health.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/health", func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusOK, map[string]string{"database": "ok", "version": "12.0.0"})
	})
	mux.Handle("GET /api/dashboards/uid/{uid}", s.authorized(s.dashboard))
	mux.Handle("GET /api/annotations", s.authorized(s.find))
	mux.Handle("POST /api/annotations", s.authorized(s.create))
	mux.Handle("PATCH /api/annotations/{id}", s.authorized(s.patch))
	server := httptest.NewServer(s.Wrap(mux))
	tb.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Annotations returns a copy of every annotation, oldest first.
func (s *Server) Annotations() []Annotation {
	s.mu.Lock()
	defer s.mu.Unlock()
	annotations := slices.Clone(s.annotations)
	for i := range annotations {
		annotations[i].Tags = slices.Clone(annotations[i].Tags)
	}
	return annotations
}

// RemoveDashboard leaves Grafana as it is before provisioning.
func (s *Server) RemoveDashboard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noDashboard = true
}

// AllowAnonymous lets a request with no token read.
func (s *Server) AllowAnonymous() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.anonymous = true
}

// authorized runs a handler under the lock, if the token allows it.
func (s *Server) authorized(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		credential := r.Header.Get("Authorization")
		viewer := credential == "Bearer "+ViewerToken || (credential == "" && s.anonymous)
		switch {
		case credential == "Bearer "+Token || (viewer && r.Method == http.MethodGet):
			handler(w, r)
		case viewer:
			say(w, http.StatusForbidden, "Access denied")
		default:
			say(w, http.StatusUnauthorized, "Unauthorized")
		}
	}
}

func (s *Server) hasDashboard(uid string) bool { return uid == dashboardUID && !s.noDashboard }

func (s *Server) dashboard(w http.ResponseWriter, r *http.Request) {
	if !s.hasDashboard(r.PathValue("uid")) {
		say(w, http.StatusNotFound, "Dashboard not found")
		return
	}
	respond(w, http.StatusOK, map[string]map[string]string{"dashboard": {"uid": dashboardUID}})
}

func (s *Server) find(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	limit, _ := strconv.Atoi(query.Get("limit"))
	found := []Annotation{}
	for _, a := range slices.Backward(s.annotations) {
		lacksTag := slices.ContainsFunc(query["tags"], func(tag string) bool { return !slices.Contains(a.Tags, tag) })
		if !lacksTag && len(found) < cmp.Or(limit, 100) {
			found = append(found, a)
		}
	}
	respond(w, http.StatusOK, found)
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	var a Annotation
	switch err := json.NewDecoder(r.Body).Decode(&a); {
	case err != nil || a.Text == "":
		say(w, http.StatusBadRequest, "Failed to save annotation")
	case a.DashboardUID != "" && !s.hasDashboard(a.DashboardUID):
		say(w, http.StatusBadRequest, "Invalid dashboard UID")
	default:
		a.ID, a.TimeEnd = len(s.annotations)+1, cmp.Or(a.TimeEnd, a.Time)
		s.annotations = append(s.annotations, a)
		respond(w, http.StatusOK, map[string]any{"message": "Annotation added", "id": a.ID})
	}
}

// patch leaves alone whatever the request gives as zero.
func (s *Server) patch(w http.ResponseWriter, r *http.Request) {
	var change Annotation
	id, _ := strconv.Atoi(r.PathValue("id"))
	switch err := json.NewDecoder(r.Body).Decode(&change); {
	case err != nil:
		say(w, http.StatusBadRequest, "Bad request data")
	case id < 1 || id > len(s.annotations):
		say(w, http.StatusNotFound, "Annotation not found")
	default:
		a := &s.annotations[id-1]
		a.Time, a.TimeEnd, a.Text = cmp.Or(change.Time, a.Time), cmp.Or(change.TimeEnd, a.TimeEnd), cmp.Or(change.Text, a.Text)
		if change.Tags != nil {
			a.Tags = change.Tags
		}
		say(w, http.StatusOK, "Annotation patched")
	}
}

func say(w http.ResponseWriter, status int, message string) {
	respond(w, status, map[string]string{"message": message})
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have gone
}
