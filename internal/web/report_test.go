package web

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestACustomersReportIsTheirOwnAndHidesNoFailure(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.wait(-2 * time.Hour)
	s.apply("endpoints: []\nteams: {payments: {}}\nprofiles: {customer: {workflow: always, auto_redeliver: false, priorities: {normal: {attempts: 1}}}}")
	s.create("acme.crm", "acme")
	s.create("rival.crm", "rival")
	arrives := webhook.Result{Kind: webhook.Success, StatusCode: 200}
	s.deliver(webhook.Event{Tenant: "acme", Name: "<b>order.paid", Payload: []byte("{}")}, notFound)
	s.deliver(webhook.Event{Tenant: "rival"}, arrives)
	s.wait(2 * time.Hour)
	s.deliver(webhook.Event{Tenant: "acme"}, arrives)
	s.deliver(webhook.Event{Tenant: "acme"}, arrives)
	b := s.customer("acme")

	day := b.get("/app/report?by=event")
	assert.Equal(t, []string{"66.66%", "2", "1"}, day.Texts(".tile .figure")[:3])
	assert.Equal(t, []string{"<b>order.paid", "invoice.paid"}, day.Texts(".figures tbody th"))
	assert.Len(t, day.All("figure"), 3)

	assert.Contains(t, b.get("/app/report?last=1h").Text(".notice"), "Still failed, from outside this period: 1.")
	assert.Contains(t, b.get("/app/report?last=5y").Text("main"), "is not one of the periods on offer")
	assert.Empty(t, b.get("/app/report?tenant=rival").All(".tile"))
}
