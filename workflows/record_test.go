//go:build record

package workflows_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"

	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/test/rig"
)

var into = flag.String("into", "", "the new folder under testdata/ to record into")

// recorder saves the histories of a real service's workflows.
type recorder struct {
	*testing.T
	*rig.Service
	temporal client.Client
}

// TestRecord adds a set of histories for the replay test:
//
//	go test -tags record -run TestRecord ./workflows -into 3
func TestRecord(t *testing.T) {
	require.NoError(t, os.Mkdir(filepath.Join("testdata", *into), 0o755), "-into must name a new folder")
	healthy, flaky, dead := rig.NewReceiver(t), rig.NewReceiver(t), rig.NewReceiver(t)
	service := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + healthy.Endpoint("healthy") + flaky.Endpoint("flaky") + dead.Endpoint("dead") + `
retry: {schedule: [200ms, 1h]}
priorities: {critical: {deadline: 2s}}
circuit: {recovery_timeout: 2s}
escalation: {tier2_after: 3s, tier3_after: 6s, resolve_after: 3s, postmortem_within: 6s}
`})
	r := recorder{t, service, service.Temporal()}
	r.deliveries(flaky)
	r.incident(dead)

	send, err := r.temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: "send", TaskQueue: names.TaskQueue},
		names.Send, json.RawMessage(`{"event": "a", "payload": {}, "endpoint": "healthy"}`))
	require.NoError(t, err)
	require.NoError(t, send.Get(t.Context(), nil))
	r.save("send", "send")
	prune, err := r.temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: "prune", TaskQueue: names.TaskQueue}, names.Prune)
	require.NoError(t, err)
	require.NoError(t, prune.Get(t.Context(), nil))
	r.save("prune", "prune")
}

func (r recorder) deliveries(flaky *rig.Receiver) {
	id := r.Send(r.T, "healthy", rig.Normal)
	r.AwaitStatus(r.T, id, rig.Delivered)
	r.save("delivery-at-once", names.DeliveryPrefix+id)

	flaky.Answer(http.StatusInternalServerError)
	id = r.Send(r.T, "flaky", rig.Normal)
	r.AwaitStatus(r.T, id, rig.Failed)
	r.save("delivery-failed", names.DeliveryPrefix+id)

	id = r.Send(r.T, "flaky", rig.High)
	rig.Await(r.T, "two attempts", func() bool { return len(flaky.RequestsFor(id)) == 2 })
	r.save("delivery-in-backoff", names.DeliveryPrefix+id)
	r.CLI("delivery", "cancel", id)
	r.save("delivery-ended-in-backoff", names.DeliveryPrefix+id)

	flaky.Handle(func(http.ResponseWriter, *http.Request) {
		flaky.Answer(http.StatusOK)
		time.Sleep(9 * time.Second) // long enough for the workflow task to heartbeat
	})
	id = r.Send(r.T, "flaky", rig.Normal)
	r.AwaitStatus(r.T, id, rig.Delivered)
	r.save("delivery-slow", names.DeliveryPrefix+id)
}

func (r recorder) incident(dead *rig.Receiver) {
	const escalation, postMortem = "escalation/dead", "postmortem/2"
	shows := func(text string) {
		rig.Await(r.T, text, func() bool { return strings.Contains(r.Try("incident", "show", "2").Stdout, text) })
	}
	dead.Answer(http.StatusInternalServerError)
	for range 5 {
		r.AwaitStatus(r.T, r.Send(r.T, "dead", rig.Low), rig.Failed)
	}
	r.save("escalation-tier-1", escalation)
	held, canceled := r.Send(r.T, "dead", rig.Critical), r.Send(r.T, "dead", rig.Low)
	shows("Tier 3 started")
	rig.Await(r.T, "both to probe", func() bool { return len(dead.RequestsFor(canceled)) > 0 })
	r.save("delivery-held", names.DeliveryPrefix+held)
	require.NoError(r, r.temporal.CancelWorkflow(r.Context(), names.DeliveryPrefix+canceled, ""))
	r.save("delivery-canceled", names.DeliveryPrefix+canceled)

	require.NoError(r, r.temporal.SignalWorkflow(r.Context(), escalation, "", "acknowledge", map[string]string{"by": "on-call"}))
	update, err := r.temporal.UpdateWorkflow(r.Context(), client.UpdateWorkflowOptions{
		WorkflowID: escalation, UpdateName: "redeliver", WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	require.NoError(r, err)
	require.NoError(r, update.Get(r.Context(), nil))
	r.save("escalation-tier-3-with-actions", escalation)
	r.save("redelivery-waiting", "redelivery/1")

	first := r.temporal.GetWorkflow(r.Context(), escalation, "").GetRunID()
	require.NoError(r, r.temporal.CancelWorkflow(r.Context(), escalation, ""))
	shows("workflow was canceled")
	r.saveRun("escalation-handed-over", escalation, first)

	dead.Answer(http.StatusOK)
	shows("Resolved by itself")
	r.save("escalation-resolved", escalation)
	r.save("delivery-after-probes", names.DeliveryPrefix+held)
	r.save("redelivery-done", "redelivery/1")
	shows("is overdue")
	r.save("postmortem-overdue", postMortem)
	require.NoError(r, r.temporal.SignalWorkflow(r.Context(), postMortem, "", names.Submit, map[string]string{"link": "soon"}))
	_, err = r.temporal.UpdateWorkflow(r.Context(), client.UpdateWorkflowOptions{
		WorkflowID: postMortem, UpdateName: names.Submit, Args: []any{map[string]string{"link": "https://docs.example.com/2"}}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	require.NoError(r, err)
	r.save("postmortem-submitted", postMortem)

	dead.Answer(http.StatusUnprocessableEntity)
	r.AwaitStatus(r.T, r.Send(r.T, "dead", rig.Low), rig.Failed)
	rig.Await(r.T, "incident 3 to resolve", func() bool { return strings.Contains(r.Try("incident", "show", "3").Stdout, "Resolved by itself") })
	r.save("escalation-stays-for-failed", escalation)
	staying := r.temporal.GetWorkflow(r.Context(), escalation, "").GetRunID()
	r.AwaitStatus(r.T, r.Send(r.T, "dead", rig.Low), rig.Failed)
	r.saveRun("escalation-superseded", escalation, staying)
}

func (r recorder) save(name, workflowID string) { r.saveRun(name, workflowID, "") }

func (r recorder) saveRun(name, workflowID, runID string) {
	time.Sleep(time.Second) // for the workflow to take in what has just happened
	var history historypb.History
	for events := r.temporal.GetWorkflowHistory(r.Context(), workflowID, runID, false, 0); events.HasNext(); {
		event, err := events.Next()
		require.NoError(r, err)
		history.Events = append(history.Events, event)
	}
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&history)
	require.NoError(r, err)
	host, err := os.Hostname()
	require.NoError(r, err)
	text = []byte(strings.NewReplacer("@"+host+"@", "@host@", `"`+host+":", `"host:`, "@"+host+`"`, `@host"`).Replace(string(text)))

	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(text)
	require.NoError(r, err)
	require.NoError(r, writer.Close())
	require.NoError(r, os.WriteFile(filepath.Join("testdata", *into, name+".json.gz"), packed.Bytes(), 0o644))
	r.Logf("%s: %d events, ending in %s", name, len(history.Events), history.Events[len(history.Events)-1].GetEventType())
}
