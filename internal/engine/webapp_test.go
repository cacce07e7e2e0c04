package engine_test

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var customerSession = engine.Session{Caller: webhook.Caller{Name: "someone", Role: webhook.Viewer, Tenant: "acme"}, TokenHash: "hash"}

func (w *world) link() webhook.Secret {
	key, _, err := w.engine().CreateLink(w.Context(), operator, engine.PortalLink{Session: customerSession, LinkLasts: time.Minute, SessionLasts: time.Hour})
	require.NoError(w, err)
	return key
}

func (w *world) use(link, key webhook.Secret) (bool, error) {
	return w.engine().UseLink(w.Context(), link, key, customerSession, "by a link")
}

func (w *world) signedIn(key webhook.Secret) bool {
	session, found, err := w.engine().Session(w.Context(), webhook.HashToken(key))
	require.NoError(w, err)
	return found && assert.Equal(w, customerSession.Caller, session.Caller)
}

var sessionCases = cases{
	"a link is no session, and of many who use it at once one gets in": func(w *world) {
		link := w.link()
		assert.False(w, w.signedIn(link))
		var admitted atomic.Int64
		w.atOnce(8, func(n int) error {
			used, err := w.use(link, webhook.Secret(fmt.Sprint("key ", n)))
			if used {
				admitted.Add(1)
			}
			return err
		})
		assert.EqualValues(w, 1, admitted.Load())
	},
	"a link and a session each expire, and are then pruned": func(w *world) {
		const key = "the session's key"
		unused := w.link()
		assert.True(w, must(w.use(w.link(), key)))
		assert.False(w, must(w.use(key, "another")), "a session is no link")
		w.pass(time.Minute)
		assert.False(w, must(w.use(unused, "another")))
		must(w.engine().Prune(w.Context(), func() {}))
		assert.True(w, w.signedIn(key))
		w.pass(time.Hour)
		assert.False(w, w.signedIn(key))
		must(w.engine().Prune(w.Context(), func() {}))
		assert.Zero(w, w.rows("sessions"))
	},
}

func (w *world) requireOf(name, schema string) {
	d := document(endpoint("a"))
	d.EventTypes = map[string]policy.EventType{name: {Schema: schema}}
	w.apply(d)
}

func paid(payload string) webhook.Event { return webhook.Event{Name: "paid", Payload: []byte(payload)} }

var schemaCases = cases{
	"a schema is in force at once, for one event and for a batch": func(w *world) {
		w.deploy(endpoint("a"))
		must(w.accept(paid(`{"id":"x"}`)))
		w.requireOf("paid", `{"properties":{"id":{"type":"integer"}}}`)
		assert.ErrorContains(w, errOf(w.accept(paid(`{"id":"x"}`))), "payload: breaks the schema of paid at /id: got string, want integer")
		w.requireOf("paid", `{"required":["id"]}`)
		var blamed *engine.EventError
		require.ErrorAs(w, errOf(w.accept(paid(`{"id":"x"}`), paid(`{}`))), &blamed)
		assert.Equal(w, 1, blamed.Index)
		must(w.accept(paid(`{"id":"x"}`), webhook.Event{Name: "undeclared", Payload: []byte(`1`)}))
		assert.Equal(w, 3, w.rows("deliveries"))
	},
	"a repeat of an accepted event gets its receipt under any schema": func(w *world) {
		w.deploy(endpoint("a"))
		keyed := paid(`{}`)
		keyed.IdempotencyKey = "k"
		must(w.accept(keyed))
		w.requireOf("paid", `false`)
		assert.True(w, must(w.accept(keyed))[0].Duplicate)
	},
}

func (w *world) diagnosis(id webhook.IncidentID) []escalation.Finding {
	return escalation.Diagnose(must(w.engine().Brief(w.Context(), id)))
}

var hindsightCases = cases{
	"a resolved incident keeps the pause that caused it": func(w *world) {
		w.deploy(endpoint("a"))
		w.pass(2 * time.Hour)
		must(w.engine().Pause(w.Context(), operator, "a", "a move"))
		late := w.send(1, "a", webhook.Critical)[0]
		w.pass(time.Minute)
		w.sweep()
		must(w.engine().Resume(w.Context(), operator, "a"))
		w.claim(1)
		w.attempt(late, 200)
		require.NoError(w, w.act(1, notify.Resolve))
		assert.Equal(w, "The endpoint is paused", w.diagnosis(1)[0].Headline)
		assert.Contains(w, w.diagnosis(1)[0].Evidence[0], "a move")
	},
	"a resolved incident knows nothing of a later pause or URL": func(w *world) {
		w.deploy(endpoint("a"))
		w.pass(2 * time.Hour)
		w.settle(1, "a", 503)
		during := w.diagnosis(1)[0].Evidence
		w.settle(1, "a", 200)
		require.NoError(w, w.act(1, notify.Resolve))
		w.pass(time.Hour)
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.URL = "https://moved.test/" }))
		must(w.engine().Pause(w.Context(), operator, "a", ""))
		require.Len(w, w.diagnosis(1), 1)
		assert.Equal(w, "The receiver is down", w.diagnosis(1)[0].Headline)
		assert.Equal(w, during, w.diagnosis(1)[0].Evidence)
	},
	"a new logo is no suspect": func(w *world) {
		w.deploy(endpoint("a"))
		w.pass(2 * time.Hour)
		branded := document(endpoint("a"))
		branded.Branding.Name = "Example"
		w.apply(branded)
		w.settle(1, "a", 503)
		assert.Len(w, w.diagnosis(1), 1)
	},
}

var outlookCases = cases{
	"the next attempt waits for its retry, the circuit and a pause": func(w *world) {
		w.deploy(endpoint("a"))
		outlook := func() engine.Outlook { return must(w.engine().Outlook(w.Context(), w.state("a"))) }
		assert.Zero(w, outlook().NextAttemptAt)
		w.send(1, "a", webhook.High)
		assert.WithinDuration(w, w.now(), outlook().NextAttemptAt, 0)
		run := w.claim(1)[0]
		w.attempt(run, 503)
		assert.WithinDuration(w, w.delivery(run).NextAttemptAt, outlook().NextAttemptAt, 0)
		w.settle(4, "a", 500)
		assert.WithinDuration(w, w.state("a").Circuit.ProbeAt, outlook().NextAttemptAt, 0)
		assert.Equal(w, []int{500, 1, 4}, []int{outlook().LastFailure.StatusCode, outlook().Waiting, outlook().Failed})
		must(w.engine().Pause(w.Context(), operator, "a", ""))
		assert.Zero(w, outlook().NextAttemptAt)
	},
	"a search by name has no wildcards": func(w *world) {
		w.deploy(endpoint("Shop_1"), endpoint("shop-1"))
		found := must(w.engine().Endpoints(w.Context(), "", "shoP_", "", 10))
		require.Len(w, found, 1)
		assert.Equal(w, "Shop_1", found[0].Name)
	},
	"those in trouble are counted apart from those recovering": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"), endpoint("c"))
		for _, name := range []string{"a", "b", "c"} {
			w.settle(1, name, 503)
		}
		w.settle(1, "b", 200)
		troubled, recovering, err := w.engine().Afflicted(w.Context(), engine.Scope{})
		require.NoError(w, err)
		assert.Equal(w, []engine.Afflicted{{Count: 2, First: "a", Last: "c"}, {Count: 1, First: "b", Last: "b"}}, []engine.Afflicted{troubled, recovering})
	},
}
