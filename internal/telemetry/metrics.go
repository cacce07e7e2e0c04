// Package telemetry is what hookgov reports of itself: metrics, the log of each
// delivery, and traces.
package telemetry

import (
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Metrics counts and logs what this process does. It is the store's Observer.
type Metrics struct {
	registry           *prometheus.Registry
	log                *slog.Logger
	warnOfUnsubscribed rate.Sometimes
	// owners has each endpoint's further labels, as of the last scrape that could read them.
	owners atomic.Pointer[map[string][]*dto.LabelPair]

	accepted, deliveries, attempts, met, breaches, notifications, filterFailures *prometheus.CounterVec
	unsubscribed                                                                 prometheus.Counter
	attemptDuration                                                              prometheus.Histogram
	latency                                                                      *prometheus.HistogramVec
}

// NewMetrics returns them in a registry of their own.
func NewMetrics(log *slog.Logger) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		registry: registry, log: log, warnOfUnsubscribed: rate.Sometimes{Interval: time.Minute},
		accepted:       counter("webhook_events_accepted_total", "Events accepted.", "priority"),
		unsubscribed:   counter("webhook_events_unsubscribed_total", "Events accepted that no endpoint subscribes to.").WithLabelValues(),
		deliveries:     counter("webhook_deliveries_total", "Rounds of deliveries that have ended.", "service", "priority", "result"),
		attempts:       counter("webhook_attempts_total", "Requests made, probes among them.", "service", "result"),
		met:            counter("webhook_sla_met_total", "Deliveries made within their deadline.", "service", "priority"),
		breaches:       counter("webhook_sla_breaches_total", "Deliveries that passed their deadline or failed, each counted once.", "service", "priority"),
		filterFailures: counter("webhook_filter_failures_total", "Events that an endpoint's filter could not judge, and that it was not sent.", "service"),
		notifications:  counter("webhook_notification_failures_total", "Tries at a notification that failed.", "integration", "outcome"),
		attemptDuration: with.NewHistogram(prometheus.HistogramOpts{
			Name: "webhook_attempt_duration_seconds", Help: "How long requests took.",
			Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30},
		}),
		latency: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "webhook_delivery_latency_seconds", Help: "Time from acceptance to the 2xx.",
			Buckets: []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30, 60, 300, 900, 3600, 21600, 86400},
		}, []string{"priority"}),
	}
	// A series that begins at zero lets an alert see its first increase.
	for _, priority := range webhook.Priorities {
		m.accepted.WithLabelValues(priority.String())
		m.latency.WithLabelValues(priority.String())
	}
	return m
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(prometheus.GathererFunc(m.gather), promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Accepted counts an event, and now and then logs one that goes nowhere.
func (m *Metrics) Accepted(event webhook.Event, subscribers int) {
	if m.accepted.WithLabelValues(event.Priority.String()).Inc(); subscribers == 0 {
		m.unsubscribed.Inc()
		m.warnOfUnsubscribed.Do(func() {
			m.log.Warn("no endpoint subscribes to an event, so it goes nowhere", "event", event.Name, "tenant", event.Tenant)
		})
	}
}

// FilterFailed counts and logs a delivery that was not sent for it.
func (m *Metrics) FilterFailed(delivery webhook.Delivery) {
	m.filterFailures.WithLabelValues(delivery.Endpoint).Inc()
	m.log.Warn("not delivered", "delivery", delivery.ID, "endpoint", delivery.Endpoint, "status", delivery.Status, "reason", delivery.Reason)
}

// Attempted counts a request, and logs one that failed.
func (m *Metrics) Attempted(delivery webhook.Delivery, attempt webhook.Attempt) {
	m.attempts.WithLabelValues(delivery.Endpoint, string(attempt.Kind)).Inc()
	if attempt.Kind != webhook.Interrupted {
		m.attemptDuration.Observe(attempt.Duration.Seconds())
	}
	if attempt.Kind != webhook.Success {
		m.log.Info("attempt failed", "delivery", delivery.ID, "endpoint", delivery.Endpoint,
			"attempt", attempt.Number, "probe", attempt.Probe, "result", attempt.Summary(), "detail", attempt.Detail)
	}
}

// Ended counts and logs the end of a round.
func (m *Metrics) Ended(delivery webhook.Delivery) {
	priority := delivery.Priority.String()
	m.deliveries.WithLabelValues(delivery.Endpoint, priority, string(delivery.Status)).Inc()
	if delivery.Status != webhook.Delivered {
		m.log.Warn("not delivered", "delivery", delivery.ID, "endpoint", delivery.Endpoint, "status", delivery.Status, "reason", delivery.Reason)
		return
	}
	latency := delivery.FinishedAt.Sub(delivery.AcceptedAt)
	m.log.Info("delivered", "delivery", delivery.ID, "endpoint", delivery.Endpoint, "attempts", delivery.Spent, "latency", latency)
	if delivery.Round == 1 && !delivery.Backfilled {
		m.latency.WithLabelValues(priority).Observe(latency.Seconds())
		m.breaches.WithLabelValues(delivery.Endpoint, priority)                  // from zero, as above
		if !delivery.Breached && !delivery.FinishedAt.After(delivery.Deadline) { // what its tenant held back is neither
			m.met.WithLabelValues(delivery.Endpoint, priority).Inc()
		}
	}
}

// Breached counts and logs a breach.
func (m *Metrics) Breached(delivery webhook.Delivery) {
	m.breaches.WithLabelValues(delivery.Endpoint, delivery.Priority.String()).Inc()
	m.log.Warn("SLA breached", "delivery", delivery.ID, "endpoint", delivery.Endpoint, "priority", delivery.Priority)
}

// ExpectNotifications begins an integration's series at zero.
func (m *Metrics) ExpectNotifications(integration string) {
	m.notifications.WithLabelValues(strings.ToLower(integration), "retried")
	m.notifications.WithLabelValues(strings.ToLower(integration), "refused")
}

// NotificationFailed counts a try that will be repeated, or was refused for good.
func (m *Metrics) NotificationFailed(integration string, refused bool) {
	outcome := "retried"
	if refused {
		outcome = "refused"
	}
	m.notifications.WithLabelValues(strings.ToLower(integration), outcome).Inc()
}
