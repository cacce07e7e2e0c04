//go:build integration

package oncall_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/signature"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	companyTier2 = 10 * time.Second
	companyTier3 = 20 * time.Second
	// companyRules shorten days to a minute or two.
	companyRules = `
escalation: {tier2_after: 10s, tier3_after: 20s, resolve_after: 3s, reopen_within: 1s, storm_window: 40s, digest_every: 60s}
circuit: {recovery_timeout: 2s}
profiles:
  customer:
    retry: {schedule: [500ms, 1s, 2s, 4s, 6s]}
    circuit: {max_recovery_timeout: 4s}
    notify_after: 10s
    disable_after: 60s
`
)

// company is 300 customers' endpoints, c000 to c299, and one endpoint for each of five teams.
type company struct {
	*site
	// The first 15 customers are dead, the next 5 down for the night, and the next 30 flaky.
	dead, night, ledgerDown, egressDown atomic.Bool
	flakyRequests                       atomic.Int64
	// taken has the ID of each delivery that a receiver has said 200 to.
	taken    sync.Map
	accepted map[string]string
}

func (c *company) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/c"))
	switch isCustomer := err == nil; {
	case isCustomer && n < 15 && c.dead.Load():
		http.Error(w, "no such app", http.StatusNotFound)
	case isCustomer && n >= 15 && n < 20 && c.night.Load(), r.URL.Path == "/payments" && c.ledgerDown.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case isCustomer && n >= 20 && n < 50 && c.flakyRequests.Add(1)%100 == 0:
		w.WriteHeader(http.StatusInternalServerError)
	case isCustomer && n >= 60 && c.egressDown.Load():
		w.WriteHeader(http.StatusBadGateway)
	default:
		c.taken.Store(r.Header.Get(signature.DeliveryIDHeader), true)
	}
}

func customerName(n int) string { return fmt.Sprintf("c%03d", n) }

// sendToCustomers sends one event to each in a range.
func (c *company) sendToCustomers(from, to int) {
	batch := &v1.SendBatchRequest{}
	for n := from; n < to; n++ {
		batch.Events = append(batch.Events, &v1.SendRequest{Event: "order.paid", Payload: "{}", Tenant: customerName(n)})
	}
	reply, err := c.Deliveries.SendBatch(c.t.Context(), batch)
	require.NoError(c.t, err)
	for _, result := range reply.GetResults() {
		c.accepted[result.GetDeliveries()[0].GetId()] = result.GetDeliveries()[0].GetEndpoint()
	}
}

// awaitAllTaken waits until the receivers of all but the dead have every event, and the log agrees.
func (c *company) awaitAllTaken() {
	for id, endpoint := range c.accepted {
		if !c.dead.Load() || !strings.HasPrefix(endpoint, "c0") || endpoint >= customerName(15) {
			c.AwaitStatus(c.t, id, rig.Delivered)
			_, taken := c.taken.Load(id)
			assert.True(c.t, taken, id)
			delete(c.accepted, id)
		}
	}
}

func subjects(mail []rig.Mail) (endings []string) {
	for _, message := range mail {
		endings = append(endings, strings.SplitN(message.Subject, " ", 4)[3])
	}
	return endings
}

func TestACompanyOfFiveTeamsAnd300Customers(t *testing.T) {
	c, mailbox := &company{site: newSite(t), accepted: map[string]string{}}, rig.StartMailbox(t)
	c.receiver.Handle(c.ServeHTTP)
	teams, endpoints, keys := "teams:\n", "endpoints:\n", map[string][]string{}
	for _, name := range strings.Fields("payments search growth identity data") {
		section, onCallKey, leadKey := c.team(name)
		teams, keys[name] = teams+section, []string{onCallKey, leadKey}
		endpoints += c.receiver.Endpoint(name, "team: "+name, "auto_redeliver: true")
	}
	for n := range 300 {
		endpoints += c.receiver.Endpoint(customerName(n), "tenant: "+customerName(n), "contacts: [ops@"+customerName(n)+".example]")
	}
	c.serve(teams+endpoints+companyRules, "HOOKGOV_SMTP_URL=smtp://"+mailbox.SMTP, "HOOKGOV_SMTP_FROM=webhooks@example.com")
	c.sendToCustomers(0, 300)
	c.awaitAllTaken()

	t.Log("15 customers die, 5 go down for the night, and payments has an outage")
	c.dead.Store(true)
	c.night.Store(true)
	c.ledgerDown.Store(true)
	for range 7 {
		c.sendToCustomers(0, 50)
		for name := range keys {
			c.accepted[c.Send(t, name, rig.Normal)] = name
		}
	}
	for _, key := range keys["payments"] {
		c.awaitPages(key, 1, pagerdutyfake.Triggered)
	}
	listed, err := c.Incidents.ListIncidents(t.Context(), &v1.ListIncidentsRequest{Team: "payments"})
	require.NoError(t, err)
	for _, event := range c.pagerDuty.Events() {
		due := map[string]time.Duration{keys["payments"][0]: companyTier2, keys["payments"][1]: companyTier3}[event.RoutingKey]
		late := event.At.Sub(listed.GetIncidents()[0].GetOpenedAt().AsTime()) - due
		t.Logf("the page due at %s came %s later", due, late)
		assert.True(t, late >= 0 && late < companyTier3-companyTier2, "each page comes within its own tier")
	}
	c.await("the night's mail", func() bool { return len(mailbox.To("ops@c019.example")) > 0 })
	c.night.Store(false)
	c.ledgerDown.Store(false)
	c.awaitAllTaken()
	c.await("the dead to be disabled", func() bool { return c.metric(`webhook_customer_endpoints{state="disabled"}`) == 15 })
	c.await("all the mail", func() bool { return len(mailbox.To("ops@")) >= 15*3+5*2 })
	for n := range 20 {
		want := []string{"are failing", "will be disabled soon", "are disabled"}
		if n >= 15 {
			want = []string{"are failing", "have recovered"}
		}
		assert.Equal(t, want, subjects(mailbox.To("ops@"+customerName(n))), n)
	}
	for _, key := range keys["payments"] {
		assert.Equal(t, 1, c.awaitPages(key, 1, pagerdutyfake.Resolved)[0].Triggers)
	}
	assert.Len(t, c.pagerDuty.Incidents(), 2, "nobody else was paged")
	c.awaitMessage("Customers' endpoints in the last")
	for _, message := range c.slack.Messages() {
		if message.Thread == "" && !strings.Contains(message.Text, "Customers' endpoints in the last") {
			assert.Contains(t, message.Text, "webhooks to payments are in trouble")
		}
	}

	t.Log("most receivers fail at once")
	c.sendToCustomers(0, 60)
	c.egressDown.Store(true)
	c.sendToCustomers(60, 300)
	page := c.awaitPages(onCall, 1, pagerdutyfake.Triggered)[0]
	c.egressDown.Store(false)
	assert.Contains(t, page.Summary, "points at our own infrastructure")
	assert.Regexp(t, `\d+ members with .*: 127.0.0.1`, c.awaitMessage("members with").Text)
	c.awaitAllTaken()
	assert.Equal(t, 1, c.awaitPages(onCall, 1, pagerdutyfake.Resolved)[0].Triggers)
	assert.Len(t, c.pagerDuty.Incidents(slices.Concat(slices.Collect(maps.Values(keys))...)...), 2, "no team was paged for it")
	assert.Len(t, mailbox.To("ops@"), 15*3+5*2, "and no customer was blamed")

	t.Log("what the dead missed can be sent later")
	c.dead.Store(false)
	for n := range 15 {
		c.CLI("endpoint", "enable", customerName(n), "--redeliver")
	}
	c.awaitAllTaken()
}
