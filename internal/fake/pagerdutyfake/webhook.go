package pagerdutyfake

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Agent is who caused an event. Its zero value is sent as null.
type Agent struct {
	Type    string `json:"type"`
	Summary string `json:"summary"`
}

// User is a person at work in PagerDuty.
func User(name string) Agent { return Agent{Type: "user_reference", Summary: name} }

// Integration is the agent of what came through the Events API.
func Integration() Agent {
	return Agent{Type: "inbound_integration_reference", Summary: "Events API V2"}
}

// Webhook is one v3 event. Sending the same Webhook twice is a replay.
type Webhook struct {
	ID string
	// Type is, for example, "incident.resolved" or "pagey.ping".
	Type       string
	OccurredAt time.Time
	Agent      Agent
	Incident   Incident
	// NullKey sends incident_key as null, as for an incident that has alerts.
	NullKey bool
	// Merged says that it was resolved by a merge into another incident.
	Merged bool
}

// SetStatus changes an incident as the agent would in PagerDuty, and returns the
// webhook that tells of it. Sending that is left to the test.
func (s *Server) SetStatus(incident Incident, status Status, by Agent) Webhook {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.incidents {
		if s.incidents[i].ID == incident.ID {
			s.incidents[i].Status = status
		}
	}
	incident.Status = status
	return Webhook{ID: rand.Text(), Type: "incident." + string(status), OccurredAt: time.Now(), Agent: by, Incident: incident}
}

// Request is what PagerDuty would send to a subscription's URL, with a signature
// for each secret.
func (w Webhook) Request(tb testing.TB, target string, secrets ...string) *http.Request {
	tb.Helper()
	type object map[string]any
	data := object{
		"id": w.Incident.ID, "type": "incident", "status": w.Incident.Status, "title": w.Incident.Summary,
		"incident_key": w.Incident.DedupKey, "service": object{"id": "PSERVICE", "type": "service_reference"},
	}
	data["resolve_reason"] = nil
	if w.Merged {
		data["resolve_reason"] = object{"type": "merge_resolve_reason", "incident": object{"id": "PPARENT", "type": "incident_reference"}}
	}
	if w.NullKey {
		data["incident_key"] = nil
	}
	resource, _, _ := strings.Cut(w.Type, ".")
	event := object{
		"id": w.ID, "event_type": w.Type, "resource_type": resource, "agent": w.Agent, "data": data,
		"occurred_at": w.OccurredAt.UTC().Format("2006-01-02T15:04:05.000Z"),
	}
	if w.Agent == (Agent{}) {
		event["agent"] = nil
	}
	body, err := json.Marshal(object{"event": event})
	require.NoError(tb, err)
	request := SignedRequest(tb, target, body, secrets...)
	request.Header.Set("X-Webhook-Id", w.ID)
	return request
}

// SignedRequest signs any body as PagerDuty would.
func SignedRequest(tb testing.TB, target string, body []byte, secrets ...string) *http.Request {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodPost, target, bytes.NewReader(body))
	require.NoError(tb, err)
	var signatures []string
	for _, secret := range secrets {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		signatures = append(signatures, "v1="+hex.EncodeToString(mac.Sum(nil)))
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-PagerDuty-Signature", strings.Join(signatures, ","))
	return request
}
