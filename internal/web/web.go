// Package web serves the pages of customers and of the staff. They are the same pages: each calls
// the API as whoever has signed in, so what it shows and allows is the API's decision.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/signon"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// readTimeout turns a store that hangs into a page that says so.
	readTimeout = 20 * time.Second
	// StrangersUpload is how long the server waits for a body until its sender is known.
	StrangersUpload = 1500 * time.Millisecond
	// maxFormBytes has room for an endpoint with every header that it may have.
	maxFormBytes = 1 << 20
)

var (
	crossOrigin  = http.NewCrossOriginProtection()
	errOtherSite = webhook.Reject(webhook.NotPermitted, "", "this form was sent from another site, so nothing was done; use the one on this site")
)

// App is all the pages.
type App struct {
	api       apiserver.Local
	links     links.Links
	log       *slog.Logger
	templates *templates
	// provider is nil without single sign-on.
	provider *signon.Provider
}

// New returns it. provider may be nil.
func New(api apiserver.Local, to links.Links, provider *signon.Provider, log *slog.Logger) *App {
	return &App{api: api, links: to, log: log, templates: newTemplates(), provider: provider}
}

// door is the app on one port.
type door struct {
	*App
	// portal admits only customers, and only by a link.
	portal bool
	// cookie differs between the two, since a browser sends a host's cookies to all of its ports.
	cookie string
	secure bool
}

// Beside serves every page, and Temporal's if there are any, and leaves the other paths to the API.
func (a *App) Beside(api http.Handler, temporal TemporalUI) http.Handler {
	staff := door{App: a, cookie: "webhooks_session", secure: strings.HasPrefix(a.links.Public, "https:")}
	mux := staff.mux("/app/")
	if a.provider != nil {
		for _, r := range signOnRoutes {
			mux.Handle(r.path, staff.handler(r))
		}
	}
	if temporal != nil {
		mux.Handle(links.TemporalPath, staff.temporalHandler(temporal))
		mux.Handle(links.TemporalPath+"/", staff.temporalHandler(temporal))
	}
	mux.Handle("/", api)
	return mux
}

// Portal serves the customers' pages, and nothing else.
func (a *App) Portal() http.Handler {
	return door{App: a, portal: true, cookie: "webhooks_portal", secure: strings.HasPrefix(a.links.Portal, "https:")}.mux("/")
}

// mux answers with a page of its own for what is not found under a prefix.
func (d door) mux(prefix string) *http.ServeMux {
	mux := http.NewServeMux()
	for _, r := range routes {
		if !d.portal || r.forCustomers() {
			mux.Handle(r.path, d.handler(r))
		}
	}
	mux.Handle(prefix, d.handler(route{show: func(*visit) error {
		return webhook.Reject(webhook.NotFound, "", "there is no page at this address")
	}}))
	return mux
}

func (d door) newVisit(w http.ResponseWriter, r *http.Request) *visit {
	return &visit{door: d, frame: newFrame(r, time.Now()), w: w, r: r, ctx: r.Context(), status: http.StatusOK}
}

func (d door) handler(to route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := d.newVisit(w, r)
		v.framed = r.Header.Get("Sec-Fetch-Dest") == "iframe"
		v.portal = v.portal || v.framed  // so that no page of the staff's is ever in a frame
		if r.Method != http.MethodPost { // a test request may take as long as the policy allows it
			var cancel context.CancelFunc
			v.ctx, cancel = context.WithTimeout(v.ctx, readTimeout)
			defer cancel()
		}
		guardHeaders(w.Header())
		v.finish(v.serve(to))
	}
}

func (v *visit) serve(to route) error {
	if brand, site, err := v.api.Setting(v.ctx); err == nil { // a store that fails is the page's to tell of
		v.Brand = brand
		v.site = site
	}
	if crossOrigin.Check(v.r) != nil {
		return errOtherSite
	}
	err := v.identify()
	if err != nil && !errors.Is(err, apiserver.ErrSignedOut) && to.path != links.EnterPath {
		return err
	}
	v.Tabs = v.tabs(to.section)
	if to.needs != "" && err == nil {
		if err := v.api.CountCall(v.ctx, v.Reader); err != nil {
			return err
		}
	}
	v.Notice = v.takeNotice()
	switch {
	case to.needs != "" && err != nil && to.actions != nil && v.r.Method == http.MethodPost:
		return v.withForm(func() error { return v.keepForm(to) })
	case to.needs != "" && err != nil:
		return v.askToSignIn()
	case to.needs != "" && !apiserver.May(v.Reader, to.needs):
		return v.refuseRole(to)
	case to.show != nil && (v.r.Method == http.MethodGet || v.r.Method == http.MethodHead):
		v.typed = v.r.URL.Query()
		return to.show(v)
	case to.actions != nil && v.r.Method == http.MethodPost:
		return v.withForm(func() error { return v.act(to) })
	case to.path == "":
		return to.show(v)
	}
	v.w.Header().Set("Allow", to.methods())
	return v.refuse(http.StatusMethodNotAllowed, "This page does not take that", "It takes "+to.methods()+".")
}

// withForm reads the one that was sent, and goes on unless it cannot.
func (v *visit) withForm(goOn func() error) error {
	limit := StrangersUpload
	if v.Reader.Role != "" && v.r.ContentLength != 0 {
		limit = readTimeout
		_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(limit)) // it fails only for a test's recorder
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	if err := v.r.ParseForm(); errors.Is(err, os.ErrDeadlineExceeded) {
		return v.refuse(http.StatusRequestTimeout, "The form could not be read",
			"It did not arrive within the limit of "+webhook.FormatDuration(limit)+". Go back, and send it again.")
	} else if err != nil {
		return v.refuse(http.StatusBadRequest, "The form could not be read",
			"It is malformed, or over the limit of 1 MiB. Go back, and send less.")
	}
	v.typed = v.r.PostForm
	return goOn()
}

// act does what a form asks. If that is refused, it shows the page again with the reason, and with what was typed.
func (v *visit) act(to route) error {
	do, known := to.actions[v.typed.Get("do")]
	if !known {
		return webhook.Reject(webhook.Invalid, "do", "names nothing that this page does; load it again, and use its buttons")
	}
	if err := do(v); to.show == nil || !v.refused(err) {
		return err
	}
	return to.show(v)
}
