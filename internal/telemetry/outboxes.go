package telemetry

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hookgov/hookgov/internal/outbox"
)

var (
	outboxUp       = gauge("webhook_outbox_up", "1 if hookgov could read and delete all of the outbox's rows at this scrape.", "outbox")
	outboxSetAside = gauge("webhook_outbox_set_aside_rows", "Rows of the outbox that could not become events.", "outbox")
	outboxAge      = gauge("webhook_outbox_oldest_age_seconds", "How long the outbox's first row has waited to be relayed.", "outbox")
)

// WatchOutbox adds an outbox's gauges.
func (m *Metrics) WatchOutbox(table *outbox.Table) { m.registry.MustRegister(outboxGauges{table}) }

type outboxGauges struct{ table *outbox.Table }

// Describe names none, since several outboxes share the names.
func (outboxGauges) Describe(chan<- *prometheus.Desc) {}

func (g outboxGauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout/2)
	defer cancel()
	set := func(desc *prometheus.Desc, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, g.table.Name)
	}
	standing, err := g.table.Standing(ctx)
	if err != nil {
		set(outboxUp, 0)
		return
	}
	set(outboxUp, 1)
	set(outboxSetAside, float64(standing.SetAside))
	set(outboxAge, standing.OldestWait.Seconds())
}
