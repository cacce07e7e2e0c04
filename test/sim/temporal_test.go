package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// standIn is Temporal's: it has the workflows that run, their signals and their timers, and gives their activities to the workers.
type standIn struct {
	*world
	running map[string]*run
	runs    int
	// terminated has the workflows whose latest run a person has.
	terminated map[string]*workflowpb.WorkflowExecutionInfo
	down       bool
	downSince  time.Time
	// stalled wait for Temporal or for a worker, and idle for the store to change.
	stalled, idle []*thread
}

func newStandIn(w *world) *standIn {
	return &standIn{world: w, running: map[string]*run{}, terminated: map[string]*workflowpb.WorkflowExecutionInfo{}}
}

// run is one of a workflow.
type run struct {
	*thread
	id, runID string
	// woken and ended are its signals that are yet to be read.
	woken, ended bool
	lost         bool
	// onEnd tells its parent.
	onEnd func()
}

// thread is one of a run's goroutines.
type thread struct {
	*standIn
	of   *run
	name string
	// word is nil unless it waits.
	word chan struct{}
}

// start reports whether the workflow was not running yet.
func (s *standIn) start(id string, workflow func(*run)) bool {
	if s.running[id] != nil {
		return false
	}
	s.runs++
	r := &run{id: id, runID: fmt.Sprint("run-", s.runs), onEnd: func() {}}
	s.running[id] = r
	delete(s.terminated, id)
	r.thread = s.branch(r, id, func(*thread) {
		workflow(r)
		if s.running[id] == r {
			delete(s.running, id)
		}
		r.onEnd()
	})
	return true
}

func (s *standIn) branch(of *run, name string, work func(*thread)) *thread {
	t := &thread{standIn: s, of: of, name: name}
	s.spawn(0, name, func() { work(t) })
	return t
}

func (s *standIn) runningIDs() []string { return slices.Sorted(maps.Keys(s.running)) }

func (s *standIn) lose(id string) {
	r := s.running[id]
	delete(s.running, id)
	r.lost = true
	r.rouse()
}

func (s *standIn) terminate(id string) {
	execution := &commonpb.WorkflowExecution{WorkflowId: id, RunId: s.running[id].runID}
	s.running[id].onEnd()
	s.lose(id)
	s.terminated[id] = &workflowpb.WorkflowExecutionInfo{
		Execution: execution, Status: enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED, CloseTime: timestamppb.Now(),
	}
	s.after(3*time.Second, "terminations", s.pollAll)
}

func rouseAll(waiting *[]*thread) {
	for _, t := range *waiting {
		t.rouse()
	}
	*waiting = nil
}

// rouse has it look again at what it waits for.
func (t *thread) rouse() {
	if word := t.word; word != nil {
		t.after(0, t.name, func() { t.release(word) })
	}
}

func (t *thread) release(word chan struct{}) {
	if t.word == word {
		t.word = nil
		close(word)
	}
}

// wait lasts until it is roused, or until a time unless that is zero. It ends the goroutine of a run that is no more.
func (t *thread) wait(until time.Time) {
	word := make(chan struct{})
	t.word = word
	if !until.IsZero() {
		t.at(until, t.name, func() { t.release(word) })
	}
	t.awaitWord(word)
	t.endIfGone()
}

func (t *thread) endIfGone() {
	select {
	case <-t.over:
		runtime.Goexit()
	default:
	}
	if t.of.lost {
		runtime.Goexit()
	}
}

// await reports whether the condition came true before the time, which is never if it is zero.
func (t *thread) await(until time.Time, condition func() bool) bool {
	for !condition() {
		if !until.IsZero() && !time.Now().Before(until) {
			return false
		}
		t.wait(until)
	}
	return true
}

func (t *thread) sleep(length time.Duration) {
	t.await(time.Now().Add(length), func() bool { return false })
}

type activityCall = func(ctx context.Context, on *process) error

var errTimedOut = errors.New("the activity timed out, through " + simulated)

// execute makes one attempt at an activity.
func (t *thread) execute(attempt int, call activityCall) error {
	t.endIfGone()
	for t.down || len(t.fitWorkers()) == 0 {
		t.stalled = append(t.stalled, t)
		t.wait(time.Time{})
	}
	on := pick(t.chance, t.fitWorkers())
	info := activity.Info{Attempt: int32(attempt)}
	info.WorkflowExecution.RunID = t.of.runID
	err := call(context.WithValue(t.activityContext, infoKey{}, info), on)
	if !t.driving { // one of the product's own timers has ended it
		t.pause(0, t.name)
	}
	t.endIfGone()
	if on.dead {
		t.sleep(activities.HeartbeatTimeout)
		return errTimedOut
	}
	if failure, typed := errors.AsType[*temporal.ApplicationError](err); !typed || failure.Type() == activities.OwnFault {
		t.expectNoError(t.name, err)
	}
	return err
}

// untilDone tries an activity again until it succeeds or is rejected.
func (t *thread) untilDone(longestWait time.Duration, call activityCall) error {
	wait := time.Second
	for attempt := 1; ; attempt++ {
		err := t.execute(attempt, call)
		if err == nil || isRejection(err) {
			return err
		}
		t.sleep(retryDelay(err, wait))
		wait = min(2*wait, longestWait)
	}
}

func retryDelay(err error, usual time.Duration) time.Duration {
	if failure, typed := errors.AsType[*temporal.ApplicationError](err); typed && failure.NextRetryDelay() != 0 {
		return failure.NextRetryDelay()
	}
	return usual
}

func isRejection(err error) bool {
	failure, typed := errors.AsType[*temporal.ApplicationError](err)
	return typed && failure.Type() == activities.Rejected
}

// temporalClient has the calls that package starter makes.
type temporalClient struct {
	client.Client
	process *process
}

func (c temporalClient) reach() error {
	if c.process.dead || c.process.temporal.down {
		return errFault
	}
	return nil
}

func (c temporalClient) ExecuteWorkflow(_ context.Context, options client.StartWorkflowOptions, _ any, args ...any) (client.WorkflowRun, error) {
	if err := c.reach(); err != nil {
		return nil, err
	}
	if !c.process.temporal.start(options.ID, workflowFor(args[0])) {
		return nil, serviceerror.NewWorkflowExecutionAlreadyStarted("it is running", "", "")
	}
	return nil, nil
}

func (c temporalClient) SignalWorkflow(_ context.Context, id, _, signal string, _ any) error {
	if err := c.reach(); err != nil {
		return err
	}
	r := c.process.temporal.running[id]
	if r == nil {
		return serviceerror.NewNotFound("it is not running")
	}
	r.woken = r.woken || signal == names.Wake
	r.ended = r.ended || signal == names.Ended
	r.rouse()
	return nil
}

func (c temporalClient) SignalWithStartWorkflow(
	ctx context.Context, id, signal string, _ any, _ client.StartWorkflowOptions, _ any, args ...any,
) (client.WorkflowRun, error) {
	if err := c.reach(); err != nil {
		return nil, err
	}
	c.process.temporal.start(id, workflowFor(args[0]))
	return nil, c.SignalWorkflow(ctx, id, "", signal, nil)
}

// workflowFor tells them apart by their inputs.
func workflowFor(input any) func(*run) {
	switch input := input.(type) {
	case webhook.Run:
		return deliveryOf(input)
	case webhook.RedeliveryID:
		return redeliveryOf(input)
	case webhook.IncidentID:
		return postMortemOf(input)
	}
	return escalationOf(input.(string))
}

func (c temporalClient) DescribeWorkflowExecution(_ context.Context, id, _ string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	return &workflowservice.DescribeWorkflowExecutionResponse{WorkflowExecutionInfo: c.process.temporal.terminated[id]}, c.reach()
}

func (c temporalClient) ListWorkflow(context.Context, *workflowservice.ListWorkflowExecutionsRequest) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	const listedFor = 5 * time.Minute
	terminated := c.process.temporal.terminated
	listing := &workflowservice.ListWorkflowExecutionsResponse{}
	for _, id := range slices.Sorted(maps.Keys(terminated)) {
		if time.Since(terminated[id].GetCloseTime().AsTime()) < listedFor {
			listing.Executions = append(listing.Executions, terminated[id])
		}
	}
	return listing, c.reach()
}

// newActivityContext borrows one from the SDK, so that the real activities can ask it for their attempt and their run.
func newActivityContext(t *testing.T) (borrowed context.Context) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(quiet))
	environment := suite.NewTestActivityEnvironment()
	environment.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{new(informer)}})
	environment.RegisterActivityWithOptions(func(ctx context.Context) error {
		borrowed = context.WithoutCancel(ctx)
		return nil
	}, activity.RegisterOptions{Name: "lend"})
	_, err := environment.ExecuteActivity("lend")
	require.NoError(t, err)
	return borrowed
}

type infoKey struct{}

type (
	informer struct {
		interceptor.WorkerInterceptorBase
	}
	informerInbound struct {
		interceptor.ActivityInboundInterceptorBase
	}
	informerOutbound struct {
		interceptor.ActivityOutboundInterceptorBase
	}
)

func (*informer) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &informerInbound{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

func (i *informerInbound) Init(outbound interceptor.ActivityOutboundInterceptor) error {
	return i.Next.Init(&informerOutbound{interceptor.ActivityOutboundInterceptorBase{Next: outbound}})
}

func (o *informerOutbound) GetInfo(ctx context.Context) activity.Info {
	if info, given := ctx.Value(infoKey{}).(activity.Info); given {
		return info
	}
	return o.Next.GetInfo(ctx)
}

func (*informerOutbound) RecordHeartbeat(context.Context, ...any)              {}
func (*informerOutbound) GetWorkerStopChannel(context.Context) <-chan struct{} { return nil }
