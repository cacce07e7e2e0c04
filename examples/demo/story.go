package main

import (
	"context"
	"fmt"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/periodic"
)

// policy is the default one, but for its timers.
func policy(receivers string) string {
	return fmt.Sprintf(`endpoints:
  - {name: orders, url: %[1]s/orders, secret: %[2]s, events: [order.*]}
  - {name: search, url: %[1]s/search, secret: %[2]s, events: [product.*]}
  - {name: billing, url: %[1]s/billing, secret: %[2]s, events: [invoice.*], auto_redeliver: true}
retry: {schedule: [1s, 2s, 4s]}
priorities: {critical: {deadline: 8s}}
circuit: {recovery_timeout: 8s}
escalation: {tier2_after: 10s, tier3_after: 20s, resolve_after: 6s}
`, receivers, secret)
}

// story stops at its first error, which keeps the chapters free of error handling.
type story struct {
	ctx context.Context
	*service
	err error
}

func tell(ctx context.Context, hookgov *service, receivers *receivers) error {
	s := &story{ctx: ctx, service: hookgov}

	s.chapter("1. An event is delivered, and the receiver verifies its signature")
	s.run("send", "order.created", `{"id":1042}`, "--wait")

	s.chapter("2. A flaky receiver is retried: high priority has three attempts")
	s.run("send", "product.updated", `{"sku":"A-7"}`, "--priority", "high", "--wait")

	s.chapter("3. Billing is dead. Five failures open its circuit, and Tier 1 alerts at once")
	for n := range 5 {
		s.send("invoice.sent", n+1, hookgovv1.Priority_PRIORITY_LOW)
	}
	s.await(func(incident *hookgovv1.Incident) bool { return incident.GetFailed() == 5 })
	s.run("circuit", "list")

	s.chapter("4. New events are held, with their budgets whole. Tier 2 starts after 10s here, and 5m in production")
	s.send("invoice.paid", 6, hookgovv1.Priority_PRIORITY_CRITICAL)
	s.send("invoice.sent", 7, hookgovv1.Priority_PRIORITY_LOW)
	s.await(func(incident *hookgovv1.Incident) bool { return incident.GetTier() >= 2 })

	s.chapter("5. Tier 3 starts after 20s here, and 15m in production. A critical event is late, so the CTO is paged too")
	s.await(func(incident *hookgovv1.Incident) bool { return incident.GetTier() == 3 })

	s.chapter("6. Billing comes back. Probes close the circuit, the held events drain, the failed ones are sent again, and the incident resolves")
	receivers.billingIsBack.Store(true)
	s.await(func(incident *hookgovv1.Incident) bool { return !incident.GetOpen() })
	s.run("delivery", "list")

	s.chapter("That is the story. The service stays up until Ctrl-C")
	if s.err == nil {
		fmt.Printf("Temporal UI  http://%s\nHealth page  http://%s/d/webhook-health\nOr try:      %s incident show 1 --server %[2]s\n", s.ui, s.address, s.binary)
	}
	return s.err
}

func (s *story) chapter(title string) {
	if s.pause(2 * time.Second); s.err == nil { // time to read, and for the last chapter's alerts to print
		fmt.Printf("\n=== %s\n\n", title)
	}
}

func (s *story) pause(length time.Duration) {
	if !periodic.Sleep(s.ctx, length) {
		s.err = s.ctx.Err()
	}
}

func (s *story) run(args ...string) {
	if s.err == nil {
		s.err = s.command(s.ctx, args...)
	}
}

func (s *story) send(event string, invoice int, priority hookgovv1.Priority) {
	if s.err == nil {
		fmt.Printf("producer: sends %s for invoice %d, %s\n", event, invoice, priority)
		_, s.err = s.deliveries.Send(s.ctx, &hookgovv1.SendRequest{Event: event, Payload: fmt.Sprintf(`{"invoice":%d}`, invoice), Priority: priority})
	}
}

// await waits until billing's incident is as wanted.
func (s *story) await(wanted func(*hookgovv1.Incident) bool) {
	for giveUpAt := time.Now().Add(time.Minute); s.err == nil; s.pause(200 * time.Millisecond) {
		listed, err := s.incidents.ListIncidents(s.ctx, &hookgovv1.ListIncidentsRequest{Endpoint: "billing", IncludeResolved: true})
		switch {
		case err != nil:
			s.err = err
		case len(listed.GetIncidents()) > 0 && wanted(listed.GetIncidents()[0]):
			return
		case time.Now().After(giveUpAt):
			s.err = fmt.Errorf("the incident did not move on within a minute; the service logged:\n%s", s.log())
		}
	}
}
