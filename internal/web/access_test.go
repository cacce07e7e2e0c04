package web

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

// audience states who a page is for, apart from the rules that enforce it.
type audience struct{ open, staffOnly, changes, ofAcme, mends bool }

var audiences = map[string]audience{
	"/{$}": {open: true}, "/app/{$}": {open: true}, "/app/sign-in": {open: true}, "/app/sign-out": {open: true}, "/app/enter": {open: true}, "/app/link-expired": {open: true},

	"/app/endpoints": {}, "/app/event-types": {}, "/app/deliveries": {}, "/app/add-endpoint": {changes: true}, "/app/resend": {changes: true, mends: true},
	"/app/audit": {changes: true}, "/app/report": {},

	"/app/endpoints/{name}": {ofAcme: true, mends: true}, "/app/deliveries/{id}": {ofAcme: true, mends: true}, "/app/redeliveries/{id}": {ofAcme: true, mends: true},
	"/app/endpoints/{name}/edit": {ofAcme: true, changes: true}, "/app/endpoints/{name}/test": {ofAcme: true, changes: true},
	"/app/endpoints/{name}/rotate": {ofAcme: true, changes: true}, "/app/endpoints/{name}/delete": {ofAcme: true, changes: true},

	"/d/webhook-health": {staffOnly: true}, "/d/webhook-health/": {staffOnly: true}, "/app/incidents": {staffOnly: true}, "/app/incidents/{id}": {staffOnly: true, mends: true},
}

// reader is someone at one of the two ports. The zero role is signed out.
type reader struct {
	role   v1.Role
	tenant string
	portal bool
	// team limits a responder. All that the test makes is that of payments.
	team string
}

const (
	producer  = v1.Role_ROLE_PRODUCER
	viewer    = v1.Role_ROLE_VIEWER
	operator  = v1.Role_ROLE_OPERATOR
	responder = v1.Role_ROLE_RESPONDER
	backend   = v1.Role_ROLE_PORTAL
	// toSignIn stands for a redirect to that page.
	toSignIn = 0
)

// operatorsActions are those that a responder may not take, on a page where they may take others.
var operatorsActions = []string{"enable", "finish-rotation", "cancel"}

func (r reader) expects(a audience, posting bool, do string) int {
	switch {
	case r.team != "" && a.changes && a.mends: // the form that resends asks them to name their team
		return http.StatusConflict
	case r.role == responder && (a.changes && !a.mends || slices.Contains(operatorsActions, do)):
		return http.StatusForbidden
	case r.team == "search" && posting, r.team != "" && strings.Contains(do, "rollback"):
		return http.StatusForbidden
	case r.portal && a.staffOnly:
		return http.StatusNotFound
	case r.role == 0:
		return toSignIn
	case r.role == producer, r.role == backend, a.staffOnly && r.tenant != "", (a.changes || posting) && r.role == viewer:
		return http.StatusForbidden
	case a.ofAcme && r.tenant == "rival":
		return http.StatusNotFound
	}
	return http.StatusOK
}

func (r reader) open(s *site) *browser {
	switch {
	case r.portal && r.role == 0:
		return s.browser(s.portal)
	case r.portal:
		b := s.browser(s.portal)
		b.get(s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: r.tenant, ReadOnly: r.role == viewer}))
		return b
	case r.role == 0:
		return s.browser(s.main)
	}
	request := &v1.CreateTokenRequest{Name: "reader", Role: r.role, Tenant: r.tenant, Teams: strings.Fields(r.team)}
	return s.staff(must(s.admin(rootToken).CreateToken(s.Context(), request)).GetSecret())
}

func TestEveryRouteAsEveryone(t *testing.T) {
	readers := []reader{{}, {portal: true}, {viewer, "acme", true, ""}, {operator, "acme", true, ""}, {operator, "rival", true, ""},
		{role: responder}, {role: responder, team: "payments"}, {role: responder, team: "search"}, {role: backend}}
	for _, role := range []v1.Role{producer, viewer, operator} {
		readers = append(readers, reader{role: role}, reader{role: role, tenant: "acme"}, reader{role: role, tenant: "rival"})
	}
	require.Len(t, routes, len(audiences))
	for _, who := range readers {
		t.Run(who.role.String()+" "+who.tenant+who.team+map[bool]string{true: " at the portal"}[who.portal], func(t *testing.T) {
			t.Parallel()
			s := newSite(t, rootToken)
			s.create("acme.crm", "acme")
			id := s.deliver(webhook.Event{Tenant: "acme"}, webhook.Result{Kind: webhook.ClientError, StatusCode: http.StatusGone})
			must(s.engine.Pause(t.Context(), webhook.Caller{Name: "their own", Tenant: "acme"}, "acme.crm", ""))
			_, _, err := s.engine.Enable(t.Context(), root, "acme.crm")
			require.NoError(t, err)
			require.EqualValues(t, 1, must(s.engine.Redeliver(t.Context(), root, webhook.Filter{ID: webhook.DeliveryID(id)}, false)).ID)
			b := who.open(s)
			fill := strings.NewReplacer("{name}", "acme.crm", "/deliveries/{id}", "/deliveries/"+id, "{id}", "1")

			for _, posting := range []bool{false, true} { // all are looked at before any is changed
				for _, r := range routes {
					meant, listed := audiences[r.path]
					require.True(t, listed, r.path)
					if path, want := fill.Replace(r.path), who.expects(meant, posting, ""); !meant.open && !posting {
						checkAnswer(t, b.get(path), want, who, path)
					} else if !meant.open {
						for _, do := range slices.Sorted(maps.Keys(r.actions)) {
							want := who.expects(meant, posting, do)
							before := s.audit()
							answer := b.post(path, "do", do, "url", "https://other.test/", "headers", "X-Key: theirs", "type", "*", "overlap", "0s", "duration", "1h", "revision", "1",
								"control", "maintain-1h")
							if want == http.StatusOK && answer.status == http.StatusConflict { // it is allowed, but makes no sense just now
								continue
							}
							if checkAnswer(t, answer, want, who, path+" "+do); want != http.StatusOK {
								assert.Equal(t, before, s.audit(), "%s %s changes nothing", path, do)
							} else if do != "count" && !strings.HasPrefix(do, "preview") {
								assert.Regexp(t, `^(reader|reader \(web app\)|someone \(portal of `+who.tenant+`\)): `, s.audit()[0], "%s %s", path, do)
								assert.Greater(t, len(s.audit()), len(before), "%s %s is in the audit log", path, do)
							}
						}
					}
				}
			}
			assert.Empty(t, s.log.String())
		})
	}
}

func checkAnswer(t *testing.T, answer shown, want int, who reader, what string) {
	t.Helper()
	if want == toSignIn {
		assert.Contains(t, []string{"Sign in", "You are signed out", "Your session has ended"}, answer.Text("h1"), what)
	} else {
		assert.Equal(t, want, answer.status, "%s: %s", what, answer.Text("main"))
	}
	assert.Regexp(t, `^default-src 'none'; style-src 'sha256-[^']+' 'sha256-[^']+'; script-src 'sha256-[^']+'; img-src data:;`, answer.header.Get("Content-Security-Policy"), what)
	assert.Equal(t, "no-store", answer.header.Get("Cache-Control"), what)
	assert.NotContains(t, answer.source, "-credential", what)
	if who.tenant != "" {
		assert.NotRegexp(t, `(?i)incident|payments|temporal|hookgov `, answer.Text("body"), what)
	}
	if who.tenant == "rival" && !strings.Contains(what, "acme") {
		assert.NotContains(t, answer.source, "acme", what)
	}
}

func TestThePortalServesNothingElse(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	b := s.browser(s.portal)
	b.header.Set("Authorization", "Bearer "+rootToken)
	for _, path := range []string{"/v1/endpoints", "/metrics", "/healthz", "/openapi.json", "/hookgov.v1.AdminService/ListTokens"} {
		assert.Equal(t, http.StatusNotFound, b.get(path).status, path)
		assert.Equal(t, http.StatusNotFound, b.post(path).status, path)
	}
	assert.Equal(t, http.StatusForbidden, b.post(signInPath, "token", rootToken).status)
	assert.False(t, b.signedIn(), "it takes no token")

	b.header.Set("Cookie", "webhooks_portal="+s.staff(rootToken).client.Jar.Cookies(must(url.Parse(s.main.URL)))[0].Value)
	assert.False(t, b.signedIn(), "nor a session of the staff's")
}

func TestALinkSignsInOnceAndLeavesNoSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	link := s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: "acme", User: "ops@acme.example"})
	_, key, _ := strings.Cut(link, "=")
	first, second := s.browser(s.portal), s.browser(s.portal)
	second.do(http.MethodHead, link, nil)

	page := first.get(link)
	assert.Equal(t, endpointsPath, page.address.RequestURI())
	assert.NotContains(t, page.source, key)
	spent := second.get(link)
	assert.Equal(t, http.StatusForbidden, spent.status)
	assert.Equal(t, spentLinkPath, spent.address.RequestURI())
	assert.False(t, second.signedIn())

	first.post("/app/add-endpoint", "url", "https://crm.acme.example/", "type", "*")
	assert.Equal(t, []string{
		"ops@acme.example (portal of acme): created endpoint acme.crm.acme.example",
		"ops@acme.example (portal of acme): signed in by a portal link",
		"operator-token: made a portal link for ops@acme.example (portal of acme)",
	}, s.audit()[:3])
	assert.Empty(t, s.log.String())
}

func TestWhatEndsASession(t *testing.T) {
	for name, end := range map[string]func(*site, *browser){
		"time": func(s *site, _ *browser) { s.wait(12 * time.Hour) },
		"revoking its token": func(s *site, _ *browser) {
			must(s.admin(rootToken).RevokeToken(s.Context(), &v1.RevokeTokenRequest{Name: "app"}))
		},
		"signing out, even for a copy of its cookie": func(_ *site, b *browser) {
			site := must(url.Parse(b.base))
			copied := b.client.Jar.Cookies(site)
			b.post("/app/sign-out")
			b.client.Jar.SetCookies(site, copied)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, byLink := range []bool{false, true} {
				s := newSite(t, rootToken)
				token := s.token("app", operator, "")
				b := s.staff(token)
				if byLink {
					b = s.browser(s.portal)
					b.get(s.link(token, &v1.CreatePortalLinkRequest{Tenant: "acme"}))
				}
				s.wait(11 * time.Hour)
				require.True(t, b.signedIn())
				end(s, b)
				assert.False(t, b.signedIn())
			}
		})
	}
}

func TestALinksLimits(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	plain, timed, b := s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: "acme"}), s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: "acme", Ttl: durationpb.New(time.Hour)}), s.browser(s.portal)
	s.wait(10 * time.Minute)
	assert.Equal(t, http.StatusForbidden, b.get(plain).status)
	assert.Equal(t, http.StatusOK, b.get(timed).status)
	s.wait(50 * time.Minute)
	assert.False(t, b.signedIn())

	for want, request := range map[string]*v1.CreatePortalLinkRequest{"tenant: is missing": {}, "ttl: is out of range": {Tenant: "acme", Ttl: durationpb.New(25 * time.Hour)}} {
		_, err := s.admin(rootToken).CreatePortalLink(t.Context(), request)
		assert.ErrorContains(t, err, want)
	}
}

func TestWithoutTokensThePagesAreForThisMachineUntilThereIsOne(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	local, customer := s.browser(s.main), s.customer("acme")
	assert.Equal(t, links.DashboardPath, local.get("/").address.Path)
	assert.True(t, customer.signedIn())
	assert.False(t, s.browser(s.portal).signedIn())
	rebound := s.browser(s.main)
	rebound.header.Set("Host", "rebound.test")
	assert.Equal(t, http.StatusForbidden, rebound.get(endpointsPath).status)

	s.token("admin", operator, "")
	assert.False(t, local.signedIn())
	assert.False(t, customer.signedIn())
}

// A browser sends such a password again for as long as it runs, so that signing out would not hold.
func TestAPasswordPromptIsNoWayIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	b := s.browser(s.main)
	asked := b.get(links.DashboardPath + "?from=now-6h")
	assert.Empty(t, asked.header.Get("WWW-Authenticate"))
	assert.Equal(t, links.DashboardPath+"?from=now-6h", asked.form().Get("next"))

	b.header = http.Header{"Accept": {"text/html"}, "Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+rootToken))}}
	assert.Equal(t, "Sign in", b.get(links.DashboardPath).Text("h1"))
	b.header = http.Header{"Authorization": {"Bearer " + rootToken}}
	assert.Equal(t, "No endpoints yet", b.get(links.DashboardPath+"/webhook-health").Text("h1"))
	b.header = http.Header{}
	assert.False(t, b.signedIn(), "a script's token opens no session")
}

func TestSigningInLeadsOnlyWithinTheSite(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	b := s.browser(s.main)
	form := b.get(links.IncidentsPath + "?all=on").form()
	form.Set("token", "mistyped-token")
	refused := b.do(http.MethodPost, signInPath, form)
	assert.Contains(t, refused.Text(".notice"), "Token: is unknown")
	assert.NotContains(t, refused.source, "mistyped-token")
	assert.Equal(t, links.IncidentsPath+"?all=on", b.post(signInPath, "token", " "+rootToken+"\n", "next", refused.form().Get("next")).address.RequestURI())

	for _, next := range []string{"https://other.test/", "//other.test", "/app/../..//other.test"} {
		b.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		answer := b.post(signInPath, "token", rootToken, "next", next)
		assert.Equal(t, answer.address.Host, must(answer.address.Parse(answer.header.Get("Location"))).Host, next)
		assert.Regexp(t, `; HttpOnly; SameSite=Lax$`, answer.header.Get("Set-Cookie"))
	}
}

func TestAnotherSiteCannotSendAForm(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.create("acme.crm", "acme")
	for _, b := range []*browser{s.customer("acme"), s.staff(rootToken)} {
		for _, b.header = range []http.Header{{"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"https://other.test"}}} {
			assert.Equal(t, http.StatusForbidden, b.post("/app/endpoints/acme.crm/delete").status)
			assert.Equal(t, http.StatusOK, b.get("/app/endpoints/acme.crm").status)
		}
	}
}
