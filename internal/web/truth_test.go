package web

import (
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

const crm = "/app/endpoints/acme.crm"

// oneAttempt makes every failure final.
const oneAttempt = "endpoints: []\nteams: {payments: {}}\n" +
	"profiles: {customer: {workflow: always, auto_redeliver: false, priorities: {normal: {attempts: 1}}, circuit: {failure_threshold: 100}}}"

func TestEachAttemptShowsTheRequestThatItSent(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	failure := unavailable
	failure.SignedAt = time.Unix(1_800_000_000, 0)
	id := s.deliver(webhook.Event{Tenant: "acme"}, failure)
	must(s.engine.UpdateEndpoint(t.Context(), root, "acme.crm", func(e *webhook.Endpoint) error {
		e.URL, e.Headers, e.Body = "https://moved.test/", map[string]webhook.Secret{"X-New": "new"}, webhook.PayloadBody
		return nil
	}, engine.Edit{}))
	run := webhook.Run{ID: webhook.DeliveryID(id), Round: 1, Endpoint: "acme.crm"}
	must(s.engine.Record(t.Context(), must(s.engine.Admit(t.Context(), engine.Request{Run: run, Number: 2})).Ticket, success))
	b := s.customer("acme")
	b.post(crm + "/delete")

	latest := b.get("/app/deliveries/" + id)
	assert.Regexp(t, `^POST https://moved.test/ .*X-New: \*+ .*\* { "id": 7 } Credentials`, latest.Text(".stack"))
	assert.Empty(t, latest.Text("main button"))
	first := b.get("/app/deliveries/" + id + latest.Link("See the request of"))
	assert.Regexp(t, `^POST https://receiver.test/hooks\?key=\*+ .*X-Key: \*+ .*webhook-timestamp: 1800000000.*"data": { "id": 7 }`, first.Text(".stack"))
	assert.NotContains(t, first.source, "X-New")
	assert.Contains(t, s.staff(s.token("reader", v1.Role_ROLE_VIEWER, "")).get(first.address.RequestURI()).Text(".stack"), "POST https://receiver.test/******** ")
	assert.Equal(t, http.StatusNotFound, b.get("/app/deliveries/"+id+"?attempt=3").status)
}

func TestARequestThatWasNotSentOrNotRecordedSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	id, b := s.deliver(webhook.Event{Tenant: "acme"}), s.customer("acme")
	assert.Contains(t, b.get("/app/deliveries/"+id).Text(".stack"), "None has been sent. This is what would be sent now.")
	must(s.engine.Admit(t.Context(), engine.Request{Run: webhook.Run{ID: webhook.DeliveryID(id), Round: 1, Endpoint: "acme.crm"}, Number: 1}))
	assert.Contains(t, b.post("/app/deliveries/"+id, "do", "cancel").Text(".stack"), "What this attempt sent was not recorded.")
}

func TestATestSaysThatItIsOne(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	b := s.customer("acme")
	assert.Contains(t, b.get(crm+"/test").Text("main form"), "X-Webhook-Test: true")
	assert.Contains(t, b.post(crm+"/test", "event", "invoice.paid").Text(".stack"), "X-Webhook-Test: true")
	assert.True(t, s.tested.Load().Test)
}

func TestResendSendsWhatWasListed(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.apply(oneAttempt)
	s.create("acme.crm", "acme")
	for n := range 10 {
		s.deliver(webhook.Event{Tenant: "acme", Refs: webhook.Refs{"order": strconv.Itoa(n % 2)}}, unavailable)
		s.wait(10 * time.Hour)
	}
	b := s.customer("acme")
	for _, c := range []struct {
		query string
		want  int
	}{{"status=failed", 10}, {"status=failed&endpoint=CR", 10}, {"status=failed&refs=order+1", 5}} {
		query, want := c.query, c.want
		list := b.get("/app/deliveries?" + query)
		require.Len(t, list.All(".name"), want, query)
		resend := b.get("/app/" + list.Link("Resend")[len("../app/"):])
		assert.Contains(t, resend.Text("main"), strconv.Itoa(want)+" deliveries would be sent again", query)
		assert.Equal(t, "Resending "+strconv.Itoa(want)+" deliveries", b.do(http.MethodPost, "/app/resend", resend.form()).Text("h1"), query)
	}
	must(s.engine.TakeBatch(t.Context(), 1, 100))
	assert.Contains(t, b.get(redeliveryPath(1)).Text(".records"), "Last answer: 503 Service Unavailable")
	assert.Contains(t, b.post(redeliveryPath(1), "do", "stop").Text("main"), "0 of 10 delivered. 10 were called off.")
}

func TestTheLogIsSearchedAsPeopleType(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("Globex.billing", "Globex")
	s.create("acme.billing", "acme")
	s.deliver(webhook.Event{Tenant: "acme", Name: "order.created", Payload: []byte("{}"), Refs: webhook.Refs{"order": "12345", "note": "a b=c"}}, success)
	s.wait(time.Until(time.Now().Truncate(time.Minute).Add(95 * time.Second)))
	id := s.deliver(webhook.Event{Tenant: "Globex", Refs: webhook.Refs{"order": "1234", "customer": "Ann Lee"}}, unavailable)
	accepted, _, err := s.engine.Delivery(t.Context(), root, webhook.DeliveryID(id))
	require.NoError(t, err)
	minute := accepted.AcceptedAt.UTC().Format(inputTime)
	b := s.staff(rootToken)
	for _, query := range []url.Values{
		{"refs": {"1234"}}, {"refs": {"#1234"}}, {"refs": {"order 1234"}}, {"refs": {"Order: 1234"}}, {"refs": {"order = 1234"}}, {"refs": {"Ann Lee"}},
		{"refs": {"customer=Ann Lee order=1234"}}, {"refs": {"customer=Ann Lee, order=1234"}},
		{"tenant": {"globex"}}, {"endpoint": {"globex"}}, {"event": {"Invoice.Paid"}}, {"since": {minute}, "until": {minute}}, {"status": {"retrying"}},
	} {
		assert.Equal(t, []string{"invoice.paid"}, b.get("/app/deliveries?"+query.Encode()).Texts(".name"), query)
	}
	assert.Equal(t, []string{"order.created"}, b.get("/app/deliveries?refs="+url.QueryEscape("note=a b=c")).Texts(".name"))
	assert.Equal(t, []string{"Globex.billing"}, b.get("/app/endpoints?tenant=globex").Texts(".name"))
	assert.Equal(t, []string{"Globex.billing", "acme.billing"}, b.get("/app/deliveries?endpoint=billing").Texts(".empty a"))
	assert.Empty(t, s.customer("acme").get("/app/deliveries?refs=1234").Texts(".name"))

	none := b.get("/app/deliveries?tenant=Globex&status=failed")
	row := b.get("/app/deliveries" + none.Link("being retried")).Text(".records")
	assert.Contains(t, row, "Last answer: 503 Service Unavailable")
	assert.Contains(t, row, "Being retried")
}

func TestAdviceCanBeFollowed(t *testing.T) {
	t.Parallel()
	for want, result := range map[string]webhook.Result{
		"Location: https://id.test/oauth2/start": {Kind: webhook.Redirect, StatusCode: http.StatusFound, Detail: "Location: https://id.test/oauth2/start"},
		"does not speak TLS on that port":        {Kind: webhook.ConnectionFailed, Detail: webhook.NotTLS},
	} {
		s := newSite(t, rootToken)
		s.create("acme.crm", "acme")
		id, b := s.deliver(webhook.Event{Tenant: "acme"}, result), s.customer("acme")
		for _, text := range []string{b.get(crm).Text(".verdict"), b.get("/app/deliveries/" + id).Text(".attempts")} {
			assert.Contains(t, text, want)
			assert.NotContains(t, text, string(result.Kind)+":")
		}
	}
}

func TestAHiddenURLsFailureStaysHiddenOnceTheURLIsChanged(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	hidden := webhook.Endpoint{Name: "acme.crm", Tenant: "acme", URL: "http://relay.svc/acme", Secret: "s3"}
	must(s.engine.CreateEndpoint(t.Context(), root, hidden, engine.Edit{OwnURL: true}))
	id := s.deliver(webhook.Event{Tenant: "acme"}, webhook.Result{Kind: webhook.Redirect, StatusCode: http.StatusFound, Detail: "Location: http://relay.svc/in"})
	b := s.customer("acme")
	assert.Equal(t, "Saved.", b.post(crm+"/edit", "url", "https://crm.example/", "type", "*").Text(".notice"))
	assert.Contains(t, b.get(crm).Text(".verdict"), "redirect")
	assert.NotContains(t, b.get(crm).source+b.get("/app/deliveries/"+id).source, "relay")
}

func TestAMissedEventDoesNotSayThatItsEndpointStillIsDisabled(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	s.deliver(webhook.Event{Tenant: "acme"}, webhook.Result{Kind: webhook.ClientError, StatusCode: http.StatusGone})
	id, b := s.deliver(webhook.Event{Tenant: "acme"}), s.customer("acme")
	b.post(crm, "do", "enable")
	assert.Contains(t, b.get("/app/deliveries/"+id).Text("main"), "Its endpoint was disabled at the time.No further attempt is planned.")
}

func TestAPrivateURLIsNotTakenInSilence(t *testing.T) {
	t.Parallel()
	b := newSite(t, rootToken).customer("acme")
	assert.Contains(t, b.post("/app/add-endpoint", "name", "crm", "url", "https://10.1.2.3/", "type", "*").Text(".notice"), "leads to a private address")
	assert.Contains(t, b.get(crm).Text(".notice"), "leads to a private address")
	form := b.get(crm + "/edit").form()
	form.Set("url", "https://crm.example/")
	assert.Equal(t, []string{"Saved."}, b.do(http.MethodPost, crm+"/edit", form).Texts(".notice"))
}

func TestANameKeepsItsLetters(t *testing.T) {
	t.Parallel()
	b := newSite(t, rootToken).customer("acme")
	for typed, want := range map[string]string{"Büro Köln": "acme.Buro-Koln", "Straße": "acme.Strasse", "Склад": "acme.Sklad"} {
		assert.Equal(t, want+" is added", b.post("/app/add-endpoint", "name", typed, "url", "https://crm.example/", "type", "*").Text("h1"))
		assert.Contains(t, b.get(endpointPath(want)).Texts("dd"), typed)
	}
}

func TestTheFormHasARateLimitAndOAuth(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	b := s.customer("acme")
	b.post("/app/add-endpoint", "name", "crm", "url", "https://crm.example/", "type", "*", "rate_limit", "0.5",
		"oauth2.token_url", "https://id.example/token", "oauth2.client_id", "crm", "oauth2.client_secret", "oauth-credential")
	stored := must(s.engine.Endpoint(t.Context(), root, "acme.crm"))
	assert.InDelta(t, 0.5, stored.RateLimit, 0)
	assert.Equal(t, webhook.OAuth2{TokenURL: "https://id.example/token", ClientID: "crm", ClientSecret: "oauth-credential"}, stored.OAuth2)

	page := b.get(crm + "/edit")
	assert.NotContains(t, page.source, "oauth-credential")
	assert.Equal(t, "Nothing was changed.", b.do(http.MethodPost, crm+"/edit", page.form()).Text(".notice"))
	must(s.engine.UpdateEndpoint(t.Context(), root, "acme.crm", func(*webhook.Endpoint) error { return nil }, engine.Edit{Named: []string{"rate_limit"}}))
	for _, c := range [][3]string{
		{"contacts", "oauth2", `Contacts: "oauth2" is not an e-mail address`},
		{"rate_limit", "fast", "Rate limit: is not a number"},
		{"rate_limit", "9", "Rate limit: Example Corp has set it to 0.5, and you can only tighten that; ask Example Corp."},
		{"oauth2.scope", "read", "Client secret: is masked, but the rest of OAuth 2 has changed"},
		{"client_cert", "not PEM", "Client certificate: is not one or more whole certificates"},
		{"filter", "payload.amount >", "Filter: is not valid CEL, at character 17: it ends too soon"},
	} {
		form := page.form()
		form.Set(c[0], c[1])
		assert.Contains(t, b.do(http.MethodPost, crm+"/edit", form).Text(".notice"), c[2])
	}
}

func TestALostNewSecretIsReplaced(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	b := s.customer("acme")
	b.post(crm+"/rotate", "overlap", "24h")
	shown := b.post(crm+"/rotate", "overlap", "24h", "replace-unused", "on").Text(".secret")
	signing := must(s.engine.Endpoint(t.Context(), root, "acme.crm")).SigningSecrets(time.Now())
	assert.Equal(t, []webhook.Secret{"signing-credential", webhook.Secret(shown)}, signing)
}

func TestAFormOutlivesItsSession(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	customer, staff := s.customer("acme"), s.staff(rootToken)
	s.create("billing", "")
	s.deliver(webhook.Event{}, notFound)
	s.wait(13 * time.Hour)

	ended := customer.post("/app/add-endpoint", "tenant", "acme", "name", "crm", "url", "https://crm.example/", "type", "invoice.paid", "type", "order.created")
	assert.Equal(t, "Your session has ended", ended.Text("h1"))
	assert.Empty(t, ended.All("label"))
	customer.get(s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: "acme"}))
	assert.Equal(t, "acme.crm is added", customer.do(http.MethodPost, "/app/add-endpoint", ended.form()).Text("h1"))
	assert.Len(t, must(s.engine.Endpoint(t.Context(), root, "acme.crm")).Events, 2)

	form := staff.post("/app/incidents/1", "do", "acknowledge").form()
	send := func(token string) shown {
		form.Set("token", token)
		return staff.do(http.MethodPost, "/app/incidents/1", form)
	}
	refused := send("a-mistyped-token")
	assert.Contains(t, refused.Text(".notice"), "Token: is unknown")
	assert.NotContains(t, refused.source, "a-mistyped-token")
	assert.Equal(t, "acknowledge", refused.form().Get("do"))
	assert.Contains(t, send(s.token("on-call", operator, "")).Text("main"), "on-call owns it")

	reader := s.browser(s.main)
	assert.Equal(t, http.StatusForbidden, reader.post(crm, "do", "pause", "token", s.token("reader", v1.Role_ROLE_VIEWER, "")).status)
	assert.Empty(t, must(s.engine.Endpoint(t.Context(), root, "acme.crm")).PauseReason)
}

func TestAPeriodThatEndsBeforeItBeginsCanBeMended(t *testing.T) {
	t.Parallel()
	b := newSite(t, rootToken).staff(rootToken)
	page := b.get("/d/webhook-health?from=2026-01-02T10:00&to=2026-01-01T09:00")
	assert.Contains(t, page.Text(".notice"), "not after its start")
	assert.Equal(t, []string{"2026-01-02T10:00", "2026-01-01T09:00"}, []string{page.form().Get("from"), page.form().Get("to")})
	assert.Equal(t, http.StatusOK, b.get("/d/webhook-health?from=2026-01-02T06:05&to=2026-01-02T06:05").status)
}
