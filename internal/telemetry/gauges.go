package telemetry

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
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
	teamsOpenIncidents = gauge("webhook_open_incidents", "Endpoints' open incidents.", "team", "tier")
	customerEndpoints  = gauge("webhook_customer_endpoints", "Customers' endpoints, by how they stand.", "state")
	letterAge          = gauge("webhook_mail_oldest_age_seconds", "How long the oldest mail or digest has been failing to go out.")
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
	if err != nil {
		return err
	}
	now, owners, customers := time.Now(), map[string][]*dto.LabelPair{}, map[string]float64{"healthy": 0, "failing": 0, "disabled": 0}
	for _, circuit := range circuits {
		if owners[circuit.Endpoint] = ownerLabels(circuit); circuit.Customer {
			customers[standing(circuit)]++
		}
		for _, state := range []breaker.State{breaker.Open, breaker.Closed, breaker.HalfOpen} {
			set(circuitState, oneIf(circuit.Circuit.State(now) == state), circuit.Endpoint, string(state))
		}
	}
	for state, count := range customers {
		set(customerEndpoints, count, state)
	}
	g.owners.Store(&owners)
	return nil
}

func standing(c store.EndpointCircuit) string {
	switch {
	case c.Disabled():
		return "disabled"
	case c.Incident != 0 || c.Told == webhook.Failing || c.Told == webhook.DisablingSoon:
		return "failing"
	}
	return "healthy"
}

func ownerLabels(c store.EndpointCircuit) (labels []*dto.LabelPair) {
	if c.Team != "" {
		labels = append(labels, &dto.LabelPair{Name: new("team"), Value: &c.Team})
	}
	if c.Customer {
		labels = append(labels, &dto.LabelPair{Name: new("customer"), Value: new("true")})
	}
	return labels
}

// gather gives each endpoint's series its owner's labels, as they are now. They are
// added here, so that a series with none is spelled as it has always been.
func (m *Metrics) gather() ([]*dto.MetricFamily, error) {
	families, err := m.registry.Gather()
	owners := m.owners.Load()
	for n := 0; owners != nil && n < len(families); n++ {
		for _, series := range families[n].GetMetric() {
			if at := slices.IndexFunc(series.GetLabel(), func(label *dto.LabelPair) bool { return label.GetName() == "service" }); at >= 0 {
				series.Label = append(slices.Clip(series.GetLabel()), (*owners)[series.GetLabel()[at].GetValue()]...)
			}
		}
	}
	return families, err
}

func (g gauges) backlog(ctx context.Context, set report) error {
	backlog, err := g.store.Backlog(ctx, store.Scope{})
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
	for of, count := range byTier {
		if tier := strconv.Itoa(int(of.Tier)); of.Team == "" {
			set(openIncidents, float64(count), tier)
		} else {
			set(teamsOpenIncidents, float64(count), of.Team, tier)
		}
	}
	failingSince, err := g.store.OldestOwedLetter(ctx)
	if err != nil {
		return err
	}
	set(letterAge, age(failingSince))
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
