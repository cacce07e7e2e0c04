package telemetry

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// scrapeTimeout is within Prometheus's default, so that a hung store is reported as down.
const scrapeTimeout = 8 * time.Second

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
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
func (m *Metrics) Watch(st *engine.Engine, temporalHealth func() error) {
	m.types.follow(st.Declares)
	m.registry.MustRegister(gauges{m, st, temporalHealth})
}

type gauges struct {
	*Metrics
	engine         *engine.Engine
	temporalHealth func() error
}

// Describe names none, since two share a name.
func (gauges) Describe(chan<- *prometheus.Desc) {}

type report func(desc *prometheus.Desc, value float64, labels ...string)

func (g gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	err := errors.Join(g.customers(ctx, set), g.backlog(ctx, set), g.incidents(ctx, set), g.writable(ctx))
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
	return g.engine.CheckWritable(ctx)
}

// FollowEndpoints drops the series of deleted ones. Each scrape does that too, but there may be none.
func (m *Metrics) FollowEndpoints(ctx context.Context, st *engine.Engine) error {
	_, err, _ := m.readingRoster.Do("", func() (any, error) {
		roster, err := m.endpoints.follow(func() ([]rostered, error) { return readRoster(ctx, st) })
		m.roster.Store(&roster)
		return nil, err
	})
	return err
}

func (g gauges) customers(ctx context.Context, set report) error {
	if err := g.FollowEndpoints(ctx, g.engine); err != nil {
		return err
	}
	customers := map[string]float64{"healthy": 0, "failing": 0, "disabled": 0}
	for _, endpoint := range *g.roster.Load() {
		if endpoint.customer {
			customers[endpoint.standing]++
		}
	}
	for state, count := range customers {
		set(customerEndpoints, count, state)
	}
	return nil
}

func standing(c engine.EndpointCircuit) string {
	switch {
	case c.Disabled():
		return "disabled"
	case c.Incident != 0 || c.Told == webhook.Failing || c.Told == webhook.DisablingSoon:
		return "failing"
	}
	return "healthy"
}

func (g gauges) backlog(ctx context.Context, set report) error {
	backlog, err := g.engine.Backlog(ctx, engine.Scope{})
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
	byTier, err := g.engine.OpenIncidentsByTier(ctx)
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
	failingSince, err := g.engine.OldestOwedLetter(ctx)
	if err != nil {
		return err
	}
	set(letterAge, age(failingSince))
	owedSince, err := g.engine.OldestOwedNotice(ctx)
	if err != nil {
		return err
	}
	set(notificationAge, age(owedSince))
	postMortems, err := g.engine.PostMortems(ctx, false)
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
