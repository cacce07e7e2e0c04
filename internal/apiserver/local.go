package apiserver

import (
	"context"
	"errors"
	"path"
	"reflect"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Local is the API for the pages of this process, so that they have no rule of their own.
type Local struct{ server *server }

// As returns a connection for the generated gRPC clients. Its calls pass the same rules and run the
// same code as any other, and their refusals come back as a *webhook.Rejection.
func (l Local) As(caller webhook.Caller) grpc.ClientConnInterface { return localConn{l.server, caller} }

// Branding needs no caller, since it is shown before anyone has signed in.
func (l Local) Branding(ctx context.Context) (policy.Branding, error) {
	live, err := l.server.Engine.Policy(ctx)
	return live.Branding, err
}

// May reports whether a caller's role and tenant allow a call, named by its full path.
func May(caller webhook.Caller, procedure string) bool { return checkCall(caller, procedure) == nil }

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

func (c localConn) Invoke(ctx context.Context, procedure string, request, response any, _ ...grpc.CallOption) error {
	if err := checkCall(c.caller, procedure); err != nil {
		return err
	}
	if _, err := proto.Marshal(request.(proto.Message)); err != nil { // the handlers count on what the wire refuses
		return webhook.Reject(webhook.Invalid, "", "some of the text is not valid UTF-8; type it again")
	}
	ctx = context.WithValue(ctx, callerKey{}, admitted{caller: c.caller, fromPage: true})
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
