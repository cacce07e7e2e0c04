// Package telemetry is what hookgov reports of itself: metrics, the log of each
// delivery, and traces.
package telemetry

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Metrics counts and logs what this process does. It is the store's Observer.
type Metrics struct {
	registry           *prometheus.Registry
	log                *slog.Logger
	warnOfUnsubscribed rate.Sometimes
	scrapes            *semaphore.Weighted

	endpoints endpointCounters
	types     typeCounters
	// roster is empty if the latest reading failed. Scrapes that come together share a reading.
	roster        atomic.Pointer[[]rostered]
	readingRoster singleflight.Group

	accepted, notifications *prometheus.CounterVec
	unsubscribed            prometheus.Counter
	attemptDuration         prometheus.Histogram
	latency                 *prometheus.HistogramVec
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
		scrapes: semaphore.NewWeighted(maxScrapes), endpoints: endpointCounters{byName: map[string]*endpointCounts{}},
		accepted:      counter("webhook_events_accepted_total", "Events accepted.", "priority"),
		unsubscribed:  counter("webhook_events_unsubscribed_total", "Events accepted that no endpoint subscribes to.").WithLabelValues(),
		notifications: counter("webhook_notification_failures_total", "Tries at a notification that failed.", "integration", "outcome"),
		types: typeCounters{
			accepted:   counter("webhook_type_events_total", "Events accepted, by declared type.", "event"),
			deliveries: counter("webhook_type_deliveries_total", "Deliveries by how they first ended, and by declared type.", "event", "result"),
			labelled:   map[string]bool{},
		},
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

// Accepted counts an event, and now and then logs one that goes nowhere.
func (m *Metrics) Accepted(event webhook.Event, subscribers int) {
	m.accepted.WithLabelValues(event.Priority.String()).Inc()
	m.types.accepted.WithLabelValues(m.types.label(event.Name)).Inc()
	if subscribers == 0 {
		m.unsubscribed.Inc()
		m.warnOfUnsubscribed.Do(func() {
			m.log.Warn("no endpoint subscribes to an event, so it goes nowhere", "event", event.Name, "tenant", event.Tenant)
		})
	}
}

// FilterFailed counts and logs a delivery that failed because its filter could not judge it.
func (m *Metrics) FilterFailed(delivery webhook.Delivery) {
	m.endpoints.add(delivery.Endpoint, series{counter: filterFailuresTotal}, 1)
	m.log.Warn("not delivered", "delivery", delivery.ID, "endpoint", delivery.Endpoint, "status", delivery.Status, "reason", delivery.Reason)
}

// Attempted counts a request, and logs one that failed.
func (m *Metrics) Attempted(delivery webhook.Delivery, attempt webhook.Attempt) {
	m.endpoints.add(delivery.Endpoint, series{counter: attemptsTotal, result: string(attempt.Kind)}, 1)
	if attempt.Kind != webhook.Interrupted && attempt.Kind != webhook.TransformFailed {
		m.attemptDuration.Observe(attempt.Duration.Seconds())
	}
	if attempt.Kind != webhook.Success && attempt.Kind != webhook.Limited {
		m.log.Info("attempt failed", "delivery", delivery.ID, "endpoint", delivery.Endpoint,
			"attempt", attempt.Number, "probe", attempt.Probe, "result", attempt.Summary(), "detail", attempt.Detail)
	}
}

// Ended counts and logs the end of a round.
func (m *Metrics) Ended(delivery webhook.Delivery) {
	priority := delivery.Priority
	m.endpoints.add(delivery.Endpoint, series{deliveriesTotal, priority, string(delivery.Status)}, 1)
	if delivery.Round == 1 { // so that a resend does not count twice
		m.types.deliveries.WithLabelValues(m.types.label(delivery.Event), string(delivery.Status)).Inc()
	}
	if delivery.Status != webhook.Delivered {
		m.log.Warn("not delivered", "delivery", delivery.ID, "endpoint", delivery.Endpoint, "status", delivery.Status, "reason", delivery.Reason)
		return
	}
	latency := delivery.FinishedAt.Sub(delivery.AcceptedAt)
	m.log.Info("delivered", "delivery", delivery.ID, "endpoint", delivery.Endpoint, "attempts", delivery.Spent, "latency", latency)
	if delivery.Round == 1 && !delivery.Backfilled {
		m.latency.WithLabelValues(priority.String()).Observe(latency.Seconds())
		m.endpoints.add(delivery.Endpoint, series{counter: breachesTotal, priority: priority}, 0) // from zero, as above
		if !delivery.Breached && !delivery.FinishedAt.After(delivery.Deadline) {                  // what its tenant held back is neither
			m.endpoints.add(delivery.Endpoint, series{counter: metTotal, priority: priority}, 1)
		}
	}
}

// Breached counts and logs a breach.
func (m *Metrics) Breached(delivery webhook.Delivery) {
	m.endpoints.add(delivery.Endpoint, series{counter: breachesTotal, priority: delivery.Priority}, 1)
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
