//go:build integration

package chaos

import (
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

// fleet is two API processes and three workers, with all that they depend on.
type fleet struct {
	t             *testing.T
	apis, workers []*rig.Service

	postgres     *pgtest.Server
	databaseURL  string
	temporal     *rig.Process
	temporalPort string
	slack        *slackfake.Server
	pagerDuty    *pagerdutyfake.Server
}

// startFleet starts all five at once, so that they race to migrate the empty database.
func startFleet(t *testing.T, policy string) *fleet {
	f := &fleet{t: t, postgres: pgtest.Start(t), slack: slackfake.New(t), pagerDuty: pagerdutyfake.New(t)}
	f.databaseURL, f.temporalPort = f.postgres.URL(t), strconv.Itoa(rig.FreePort(t))
	f.slack.LiftRateLimits() // the tiers take seconds here, not minutes
	f.startTemporal()

	prepare := func(role string) *rig.Service {
		return rig.Prepare(t, rig.Options{Policy: policy, Args: []string{
			"--role", role, "--database-url", f.databaseURL, "--temporal-address", "127.0.0.1:" + f.temporalPort,
			"--encryption-key", "one-key-for-every-process-of-the-fleet",
			"--slack-api-url", f.slack.URL, "--slack-token", slackfake.Token,
			"--pagerduty-events-url", f.pagerDuty.URL, "--pagerduty-oncall-key", pagerdutyfake.OnCallKey,
			"--pagerduty-lead-key", pagerdutyfake.LeadKey, "--pagerduty-cto-key", pagerdutyfake.CTOKey,
		}})
	}
	f.apis = []*rig.Service{prepare("api"), prepare("api")}
	f.workers = []*rig.Service{prepare("worker"), prepare("worker"), prepare("worker")}
	f.launch(f.processes()...)
	return f
}

func (f *fleet) processes() []*rig.Service { return slices.Concat(f.apis, f.workers) }

func (f *fleet) launch(processes ...*rig.Service) {
	for _, process := range processes {
		process.Launch()
	}
	f.awaitReady()
}

// awaitReady also fails the test if a process has exited unbidden.
func (f *fleet) awaitReady() {
	for _, process := range f.processes() {
		rig.Await(f.t, process.Address+" to be ready", func() bool {
			require.False(f.t, process.Exited(), "%s exited", process.Address)
			status, _ := rig.Get(process.URL + "/readyz")
			return status == http.StatusOK
		})
		process.Conn.ResetConnectBackoff()
	}
}

func (f *fleet) startTemporal() {
	program := os.Getenv("HOOKGOV_TEST_TEMPORALPG") // like HOOKGOV_TEST_BINARY, it saves a link
	if program == "" {
		program = rig.Build(f.t, "./internal/embedded/temporalpg")
	}
	f.temporal = rig.Spawn(f.t, f.t.TempDir(), nil, program, "--database-url", f.databaseURL, "--port", f.temporalPort)
	rig.Await(f.t, "Temporal to be ready", func() bool {
		require.False(f.t, f.temporal.Exited(), "Temporal exited")
		return slices.Contains(strings.Split(f.temporal.Output(), "\n"), "ready")
	})
}

// drained reports whether no delivery is pending.
func (f *fleet) drained() bool {
	pending, err := f.apis[0].Deliveries.ListDeliveries(f.t.Context(),
		&hookgovv1.ListDeliveriesRequest{Filter: &hookgovv1.DeliveryFilter{Status: rig.Pending}, PageSize: 1})
	return err == nil && len(pending.GetDeliveries()) == 0
}

// calm reports whether no incident is open and no notification is owed.
func (f *fleet) calm() bool {
	open, err := f.apis[0].Incidents.ListIncidents(f.t.Context(), &hookgovv1.ListIncidentsRequest{})
	_, metrics := rig.Get(f.apis[0].URL + "/metrics")
	return err == nil && len(open.GetIncidents()) == 0 && strings.Contains(metrics, "\nwebhook_notification_oldest_age_seconds 0\n")
}

// deliveryLog reads every delivery with its attempts.
func (f *fleet) deliveryLog() map[string]*hookgovv1.Delivery {
	var all []*hookgovv1.Delivery
	for request := (&hookgovv1.ListDeliveriesRequest{PageSize: 1000}); ; {
		page, err := f.apis[0].Deliveries.ListDeliveries(f.t.Context(), request)
		require.NoError(f.t, err)
		all = append(all, page.GetDeliveries()...)
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			break
		}
	}
	log := map[string]*hookgovv1.Delivery{}
	var readers errgroup.Group
	readers.SetLimit(8)
	for _, delivery := range all {
		log[delivery.GetId()] = delivery
		readers.Go(func() error {
			reply, err := f.apis[1].Deliveries.GetDelivery(f.t.Context(), &hookgovv1.GetDeliveryRequest{Id: delivery.GetId()})
			delivery.Attempts = reply.GetDelivery().GetAttempts()
			return err
		})
	}
	require.NoError(f.t, readers.Wait())
	return log
}

// incidents reads every incident with its timeline.
func (f *fleet) incidents() (all []*hookgovv1.GetIncidentResponse) {
	listed, err := f.apis[0].Incidents.ListIncidents(f.t.Context(), &hookgovv1.ListIncidentsRequest{IncludeResolved: true, PageSize: 1000})
	require.NoError(f.t, err)
	for _, incident := range listed.GetIncidents() {
		full, err := f.apis[1].Incidents.GetIncident(f.t.Context(), &hookgovv1.GetIncidentRequest{Id: incident.GetId()})
		require.NoError(f.t, err)
		all = append(all, full)
	}
	return all
}
