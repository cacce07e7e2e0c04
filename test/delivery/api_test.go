package delivery_test

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const payloadLimit = 1 << 20

func TestAPI(t *testing.T) {
	t.Parallel()
	shareService(t, quickRetries,
		scenario{name: "discovery", run: reflectionAndHealthAnswer},
		scenario{name: "json", run: curlCanSendAndGet},
		scenario{name: "refusals", run: refusalsStoreNothing},
		scenario{name: "limit", run: aPayloadOfExactlyTheLimitArrives},
		scenario{name: "idempotency", run: oneKeyMakesOneEvent},
		scenario{name: "wire", run: theRequestIsAsSpecified},
		scenario{name: "text", run: payloadTextSurvivesRetryAndRedelivery},
		scenario{name: "headers", run: customHeadersAreSentOnceAndMasked, settings: []string{"headers: {user-agent: ours, AUTHORIZATION: Bearer " + headerToken + "}"}},
	)
}

func reflectionAndHealthAnswer(t *testing.T, e endpoint) {
	health, err := grpc_health_v1.NewHealthClient(e.Conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	require.NoError(t, err)
	assert.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.GetStatus())

	stream, err := grpc_reflection_v1.NewServerReflectionClient(e.Conn).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	require.NoError(t, stream.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}))
	listed, err := stream.Recv()
	require.NoError(t, err)
	assert.Contains(t, listed.String(), "hookgov.v1.DeliveryService")
}

func postJSON(t *testing.T, e endpoint, method, body string) (int, []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, e.URL+"/hookgov.v1.DeliveryService/"+method, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, reply
}

func curlCanSendAndGet(t *testing.T, e endpoint) {
	code, reply := postJSON(t, e, "Send", `{"event":"json.made","payload":"{}","priority":"PRIORITY_HIGH"}`)
	require.Equal(t, http.StatusOK, code, "%s", reply)
	var sent struct {
		Deliveries []struct{ ID, Endpoint string }
	}
	require.NoError(t, json.Unmarshal(reply, &sent))
	require.Len(t, sent.Deliveries, 1, "only the subscriber gets it")
	assert.Equal(t, e.name, sent.Deliveries[0].Endpoint)

	e.AwaitStatus(t, sent.Deliveries[0].ID, rig.Delivered)
	_, reply = postJSON(t, e, "GetDelivery", `{"id":"`+sent.Deliveries[0].ID+`"}`)
	assert.Contains(t, string(reply), "DELIVERY_STATUS_DELIVERED")
}

func jsonOfSize(bytes int) string { return `"` + strings.Repeat("x", bytes-2) + `"` }

func refusalsStoreNothing(t *testing.T, e endpoint) {
	const event = "refusals.made"
	for _, refusal := range []struct {
		request *v1.SendRequest
		code    codes.Code
		says    string
	}{
		{&v1.SendRequest{Event: event, Payload: `{"a":`}, codes.InvalidArgument, "payload"},
		{&v1.SendRequest{Event: event, Payload: jsonOfSize(payloadLimit + 1)}, codes.InvalidArgument, "payload.*1 MiB"},
		{&v1.SendRequest{Event: event, Payload: "{}", Priority: 9}, codes.InvalidArgument, "priority"},
		{&v1.SendRequest{Event: event, Payload: "{}", Endpoint: "nowhere"}, codes.NotFound, "endpoint.*nowhere"},
		{&v1.SendRequest{Payload: "{}", Endpoint: e.name}, codes.InvalidArgument, "event"},
	} {
		_, err := e.Deliveries.Send(t.Context(), refusal.request)
		assert.Equal(t, refusal.code, status.Code(err), err)
		assert.Regexp(t, refusal.says, status.Convert(err).Message())
	}
	for field, body := range map[string]string{
		"payload":  `{"event":"refusals.made","payload":"\"` + "\xff" + `\""}`,
		"priority": `{"event":"refusals.made","payload":"{}","priority":"URGENT"}`,
	} {
		code, reply := postJSON(t, e, "Send", body)
		assert.Equal(t, http.StatusBadRequest, code)
		assert.Contains(t, string(reply), field)
	}
	assert.Empty(t, e.logged(t))
}

func aPayloadOfExactlyTheLimitArrives(t *testing.T, e endpoint) {
	payload := jsonOfSize(payloadLimit)
	e.AwaitStatus(t, e.sendPayload(t, payload), rig.Delivered)
	assert.True(t, strings.HasSuffix(string(e.receiver.Requests()[0].Body), `"data":`+payload+"}"))
}

func oneKeyMakesOneEvent(t *testing.T, e endpoint) {
	ids := make([]string, 20)
	var senders sync.WaitGroup
	for i := range ids {
		senders.Go(func() {
			reply, err := e.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "idempotency.made", Payload: "1", IdempotencyKey: "order-7"})
			if assert.NoError(t, err) {
				ids[i] = reply.GetDeliveries()[0].GetId()
			}
		})
	}
	senders.Wait()
	require.Len(t, slices.Compact(ids), 1)

	_, err := e.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "idempotency.made", Payload: "2", IdempotencyKey: "order-7"})
	require.ErrorContains(t, err, "idempotency_key")
	e.AwaitStatus(t, ids[0], rig.Delivered)
	assert.Len(t, e.logged(t), 1)
	assert.Len(t, e.receiver.Requests(), 1)
}

func theRequestIsAsSpecified(t *testing.T, e endpoint) {
	id := e.sendPayload(t, "{ \"agent_id\": \"a 1\"\n}")
	accepted := e.AwaitStatus(t, id, rig.Delivered).GetAcceptedAt().AsTime()
	request := e.receiver.Requests()[0]

	timestamp := accepted.In(time.UTC).Format("2006-01-02T15:04:05.000000") + "+00:00"
	assert.Equal(t, `{"event":"test.event","timestamp":"`+timestamp+`","delivery_id":"`+id+`","data":{"agent_id":"a 1"}}`, string(request.Body))
	assert.True(t, request.Verified)
	signature := request.Header.Get("X-MUTX-Signature")
	assert.Regexp(t, `^sha256=[0-9a-f]{64}$`, signature)
	for name, want := range map[string]string{
		"Content-Type": "application/json", "X-MUTX-Signature": signature, "X-MUTX-Delivery-ID": id,
		"X-Webhook-Signature": signature, "X-Webhook-Delivery-Id": id, "X-Webhook-Event": "test.event", "webhook-id": id,
	} {
		assert.Equal(t, []string{want}, request.Header.Values(name), name)
	}
	standard, err := standardwebhooks.NewWebhookRaw([]byte(rig.Secret))
	require.NoError(t, err)
	assert.NoError(t, standard.Verify(request.Body, request.Header))
}

func payloadTextSurvivesRetryAndRedelivery(t *testing.T, e endpoint) {
	const payload = `{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>"}`
	e.failFirst(2)
	id := e.sendPayload(t, payload)
	e.AwaitStatus(t, id, rig.Failed)
	cli(t, e.Service, "delivery", "redeliver", id)

	requests := e.receiver.RequestsFor(id)
	require.Len(t, requests, 3)
	assert.Contains(t, string(requests[0].Body), `"data":`+payload+"}")
	for _, request := range requests {
		assert.Equal(t, requests[0].Body, request.Body)
		assert.True(t, request.Verified)
	}
}

const headerToken = "header-token-51c2e8"

func customHeadersAreSentOnceAndMasked(t *testing.T, e endpoint) {
	e.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		http.Error(w, "who is "+request.Header.Get("Authorization"), http.StatusUnauthorized)
	})
	id := e.send(t, rig.Normal)
	e.AwaitStatus(t, id, rig.Failed)

	header := e.receiver.Requests()[0].Header
	assert.Equal(t, []string{"ours"}, header.Values("User-Agent"))
	assert.Equal(t, []string{"Bearer " + headerToken}, header.Values("Authorization"))
	shown := cli(t, e.Service, "delivery", "show", id) + cli(t, e.Service, "endpoint", "show", e.name) + cli(t, e.Service, "config", "history")
	assert.Contains(t, shown, "who is")
	assert.NotContains(t, shown+e.Output(), headerToken)

	reserved := e.Try("endpoint", "create", "reserved", "--url", e.receiver.URL, "--header", "x-mutx-signature: mine")
	assert.Positive(t, reserved.Code)
	assert.Contains(t, strings.ToLower(reserved.Stderr), "x-mutx-signature")
}
