//go:build integration

package operations

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

const encryptionKey = "a-key-for-tests-of-32-characters"

// cluster is the Temporal CLI's server, on a port and a file that outlast it.
type cluster struct {
	*rig.Process
	dir, port, address string
}

func startCluster(t *testing.T, args ...string) *cluster {
	c := &cluster{dir: t.TempDir(), port: strconv.Itoa(rig.FreePort(t))}
	c.address = "127.0.0.1:" + c.port
	c.start(t, args...)
	return c
}

func (c *cluster) start(t *testing.T, args ...string) {
	c.Process = rig.Spawn(t, c.dir, nil, "temporal", append([]string{
		"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", c.port, "--db-filename", "temporal.db",
	}, args...)...)
	c.AwaitOutput(t, "Server:")
}

func (c *cluster) startedEagerly(t *testing.T, namespace, deliveryID string) bool {
	history := mustRun(t, ".", "temporal", "workflow", "show", "--address", c.address, "-n", namespace, "-w", "delivery/"+deliveryID, "-o", "json")
	return strings.Contains(history, "eagerExecutionAccepted")
}

// runAdvice runs the command that a process printed, as it stands.
func runAdvice(t *testing.T, p *rig.Process, beginning string) {
	p.AwaitOutput(t, beginning)
	mustRun(t, t.TempDir(), "sh", "-c", regexp.MustCompile(beginning+`[^"\n]*`).FindString(p.Output()))
}

func TestEachRoleIsReadyWhenItCanDoItsJob(t *testing.T) {
	t.Parallel()
	database, temporal, receiver := pgtest.Start(t), startCluster(t), rig.NewReceiver(t)
	url := database.URL(t)
	launch := func(role, policy string) *rig.Service {
		s := rig.Prepare(t, rig.Options{Policy: policy, Env: []string{"TEMPORAL_NAMESPACE=hooks"}, Args: []string{
			"--role", role, "--database-url", url, "--temporal-address", temporal.address, "--encryption-key", encryptionKey,
		}})
		s.Launch()
		s.AwaitOutput(t, "namespace hooks")
		return s
	}
	api, worker := launch("api", "endpoints:\n"+receiver.Endpoint("billing")), launch("worker", "")

	awaitReadyz(t, api.URL, http.StatusOK)
	awaitReadyz(t, worker.URL, http.StatusServiceUnavailable)
	early := api.Send(t, "billing", rig.Normal)
	assert.Contains(t, api.Try("doctor").Stdout, "temporal operator namespace create")
	runAdvice(t, worker.Process, "temporal operator namespace create")
	awaitReadyz(t, worker.URL, http.StatusOK)
	api.AwaitStatus(t, early, rig.Delivered)
	assert.True(t, temporal.startedEagerly(t, "hooks", api.AwaitStatus(t, api.Send(t, "billing", rig.Normal), rig.Delivered).GetId()))
	attributes := mustRun(t, ".", "temporal", "operator", "search-attribute", "list", "--address", temporal.address, "--namespace", "hooks")
	for _, name := range []string{"WebhookEndpoint", "WebhookPriority", "WebhookEvent", "EscalationTier"} {
		assert.Contains(t, attributes, name)
	}
	assert.NotContains(t, worker.Output(), "less than the policy's retention")
	assert.NotZero(t, worker.Try("delivery", "list").Code, "a worker serves no API")
	all := launch("all", "")

	temporal.Kill()
	awaitReadyz(t, worker.URL, http.StatusServiceUnavailable)
	all.AwaitOutput(t, "Temporal is down")
	var waiting []string
	for _, s := range []*rig.Service{api, all} {
		awaitReadyz(t, s.URL, http.StatusOK)
		waiting = append(waiting, s.Send(t, "billing", rig.Normal))
	}
	temporal.start(t)
	awaitReadyz(t, worker.URL, http.StatusOK)
	for _, id := range waiting {
		api.AwaitStatus(t, id, rig.Delivered)
	}

	database.Stop(t)
	for _, s := range []*rig.Service{api, worker, all} {
		awaitReadyz(t, s.URL, http.StatusServiceUnavailable)
		alive, _ := rig.Get(s.URL + "/healthz")
		assert.Equal(t, http.StatusOK, alive)
	}
	_, err := api.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "unkept", Payload: "{}"})
	require.ErrorContains(t, err, "Unavailable")
	database.Start(t)
	for _, s := range []*rig.Service{api, worker, all} {
		awaitReadyz(t, s.URL, http.StatusOK)
	}
	api.AwaitStatus(t, api.Send(t, "billing", rig.Normal), rig.Delivered)
}

func TestAClusterWithoutEagerStartAndWithAShortRetention(t *testing.T) {
	t.Parallel()
	temporal := startCluster(t, "--dynamic-config-value", "system.enableEagerWorkflowStart=false",
		"--dynamic-config-value", "system.enableActivityEagerExecution=false")
	healthy, failing := rig.NewReceiver(t), rig.NewReceiver(t)
	failing.Answer(http.StatusBadGateway)
	s := rig.Serve(t, rig.Options{
		Policy: "endpoints:\n" + healthy.Endpoint("healthy") + failing.Endpoint("failing") + "retry: {schedule: [100ms]}\n",
		Args:   []string{"--temporal-address", temporal.address},
	})
	var ids []string
	for range 20 {
		ids = append(ids, s.Send(t, "healthy", rig.Normal))
	}
	s.AwaitStatus(t, s.Send(t, "failing", rig.High), rig.Failed)
	assert.Len(t, failing.Requests(), 3)
	for _, id := range ids {
		s.AwaitStatus(t, id, rig.Delivered)
		assert.Len(t, healthy.RequestsFor(id), 1)
	}
	assert.False(t, temporal.startedEagerly(t, "default", ids[0]))

	assert.Contains(t, s.CLI("doctor"), "ended workflows are kept for 24h")
	mustRun(t, ".", "temporal", "operator", "namespace", "update", "--address", temporal.address, "--namespace", "default", "--retention", "7d")
	rig.Await(t, "the doctor to see the new retention", func() bool { return strings.Contains(s.CLI("doctor"), "ended workflows are kept for 7d") })
}

func TestMovingToPostgreSQLAndAClusterLosesNothing(t *testing.T) {
	t.Parallel()
	url, receiver := pgtest.Start(t).URL(t), rig.NewReceiver(t)
	old, work := leaveUnfinished(t, receiver)
	old.CLI("send", "e", "{}", "--tenant", "nobody", "--idempotency-key", "k") // which stores an empty payload
	assert.Contains(t, old.Try("migrate-store", "--database-url", url).Stderr, "stop hookgov first")
	require.Zero(t, old.Stop())
	old.Start("--operator-token", operatorToken)
	token := strings.TrimSpace(old.CLI("token", "create", "shop", "--role", "viewer", "--token", operatorToken))
	require.Zero(t, old.Stop())

	assert.Contains(t, old.CLI("migrate-store", "--database-url", url), "Copied")
	assert.Contains(t, old.Try("migrate-store", "--database-url", url).Stderr, "already holds a store")
	stale := old.Try("backup", "stale")
	assert.NotZero(t, stale.Code)
	assert.Contains(t, stale.Stderr, "pg_dump")
	old.Launch()
	assert.NotZero(t, old.Wait())
	assert.Contains(t, old.Output(), "has moved to PostgreSQL")
	moved := rig.Prepare(t, rig.Options{
		Policy: rolledBackPolicy,
		Args:   []string{"--database-url", url, "--temporal-address", startCluster(t).address, "--egress-proxy", receiver.URL},
		Env: []string{
			"HOOKGOV_ENCRYPTION_KEY=" + strings.TrimSpace(string(read(t, old.Dir, "hookgov-data", "encryption.key"))),
			"HOOKGOV_OPERATOR_TOKEN=" + operatorToken, "HOOKGOV_TOKEN=" + operatorToken,
		},
	})
	authorize(t, moved)
	moved.Start()
	assert.Contains(t, moved.CLI("endpoint", "list", "--token", token), "customer")
	assert.Contains(t, moved.CLI("audit"), "customer")
	work.finish(t, moved, receiver)

	receiver.Answer(http.StatusBadRequest)
	moved.AwaitStatus(t, moved.Send(t, "customer", rig.Low), rig.Failed)
	assert.Greater(t, openIncidents(t, moved)[0], work.Incident, "incidents' numbers go on")
}
