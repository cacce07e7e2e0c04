package platform

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc/codes"

	"github.com/hookgov/hookgov/test/rig"
)

type tokenHeader string

func (token tokenHeader) GetHeaders(context.Context) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(token)}, nil
}

func callHookgov(ctx workflow.Context, operation string, input json.RawMessage) (result json.RawMessage, err error) {
	err = workflow.NewNexusClient("hookgov", "hookgov").ExecuteOperation(ctx, operation, input, workflow.NexusOperationOptions{}).Get(ctx, &result)
	return result, err
}

func dialAs(t *testing.T, address, namespace, token string) client.Client {
	temporal, err := client.Dial(client.Options{
		HostPort: address, Namespace: namespace, HeadersProvider: tokenHeader(token), Logger: temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	return temporal
}

// sendThroughNexus runs the example, which makes the namespace, and then calls each operation from there.
func sendThroughNexus(t *testing.T, s *rig.Service, receiver *rig.Receiver, token string) {
	example := rig.Run(t, s.Dir, []string{"HOOKGOV_TOKEN=" + token}, "", rig.Build(t, "./examples/nexus"), "-addr", s.TemporalAddress, "-tenant", "acme")
	require.Zero(t, example.Code, example.Stderr)
	assert.Equal(t, receiver.Requests()[0].DeliveryID+" acme.crm delivered", strings.TrimSpace(example.Stdout))

	billing := dialAs(t, s.TemporalAddress, "billing", token)
	w := worker.New(billing, "tests", worker.Options{})
	w.RegisterWorkflow(callHookgov)
	require.NoError(t, w.Start())
	defer w.Stop()
	call := func(operation, input string) (string, error) {
		run, err := billing.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "tests"}, callHookgov, operation, json.RawMessage(input))
		require.NoError(t, err)
		var result json.RawMessage
		err = run.Get(t.Context(), &result)
		return string(result), err
	}

	receipt, err := call("Send", `{"event": "e", "tenant": "acme", "payload": {"id": 9007199254740993, "x": 1.0}}`)
	require.NoError(t, err)
	sent := awaitRequests(t, receiver, 2)[1]
	assert.JSONEq(t, fmt.Sprintf(`{"deliveries": [{"id": %q, "endpoint": "acme.crm"}]}`, sent.DeliveryID), receipt)
	assertData(t, sent, `{"id":9007199254740993,"x":1.0}`)

	var failures atomic.Int32
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		failures.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	outcome, err := call("SendAndWait", `{"event": "e", "tenant": "acme", "payload": {}}`)
	require.NoError(t, err)
	assert.Regexp(t, `^{"delivered":false,.*"status":"delivery_failed","reason":"server_error \(HTTP 503\) on attempt 2 of 2"`, outcome)
	assert.EqualValues(t, 2, failures.Load())

	outcome, err = call("SendAndWait", `{"event": "e", "tenant": "nobody", "payload": {}}`)
	require.NoError(t, err)
	assert.Regexp(t, `^{"delivered":false,"deliveries":\[\],"warning":`, outcome)
	_, err = call("Send", `{"payload": {}}`)
	assert.ErrorContains(t, err, "event: is empty")
}

func nexusPolicy(receiver *rig.Receiver) string {
	return "endpoints:\n" + receiver.Endpoint("acme.crm", "tenant: acme", "profile: default") + quickRetries
}

func TestAWorkflowInAnotherNamespaceSendsThroughNexus(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Embedded: true, Policy: nexusPolicy(receiver), OperatorToken: "an-operators-token-for-tests"})
	token := func(name string, flags ...string) string {
		return strings.TrimSpace(s.CLI(append([]string{"token", "create", name, "--role", "producer"}, flags...)...))
	}
	billing := token("billing")
	sendThroughNexus(t, s, receiver, billing)

	t.Log("a producer has only the namespace of its own name, and a tenant's has none")
	for namespace, token := range map[string]string{
		"billing": token("shop"), "default": token("default"), "temporal-system": token("temporal-system"), "acme": token("acme", "--tenant", "acme"),
	} {
		_, err := dialAs(t, s.TemporalAddress, namespace, token).ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{})
		assert.Equal(t, codes.PermissionDenied, codeOf(err), "%s: %v", namespace, err)
	}
}
