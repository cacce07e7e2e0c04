package engine_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (w *world) shapesOf(run webhook.Run) (shapes []delivery.Shape) {
	_, attempts, err := w.engine().Delivery(w.Context(), operator, run.ID)
	for _, attempt := range must(attempts, err) {
		shapes = append(shapes, must(w.engine().ShapeOf(w.Context(), attempt)))
	}
	return shapes
}

func (w *world) addCustomer(tenant string) {
	must(w.engine().CreateEndpoint(w.Context(), operator, customer(tenant), engine.Edit{}))
}

func (w *world) moveTo(name, url string) {
	move := func(e *webhook.Endpoint) error {
		e.URL = url
		return nil
	}
	must(w.engine().UpdateEndpoint(w.Context(), operator, name, move, engine.Edit{}))
}

// failForGood has a customer's deliveries run through their budgets, which leaves its circuit open.
func (w *world) failForGood(count int, autoRedeliver bool) []webhook.Run {
	d := withCustomers()
	d.Circuit.FailureThreshold = count
	w.apply(d)
	spec := customer("acme")
	spec.Attempts, spec.AutoRedeliver = map[webhook.Priority]int{webhook.Low: 1}, &autoRedeliver
	must(w.engine().CreateEndpoint(w.Context(), operator, spec, engine.Edit{}))
	runs := w.sendAs("acme", count, "acme.crm", webhook.Low)
	w.answerAll(runs, 503)
	require.Equal(w, breaker.Open, w.circuit("acme.crm"))
	w.pass(time.Second)
	return runs
}

// truthCases are about what a page says of a delivery, and what its buttons then do.
var truthCases = cases{
	"each attempt keeps its settings, however they were changed": func(w *world) {
		first := endpoint("a", func(e *webhook.Endpoint) {
			e.URL, e.Attempts = "https://one.example/hooks?key=k", map[webhook.Priority]int{webhook.Low: 9}
		})
		second := first
		second.URL, second.Headers = "https://two.example/", map[string]webhook.Secret{"X-Key": "value"}
		inherited := document(second)
		inherited.Body = webhook.PayloadBody
		w.deploy(first)
		run := w.send(1, "a", webhook.Low)[0]
		for _, change := range []func(){func() { w.deploy(second) }, func() { w.apply(inherited) }, func() { w.deploy(first) }, func() { w.deploy() }} {
			w.pass(w.attempt(run, 503).Wait)
			change()
		}
		require.NoError(w, w.engine().RotateKey(w.Context(), operator, "another key"))
		w.pass(time.Minute)
		require.NoError(w, w.engine().FinishKeyRotation(w.Context(), operator))
		w.options.Key = "another key"
		w.handles = []*engine.Engine{w.open(w.options)}

		one := delivery.Shape{Endpoint: "a", URL: "https://one.example/hooks?key=********", Body: w.shapesOf(run)[0].Body, Owner: webhook.OwnedByFile}
		two := one
		two.URL, two.Headers = "https://two.example/", []string{"X-Key"}
		bare := two
		bare.Body = webhook.PayloadBody
		assert.NotEqual(w, two.Body, bare.Body)
		assert.Equal(w, []delivery.Shape{one, two, bare, one}, w.shapesOf(run))
		assert.Equal(w, 3, w.rows("shapes"))
	},
	"old settings go with the last delivery that can have used them": func(w *world) {
		w.apply(withCustomers())
		w.addCustomer("acme")
		w.attempt(w.sendTo("acme"), 200)
		late := w.sendTo("acme")
		w.attempt(late, 503)
		w.pass(time.Minute)
		w.moveTo("acme.crm", "https://moved.example/")
		w.attempt(w.sendTo("acme"), 200)
		prune := func() { must(w.engine().Prune(w.Context(), func() {})) }
		w.pass(40 * webhook.Day)
		prune()
		assert.Equal(w, "https://acme.example/hooks", w.shapesOf(late)[0].URL, "it is still pending")
		require.NoError(w, w.engine().Cancel(w.Context(), operator, late.ID))
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), operator, "acme.crm"))
		w.escalate("acme.crm")
		w.pass(40 * webhook.Day)
		w.sweep()
		prune()
		assert.Equal(w, []int{0, 0}, []int{w.rows("deliveries"), w.rows("shapes")})
	},
	"a resend probes an open circuit at once, and only once": func(w *world) {
		w.failForGood(12, false)
		id := w.redeliver(webhook.Filter{})
		probe := w.batch(id, 4).Runs[0]
		w.attempt(probe, 503)
		assert.Empty(w, w.batch(id, 4).Runs)
		assert.Equal(w, breaker.Open, w.circuit("acme.crm"))
		w.moveTo("acme.crm", "https://mended.example/")
		assert.Equal(w, webhook.Delivered, w.attempt(probe, 200).Status)
	},
	"a resend leaves a forced circuit as it is": func(w *world) {
		w.failForGood(5, false)
		must(w.engine().ForceOpen(w.Context(), operator, "acme.crm"))
		assert.Equal(w, webhook.HeldByCircuit, w.hold(w.batch(w.redeliver(webhook.Filter{}), 4).Runs[0]))
	},
	"a customer's mended URL is tried at once, by a retry that was hours away": func(w *world) {
		w.apply(withCustomers())
		w.addCustomer("acme")
		run := w.sendTo("acme")
		for range 3 {
			w.pass(w.attempt(run, 404).Wait)
		}
		require.Greater(w, w.attempt(run, 404).Wait, time.Hour)
		w.moveTo("acme.crm", "https://mended.example/")
		assert.Equal(w, webhook.Delivered, w.attempt(run, 200).Status)
	},
	"or by a failed delivery, where none is pending": func(w *world) {
		runs := w.failForGood(5, true)
		w.moveTo("acme.crm", "https://mended.example/")
		w.live(2*time.Second, time.Second, answers{})
		assert.Len(w, w.list(webhook.Filter{Status: webhook.Delivered}), len(runs))
	},
	"a stopped resend sends no more, and its deliveries stand failed": func(w *world) {
		w.failForGood(30, true)
		id := w.redeliver(webhook.Filter{})
		underWay := w.ticket(w.batch(id, 100).Runs[0])
		stopped := must(w.engine().CancelRedelivery(w.Context(), operator, id))
		assert.Equal(w, []int{30, 1, 0}, []int{stopped.Total, stopped.Started, stopped.Failed})
		assert.Equal(w, 29, w.incident(1).Failed)
		w.record(underWay, 200)
		w.live(3*time.Hour, 10*time.Minute, answers{})
		left := w.list(webhook.Filter{Status: webhook.Failed})
		require.Len(w, left, 29)
		assert.Equal(w, "its redelivery was stopped", left[0].Reason)
		assert.False(w, left[0].MayBeResent)
		assert.Equal(w, 29, must(w.engine().Redeliver(w.Context(), operator, webhook.Filter{}, true)).Total)
	},
	"nor is a request that was under way, and fails, tried again": func(w *world) {
		w.apply(withCustomers())
		w.addCustomer("acme")
		run := w.sendTo("acme")
		w.attempt(run, 410)
		_, _, err := w.engine().Enable(w.Context(), operator, "acme.crm")
		require.NoError(w, err)
		w.pass(time.Second)
		id := w.redeliver(webhook.Filter{})
		underWay := w.ticket(w.batch(id, 1).Runs[0])
		must(w.engine().CancelRedelivery(w.Context(), operator, id))
		assert.Equal(w, webhook.Failed, w.record(underWay, 503).Status)
		assert.Zero(w, must(w.engine().Redelivery(w.Context(), operator, id)).UnderWay())
	},
	"a stopped resend of what had arrived fails nothing": func(w *world) {
		w.deploy(endpoint("a"))
		run := w.settle(1, "a", 200)[0]
		id := w.redeliver(webhook.Filter{ID: run.ID})
		w.batch(id, 1)
		must(w.engine().CancelRedelivery(w.Context(), operator, id))
		assert.Equal(w, webhook.Canceled, w.delivery(run).Status)
		assert.Empty(w, w.incidents())
	},
	"a failed delivery says that it may go again by itself": func(w *world) {
		run := w.failForGood(5, true)[0]
		assert.Equal(w, webhook.Outlook{LastResult: webhook.ServerError, LastStatusCode: 503, MayBeResent: true}, w.delivery(run).Outlook)
	},
	"but not once it is erased": func(w *world) {
		run := w.failForGood(5, true)[0]
		must(w.engine().Erase(w.Context(), operator, engine.Erasure{Tenant: "acme"}, ""))
		assert.False(w, w.delivery(run).MayBeResent)
	},
	"and not where it will not": func(w *world) {
		assert.False(w, w.delivery(w.failForGood(5, false)[0]).MayBeResent)
	},
	"an endpoint that takes a deleted one's name has no past": func(w *world) {
		old := w.failForGood(5, true)
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), operator, "acme.crm"))
		assert.Len(w, w.list(webhook.Filter{Endpoint: "acme.crm"}), 5, "its log stays")
		w.addCustomer("acme")
		own := w.sendTo("acme")
		w.live(time.Hour, 10*time.Minute, answers{})

		listed := w.list(webhook.Filter{Endpoint: "acme.crm"})
		require.Len(w, listed, 1)
		assert.Equal(w, own.ID, listed[0].ID)
		assert.Equal(w, []bool{false, true}, []bool{w.delivery(own).EndpointGone, w.delivery(old[0]).EndpointGone})
		assert.Zero(w, must(w.engine().Outlook(w.Context(), w.state("acme.crm"))).Failed)
		assert.Empty(w, w.mail())
		assert.Zero(w, must(w.engine().Redeliver(w.Context(), operator, webhook.Filter{}, true)).Total)
		w.rejected(webhook.NotNow, errOf(w.engine().Redeliver(w.Context(), operator, webhook.Filter{ID: old[0].ID}, false)))
	},
	"nor does it reopen that one's incident": func(w *world) {
		w.deploy()
		for range 2 {
			must(w.engine().CreateEndpoint(w.Context(), operator, endpoint("a"), engine.Edit{}))
			w.settle(1, "a", 503)
			require.NoError(w, w.engine().DeleteEndpoint(w.Context(), operator, "a"))
			w.pass(2 * time.Minute)
			w.escalate("a")
		}
		require.Len(w, w.incidents(), 2)
		assert.Equal(w, 1, w.incident(2).Failed)
	},
	"an unused new secret is replaced, and the old one goes on signing": func(w *world) {
		w.apply(withCustomers())
		w.addCustomer("acme")
		old := w.state("acme.crm").Secret
		rotate := func(asked engine.Rotation) error {
			asked.Overlap = time.Hour
			return errOf(w.engine().RotateSecret(w.Context(), acmesOperator, "acme.crm", asked))
		}
		w.rejected(webhook.NotNow, rotate(engine.Rotation{Secret: "too-soon", ReplaceUnused: true}))
		require.NoError(w, rotate(engine.Rotation{Secret: "lost"}))
		w.pass(50 * time.Minute)
		require.NoError(w, rotate(engine.Rotation{Secret: "kept", ReplaceUnused: true}))
		w.pass(50 * time.Minute)
		assert.Equal(w, []webhook.Secret{old, "kept"}, w.state("acme.crm").SigningSecrets(w.now()))
	},
	"a ref is found by its value alone, once under two names": func(w *world) {
		w.deploy(endpoint("a"))
		for _, refs := range []webhook.Refs{{"order": "12", "cart": "12"}, {"user.id": "12", "order": "a=b"}, {"order": "123"}} {
			e := event("a", webhook.Low)
			e.Refs = refs
			must(w.accept(e))
			w.pass(time.Second)
		}
		for want, terms := range map[int][]string{2: {"12"}, 1: {"12", "order=a=b"}, 0: {"1"}} {
			filter := webhook.Filter{Refs: must(webhook.ParseRefSearch(terms))}
			assert.Len(w, must(w.engine().Deliveries(w.Context(), filter, "", 2)), want, terms)
			assert.Equal(w, want, must(w.engine().CountDeliveries(w.Context(), filter)), terms)
		}
	},
}
