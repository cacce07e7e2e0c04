package platform

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

func TestTheLog(t *testing.T) {
	t.Parallel()
	share(t, rig.Serve(t, rig.Options{Policy: noEndpoints}), map[string]scenario{
		"filters, pages and the report": searchLog, "following": followLog, "redelivery": redeliver,
	})
}

func searchLog(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	receiver := sh.endpoint("shop")
	delivered := sh.send("shop.paid", delicatePayload, "-p", "high", "--wait")
	between := time.Now().Format(time.RFC3339Nano)
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no \x1b[2Jthanks", http.StatusBadRequest) })
	failed := sh.send("shop.refunded", "{}", "-p", "high")
	s.AwaitStatus(t, failed, rig.Failed)
	sh.run("endpoint", "pause", "shop")
	pending := sh.send("shop.paid", "{}", "-p", "low")

	for filter, want := range map[string][]string{
		"--status=pending": {pending}, "--status=failed": {failed}, "--breached": {failed}, "--priority=high": {failed, delivered},
		"--event=shop.paid": {pending, delivered}, "--since=" + between: {pending, failed}, "--until=" + between: {delivered}, "--until=1d": nil,
	} {
		ids, _ := sh.list("--endpoint", "shop", filter)
		assert.Equal(t, want, ids, filter)
	}
	first, next := sh.list("--endpoint", "shop", "--limit", "2")
	rest, end := sh.list("--endpoint", "shop", "--limit", "2", "--page-token", next)
	assert.Equal(t, []string{pending, failed, delivered}, slices.Concat(first, rest))
	assert.Empty(t, end)

	assert.Contains(t, sh.run("delivery", "show", delivered), delicatePayload)
	shown := sh.run("delivery", "show", failed)
	assert.Contains(t, shown, "thanks")
	assert.NotContains(t, shown, "\x1b")

	var report v1.GetReportResponse
	sh.decode(&report, "report", "--endpoint", "shop")
	require.Len(t, report.GetRows(), 1)
	assert.InDelta(t, 0.5, report.GetRows()[0].GetAttainment(), 1e-9)
	assert.Regexp(t, `shop +high .*50`, sh.run("report", "--since", "1h"))
}

func followLog(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	receiver := sh.endpoint("live")
	sh.run("endpoint", "pause", "live")
	canceled := sh.send("live.first", "{}")
	tail := sh.spawn("delivery", "tail", "--endpoint", "live")
	tail.AwaitOutput(t, canceled)
	kept := sh.send("live.second", "{}")
	follow := sh.spawn("delivery", "show", kept, "--follow")
	follow.AwaitOutput(t, "pending")

	sh.run("delivery", "cancel", canceled)
	sh.run("endpoint", "resume", "live")
	rig.Await(t, "--follow to end", follow.Exited)
	assert.Zero(t, follow.Wait())
	assert.Contains(t, follow.Output(), "delivered")
	tail.AwaitOutput(t, "canceled")
	tail.AwaitOutput(t, "delivered")
	assert.Empty(t, receiver.RequestsFor(canceled))
	sh.refused("delivered", "delivery", "cancel", kept)
}

func redeliver(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	receiver := sh.endpoint("again")
	receiver.Answer(http.StatusBadRequest)
	var ids []string
	for range 3 {
		ids = append(ids, sh.send("again.sent", delicatePayload))
		s.AwaitStatus(t, ids[len(ids)-1], rig.Failed)
	}
	assert.Equal(t, 1, sh.try("delivery", "redeliver", ids[0]).Code, "it failed again")
	receiver.Answer(http.StatusOK)
	var counted v1.RedeliverResponse
	sh.decode(&counted, "delivery", "redeliver", "--endpoint", "again", "--dry-run")
	assert.EqualValues(t, 3, counted.GetRedelivery().GetTotal())
	assert.Len(t, receiver.Requests(), 4)

	sh.run("delivery", "redeliver", "--endpoint", "again")
	assert.Len(t, receiver.Requests(), 7)
	for _, id := range ids {
		assert.Equal(t, rig.Delivered, s.Delivery(t, id).GetStatus())
		requests := receiver.RequestsFor(id)
		assert.Equal(t, requests[0].Body, requests[len(requests)-1].Body)
	}
	assert.Contains(t, sh.run("redelivery", "show", "2"), "done")
}

func TestThePruneScheduleSparesWhatIsStillNeeded(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: "endpoints: []\nretention: 1s\nretry: {schedule: [1h]}\n"})
	sh := newShell(t, s)
	sh.endpoint("troubled").Answer(http.StatusInternalServerError)
	ofIncident := s.Send(t, "troubled", rig.Low)
	s.AwaitStatus(t, ofIncident, rig.Failed)
	receiver := sh.endpoint("healthy")
	old := sh.send("healthy.old", "{}", "--wait")
	receiver.Answer(http.StatusServiceUnavailable)
	pending := sh.send("healthy.held", delicatePayload)
	awaitRequests(t, receiver, 2)
	time.Sleep(time.Second) // so that all three are past the retention

	schedule := s.Temporal().ScheduleClient().GetHandle(t.Context(), "prune")
	require.NoError(t, schedule.Trigger(t.Context(), client.ScheduleTriggerOptions{}))
	rig.Await(t, "the pruning", func() bool { return !strings.Contains(sh.run("delivery", "list"), old) })
	ids, _ := sh.list()
	assert.Equal(t, []string{pending, ofIncident}, ids)
	receiver.Answer(http.StatusOK)
	sh.run("delivery", "cancel", pending)
	sh.run("delivery", "redeliver", pending)
	assertData(t, awaitRequests(t, receiver, 3)[2], delicatePayload)
}
