package operations

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// The receiver is reached as a proxy, so that no stored URL holds its port.
// Nothing dials the address that these name.
const (
	storedURL        = "http://127.0.0.1:9000/"
	unfinishedPolicy = `endpoints:
  - {name: down, url: ` + storedURL + `down, secret: ` + rig.Secret + `}
  - {name: flaky, url: ` + storedURL + `flaky, secret: ` + rig.Secret + `, attempts: {normal: 100}}
retry: {schedule: [6s], jitter: 0}
circuit: {failure_threshold: 2, recovery_timeout: 4s}
escalation: {resolve_after: 1s}
retention: 3650d
`
	rolledBackPolicy = unfinishedPolicy + "max_backlog: 1\n"
)

// unfinished is work that a service has accepted, and that another must finish.
type unfinished struct {
	Delivered, Failed string
	// Paused waits on an endpoint that the API made.
	Paused, BehindCircuit, InBackoff string
	Incident                         int64
}

func prepareBehind(t *testing.T, receiver *rig.Receiver, policy string, args ...string) *rig.Service {
	return rig.Prepare(t, rig.Options{Policy: policy, Embedded: true, Args: append(args, "--egress-proxy", receiver.URL)})
}

// leaveUnfinished returns a running service with a delivery in each state, an open
// incident and a rollback. The receiver is left failing.
func leaveUnfinished(t *testing.T, receiver *rig.Receiver) (*rig.Service, unfinished) {
	var work unfinished
	s := prepareBehind(t, receiver, unfinishedPolicy)
	s.Start()
	s.CLI("config", "apply", s.WritePolicy(rolledBackPolicy))
	s.CLI("config", "rollback")
	s.CLI("endpoint", "create", "customer", "--url", storedURL+"customer", "--secret", rig.Secret)
	work.Delivered = s.Send(t, "customer", rig.Normal)
	s.AwaitStatus(t, work.Delivered, rig.Delivered)
	s.CLI("endpoint", "pause", "customer")
	work.Paused = s.Send(t, "customer", rig.Low)

	receiver.Answer(http.StatusInternalServerError)
	for range 2 {
		work.Failed = s.Send(t, "down", rig.Low)
		s.AwaitStatus(t, work.Failed, rig.Failed)
	}
	work.BehindCircuit = s.Send(t, "down", rig.Low)
	rig.Await(t, "the alert", func() bool { return strings.Contains(s.Output(), "#alerts-webhooks") })
	work.Incident = openIncidents(t, s)[0]
	work.InBackoff = s.Send(t, "flaky", rig.Normal)
	rig.Await(t, "a backoff", func() bool { return len(s.Delivery(t, work.InBackoff).GetAttempts()) > 0 })
	return s, work
}

// finish heals the receiver, and checks that s carries the work to its end.
func (work unfinished) finish(t *testing.T, s *rig.Service, receiver *rig.Receiver) {
	assert.Contains(t, s.Output(), "a rollback, stays live")
	assert.Contains(t, openIncidents(t, s), work.Incident)
	assert.Equal(t, rig.Pending, s.Delivery(t, work.Paused).GetStatus())
	assert.Contains(t, s.CLI("delivery", "show", work.Delivered), `{"n":1}`)
	before := len(receiver.RequestsFor(work.Delivered))

	receiver.Answer(http.StatusOK)
	s.CLI("endpoint", "resume", "customer")
	s.CLI("delivery", "redeliver", work.Failed)
	for _, id := range []string{work.Paused, work.BehindCircuit, work.InBackoff, work.Failed} {
		s.AwaitStatus(t, id, rig.Delivered)
		requests := receiver.RequestsFor(id)
		require.NotEmpty(t, requests)
		assert.True(t, requests[len(requests)-1].Verified, "the secret survived")
	}
	assert.EqualValues(t, 500, s.Delivery(t, work.InBackoff).GetAttempts()[0].GetStatusCode(), "the log survived")
	rig.Await(t, "the incident to resolve", func() bool { return !slices.Contains(openIncidents(t, s), work.Incident) })
	assert.Len(t, receiver.RequestsFor(work.Delivered), before, "what was delivered is not sent again")
	assert.NotRegexp(t, `TMPRL1100|(?i)nondetermin|panic`, s.Output())
}

func openIncidents(t *testing.T, s *rig.Service) (ids []int64) {
	reply, err := s.Incidents.ListIncidents(t.Context(), &v1.ListIncidentsRequest{})
	require.NoError(t, err)
	for _, incident := range reply.GetIncidents() {
		if incident.GetOpen() {
			ids = append(ids, incident.GetId())
		}
	}
	return ids
}

func awaitReadyz(t *testing.T, url string, want int) {
	t.Helper()
	rig.Await(t, url+"/readyz to be "+http.StatusText(want), func() bool {
		status, _ := rig.Get(url + "/readyz")
		return status == want
	})
}
