//go:build integration

package chaos

import (
	"database/sql"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	_ "modernc.org/sqlite"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

// operatorToken is needed because, once a customer has a token, every caller must have one.
const operatorToken = "the-operator-of-the-chaos-run"

// fleet is two API processes and three workers with all that they depend on, or else one embedded process in both roles.
type fleet struct {
	t             *testing.T
	apis, workers []*rig.Service
	// program is the binary that they all start as.
	program string

	outbox       *outbox
	postgres     *pgtest.Server
	databaseURL  string
	temporal     *rig.Process
	temporalPort string
	slack        *slackfake.Server
	pagerDuty    *pagerdutyfake.Server
}

func newFleet(t *testing.T, program string) *fleet {
	f := &fleet{t: t, program: program, slack: slackfake.New(t), pagerDuty: pagerdutyfake.New(t)}
	f.slack.LiftRateLimits() // the tiers take seconds here, not minutes
	return f
}

func (f *fleet) prepare(policy string, args ...string) *rig.Service {
	process := rig.Prepare(f.t, rig.Options{Policy: policy, Embedded: true, OperatorToken: operatorToken, Args: append(args,
		"--slack-api-url", f.slack.URL, "--slack-token", slackfake.Token,
		"--pagerduty-events-url", f.pagerDuty.URL, "--pagerduty-oncall-key", pagerdutyfake.OnCallKey,
		"--pagerduty-lead-key", pagerdutyfake.LeadKey, "--pagerduty-cto-key", pagerdutyfake.CTOKey,
	)})
	process.Command = []string{f.program}
	return process
}

func startEmbedded(t *testing.T, program, policy string) *fleet {
	f := newFleet(t, program)
	f.apis = []*rig.Service{f.prepare(policy)}
	f.workers = f.apis
	f.launch(f.apis...)
	return f
}

// startFleet starts all five at once, so that they race to migrate the empty database.
func startFleet(t *testing.T, program, policy string) *fleet {
	f := newFleet(t, program)
	f.outbox = startOutbox(t, program)
	f.postgres = pgtest.Start(t)
	f.databaseURL, f.temporalPort = f.postgres.URL(t), strconv.Itoa(rig.FreePort(t))
	f.startTemporal()

	prepare := func(role string) *rig.Service {
		return f.prepare(policy, "--role", role, "--database-url", f.databaseURL, "--temporal-address", "127.0.0.1:"+f.temporalPort,
			"--encryption-key", "one-key-for-every-process-of-the-fleet", "--outbox-url", f.outbox.url)
	}
	f.apis = []*rig.Service{prepare("api"), prepare("api")}
	f.workers = []*rig.Service{prepare("worker"), prepare("worker"), prepare("worker")}
	if *full {
		f.prepareFirewall()
	}
	f.launch(f.processes()...)
	return f
}

func (f *fleet) processes() []*rig.Service { return slices.Compact(slices.Concat(f.apis, f.workers)) }

func (f *fleet) databasePort() string { return strings.TrimPrefix(f.postgres.Address(), "127.0.0.1:") }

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
	metrics := f.apis[0].Metrics()
	return err == nil && len(open.GetIncidents()) == 0 && strings.Contains(metrics, "\nwebhook_notification_oldest_age_seconds 0\n")
}

// openStore goes behind hookgov's back.
func (f *fleet) openStore() *sql.DB {
	driver, source := "pgx", f.databaseURL
	if source == "" {
		driver, source = "sqlite", filepath.Join(f.apis[0].Dir, "hookgov-data", "hookgov.db")+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, source)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = db.Close() })
	return db
}

// deliveryLog lists every delivery. Their attempts come from the store, since the API gives them one delivery at a time.
func (f *fleet) deliveryLog() map[string]*hookgovv1.Delivery {
	log := map[string]*hookgovv1.Delivery{}
	for request := (&hookgovv1.ListDeliveriesRequest{PageSize: 1000}); ; {
		page, err := f.apis[0].Deliveries.ListDeliveries(f.t.Context(), request)
		require.NoError(f.t, err)
		for _, delivery := range page.GetDeliveries() {
			log[delivery.GetId()] = delivery
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			break
		}
	}
	rows, err := f.openStore().QueryContext(f.t.Context(),
		`SELECT delivery_id, round, probe, started_at, duration_ns, kind, status_code, detail FROM attempts ORDER BY delivery_id, request`)
	require.NoError(f.t, err)
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var id string
		var startedAt int64
		var took time.Duration
		attempt := &hookgovv1.Attempt{}
		require.NoError(f.t, rows.Scan(&id, &attempt.Round, &attempt.Probe, &startedAt, &took, &attempt.Result, &attempt.StatusCode, &attempt.Detail))
		attempt.Duration = durationpb.New(took)
		if attempt.StartedAt = timestamppb.New(time.UnixMicro(startedAt)); log[id] != nil { // else the checker finds it lost
			log[id].Attempts = append(log[id].Attempts, attempt)
		}
	}
	require.NoError(f.t, rows.Err())
	return log
}

// incidents reads every incident with its timeline.
func (f *fleet) incidents() (all []*hookgovv1.GetIncidentResponse) {
	listed, err := f.apis[0].Incidents.ListIncidents(f.t.Context(), &hookgovv1.ListIncidentsRequest{IncludeResolved: true, PageSize: 1000})
	require.NoError(f.t, err)
	for _, incident := range listed.GetIncidents() {
		full, err := f.apis[0].Incidents.GetIncident(f.t.Context(), &hookgovv1.GetIncidentRequest{Id: incident.GetId()})
		require.NoError(f.t, err)
		all = append(all, full)
	}
	return all
}
