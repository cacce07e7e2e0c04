package apiserver

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace/noop"
	grpccodes "google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestSendFansOutOnceForAKey(t *testing.T) {
	t.Parallel()
	a := start(t)
	assert.JSONEq(t, `{"deliveries":[],"duplicate":false, "warning": "there is no endpoint without a tenant, so the event goes nowhere; check the tenant with: hookgov endpoint list"}`, a.post("DeliveryService/Send", `{"event":"e","payload":"{}"}`).body)
	a.endpoint("billing", "")
	a.endpoint("crm", "")
	request := event()
	request.IdempotencyKey = "invoice-7"

	first, again := must(a.deliveries.Send(a.root(), request)), must(a.deliveries.Send(a.root(), request))
	assert.Equal(t, []string{"billing", "crm"}, convertAll(first.GetDeliveries(), (*v1.Delivery).GetEndpoint))
	assert.Equal(t, convertAll(first.GetDeliveries(), (*v1.Delivery).GetId), convertAll(again.GetDeliveries(), (*v1.Delivery).GetId))
	assert.Equal(t, []bool{false, true}, []bool{first.GetDuplicate(), again.GetDuplicate()})

	id := first.GetDeliveries()[0].GetId()
	got := must(a.deliveries.GetDelivery(a.root(), &v1.GetDeliveryRequest{Id: strings.ToUpper(id)})).GetDelivery()
	assert.Equal(t, v1.Priority_PRIORITY_NORMAL, got.GetPriority())
	assert.Equal(t, v1.DeliveryStatus_DELIVERY_STATUS_PENDING, got.GetStatus())
	assert.Nil(t, got.GetFinishedAt())
	assert.Empty(t, got.GetWorkflowUrl(), "it is still queued")

	request.Payload = `{"id":8}`
	assertRefused(t, errorOf(a.deliveries.Send(a.root(), request)), grpccodes.AlreadyExists, "idempotency_key: ")
}

func TestABadEventIsRefusedByFieldAndNothingIsStored(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	for _, c := range []struct {
		spoil   func(*v1.SendRequest)
		code    grpccodes.Code
		message string
	}{
		{func(r *v1.SendRequest) { r.Event = "a\x00b" }, grpccodes.InvalidArgument, "event: holds a control character"},
		{func(r *v1.SendRequest) { r.Payload = "{" }, grpccodes.InvalidArgument, "payload: is not valid JSON"},
		{func(r *v1.SendRequest) { r.Payload = strings.Repeat("1", 1<<20+1) }, grpccodes.InvalidArgument, "payload: is 1048577 bytes; the limit is 1 MiB"},
		{func(r *v1.SendRequest) { r.Priority = 9 }, grpccodes.InvalidArgument, "priority: 9 is not"},
		{func(r *v1.SendRequest) { r.Tenant = "a.b" }, grpccodes.InvalidArgument, "tenant: "},
		{func(r *v1.SendRequest) { r.Endpoint = "nowhere" }, grpccodes.NotFound, "endpoint: there is no endpoint"},
	} {
		bad := event()
		c.spoil(bad)
		assertRefused(t, errorOf(a.deliveries.Send(a.root(), bad)), c.code, c.message)
		assertRefused(t, errorOf(a.deliveries.SendBatch(a.root(), &v1.SendBatchRequest{Events: []*v1.SendRequest{event(), bad}})), c.code, "events[1]."+c.message)
	}
	assert.Empty(t, a.stored())
}

func TestBatchLimits(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	send := func(count int, each *v1.SendRequest) (*v1.SendBatchResponse, error) {
		return a.deliveries.SendBatch(a.root(), &v1.SendBatchRequest{Events: slices.Repeat([]*v1.SendRequest{each}, count)})
	}
	assertRefused(t, errorOf(send(0, event())), grpccodes.InvalidArgument, "send 1 to 500")
	assertRefused(t, errorOf(send(501, event())), grpccodes.InvalidArgument, "events: has 501 events")
	assertRefused(t, errorOf(send(1, &v1.SendRequest{Wait: true})), grpccodes.InvalidArgument, "events[0].wait")
	assertRefused(t, errorOf(send(9000, &v1.SendRequest{})), grpccodes.InvalidArgument, "unmarshal message: events: has 9000 events")
	assert.Contains(t, a.post("DeliveryService/SendBatch", `{"events":[`+strings.Repeat("{},", 9000)).body, "events: has 9000 events")
	assertRefused(t, errorOf(send(17, &v1.SendRequest{Payload: strings.Repeat("1", 1<<20)})), grpccodes.ResourceExhausted, "16777216")
	assert.Empty(t, a.stored())

	assert.Len(t, must(send(500, event())).GetResults(), 500)
	braces := `{"events":[{"event":"e","payload":"\"` + strings.Repeat("{", 9000) + `\""}]}`
	assert.Equal(t, http.StatusOK, a.post("DeliveryService/SendBatch", braces).status, "a payload's braces are not events")
}

func TestTheLargestPayloadPassesWithEveryByteEscaped(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	payload := `"` + strings.Repeat("<", webhook.MaxPayloadBytes-2) + `"`
	body := must(json.Marshal(map[string]string{"event": "big", "payload": payload}))
	require.Greater(t, len(body), 6_000_000)

	require.Equal(t, http.StatusOK, a.post("DeliveryService/Send", string(body)).status)
	got := must(a.deliveries.GetDelivery(a.root(), &v1.GetDeliveryRequest{Id: string(a.stored()[0].ID), IncludePayload: true}))
	assert.Zero(t, strings.Compare(payload, got.GetPayload()))
}

func TestDecodingIsStrict(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	for body, message := range map[string]string{
		`{"event":"e","payload":"1","priority":"URGENT"}`: "URGENT",
		`{"event":"e","payload":"1","prority":1}`:         "prority",
		`{"event":"e","payload":{}}`:                      "payload",
		"{\"event\":\"e\",\"payload\":\"\xff\"}":          "field payload contains invalid UTF-8",
		``:                                                "the body is empty",
	} {
		for _, contentType := range []string{"application/json", "application/json; charset=UTF-8"} {
			got := a.post("DeliveryService/Send", body, "Content-Type", contentType)
			assert.Equal(t, http.StatusBadRequest, got.status, body)
			assert.Contains(t, got.body, message)
		}
	}
	assert.Contains(t, a.post("DeliveryService/Send", "{}", "Content-Type", "application/x-www-form-urlencoded").body, "send application/json")

	// Go's own generated code would not encode this, but other languages' does.
	var raw emptypb.Empty
	raw.ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, 2, protowire.BytesType), "\xff"))
	assertRefused(t, a.conn.Invoke(a.root(), v1.DeliveryService_Send_FullMethodName, &raw, &v1.SendResponse{}),
		grpccodes.InvalidArgument, "SendRequest.payload contains invalid UTF-8")
	assert.Empty(t, a.stored())
}

func TestTheBacklogShedsLowPriorityFirst(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	must(a.config.ApplyConfig(a.root(), &v1.ApplyConfigRequest{Document: `{"max_backlog":100,"endpoints":[]}`}))
	must(a.deliveries.SendBatch(a.root(), &v1.SendBatchRequest{Events: slices.Repeat([]*v1.SendRequest{event()}, 50)}))

	low := event()
	low.Priority = v1.Priority_PRIORITY_LOW
	assertRefused(t, errorOf(a.deliveries.Send(a.root(), low)), grpccodes.ResourceExhausted, "ceiling of 50")
	a.send("", v1.Priority_PRIORITY_CRITICAL)
}

const traceParent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

// traced sends an event under a trace context, and returns what its attempt gets.
func (a *api) traced(parent, state string) *engine.Ticket {
	sent := must(a.deliveries.Send(metadata.AppendToOutgoingContext(a.root(), "traceparent", parent, "tracestate", state), event()))
	return a.attempt(sent.GetDeliveries()[0].GetId(), webhook.Success)
}

func TestOnlyAValidTraceContextPassesThrough(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	long := strings.Repeat("v", 200)
	for _, c := range []struct{ parent, state, wantParent, wantState string }{
		{traceParent, "a=b", traceParent, "a=b"},
		{traceParent, "not a state", traceParent, ""},
		{traceParent, "a=" + long + ",b=" + long + ",c=" + long, traceParent, ""},
		{"junk", "a=b", "", ""},
	} {
		ticket := a.traced(c.parent, c.state)
		assert.Equal(t, []string{c.wantParent, c.wantState}, []string{ticket.TraceParent, ticket.TraceState})
	}
}

// It changes the global provider, so it is not parallel.
func TestARecordedAcceptSpanBecomesTheParent(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)))
	t.Cleanup(func() { otel.SetTracerProvider(noop.NewTracerProvider()) })
	a := start(t)
	a.endpoint("crm", "")

	ticket := a.traced(traceParent, "a=b")
	require.Len(t, spans.Ended(), 1)
	span := spans.Ended()[0]
	assert.Equal(t, "accept", span.Name())
	assert.Equal(t, "00f067aa0ba902b7", span.Parent().SpanID().String())
	assert.Equal(t, "00-4bf92f3577b34da6a3ce929d0e0e4736-"+span.SpanContext().SpanID().String()+"-01", ticket.TraceParent)

	unsampled := strings.TrimSuffix(traceParent, "01") + "00"
	assert.Equal(t, unsampled, a.traced(unsampled, "").TraceParent)
}

// BenchmarkSend is 1 KiB events over gRPC with a token, each on disk before its reply.
func BenchmarkSend(b *testing.B) {
	a := start(b, withRootToken)
	a.endpoint("crm", "")
	ctx := a.as(a.token("shop", v1.Role_ROLE_PRODUCER, ""))
	request := &v1.SendRequest{Event: "invoice.paid", Payload: `"` + strings.Repeat("x", 1022) + `"`}
	b.SetParallelism(32)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			must(a.deliveries.Send(ctx, request))
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
}
