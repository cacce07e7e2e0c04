package sim

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/relay"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/promises"
	"github.com/hookgov/hookgov/workers"
	"github.com/hookgov/hookgov/workflows"
)

// One outage goes through all four workflows. A critical event spends its budget, which opens the circuit. A second waits behind
// that, and probes it. All three tiers page, the recovery has the first sent again, and its post-mortem is late.
const (
	secondEventAt = 3 * time.Minute
	outageEndsAt  = 20 * time.Minute
	storyEndsAt   = 3 * day
)

func outageScript() scenario {
	s := script(endpoint("own-1", &v1.Endpoint{AutoRedeliver: new(true)}),
		at(0, func(d *doing) {
			answers(http.StatusServiceUnavailable, outageEndsAt)(d)
			sends(critical)(d)
		}),
		at(secondEventAt, sends(high)),
	)
	s.policy.noJitter = true
	return s
}

func TestTheStandInKeepsToTheWorkflows(t *testing.T) {
	s := outageScript()
	var standIn outcome
	inWorld(t, s, func(w *world) {
		w.takeSteps()
		w.runUntil(w.began.Add(storyEndsAt))
		standIn = w.conclude()
	})
	want, got := runRealWorkflows(t, s.policy, standIn.began), happenings(standIn.record)

	require.Contains(t, want, "page cto")
	require.Len(t, want["request, answered 200"], 2)
	for what, times := range want {
		require.Len(t, got[what], len(times), what)
		for n, at := range times {
			assert.WithinDuration(t, at, got[what][n], 10*time.Second, what) // the real ones are started once a second
		}
	}
	assert.Len(t, got, len(want))
}

// happenings has when each kind of thing did. How often an alert is refreshed depends on moments.
func happenings(record promises.Record) map[string][]time.Time {
	times := map[string][]time.Time{}
	for _, r := range record.Requests {
		what := fmt.Sprint("request, answered ", r.Status)
		times[what] = append(times[what], r.From)
	}
	for _, m := range record.Messages {
		if m.Incident != 0 && m.Kind != string(notify.RefreshAlert) {
			times[m.Kind] = append(times[m.Kind], m.At)
		}
	}
	return times
}

// realWorld is the same outage with package workflows, in the SDK's test environment.
type realWorld struct {
	*testsuite.TestWorkflowEnvironment
	began  time.Time
	engine *engine.Engine
	mutex  sync.Mutex
	record promises.Record
}

func runRealWorkflows(t *testing.T, file policyFile, began time.Time) map[string][]time.Time {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(quiet))
	w := &realWorld{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), began: began}
	w.SetStartTime(began)
	w.SetTestTimeout(time.Minute)
	var err error
	w.engine, err = engine.Open(t.Context(), engine.Options{Path: filepath.Join(t.TempDir(), "store.db"), Key: "key", Now: w.Now})
	require.NoError(t, err)
	defer func() { require.NoError(t, w.engine.Close()) }()
	_, _, err = w.engine.Apply(t.Context(), webhook.Caller{Name: "test"}, file.load(t))
	require.NoError(t, err)

	announcer := &escalation.Announcer{Integrations: integrationsOf(w, true), Printer: &notify.Printer{Out: io.Discard}, Channels: w.engine}
	workers.Register(w, workers.Activities{
		Deliveries:  &activities.Deliveries{Engine: w.engine, Dispatcher: dispatch.New(w.engine, w, quiet)},
		Escalations: &activities.Escalations{Engine: w.engine, Relay: &relay.Relay{Engine: w.engine, Announcer: announcer, Metrics: metrics, Log: quiet}},
		Events:      &activities.Events{Engine: w.engine},
	})
	w.ExecuteWorkflow(w.process)
	require.NoError(t, w.GetWorkflowError())
	return happenings(w.record)
}

// process does what a process's loops would, as a workflow, since the environment runs others only as its children.
func (w *realWorld) process(ctx workflow.Context) error {
	running := map[string]workflow.ChildWorkflowFuture{}
	wake := func(id string, start func(workflow.Context) workflow.ChildWorkflowFuture) {
		if running[id] == nil || running[id].IsReady() {
			running[id] = start(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: id}))
		} else {
			running[id].SignalChildWorkflow(ctx, names.Wake, nil)
		}
	}
	for elapsed := time.Duration(0); elapsed < outageEndsAt+5*time.Minute; elapsed += time.Second {
		claims, wakeups, err := w.poll(elapsed)
		if err != nil {
			return err
		}
		for _, claim := range claims {
			wake(names.DeliveryID(claim.ID), func(ctx workflow.Context) workflow.ChildWorkflowFuture {
				return workflow.ExecuteChildWorkflow(ctx, workflows.Delivery, claim.Run)
			})
		}
		for _, wakeup := range slices.DeleteFunc(wakeups, func(w engine.Wakeup) bool { return w.Workflow != engine.EscalationWorkflow }) {
			wake(names.EscalationID(wakeup.Subject), func(ctx workflow.Context) workflow.ChildWorkflowFuture {
				return workflow.ExecuteChildWorkflow(ctx, workflows.Escalation, wakeup.Subject)
			})
		}
		if err := workflow.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	return w.awaitReminders(ctx)
}

// awaitReminders starts an escalation just after each, to send it.
func (w *realWorld) awaitReminders(ctx workflow.Context) error {
	for _, reminder := range []time.Duration{day, 2 * day} {
		if err := workflow.Sleep(ctx, w.began.Add(reminder+35*time.Second).Sub(workflow.Now(ctx))); err != nil {
			return err
		}
		if err := workflow.ExecuteChildWorkflow(ctx, workflows.Escalation, "own-1").Get(ctx, nil); err != nil {
			return err
		}
	}
	// The environment runs until every workflow has ended.
	if err := w.engine.SubmitPostMortem(background, 1, webhook.Caller{Name: "test"}, "https://wiki.example.com/post-mortem"); err != nil {
		return err
	}
	return workflow.SignalExternalWorkflow(ctx, names.PostMortemID(1), "", names.Wake, nil).Get(ctx, nil)
}

func (w *realWorld) poll(elapsed time.Duration) ([]engine.Claim, []engine.Wakeup, error) {
	if priority, sends := map[time.Duration]webhook.Priority{0: webhook.Critical, secondEventAt: webhook.High}[elapsed]; sends {
		if _, err := w.engine.Accept(background, []webhook.Event{{Name: eventNames[0], Payload: []byte("{}"), Priority: priority}}); err != nil {
			return nil, nil, err
		}
	}
	if err := w.engine.Sweep(background); err != nil {
		return nil, nil, err
	}
	offer := engine.Offer{Route: delivery.ViaWorkflow, Room: 10, Lowest: webhook.Low, Search: true}
	got, err := w.engine.Exchange(background, offer, new(tenancy.Turns))
	if err != nil {
		return nil, nil, err
	}
	wakeups, err := w.engine.ClaimWakeups(background)
	for _, wakeup := range wakeups {
		if err := w.engine.FinishWakeup(background, wakeup); err != nil {
			return nil, nil, err
		}
	}
	return got.Claims, wakeups, err
}

func (w *realWorld) Send(_ context.Context, request sender.Request) webhook.Result {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	given := answer{status: http.StatusOK}
	if w.Now().Sub(w.began) < outageEndsAt {
		given.status = http.StatusServiceUnavailable
	}
	w.record.Requests = append(w.record.Requests, promises.Request{Span: promises.Span{From: w.Now()}, Status: given.status})
	return resultOf(given, request)
}

func (w *realWorld) Notify(_ context.Context, n notify.Notification) (notify.MessageRef, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.record.Messages = append(w.record.Messages, messageOf(n, w.Now()))
	return notify.MessageRef{Channel: n.To.Channel, Timestamp: n.Key}, nil
}
