//go:build integration && linux

package bench

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc"

	"github.com/hookgov/hookgov/signature"
	"github.com/hookgov/hookgov/test/rig"
)

const baselineQueue = "baselines"

// baselines runs the ceiling and the textbook against hookgov's own Temporal server.
type baselines struct {
	client client.Client
	url    string
	http   *http.Client
	// waiting has a channel for each running workflow, by its ID.
	waiting sync.Map
}

func (in *installation) baselines() (runner *baselines, stop func()) {
	runner = &baselines{url: in.receiver.URL, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}}
	var err error
	runner.client, err = client.Dial(client.Options{
		HostPort: in.TemporalAddress, Logger: temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		ConnectionOptions: client.ConnectionOptions{
			GrpcCompression: &client.GrpcCompressionNone{}, // as hookgov's own client has it
			DialOptions:     []grpc.DialOption{grpc.WithChainUnaryInterceptor(runner.noticeCompletions)},
		},
	})
	require.NoError(in.b, err)
	w := worker.New(runner.client, baselineQueue, worker.Options{
		DisableEagerActivities: true, MaxConcurrentWorkflowTaskPollers: 8, MaxConcurrentActivityTaskPollers: 8,
	})
	w.RegisterWorkflow(empty)
	w.RegisterWorkflow(textbook)
	w.RegisterActivity(check)
	w.RegisterActivity(runner.send)
	w.RegisterActivity(record)
	require.NoError(in.b, w.Start())
	return runner, func() {
		w.Stop()
		runner.client.Close()
	}
}

// noticeCompletions learns of each from the worker's own call. Asking the server
// would be a further request, and would lower the ceiling in hookgov's favour.
func (r *baselines) noticeCompletions(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	completed, _ := request.(*workflowservice.RespondWorkflowTaskCompletedRequest)
	for _, command := range completed.GetCommands() {
		var id string
		if result := command.GetCompleteWorkflowExecutionCommandAttributes().GetResult(); err == nil && result != nil &&
			converter.GetDefaultDataConverter().FromPayloads(result, &id) == nil {
			if done, waited := r.waiting.LoadAndDelete(id); waited {
				close(done.(chan struct{}))
			}
		}
	}
	return err
}

type baseline func(ctx workflow.Context) (string, error)

// run starts one and returns the time until it had finished.
func (r *baselines) run(ctx context.Context, shape baseline, eager bool) (time.Duration, error) {
	id, done, began := uuid.NewString(), make(chan struct{}), time.Now()
	r.waiting.Store(id, done)
	if _, err := r.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: baselineQueue, EnableEagerStart: eager}, shape); err != nil {
		return 0, err
	}
	select {
	case <-done:
		return time.Since(began), nil
	case <-time.After(rig.Patience):
		return 0, fmt.Errorf("workflow %s did not finish", id)
	}
}

func empty(ctx workflow.Context) (string, error) {
	return workflow.GetInfo(ctx).WorkflowExecution.ID, nil
}

func textbook(ctx workflow.Context) (string, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	deadline, cancelDeadline := workflow.WithCancel(ctx)
	workflow.NewTimer(deadline, time.Hour)
	defer cancelDeadline()
	for _, activity := range []string{"check", "send", "record"} {
		if err := workflow.ExecuteActivity(ctx, activity).Get(ctx, nil); err != nil {
			return "", err
		}
	}
	return empty(ctx)
}

// check and record touch no store, which is in the textbook's favour.
func check(context.Context) error  { return nil }
func record(context.Context) error { return nil }

func (r *baselines) send(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, strings.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set(signature.Header, signature.Sign([]byte(payload), rig.Secret))
	response, err := r.http.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
