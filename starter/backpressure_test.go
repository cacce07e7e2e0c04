package starter

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestOnlyRoutineWritesWaitForABusyServer(t *testing.T) {
	start := func(priority webhook.Priority) proto.Message {
		return &workflowservice.StartWorkflowExecutionRequest{Priority: &commonpb.Priority{PriorityKey: int32(priority)}}
	}
	synctest.Test(t, func(t *testing.T) {
		intercept, answer := Backpressure(), make(chan struct{})
		call := func(request proto.Message, atServer func()) codes.Code {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return status.Code(intercept(ctx, "", request, nil, nil, func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error {
				atServer()
				return nil
			}))
		}
		for range maxWrites {
			go call(&workflowservice.RespondWorkflowTaskCompletedRequest{}, func() { <-answer })
		}
		synctest.Wait()

		atOnce := func() {}
		require.Equal(t, codes.DeadlineExceeded, call(start(webhook.High), atOnce))
		require.Equal(t, codes.OK, call(start(webhook.Critical), atOnce))
		require.Equal(t, codes.OK, call(&workflowservice.SignalWithStartWorkflowExecutionRequest{}, atOnce), "an alert")
		require.Equal(t, codes.OK, call(&workflowservice.RespondWorkflowTaskCompletedRequest{Identity: "1@host@hookgov-escalation"}, atOnce), "a tier")
		for range maxWrites - 1 {
			require.Equal(t, codes.OK, call(start(webhook.Critical), atOnce))
		}
		require.Equal(t, codes.DeadlineExceeded, call(start(webhook.Critical), atOnce), "a flood")
		close(answer)
		require.Equal(t, codes.OK, call(start(webhook.Low), atOnce))
	})
}
