// Package healthpage draws the web app's overview, which is also the dashboard where there is no Grafana.
//
// All of its state is in the address, and the views with a field to type in
// never refresh. So a refresh can lose nothing that the reader has done.
package healthpage

import (
	"cmp"
	"context"
	"embed"
	"html/template"
	"log/slog"
	"net/http"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/layout"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

//go:embed assets/*.html
var assets embed.FS

// reader sees every tenant.
var reader = webhook.Caller{Name: "health page", Role: webhook.Viewer}

// Page shows every tenant's endpoints, so it belongs behind a check that refuses a reader who is bound to one.
type Page struct {
	engine    *engine.Engine
	templates *layout.Templates
}

// New returns the page for links.DashboardPath.
func New(st *engine.Engine, to links.Links, log *slog.Logger) *Page {
	return &Page{st, layout.NewTemplates(assets, template.FuncMap{
		"statusTone": statusTone, "resultTone": resultTone, "deliveryLink": to.Delivery, "escalationLink": to.Escalation,
	}, log)}
}

// frame is what every view has.
type frame struct {
	layout.Frame
	Query query
	// Teams are the policy's.
	Teams []string
}

func (f frame) outer() layout.Frame { return f.Frame }

// A view is the data of the template that it names.
type view interface {
	template() string
	outer() layout.Frame
}

// Serve answers a GET. ctx bounds its reads of the store.
func (p *Page) Serve(ctx context.Context, w http.ResponseWriter, r *http.Request, around layout.Frame) {
	q, err := parseQuery(r.URL.RawQuery, around.Now)
	if err == nil && q.delivery != "" {
		w.Header().Set("Location", around.To(links.DeliveriesPath+"/"+string(q.delivery)))
		w.WriteHeader(http.StatusFound)
		return
	}
	var shown view
	if err == nil {
		shown, err = p.view(ctx, frame{Frame: around, Query: q})
	}
	if err != nil {
		p.templates.Fail(w, r, around, err)
		return
	}
	p.templates.Render(w, http.StatusOK, shown.outer(), shown.template(), shown)
}

func (p *Page) view(ctx context.Context, around frame) (view, error) {
	live, err := p.engine.Policy(ctx)
	if err := cmp.Or(err, config.CheckNames(live, around.Query.Team, "")); err != nil {
		return nil, err
	}
	switch around.Teams = live.TeamNames(); {
	case around.Query.choosingPeriod:
		around.Title = "Choose a period"
		return period{around}, nil
	case around.Query.picking:
		return p.picker(ctx, around)
	default:
		return p.overview(ctx, around, live)
	}
}

// period is the view in which any range can be typed.
type period struct{ frame }

func (period) template() string { return "period.html" }
