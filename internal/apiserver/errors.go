package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"connectrpc.com/connect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxMessageLength keeps a refusal that quotes its input within a gRPC trailer.
const maxMessageLength = 600

// usualWait is asked of a caller when nothing tells how long an overload will last.
const usualWait = 5 * time.Second

var (
	codes = map[webhook.Reason]connect.Code{
		webhook.Invalid:      connect.CodeInvalidArgument,
		webhook.NotFound:     connect.CodeNotFound,
		webhook.Conflict:     connect.CodeAlreadyExists,
		webhook.NotNow:       connect.CodeFailedPrecondition,
		webhook.Overloaded:   connect.CodeResourceExhausted,
		webhook.TooLarge:     connect.CodeResourceExhausted,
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
		message := rejection.Error()
		if batch, ok := errors.AsType[*batchError](err); ok {
			message = batch.Error()
		}
		coded := connect.NewError(codes[rejection.Reason], errors.New(webhook.Shorten(message, maxMessageLength)))
		if rejection.Reason == webhook.Overloaded {
			coded.Meta().Set("Retry-After", strconv.Itoa(int(cmp.Or(rejection.Wait, usualWait).Seconds())))
		}
		return coded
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
		return response, withRefusal(t.translate(ctx, request.Spec().Procedure, err), err)
	}
}

func (t errorTranslator) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) error {
		err := next(ctx, conn)
		return withRefusal(t.translate(ctx, conn.Spec().Procedure, err), err)
	}
}

func (errorTranslator) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}

// batchError is the rejection of one event of a batch.
type batchError struct {
	index     int
	rejection *webhook.Rejection
}

func inBatch(index int, err error) error {
	rejection, rejected := errors.AsType[*webhook.Rejection](err)
	if !rejected {
		return err
	}
	return &batchError{index, rejection}
}

func (e *batchError) Error() string {
	return webhook.Within(fmt.Sprintf("events[%d]", e.index), e.rejection).Error()
}

func (e *batchError) Unwrap() error { return e.rejection }

// withRefusal gives a translated rejection its facts as a detail, so that no client has to parse its message.
func withRefusal(translated, cause error) error {
	coded, isCoded := errors.AsType[*connect.Error](translated)
	rejection, rejected := errors.AsType[*webhook.Rejection](cause)
	if !isCoded || !rejected {
		return translated
	}
	refusal := &v1.Refusal{
		Field:   webhook.Shorten(rejection.Field, maxMessageLength),
		Message: webhook.Shorten(rejection.Message, maxMessageLength),
	}
	if batch, ok := errors.AsType[*batchError](cause); ok {
		refusal.EventIndex = new(int32(batch.index))
	} else if rejection.Field == "" {
		return translated
	}
	if detail, err := connect.NewErrorDetail(refusal); err == nil { // which fails only for text that is not UTF-8
		coded.AddDetail(detail)
	}
	return coded
}
