package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	orderPaid, orderShipped = "order.paid", "order.shipped"
	oldShape                = `{"id":7,"total":250,"customer":{"email":"a@example.com"}}`
	newShape                = `{"id":7,"total":"2.50","buyer":{"email":"a@example.com"}}`
)

// publish sends one event to each tenant's endpoints.
func (w *world) publish(name, payload string, tenants ...string) {
	for _, tenant := range tenants {
		must(w.accept(webhook.Event{Name: name, Payload: []byte(payload), Tenant: tenant, Priority: webhook.Normal}))
	}
	w.pass(time.Millisecond)
}

// takers gives a policy some customers, who have each taken both types.
func (w *world) takers(count int, types map[string]policy.EventType) (tenants []string) {
	var endpoints []webhook.Endpoint
	for n := range count {
		tenants = append(tenants, fmt.Sprint("t", n))
		endpoints = append(endpoints, customer(tenants[n]))
	}
	d := withCustomers(endpoints...)
	d.EventTypes = types
	w.apply(d)
	w.publish(orderPaid, oldShape, tenants...)
	w.publish(orderShipped, oldShape, tenants...)
	w.live(time.Minute, time.Minute, nil)
	return tenants
}

func failing(event string, status int, tenants ...string) answers {
	receivers := answers{}
	for _, tenant := range tenants {
		receivers[tenant+".crm "+event] = status
	}
	return receivers
}

// ofType lists the incidents that speak for one.
func (w *world) ofType() (found []*incident.Incident) {
	for _, i := range must(w.engine().Incidents(w.Context(), engine.IncidentQuery{IncludeResolved: true, Alerted: true, Limit: 2000})) {
		if i.OfType() {
			found = append(found, i)
		}
	}
	return found
}

// badPayload has 12 of 72 customers begin to refuse a type, and returns its storm.
func (w *world) badPayload(types map[string]policy.EventType) (storm *incident.Incident, tenants []string, strict answers) {
	tenants = w.takers(72, types)
	strict = failing(orderPaid, 400, tenants[:12]...)
	w.publish(orderPaid, newShape, tenants...)
	w.live(time.Minute, 5*time.Second, strict)
	require.Len(w, w.ofType(), 1)
	return w.ofType()[0], tenants, strict
}

var typeCases = cases{
	"a bad payload pages its team, with what has changed, and no customer is mailed or disabled": func(w *world) {
		storm, tenants, strict := w.badPayload(map[string]policy.EventType{orderPaid: {Team: "payments"}})
		assert.Equal(w, []any{orderPaid, "payments", 12}, []any{storm.Event, storm.OwnTeam(), storm.Members})

		facts := must(w.engine().Brief(w.Context(), storm.ID))
		assert.Equal(w, []incident.FieldChange{{Path: "buyer", Is: "object"}, {Path: "customer", Was: "object"}, {Path: "total", Was: "number", Is: "string"}},
			facts.Type.Fields)
		assert.Equal(w, []int{12, 72}, []int{facts.Type.Tenants, facts.Type.Takers})
		assert.Equal(w, 400, facts.Type.Answers[0].StatusCode)

		w.live(5*time.Minute, time.Minute, strict)
		assert.Equal(w, []string{"page oncall@payments"}, w.pages(storm.Endpoint))
		for range 7 {
			w.publish(orderPaid, newShape, tenants[:12]...)
			w.live(webhook.Day, 6*time.Hour, strict)
		}
		assert.Empty(w, w.mail())
		assert.False(w, w.state("t0.crm").Disabled())
		assert.Len(w, w.ofType(), 1)
	},

	"an undeclared type's pages the global on-call, and ends once the payloads are sound": func(w *world) {
		storm, tenants, strict := w.badPayload(nil)
		w.live(5*time.Minute, time.Minute, strict)
		assert.Equal(w, []string{"page oncall"}, w.pages(storm.Endpoint))

		w.publish(orderPaid, oldShape, tenants...)
		w.live(3*time.Minute, 30*time.Second, nil)
		w.escalate(storm.Endpoint)
		w.pass(time.Minute)
		w.escalate(storm.Endpoint)
		assert.False(w, w.incident(storm.ID).Open())
		assert.Zero(w, w.incident(storm.ID).Failed, "auto_redeliver sends each again, once")
		assert.Empty(w, w.mail())
	},

	"what a bad payload has failed stays in its storm once that is mended, even where no sound one has come": func(w *world) {
		storm, tenants, strict := w.badPayload(nil)
		w.publish(orderPaid, oldShape, tenants[:6]...)
		for range 9 { // the old payloads are refused as before
			for _, ticket := range w.exchange(0) {
				old := w.delivery(ticket.Run).Round > 1
				w.record(ticket, map[bool]int{true: strict.to(ticket.Run), false: 200}[old])
			}
			w.sweep()
			w.oversee()
			w.pass(40 * time.Second)
			w.escalate(storm.Endpoint)
		}
		ended := w.incident(storm.ID)
		assert.Equal(w, []any{false, 12, 12, 6}, []any{ended.Open(), ended.Members, ended.Failed, ended.Recovered})
		assert.Empty(w, w.mail())
	},

	"one customer that comes to take it leaves the others in the storm, and most that do leave the rest to their owners": func(w *world) {
		tenants := w.takers(3, nil)
		w.publish(orderPaid, newShape, tenants...)
		w.live(time.Minute, 5*time.Second, failing(orderPaid, 400, tenants...))
		refusedAt := func(strict ...string) {
			for range 3 {
				w.publish(orderPaid, newShape, tenants...)
				w.live(20*time.Minute, time.Minute, failing(orderPaid, 400, strict...))
			}
		}
		refusedAt("t1", "t2")
		assert.True(w, w.ofType()[0].Outbreak)
		assert.Empty(w, w.mail())
		refusedAt("t2")
		assert.False(w, w.ofType()[0].Outbreak)
		assert.Contains(w, w.mail(), webhook.Failing)
	},

	"a type with some bad payloads among the sound is one storm, which pages": func(w *world) {
		storm, tenants, strict := w.badPayload(nil)
		for range 10 {
			w.publish(orderPaid, oldShape, tenants[:12]...)
			w.live(20*time.Second, 10*time.Second, nil)
			w.publish(orderPaid, newShape, tenants[:12]...)
			w.live(10*time.Second, 10*time.Second, strict)
		}
		assert.Len(w, w.ofType(), 1)
		assert.Equal(w, []string{"page oncall"}, w.pages(storm.Endpoint))
		assert.Empty(w, w.mail())
	},

	"a second bad type at the same customers is told to its own team, and is a storm once the first is over": func(w *world) {
		storm, tenants, strict := w.badPayload(map[string]policy.EventType{orderShipped: {Team: "payments"}})
		second := failing(orderShipped, 422, tenants[:12]...)
		maps.Copy(strict, second)
		for range 5 {
			w.publish(orderShipped, newShape, tenants[:12]...)
			w.live(20*time.Minute, time.Minute, strict)
		}
		letters := slices.DeleteFunc(w.takeLetters(), func(l incident.Letter) bool { return !l.IsMail() && l.News != "payloads" })
		require.NotEmpty(w, letters)
		for _, letter := range letters {
			assert.Equal(w, "#payments", letter.To)
			assert.Contains(w, fmt.Sprint(letter.Alert), orderShipped)
		}
		for _, answer := range must(w.engine().Brief(w.Context(), storm.ID)).Type.Answers {
			assert.Equal(w, 400, answer.StatusCode)
		}

		w.publish(orderPaid, oldShape, tenants[:12]...)
		w.live(3*time.Minute, 30*time.Second, second)
		w.publish(orderShipped, newShape, tenants[:12]...)
		w.live(time.Minute, 5*time.Second, second)
		assert.True(w, slices.ContainsFunc(w.ofType(), func(i *incident.Incident) bool { return i.Event == orderShipped && i.Members == 12 }))
	},

	"a member's own outage is told to its contacts": func(w *world) {
		_, _, strict := w.badPayload(nil)
		strict["t0.crm"] = 401
		w.publish(orderShipped, oldShape, "t0")
		w.live(20*time.Minute, time.Minute, strict)
		assert.Equal(w, []webhook.News{webhook.Failing}, w.mail())
	},

	"500s at receivers that get nothing else are ours only if the payloads have changed": func(w *world) {
		tenants := w.takers(6, nil)
		down := answers{"t0.crm": 500, "t1.crm": 500, "t2.crm": 500}
		for storms, payload := range []string{oldShape, newShape} {
			w.publish(orderPaid, payload, tenants...)
			w.live(time.Second, time.Second, down)
			w.publish(orderShipped, oldShape, tenants[3:]...)
			w.live(2*time.Minute, 10*time.Second, down)
			assert.Len(w, w.ofType(), storms)
			w.live(2*time.Hour, 30*time.Minute, nil)
		}
	},

	"what a receiver quotes of a bad payload is left out": func(w *world) {
		tenants := w.takers(3, nil)
		w.publish(orderPaid, newShape, tenants...)
		for _, ticket := range w.exchange(0) {
			must(w.engine().Record(w.Context(), ticket, webhook.Result{Kind: webhook.PayloadRefused, StatusCode: 400, Response: "invalid email a@example.com"}))
		}
		w.live(time.Minute, 30*time.Second, failing(orderPaid, 400, tenants...))
		facts := must(w.engine().Brief(w.Context(), w.ofType()[0].ID))
		assert.NotContains(w, fmt.Sprint(facts.Failures, facts.Type), "a@example.com")
	},

	"an endpoint is not disabled for one type, however long the others stay away": func(w *world) {
		w.takers(1, nil)
		receivers := failing(orderPaid, 500, "t0")
		for range 4 {
			w.publish(orderShipped, oldShape, "t0")
			w.live(time.Minute, 10*time.Second, receivers)
			w.publish(orderPaid, oldShape, "t0")
			w.live(time.Minute, 10*time.Second, receivers)
		}
		for range 7 {
			w.publish(orderPaid, oldShape, "t0")
			w.live(webhook.Day, 6*time.Hour, receivers)
		}
		assert.False(w, w.state("t0.crm").Disabled())
		assert.NotContains(w, w.mail(), webhook.DisablingSoon)
	},

	"its button tries one refused payload at each endpoint, and the rest only where that arrives": func(w *world) {
		storm, tenants, strict := w.badPayload(nil)
		for range 3 {
			w.publish(orderPaid, newShape, tenants[:12]...)
		}
		w.live(time.Minute, 10*time.Second, strict)
		require.Equal(w, 48, w.incident(storm.ID).Failed)
		requests := w.rows("attempts")

		delete(strict, "t0.crm "+orderPaid)
		require.NoError(w, w.act(storm.ID, notify.Redeliver))
		for range 4 {
			for _, run := range w.batch(1, 100).Runs {
				w.attempt(run, strict.to(run))
			}
			w.live(time.Second, time.Second, strict)
		}
		assert.Equal(w, 44, w.incident(storm.ID).Failed)
		assert.Equal(w, 12+3, w.rows("attempts")-requests)
	},

	"two customers, or those that never took it, are no sign of a bad payload": func(w *world) {
		tenants := w.takers(10, nil)
		receivers := failing("order.new", 400, tenants...)
		receivers["t0.crm "+orderPaid], receivers["t1.crm "+orderPaid] = 400, 400
		w.publish(orderPaid, newShape, tenants...)
		w.publish("order.new", newShape, tenants...)
		w.publish(orderShipped, oldShape, tenants...)
		w.live(10*time.Minute, 10*time.Second, receivers)
		assert.Empty(w, w.ofType())
	},

	"one type that fails holds no other, and only its success is a recovery": func(w *world) {
		w.takers(1, nil)
		receivers := failing(orderPaid, 500, "t0")
		for range 20 {
			w.publish(orderPaid, oldShape, "t0")
			w.publish(orderPaid, oldShape, "t0")
			w.publish(orderShipped, oldShape, "t0")
			w.live(time.Minute, 10*time.Second, receivers)
		}
		assert.Equal(w, breaker.Closed, w.circuit("t0.crm"))
		assert.Zero(w, must(w.engine().CountDeliveries(w.Context(), webhook.Filter{Event: orderShipped, Status: webhook.Pending})))
		letters := w.takeLetters()
		require.Len(w, letters, 1)
		assert.Equal(w, []any{webhook.Failing, []string{orderPaid}, true}, []any{letters[0].News, letters[0].Receiver.Events, letters[0].Receiver.OthersArrive})

		w.publish(orderShipped, oldShape, "t0")
		w.live(time.Minute, 10*time.Second, receivers)
		assert.Empty(w, w.mail())
		w.publish(orderPaid, oldShape, "t0")
		w.live(time.Minute, 10*time.Second, nil)
		assert.Equal(w, []webhook.News{webhook.Recovered}, w.mail())
	},

	"a circuit that one type has opened closes for another": func(w *world) {
		w.takers(1, nil)
		receivers := failing(orderPaid, 500, "t0")
		w.publish(orderPaid, oldShape, strings.Fields(strings.Repeat("t0 ", 30))...)
		w.live(10*time.Second, time.Second, receivers)
		require.Equal(w, breaker.Open, w.circuit("t0.crm"))
		w.publish(orderShipped, oldShape, "t0")
		w.live(70*time.Second, time.Second, receivers)
		assert.Zero(w, must(w.engine().CountDeliveries(w.Context(), webhook.Filter{Event: orderShipped, Status: webhook.Pending})))
	},

	"a receiver that then goes down still opens its circuit": func(w *world) {
		w.takers(1, nil)
		for range 5 {
			w.publish(orderPaid, oldShape, "t0")
			w.publish(orderShipped, oldShape, "t0")
			w.live(time.Minute, 10*time.Second, failing(orderPaid, 500, "t0"))
		}
		w.publish(orderPaid, oldShape, "t0", "t0", "t0", "t0", "t0", "t0")
		w.live(time.Second, time.Second, answers{"t0.crm": 503})
		assert.Equal(w, breaker.Open, w.circuit("t0.crm"))
	},
}

func (w *world) expect(every time.Duration) {
	d := withTeams(endpoint("a"))
	d.EventTypes = map[string]policy.EventType{orderPaid: {Team: "payments", ExpectEvery: every}}
	w.apply(d)
	w.oversee()
}

var silenceCases = cases{
	"a type that stops coming pages its team, and resolves once it comes": func(w *world) {
		w.expect(15 * time.Minute)
		for range 4 {
			w.live(14*time.Minute, time.Minute, nil)
			w.publish(orderPaid, oldShape, "")
		}
		w.live(15*time.Minute, time.Minute, nil)
		require.Empty(w, w.incidents())
		w.live(2*time.Second, time.Second, nil)
		require.Len(w, w.ofType(), 1)
		silence := w.ofType()[0]

		w.pass(5 * time.Minute)
		assert.Equal(w, []string{"page oncall@payments"}, w.pages(silence.Endpoint))
		w.publish(orderPaid, oldShape, "")
		w.live(time.Minute, time.Minute, nil)
		w.escalate(silence.Endpoint)
		assert.False(w, w.incident(silence.ID).Open())
	},

	"one that has never come is waited for from the policy's start, and no longer once that drops it": func(w *world) {
		w.pass(time.Hour)
		w.expect(time.Minute)
		require.Empty(w, w.incidents())
		w.live(2*time.Minute, time.Minute, nil)
		require.Len(w, w.ofType(), 1)
		silence := w.ofType()[0]

		w.expect(0)
		w.pass(time.Minute)
		w.escalate(silence.Endpoint)
		assert.False(w, w.incident(silence.ID).Open())
	},
}
