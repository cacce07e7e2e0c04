package web

import (
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestARefusedFormKeepsWhatWasTypedAndNamesTheField(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.taken", "acme")
	b := s.customer("acme")
	for field, c := range map[string]struct{ typed, want string }{
		"url":         {"ftp://acme.example/", "URL: is not an HTTP URL"},
		"name":        {"taken", `Name: an endpoint named "acme.taken" exists`},
		"contacts":    {"ops@acme.example; nobody", `Contacts: "nobody" is not an e-mail address`},
		"events":      {"a*b", `Other events: "a*b" is not a filter`},
		"headers":     {"Host: other", "Headers: Host is reserved"},
		"filter":      {"payload >", "Filter: "},
		"description": {strings.Repeat("x", 2000), "Description: is 2000 bytes long"},
	} {
		form := url.Values{"url": {"https://acme.example/"}, "name": {"My CRM"}, "description": {`"quoted"`}, "contacts": {""}, "type": {"order.created"}, "tenant": {"acme"}}
		form.Set(field, c.typed)
		page := b.do(http.MethodPost, "/app/add-endpoint", form)
		assert.Contains(t, page.Text(".notice"), c.want)
		assert.Equal(t, "#"+field, page.All(".notice")[0].Link(fieldLabels[field]), field)
		assert.Subset(t, page.form(), form, field)
	}
	assert.Contains(t, b.post("/app/add-endpoint", "url", "\xff", "type", "*").Text(".notice"), "not valid UTF-8")
	assert.Contains(t, b.post("/app/add-endpoint", "url", strings.Repeat("x", maxFormBytes)).Text("main"), "over the limit of 1 MiB")
	assert.Contains(t, b.post("/app/add-endpoint", "url", "https://acme.example/").Text(".notice"), "Event types: none is chosen")
	assert.Len(t, must(s.engine.Endpoints(t.Context(), "", "", "", 10)), 1)
}

func TestAnEndpointIsNamedAfterItsHost(t *testing.T) {
	t.Parallel()
	b := newSite(t, rootToken).customer("acme")
	for _, want := range []string{"acme.crm.example is added", "acme.crm.example-2 is added"} {
		assert.Equal(t, want, b.post("/app/add-endpoint", "url", "https://crm.example/", "events", "invoice.paid\ninvoice.payed\norder.*").Text("h1"))
	}
	assert.Equal(t, "Not a listed event type, so check the spelling: invoice.payed", b.get("/app/endpoints/acme.crm.example").Text(".error"))
}

func TestAFormLeftOpenIsNotTakenForAnotherTenant(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	b := s.customer("staging")
	add, resend := b.get("/app/add-endpoint").form(), b.get("/app/resend").form()
	add["url"], add["type"] = []string{"https://staging.example/"}, []string{"*"}
	b.get(s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: "live"}))
	assert.Equal(t, http.StatusForbidden, b.do(http.MethodPost, "/app/add-endpoint", add).status)
	assert.Equal(t, http.StatusForbidden, b.do(http.MethodPost, "/app/resend", resend).status)
}

func TestACustomerIsShownNoInternalURL(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	must(s.engine.CreateEndpoint(t.Context(), root, webhook.Endpoint{Name: "acme.crm", Tenant: "acme", URL: "http://relay.svc/acme", Secret: "s3"}, engine.Edit{}))
	id, b := s.deliver(webhook.Event{Tenant: "acme"}, unavailable), s.customer("acme")
	const at = "/app/endpoints/acme.crm"
	for _, page := range []shown{b.get(endpointsPath), b.get(at), b.get(at + "/edit"), b.get(at + "/delete"), b.post(at + "/test"), b.get("/app/deliveries/" + id)} {
		assert.Equal(t, http.StatusOK, page.status)
		assert.NotContains(t, page.source, "relay", page.address)
	}
	assert.Contains(t, s.staff(rootToken).get(at).Text("main"), "http://relay.svc/acme")
}

func TestAnEditTouchesOnlyWhatItChanges(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	const edit = "/app/endpoints/acme.crm/edit"
	b, before := s.customer("acme"), must(s.engine.Endpoint(t.Context(), root, "acme.crm"))
	form := b.get(edit).form()
	assert.Equal(t, "Nothing was changed.", b.do(http.MethodPost, edit, form).Text(".notice"))

	before.Description = "set by another while the form is open"
	must(s.engine.UpdateEndpoint(t.Context(), root, "acme.crm", func(e *webhook.Endpoint) error { e.Description = before.Description; return nil }, engine.Edit{}))
	form["type"], form["events"], form["contacts"] = []string{"invoice.paid"}, []string{"user.*\r\n"}, []string{"a@acme.example, b@acme.example"}
	assert.Equal(t, "Saved.", b.do(http.MethodPost, edit, form).Text(".notice"))
	assert.Empty(t, b.get("/app/endpoints/acme.crm").Text(".notice"), "a notice is shown once")
	before.Events, before.Contacts = []string{"invoice.paid", "user.*"}, []string{"a@acme.example", "b@acme.example"}
	after := must(s.engine.Endpoint(t.Context(), root, "acme.crm"))
	assert.Equal(t, before.Endpoint, after.Endpoint)
	assert.Equal(t, tenancy.Operator, after.URLBy)
	assert.Equal(t, "Nothing was changed.", b.do(http.MethodPost, edit, b.get(edit).form()).Text(".notice"))
}

func TestAStoredLoginIsShownAndCanBeForgotten(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	b := s.customer("acme")
	b.post("/app/add-endpoint", "name", "crm", "url", "https://user:password@crm.example/", "type", "*")
	assert.Contains(t, b.get("/app/endpoints/acme.crm").Text("main"), "A user name and password go with each request")
	form := b.get("/app/endpoints/acme.crm/edit").form()
	form.Set("forget-login", "on")
	b.do(http.MethodPost, "/app/endpoints/acme.crm/edit", form)
	assert.Empty(t, must(s.engine.Endpoint(t.Context(), root, "acme.crm")).Password)
}

func TestATestSendsTheExample(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	b := s.customer("acme")
	assert.Equal(t, []string{"invoice.paid", "A plain test event"}, b.get("/app/endpoints/acme.crm/test").Texts("option"))
	assert.Contains(t, b.post("/app/endpoints/acme.crm/test", "event", "invoice.paid").Text(".verdict"), "no healthy upstream")
	assert.Regexp(t, `^{"event":"invoice.paid",.*"data":{"id":7}}$`, string(s.tested.Load().Body.Bytes()))
	assert.Contains(t, b.post("/app/endpoints/acme.crm/test", "event", "order.created").Text(".notice"), "Event: ")
}

func TestAFailingEndpointInPlainWords(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	id := s.deliver(webhook.Event{Tenant: "acme"}, webhook.Result{Kind: webhook.ConnectionFailed, Detail: "dial tcp 10.1.2.3:3128: connection refused"})
	endpoint := must(s.engine.Endpoint(t.Context(), root, "acme.crm"))
	delivery, _, err := s.engine.Delivery(t.Context(), root, webhook.DeliveryID(id))
	require.NoError(t, err)
	b := s.customer("acme")
	b.client.Jar.SetCookies(must(url.Parse(b.base)), []*http.Cookie{{Name: "webhooks_zone", Value: "Asia/Tokyo"}})
	inTokyo := func(at time.Time) string { return at.UTC().Add(9*time.Hour).Format(time.DateTime) + " JST" }

	page := b.get("/app/endpoints/acme.crm")
	assert.Contains(t, page.Text(".verdict"), "The connection was refused, or broke before an answer.")
	for n, want := range []string{inTokyo(endpoint.FailingSince), inTokyo(delivery.NextAttemptAt), inTokyo(endpoint.FailingSince.Add(5 * webhook.Day)), "1 delivery"} {
		assert.Contains(t, page.Texts(".verdict dd")[n], want)
	}
	assert.NotContains(t, page.source+b.get("/app/deliveries/"+id).source, "10.1.2.3")
	assert.Contains(t, s.staff(rootToken).get("/app/deliveries/"+id).Text(".attempts"), "10.1.2.3")

	b.post("/app/endpoints/acme.crm", "do", "pause")
	s.wait(time.Second)
	assert.Contains(t, b.post("/app/endpoints/acme.crm", "do", "resume").Texts(".verdict dd"), "If it goes on failing for 5d")

	must(s.engine.Pause(t.Context(), root, "acme.crm", "they owe us money"))
	require.NoError(t, s.engine.Cancel(t.Context(), root, delivery.ID))
	page = b.get("/app/endpoints/acme.crm")
	assert.Equal(t, "Example Corp has paused this endpoint", page.Text(".verdict h2"))
	assert.NotRegexp(t, "money|root|Resume the", page.Text("main")+b.get("/app/deliveries/"+id).Text("main"))
}

func TestEveryResultHasWords(t *testing.T) {
	source := string(must(os.ReadFile("../webhook/delivery.go")))
	kinds := regexp.MustCompile(`Kind = "(\w+)"`).FindAllStringSubmatch(source, -1)
	require.NotEmpty(t, kinds)
	for _, kind := range kinds {
		assert.NotEmpty(t, explain(kind[1], 0, "").What, kind[1])
	}
}

func TestSearchingTheLog(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	s.wait(-webhook.Day)
	old := s.deliver(webhook.Event{Tenant: "acme", Name: "order.created", Payload: []byte("{}"), Refs: webhook.Refs{"order": "1234"}}, success)
	s.wait(webhook.Day)
	for range pageSize {
		s.deliver(webhook.Event{Tenant: "acme"})
	}
	b, noon := s.customer("acme"), time.Now().UTC().Add(-12*time.Hour).Format(inputTime)
	for _, query := range []string{"status=delivered", "event=order.*", "refs=order%3D1234", "until=" + noon, "endpoint=crm&event=order.created", b.get("/app/deliveries").Link("Next page")[1:]} {
		assert.Equal(t, []string{"order.created"}, b.get("/app/deliveries?"+query).Texts(".name"), query)
	}
	narrowed := b.get("/app/" + b.get("/app/deliveries?refs=order%3D1234&until=" + noon).Link("Resend")[len("../app/"):]).form()
	assert.Equal(t, []string{"order=1234", "", noon}, []string{narrowed.Get("refs"), narrowed.Get("since"), narrowed.Get("until")}, "a resend begins as the search")
	assert.Empty(t, b.get("/app/deliveries?since="+noon).Link("Next page"))
	assert.Equal(t, "/app/deliveries/"+old, b.get("/app/deliveries?refs="+old).address.Path)
	for query, want := range map[string]string{"refs=a+b%3D": "Reference: ", "since=soon": "From: is not a date", "since=2030-01-01T00:00&until=" + noon: "To: is before From"} {
		assert.Contains(t, b.get("/app/deliveries?"+query).Text(".notice"), want)
	}
	assert.Equal(t, http.StatusForbidden, b.get("/app/deliveries?tenant=rival").status)
	assert.Equal(t, http.StatusForbidden, b.get("/app/deliveries?incident=1").status)
}

func TestADeliveryShowsItsRequestAndEachAnswer(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	id := s.deliver(webhook.Event{Tenant: "acme"}, webhook.Result{Kind: webhook.Throttled, StatusCode: http.StatusTooManyRequests, Response: "slow\r\ndown", Truncated: true}, success)
	b := s.customer("acme")
	page := b.get("/app/deliveries/" + id)
	assert.Equal(t, []string{"200 OK", "429 Too Many Requests"}, page.Texts(".attempts .badge"))
	assert.Equal(t, "slow\ndown", page.All(".attempts pre")[0].FirstChild.Data)
	assert.Contains(t, page.Text(".attempts"), "went on past what was read")
	for _, want := range []string{"POST https://receiver.test/hooks?key=********", "X-Key: ********", "webhook-id: " + id, "webhook-signature: ********", `"data": { "id": 7 }`} {
		assert.Contains(t, page.Text(".stack"), want)
	}
	assert.Equal(t, "http://temporal.test/namespaces//workflows/delivery%2F"+id, s.staff(rootToken).get("/app/deliveries/"+id).Link("Temporal"))
}

func TestAnIncidentStillSaysThatItsEndpointWasDisabled(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	s.deliver(webhook.Event{Tenant: "acme"}, webhook.Result{Kind: webhook.ClientError, StatusCode: http.StatusGone})
	b := s.staff(rootToken)
	b.post("/app/endpoints/acme.crm", "do", "enable")
	assert.Contains(t, b.get("/app/incidents/1").Text("main"), "The endpoint is disabled")
}

func TestAResolvedStormKeepsItsDiagnosisAndMembers(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.wait(-2 * time.Hour)
	names := strings.Fields("a b c d e f g")
	for _, name := range names {
		s.create(name, "")
	}
	s.wait(2 * time.Hour)
	each := func(result webhook.Result) {
		for _, name := range names {
			s.deliver(webhook.Event{Endpoint: name, Priority: webhook.Low}, result)
		}
	}
	each(unavailable)
	b := s.staff(rootToken)
	during := b.get("/app/incidents/5")
	each(success)
	after := b.post("/app/incidents/5", "do", "resolve")
	assert.Equal(t, "At the time: "+during.Text(".verdict h2"), after.Text(".verdict h2"))
	assert.Equal(t, []string{"8: g", "7: f", "6: e"}, after.Texts(".records .name"))
	assert.Equal(t, []string{"Redeliver 3 failed", "All its endpoints…"}, after.Texts("main button"))

	at := func(ahead time.Duration) string { return time.Now().UTC().Add(ahead).Format(inputTime) }
	for query, want := range map[string]int{"": 5, "all=on": 8, "open=on": 4, "since=" + at(time.Hour): 4, "until=" + at(-time.Hour): 0, "endpoint=g": 1} {
		assert.Len(t, b.get("/app/incidents?"+query).All(".name"), want, query)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const markup = `"></textarea></pre><script>alert(1)</script><img src=/planted>`
	s := newSite(t, rootToken)
	s.apply("endpoints: []\nbranding: {name: '<img src=/planted>'}\nevent_types: [{name: '" + markup + "', description: '" + markup + "', example: ['" + markup + "']}]")
	must(s.engine.CreateEndpoint(t.Context(), root, webhook.Endpoint{Name: "crm", URL: "https://crm.test/<img>", Description: markup, Secret: "s3"}, engine.Edit{}))
	id := s.deliver(webhook.Event{Name: markup, Payload: []byte(`"</pre><img src=/planted>"`), Refs: webhook.Refs{"order": markup}, Priority: webhook.Low},
		webhook.Result{Kind: webhook.ServerError, StatusCode: http.StatusInternalServerError, Detail: markup, Response: markup + "\x1b[2J\u202e"})
	b := s.staff(s.token(markup, operator, ""))
	b.post("/app/incidents/1", "do", "acknowledge")
	for _, path := range []string{
		"endpoints/crm", "endpoints/crm/edit", "endpoints/crm/test", "event-types", "deliveries", "deliveries/" + id, "incidents", "incidents/1", "endpoints/" + url.PathEscape(markup),
	} {
		page := b.get("/app/" + path + "?" + url.Values{"event": {markup}}.Encode())
		assert.Contains(t, page.Text("main"), markup[1:], path)
		assert.NotContains(t, page.source, "\u202e", path)
		assert.Empty(t, append(page.All("body script"), page.All("img")...), path)
	}
}

func TestAFaultIsExplainedOnlyToTheStaff(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	customer, staff := s.customer("acme"), s.browser(s.main)
	staff.header.Set("Authorization", "Bearer "+rootToken)
	require.NoError(t, s.engine.Close())
	assert.Equal(t, "This page is unavailable for now", customer.get(endpointsPath).Text("h1"))
	assert.Equal(t, "hookgov cannot read its store", staff.get(endpointsPath).Text("h1"))
}
