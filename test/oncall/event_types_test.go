package oncall_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/signature"
	"github.com/hookgov/hookgov/test/rig"
)

func TestABadPayloadPagesItsTeamAndBlamesNoCustomer(t *testing.T) {
	t.Parallel()
	const customers = 12
	strict := []string{"/crm-0", "/crm-1", "/crm-2"}
	s := newSite(t)
	s.receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		body := s.receiver.RequestsFor(r.Header.Get(signature.DeliveryIDHeader))[0].Body
		if slices.Contains(strict, r.URL.Path) && !bytes.Contains(body, []byte(`"email"`)) {
			http.Error(w, "email is required", http.StatusBadRequest)
		}
	})
	orders, ordersOnCall, _ := s.team("orders")
	policy := "escalation: {tier2_after: 1s, storm_window: 20s, resolve_after: 500ms}\nevent_types: [{name: order.paid, team: orders}]\n"
	policy += "teams:\n" + orders + "endpoints:\n"
	for n := range customers {
		policy += s.receiver.Endpoint(fmt.Sprint("crm-", n), fmt.Sprint("tenant: t", n), "contacts: [ops@example.com]")
	}
	s.serve(policy, "HOOKGOV_INSTALLATION_NAME=eu-prod")
	sendToAll := func(payload string) (ids []string) {
		for n := range customers {
			sent, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "order.paid", Payload: payload, Tenant: fmt.Sprint("t", n)})
			require.NoError(t, err)
			ids = append(ids, sent.GetDeliveries()[0].GetId())
		}
		return ids
	}
	const sound = `{"email":"kept-value@example.com","total":7}`
	s.awaitAll(sendToAll(sound), rig.Delivered)
	spoilt := sendToAll(`{"emails":["kept-value@example.com"],"total":"7"}`)

	s.awaitPages(ordersOnCall, 1, pagerdutyfake.Triggered)
	page := fmt.Sprint(s.pagerDuty.Events()[0].Payload)
	for _, text := range []string{"order.paid", "It began at", "email is required", "email is gone", "emails is new", "total has gone from number to string", "eu-prod"} {
		assert.Contains(t, page, text)
	}
	assert.NotContains(t, page+fmt.Sprint(s.slack.Messages()), "kept-value")
	assert.Empty(t, s.slack.TopLevel(alertChannel))
	_, health := rig.Get(s.URL + "/d/webhook-health")
	assert.Contains(t, health, "order.paid")
	assert.NotContains(t, health, "Nothing is wrong on our side")
	s.awaitAll(spoilt[:len(strict)], rig.Failed)
	s.awaitAll(spoilt[len(strict):], rig.Delivered)
	assert.Regexp(t, `order.paid +87.50% +21 +3 `, s.CLI("report", "--by-event"))
	assert.Equal(t, 3.0, s.metric(`webhook_type_deliveries_total{event="order.paid",result="delivery_failed"}`))

	t.Log("its endpoints are held, and let go, all at once")
	listed, err := s.Incidents.ListIncidents(t.Context(), &v1.ListIncidentsRequest{Endpoint: "crm-0"})
	require.NoError(t, err)
	storm := fmt.Sprint(listed.GetIncidents()[0].GetStormId())
	assert.Equal(t, "Would pause 3 endpoints.\n  crm-0\n  crm-1\n  crm-2\n", s.CLI("endpoint", "pause", "--incident", storm, "--dry-run"))
	assert.NotContains(t, s.CLI("endpoint", "list"), "paused")
	s.CLI("endpoint", "pause", "--tenant", "t0")
	assert.Contains(t, s.CLI("endpoint", "pause", "--incident", storm), "Paused 2 endpoints. 1 stood so already.")
	assert.Contains(t, s.CLI("endpoint", "resume", "--incident", storm), "Resumed 3 endpoints.")

	s.awaitAll(sendToAll(sound), rig.Delivered)
	s.awaitPages(ordersOnCall, 1, pagerdutyfake.Resolved)
	assert.Len(t, s.pagerDuty.Incidents(), 1)
	assert.NotContains(t, s.Output(), "ops@example.com", "a mail, which is printed for want of a mail server")
}

func TestATypeThatGoesSilentPagesItsTeamUntilItComes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.receiver.Answer(http.StatusOK)
	orders, ordersOnCall, _ := s.team("orders")
	s.serve(s.endpoints("ledger") + "escalation: {tier2_after: 1s, resolve_after: 500ms}\n" +
		"event_types: [{name: order.paid, team: orders, expect_every: 2s}]\nteams:\n" + orders)

	s.awaitPages(ordersOnCall, 1, pagerdutyfake.Triggered)
	assert.Contains(t, s.CLI("incident", "show", "1"), "The producer of order.paid has stopped sending it")
	assert.Contains(t, s.slack.TopLevel("#orders")[0].Text, "order.paid has gone silent")

	s.await("the incident to resolve", func() bool {
		s.CLI("send", "order.paid", "{}")
		return !s.incident(1).GetOpen()
	})
	s.await("its page to resolve", func() bool { return s.pagerDuty.Incidents()[0].Status == pagerdutyfake.Resolved })
}
