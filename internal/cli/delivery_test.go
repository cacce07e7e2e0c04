package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
)

// deliveryLog serves a log that pages, and filters by status and time.
type deliveryLog struct {
	mu    sync.Mutex
	byID  map[string]*v1.Delivery
	lists func() []*v1.ListDeliveriesRequest
}

func newDeliveryLog(t *testing.T) *deliveryLog {
	a, l := newAPI(t), &deliveryLog{byID: map[string]*v1.Delivery{}}
	l.lists = handle(a, rpc.DeliveryServiceListDeliveriesProcedure, l.list)
	handle(a, rpc.DeliveryServiceGetDeliveryProcedure, func(request *v1.GetDeliveryRequest) (*v1.GetDeliveryResponse, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		return &v1.GetDeliveryResponse{Delivery: l.byID[request.GetId()]}, nil
	})
	return l
}

func (l *deliveryLog) put(id string, accepted time.Duration, status v1.DeliveryStatus) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byID[id] = &v1.Delivery{Id: id, Event: "e", Endpoint: "crm", Priority: v1.Priority_PRIORITY_CRITICAL, AcceptedAt: afterNoon(accepted), Status: status}
}

func (l *deliveryLog) list(request *v1.ListDeliveriesRequest) (*v1.ListDeliveriesResponse, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var matches []*v1.Delivery
	for _, d := range l.byID {
		status := request.GetFilter().GetStatus()
		if (status == statusUnset || status == d.GetStatus()) && !d.GetAcceptedAt().AsTime().Before(request.GetFilter().GetSince().AsTime()) {
			matches = append(matches, d)
		}
	}
	slices.SortFunc(matches, func(a, b *v1.Delivery) int { return b.GetAcceptedAt().AsTime().Compare(a.GetAcceptedAt().AsTime()) })
	from, _ := strconv.Atoi(request.GetPageToken())
	to := min(from+int(request.GetPageSize()), len(matches))
	return &v1.ListDeliveriesResponse{Deliveries: matches[from:to], NextPageToken: when(to < len(matches), itoa(to))}, nil
}

func TestListPages(t *testing.T) {
	l := newDeliveryLog(t)
	for i := range 2100 {
		l.put("d"+itoa(i), time.Duration(i)*time.Second, delivered)
	}
	all := hookgov(t, "delivery", "list", "--all")
	assert.Equal(t, 2101, strings.Count(all.stdout, "\n"))
	assert.Empty(t, all.stderr)

	some := hookgov(t, "delivery", "list", "--limit", "1001")
	assert.Equal(t, 1002, strings.Count(some.stdout, "\n"))
	assert.Contains(t, some.stderr, "--page-token=1001")

	assert.Equal(t, `ID  ACCEPTED              ENDPOINT  EVENT  PRIORITY  STATUS     ATTEMPTS  SLA
d0  2026-03-10T12:00:00Z  crm       e      critical  delivered  0         -
`, hookgov(t, "delivery", "list", "--page-token=2099").stdout)
}

func TestListSendsEveryFilter(t *testing.T) {
	l := newDeliveryLog(t)
	got := hookgov(t, strings.Fields("delivery list --endpoint crm --tenant acme --event e --status FAILED --priority low --breached --since 2026-03-10 --until 2026-03-10T12:00:00Z --incident #12")...)
	assert.Equal(t, result{stdout: "No delivery matches.\n"}, got)
	want := &v1.DeliveryFilter{
		Endpoint: "crm", Tenant: "acme", Event: "e", Status: failed, Priority: v1.Priority_PRIORITY_LOW, Breached: true,
		Since: afterNoon(-12 * time.Hour), Until: afterNoon(0), IncidentId: 12,
	}
	assert.True(t, proto.Equal(want, l.lists()[0].GetFilter()), "%v", l.lists()[0])
}

func TestTailPrintsEachChangeOnce(t *testing.T) {
	l := newDeliveryLog(t)
	l.put("old", 0, pending)
	all := start(t, console{}, "delivery", "tail")
	failures := start(t, console{}, "delivery", "tail", "--status", "failed")
	all.stderr.await(t, "Following")
	failures.stderr.await(t, "Following")

	l.put("new", time.Hour, delivered)
	all.stdout.await(t, "new")
	l.put("late", time.Hour-time.Second, delivered) // committed after a later one
	all.stdout.await(t, "late")
	l.put("old", 0, failed) // long behind what is read again
	all.stdout.await(t, "failed")
	failures.stdout.await(t, "failed")

	all.interrupt()
	failures.interrupt()
	got := all.wait()
	assert.Zero(t, got.code)
	assert.Equal(t, `2026-03-10T12:00:00Z  old  critical  e to crm  pending
2026-03-10T13:00:00Z  new  critical  e to crm  delivered
2026-03-10T12:59:59Z  late  critical  e to crm  delivered
2026-03-10T12:00:00Z  old  critical  e to crm  failed
`, got.stdout)
	assert.Equal(t, "2026-03-10T12:00:00Z  old  critical  e to crm  failed\n", failures.wait().stdout)
}

func TestFollowOutlivesABrokenStream(t *testing.T) {
	attempts := []*v1.Attempt{
		{Number: 1, StartedAt: afterNoon(0), Duration: durationpb.New(time.Second), Result: "server_error", StatusCode: 500, Response: hostile, Truncated: true},
		{Number: 2, Probe: true, StartedAt: afterNoon(time.Minute), Duration: durationpb.New(5 * time.Second), Result: "connect_timeout", Detail: "5s ran out"},
		{Number: 2, StartedAt: afterNoon(time.Hour), Duration: durationpb.New(time.Millisecond), Result: "success", StatusCode: 200},
	}
	a := newAPI(t)
	reply[v1.GetDeliveryRequest](a, rpc.DeliveryServiceGetDeliveryProcedure, &v1.GetDeliveryResponse{
		Delivery: &v1.Delivery{Id: "d", Status: pending, Attempts: attempts[:1]}, Payload: delicate,
	})
	var broke atomic.Bool
	const watch = rpc.DeliveryServiceWatchDeliveryProcedure
	a.Handle(watch, connect.NewServerStreamHandlerSimple(watch, func(_ context.Context, _ *v1.WatchDeliveryRequest, stream *connect.ServerStream[v1.WatchDeliveryResponse]) error {
		err := stream.Send(&v1.WatchDeliveryResponse{Delivery: &v1.Delivery{Id: "d", Status: pending, Attempts: attempts[:2]}})
		if err != nil || !broke.Swap(true) {
			return connect.NewError(connect.CodeUnavailable, errors.New("shutting down"))
		}
		return stream.Send(&v1.WatchDeliveryResponse{Delivery: &v1.Delivery{Id: "d", Status: delivered, Attempts: attempts[1:]}})
	}))

	got := hookgov(t, "delivery", "show", "d", "--follow")
	assert.Zero(t, got.code)
	assert.Equal(t, "Trying again until it answers: shutting down\n", got.stderr)
	_, rest, _ := strings.Cut(got.stdout, "Payload\n")
	assert.Equal(t, "  "+delicate+`

Attempts
  2026-03-10T12:00:00Z  attempt 1: server_error (HTTP 500) in 1s
    response (truncated): \x1b]0;owned\a\nforged\u009b\u202e
  2026-03-10T12:01:00Z  probe: connect_timeout in 5s
    5s ran out
  2026-03-10T13:00:00Z  attempt 2: success (HTTP 200) in 1ms
Now delivered
`, rest)
}

func TestRedeliver(t *testing.T) {
	const running, done = v1.RedeliveryState_REDELIVERY_STATE_RUNNING, v1.RedeliveryState_REDELIVERY_STATE_DONE
	a := newAPI(t)
	requests := reply[v1.RedeliverRequest](a, rpc.DeliveryServiceRedeliverProcedure, &v1.RedeliverResponse{Redelivery: &v1.Redelivery{Id: 3, State: running, Total: 9}})
	polls := reply[v1.GetRedeliveryRequest](a, rpc.DeliveryServiceGetRedeliveryProcedure,
		&v1.GetRedeliveryResponse{Redelivery: &v1.Redelivery{Id: 3, State: running, Total: 9, Started: 6, Delivered: 4}},
		&v1.GetRedeliveryResponse{Redelivery: &v1.Redelivery{Id: 3, State: done, Total: 9, Started: 9, Delivered: 8, Failed: 1}})

	assert.Equal(t, result{stdout: "Would redeliver 9 deliveries.\n"}, hookgov(t, "delivery", "redeliver", "--endpoint", "crm", "--dry-run"))
	assert.True(t, requests()[0].GetDryRun())
	assert.Equal(t, "crm", requests()[0].GetFilter().GetEndpoint())

	assert.Zero(t, hookgov(t, "delivery", "redeliver", "d", "--detach").code)
	assert.Equal(t, "d", requests()[1].GetId())
	assert.Empty(t, polls())

	got := hookgov(t, "delivery", "redeliver", "--all")
	require.NotNil(t, requests()[2].GetFilter())
	assert.Equal(t, exitFailed, got.code)
	assert.Contains(t, got.stderr, "4 of 9 delivered, 0 failed, 2 under way")
	assert.Contains(t, got.stdout, "is done: 8 of 9 delivered, 1 failed")
}

func TestARedeliveryThatPassedSomeOverFails(t *testing.T) {
	a := newAPI(t)
	reply[v1.GetRedeliveryRequest](a, rpc.DeliveryServiceGetRedeliveryProcedure, &v1.GetRedeliveryResponse{
		Redelivery: &v1.Redelivery{Id: 3, State: v1.RedeliveryState_REDELIVERY_STATE_DONE, Total: 9, Started: 7, Delivered: 7},
	})
	got := hookgov(t, "redelivery", "show", "3", "--follow")
	assert.Equal(t, exitFailed, got.code)
	assert.Contains(t, got.stderr, "passed over 2 deliveries")
}
