package apiserver

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"connectrpc.com/connect"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxMessageLength keeps a refusal that quotes its input within a gRPC trailer.
const maxMessageLength = 600

var (
	codes = map[webhook.Reason]connect.Code{
		webhook.Invalid:      connect.CodeInvalidArgument,
		webhook.NotFound:     connect.CodeNotFound,
		webhook.Conflict:     connect.CodeAlreadyExists,
		webhook.NotNow:       connect.CodeFailedPrecondition,
		webhook.Overloaded:   connect.CodeResourceExhausted,
		webhook.NotPermitted: connect.CodePermissionDenied,
	}

	errFault    = errors.New("hookgov could not complete the call, through no fault of the request; try again, and see the server's log")
	errStopping = errors.New("the server is shutting down; call again")
)

// errorTranslator gives each error its code, and keeps our own faults' details
// for the log.
type errorTranslator struct{ log *slog.Logger }

func (t errorTranslator) translate(ctx context.Context, procedure string, err error) error {
	if err == nil {
		return nil
	}
	if rejection, ok := errors.AsType[*webhook.Rejection](err); ok {
		return connect.NewError(codes[rejection.Reason], errors.New(webhook.Shorten(rejection.Error(), maxMessageLength)))
	}
	if coded, ok := errors.AsType[*connect.Error](err); ok {
		// A copy, since an error's metadata is mutable and some of ours are shared.
		return connect.NewError(coded.Code(), coded.Unwrap())
	}
	if ctx.Err() != nil {
		code := connect.CodeCanceled
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			code = connect.CodeDeadlineExceeded
		}
		return connect.NewError(code, ctx.Err())
	}
	t.log.ErrorContext(ctx, "a call failed", "procedure", procedure, "error", err)
	if errors.Is(err, engine.ErrDiskFull) {
		return connect.NewError(connect.CodeUnavailable, engine.ErrDiskFull)
	}
	return connect.NewError(connect.CodeUnavailable, errFault)
}

func (t errorTranslator) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		response, err := next(ctx, request)
		return response, t.translate(ctx, request.Spec().Procedure, err)
	}
}

func (t errorTranslator) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) error {
		return t.translate(ctx, conn.Spec().Procedure, next(ctx, conn))
	}
}

func (errorTranslator) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}

// within places a rejection's field inside another, such as "events[3]".
func within(parent string, err error) error {
	rejection, ok := errors.AsType[*webhook.Rejection](err)
	if !ok {
		return err
	}
	return webhook.Reject(rejection.Reason, strings.TrimSuffix(parent+"."+rejection.Field, "."), "%s", rejection.Message)
}
