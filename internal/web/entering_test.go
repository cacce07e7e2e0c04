package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/links"
)

const (
	companysApp = "https://app.example.test"
	withOrigins = "endpoints: []" + catalog + "portal: {origins: ['HTTPS://App.Example.test:443/']}"
)

func (b *browser) withoutLeaving() *browser {
	b.client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if !strings.HasPrefix(next.URL.String(), b.base) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return b
}

func TestAFetchThatShowsNoPageLeavesALinkUnused(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	link := s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: "acme", Page: "deliveries?status=failed"})
	b := s.browser(s.portal)
	var fetched shown
	for _, b.header = range []http.Header{{"Sec-Purpose": {"prefetch;prerender"}}, {"Purpose": {"prefetch"}}, {"Sec-Fetch-Mode": {"no-cors"}}} {
		fetched = b.get(link)
		assert.Equal(t, "Open your webhook settings", fetched.Text("h1"))
		assert.False(t, b.signedIn())
	}
	assert.Equal(t, links.DeliveriesPath+"?status=failed", b.do(http.MethodPost, links.EnterPath, fetched.form()).address.RequestURI())
}

func TestAnEndedSessionLeadsOnlyToTheCompanysApp(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.apply(withOrigins)
	request := &v1.CreatePortalLinkRequest{Tenant: "acme", ReturnUrl: companysApp + "/settings?tab=hooks"}
	b, later := s.browser(s.portal).withoutLeaving(), s.browser(s.portal).withoutLeaving()
	b.get(s.link(rootToken, request))
	later.get(s.link(rootToken, request))
	s.wait(12 * time.Hour)
	assert.Equal(t, request.GetReturnUrl(), b.get(endpointsPath).header.Get("Location"))
	assert.Equal(t, request.GetReturnUrl(), b.get(endpointsPath).All("main a")[0].Attr("href"), "a second time, it waits for a click")

	forged := must(url.Parse(s.link(rootToken, request)))
	forged.RawQuery = strings.Replace(forged.RawQuery, "app.example.test", "app.example.test.evil.test", 1)
	refused := b.get(forged.String())
	assert.Equal(t, http.StatusForbidden, refused.status)
	assert.Contains(t, refused.Text("main"), "leads to https://app.example.test.evil.test, which is not one of the sender's own sites")

	s.apply("endpoints: []" + catalog)
	assert.NotContains(t, later.get(endpointsPath).source, companysApp, "it is that no longer")
	_, err := s.admin(rootToken).CreatePortalLink(t.Context(), request)
	assert.ErrorContains(t, err, "add that to portal.origins")
}

func TestOnlyACustomersPageIsEverFramed(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.apply(withOrigins)
	staff := s.staff(rootToken)
	assert.Contains(t, staff.get(endpointsPath).header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	staff.header.Set("Sec-Fetch-Dest", "iframe")
	assert.Equal(t, "You are signed out", staff.get(endpointsPath).Text("h1"))

	framed := s.browser(s.portal)
	framed.header.Set("Sec-Fetch-Dest", "iframe")
	framed.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	assert.Regexp(t, `^webhooks_portal_framed=\w+; Path=/; HttpOnly; Secure; SameSite=None; Partitioned$`,
		framed.get(s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: "acme"})).header.Get("Set-Cookie"))
	assert.Regexp(t, "frame-ancestors "+companysApp+"$", s.customer("acme").get(endpointsPath).header.Get("Content-Security-Policy"))
}

func TestPagesTestsAndSignInsAreLimited(t *testing.T) {
	t.Parallel()
	s := newSite(t, rootToken)
	s.apply("endpoints: []" + catalog + "access: {rate_limits: {tenant_calls: 1, tests: 2, sign_ins: 3}}")
	s.create("acme.crm", "acme")
	untilRefused := func(do func() shown) (count int, refused shown) {
		for ; count < 100; count++ {
			if refused = do(); refused.status == http.StatusTooManyRequests {
				break
			}
		}
		require.NotEmpty(t, refused.header.Get("Retry-After"))
		return count, refused
	}
	b := s.customer("acme")
	tests, refused := untilRefused(func() shown { return b.post(endpointsPath + "/acme.crm/test") })
	assert.Equal(t, 2, tests)
	assert.Contains(t, refused.Text(".notice"), "past the limit of 2 test events a minute")
	_, refused = untilRefused(func() shown { return b.get(endpointsPath) })
	assert.Contains(t, refused.Text("main"), "past the limit of 1 calls a second")
	assert.True(t, s.customer("acme").signedIn(), "another session has a count of its own")

	guesses, _ := untilRefused(func() shown { return s.browser(s.main).post(signInPath, "token", "a-guess") })
	assert.Equal(t, 3, guesses)
	assert.True(t, s.customer("acme").signedIn(), "a good link is never refused for another's guesses")
}
