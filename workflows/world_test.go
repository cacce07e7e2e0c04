package workflows_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/relay"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/workers"
)

const endpoint = "billing"

var (
	start    = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	operator = webhook.Caller{Name: "oncall"}
)

// world runs one workflow on skipped time, with the real activities and store
// under the default policy. Only the receiver and the people are stand-ins.
type world struct {
	*testing.T
	*testsuite.TestWorkflowEnvironment
	engine *engine.Engine

	mutex sync.Mutex
	// answer is the receiver, given how many requests came before.
	answer   func(earlier int) webhook.Result
	requests []time.Duration
	told     []told
	// slackDown fails every post while it is true.
	slackDown bool
}

// told is a message or a page, and when it arrived.
type told struct {
	at   time.Duration
	text string
}

func newWorld(t *testing.T, adjust ...func(*webhook.Endpoint)) *world {
	quiet := slog.New(slog.DiscardHandler)
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(quiet))
	w := &world{T: t, TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), answer: always(200)}
	w.SetStartTime(start)
	w.SetTestTimeout(time.Minute)

	var err error
	w.engine, err = engine.Open(t.Context(), engine.Options{Path: filepath.Join(t.TempDir(), "store.db"), Key: "key", Now: w.Now})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.engine.Close()) })
	spec := webhook.Endpoint{Name: endpoint, URL: "https://billing.example.com/hooks", Secret: "a-signing-secret"}
	for _, change := range adjust {
		change(&spec)
	}
	spec, err = config.NormalizeEndpoint(spec)
	require.NoError(t, err)
	_, _, err = w.engine.Apply(t.Context(), webhook.Caller{Name: "test"}, policy.Document{Policy: policy.Default(), Endpoints: []webhook.Endpoint{spec}})
	require.NoError(t, err)

	chat := notify.Integration{Name: "Slack", Medium: notify.Chat, Notifier: flakyChat{&notify.Printer{Out: w}, w}}
	announcer := &escalation.Announcer{
		Integrations: []notify.Integration{chat, {Name: "PagerDuty", Medium: notify.Pager}}, Printer: &notify.Printer{Out: w}, Channels: w.engine,
	}
	telling := &relay.Relay{Engine: w.engine, Announcer: announcer, Metrics: telemetry.NewMetrics(quiet), Log: quiet}
	workers.Register(w, workers.Activities{
		Deliveries:  &activities.Deliveries{Engine: w.engine, Dispatcher: dispatch.New(w.engine, w, quiet)},
		Escalations: &activities.Escalations{Engine: w.engine, Relay: telling},
		Events:      &activities.Events{Engine: w.engine},
	})
	return w
}

func (w *world) elapsed() time.Duration { return w.Now().Sub(start) }

func status(code int) webhook.Result {
	return webhook.Result{Kind: policy.KindOfStatus(code), StatusCode: code}
}

func always(code int) func(int) webhook.Result {
	return func(int) webhook.Result { return status(code) }
}

// Send is the receiver.
func (w *world) Send(context.Context, sender.Request) webhook.Result {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.requests = append(w.requests, w.elapsed())
	return w.answer(len(w.requests) - 1)
}

// Write takes each printed message or page.
func (w *world) Write(text []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.told = append(w.told, told{w.elapsed(), string(text)})
	return len(text), nil
}

// toldAt returns when each message or page that holds the text arrived.
func (w *world) toldAt(text string) (times []time.Duration) {
	for _, message := range w.told {
		if strings.Contains(message.text, text) {
			times = append(times, message.at)
		}
	}
	return times
}

type flakyChat struct {
	*notify.Printer
	world *world
}

func (c flakyChat) Notify(_ context.Context, post notify.Notification) (notify.MessageRef, error) {
	c.world.mutex.Lock()
	down := c.world.slackDown
	c.world.mutex.Unlock()
	if down {
		return notify.MessageRef{}, errors.New("HTTP 500")
	}
	return c.Print("Slack", post)
}

// at does something at a time since the start.
func (w *world) at(when time.Duration, do func()) {
	w.RegisterDelayedCallback(func() {
		do()
		w.relay()
	}, when)
}

func (w *world) answerFrom(when time.Duration, code int) {
	w.at(when, func() { w.change(func() { w.answer = always(code) }) })
}

func (w *world) change(do func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	do()
}

// every does something at each interval, for as long as the workflow runs.
func (w *world) every(interval time.Duration, do func()) {
	w.at(interval, func() {
		do()
		w.every(interval, do)
	})
}

// relay is the starter's part in waking the workflow under test.
func (w *world) relay() {
	wakeups, err := w.engine.ClaimWakeups(w.Context())
	require.NoError(w, err)
	for _, wakeup := range wakeups {
		if wakeup.Workflow == engine.DeliveryWorkflow {
			w.SignalWorkflow(names.Ended, nil)
		} else {
			w.SignalWorkflow(names.Wake, nil)
		}
		require.NoError(w, w.engine.FinishWakeup(w.Context(), wakeup))
	}
}

func (w *world) accept(priority webhook.Priority) webhook.Run {
	receipts, err := w.engine.Accept(w.Context(), []webhook.Event{{Name: "invoice.paid", Payload: []byte(`{}`), Priority: priority}})
	require.NoError(w, err)
	return webhook.Run{ID: receipts[0].Deliveries[0].ID, Round: 1, Endpoint: endpoint, Event: "invoice.paid", Priority: priority}
}

func (w *world) claim() []engine.Claim {
	require.NoError(w, w.engine.Sweep(w.Context()))
	got, err := w.engine.Exchange(w.Context(), engine.Offer{Room: 100, Lowest: webhook.Low, Search: true}, new(tenancy.Turns))
	claims := got.Claims
	require.NoError(w, err)
	return claims
}

// deliverQueued stands in for the Delivery workflows while another is under test.
func (w *world) deliverQueued() {
	for claims := w.claim(); len(claims) > 0; claims = w.claim() {
		for _, claim := range claims {
			admission, err := w.engine.Admit(w.Context(), engine.Request{Run: claim.Run, Number: policy.MaxAttempts})
			ticket := admission.Ticket
			require.NoError(w, err)
			if ticket != nil {
				_, err = w.engine.Record(w.Context(), ticket, w.Send(w.Context(), sender.Request{}))
				require.NoError(w, err)
			}
		}
	}
}

// fail ends deliveries with a status, one attempt each.
func (w *world) fail(count, code int) {
	w.change(func() { w.answer = always(code) })
	for range count {
		w.accept(webhook.Low)
		w.deliverQueued()
	}
}

func (w *world) delivery(id webhook.DeliveryID) (webhook.Delivery, []webhook.Attempt) {
	delivery, attempts, err := w.engine.Delivery(w.Context(), operator, id)
	require.NoError(w, err)
	return delivery, attempts
}
