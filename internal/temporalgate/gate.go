// Package temporalgate decides who may do what at the embedded Temporal's port and in its UI. Once there
// are tokens, those take hookgov's own, under the same roles and tenants as the API.
package temporalgate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"connectrpc.com/connect"
	commonpb "go.temporal.io/api/common/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/embedded"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Gate is safe for concurrent use.
type Gate struct {
	API    apiserver.Local
	Engine *engine.Engine
	Links  links.Links

	// passes has the reader of each request that the UI is serving, by the Authorization header that stands for them.
	passes sync.Map
}

// UI serves Temporal's UI as whoever has signed in to the web app.
func (g *Gate) UI(routes http.Handler) func(http.ResponseWriter, *http.Request, webhook.Caller) {
	routes = http.StripPrefix(links.TemporalPath, routes)
	return func(w http.ResponseWriter, r *http.Request, reader webhook.Caller) {
		if r.URL.Path == links.TemporalPath {
			w.Header().Set("Location", path.Base(links.TemporalPath)+"/") // relative, since a proxy may have the service under a path
			w.WriteHeader(http.StatusTemporaryRedirect)
			return
		}
		if number, isIncident := strings.CutPrefix(r.URL.Path, links.PresentPath); isIncident {
			g.leadToRun(w, r, number)
			return
		}
		pass := "Pass " + rand.Text()
		g.passes.Store(pass, reader)
		defer g.passes.Delete(pass)
		r = r.Clone(r.Context())
		r.Header.Del("Cookie")
		r.Header.Set("Authorization", pass)
		routes.ServeHTTP(w, r)
	}
}

// Guard implements embedded.Guard.
func (g *Gate) Guard(ctx context.Context, call embedded.Call, pass func() error) error {
	return asStatus(g.admit(ctx, call, pass))
}

func (g *Gate) admit(ctx context.Context, call embedded.Call, pass func() error) error {
	if call.Method == "Check" { // gRPC's health check, which needs no token at the API either
		return pass()
	}
	caller, secured, err := g.identify(ctx)
	switch {
	case err != nil:
		return err
	case pausesOurs(call.Request):
		return errPause
	case !secured, slices.Contains(handshake, call.Method):
		return pass()
	case apiserver.MayReadTemporal(caller) && call.ReadOnly:
		return g.read(ctx, caller, call, pass)
	case apiserver.May(caller, v1.ConfigService_ApplyConfig_FullMethodName):
		return g.operate(ctx, caller, call, pass)
	case apiserver.MayReadTemporal(caller) && caller.Role == webhook.Responder && isAction(call.Request):
		return g.respond(ctx, caller, call, pass)
	case g.inOwnNamespace(caller, call):
		return pass()
	case apiserver.May(caller, v1.DeliveryService_Send_FullMethodName):
		return sendOnly(caller, call, pass)
	}
	return notFor(caller, call)
}

// handshake are the calls that a client makes as it connects.
var handshake = []string{"GetSystemInfo", "GetClusterInfo", "DescribeNamespace"}

func notFor(caller webhook.Caller, call embedded.Call) error {
	needed := "an operator's"
	if call.ReadOnly {
		needed = "a viewer's"
	}
	if call.ReadOnly && caller.NoPayloads {
		return webhook.Reject(webhook.NotPermitted, "", "%s may not read payloads or answers, which workflows quote; use hookgov's own pages", caller.Name)
	}
	return webhook.Reject(webhook.NotPermitted, "", "the token %q may not call %s; that needs %s that is bound to no tenant", caller.Name, call.Method, needed)
}

// identify reports secured as false while there are no tokens.
func (g *Gate) identify(ctx context.Context) (caller webhook.Caller, secured bool, err error) {
	given, _ := metadata.FromIncomingContext(ctx)
	authorization := strings.Join(given.Get("authorization"), "")
	if reader, signedIn := g.passes.Load(authorization); signedIn {
		_, secured, _ = g.API.Authenticate(ctx, "", "") // which can only fail, if they are required
		return reader.(webhook.Caller), secured, nil
	}
	var from string
	if client, known := peer.FromContext(ctx); known {
		from = webhook.HostOf(client.Addr.String())
	}
	caller, secured, err = g.API.Authenticate(ctx, authorization, from)
	if !secured && webhook.WasForwarded(given) {
		return caller, false, webhook.ErrForwarded
	}
	return caller, secured, err
}

// workersCalls begin the names of those that a worker makes by the thousand.
var workersCalls = []string{"Poll", "Respond", "Record", "ResetSticky", "Shutdown"}

func isWorkersCall(call embedded.Call) bool {
	return slices.ContainsFunc(workersCalls, func(prefix string) bool { return strings.HasPrefix(call.Method, prefix) })
}

// operate passes on a call that changes something, but only in its caller's own name.
func (g *Gate) operate(ctx context.Context, caller webhook.Caller, call embedded.Call, pass func() error) error {
	if isWorkersCall(call) || startsSend(call.Request) {
		return pass()
	}
	if err := sign(call.Request, caller); err != nil {
		return err
	}
	request := call.Request.ProtoReflect()
	if identity := request.Descriptor().Fields().ByName("identity"); identity != nil {
		request.Set(identity, protoreflect.ValueOfString(caller.Name))
	}
	// First, so that nothing goes unrecorded.
	if err := g.Engine.Express().NoteTemporalCall(ctx, caller, call.Method, workflowOf(call.Request)); err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return pass()
}

// workflowOf is the ID of the one that a request is about, or empty.
func workflowOf(request proto.Message) string {
	switch about := request.(type) {
	case interface {
		GetWorkflowExecution() *commonpb.WorkflowExecution
	}:
		return about.GetWorkflowExecution().GetWorkflowId()
	case interface{ GetWorkflowId() string }:
		return about.GetWorkflowId()
	}
	return ""
}

// asStatus leaves Temporal's own errors as they are.
func asStatus(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	if coded, isCoded := errors.AsType[*connect.Error](err); isCoded {
		return status.Error(codes.Code(coded.Code()), coded.Message())
	}
	switch {
	case webhook.Rejected(err, webhook.NotPermitted):
		return status.Error(codes.PermissionDenied, err.Error())
	case webhook.Rejected(err, webhook.Invalid), webhook.Rejected(err, webhook.NotFound):
		return status.Error(codes.InvalidArgument, err.Error())
	}
	return status.Error(codes.Unavailable, "hookgov cannot use its store, and so cannot admit this call; try again")
}
