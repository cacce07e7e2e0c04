package apiserver

import (
	"context"
	"errors"
	"path"
	"reflect"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Local is the API for the pages of this process, so that they have no rule of their own.
type Local struct{ server *server }

// As returns a connection for the generated gRPC clients. Its calls pass the same rules and run the
// same code as any other, and their refusals come back as a *webhook.Rejection.
func (l Local) As(caller webhook.Caller) grpc.ClientConnInterface { return localConn{l.server, caller} }

// Setting is whose pages they are, and where those may stand. It needs no caller, since it applies before anyone has signed in.
func (l Local) Setting(ctx context.Context) (policy.Branding, policy.Portal, error) {
	live, err := l.server.Engine.Policy(ctx)
	return live.Branding, live.Portal, err
}

// May reports whether a caller's role and tenant allow a call, named by its full path. A portal's token is for the API alone.
func May(caller webhook.Caller, procedure string) bool {
	return caller.Role != webhook.Portal && checkCall(caller, procedure) == nil
}

// MayReadTemporal reports whether a caller may see its workflows, which quote every tenant's events and answers.
func MayReadTemporal(caller webhook.Caller) bool {
	return May(caller, rpc.IncidentServiceListIncidentsProcedure) && !caller.NoPayloads
}

// Allows is May, for the thing that a request is about.
func (l Local) Allows(ctx context.Context, caller webhook.Caller, procedure string, request proto.Message) error {
	_, err := localConn{l.server, caller}.admit(ctx, procedure, request)
	return err
}

func checkCall(caller webhook.Caller, procedure string) error {
	if rule, listed := procedures[procedure]; listed {
		return rule.check(caller, "this")
	}
	return errNoProcedure
}

type localConn struct {
	server *server
	caller webhook.Caller
}

func (c localConn) admit(ctx context.Context, procedure string, request proto.Message) (context.Context, error) {
	if err := checkCall(c.caller, procedure); err != nil {
		return ctx, err
	}
	if _, err := proto.Marshal(request); err != nil { // the handlers count on what the wire refuses
		return ctx, webhook.Reject(webhook.Invalid, "", "some of the text is not valid UTF-8; type it again")
	}
	ctx = context.WithValue(ctx, callerKey{}, admitted{caller: c.caller, fromPage: true})
	return c.server.confine(ctx, procedures[procedure], request)
}

func (c localConn) Invoke(ctx context.Context, procedure string, request, response any, _ ...grpc.CallOption) error {
	ctx, err := c.admit(ctx, procedure, request.(proto.Message))
	if err != nil {
		return err
	}
	results := reflect.ValueOf(c.server).MethodByName(path.Base(procedure)).Call([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(request)})
	if err, failed := reflect.TypeAssert[error](results[1]); failed {
		return err
	}
	proto.Merge(response.(proto.Message), results[0].Interface().(proto.Message))
	return nil
}

func (localConn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.ErrUnsupported
}
