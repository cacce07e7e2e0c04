package delivery_test

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

func TestKilledDuringABackoff(t *testing.T) {
	t.Parallel()
	e := serveOne(t, "retry: {schedule: [4s], jitter: 0}\n")
	e.failFirst(1)
	id := e.send(t, rig.Normal)
	rig.Await(t, "the backoff", func() bool { return e.Delivery(t, id).GetNextAttemptAt() != nil })

	e.Kill()
	e.Start()

	assert.Equal(t, []string{"server_error", "success"}, results(e.AwaitStatus(t, id, rig.Delivered)))
	requests := e.receiver.Requests()
	require.Len(t, requests, 2)
	assert.GreaterOrEqual(t, requests[1].At.Sub(requests[0].At), 4*time.Second)
}

func TestKilledBeforeTheWorkflowStarts(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Prepare(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing", "workflow: always"), Embedded: true})
	s.Start("--temporal-address", silentPort(t).String())
	id := s.Send(t, "billing", rig.Low)
	s.Kill()
	require.Empty(t, receiver.Requests())

	s.Start()
	assert.Equal(t, []string{"success"}, results(s.AwaitStatus(t, id, rig.Delivered)))
}

func TestKilledDuringAProbe(t *testing.T) {
	t.Parallel()
	e := serveOne(t, "circuit: {failure_threshold: 1, recovery_timeout: 500ms}\ntimeouts: {first_byte: 2m, overall: 2m}\n", "max_in_flight: 1")
	e.failFirst(1)
	e.AwaitStatus(t, e.send(t, rig.Low), rig.Failed)
	e.receiver.Hang()
	ids := e.sendMany(t, 3, rig.Low)
	probe := e.awaitRequests(t, 2)[1].DeliveryID

	e.Kill()
	e.receiver.Answer(http.StatusOK)
	e.Start()

	e.awaitAll(t, ids, rig.Delivered) // through the endpoint's only slot
	e.awaitCircuit(t, "closed")
	assert.Equal(t, "probe interrupted", results(e.Delivery(t, probe))[0])
}

func TestAFailingStoreSpendsNoMoreThanTheBudget(t *testing.T) {
	t.Parallel()
	e := serveOne(t, quickRetries+neverOpens+"timeouts: {first_byte: 2m, overall: 2m}\n")
	db, err := sql.Open("sqlite", "file:"+filepath.Join(e.Dir, "hookgov-data", "hookgov.db")+"?_pragma=busy_timeout(60000)&_txlock=immediate")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	exec := func(statement string) {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}

	t.Log("the store refuses the first results")
	exec(`CREATE TRIGGER outage BEFORE INSERT ON attempts BEGIN SELECT RAISE(ABORT, 'an outage'); END`)
	e.receiver.Answer(http.StatusInternalServerError)
	ids := e.sendMany(t, 5, rig.High)
	e.awaitRequests(t, len(ids))
	time.Sleep(2 * time.Second)
	require.Empty(t, e.Delivery(t, ids[0]).GetAttempts())
	release := e.holdAnswers(http.StatusInternalServerError)
	exec(`DROP TRIGGER outage`)

	t.Log("and keeps the second waiting, for longer than a slot's lease")
	e.awaitRequests(t, 2*len(ids))
	lock, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	release()
	time.Sleep(12 * time.Second)
	require.NoError(t, lock.Rollback())

	for _, id := range ids {
		assert.Equal(t, []string{"server_error", "server_error", "server_error"}, results(e.AwaitStatus(t, id, rig.Failed)))
		assert.Len(t, e.receiver.RequestsFor(id), 3)
	}
}

func TestKilledAmid500DeliveriesAndAnOpenIncident(t *testing.T) {
	t.Parallel()
	slack, pagerDuty, dead, busy := slackfake.New(t), pagerdutyfake.New(t), rig.NewReceiver(t), rig.NewReceiver(t)
	dead.Answer(http.StatusInternalServerError)
	policy := "endpoints:\n" + dead.Endpoint("dead") + busy.Endpoint("busy") + "escalation: {tier2_after: 500ms, tier3_after: 20s}\n"
	s := rig.Serve(t, rig.Options{Policy: policy, Env: []string{
		"HOOKGOV_SLACK_TOKEN=" + slackfake.Token, "HOOKGOV_SLACK_API_URL=" + slack.URL, "HOOKGOV_PAGERDUTY_EVENTS_URL=" + pagerDuty.URL,
		"HOOKGOV_PAGERDUTY_ONCALL_KEY=" + pagerdutyfake.OnCallKey, "HOOKGOV_PAGERDUTY_LEAD_KEY=" + pagerdutyfake.LeadKey,
	}})
	s.Send(t, "dead", rig.Low)
	rig.Await(t, "Tier 2's page", func() bool { return len(pagerDuty.Incidents(pagerdutyfake.OnCallKey)) > 0 })

	e := endpoint{s, "busy", busy}
	busy.Handle(func(_ http.ResponseWriter, request *http.Request) {
		if len(busy.Requests()) > 50 {
			<-request.Context().Done()
		}
	})
	ids := e.sendMany(t, 500, rig.Low)
	e.awaitRequests(t, 60)
	s.Kill()
	busy.Answer(http.StatusOK)
	s.Start()

	e.awaitAll(t, ids, rig.Delivered)
	for _, id := range ids {
		assert.NotEmpty(t, busy.RequestsFor(id))
	}
	rig.Await(t, "Tier 3's page", func() bool { return len(pagerDuty.Incidents(pagerdutyfake.LeadKey)) > 0 })
	alerts := slack.TopLevel("#alerts-webhooks")
	require.Len(t, alerts, 1)
	assert.Len(t, slices.DeleteFunc(slack.Replies(alerts[0]), func(m slackfake.Message) bool { return !strings.HasPrefix(m.Text, "Tier 2") }), 1)
	assert.Len(t, pagerDuty.Incidents(), 2)
	story, err := s.Incidents.GetIncident(t.Context(), &v1.GetIncidentRequest{Id: 1})
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(story.String(), "Tier 2 started"))
	assert.EqualValues(t, 3, story.GetIncident().GetTier())
}
