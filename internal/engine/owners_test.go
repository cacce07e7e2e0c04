package engine_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var acme = webhook.Caller{Name: "acme-admin", Role: webhook.Operator, Tenant: "acme"}

func of(tenant string) func(*webhook.Endpoint) {
	return func(e *webhook.Endpoint) { e.Tenant = tenant }
}

func (w *world) create(by webhook.Caller, spec webhook.Endpoint) engine.Endpoint {
	return must(w.engine().CreateEndpoint(w.Context(), by, spec, engine.Edit{}))
}

func (w *world) update(by webhook.Caller, name string, change func(*webhook.Endpoint)) error {
	return errOf(w.engine().UpdateEndpoint(w.Context(), by, name, func(e *webhook.Endpoint) error {
		change(e)
		return nil
	}, engine.Edit{}))
}

// backlogAges reports whether the gauge that Prometheus pages by counts any wait.
func (w *world) backlogAges() bool {
	return slices.ContainsFunc(must(w.engine().Backlog(w.Context(), engine.Scope{})), func(b engine.Backlog) bool { return !b.OldestSince.IsZero() })
}

// ownerCases are about whose a delivery, a hold, a setting or a token is.
var ownerCases = cases{
	"a delivery never passes to another tenant": func(w *world) {
		w.deploy(endpoint("crm", of("acme")))
		runs := w.sendAs("acme", 5, "crm", webhook.High)
		w.attempt(runs[0], 200)
		w.attempt(runs[1], 503) // between retries
		inFlight := w.ticket(runs[2])
		require.Equal(w, runs[3:4], w.claim(1)) // on its way to the gate

		moved := document(endpoint("crm", of("rival")))
		const warning = `endpoints.crm: 4 pending deliveries of the tenant "acme" will fail rather than go to another tenant`
		_, diff, err := w.engine().Drift(w.Context(), moved)
		require.Contains(w, must(diff, err), warning)
		applied, _, err := w.engine().Apply(w.Context(), webhook.Caller{Name: "deploy"}, moved)
		require.Contains(w, must(applied, err).Diff, warning)

		w.record(inFlight, 503)
		w.hold(runs[3])
		w.pass(time.Minute)
		w.sweep()
		require.Empty(w, w.claim(10))
		for _, run := range runs[1:] {
			require.Equal(w, webhook.Failed, w.delivery(run).Status)
		}
		require.Zero(w, must(w.engine().Redeliver(w.Context(), operator, webhook.Filter{}, true)).Total)
		require.Empty(w, must(w.engine().Report(w.Context(), engine.Period{Tenant: "rival", Until: w.now().Add(time.Hour)})))
		require.EqualValues(w, 1, must(w.engine().Report(w.Context(), engine.Period{Tenant: "acme", Until: w.now().Add(time.Hour)}))[0].Delivered)

		theirs := w.sendAs("rival", 1, "crm", webhook.Low)[0]
		require.Contains(w, must(w.engine().RollBack(w.Context(), ops, 0, 0)).Diff, `1 pending delivery of the tenant "rival" will fail`)
		require.Empty(w, w.claim(10))
		require.Equal(w, webhook.Failed, w.delivery(theirs).Status)
		require.Equal(w, 4, must(w.engine().Redeliver(w.Context(), operator, webhook.Filter{}, true)).Total)
	},
	"only an operator ends an operator's hold": func(w *world) {
		ctx := w.Context()
		w.create(acme, endpoint("acme.crm", of("acme")))
		must(w.engine().Pause(ctx, operator, "acme.crm", "unpaid"))
		must(w.engine().ForceOpen(ctx, operator, "acme.crm"))
		// Neither a hold of its own on top, nor a new endpoint of the same name, takes them over.
		must(w.engine().Pause(ctx, acme, "acme.crm", ""))
		must(w.engine().ForceOpen(ctx, acme, "acme.crm"))
		require.NoError(w, w.engine().NoteTestPassed(ctx, acme, w.state("acme.crm").Endpoint))
		require.NoError(w, w.engine().DeleteEndpoint(ctx, acme, "acme.crm"))
		w.create(acme, endpoint("acme.crm", of("acme")))
		w.rejected(webhook.NotPermitted, errOf(w.engine().Resume(ctx, acme, "acme.crm")))
		w.rejected(webhook.NotPermitted, errOf(w.engine().Release(ctx, acme, "acme.crm")))

		must(w.engine().Resume(ctx, operator, "acme.crm"))
		must(w.engine().Release(ctx, operator, "acme.crm"))
		must(w.engine().Pause(ctx, acme, "acme.crm", ""))
		must(w.engine().ForceOpen(ctx, acme, "acme.crm"))
		require.Empty(w, must(w.engine().Resume(ctx, acme, "acme.crm")).PauseReason)
		require.Equal(w, breaker.Closed, must(w.engine().Release(ctx, acme, "acme.crm")).Circuit.State(w.now()))
	},
	"a tenant tightens what an operator set, and never loosens it": func(w *world) {
		w.create(acme, endpoint("acme.crm", of("acme")))
		require.NoError(w, w.update(acme, "acme.crm", capped(500)), "nobody has set it")
		require.NoError(w, w.update(operator, "acme.crm", func(e *webhook.Endpoint) {
			e.MaxTier, e.RateLimit, e.MaxInFlight, e.Attempts = 1, 10, 5, map[webhook.Priority]int{webhook.Critical: 2}
		}))
		for _, loosen := range []func(*webhook.Endpoint){
			capped(6),
			func(e *webhook.Endpoint) { e.MaxTier = 2 },
			func(e *webhook.Endpoint) { e.MaxTier = 0 },
			func(e *webhook.Endpoint) { e.RateLimit = 11 },
			func(e *webhook.Endpoint) { e.RateLimit = 0 },
			func(e *webhook.Endpoint) { e.Attempts[webhook.Critical] = 3 },
			func(e *webhook.Endpoint) { e.Attempts = nil },
		} {
			w.rejected(webhook.NotPermitted, w.update(acme, "acme.crm", loosen))
		}
		require.NoError(w, w.update(acme, "acme.crm", capped(1)))
		require.NoError(w, w.update(acme, "acme.crm", capped(5)), "back to the operator's")

		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), acme, "acme.crm"))
		again := w.create(acme, endpoint("acme.crm", of("acme")))
		require.Equal(w, []float64{1, 10, 5, 2}, []float64{float64(again.MaxTier), again.RateLimit, float64(again.MaxInFlight), float64(again.Attempts[webhook.Critical])})
	},
	"a URL is its last setter's": func(w *world) {
		require.NotEqual(w, tenancy.Operator, w.create(operator, endpoint("acme.erp", of("acme"))).URLBy, "the company's backend passes on what the customer typed")
		require.Equal(w, tenancy.Operator, w.create(operator, endpoint("ours")).URLBy)
		vouching := engine.Edit{Named: []string{"url"}, OwnURL: true}
		require.Equal(w, tenancy.Operator, must(w.engine().CreateEndpoint(w.Context(), operator, endpoint("acme.crm", of("acme")), vouching)).URLBy)
		require.NoError(w, w.update(acme, "acme.crm", func(e *webhook.Endpoint) { e.Description = "ours" }))
		require.Equal(w, tenancy.Operator, w.ticket(w.sendAs("acme", 1, "acme.crm", webhook.Low)[0]).Endpoint.URLBy)
		require.NoError(w, w.update(acme, "acme.crm", func(e *webhook.Endpoint) { e.URL += "/../admin" }))
		require.NoError(w, w.update(operator, "acme.crm", capped(3)))
		require.Equal(w, tenancy.Tenant, w.ticket(w.sendAs("acme", 1, "acme.crm", webhook.Low)[0]).Endpoint.URLBy)

		keep := func(*webhook.Endpoint) error { return nil }
		require.Equal(w, tenancy.Tenant, must(w.engine().UpdateEndpoint(w.Context(), operator, "acme.crm", keep, engine.Edit{Named: []string{"url", "description"}})).URLBy, "as if read, and sent back")
		require.Equal(w, tenancy.Operator, must(w.engine().UpdateEndpoint(w.Context(), operator, "acme.crm", keep, vouching)).URLBy)
	},
	"a rate limit that a tenant lowers and puts back neither gains nor loses it a request": func(w *world) {
		w.deploy()
		limit := func(rate float64) func(*webhook.Endpoint) { return func(e *webhook.Endpoint) { e.RateLimit = rate } }
		w.create(operator, endpoint("acme.crm", of("acme"), limit(0.1)))
		require.NoError(w, w.update(acme, "acme.crm", limit(0.0001)))
		runs := w.sendAs("acme", 2, "acme.crm", webhook.Low)
		w.attempt(runs[0], 200)
		for _, rate := range []float64{0.1, 0.0001, 0.1} {
			require.NoError(w, w.update(acme, "acme.crm", limit(rate)))
		}
		w.pass(9 * time.Second)
		require.Empty(w, w.claim(1))
		w.pass(time.Second)
		require.Equal(w, runs[1:], w.claim(1))
	},
	"what a tenant holds back itself is not our breach": func(w *world) {
		w.deploy()
		holds := map[string]func(webhook.Caller, string) error{
			"paused": func(by webhook.Caller, name string) error { return errOf(w.engine().Pause(w.Context(), by, name, "")) },
			"forced": func(by webhook.Caller, name string) error { return errOf(w.engine().ForceOpen(w.Context(), by, name)) },
			"slowed": func(by webhook.Caller, name string) error {
				return w.update(by, name, func(e *webhook.Endpoint) { e.RateLimit = 0.001 })
			},
		}
		for _, by := range []webhook.Caller{acme, operator} {
			for how, hold := range holds {
				name := by.Name + "." + how
				w.create(acme, endpoint(name, of("acme")))
				require.NoError(w, hold(by, name))
				runs := w.sendAs("acme", 2, name, webhook.Critical)
				if how == "slowed" {
					w.attempt(runs[0], 200)
				}
				w.pass(time.Minute)
				w.sweep()
				require.Equal(w, by.Name == operator.Name, w.delivery(runs[1]).Breached, name)
				require.Equal(w, by.Name == operator.Name, w.state(name).Incident != 0, name)
			}
			require.Equal(w, by.Name == operator.Name, w.rows("postmortems") > 0)
			require.Equal(w, by.Name == operator.Name, w.backlogAges())
		}
	},
	"what waits behind the backlog of its pause is excused while that drains": func(w *world) {
		w.create(acme, endpoint("acme.crm", of("acme")))
		must(w.engine().Pause(w.Context(), acme, "acme.crm", ""))
		held := w.sendAs("acme", 2, "acme.crm", webhook.Critical)
		must(w.engine().Resume(w.Context(), acme, "acme.crm"))
		for round, breached := range []bool{false, true} {
			w.pass(time.Second)
			behind := w.sendAs("acme", 1, "acme.crm", webhook.Critical)[0]
			w.pass(time.Minute)
			w.attempt(held[round], 200)
			if w.sweep(); !breached {
				w.attempt(behind, 200)
			}
			require.Equal(w, breached, w.delivery(behind).Breached)
		}
	},
	"what it held back is excused after its pause too, but not what we then fail to send": func(w *world) {
		w.create(acme, endpoint("acme.crm", of("acme")))
		must(w.engine().Pause(w.Context(), acme, "acme.crm", ""))
		held := w.sendAs("acme", 1, "acme.crm", webhook.Critical)[0]
		w.pass(29 * time.Second)
		must(w.engine().Resume(w.Context(), acme, "acme.crm"))
		w.pass(time.Second)
		later := w.sendAs("acme", 1, "acme.crm", webhook.Critical)[0]
		w.pass(time.Minute)
		w.sweep()
		require.False(w, w.delivery(held).Breached)
		require.True(w, w.delivery(later).Breached)
	},
	"a retired endpoint raises nothing until an operator resumes it": func(w *world) {
		w.deploy(endpoint("crm", of("acme")))
		for _, run := range w.sendAs("acme", 5, "crm", webhook.Low) {
			w.attempt(run, 503)
		}
		w.sendAs("acme", 1, "crm", webhook.High)
		w.pass(10 * time.Minute)
		w.sweep()
		w.rejected(webhook.NotNow, w.act(1, notify.Resolve))
		require.True(w, w.backlogAges())
		must(w.engine().Act(w.Context(), notify.Action{Incident: 1, Verb: notify.Resolve, Retire: true, By: "ops", Via: notify.ViaAPI}))
		require.False(w, w.backlogAges())
		held := w.sendAs("acme", 1, "crm", webhook.Critical)[0]
		w.outwaitRetention()
		require.Equal(w, webhook.Failed, w.delivery(held).Status)
		require.Zero(w, w.rows("incidents WHERE resolved_at = 0"))
		w.rejected(webhook.NotPermitted, errOf(w.engine().Resume(w.Context(), acme, "crm")))
	},
	"operators who revoke each other at once leave one standing": func(w *world) {
		operators := []webhook.Caller{{Name: "day", Role: webhook.Operator}, {Name: "night", Role: webhook.Operator}}
		for round := range 10 {
			for n := range operators {
				operators[n].Name += "+"
				_, _, err := w.engine().CreateToken(w.Context(), operator, operators[n], 0)
				require.NoError(w, err)
			}
			w.atOnce(2, func(n int) error {
				_, _ = w.engine().RevokeToken(w.Context(), operators[n], operators[1-n].Name, false)
				return nil
			})
			require.Equal(w, round+1, w.rows("tokens WHERE revoked_at = 0"))
		}
	},
	"a token that expires is no replacement for one that does not": func(w *world) {
		for name, ttl := range map[string]time.Duration{"lasting": 0, "brief": time.Hour} {
			_, _, err := w.engine().CreateToken(w.Context(), operator, webhook.Caller{Name: name, Role: webhook.Operator}, ttl)
			require.NoError(w, err)
		}
		w.rejected(webhook.NotNow, errOf(w.engine().RevokeToken(w.Context(), operator, "lasting", false)))
		require.Equal(w, epoch.Add(time.Hour), must(w.engine().RevokeToken(w.Context(), operator, "brief", false)).ExpiresAt)
	},
}
