// Package apiserver serves hookgov's API, as gRPC, JSON and REST and to the pages of
// this process, with the probes and the metrics beside it. It decides who may call what and
// checks what they send; the rules of the product are the store's.
package apiserver

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"connectrpc.com/connect"
	"connectrpc.com/grpcreflect"
	"connectrpc.com/vanguard"
	lru "github.com/hashicorp/golang-lru/v2"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/apiserver/openapi"
	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// maxRequestBytes leaves room for the largest payload with every byte escaped.
	maxRequestBytes = 16 << 20
	// compressFromBytes keeps gzip off the short replies to Send.
	compressFromBytes = 4 << 10
)

// Options is what the API is made of. A handler that is nil is not served.
type Options struct {
	Engine *engine.Engine
	Links  links.Links
	// Sender makes TestEndpoint's request, and knows which addresses it would refuse.
	Sender interface {
		Send(context.Context, sender.Request) webhook.Result
		Refuses(context.Context, engine.Endpoint) bool
	}
	Log *slog.Logger
	// OperatorToken, if set, acts as an operator that is bound to no tenant.
	OperatorToken webhook.Secret
	// SignOnLasts is how long a session of single sign-on does, or zero where there is none.
	SignOnLasts time.Duration
	// OpenNetworks are the private ranges that tenants can aim at.
	OpenNetworks []netip.Prefix

	// Metrics is for viewers and operators bound to no tenant.
	Metrics http.Handler
	// Integrations' callbacks check their own signatures, so they are served to anyone.
	Integrations []notify.Integration

	// Ready answers /readyz and gRPC's health check. Its error is never shown.
	Ready func(context.Context) error
	// Checks answers RunChecks.
	Checks func(context.Context) []*v1.Check
	// Keys rotates the store's encryption key, and keeps any file that holds it.
	Keys interface {
		Rotate(ctx context.Context, by webhook.Caller, key webhook.Secret) (finished bool, err error)
		FinishRotation(ctx context.Context, by webhook.Caller) error
	}
	// ProbesOnly serves /metrics, /healthz and /readyz, and nothing else.
	ProbesOnly bool
	// Running ends at shutdown, when waits reply and streams end.
	Running context.Context
	// Now is the clock by which circuits and the overview are read. If nil, it is time.Now.
	Now func() time.Time
}

// server implements every service.
type server struct {
	Options
	tokens *tokenCache
	tracer trace.Tracer
	intake *budget.Budget

	rates    *rates
	refusals *refusals
	uses     uses
	// readings has when each was last put in the audit log.
	readings *lru.Cache[reading, time.Time]
}

// New returns the handler for the port, which gRPC needs served over HTTP/2, and the way in for the pages.
func New(options Options) (http.Handler, Local) {
	if options.Now == nil {
		options.Now = time.Now
	}
	readings, _ := lru.New[reading, time.Time](keptCounts) // which fails only for a size of zero
	s := &server{
		Options: options,
		intake:  budget.New(intakeStep),
		tokens:  newTokenCache(options.Engine.Tokens, options.OperatorToken, options.Log),
		rates:   newRates(), refusals: newRefusals(), readings: readings,
		tracer: otel.Tracer("github.com/hookgov/hookgov/internal/apiserver"),
	}
	if options.SignOnLasts != 0 {
		s.tokens.require()
	}
	mux := http.NewServeMux()
	for pattern, handler := range s.routes() {
		mux.Handle(pattern, handler)
	}
	return mux, Local{s}
}

// routes has the handlers by pattern, each behind its guard.
func (s *server) routes() map[string]http.Handler {
	routes := map[string]http.Handler{
		"/healthz": http.HandlerFunc(serveAlive),
		"/readyz":  http.HandlerFunc(s.serveReady),
		"/metrics": s.guard(metricsRule, s.Metrics),
	}
	if s.ProbesOnly {
		return routes
	}
	for _, integration := range s.Integrations {
		if integration.Callback != nil {
			routes["/callbacks/"+strings.ToLower(integration.Name)] = integration.Callback
		}
	}
	healthPath, health := s.grpcHealth()
	routes[healthPath] = health

	options := connect.WithHandlerOptions(
		strictCodecs(),
		connect.WithReadMaxBytes(maxRequestBytes),
		connect.WithCompressMinBytes(compressFromBytes),
		connect.WithInterceptors(errorTranslator{s.Log}, connect.UnaryInterceptorFunc(s.once), connect.UnaryInterceptorFunc(s.confining)),
	)
	var transcoded []*vanguard.Service
	service := func(path string, handler http.Handler) {
		routes[path], transcoded = s.guardService(s.meter(handler)), append(transcoded, vanguard.NewService(path, s.guardService(s.onceTranscoded(handler))))
	}
	service(rpc.NewAdminServiceHandler(s, options))
	service(rpc.NewCircuitServiceHandler(s, options))
	service(rpc.NewConfigServiceHandler(s, options))
	service(rpc.NewDeliveryServiceHandler(s, options))
	service(rpc.NewEndpointServiceHandler(s, options))
	service(rpc.NewIncidentServiceHandler(s, options))
	service(rpc.NewOverviewServiceHandler(s, options))

	routes["/v1/"] = s.guardREST(anyTokenRule, s.transcode(transcoded))
	routes["POST /v1/events"] = s.guardREST(procedures[rpc.DeliveryServiceSendProcedure], s.accepting(s.postEvent))
	routes["POST /v1/events/batch"] = s.guardREST(procedures[rpc.DeliveryServiceSendBatchProcedure], s.accepting(s.postBatch))
	routes["GET "+openAPIPath] = http.HandlerFunc(s.serveOpenAPI)

	reflector := grpcreflect.NewStaticReflector(
		rpc.AdminServiceName, rpc.CircuitServiceName, rpc.ConfigServiceName,
		rpc.DeliveryServiceName, rpc.EndpointServiceName, rpc.IncidentServiceName, rpc.OverviewServiceName, healthServiceName,
	)
	reflection := func(path string, handler http.Handler) { routes[path] = s.guardService(s.hangUpOnStop(handler)) }
	reflection(grpcreflect.NewHandlerV1(reflector, connect.WithReadMaxBytes(maxSmallRequestBytes)))
	reflection(grpcreflect.NewHandlerV1Alpha(reflector, connect.WithReadMaxBytes(maxSmallRequestBytes)))
	return routes
}

const openAPIPath = "/openapi.json"

var openAPI = sync.OnceValues(func() ([]byte, error) { return openapi.JSON(isDoneOnce) })

// serveOpenAPI needs no token: it is the same in every installation, and generators fetch it without one.
func (s *server) serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	document, err := openAPI()
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(document) // it fails only if the client has gone
}

// untilStop returns a context that also ends at shutdown.
func (s *server) untilStop(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(s.Running, cancel)
	context.AfterFunc(ctx, func() { forget() })
	return ctx, cancel
}

// hangUpOnStop ends a stream that is waiting for its client's next message,
// which would otherwise hold up the shutdown.
func (s *server) hangUpOnStop(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // its messages come as a person types
		defer context.AfterFunc(s.Running, func() { _ = r.Body.Close() })()
		next.ServeHTTP(w, r)
	})
}
