package temporalgate

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// leadToRun answers an alert's link with the run that has its incident's facts at this moment.
// Where there is none, the incident's page has them, or says why not.
func (g *Gate) leadToRun(w http.ResponseWriter, r *http.Request, number string) {
	parsed, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	id := webhook.IncidentID(parsed)
	target := g.Links.Incident(id)
	if found, err := g.Engine.Incident(r.Context(), id); err == nil {
		target = cmp.Or(g.Links.EscalationRun(found), target)
		g.freshen(r.Context(), found)
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, target, http.StatusFound)
}

// freshen has an open incident's workflow read the store while the browser loads the page.
func (g *Gate) freshen(ctx context.Context, of *incident.Incident) {
	if of.Open() && !of.Silent() {
		_ = g.Engine.Wake(ctx, engine.EscalationWorkflow, of.Speaker()) // without that, the facts still say how old they are
	}
}
