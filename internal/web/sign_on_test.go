package web

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/fake/oidcfake"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/signon"
	"github.com/hookgov/hookgov/internal/webhook"
)

const withGroups = "endpoints: []" + catalog + "access: {groups: {sre: {role: operator}, support: {role: viewer}}}"

func signOnSite(t *testing.T, secret webhook.Secret) (*site, *oidcfake.Provider) {
	provider := oidcfake.New(t)
	provider.Claim(map[string]any{"email": "sre@example.test", "groups": []string{"sre"}})
	s := newSiteWith(t, "", signon.Flags{Issuer: provider.URL, ClientID: oidcfake.ClientID, ClientSecret: secret, GroupsClaim: "groups", Session: time.Hour})
	s.apply(withGroups)
	return s, provider
}

func (s *site) signedOn() *browser {
	b := s.browser(s.main)
	require.Equal(s, http.StatusOK, b.get(links.SignOnPath).status)
	return b
}

// stopAtCallback begins a sign-in, and returns the address that the provider sends its browser back to.
func (b *browser) stopAtCallback() *url.URL {
	b.client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if next.URL.Path == links.CallbackPath {
			return http.ErrUseLastResponse
		}
		return nil
	}
	defer func() { b.client.CheckRedirect = nil }()
	return must(url.Parse(b.get(links.SignOnPath).header.Get("Location")))
}

func TestSignOnLeadsBackToThePageThatWasAskedFor(t *testing.T) {
	t.Parallel()
	s, _ := signOnSite(t, oidcfake.ClientSecret)
	b := s.browser(s.main)
	asked := b.get(links.IncidentsPath + "?all=on")
	require.Equal(t, "Sign in", asked.Text("h1"), "there are no tokens, and yet no one is let in unasked")
	assert.Equal(t, links.IncidentsPath+"?all=on", b.get(asked.All("main a")[0].Attr("href")).address.RequestURI())
	assert.Equal(t, "sre@example.test: signed in by single sign-on, as operator", s.audit()[0])
	assert.Equal(t, s.main.URL+links.DashboardPath, b.get(links.SignOnPath+"?next=//other.test").address.String())
	assert.Equal(t, http.StatusNotFound, s.browser(s.portal).get(links.SignOnPath).status)
}

func TestABadSignOnIsRefusedWithWhy(t *testing.T) {
	claiming := func(name string, value any) func(*oidcfake.Provider, *browser, *url.URL) {
		return func(p *oidcfake.Provider, _ *browser, _ *url.URL) {
			p.Claim(map[string]any{"groups": "sre", name: value})
		}
	}
	answering := func(name, value string) func(*oidcfake.Provider, *browser, *url.URL) {
		return func(_ *oidcfake.Provider, _ *browser, callback *url.URL) {
			query := callback.Query()
			query.Set(name, value)
			callback.RawQuery = query.Encode()
		}
	}
	for why, spoil := range map[string]func(*oidcfake.Provider, *browser, *url.URL){
		"was not begun in this browser":     answering("state", "forged"),
		"code, which is forged":             answering("code", "forged"),
		"has refused it, as access_denied":  answering("error", "access_denied"),
		"is that of another sign-in":        claiming("nonce", "another's"),
		"expected audience":                 claiming("aud", "another-client"),
		"issued by a different provider":    claiming("iss", "https://other.test"),
		"token is expired":                  claiming("exp", time.Now().Add(-time.Hour).Unix()),
		"as the provider names sales":       claiming("groups", []string{"sales"}),
		`the provider's claim "groups" nam`: claiming("groups", nil),
		"failed to verify signature":        func(p *oidcfake.Provider, _ *browser, _ *url.URL) { p.Forge(t) },
		"has expired or has been used already": func(_ *oidcfake.Provider, b *browser, callback *url.URL) { // with a copy of its cookie
			copied := b.client.Jar.Cookies(callback)
			b.get(callback.String())
			b.post("/app/sign-out")
			b.client.Jar.SetCookies(must(url.Parse(b.base)), copied)
		},
		"has expired, since it was begun over 10m ago": func(_ *oidcfake.Provider, b *browser, callback *url.URL) {
			cookie := b.client.Jar.Cookies(callback)[0]
			var attempt signon.Attempt
			require.NoError(b, json.Unmarshal(must(base64.RawURLEncoding.DecodeString(cookie.Value)), &attempt))
			attempt.BeganAt = attempt.BeganAt.Add(-11 * time.Minute)
			cookie.Value = base64.RawURLEncoding.EncodeToString(must(json.Marshal(attempt)))
			b.client.Jar.SetCookies(must(url.Parse(b.base)), []*http.Cookie{cookie})
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			s, provider := signOnSite(t, oidcfake.ClientSecret)
			b := s.browser(s.main)
			callback := b.stopAtCallback()
			spoil(provider, b, callback)
			refused := b.get(callback.String())
			assert.Equal(t, http.StatusForbidden, refused.status)
			assert.Contains(t, refused.Text(".notice"), why)
			assert.False(t, b.signedIn())
		})
	}
}

func TestAWrongClientSecretIsInNoPageOrLog(t *testing.T) {
	t.Parallel()
	s, _ := signOnSite(t, "a-mistyped-secret")
	refused := s.browser(s.main).get(links.SignOnPath)
	assert.Equal(t, http.StatusBadGateway, refused.status)
	assert.Contains(t, s.log.String(), "it does not take --oidc-client-id with --oidc-client-secret")
	assert.NotContains(t, refused.source+s.log.String(), "mistyped")
}

func (b *browser) loginCode() string { return b.post(links.LoginPath).Text("pre") }

func (s *site) login(code string) (login apiserver.Login) {
	if answer := s.browser(s.main).post(links.LoginTokenPath, "code", code); answer.status == http.StatusOK {
		require.NoError(s, json.Unmarshal([]byte(answer.source), &login))
	}
	return login
}

func TestWhatEndsASignOn(t *testing.T) {
	for name, end := range map[string]func(*site, string){
		"its hour":          func(s *site, _ string) { s.wait(2 * time.Minute) },
		"the policy's word": func(s *site, _ string) { s.apply(strings.Replace(withGroups, "sre:", "dba:", 1)) },
		"an operator's": func(s *site, token string) {
			ended := must(s.admin(token).EndSessions(s.Context(), &v1.EndSessionsRequest{Person: "SRE@example.test"}))
			assert.EqualValues(s, 2, ended.GetEnded())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, provider := signOnSite(t, oidcfake.ClientSecret)
			b := s.signedOn()
			s.wait(59 * time.Minute)
			token := s.login(b.loginCode()).Token
			customer := s.browser(s.portal)
			customer.get(s.link(token, &v1.CreatePortalLinkRequest{Tenant: "acme"}))
			require.True(t, customer.signedIn())

			provider.Claim(nil) // who is in no group now
			end(s, token)
			assert.Contains(t, b.get(endpointsPath).Text(".notice"), "is in no group", "the provider is asked again")
			assert.Equal(t, "Sign in", b.get(endpointsPath).Text("h1"), "and only once")
			_, err := s.admin(token).ListTokens(t.Context(), &v1.ListTokensRequest{})
			assert.ErrorContains(t, err, "the sign-in has ended; run: hookgov login")
			assert.False(t, customer.signedIn(), "nor does a link outlast its maker")
		})
	}
}

func TestOnlyASignOnsCodeBecomesATokenAndOnlyOnce(t *testing.T) {
	t.Parallel()
	s, _ := signOnSite(t, oidcfake.ClientSecret)
	b := s.signedOn()
	code := b.loginCode()
	assert.Equal(t, spentLinkPath, s.browser(s.main).get(links.EnterPath+"?key="+code).address.Path)
	token := s.login(code).Token
	require.NotEmpty(t, token)
	assert.Empty(t, s.login(code).Token)

	portalKey := must(url.Parse(s.link(token, &v1.CreatePortalLinkRequest{Tenant: "acme"}))).Query().Get("key")
	assert.Empty(t, s.login(portalKey).Token)
	_, err := s.admin(b.client.Jar.Cookies(must(url.Parse(b.base)))[0].Value).ListTokens(t.Context(), &v1.ListTokensRequest{})
	assert.ErrorContains(t, err, "the token is unknown", "a cookie is no token")
	spare := must(s.admin(token).CreateToken(t.Context(), &v1.CreateTokenRequest{Name: "spare", Role: operator}))
	assert.Equal(t, http.StatusForbidden, s.staff(spare.GetSecret()).post(links.LoginPath).status)
	assert.Regexp(t, `^0; url=http://127.0.0.1:8123/\?code=\w+&state=a%26b$`, b.post(links.LoginPath, "port", "8123", "state", "a&b").header.Get("Refresh"))
	assert.Empty(t, b.post(links.LoginPath, "port", "80@other.test").header.Get("Refresh"))

	code = b.loginCode()
	b.post("/app/sign-out")
	assert.Empty(t, s.login(code).Token, "a code does not outlast its browser's session")
}
