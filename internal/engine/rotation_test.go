package engine_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (w *world) withKey(key webhook.Secret) engine.Options {
	options := w.options
	options.Key = key
	return options
}

var keyCases = cases{
	"running processes follow a rotation, and then only the new key opens all of it": func(w *world) {
		w.deploy(endpoint("first"))
		w.deploy(endpoint("second"))
		w.rejected(webhook.NotNow, w.engine().FinishKeyRotation(w.Context(), operator))
		w.rejected(webhook.Invalid, w.engine().RotateKey(w.Context(), operator, w.options.Key))
		asleep := w.open(w.options)
		w.atOnce(8, func(n int) error {
			if n == 4 {
				return w.engine().RotateKey(w.Context(), operator, "the next")
			}
			return errOf(w.engine().CreateEndpoint(w.Context(), operator, endpoint(fmt.Sprint("e", n)), engine.Edit{}))
		})
		w.rejected(webhook.NotNow, w.engine().RotateKey(w.Context(), operator, "a third"))
		for _, handle := range append(w.handles, w.open(w.options), w.open(w.withKey("the next"))) {
			assert.Len(w, must(handle.Endpoints(w.Context(), "", "", "", 100)), 8)
		}
		if len(w.handles) > 1 {
			w.rejected(webhook.NotNow, w.engine().FinishKeyRotation(w.Context(), operator))
		}
		w.pass(5 * time.Second)
		require.NoError(w, w.engine().FinishKeyRotation(w.Context(), operator))

		w.settle(1, "second", 200)
		assert.ErrorIs(w, errOf(engine.Open(w.Context(), w.options)), engine.ErrWrongKey)
		assert.ErrorIs(w, errOf(asleep.CreateEndpoint(w.Context(), operator, endpoint("late"), engine.Edit{})), engine.ErrWrongKey, "it must seal nothing under the old key")
		fresh := w.open(w.withKey("the next"))
		must(fresh.RollBack(w.Context(), ops, 0, 1))
		assert.Len(w, must(fresh.Endpoints(w.Context(), "", "", "", 100)), 8)
	},
}

func (w *world) importAll(how engine.Import, endpoints ...webhook.Endpoint) engine.Imported {
	incoming := make([]engine.Incoming, len(endpoints))
	for n, e := range endpoints {
		incoming[n] = engine.Incoming{Endpoint: e, Paused: e.Name == "paused", Disabled: e.Description == "disabled"}
	}
	return must(w.engine().ImportEndpoints(w.Context(), operator, incoming, how))
}

var importCases = cases{
	"a disabled one is its owner's to enable, and the file does not undo that": func(w *world) {
		off := func(e *webhook.Endpoint) { e.Description = "disabled" }
		stored := func(name string) engine.Endpoint { return must(w.engine().Endpoint(w.Context(), operator, name)) }
		w.importAll(engine.Import{}, endpoint("acme.a", of("acme"), off), endpoint("acme.b", of("acme")))
		assert.True(w, stored("acme.a").Disabled())
		assert.Empty(w, stored("acme.a").PauseReason)
		assert.Equal(w, 1, w.importAll(engine.Import{}, endpoint("acme.a", of("acme"), off)).Unchanged)

		_, _, err := w.engine().Enable(w.Context(), webhook.Caller{Name: "owner", Role: webhook.Operator, Tenant: "acme"}, "acme.a")
		assert.NoError(w, err)
		changes := w.importAll(engine.Import{Update: true}, endpoint("acme.a", of("acme"), off), endpoint("acme.b", of("acme"), off)).Changes
		assert.Contains(w, changes[0], "endpoints.acme.a: left enabled")
		assert.Contains(w, changes, "endpoints.acme.b: disabled")
		assert.Equal(w, []bool{false, true}, []bool{stored("acme.a").Disabled(), stored("acme.b").Disabled()})
	},
	"all are imported or none, and again changes nothing": func(w *world) {
		d := document(endpoint("file"))
		d.TenantLimits.MaxEndpoints = new(1)
		w.apply(d)
		exported := func() int { return len(must(w.engine().ExportEndpoints(w.Context(), operator, "", "", 100))) }
		good := []webhook.Endpoint{endpoint("a"), endpoint("paused"), endpoint("acme.1", of("acme"))}
		refusals := w.importAll(engine.Import{}, append(good, endpoint("file"), endpoint("acme.2", of("acme")))...).Refusals
		require.Len(w, refusals, 2)
		w.rejected(webhook.Conflict, refusals[3])
		w.rejected(webhook.Overloaded, refusals[4])
		assert.Equal(w, 3, w.importAll(engine.Import{DryRun: true}, good...).Created)
		require.Zero(w, exported())

		assert.Equal(w, 3, w.importAll(engine.Import{}, good...).Created)
		assert.Equal(w, 3, w.importAll(engine.Import{}, good...).Unchanged)
		assert.Equal(w, 3, exported())
		assert.NotEmpty(w, w.state("paused").PauseReason)
		w.importAll(engine.Import{OwnURLs: true}, endpoint("ours.1", of("ours")))
		assert.Equal(w, []tenancy.Author{tenancy.Operator, tenancy.ForTenant, tenancy.Operator}, []tenancy.Author{w.state("a").URLBy, w.state("acme.1").URLBy, w.state("ours.1").URLBy})

		w.rejected(webhook.Conflict, w.importAll(engine.Import{}, endpoint("a", bare)).Refusals[0])
		w.rejected(webhook.Conflict, w.importAll(engine.Import{Update: true}, endpoint("a", of("acme"))).Refusals[0])
		assert.Equal(w, []string{"endpoints.a.body: (none) → payload"}, w.importAll(engine.Import{Update: true}, endpoint("a", bare)).Changes)
		assert.Equal(w, webhook.PayloadBody, w.state("a").Rules.Body)
	},
	"an update keeps a secret that was rotated since": func(w *world) {
		w.importAll(engine.Import{}, endpoint("a"), endpoint("b"))
		must(w.engine().RotateSecret(w.Context(), operator, "a", engine.Rotation{Secret: "the-secret-after-the-leak"}))
		reissued := func(e *webhook.Endpoint) { e.Secret, e.Description = "another-secret-in-the-file", "new" }
		changes := w.importAll(engine.Import{Update: true}, endpoint("a", reissued), endpoint("b", reissued)).Changes
		assert.Contains(w, strings.Join(changes, "\n"), "endpoints.a.secret: kept")
		assert.Equal(w, []webhook.Secret{"the-secret-after-the-leak", "another-secret-in-the-file"}, []webhook.Secret{w.state("a").Secret, w.state("b").Secret})
		assert.Equal(w, "new", w.state("a").Description)
	},
	"who set the URL does not vouch for the token's URL": func(w *world) {
		w.create(operator, endpoint("acme.a", of("acme")))
		require.NoError(w, w.update(acme, "acme.a", func(e *webhook.Endpoint) {
			e.OAuth2 = webhook.OAuth2{TokenURL: "https://login.example.com/", ClientID: "us", ClientSecret: "hush"}
		}))
		must(w.engine().UpdateEndpoint(w.Context(), operator, "acme.a", func(e *webhook.Endpoint) error { e.URL += "/v2"; return nil }, engine.Edit{OwnURL: true}))
		assert.Equal(w, []tenancy.Author{tenancy.Operator, tenancy.Tenant}, []tenancy.Author{w.state("acme.a").URLBy, w.state("acme.a").TokenURLBy})
		for _, byTenant := range []func(*webhook.Endpoint){func(e *webhook.Endpoint) { e.URL += "/v3" }, func(e *webhook.Endpoint) { e.OAuth2.Audience = "admin" }} {
			vouched := must(w.engine().UpdateEndpoint(w.Context(), operator, "acme.a", func(*webhook.Endpoint) error { return nil }, engine.Edit{Named: []string{"oauth2"}, OwnURL: true}))
			require.NoError(w, w.update(acme, "acme.a", byTenant))
			assert.Equal(w, []tenancy.Author{tenancy.Operator, tenancy.Tenant}, []tenancy.Author{vouched.TokenURLBy, w.state("acme.a").TokenURLBy})
		}
	},
}
