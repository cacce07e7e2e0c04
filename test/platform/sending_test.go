package platform

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

func TestSending(t *testing.T) {
	t.Parallel()
	share(t, rig.Serve(t, rig.Options{Policy: noEndpoints, UI: true}), map[string]scenario{
		"a file and standard input": sendFileAndStdin, "lines": sendLines, "waiting": sendAndWait, "a batch": sendBatch,
		"limits": sendPastLimits, "the Send workflow": sendThroughTemporal, "the Temporal UI": sendFromTemporalUI, "the examples": runExamples,
	})
}

func sendFileAndStdin(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	receiver := sh.endpoint("source")
	sh.send("source.file", "--file", sh.write("event.json", strings.ReplaceAll(delicatePayload, ",", ",\r\n  ")), "--wait")
	sh.piping(delicatePayload+"\n").send("source.stdin", "--wait")
	for _, request := range awaitRequests(t, receiver, 2) {
		assertData(t, request, delicatePayload)
	}
}

func sendLines(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	receiver := sh.endpoint("lines")
	lines := strings.Repeat(`{"event":"lines.imported","payload":`+delicatePayload+"}\n", 12)
	sh.refused("line 13", "send", "--lines", sh.write("bad.jsonl", lines+"{oops\n"))
	sh.run("send", "--lines", sh.write("good.jsonl", lines), "--idempotency-key", "import")
	sh.piping(lines).run("send", "--lines", "-", "--idempotency-key", "import")
	ids, _ := sh.list("--endpoint", "lines")
	assert.Len(t, ids, 12, "neither the bad file nor the repeat added any")
	assertData(t, awaitRequests(t, receiver, 12)[11], delicatePayload)
}

func sendAndWait(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	sh.endpoint("wait").Answer(http.StatusUnprocessableEntity)
	sh.refused("ended failed", "send", "wait.refused", "{}", "--wait")
	sh.run("endpoint", "pause", "wait")
	sh.refused("still pending", "send", "wait.held", "{}", "--wait", "--timeout", "5s")
	sh.refused("no endpoint subscribes", "send", "nobody", "{}", "--wait")
}

func sendBatch(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	sh.endpoint("batch")
	sh.run("endpoint", "pause", "batch")
	events := slices.Repeat([]*v1.SendRequest{{Event: "batch.item", Payload: "{}"}}, 501)
	_, err := s.Deliveries.SendBatch(t.Context(), &v1.SendBatchRequest{Events: events})
	assert.ErrorContains(t, err, "500")
	_, err = s.Deliveries.SendBatch(t.Context(), &v1.SendBatchRequest{Events: append(events[:3:3], &v1.SendRequest{Event: "a", Payload: "{}", Endpoint: "absent"})})
	assert.ErrorContains(t, err, "events[3].endpoint")
	reply, err := s.Deliveries.SendBatch(t.Context(), &v1.SendBatchRequest{Events: events[:500]})
	require.NoError(t, err)
	assert.Len(t, reply.GetResults(), 500)
	ids, _ := sh.list("--endpoint", "batch", "--limit", "1000")
	assert.Len(t, ids, 500, "the refused batches left nothing")
}

func sendPastLimits(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	receiver := sh.endpoint("limits")
	largest := `"` + strings.Repeat("x", 1<<20-2) + `"`
	for limit, request := range map[string]*v1.SendRequest{
		"1 MiB": {Event: "limits.size", Payload: `"x` + largest[1:]},
		"128":   {Event: "limits.depth", Payload: strings.Repeat("[", 129) + strings.Repeat("]", 129)},
		"200":   {Event: "limits." + strings.Repeat("n", 194), Payload: "{}"},
		"255":   {Event: "limits.key", Payload: "{}", IdempotencyKey: strings.Repeat("k", 256)},
	} {
		_, err := s.Deliveries.Send(t.Context(), request)
		assert.Equal(t, codes.InvalidArgument, status.Code(err))
		assert.ErrorContains(t, err, limit)
	}
	_, err := s.Deliveries.ListDeliveries(t.Context(), &v1.ListDeliveriesRequest{PageSize: 1001})
	assert.ErrorContains(t, err, "page_size")
	id := sh.piping(largest).send("limits.size", "--wait")
	assertData(t, receiver.Requests()[0], largest)
	ids, _ := sh.list("--endpoint", "limits")
	assert.Equal(t, []string{id}, ids)
}

func sendThroughTemporal(t *testing.T, s *rig.Service) {
	receiver, temporal := newShell(t, s).endpoint("workflow"), s.Temporal()
	var result struct {
		Deliveries []struct{ ID, Endpoint string }
	}
	send := func(input string) error {
		// As another language's SDK would write it: Go's own encoder rewrites < and &.
		raw := converter.NewRawValue(&commonpb.Payload{Metadata: map[string][]byte{"encoding": []byte("json/plain")}, Data: []byte(input)})
		run, err := temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "hookgov"}, "Send", raw)
		require.NoError(t, err)
		return run.Get(t.Context(), &result)
	}
	asText, err := json.Marshal(delicatePayload)
	require.NoError(t, err)
	for _, payload := range []string{delicatePayload, string(asText)} {
		require.NoError(t, send(`{"event": "workflow.ran", "priority": "high", "payload": `+payload+"}"))
		require.Len(t, result.Deliveries, 1)
		assert.Equal(t, rig.High, s.AwaitStatus(t, result.Deliveries[0].ID, rig.Delivered).GetPriority())
		assertData(t, receiver.RequestsFor(result.Deliveries[0].ID)[0], delicatePayload)
	}
	assert.ErrorContains(t, send(`{"event": "workflow.ran", "payload": {}, "prority": "high"}`), "prority")
	assert.ErrorContains(t, send(`{"event": "workflow.ran"}`), "payload")
}

// sendFromTemporalUI makes the requests that its "Start Workflow" form does.
func sendFromTemporalUI(t *testing.T, s *rig.Service) {
	receiver := newShell(t, s).endpoint("form")
	_, settings := rig.Get(s.UIURL + "/api/v1/settings")
	assert.Contains(t, settings, `"StartWorkflowDisabled":false`)
	input := base64.StdEncoding.EncodeToString([]byte(`{"event": "form.sent", "payload": ` + delicatePayload + "}"))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.UIURL+"/api/v1/namespaces/default/workflows/by-hand", strings.NewReader(
		`{"workflowType": {"name": "Send"}, "taskQueue": {"name": "hookgov"},
		"input": {"payloads": [{"metadata": {"encoding": "anNvbi9wbGFpbg=="}, "data": "`+input+`"}]}}`))
	require.NoError(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Cookie": {"_csrf=paired"}, "X-Csrf-Token": {"paired"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)
	assertData(t, awaitRequests(t, receiver, 1)[0], delicatePayload)
}

func runExamples(t *testing.T, s *rig.Service) {
	sh, address := newShell(t, s), fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	secret := sh.run("endpoint", "create", "example", "--url", "http://"+address+"/hooks", "--events", "invoice.paid", "--verify-response", "--attempts", "high=50")
	receiver := rig.Spawn(t, sh.dir, []string{"HOOKGOV_SECRET=" + secret}, rig.Build(t, "./examples/receiver"), "-listen", address)
	receiver.AwaitOutput(t, "receiving at")
	produced := rig.Run(t, sh.dir, nil, "", rig.Build(t, "./examples/producer"), "-addr", s.Address)
	require.Zero(t, produced.Code, produced.Stderr)
	receiver.AwaitOutput(t, strings.Fields(produced.Stdout)[1])
}

func TestTheBacklogCeilingShedsLowPriorityFirst(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing") + "max_backlog: 20\n"})
	s.CLI("endpoint", "pause", "billing")
	var accepted []string
	for _, step := range []struct {
		priority v1.Priority
		ceiling  int
	}{{rig.Low, 10}, {rig.Normal, 15}, {rig.High, 18}, {rig.Critical, 20}} {
		for len(accepted) < step.ceiling {
			accepted = append(accepted, s.Send(t, "billing", step.priority))
		}
		_, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "shed", Payload: "{}", Priority: step.priority})
		require.Equal(t, codes.ResourceExhausted, status.Code(err), step.priority)
	}
	s.CLI("endpoint", "resume", "billing")
	for _, id := range accepted {
		s.AwaitStatus(t, id, rig.Delivered)
	}
	rig.Await(t, "room again", func() bool { return s.Try("send", "again", "{}", "-p", "low").Code == 0 })
}
