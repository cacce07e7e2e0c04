package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	pending   = v1.DeliveryStatus_DELIVERY_STATUS_PENDING
	delivered = v1.DeliveryStatus_DELIVERY_STATUS_DELIVERED
	failed    = v1.DeliveryStatus_DELIVERY_STATUS_FAILED

	delicate = `{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>\u00e9"}`
	goodLine = `{"event":"e","payload":{}}` + "\n"
)

func TestSendKeepsThePayloadFromEverySource(t *testing.T) {
	requests := reply[v1.SendRequest](newAPI(t), rpc.DeliveryServiceSendProcedure, &v1.SendResponse{})
	for i, args := range [][]string{{delicate}, {"-"}, {}, {"--file", "-"}, {"--file", writeFile(t, "\ufeff"+delicate)}} {
		got := start(t, console{stdin: strings.NewReader(delicate)}, append([]string{"send", "e", "-p", "HIGH"}, args...)...).wait()
		require.Zero(t, got.code, got.stderr)
		assert.Contains(t, got.stderr, `no endpoint subscribes to "e"`)
		assert.Equal(t, delicate, requests()[i].GetPayload())
		assert.Equal(t, v1.Priority_PRIORITY_HIGH, requests()[i].GetPriority())
	}
}

func TestSendRefusesABadPayloadItself(t *testing.T) {
	requests := reply[v1.SendRequest](newAPI(t), rpc.DeliveryServiceSendProcedure, &v1.SendResponse{})
	largest := `"` + strings.Repeat("x", webhook.MaxPayloadBytes-2) + `"`
	for want, args := range map[string][]string{
		"is empty":                       {},
		"is not valid JSON":              {"{id:7}"},
		"is not valid UTF-8":             {"\"caf\xe9\""},
		"longer than the limit of 1 MiB": {"--file", writeFile(t, largest+" ")},
	} {
		assert.Contains(t, hookgov(t, append([]string{"send", "e"}, args...)...).stderr, want)
	}
	assert.Empty(t, requests())
	assert.Zero(t, hookgov(t, "send", "e", "--file", writeFile(t, largest)).code)
}

func TestSendWaitSucceedsOnlyIfAllArrive(t *testing.T) {
	for want, statuses := range map[string][]v1.DeliveryStatus{
		"^$":                     {delivered, delivered},
		"ended failed":           {delivered, failed},
		"still pending":          {pending},
		"no endpoint subscribes": nil,
	} {
		response := &v1.SendResponse{}
		for _, status := range statuses {
			response.Deliveries = append(response.Deliveries, &v1.Delivery{Id: "d", Status: status})
		}
		requests := reply[v1.SendRequest](newAPI(t), rpc.DeliveryServiceSendProcedure, response)
		got := hookgov(t, "send", "e", "{}", "--wait")
		assert.True(t, requests()[0].GetWait())
		assert.Regexp(t, want, got.stderr)
		assert.Equal(t, got.stderr == "", got.code == 0)
	}
}

func TestReadLines(t *testing.T) {
	defaults := webhook.Event{Name: "default", Priority: webhook.Low, Tenant: "acme", IdempotencyKey: "run"}
	clean := `{"payload":` + delicate + "}\n\n" + `{"event":"own","payload":null,"priority":"Critical","endpoint":"crm","tenant":"t","idempotency_key":"k","ordering_key":"o","refs":{"order":"1"}}` + "\n" + `{"payload":"text"}`
	want := []*v1.SendRequest{
		{Event: "default", Payload: delicate, Priority: v1.Priority_PRIORITY_LOW, Tenant: "acme", IdempotencyKey: "run:1"},
		{Event: "own", Payload: "null", Priority: v1.Priority_PRIORITY_CRITICAL, Endpoint: "crm", Tenant: "t", IdempotencyKey: "k", OrderingKey: "o", Refs: map[string]string{"order": "1"}},
		{Event: "default", Payload: `"text"`, Priority: v1.Priority_PRIORITY_LOW, Tenant: "acme", IdempotencyKey: "run:4"},
	}
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n"} {
		lines := slices.Collect(readLines(strings.NewReader(text), defaults))
		require.Len(t, lines, len(want))
		for i, line := range lines {
			require.NoError(t, line.err)
			assert.True(t, proto.Equal(want[i], line.event), "%v", line.event)
		}
	}
}

func TestBadLines(t *testing.T) {
	for text, want := range map[string]string{
		`{`:                          "is not valid JSON",
		`[{"event":"e"}]`:            "is not a JSON object",
		`{"event":"e"}`:              "payload: is missing",
		`{"payload":1}`:              `has no "event"`,
		`{"event":"e","data":{}}`:    `has the unknown field "data"`,
		`{"event":7,"payload":1}`:    "event: must be a string",
		`{"event":"e","payload":1},`: "has more after its object",
		`{"event":"e","payload":1,"priority":"asap"}`:   `priority: "asap" is not a priority`,
		`{"event":"e","payload":1,"refs":{"order":7}}`:  "refs: must be an object of strings",
		`{"event":"e","payload":1,"refs":{"a=b":"c"}}`:  `refs: "a=b" is not a valid name`,
		`{"event":"e","payload":1,"refs":{"a":""}}`:     "refs.a: is empty",
		`{"event":"e","payload":1,"ordering_key":"\n"}`: "ordering_key: holds a control character",
		`{"event":"e","payload":1,"tenant":"a b"}`:      `tenant: "a b" is not a valid tenant`,
		"{\"event\":\"caf\xe9\",\"payload\":1}":         "is not valid UTF-8",
		strings.Repeat("x", 2*webhook.MaxPayloadBytes):  "is too long",
	} {
		lines := slices.Collect(readLines(strings.NewReader(goodLine+text), webhook.Event{}))
		require.Len(t, lines, 2)
		assert.ErrorContains(t, lines[1].err, "line 2: "+want)
	}
}

// acceptBatches gives each event one delivery, unless refuse returns an error
// for the batch that comes after so many accepted events.
func acceptBatches(t *testing.T, refuse func(accepted int) error) func() []*v1.SendBatchRequest {
	accepted := 0
	return handle(newAPI(t), rpc.DeliveryServiceSendBatchProcedure, func(request *v1.SendBatchRequest) (*v1.SendBatchResponse, error) {
		if refuse != nil {
			if err := refuse(accepted); err != nil {
				return nil, err
			}
		}
		accepted += len(request.GetEvents())
		one := &v1.SendResponse{Deliveries: []*v1.Delivery{{Id: "d"}}}
		return &v1.SendBatchResponse{Results: slices.Repeat([]*v1.SendResponse{one}, len(request.GetEvents()))}, nil
	})
}

func TestLinesGoInOrderInBoundedBatches(t *testing.T) {
	batches := acceptBatches(t, nil)
	large := `{"event":"e","payload":"` + strings.Repeat("x", webhook.MaxPayloadBytes-2) + "\"}\n"
	path := writeFile(t, strings.Repeat(goodLine, 1201)+strings.Repeat(large, 9))
	assert.Equal(t, result{stdout: "Accepted 1210 events, for 1210 deliveries.\n"}, hookgov(t, "send", "--lines", path, "--idempotency-key", "k"))
	line := 0
	for _, batch := range batches() {
		assert.LessOrEqual(t, len(batch.GetEvents()), webhook.MaxBatchEvents)
		assert.LessOrEqual(t, proto.Size(batch), maxBatchBytes)
		for _, event := range batch.GetEvents() {
			line++
			require.Equal(t, "k:"+itoa(line), event.GetIdempotencyKey())
		}
	}
	assert.Equal(t, 1210, line)
}

func TestAFileWithABadLineSendsNothing(t *testing.T) {
	batches := acceptBatches(t, nil)
	got := hookgov(t, "send", "--lines", writeFile(t, strings.Repeat(goodLine, 600)+"oops\n"+goodLine+"{}\n"))
	assert.Equal(t, exitFailed, got.code)
	assert.Regexp(t, `^hookgov: line 601: .*\nline 603: .*\nNo line was accepted.\n$`, got.stderr)
	assert.Empty(t, batches())
}

func TestAPipeIsSentUpToItsBadLine(t *testing.T) {
	acceptBatches(t, nil)
	got := start(t, console{stdin: strings.NewReader(goodLine + goodLine + "oops\n" + goodLine)}, "send", "--lines", "-", "--json").wait()
	assert.Equal(t, exitFailed, got.code)
	assert.Regexp(t, `^hookgov: line 3: .*\nAccepted: lines 1 to 2. Not accepted: line 3 and on.\n$`, got.stderr)
	assert.Equal(t, 2, strings.Count(got.stdout, "\n"))
}

func TestAStoppedUploadSaysWhatWasAccepted(t *testing.T) {
	refused := connect.NewError(connect.CodeInvalidArgument, errors.New("events[0].endpoint: unknown"))
	detail, err := connect.NewErrorDetail(&v1.Refusal{EventIndex: new(int32(0)), Field: "endpoint", Message: "unknown"})
	require.NoError(t, err)
	refused.AddDetail(detail)
	for want, failure := range map[string]error{
		"hookgov: line 3: endpoint: unknown\nAccepted: line 1. Not accepted: line 2 and on.\n":                         refused,
		"hookgov: lost\nAccepted: line 1. Perhaps accepted, all or none: lines 2 to 3. Not accepted: line 4 and on.\n": connect.NewError(connect.CodeUnavailable, errors.New("lost")),
		"hookgov: interrupted\nAccepted: line 1. Not accepted: line 2 and on.\n":                                       nil,
	} {
		acceptBatches(t, func(accepted int) error {
			if accepted == 0 {
				return nil
			}
			return failure
		})
		stdin, pipe := io.Pipe()
		p := start(t, console{stdin: stdin}, "send", "--lines", "-", "--json")
		_, err := io.WriteString(pipe, goodLine)
		require.NoError(t, err)
		p.stdout.await(t, "\n") // though the pipe stays open
		if failure == nil {
			p.interrupt()
		} else {
			_, err = io.WriteString(pipe, "\n"+goodLine)
			require.NoError(t, err)
		}
		got := p.wait()
		assert.NotZero(t, got.code)
		assert.Equal(t, want, got.stderr)
		require.NoError(t, pipe.Close())
	}
}

func TestASignalWaitsForTheBatchInFlight(t *testing.T) {
	arrived, release := make(chan struct{}), make(chan struct{})
	acceptBatches(t, func(int) error {
		close(arrived)
		<-release
		return nil
	})
	stdin, pipe := io.Pipe()
	defer func() { _ = pipe.Close() }()
	p := start(t, console{stdin: stdin}, "send", "--lines", "-")
	_, err := io.WriteString(pipe, goodLine)
	require.NoError(t, err)
	<-arrived
	p.interrupt()
	close(release)
	assert.Equal(t, result{code: exitInterrupted, stderr: "hookgov: interrupted\nAccepted: line 1. Not accepted: line 2 and on.\n"}, p.wait())
}

func TestABatchThatIsTooMuchIsHalved(t *testing.T) {
	tooMuch := connect.NewError(connect.CodeInvalidArgument, errors.New("in any words"))
	detail, err := connect.NewErrorDetail(&v1.Refusal{Field: "events"})
	require.NoError(t, err)
	tooMuch.AddDetail(detail)
	requests := handle(newAPI(t), rpc.DeliveryServiceSendBatchProcedure, func(batch *v1.SendBatchRequest) (*v1.SendBatchResponse, error) {
		if len(batch.GetEvents()) > 2 {
			return nil, tooMuch
		}
		return &v1.SendBatchResponse{}, nil
	})
	assert.Zero(t, hookgov(t, "send", "--lines", writeFile(t, strings.Repeat(goodLine, 4))).code)
	sent := requests()
	assert.Len(t, sent[len(sent)-1].GetEvents(), 2)
}
