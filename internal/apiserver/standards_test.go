package apiserver

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func cloudEvent(id, more string) string {
	return `{"specversion": "1.0", "source": "/shop", "type": "e", "id": "` + id + `"` + more + `}`
}

func TestCloudEventsInEveryMode(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	subject := strings.Repeat("s", 300)
	xml := cloudEvent("1", `, "datacontenttype": "application/xml", "data": "<a/>", "subject": "`+subject+`"`)
	post := func(contentType, body string, headers ...string) reply {
		return a.request(http.MethodPost, "/v1/events", body, append(headers, "Content-Type", contentType)...)
	}
	assert.Equal(t, http.StatusAccepted, post("application/cloudevents+json; charset=utf-8", xml).status)
	again := post("application/xml", "<a/>", "Ce-Specversion", "1.0", "Ce-Source", "%2Fshop", "Ce-Type", `"e"`, "Ce-Id", "1", "Ce-Subject", subject)
	assert.Contains(t, again.body, `"duplicate":true`)
	found := must(a.deliveries.ListDeliveries(a.root(), &v1.ListDeliveriesRequest{Filter: &v1.DeliveryFilter{Refs: []string{"subject=" + subject}}}))
	assert.Len(t, found.GetDeliveries(), 1)

	const batch = "application/cloudevents-batch+json"
	assert.Regexp(t, `"duplicate":true.*"duplicate":false`, post(batch, `[`+xml+`,`+cloudEvent("2", "")+`]`).body)
	assert.Equal(t, http.StatusAccepted, post(batch, `[]`).status)
	assert.Contains(t, post(batch, `[`+cloudEvent("3", "")+`,`+cloudEvent("4", `, "type": " e"`)+`]`).body, "events[1].type: begins or ends with white space")
	assert.Contains(t, post("application/cloudevents+json", cloudEvent("2", `, "data": 1`)).body, `"id: \"/shop#2\" was used with another`)
	assert.Len(t, a.stored(), 2)
}

func TestACloudEventsOwnTraceIsPassedOn(t *testing.T) {
	t.Parallel()
	const (
		origin = "00-11111111111111111111111111111111-1111111111111111-01"
		hop    = "00-22222222222222222222222222222222-2222222222222222-01"
	)
	a := start(t)
	a.endpoint("crm", "")
	for own, want := range map[string][]string{origin: {origin, "a=b"}, "malformed": {hop, ""}} {
		event := cloudEvent(own, `, "traceparent": "`+own+`", "tracestate": "a=b"`)
		a.request(http.MethodPost, "/v1/events", event, "Content-Type", "application/cloudevents+json", "Traceparent", hop)
		d, _ := a.lastStored()
		run := webhook.Run{ID: d.ID, Round: d.Round, Endpoint: d.Endpoint, Event: d.Event, Priority: d.Priority}
		ticket := must(a.engine.Admit(t.Context(), engine.Request{Run: run, Number: 1})).Ticket
		assert.Equal(t, want, []string{ticket.TraceParent, ticket.TraceState})
	}
}

func TestAnOverloadSaysWhenToComeBack(t *testing.T) {
	t.Parallel()
	a := start(t)
	live := must(a.engine.Policy(t.Context()))
	live.TenantLimits.RateLimit = 0.1
	live.TenantLimits.MaxEndpoints = new(1)
	must(a.config.ApplyConfig(a.root(), &v1.ApplyConfigRequest{Document: strings.TrimSuffix(string(must(json.Marshal(live))), "}") + `,"endpoints":[]}`}))
	a.endpoint("acme.crm", "acme")
	const event = `{"event": "e", "payload": "1", "tenant": "acme"}`
	require.Equal(t, http.StatusAccepted, a.request(http.MethodPost, "/v1/events/batch", `{"events": [`+strings.Repeat(event+",", 99)+event+`]}`).status)
	for _, path := range []string{"/v1/events", "/hookgov.v1.DeliveryService/Send"} {
		refused := a.request(http.MethodPost, path, event)
		assert.Equal(t, http.StatusTooManyRequests, refused.status)
		assert.Regexp(t, `^(9\d\d|1000)$`, refused.header.Get("Retry-After"), "100 events take 1,000s to pay for")
	}
	refused := a.request(http.MethodPost, "/v1/endpoints", `{"endpoint": {"name": "acme.more", "tenant": "acme", "url": "https://receiver.test/"}}`)
	assert.Equal(t, http.StatusTooManyRequests, refused.status)
	assert.Equal(t, "5", refused.header.Get("Retry-After"))
}

// described is the part of the OpenAPI file that the tests read.
type described struct {
	Paths map[string]map[string]struct {
		Parameters json.RawMessage
	}
	Components struct {
		Schemas map[string]struct {
			Properties map[string]struct {
				Enum     []string
				ReadOnly bool
			}
		}
	}
}

func description(t *testing.T) (document described) {
	require.NoError(t, json.Unmarshal(must(openAPI()), &document))
	return document
}

func TestOpenAPIListsChoicesAndKeys(t *testing.T) {
	document := description(t)
	endpoint := document.Components.Schemas["Endpoint"].Properties
	assert.Equal(t, []string{"", "always", "on_failure"}, endpoint["workflow"].Enum)
	assert.Equal(t, []string{"", "envelope", "payload", "standard", "cloudevents"}, endpoint["body"].Enum)
	assert.Contains(t, endpoint["state"].Enum, "ENDPOINT_STATE_PAUSED")
	for _, code := range codes {
		assert.Contains(t, document.Components.Schemas["Status"].Properties["code"].Enum, code.String())
	}
	assert.Contains(t, string(document.Paths["/v1/endpoints/{name}/rotate-secret"]["post"].Parameters), "parameters/IdempotencyKey")
	assert.NotContains(t, string(document.Paths["/v1/endpoints"]["get"].Parameters), "Idempotency")
}

func TestOpenAPIMarksWhatNoRequestCanSet(t *testing.T) {
	for name, property := range description(t).Components.Schemas["Endpoint"].Properties {
		_, settable := webhook.SettingNamed(name)
		switch name {
		case "name", "paused", "pause_reason", "overlap_ends_at": // the last by an import
			settable = true
		}
		assert.Equal(t, !settable, property.ReadOnly, name)
	}
}
