package workflows_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// redeliverRefused asks again for deliveries that were refused, which leaves the circuit closed.
func (w *world) redeliverRefused(count int) webhook.RedeliveryID {
	w.fail(count, 422)
	w.answer, w.requests = always(200), nil
	begun, err := w.engine.Redeliver(w.Context(), operator, webhook.Filter{}, false)
	require.NoError(w, err)
	return begun.ID
}

func TestARedeliveryRunsEachDeliveryAsAChildWithinItsWindow(t *testing.T) {
	w := newWorld(t)
	id := w.redeliverRefused(55)
	children, mostUnderWay := map[string]bool{}, 0
	w.SetOnChildWorkflowStartedListener(func(info *workflow.Info, _ workflow.Context, _ converter.EncodedValues) {
		children[info.WorkflowExecution.ID] = true
		progress, err := w.engine.Redelivery(t.Context(), operator, id)
		assert.NoError(t, err)
		mostUnderWay = max(mostUnderWay, progress.UnderWay())
	})
	w.ExecuteWorkflow(names.Redelivery, id)

	var result webhook.Redelivery
	require.NoError(t, w.GetWorkflowResult(&result))
	assert.Equal(t, 55, result.Delivered)
	assert.Len(t, w.requests, 55)
	assert.Equal(t, activities.RedeliveryWindow, mostUnderWay)
	delivered, err := w.engine.Deliveries(t.Context(), webhook.Filter{Status: webhook.Delivered}, "", 100)
	require.NoError(t, err)
	for _, delivery := range delivered {
		assert.True(t, children[names.DeliveryID(delivery.ID)], "the ID stays the same")
		assert.Equal(t, 2, delivery.Round)
	}
}

func TestALongRedeliveryContinuesAsNewAndKeepsItsPlace(t *testing.T) {
	w := newWorld(t)
	id := w.redeliverRefused(30)
	w.SetOnChildWorkflowStartedListener(func(*workflow.Info, workflow.Context, converter.EncodedValues) { w.SetCurrentHistoryLength(1000) })
	w.ExecuteWorkflow(names.Redelivery, id)

	require.True(t, workflow.IsContinueAsNewError(w.GetWorkflowError()), "%v", w.GetWorkflowError())
	progress, err := w.engine.Redelivery(t.Context(), operator, id)
	require.NoError(t, err)
	assert.Equal(t, activities.RedeliveryWindow, progress.Started)
	assert.Equal(t, webhook.RedeliveryRunning, progress.State)
}

func TestACanceledRedeliveryTakesNoMore(t *testing.T) {
	w := newWorld(t)
	id := w.redeliverRefused(30)
	_, err := w.engine.Pause(t.Context(), operator, endpoint, "")
	require.NoError(t, err)
	w.at(time.Minute, w.CancelWorkflow)
	w.at(2*time.Minute, func() {
		_, err := w.engine.Resume(t.Context(), operator, endpoint)
		assert.NoError(t, err)
	})
	w.ExecuteWorkflow(names.Redelivery, id)

	assert.True(t, temporal.IsCanceledError(w.GetWorkflowError()), "%v", w.GetWorkflowError())
	progress, err := w.engine.Redelivery(t.Context(), operator, id)
	require.NoError(t, err)
	assert.Equal(t, webhook.RedeliveryCanceled, progress.State)
	assert.Zero(t, progress.Started, "those that the pause held are withdrawn")
}

func TestAPostMortemRemindsAt24HoursAndIsOverdueAt48(t *testing.T) {
	w := newWorld(t)
	w.answer = always(401)
	w.accept(webhook.Critical)
	w.deliverQueued()
	submit := func(when time.Duration, link string) {
		w.at(when, func() { w.SignalWorkflow(names.Submit, map[string]string{"link": link, "by": "oncall"}) })
	}
	submit(50*time.Hour, "soon")
	submit(60*time.Hour, "https://docs.example.com/1")
	w.ExecuteWorkflow(names.PostMortem, webhook.IncidentID(1))

	var link string
	require.NoError(t, w.GetWorkflowResult(&link))
	assert.Equal(t, "https://docs.example.com/1", link)
	timeline, err := w.engine.Timeline(t.Context(), 1)
	require.NoError(t, err)
	require.Len(t, timeline, 6)
	for i, want := range []struct {
		at   time.Duration
		text string
	}{{0, "needs a post-mortem"}, {24 * time.Hour, "Reminder"}, {48 * time.Hour, "is overdue"}, {50 * time.Hour, "was refused: link"}, {60 * time.Hour, "Submitted"}} {
		assert.Equal(t, start.Add(want.at), timeline[i+1].At)
		assert.Contains(t, timeline[i+1].Text, want.text)
	}
}

func TestSendKeepsThePayloadsText(t *testing.T) {
	const payload = `{"z":1,"id":9007199254740993,"x":1.0,"s":"\u00e9"}`
	asText, err := json.Marshal(payload)
	require.NoError(t, err)
	for _, given := range []string{payload, string(asText)} {
		w := newWorld(t)
		w.ExecuteWorkflow(names.Send, json.RawMessage(`{"event": "invoice.paid", "priority": "High", "payload": `+given+`}`))

		var receipt engine.Receipt
		require.NoError(t, w.GetWorkflowResult(&receipt))
		require.Len(t, receipt.Deliveries, 1)
		stored, err := w.engine.Payload(t.Context(), operator, receipt.Deliveries[0].ID)
		require.NoError(t, err)
		assert.Equal(t, payload, string(stored))
	}
}

func TestSendRefusesBadInputWithoutRetrying(t *testing.T) {
	for input, want := range map[string]string{
		`{"event": "a"}`: "payload: is missing",
		`{"event": "a", "payload": {}, "priority": "urgent"}`: "is not a priority",
		`{"event": "a", "payload": {}, "endpoint": "none"}`:   "there is no endpoint",
		`{"evnt": "a"}`: "unknown field",
	} {
		w := newWorld(t)
		w.ExecuteWorkflow(names.Send, json.RawMessage(input))

		assert.ErrorContains(t, w.GetWorkflowError(), want)
		assert.Zero(t, w.elapsed())
	}
}

func TestPruneDeletesWhatIsPastTheRetention(t *testing.T) {
	w := newWorld(t)
	w.fail(3, 200)
	w.SetStartTime(start.Add(31 * webhook.Day))
	w.fail(1, 200)
	w.ExecuteWorkflow(names.Prune)

	var pruned int
	require.NoError(t, w.GetWorkflowResult(&pruned))
	assert.Equal(t, 3, pruned)
}
