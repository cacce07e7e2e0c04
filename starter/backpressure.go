package starter

import (
	"context"
	"strings"

	"go.temporal.io/api/workflowservice/v1"
	"golang.org/x/time/rate"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxWrites is enough to keep a server busy. More would only queue there, ahead of a critical start.
const maxWrites = 32

// criticalPasses is how many critical starts a second pass the line. A flood of them
// would otherwise fill Temporal with workflows that hold up every other tenant's.
const criticalPasses = 20

// Backpressure is for the client that the starter shares with the worker. Starts
// and finished workflow tasks wait in one line, so workflows begin no faster than
// Temporal lets them end. An escalation passes the line, and so do a few critical starts.
func Backpressure() grpc.UnaryClientInterceptor {
	underWay, passes := make(chan struct{}, maxWrites), rate.NewLimiter(criticalPasses, maxWrites)
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		if waitsInLine(request, passes) {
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

func waitsInLine(request any, passes *rate.Limiter) bool {
	switch request := request.(type) {
	case *workflowservice.StartWorkflowExecutionRequest:
		return request.GetPriority().GetPriorityKey() != int32(webhook.Critical) || !passes.Allow()
	case *workflowservice.RespondWorkflowTaskCompletedRequest:
		return !strings.HasSuffix(request.GetIdentity(), names.EscalationQueue)
	}
	return false
}
