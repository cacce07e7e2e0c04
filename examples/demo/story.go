package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/periodic"
)

// tenants are the customers. The first one's receiver is dead, and its endpoint is not the file's, so that its portal can edit it.
var tenants = []string{"acme", "globex", "hooli", "initech", "stark", "umbrella"}

const (
	contact    = `{"id":"c_7","email":"c7@example.com","score":12}`
	badContact = `{"id":"c_7","emails":["c7@example.com"],"score":"12"}`
)

// policy is the default one, but for its timers.
func policy(receivers string) string {
	var customers string
	for _, tenant := range tenants[1:] {
		customers += fmt.Sprintf("  - {name: %[3]s.crm, tenant: %[3]s, contacts: [ops@%[3]s.example], url: %[1]s/%[3]s.crm, secret: %[2]s}\n", receivers, secret, tenant)
	}
	return fmt.Sprintf(`endpoints:
  - {name: orders, url: %[1]s/orders, secret: %[2]s, events: [order.*]}
  - {name: search, url: %[1]s/search, secret: %[2]s, events: [product.*]}
  - {name: billing, url: %[1]s/billing, secret: %[2]s, events: [invoice.*], auto_redeliver: true, team: payments}
%[3]s
branding: {name: Example Corp}
event_types:
  - {name: contact.updated, team: crm, description: A contact's details were changed., example: {id: c_7}, schema: {type: object, required: [id]}}
  - {name: contact.deleted, description: A contact was removed., example: {id: c_7}}
teams: {payments: {alert_channel: "#payments-alerts"}, crm: {alert_channel: "#crm-alerts"}}
profiles: {customer: {retry: {schedule: [2s]}, disable_after: 10s}}
retry: {schedule: [1s, 2s, 4s]}
priorities: {critical: {deadline: 8s}}
circuit: {recovery_timeout: 8s}
escalation: {tier2_after: 10s, tier3_after: 20s, resolve_after: 6s, storm_window: 30s}
`, receivers, secret, customers)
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

	s.chapter("3. Billing is dead. Five failures open its circuit, and Tier 1 alerts its team at once")
	for n := range 5 {
		s.send("invoice.sent", n+1, hookgovv1.Priority_PRIORITY_LOW)
	}
	s.await("billing", func(incident *hookgovv1.Incident) bool { return incident.GetFailed() == 5 })
	s.run("circuit", "list")

	s.chapter("4. New events are held, with their budgets whole. Tier 2 starts after 10s here, and 5m in production")
	s.send("invoice.paid", 6, hookgovv1.Priority_PRIORITY_CRITICAL)
	s.send("invoice.sent", 7, hookgovv1.Priority_PRIORITY_LOW)
	s.await("billing", func(incident *hookgovv1.Incident) bool { return incident.GetTier() >= 2 })

	s.chapter("5. Tier 3 starts after 20s here, and 15m in production. A critical event is late, so the CTO is paged too")
	s.await("billing", func(incident *hookgovv1.Incident) bool { return incident.GetTier() == 3 })

	s.chapter("6. Billing comes back. Probes close the circuit, the held events drain, the failed ones are sent again, and the incident resolves")
	receivers.billingIsBack.Store(true)
	s.await("billing", func(incident *hookgovv1.Incident) bool { return !incident.GetOpen() })
	s.run("delivery", "list")

	s.chapter("7. One customer's receiver is dead. Nobody of ours is woken: its contact is mailed, and it is disabled after 10s here, and 5d in production")
	if s.err == nil {
		_, s.err = s.endpoints.ImportEndpoints(ctx, &hookgovv1.ImportEndpointsRequest{Endpoints: []*hookgovv1.PortableEndpoint{{
			Endpoint: &hookgovv1.Endpoint{Name: "acme.crm", Tenant: "acme", Contacts: []string{"ops@acme.example"}, Url: receivers.URL + "/acme.crm"}, Secret: secret,
		}}})
	}
	s.sendToCustomers(tenants, contact)
	s.await("acme.crm", func(incident *hookgovv1.Incident) bool { return !incident.GetOpen() })

	s.chapter("8. Our CRM team ships a bad payload, and three customers refuse it. That team is paged, once, and no customer is blamed")
	s.sendToCustomers(tenants[1:], badContact)
	s.await("storm:", func(incident *hookgovv1.Incident) bool { return incident.GetTier() >= 2 })
	s.pause(2 * time.Second)
	s.sendToCustomers(tenants[1:], contact)
	s.await("storm:", func(incident *hookgovv1.Incident) bool { return !incident.GetOpen() })
	s.run("endpoint", "list")

	s.chapter("9. Acme's receiver is back. In their portal, they can see what happened, enable the endpoint and resend what it missed")
	receivers.acmeIsBack.Store(true)

	s.chapter("That is the story. The service stays up until Ctrl-C")
	if s.err != nil {
		return s.err
	}
	link, err := s.admin.CreatePortalLink(ctx, &hookgovv1.CreatePortalLinkRequest{Tenant: "acme", Ttl: durationpb.New(24 * time.Hour)})
	if err == nil {
		fmt.Printf("Acme's portal  %s\nStaff's pages  http://%s\nTemporal UI    http://%[2]s/temporal\n", link.GetUrl(), s.address)
		fmt.Printf("\nThe portal's link works once. For another: %s portal link acme --server %s\n", s.binary, s.address)
	}
	return err
}

func (s *story) chapter(title string) {
	s.pause(2 * time.Second)
	if s.err == nil { // time to read, and for the last chapter's alerts to print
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

func (s *story) sendToCustomers(tenants []string, payload string) {
	for _, tenant := range tenants {
		if s.err == nil {
			_, s.err = s.deliveries.Send(s.ctx, &hookgovv1.SendRequest{Event: "contact.updated", Payload: payload, Tenant: tenant})
		}
	}
}

// await waits until an incident, of an endpoint whose name begins so, is as wanted.
func (s *story) await(endpoint string, wanted func(*hookgovv1.Incident) bool) {
	for giveUpAt := time.Now().Add(time.Minute); s.err == nil; s.pause(200 * time.Millisecond) {
		listed, err := s.incidents.ListIncidents(s.ctx, &hookgovv1.ListIncidentsRequest{IncludeResolved: true})
		switch {
		case err != nil:
			s.err = err
		case slices.ContainsFunc(listed.GetIncidents(), func(i *hookgovv1.Incident) bool { return strings.HasPrefix(i.GetEndpoint(), endpoint) && wanted(i) }):
			return
		case time.Now().After(giveUpAt):
			s.err = fmt.Errorf("the incident did not move on within a minute; the service logged:\n%s", s.log())
		}
	}
}
