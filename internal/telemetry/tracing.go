package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/hookgov/hookgov/internal/webhook"
)

// ExportTraces starts exporting over OTLP if the standard variables ask for it,
// and returns nil if they do not. A trace context reaches the receiver either way.
func ExportTraces(ctx context.Context, log *slog.Logger) (*sdktrace.TracerProvider, error) {
	otlp := func(setting string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+setting), os.Getenv("OTEL_EXPORTER_OTLP_"+setting))
	}
	exporterName := os.Getenv("OTEL_TRACES_EXPORTER")
	if otlp("ENDPOINT") == "" && exporterName != "otlp" || exporterName == "none" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return nil, nil
	}
	var transport otlptrace.Client
	switch protocol := otlp("PROTOCOL"); protocol {
	case "", "http/protobuf":
		transport = otlptracehttp.NewClient()
	case "grpc":
		transport = otlptracegrpc.NewClient()
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; use http/protobuf or grpc", protocol)
	}
	exporter, err := otlptrace.New(ctx, transport)
	if err != nil {
		return nil, fmt.Errorf("start the trace exporter: %w", err)
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "hookgov")), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("read OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	otel.SetTracerProvider(provider)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("could not export traces", "error", err) }))
	return provider, nil
}

// WithTrace continues a stored trace context. An empty one changes nothing.
func WithTrace(ctx context.Context, parent, state string) context.Context {
	if parent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": state})
}

// maxTraceStateBytes is as much as W3C Trace Context asks to have passed on.
const maxTraceStateBytes = 512

// TraceHeaders returns a context's trace context as it is stored.
func TraceHeaders(ctx context.Context) (parent, state string) {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	if len(carrier["tracestate"]) > maxTraceStateBytes {
		delete(carrier, "tracestate")
	}
	return carrier["traceparent"], carrier["tracestate"]
}

// StartAttempt begins a request's span, in the producer's trace even where the
// workflow is in another, as a redelivery's child is.
func StartAttempt(ctx context.Context, run webhook.Run, parent, state string) (context.Context, func(webhook.Result)) {
	if producers := WithTrace(ctx, parent, state); trace.SpanContextFromContext(producers).TraceID() != trace.SpanContextFromContext(ctx).TraceID() {
		ctx = producers
	}
	ctx, span := otel.Tracer("hookgov").Start(ctx, "attempt", trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("webhook.delivery_id", string(run.ID)), attribute.String("webhook.endpoint", run.Endpoint)))
	return ctx, func(result webhook.Result) {
		span.SetAttributes(attribute.String("webhook.result", string(result.Kind)), attribute.Int("http.response.status_code", result.StatusCode))
		if result.Kind != webhook.Success {
			span.SetStatus(codes.Error, result.Summary())
		}
		span.End()
	}
}
