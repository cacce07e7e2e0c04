package apiserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// replayedHeader marks the reply to a repeat.
	replayedHeader = "Idempotent-Replayed"

	firstReplyPoll   = 50 * time.Millisecond
	longestReplyPoll = 2 * time.Second
)

// needNoOnce are the calls, beside those that REST has under GET, that Engine.Once leaves alone.
var needNoOnce = []protoreflect.Name{
	// Each event has a key of its own, which lasts as long as the event.
	"Send", "SendBatch",
	// These change nothing.
	"DiffConfig", "ExportEndpoints", "WatchDelivery",
	// These work in many transactions, and a repeat does only what the first call has left undone.
	"Backfill", "ControlEndpoints", "Erase", "RotateKey", "FinishKeyRotation",
}

// isDoneOnce reports whether an Idempotency-Key keeps a call from being made twice.
func isDoneOnce(method protoreflect.MethodDescriptor) bool {
	route := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
	return route.GetGet() == "" && !slices.Contains(needNoOnce, method.Name())
}

// once answers the repeat of a call with the first one's reply.
func (s *server) once(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		key := request.Header().Get(webhook.IdempotencyHeader)
		method := request.Spec().Schema.(protoreflect.MethodDescriptor)
		if key == "" || !isDoneOnce(method) {
			return next(ctx, request)
		}
		if err := webhook.CheckLine(webhook.IdempotencyHeader, key, webhook.MaxIdempotencyKeyBytes); err != nil {
			return nil, err
		}
		asked, err := proto.MarshalOptions{Deterministic: true}.Marshal(request.Any().(proto.Message))
		if err != nil {
			return nil, err
		}
		// With the token in it, one caller's key never fetches another's reply.
		name := fmt.Sprintf("%q %q %q %q", callerOf(ctx).Name, bearerToken(request.Header()).Reveal(), method.FullName(), key)
		reply, repeat, err := s.awaitOnce(ctx, webhook.Secret(name), asked, func(ctx context.Context) ([]byte, error) {
			response, err := next(ctx, request)
			if err != nil {
				return nil, err
			}
			return proto.Marshal(response.Any().(proto.Message))
		})
		if err != nil {
			return nil, err
		}
		response := connect.NewResponse(dynamicpb.NewMessage(method.Output()))
		if repeat {
			response.Header().Set(replayedHeader, "true")
		}
		return response, proto.Unmarshal(reply, response.Msg)
	}
}

// awaitOnce is Engine.Once, but waits for a first call that is under way.
func (s *server) awaitOnce(
	ctx context.Context, name webhook.Secret, request []byte, call func(context.Context) ([]byte, error),
) (reply []byte, repeat bool, err error) {
	through := s.Engine
	if callerOf(ctx).Tenant == "" { // so that an action on an incident waits for no delivery
		through = through.Express()
	}
	for wait := firstReplyPoll; ; wait = min(2*wait, longestReplyPoll) {
		reply, repeat, err = through.Once(ctx, name, request, call)
		if !errors.Is(err, engine.ErrUnderWay) {
			return reply, repeat, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, false, ctx.Err()
		case <-s.Running.Done():
			return nil, false, connect.NewError(connect.CodeUnavailable, errStopping)
		}
	}
}
