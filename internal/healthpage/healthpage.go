// Package healthpage serves the read-only page that an alert links to where
// there is no Grafana. It runs no script and loads nothing but itself.
//
// All of its state is in the address, and the only view with a field to type in
// never refreshes. So a refresh can lose nothing that the reader has done.
package healthpage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"time"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// readTimeout turns a store that hangs into a page that says so.
const readTimeout = 20 * time.Second

var (
	//go:embed assets/*.html
	assets embed.FS
	//go:embed assets/style.css
	style string
)

// reader sees every tenant.
var reader = webhook.Caller{Name: "health page", Role: webhook.Viewer}

type page struct {
	store     *store.Store
	links     links.Links
	log       *slog.Logger
	now       func() time.Time
	templates *template.Template
	csp       string
}

// New returns the handler for links.DashboardPath. It shows every tenant's
// endpoints, so it belongs behind a check that refuses a token bound to one.
func New(st *store.Store, to links.Links, log *slog.Logger) http.Handler {
	return newPage(st, to, log, time.Now)
}

func newPage(st *store.Store, to links.Links, log *slog.Logger, now func() time.Time) *page {
	styleHash := sha256.Sum256([]byte(style))
	return &page{
		store: st, links: to, log: log, now: now,
		templates: template.Must(template.New("").Funcs(formats).Funcs(template.FuncMap{
			"style":          func() template.CSS { return template.CSS(style) },
			"deliveryLink":   to.Delivery,
			"historyIsGone":  to.HistoryIsGone,
			"escalationLink": to.Escalation,
		}).ParseFS(assets, "assets/*.html")),
		// img-src is for the empty icon, which stops the browser from asking for one.
		csp: "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
			"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	}
}

// frame is what surrounds every view.
type frame struct {
	Title string
	Now   time.Time
	Query query
	// Teams are the policy's.
	Teams []string
	// Refresh is zero for a view that stays as it is.
	Refresh time.Duration
}

// A view is the data of the template that it names.
type view interface{ template() string }

// problem is the view of a request that got no other.
type problem struct {
	frame
	Message string
}

func (problem) template() string { return "problem.html" }

func (p *page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	around := frame{Now: p.now().UTC()}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		around.Title = "This page is read-only"
		p.render(w, http.StatusMethodNotAllowed, problem{around, "Open it with GET."})
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
	defer cancel()
	shown, err := p.view(ctx, r.URL.RawQuery, around)

	switch rejection, rejected := errors.AsType[*webhook.Rejection](err); {
	case err == nil:
		p.render(w, http.StatusOK, shown)
	case notFound(err):
		around.Title = "Not found"
		p.render(w, http.StatusNotFound, problem{around, webhook.Sentence(rejection.Message)})
	case rejected:
		around.Title = "This address cannot be shown"
		p.render(w, http.StatusBadRequest, problem{around, rejection.Error()})
	case r.Context().Err() == nil:
		p.log.ErrorContext(ctx, "the health page could not read the store", "error", err)
		around.Title, around.Refresh = "hookgov cannot read its store", defaultRefresh
		p.render(w, http.StatusServiceUnavailable, problem{around,
			"Events may be refused meanwhile. Check the database, and run: hookgov doctor. The cause is in the server's log."})
	}
}

func notFound(err error) bool {
	var rejection *webhook.Rejection
	return errors.As(err, &rejection) && rejection.Reason == webhook.NotFound
}

func (p *page) view(ctx context.Context, rawQuery string, around frame) (_ view, err error) {
	if around.Query, err = parseQuery(rawQuery, around.Now); err != nil {
		return nil, err
	}
	live, err := p.store.Policy(ctx)
	if err := cmp.Or(err, config.CheckNames(live, around.Query.Team, "")); err != nil {
		return nil, err
	}
	switch around.Teams = live.TeamNames(); {
	case around.Query.delivery != "":
		return p.delivery(ctx, around)
	case around.Query.picking:
		return p.picker(ctx, around)
	default:
		return p.overview(ctx, around, live)
	}
}

func (p *page) render(w http.ResponseWriter, status int, shown view) {
	var body bytes.Buffer
	if err := p.templates.ExecuteTemplate(&body, shown.template(), shown); err != nil {
		p.log.Error("the health page could not be drawn", "error", err)
		http.Error(w, "The page could not be drawn. The cause is in the server's log.", http.StatusInternalServerError)
		return
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", p.csp)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // fails only if the reader has left
}
