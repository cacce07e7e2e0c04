package web

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestARollbackIsShownBeforeItIsMade(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.apply("endpoints: [{name: billing, secret: s3, url: https://billing.test/right}]" + catalog)
	s.apply("endpoints: [{name: billing, secret: s3, url: https://billing.test/wrong}, {name: tax, secret: s3, url: https://tax.test/}]" + catalog)
	s.deliver(webhook.Event{Endpoint: "billing"}, notFound)
	b := s.staff(s.token("on-call", operator, ""))
	page := b.get("/app/incidents/1")
	assert.Equal(t, "The configuration changed, and nothing has worked since", page.Text(".verdict h2"))
	assert.Equal(t, "Roll back revision 3…", page.Texts(".verdict button")[0])

	press := func(do string) shown {
		return b.post("/app/incidents/1", "do", do, "revision", page.form().Get("revision"))
	}
	asked := press("preview-rollback")
	assert.Contains(t, asked.Text(".notice"), "This removes tax, which revision 2 lacks")
	assert.Len(t, asked.All(".changes li"), 2)
	assert.Contains(t, asked.Text("main"), "Redelivering then sends 1 failed delivery, to billing.")
	assert.Equal(t, "https://billing.test/wrong", must(s.engine.Endpoint(t.Context(), root, "billing")).URL)

	assert.Equal(t, "Resending 1 delivery", press("rollback-and-redeliver").Text("h1"))
	assert.Equal(t, "on-call (web app): incident 1: redeliver", s.audit()[0])
	assert.Contains(t, s.audit(), "on-call: rolled back to revision 2, as revision 4")
	for _, do := range []string{"preview-rollback", "rollback", "rollback-and-redeliver"} {
		assert.Contains(t, press(do).Text(".notice"), "Revision 4 is live now, not 3, so nothing was rolled back")
	}
	again := b.get("/app/incidents/1")
	assert.NotContains(t, again.Text("button"), "Roll back")
	assert.Contains(t, again.Text(".verdict"), "Mend the policy file too")
	assert.Contains(t, again.Text(".timeline"), "endpoints.tax: removed")
	assert.Equal(t, "https://billing.test/right", must(s.engine.Endpoint(t.Context(), root, "billing")).URL)

	tier := page.form().Get("tier")
	assert.Equal(t, "Escalated to Tier 2.", b.post("/app/incidents/1", "do", "escalate", "tier", tier).Text(".notice"))
	assert.Contains(t, b.post("/app/incidents/1", "do", "escalate", "tier", tier).Text(".notice"), "is at Tier 2 now, so it was not escalated again")
}

func TestAfterARollbackAloneTheButtonSaysHowFarItGoes(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.apply("endpoints: [{name: billing, secret: s3, url: https://billing.test/right}]" + catalog)
	s.apply("endpoints: [{name: billing, secret: s3, url: https://billing.test/wrong}]" + catalog)
	s.deliver(webhook.Event{}, notFound)
	page := s.staff(rootToken).post("/app/incidents/1", "do", "rollback", "revision", "3")
	assert.Equal(t, []string{"Redeliver all that revision 3 broke"}, page.Texts(".verdict button"))
}

func TestNoRollbackIsOfferedPastALaterRevision(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	const broken = "endpoints: [{name: billing, secret: s3, url: https://billing.test/wrong}]"
	s.apply(broken + catalog)
	s.deliver(webhook.Event{}, notFound)
	s.apply(broken + strings.Replace(catalog, "Example Corp", "Example", 1))
	page := s.staff(rootToken).get("/app/incidents/1")
	assert.NotContains(t, page.Text("button"), "Roll back")
	assert.Contains(t, page.Text(".verdict"), "A rollback would undo revision 3, which changed something else")
}

func TestIncidentsAreFoundByPartOfANameInAnyCase(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.apply("endpoints: [{name: Globex_Billing, team: payments, secret: s3, url: https://a.test/}, {name: crm, secret: s3, url: https://b.test/}]" + catalog)
	s.deliver(webhook.Event{Endpoint: "Globex_Billing"}, notFound)
	s.deliver(webhook.Event{Endpoint: "crm"}, notFound)
	b := s.staff(rootToken)
	for _, query := range []string{"endpoint=globex", "endpoint=BILL", "endpoint=_", "team=Payments"} {
		assert.Equal(t, []string{"1: Globex_Billing"}, b.get("/app/incidents?"+query).Texts(".name"), query)
	}
	assert.Empty(t, b.get("/app/incidents?endpoint=%25").All(".name"))
}

func TestAnEndpointIsRetiredFromItsIncident(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.wait(-2 * time.Hour)
	s.create("legacy", "")
	s.wait(2 * time.Hour)
	s.deliver(webhook.Event{}, notFound)
	assert.Empty(t, s.staff(s.token("reader", viewer, "")).get("/app/incidents/1").All("main button"))
	b := s.staff(s.token("on-call", operator, ""))
	assert.Equal(t, []string{"Retire the endpoint"}, b.get("/app/incidents/1").Texts("main details button"))
	retired := b.post("/app/incidents/1", "do", "retire")
	assert.Contains(t, retired.Text(".notice"), "Retired legacy")
	assert.Contains(t, retired.Text(".timeline"), "Resolved by on-call (web app).")
	assert.NotContains(t, retired.Text("main"), "(API)")
	assert.True(t, must(s.engine.Endpoint(t.Context(), root, "legacy")).Retired())
}

func TestAnIncidentsEndpointsAreShownBeforeTheyAreHeld(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.apply("endpoints: [{name: billing, secret: s3, url: https://billing.test/}, {name: tax, secret: s3, url: https://tax.test/}]" + catalog)
	s.deliver(webhook.Event{Endpoint: "billing"}, notFound)
	b := s.staff(rootToken)
	reasonOf := func(name string) string { return must(s.engine.Endpoint(t.Context(), root, name)).PauseReason }

	assert.Contains(t, b.post("/app/incidents/1", "do", "preview-control", "control", "pause").Text(".card"), "Nothing has changed yet. It is for billing.")
	assert.Empty(t, reasonOf("billing"))
	assert.Contains(t, b.post("/app/incidents/1", "do", "control", "control", "pause").Text(".notice"), "Pause: done for 1 endpoint.")
	assert.Contains(t, reasonOf("billing"), "for incident 1")
	assert.Empty(t, reasonOf("tax"))
	assert.Contains(t, b.post("/app/incidents/1", "do", "preview-control", "control", "pause").Text(".card"), "It would change none of them. 1 stands so already.")
}
