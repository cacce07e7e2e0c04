package engine_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	pausing  = delivery.Control{Verb: delivery.Pausing}
	resuming = delivery.Control{Verb: delivery.Resuming}
)

// deployMixed has two of acme's, in two teams, and one of globex's.
func (w *world) deployMixed() {
	of := func(name, tenant, team string) webhook.Endpoint {
		return endpoint(name, func(e *webhook.Endpoint) { e.Tenant, e.Team = tenant, team })
	}
	w.apply(withTeams(of("acme.a", "acme", "payments"), of("acme.b", "acme", "web"), of("globex.a", "globex", "payments")))
}

func (w *world) control(by webhook.Caller, of engine.Selection, control delivery.Control) engine.Held {
	return must(w.engine().ControlMany(w.Context(), by, of, control, false))
}

var manyCases = cases{
	"a dry run names those that the call then changes": func(w *world) {
		w.deployMixed()
		payments := engine.Selection{Team: "payments"}
		want := engine.Held{Changed: []string{"acme.a", "globex.a"}}
		assert.Equal(w, want, must(w.engine().ControlMany(w.Context(), operator, payments, pausing, true)))
		assert.Empty(w, w.state("acme.a").PauseReason)
		assert.Equal(w, want, w.control(operator, payments, pausing))
		assert.NotEmpty(w, w.state("acme.a").PauseReason)
		assert.Equal(w, engine.Held{Unchanged: 2}, w.control(operator, payments, pausing))
	},

	"to resume many leaves a tenant's own pause": func(w *world) {
		w.deployMixed()
		must(w.engine().Pause(w.Context(), acmesOperator, "acme.b", ""))
		acme := engine.Selection{Tenant: "acme"}
		w.control(operator, acme, pausing)
		held := w.control(operator, acme, resuming)
		assert.Equal(w, []string{"acme.a"}, held.Changed)
		require.Len(w, held.Refused, 1)
		assert.NotEmpty(w, w.state("acme.b").PauseReason)
	},

	"a responder holds only its teams', and a tenant only its own": func(w *world) {
		w.deployMixed()
		responder := webhook.Caller{Name: "web", Role: webhook.Responder, Narrowing: webhook.Narrowing{Teams: []string{"web"}}}
		window := delivery.Control{Verb: delivery.Maintaining, Window: delivery.Maintenance{Length: time.Hour}}
		assert.Equal(w, []string{"acme.b"}, w.control(responder, engine.Selection{Tenant: "acme"}, window).Changed)
		assert.Equal(w, []string{"acme.a"}, w.control(acmesOperator, engine.Selection{Team: "payments"}, pausing).Changed)
	},

	"an incident's are its members'": func(w *world) {
		storm, _, _ := w.badPayload(nil)
		assert.Len(w, w.control(operator, engine.Selection{Incident: storm.ID}, pausing).Changed, 12)
		w.rejected(webhook.NotFound, errOf(w.engine().ControlMany(w.Context(), operator, engine.Selection{Tenant: "nobody"}, pausing, false)))
	},
}
