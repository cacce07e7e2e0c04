package engine_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// everything is the text of every row, and for SQLite the bytes of its files too.
func (w *world) everything() string {
	var all strings.Builder
	db := w.raw()
	for _, table := range strings.Fields("events deliveries attempts refs audit redeliveries incidents revisions changes letters notices") {
		rows := must(db.QueryContext(w.Context(), "SELECT * FROM "+table))
		values := make([]any, len(must(rows.Columns())))
		for n := range values {
			values[n] = new(sql.RawBytes)
		}
		for rows.Next() {
			require.NoError(w, rows.Scan(values...))
			for _, value := range values {
				all.Write(*value.(*sql.RawBytes))
			}
		}
		require.NoError(w, errors.Join(rows.Err(), rows.Close()))
	}
	if w.options.Path != "" {
		for _, path := range must(filepath.Glob(w.options.Path + "*")) {
			all.Write(must(os.ReadFile(path)))
		}
	}
	return all.String()
}

func withHeader(name string, value webhook.Secret) func(*webhook.Endpoint) {
	return func(e *webhook.Endpoint) { e.Headers = map[string]webhook.Secret{name: value} }
}

var leakCases = cases{
	"a URL's path is stored nowhere in the clear": func(w *world) {
		const chat = "https://chat.example/services/T0/B0/"
		w.deploy(endpoint("a", at(chat+"first-hush")))
		w.deploy(endpoint("a", at(chat+"second-hush")))
		w.create(operator, endpoint("b", at(chat+"third-hush")))
		require.NoError(w, w.update(operator, "b", at(chat+"fourth-hush")))
		w.settle(5, "a", 404)
		w.escalate("a")
		w.deploy()
		require.Contains(w, w.everything(), "https://chat.example")
		assert.NotContains(w, w.everything(), "-hush")
	},
	"an erasure leaves nothing to read, and still knows what it erased": func(w *world) {
		const address = "someone@example.com"
		w.deploy(endpoint("a"))
		e := about("e", `"`+address+`"`, "email="+address, "order=7")
		e.IdempotencyKey, e.OrderingKey = "paid-"+address, address
		run := w.sendEach(e)[0]
		w.say(w.ticket(run), 404, "no "+address)
		byRef := webhook.Filter{Refs: webhook.Refs{"email": address}}
		w.redeliver(byRef)
		_, _, err := w.engine().CancelMatching(w.Context(), operator, byRef, false)
		require.NoError(w, err)
		require.Contains(w, w.everything(), address)

		require.Equal(w, 1, w.erase(engine.Erasure{Ref: "email=" + address}).Events)
		assert.False(w, strings.Contains(w.everything(), address))
		assert.Equal(w, engine.Erased{Earlier: 1}, w.erase(engine.Erasure{Ref: "email=" + address, DryRun: true}))
		assert.Zero(w, w.erase(engine.Erasure{Ref: "email=other@example.com", DryRun: true}))
		assert.Len(w, w.list(byRef), 1)
		assert.True(w, must(w.accept(e))[0].Duplicate, "a producer's retry does not bring it back")
	},
	"a tenant cannot take an operator's credentials to another URL": func(w *world) {
		for name, credential := range map[string]func(*webhook.Endpoint){
			"acme.header": withHeader("X-Key", "hush"),
			"acme.login":  func(e *webhook.Endpoint) { e.Username, e.Password = "us", "hush" },
			"acme.oauth2": func(e *webhook.Endpoint) {
				e.OAuth2 = webhook.OAuth2{TokenURL: "https://login.example.com/", ClientID: "us", ClientSecret: "hush"}
			},
		} {
			w.create(operator, endpoint(name, of("acme"), credential))
			w.rejected(webhook.Invalid, w.update(acme, name, at("https://elsewhere.example/")))
			require.NoError(w, w.update(acme, name, func(e *webhook.Endpoint) { e.Description = "ours" }))
			w.rejected(webhook.Invalid, w.update(acme, name, at("https://elsewhere.example/")))
			require.NoError(w, w.update(operator, name, at("https://moved.example/")))

			w.create(acme, endpoint(name+".own", of("acme"), credential))
			require.NoError(w, w.update(acme, name+".own", at("https://elsewhere.example/")), "its own go where it likes")
		}
		require.NoError(w, w.update(acme, "acme.header", func(e *webhook.Endpoint) { e.URL, e.Headers = "https://elsewhere.example/", nil }))
	},
}

var limitCases = cases{
	"a tenant's own token makes 100 endpoints, unless the policy says otherwise": func(w *world) {
		for n := range 100 {
			w.create(acme, endpoint(fmt.Sprint("acme.", n), of("acme")))
		}
		_, err := w.engine().CreateEndpoint(w.Context(), acme, endpoint("acme.more", of("acme")), engine.Edit{})
		require.ErrorContains(w, err, "tenant_limits.max_endpoints")
		w.create(operator, endpoint("acme.by-us", of("acme")))

		d := document()
		d.TenantLimits.MaxEndpoints = new(0)
		w.apply(d)
		w.create(acme, endpoint("acme.more", of("acme")))
	},
	"a batch with too many deliveries is refused whole": func(w *world) {
		endpoints := make([]webhook.Endpoint, 101)
		for n := range endpoints {
			endpoints[n] = endpoint(fmt.Sprint("e", n))
		}
		w.deploy(endpoints...)
		_, err := w.accept(slices.Repeat([]webhook.Event{about("e", `{}`)}, 100)...)
		require.ErrorContains(w, err, "10000")
		assert.Zero(w, w.rows("events"))
	},
}
