package platform

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	traceID      = "4bf92f3577b34da6a3ce929d0e0e4736"
	producerSpan = "00f067aa0ba902b7"
)

// sendTraced sends one event in a trace, and returns the span that the receiver is given as its parent.
func sendTraced(t *testing.T, env ...string) (parent string) {
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing"), Env: env})
	ctx := metadata.AppendToOutgoingContext(t.Context(), "traceparent", "00-"+traceID+"-"+producerSpan+"-01", "tracestate", "shop=7")
	_, err := s.Deliveries.Send(ctx, &v1.SendRequest{Event: "traced", Payload: "{}", Wait: true})
	require.NoError(t, err)
	header := awaitRequests(t, receiver, 1)[0].Header
	assert.Equal(t, "shop=7", header.Get("tracestate"))
	require.Regexp(t, "^00-"+traceID+"-[0-9a-f]{16}-01$", header.Get("traceparent"))
	return strings.Split(header.Get("traceparent"), "-")[2]
}

func TestATraceReachesTheReceiverWithNoExporter(t *testing.T) {
	t.Parallel()
	assert.Equal(t, producerSpan, sendTraced(t))
}

func TestATraceIsExportedUnbrokenFromProducerToReceiver(t *testing.T) {
	t.Parallel()
	collector := rig.NewReceiver(t)
	last := sendTraced(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_BSP_SCHEDULE_DELAY=100")
	var chain []string
	rig.Await(t, "every span from the receiver's parent up to the producer's", func() bool {
		spans, id := exportedSpans(t, collector), last
		for chain = nil; spans[id] != nil; id = hex.EncodeToString(spans[id].GetParentSpanId()) {
			chain = slices.Insert(chain, 0, spans[id].GetName())
		}
		return id == producerSpan
	})
	want := []string{"accept", "StartWorkflow:Delivery", "RunWorkflow:Delivery", "StartActivity:Attempt", "RunActivity:Attempt", "attempt"}
	if rig.Direct() {
		want = []string{"accept", "attempt"}
	}
	assert.Equal(t, want, chain)
}

func exportedSpans(t *testing.T, collector *rig.Receiver) map[string]*tracepb.Span {
	spans := map[string]*tracepb.Span{}
	for _, request := range collector.Requests() {
		var export tracepb.TracesData // the same on the wire as the collector's request
		require.NoError(t, proto.Unmarshal(request.Body, &export))
		for _, resource := range export.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				for _, span := range scope.GetSpans() {
					spans[hex.EncodeToString(span.GetSpanId())] = span
				}
			}
		}
	}
	return spans
}
