package platform

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	"github.com/hookgov/hookgov/test/rig"
)

// temporalAs is a program at the embedded Temporal's port.
type temporalAs struct {
	client.Client
	ctx context.Context
}

func (c temporalAs) send(id, input string) error {
	run, err := c.ExecuteWorkflow(c.ctx, client.StartWorkflowOptions{ID: id, TaskQueue: "hookgov"}, "Send", json.RawMessage(input))
	if err != nil {
		return err
	}
	return run.Get(c.ctx, nil)
}

func (c temporalAs) list() error {
	_, err := c.ListWorkflow(c.ctx, &workflowservice.ListWorkflowExecutionsRequest{})
	return err
}

func codeOf(err error) codes.Code { return serviceerror.ToStatus(err).Code() }

func TestTemporalsPortTakesTheAPIsTokensUnderTheSameRolesAndTenants(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Embedded: true, Policy: "endpoints:\n" + receiver.Endpoint("ours") +
		receiver.Endpoint("acme.crm", "tenant: acme") + receiver.Endpoint("rival.crm", "tenant: rival") + "workflow: always\n"})
	connected := s.Temporal()
	with := func(headers ...string) temporalAs {
		return temporalAs{connected, metadata.AppendToOutgoingContext(t.Context(), headers...)}
	}
	const event = `{"event": "e", "payload": {"for": "no other sender"}}`
	receiver.Answer(http.StatusNotFound)
	require.NoError(t, with().send("before", event), "a server without tokens is open to its own machine")
	assert.Equal(t, codes.PermissionDenied, codeOf(with("x-forwarded-for", "203.0.113.9").list()))
	rig.Await(t, "an incident", func() bool { return strings.Contains(s.Output(), "Incident 1") })
	receiver.Answer(http.StatusOK)

	operator, _ := withTenant(t, s)
	as := func(name string, flags ...string) temporalAs {
		return with("authorization", "Bearer "+operator.run(append([]string{"token", "create", name}, flags...)...))
	}
	onCall, viewer, producer := as("on-call", "--role", "operator"), as("reader", "--role", "viewer"), as("shop", "--role", "producer")
	acme, acmesViewer := as("acme", "--role", "operator", "--tenant", "acme"), as("acme-reader", "--role", "viewer", "--tenant", "acme")
	acknowledge := func(c temporalAs) error {
		return c.SignalWorkflow(c.ctx, "escalation/ours", "", "acknowledge", map[string]string{"by": "the CTO"})
	}

	t.Log("with no token, or a wrong one, nothing")
	for _, stranger := range []temporalAs{with(), with("authorization", "Bearer hg_guess"), with("authorization", "Pass guess")} {
		for _, err := range []error{stranger.send("forged", event), stranger.list(), acknowledge(stranger)} {
			assert.Equal(t, codes.Unauthenticated, codeOf(err), err)
		}
	}

	t.Log("each role does what it may at the API")
	require.NoError(t, viewer.list())
	require.NoError(t, producer.send("order-1", event))
	for _, err := range []error{
		viewer.send("by-a-viewer", event), acknowledge(viewer), producer.list(), acknowledge(producer), acme.list(), acknowledge(acme),
		acmesViewer.list(), acmesViewer.send("by-a-viewer", event), producer.TerminateWorkflow(producer.ctx, "escalation/ours", "", ""),
	} {
		assert.Equal(t, codes.PermissionDenied, codeOf(err), err)
	}
	_, err := producer.ExecuteWorkflow(producer.ctx, client.StartWorkflowOptions{TaskQueue: "hookgov"}, "Prune")
	assert.Equal(t, codes.PermissionDenied, codeOf(err))
	_, err = producer.DescribeWorkflowExecution(producer.ctx, "escalation/ours", "")
	assert.Equal(t, codes.NotFound, codeOf(err))
	described, err := producer.DescribeWorkflowExecution(producer.ctx, "order-1", "")
	require.NoError(t, err)
	wholeID := described.GetWorkflowExecutionInfo().GetExecution().GetWorkflowId()
	require.NoError(t, producer.GetWorkflow(producer.ctx, wholeID, "").Get(producer.ctx, nil), "as Temporal's CLI asks")
	first, err := producer.GetWorkflowHistory(producer.ctx, "order-1", "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT).Next()
	require.NoError(t, err)
	assert.Nil(t, first.GetWorkflowExecutionStartedEventAttributes().GetInput(), "a producer reads no payload")

	t.Log("a tenant sends only as itself, under IDs of its own")
	require.NoError(t, acme.send("order-1", event))
	_, err = acme.DescribeWorkflowExecution(acme.ctx, wholeID, "")
	assert.Equal(t, codes.NotFound, codeOf(err))
	require.ErrorContains(t, acme.send("order-2", `{"event": "e", "payload": {}, "tenant": "rival"}`), `bound to the tenant "acme"`)
	var paths []string
	for _, request := range awaitRequests(t, receiver, 3) {
		paths = append(paths, request.Path)
	}
	assert.ElementsMatch(t, []string{"/ours", "/ours", "/acme.crm"}, paths)

	t.Log("an operator acts in their own name")
	require.NoError(t, acknowledge(onCall))
	require.NoError(t, onCall.TerminateWorkflow(onCall.ctx, "escalation/ours", "", ""))
	rig.Await(t, "the timeline", func() bool {
		return regexp.MustCompile(`on-call \(Temporal\).*was terminated`).MatchString(operator.run("incident", "show", "1"))
	})
	assert.NotContains(t, operator.run("incident", "show", "1"), "the CTO (")
	assert.Regexp(t, `on-call +127.0.0.1 +called Temporal's SignalWorkflowExecution on escalation/ours`, operator.run("audit"))
}

func TestTemporalsUIIsBehindTheSignIn(t *testing.T) {
	t.Parallel()
	uiPort := strconv.Itoa(rig.FreePort(t))
	s := rig.Serve(t, rig.Options{Policy: noEndpoints, UI: true, Args: []string{"--ui-port", uiPort}})
	const startSend = `{"workflowType": {"name": "Send"}, "taskQueue": {"name": "hookgov"}}`
	call := func(method, url string, headers ...string) int {
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(startSend))
		require.NoError(t, err)
		for pair := range slices.Chunk(headers, 2) {
			request.Header.Set(pair[0], pair[1])
		}
		request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	const workflows = "/api/v1/namespaces/default/workflows"
	list, start, oldPort := s.UIURL+workflows, s.UIURL+workflows+"/by-hand", "http://127.0.0.1:"+uiPort+workflows
	assert.Equal(t, http.StatusOK, call("GET", list))
	assert.Equal(t, http.StatusOK, call("GET", oldPort))
	assert.Equal(t, http.StatusForbidden, call("GET", list, "Host", "localhost.example.com"), "a name that rebinds")
	assert.Equal(t, http.StatusForbidden, call("GET", list, "X-Forwarded-For", "203.0.113.9"))
	assert.Equal(t, http.StatusForbidden, call("POST", start, "Origin", "https://example.com"))

	operator, _ := withTenant(t, s)
	bearer := func(flags ...string) string {
		return "Bearer " + operator.run(append([]string{"token", "create", "t" + strconv.Itoa(len(flags)) + flags[1]}, flags...)...)
	}
	viewer := bearer("--role", "viewer")
	assert.Equal(t, http.StatusUnauthorized, call("GET", list))
	assert.Equal(t, http.StatusUnauthorized, call("GET", oldPort))
	assert.Equal(t, http.StatusUnauthorized, call("POST", start))
	assert.Equal(t, http.StatusForbidden, call("GET", list, "Authorization", bearer("--role", "operator", "--tenant", "acme")))
	assert.Equal(t, http.StatusOK, call("GET", list, "Authorization", viewer))
	assert.Equal(t, http.StatusForbidden, call("POST", start, "Authorization", viewer))
	assert.Equal(t, http.StatusOK, call("POST", start, "Authorization", bearer("--role", "operator")))
}
