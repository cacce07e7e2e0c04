package telemetry

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/store"
)

// scrapeTimeout is within Prometheus's default, so that a hung store is reported as down.
const scrapeTimeout = 8 * time.Second

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	circuitState       = gauge("webhook_circuit_state", "1 for the state that the endpoint's circuit is in. Forced counts as open.", "service", "state")
	backlogSize        = gauge("webhook_backlog_deliveries", "Pending deliveries.", "priority")
	backlogAge         = gauge("webhook_backlog_oldest_age_seconds", "How long the oldest pending delivery has waited, but for what its own tenant holds back.", "priority")
	openIncidents      = gauge("webhook_open_incidents", "Endpoints' open incidents.", "tier")
	notificationAge    = gauge("webhook_notification_oldest_age_seconds", "How long the oldest unsent notification has waited.")
	overduePostMortems = gauge("webhook_postmortems_overdue", "Post-mortems past their due time.")
	storeUp            = gauge("webhook_store_up", "1 if the store answered this scrape, and took a write.")
	temporalUp         = gauge("webhook_temporal_up", "1 if Temporal answered this process's last check.")
)

// Watch adds the gauges. They are read from the store on each scrape, so every
// process reports the same.
func (m *Metrics) Watch(st *store.Store, temporalHealth func() error) {
	m.registry.MustRegister(gauges{m, st, temporalHealth})
}

type gauges struct {
	*Metrics
	store          *store.Store
	temporalHealth func() error
}

// Describe names none, which spares the registry checking 30,000 series against them.
func (gauges) Describe(chan<- *prometheus.Desc) {}

type report func(desc *prometheus.Desc, value float64, labels ...string)

func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	err := errors.Join(g.circuits(ctx, set), g.backlog(ctx, set), g.incidents(ctx, set), g.writable(ctx))
	if err != nil {
		g.log.Warn("could not use the store for /metrics", "error", err)
	}
	set(storeUp, oneIf(err == nil))
	set(temporalUp, oneIf(g.temporalHealth() == nil))
}

// writable gives up early, so that a commit which hangs does not cost the whole scrape.
func (g gauges) writable(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout/2)
	defer cancel()
	return g.store.CheckWritable(ctx)
}

func (g gauges) circuits(ctx context.Context, set report) error {
	circuits, err := g.store.Circuits(ctx, "", "", math.MaxInt32)
	now := time.Now()
	for _, circuit := range circuits {
		for _, state := range []breaker.State{breaker.Open, breaker.Closed, breaker.HalfOpen} {
			set(circuitState, oneIf(circuit.Circuit.State(now) == state), circuit.Endpoint, string(state))
		}
	}
	return err
}

func (g gauges) backlog(ctx context.Context, set report) error {
	backlog, err := g.store.Backlog(ctx, "")
	if err != nil {
		return err
	}
	for _, entry := range backlog {
		set(backlogSize, float64(entry.Pending), entry.Priority.String())
		set(backlogAge, age(entry.OldestSince), entry.Priority.String())
	}
	return nil
}

func (g gauges) incidents(ctx context.Context, set report) error {
	byTier, err := g.store.OpenIncidentsByTier(ctx)
	if err != nil {
		return err
	}
	for tier, count := range byTier {
		set(openIncidents, float64(count), strconv.Itoa(int(tier)))
	}
	owedSince, err := g.store.OldestOwedNotice(ctx)
	if err != nil {
		return err
	}
	set(notificationAge, age(owedSince))
	postMortems, err := g.store.PostMortems(ctx, false)
	if err != nil {
		return err
	}
	var overdue float64
	for _, postMortem := range postMortems {
		overdue += oneIf(time.Now().After(postMortem.DueAt))
	}
	set(overduePostMortems, overdue)
	return nil
}

func age(since time.Time) float64 {
	if since.IsZero() {
		return 0
	}
	return max(0, time.Since(since).Seconds())
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
