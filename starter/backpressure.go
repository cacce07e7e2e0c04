package starter

import (
	"context"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/hookgov/hookgov/internal/webhook"
)

// maxWrites is enough to keep a server busy. More would only queue there, ahead of a critical start.
const maxWrites = 32

// Backpressure is for the client that the starter shares with the worker. Starts
// and finished workflow tasks wait in one line, so workflows begin no faster than
// Temporal lets them end. A critical start passes the line.
func Backpressure() grpc.UnaryClientInterceptor {
	underWay := make(chan struct{}, maxWrites)
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if waitsInLine(request) {
			select {
			case underWay <- struct{}{}:
				defer func() { <-underWay }()
			case <-ctx.Done():
				return status.FromContextError(ctx.Err()).Err()
			}
		}
		return invoke(ctx, method, request, reply, conn, options...)
	}
}

func waitsInLine(request any) bool {
	switch request := request.(type) {
	case *workflowservice.StartWorkflowExecutionRequest:
		return request.GetPriority().GetPriorityKey() != int32(webhook.Critical)
	case *workflowservice.RespondWorkflowTaskCompletedRequest:
		return true
	}
	return false
}
