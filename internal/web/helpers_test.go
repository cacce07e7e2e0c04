package web

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/signon"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/pagetest"
)

const (
	rootToken = "root-token-for-tests"
	catalog   = `
branding: {name: Example Corp, color: "#ffd400"}
tenant_defaults: {profile: customer}
teams: {payments: {}, search: {}}
profiles: {customer: {workflow: always}}
event_types:
  - {name: invoice.paid, description: An invoice was paid., example: {id: 7}}
  - {name: order.created}
`
)

var (
	root        = webhook.Caller{Name: "root", Role: webhook.Operator}
	success     = webhook.Result{Kind: webhook.Success, StatusCode: http.StatusOK}
	unavailable = webhook.Result{Kind: webhook.ServerError, StatusCode: http.StatusServiceUnavailable, Response: "no healthy upstream"}
	notFound    = webhook.Result{Kind: webhook.ClientError, StatusCode: http.StatusNotFound}
)

// site is the app and the API over a real store, whose clock the test can put forward.
type site struct {
	testing.TB
	engine       *engine.Engine
	path         string
	main, portal *httptest.Server
	log          bytes.Buffer
	ahead        atomic.Int64
	// tested has the last test request, which goes nowhere.
	tested atomic.Pointer[sender.Request]
}

func newSite(tb testing.TB, operatorToken webhook.Secret) *site {
	return newSiteWith(tb, operatorToken, signon.Flags{})
}

func newSiteWith(tb testing.TB, operatorToken webhook.Secret, signOn signon.Flags) *site {
	s := &site{TB: tb, path: filepath.Join(tb.TempDir(), "hookgov.db"), main: httptest.NewUnstartedServer(nil), portal: httptest.NewUnstartedServer(nil)}
	s.engine = must(engine.Open(tb.Context(), engine.Options{Path: s.path, Key: "test-key", Now: func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }}))
	tb.Cleanup(func() { _ = s.engine.Close() })
	to := links.Links{Public: "http://" + s.main.Listener.Addr().String(), Portal: "http://" + s.portal.Listener.Addr().String(), TemporalUI: "http://temporal.test"}
	log := slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	api, local := apiserver.New(apiserver.Options{
		Engine: s.engine, Links: to, Sender: s, Log: log, OperatorToken: operatorToken, Running: tb.Context(), Metrics: http.NotFoundHandler(),
		SignOnLasts: signOn.Lasts(),
	})
	var provider *signon.Provider
	if signOn.Issuer != "" {
		provider = &signon.Provider{Flags: signOn, Callback: to.Public + links.CallbackPath}
	}
	app := New(local, to, provider, log)
	s.main.Config.Handler, s.portal.Config.Handler = app.Beside(api, nil), app.Portal()
	for _, server := range []*httptest.Server{s.main, s.portal} {
		server.Start()
		tb.Cleanup(server.Close)
	}
	s.wait(-2 * time.Hour) // so that the first revision is no suspect
	s.apply("endpoints: []" + catalog)
	s.wait(2 * time.Hour)
	return s
}

func (s *site) Send(_ context.Context, request sender.Request) webhook.Result {
	s.tested.Store(&request)
	return unavailable
}

// Refuses is that of a sender for which no private range is open.
func (s *site) Refuses(ctx context.Context, e engine.Endpoint) bool {
	return strings.Contains(e.URL, "//10.") && sender.New(sender.Options{}).Refuses(ctx, e)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) wait(d time.Duration) { s.ahead.Add(int64(d)) }

func (s *site) apply(policy string) {
	path := filepath.Join(s.TempDir(), "hookgov.yaml")
	require.NoError(s, os.WriteFile(path, []byte(policy), 0o600))
	_, _, err := s.engine.Apply(s.Context(), webhook.Caller{Name: "deploy"}, must(config.Load(path)))
	require.NoError(s, err)
}

func (s *site) create(name, tenant string) {
	must(s.engine.CreateEndpoint(s.Context(), root, webhook.Endpoint{
		Name: name, Tenant: tenant, Team: "payments", URL: "https://receiver.test/hooks?key=url-credential", Secret: "signing-credential",
		Headers: map[string]webhook.Secret{"X-Key": "header-credential"},
	}, engine.Edit{OwnURL: true}))
}

// deliver accepts an event, and does a worker's part for each result.
func (s *site) deliver(event webhook.Event, results ...webhook.Result) string {
	if event.Payload == nil {
		event.Name, event.Payload = "invoice.paid", []byte(`{"id":7}`)
	}
	id := must(s.engine.Accept(s.Context(), []webhook.Event{event}))[0].Deliveries[0].ID
	claims := must(s.engine.Exchange(s.Context(), engine.Offer{Room: 100, Lowest: webhook.Low, Search: true}, &tenancy.Turns{})).Claims
	var progress webhook.Progress
	for n, result := range results {
		s.wait(progress.Wait)
		admission, err := s.engine.Admit(s.Context(), engine.Request{Run: claims[slices.IndexFunc(claims, func(c engine.Claim) bool { return c.ID == id })].Run, Number: n + 1})
		ticket := admission.Ticket
		require.NoError(s, err)
		progress = must(s.engine.Record(s.Context(), ticket, result))
	}
	return string(id)
}

// audit has a line for each entry, the newest first.
func (s *site) audit() (lines []string) {
	for _, entry := range must(s.engine.AuditLog(s.Context(), audit.Query{}, "", 1000)) {
		lines = append(lines, entry.Actor+": "+entry.Action)
	}
	return lines
}

func (s *site) admin(token string) rpc.AdminServiceClient {
	return rpc.NewAdminServiceClient(s.main.Client(), s.main.URL, connect.WithInterceptors(connect.UnaryInterceptorFunc(func(next connect.UnaryFunc) connect.UnaryFunc {
		return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
			request.Header().Set("Authorization", "Bearer "+token)
			return next(ctx, request)
		}
	})))
}

func (s *site) token(name string, role v1.Role, tenant string) string {
	return must(s.admin(rootToken).CreateToken(s.Context(), &v1.CreateTokenRequest{Name: name, Role: role, Tenant: tenant})).GetSecret()
}

func (s *site) link(token string, request *v1.CreatePortalLinkRequest) string {
	return must(s.admin(token).CreatePortalLink(s.Context(), request)).GetUrl()
}

// browser keeps cookies, and follows redirects.
type browser struct {
	testing.TB
	client *http.Client
	base   string
	header http.Header
}

func (s *site) browser(of *httptest.Server) *browser {
	return &browser{s.TB, &http.Client{Jar: must(cookiejar.New(nil)), Transport: of.Client().Transport}, of.URL, http.Header{}}
}

func (s *site) staff(token string) *browser {
	b := s.browser(s.main)
	b.post(signInPath, "token", token)
	return b
}

func (s *site) customer(tenant string) *browser {
	b := s.browser(s.portal)
	b.get(s.link(rootToken, &v1.CreatePortalLinkRequest{Tenant: tenant}))
	return b
}

// shown is where a request has ended up.
type shown struct {
	pagetest.Element
	status  int
	header  http.Header
	address *url.URL
	source  string
}

func (b *browser) do(method, address string, form url.Values) shown {
	request := must(http.NewRequestWithContext(b.Context(), method, must(must(url.Parse(b.base)).Parse(address)).String(), strings.NewReader(form.Encode())))
	request.Header = b.header.Clone()
	request.Header.Set("Sec-Fetch-Mode", cmp.Or(b.header.Get("Sec-Fetch-Mode"), "navigate"))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Host = b.header.Get("Host")
	response, err := b.client.Do(request)
	require.NoError(b, err)
	defer func() { _ = response.Body.Close() }()
	source := string(must(io.ReadAll(response.Body)))
	return shown{pagetest.Parse(b, source), response.StatusCode, response.Header, response.Request.URL, source}
}

func (b *browser) get(address string) shown { return b.do(http.MethodGet, address, nil) }

// post takes each field's name and value in turn.
func (b *browser) post(address string, fields ...string) shown {
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	return b.do(http.MethodPost, address, form)
}

func (b *browser) signedIn() bool { return b.get(endpointsPath).address.Path == endpointsPath }

// form is what the page's fields would send.
func (p shown) form() url.Values {
	form := url.Values{}
	for _, input := range p.All("main input") {
		if input.Attr("type") != "checkbox" || input.Has("checked") {
			form.Add(input.Attr("name"), input.Attr("value"))
		}
	}
	for _, area := range p.All("textarea") {
		if area.FirstChild != nil {
			form.Set(area.Attr("name"), area.FirstChild.Data)
		}
	}
	return form
}
