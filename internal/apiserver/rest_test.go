package apiserver

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/binding"
	ceclient "github.com/cloudevents/sdk-go/v2/client"
	ceevent "github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/protocol"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// exact changes if anything on the way decodes and encodes it.
const exact = `{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>\u00e9\/"}`

func (a *api) lastStored() (webhook.Delivery, string) {
	d := a.stored()[0]
	return d, string(must(a.engine.Payload(a.t.Context(), webhook.Caller{}, d.ID)))
}

func zipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write([]byte(text)))
	_ = writer.Close()
	return packed.String()
}

func TestPostEventsKeepsAnyPayloadAsWritten(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	for _, payload := range []string{exact, `"{\"id\": 7}"`, `null`, `[1e400]`} {
		reply := a.request(http.MethodPost, "/v1/events", `{"event": "invoice.paid", "payload": `+payload+`, "priority": "high", "orderingKey": "o", "refs": {"order": "1"}}`)
		d, stored := a.lastStored()
		assert.Equal(t, http.StatusAccepted, reply.status)
		assert.Contains(t, reply.body, `{"deliveries":[{"id":"`+string(d.ID))
		assert.Equal(t, []string{payload, "high", "o", "1"}, []string{stored, d.Priority.String(), d.OrderingKey, d.Refs["order"]})
	}
	assert.Contains(t, a.request(http.MethodPost, "/v1/events", "\uFEFF"+webhook.EventExample+"\r\n", "Idempotency-Key", "k", "Content-Type", "application/x-www-form-urlencoded").body, `"duplicate":false`)
	assert.Contains(t, a.request(http.MethodPost, "/v1/events", zipped(webhook.EventExample), "Idempotency-Key", "k", "Content-Encoding", "gzip").body, `"duplicate":true`)

	batch := `{"events": [` + webhook.EventExample + `, {"event": "e", "payload": ` + exact + `}]}`
	for _, duplicates := range []int{0, 2} {
		reply := a.request(http.MethodPost, "/v1/events/batch", batch, "Idempotency-Key", "batch")
		assert.Equal(t, []int{http.StatusAccepted, duplicates}, []int{reply.status, strings.Count(reply.body, `"duplicate":true`)})
	}
	_, stored := a.lastStored()
	assert.Equal(t, exact, stored)
}

func TestCloudEventsAsTheSDKSendsThem(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "acme")
	exact := strings.Replace(exact, "<é&>", "é", 1) // which the SDK itself would escape
	sdk := must(ceclient.NewHTTP(cehttp.WithTarget(a.url + "/v1/events")))
	for n, data := range []any{json.RawMessage(exact), []byte(exact)} { // the second goes as data_base64
		for _, mode := range []binding.Encoding{binding.EncodingBinary, binding.EncodingStructured} {
			ctx, e := binding.WithPreferredEventEncoding(t.Context(), mode), ceevent.New()
			if mode == binding.EncodingStructured {
				ctx = binding.WithForceStructured(ctx)
			}
			e.SetID(mode.String() + strings.Repeat("+", n))
			e.SetSource("//shop")
			e.SetType("invoice.paid")
			e.SetSubject("invoice/7")
			e.SetExtension("tenant", "acme")
			e.SetExtension("priority", "critical")
			e.SetExtension("orderingkey", 7)
			require.NoError(t, e.SetData(ceevent.ApplicationJSON, data))
			e.DataEncoded = []byte(exact)
			before := len(a.stored())
			for range 2 {
				result := sdk.Send(ctx, e)
				require.True(t, protocol.IsACK(result), "%v", result)
			}
			d, stored := a.lastStored()
			assert.Len(t, a.stored(), before+1, "its source and ID are its key")
			assert.Equal(t, []string{exact, "invoice.paid", "critical", "7", "invoice/7"}, []string{stored, d.Event, d.Priority.String(), d.OrderingKey, d.Refs["subject"]})
		}
	}
	a.request(http.MethodPost, "/v1/events", "", "Ce-Specversion", "1.0", "Ce-Id", "1%", "Ce-Source", "/", "Ce-Type", "e", "Ce-Tenant", "acme", "Ce-Subject", "caf%C3%A9")
	d, stored := a.lastStored()
	assert.Equal(t, []string{"café", "{}"}, []string{d.Refs["subject"], stored})
}

func TestRESTRefusalsNameTheCauseAndChangeNothing(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	huge := `{"event":"e","payload":"` + strings.Repeat("x", 20<<20) + `"}`
	for _, c := range []struct {
		route, body string
		headers     []string
		status      int
		want        string
	}{
		{"POST /v1/events", `{"event": "e"}`, nil, 400, "payload: is missing"},
		{"POST /v1/events", `{"event": "e", "data": 1}`, nil, 400, `body: has the unknown field "data"`},
		{"POST /v1/events?tenant=acme", webhook.EventExample, nil, 400, `no parameter "tenant"`},
		{"POST /v1/events", `{"specversion": "1.0"}`, nil, 400, "looks like a CloudEvent"},
		{"POST /v1/events", ``, nil, 400, "body: is not valid JSON"},
		{"POST /v1/events", `{"event": "e", "payload": 1, "endpoint": "none"}`, nil, 404, "endpoint: there is no endpoint"},
		{"POST /v1/events", `{"event": "e", "payload": 1, "idempotency_key": "a"}`, []string{"Idempotency-Key", "b"}, 400, "idempotency_key: differs"},
		{"POST /v1/events", `{"event": "e", "payload": ` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`, nil, 400, "payload: nests deeper"},
		{"POST /v1/events", zipped(huge), []string{"Content-Encoding", "gzip"}, 400, "body: is over the limit of 2 MiB"},
		{"POST /v1/events", `1`, []string{"Content-Encoding", "br"}, 400, "Content-Encoding: is not gzip"},
		{"POST /v1/events", `<a/>`, []string{"Content-Type", "application/xml"}, 400, "Content-Type: is not that of JSON"},
		{"POST /v1/events", `1`, []string{"Ce-Specversion", "1.0", "Ce-Type", "e"}, 400, "body: is not a CloudEvent"},
		{"POST /v1/events", `1`, []string{"Ce-Specversion", "9", "Ce-Id", "1", "Ce-Source", "/", "Ce-Type", "e"}, 400, `specversion: "9" is not`},
		{"POST /v1/events", `{}`, []string{"Content-Type", "application/cloudevents-batch+json"}, 400, "body: is not a batch"},
		{"POST /v1/events", `x`, []string{"Content-Type", "application/cloudevents+avro"}, 400, "Content-Type: names a format of CloudEvents"},
		{"POST /v1/events/batch", zipped(huge), []string{"Content-Encoding", "gzip"}, 429, "body: is over the limit of 16 MiB"},
		{"POST /v1/events", webhook.EventExample, []string{"Sec-Fetch-Site", "cross-site"}, 403, "Origin: a page of another site"},
		{"POST /v1/events/batch", `{"events": [` + webhook.EventExample + `, {"payload": 1}]}`, nil, 400, "events[1].event: is empty"},
		{"POST /v1/events/batch", `{"events": [` + strings.Repeat(webhook.EventExample+",", 501), nil, 400, "events: has over 500"},
		{"POST /v1/events/batch", `{"events": [` + webhook.EventExample + `], "more": 1}`, nil, 400, "body: is not a batch"},
		{"POST /v1/drills", `{"step": "soon"}`, nil, 400, "write step as seconds"},
		{"POST /v1/drills?dry_run=true", `{}`, nil, 400, "unknown field"},
		{"POST /v1/drills", zipped(huge), []string{"Content-Encoding", "gzip"}, 429, "body: is over the limit of 16 MiB"},
		{"PATCH /v1/endpoints/crm", `{"name": "other"}`, nil, 400, "endpoint.name: cannot change"},
		{"PATCH /v1/endpoints/crm", `{"filter": "1 +"}`, nil, 400, "filter: is not valid CEL"},
		{"GET /v1/deliveries?filter.status=lost", ``, nil, 400, "filter.status: cannot be read; write it as"},
		{"GET /v1/deliveries?filter.refs=12&filter.refs=order", ``, nil, 400, `filter.refs: "order" has no =`},
		{"GET /v1/endpoints/none", ``, nil, 404, "there is no endpoint"},
		{"GET /v1/nothing", ``, nil, 404, "there is no such route"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		reply := a.request(method, path, c.body, c.headers...)
		var refusal struct{ Code, Message string }
		assert.NoError(t, json.Unmarshal([]byte(reply.body), &refusal), reply.body)
		assert.Equal(t, c.status, reply.status, c.want)
		assert.Contains(t, refusal.Message, c.want)
		assert.Empty(t, reply.header.Get("Retry-After"), "no wait mends it")
	}
	assert.Empty(t, a.stored())
	assert.Len(t, must(a.admin.ListAuditEntries(a.root(), &v1.ListAuditEntriesRequest{})).GetEntries(), 1, "a request that cannot be read is not run as an empty one")
	assert.Empty(t, a.log.String())
}

func TestRESTReadsPathsQueriesAndBodies(t *testing.T) {
	t.Parallel()
	a := start(t)
	call := func(method, path, body string) string {
		reply := a.request(method, path, body, "Content-Type", "application/json;charset=UTF-8")
		require.Equal(t, http.StatusOK, reply.status, reply.body)
		return reply.body
	}
	call(http.MethodPost, "/v1/endpoints", `{"endpoint": {"name": "acme.crm", "url": "https://receiver.test/", "rate_limit": 5}}`)
	assert.Contains(t, call(http.MethodPatch, "/v1/endpoints/acme.crm", `{"svixHeaders": true}`), `"rate_limit":5`)
	assert.Regexp(t, `"rate_limit":0.*"svix_headers":true`, call(http.MethodPatch, "/v1/endpoints/acme.crm?update_mask=rate_limit,oauth2", `{}`))
	assert.Contains(t, call(http.MethodPatch, "/v1/endpoints/acme.crm", `{"svix_headers": false}`), `"svix_headers":false`)
	assert.Contains(t, call(http.MethodPost, "/v1/endpoints/acme.crm/pause", ""), `"paused":true`)
	a.request(http.MethodPost, "/v1/events", `{"event": "e", "payload": 1, "refs": {"order": "a=b&c"}}`)
	a.send("", 0)
	assert.Equal(t, 1, strings.Count(call(http.MethodGet, "/v1/deliveries?filter.refs=order%3Da%3Db%26c&filter.since=2026-01-01T00:00:00Z&filter.status=DELIVERY_STATUS_PENDING", ""), `"accepted_at"`))
	call(http.MethodPatch, "/v1/endpoints/acme.crm", `{}`)
	call(http.MethodDelete, "/v1/endpoints/acme.crm", "")
}

func TestEveryRESTRouteHasItsCallsRule(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	text := a.request(http.MethodGet, openAPIPath, "").body
	require.NoError(t, json.Unmarshal([]byte(text), &document))
	for _, reference := range regexp.MustCompile(`schemas/(\w+)"`).FindAllStringSubmatch(text, -1) {
		assert.Contains(t, text, `"`+reference[1]+`": {`)
	}
	routed, holders := []string{"/hookgov.v1.DeliveryService/WatchDelivery"}, a.everyKindOfToken() // a stream has no route
	for template, methods := range document.Paths {
		for method, operation := range methods {
			procedure := "/hookgov.v1." + strings.Replace(operation.OperationID, "_", "/", 1)
			method, path := strings.ToUpper(method), regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, "1")
			routed = append(routed, procedure)
			assert.Equal(t, http.StatusUnauthorized, a.request(method, path, "").status, procedure)
			for _, h := range holders {
				reply := a.request(method, path, "", "Authorization", "Bearer "+h.token)
				assert.Equal(t, !mayCall(procedure, h.role, h.tenant), strings.Contains(reply.body, "this call needs"), "%s as %s of %q: %s", procedure, h.role, h.tenant, reply.body)
				assert.Contains(t, []int{200, 400, 403, 404}, reply.status, procedure)
				assert.NotContains(t, reply.body, "no such route")
			}
		}
	}
	for _, procedure := range everyProcedure() {
		if strings.HasPrefix(procedure, "/hookgov.") {
			assert.Contains(t, routed, procedure)
		}
	}
	tenants := a.token("shop", v1.Role_ROLE_PRODUCER, "acme")
	assert.Equal(t, http.StatusForbidden, a.request(http.MethodPost, "/v1/events", `{"event": "e", "payload": 1, "tenant": "other"}`, "Authorization", "Bearer "+tenants).status)
}
