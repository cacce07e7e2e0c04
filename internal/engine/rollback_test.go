package engine_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var wrongURL = at("https://wrong.example.com/")

// revise deploys, a moment after what came before and a moment before what follows.
func (w *world) revise(d policy.Document) {
	w.pass(time.Second)
	w.apply(d)
	w.pass(time.Second)
}

func (w *world) rollBack() {
	w.pass(time.Second)
	must(w.engine().RollBack(w.Context(), ops, 0, 0))
	w.pass(time.Second)
}

// emit accepts events for whoever subscribes, and answers each request that they make.
func (w *world) emit(status int, name string, payloads ...string) {
	for _, payload := range payloads {
		must(w.accept(webhook.Event{Name: name, Payload: []byte(payload), Priority: webhook.Low}))
		w.pass(time.Millisecond)
	}
	w.answerAll(w.claim(1000), status)
	w.pass(time.Millisecond)
}

// runToEnd has every receiver take what a redelivery sends, and counts that by endpoint.
func (w *world) runToEnd(id webhook.RedeliveryID) (webhook.Redelivery, map[string]int) {
	arrived := map[string]int{}
	for range 200 {
		w.pass(2 * time.Second)
		batch := w.batch(id, 10)
		if batch.State != webhook.RedeliveryRunning {
			return batch.Redelivery, arrived
		}
		for _, run := range append(batch.Runs, w.claim(1000)...) {
			w.attempt(run, 200)
			arrived[run.Endpoint]++
		}
	}
	w.Fatal("the redelivery never ended")
	return webhook.Redelivery{}, nil
}

func (w *world) pressRedeliver(id webhook.IncidentID, via notify.Source) (string, webhook.RedeliveryID) {
	outcome, begun, err := w.engine().ActAndTrack(w.Context(), notify.Action{Incident: id, Verb: notify.Redeliver, By: "ops", Via: via})
	require.NoError(w, err)
	return outcome, begun
}

func (w *world) mend(revision int64) webhook.RedeliveryID {
	_, begun, err := w.engine().RedeliverRevision(w.Context(), operator, revision, false)
	require.NoError(w, err)
	return begun.ID
}

func (w *world) lastEntry(id webhook.IncidentID) incident.Entry {
	timeline := must(w.engine().Timeline(w.Context(), id))
	return timeline[len(timeline)-1]
}

func numbered(count int, changes ...func(*webhook.Endpoint)) (endpoints []webhook.Endpoint) {
	for n := range count {
		endpoints = append(endpoints, endpoint(fmt.Sprintf("e%02d", n), changes...))
	}
	return endpoints
}

var rollbackCases = cases{
	"all that it will do is shown first, and is then in the timeline": func(w *world) {
		w.deploy(endpoint("shipping"))
		w.revise(document(endpoint("shipping", wrongURL), endpoint("tax")))
		w.settle(2, "shipping", 404)
		w.send(3, "tax", webhook.Low)
		preview := must(w.engine().PreviewRollBack(w.Context(), ops, 2, 0, 1))
		assert.Equal(w, []string{"tax"}, preview.Removes)
		assert.Equal(w, 2, preview.Damage.Failed)
		assert.Len(w, must(w.engine().Revisions(w.Context())), 2)
		w.rejected(webhook.NotNow, errOf(w.engine().PreviewRollBack(w.Context(), ops, 1, 0, 0)))

		w.rollBack()
		assert.Equal(w, preview.Diff, must(w.engine().Revisions(w.Context()))[0].Diff)
		entry := w.lastEntry(1)
		assert.Equal(w, "ops", entry.Actor)
		for _, want := range []string{"Rolled back revision 2", "endpoints.shipping.url", "endpoints.tax: removed", "endpoints.tax: 3 pending deliveries"} {
			assert.Contains(w, entry.Text, want)
		}
		assert.True(w, slices.ContainsFunc(w.escalate("shipping"), func(n notify.Notice) bool { return n.Text == "ops: "+entry.Text }), "the thread has it too")
	},
	"one press, on any of the incidents, mends all twelve endpoints": func(w *world) {
		w.deploy(append(numbered(12), endpoint("other"))...)
		w.settle(1, "e11", 400) // from before the revision, and of another incident
		w.revise(document(append(numbered(12, wrongURL), endpoint("other"))...))
		w.emit(404, "agent.status", `{}`, `{}`, `{}`)
		first := w.state("e00").Incident
		assert.Equal(w, 36, must(w.engine().PreviewRollBack(w.Context(), ops, 0, 0, first)).Damage.Failed)
		w.rollBack()
		storm := w.incident(w.state("e09").Incident).Storm
		assert.Contains(w, w.lastEntry(storm).Text, "endpoints.e11.url")

		outcome, id := w.pressRedeliver(first, notify.ViaSlack)
		assert.Equal(w, "Redelivering all that revision 2 broke, as redelivery 1: 36 failed deliveries.", outcome)
		w.rejected(webhook.NotNow, w.act(storm, notify.Redeliver))
		done, arrived := w.runToEnd(id)
		assert.Equal(w, []int{36, 36}, []int{done.Delivered, done.Total})
		assert.Len(w, arrived, 12)
		assert.Zero(w, w.mend(2), "nothing is left")
	},
	"what was sent while an endpoint was missing, or asked for less, arrives once": func(w *world) {
		large := func(e *webhook.Endpoint) { e.Filter = `payload.total > 10` }
		w.deploy(endpoint("gone"), endpoint("narrowed"), endpoint("moved"), endpoint("filtered", large))
		w.emit(200, "order.paid", `{"total":50}`)
		w.revise(document(
			endpoint("narrowed", func(e *webhook.Endpoint) { e.Events = []string{"user.*"} }), endpoint("moved", wrongURL),
			endpoint("filtered", func(e *webhook.Endpoint) { e.Filter = `payload.sum > 10` }),
		))
		w.emit(404, "order.paid", `{"total":1}`, `{"total":20}`, `{"total":30}`, `{"total":40}`)
		must(w.accept(webhook.Event{Name: "order.paid", Payload: []byte(`{}`), Tenant: "acme"}))
		w.pass(time.Second)
		damage := must(w.engine().PreviewRollBack(w.Context(), ops, 0, 0, 0)).Damage
		assert.Equal(w, []int{4, 11}, []int{damage.Failed, damage.Missed})
		w.rollBack()
		w.emit(200, "order.paid", `{"total":60}`)

		outcome, id := w.pressRedeliver(w.state("moved").Incident, notify.ViaTemporal)
		assert.Contains(w, outcome, "4 failed deliveries and 11 missed events")
		done, arrived := w.runToEnd(id)
		assert.Equal(w, map[string]int{"gone": 4, "narrowed": 4, "moved": 4, "filtered": 3}, arrived)
		assert.Equal(w, []int{15, 15}, []int{done.Delivered, done.Total})
		assert.Zero(w, w.mend(2))
	},
	"more events than are counted beforehand are all sent": func(w *world) {
		rare := func(e *webhook.Endpoint) { e.Events = []string{"rare"} }
		w.deploy(endpoint("a", rare))
		w.revise(document(endpoint("b", func(e *webhook.Endpoint) { e.Events = []string{"none"} })))
		for range 6 {
			must(w.accept(slices.Repeat([]webhook.Event{{Name: "common", Payload: []byte(`{}`)}}, 900)...))
			w.pass(time.Second)
			w.emit(200, "rare", `{}`)
		}
		w.rollBack()
		damage, begun, err := w.engine().RedeliverRevision(w.Context(), operator, 2, false)
		require.NoError(w, err)
		assert.Equal(w, 5, damage.Missed)
		assert.True(w, damage.More)
		done, _ := w.runToEnd(begun.ID)
		assert.Equal(w, []int{6, 6}, []int{done.Delivered, done.Total})
		assert.Zero(w, w.mend(2), "and then nothing is left")
	},
	"one that is stopped leaves the missed events to the next": func(w *world) {
		w.deploy(endpoint("a"))
		w.revise(document(endpoint("a", func(e *webhook.Endpoint) { e.Events = []string{"none"} })))
		w.emit(200, "order.paid", `{}`, `{}`)
		w.rollBack()
		stopped := w.mend(2)
		w.pass(2 * time.Second)
		require.Equal(w, 2, w.batch(stopped, 10).Queued)
		must(w.engine().CancelRedelivery(w.Context(), operator, stopped))
		require.Empty(w, w.claim(10))
		done, _ := w.runToEnd(w.mend(2))
		assert.Equal(w, []int{2, 2}, []int{done.Delivered, done.Total})
	},
	"pruning spares the missed events while their redelivery runs": func(w *world) {
		brief := document(endpoint("a"))
		brief.PayloadRetention = time.Hour
		w.apply(brief)
		w.revise(document(endpoint("a", func(e *webhook.Endpoint) { e.Events = []string{"none"} })))
		w.emit(200, "order.paid", `{}`, `{}`)
		w.rollBack()
		id := w.mend(2)
		w.pass(4 * webhook.Day) // with no worker
		must(w.engine().Prune(w.Context(), func() {}))
		done, _ := w.runToEnd(id)
		assert.Equal(w, 2, done.Delivered)
	},
	"what a later revision keeps from an endpoint is not sent": func(w *world) {
		w.deploy(endpoint("a"))
		w.revise(document(endpoint("a", func(e *webhook.Endpoint) { e.Events = []string{"none"} })))
		w.emit(200, "order.paid", `{"total":1}`, `{"total":20}`)
		w.emit(200, "user.added", `{"total":20}`)
		w.rollBack()
		w.revise(document(endpoint("a", func(e *webhook.Endpoint) { e.Events, e.Filter = []string{"order.*"}, `payload.total > 10` })))
		done, _ := w.runToEnd(w.mend(2))
		assert.Equal(w, []int{1, 1}, []int{done.Delivered, done.Total})
	},
	"missed events wait for room in the backlog": func(w *world) {
		small := document(endpoint("a"))
		small.MaxBacklog = 4
		w.apply(small)
		w.revise(document(endpoint("b", func(e *webhook.Endpoint) { e.Events = []string{"none"} })))
		w.emit(200, "order.paid", slices.Repeat([]string{`{}`}, 9)...)
		w.rollBack()
		id := w.mend(2)
		w.pass(2 * time.Second)
		assert.LessOrEqual(w, w.batch(id, 10).Queued, 4)
		done, _ := w.runToEnd(id)
		assert.Equal(w, 9, done.Delivered)
	},
	"a request that was under way is waited for": func(w *world) {
		w.deploy(endpoint("a"))
		w.revise(document(endpoint("a", wrongURL)))
		w.settle(1, "a", 404)
		slow := w.ticket(w.send(1, "a", webhook.Low)[0])
		w.rollBack()
		id := w.mend(2)
		w.answerAll(w.batch(id, 10).Runs, 200)
		require.Equal(w, webhook.RedeliveryRunning, w.batch(id, 10).State)
		w.pass(time.Second)
		w.record(slow, 404)
		done, _ := w.runToEnd(id)
		assert.Equal(w, []int{2, 2}, []int{done.Delivered, done.Total})
	},
	"one that has failed again since is no longer put down to the revision": func(w *world) {
		w.deploy(endpoint("a"))
		w.revise(document(endpoint("a", wrongURL)))
		w.settle(1, "a", 404)
		w.rollBack()
		id := w.mend(2)
		w.answerAll(w.batch(id, 10).Runs, 500)
		done, _ := w.runToEnd(id)
		assert.Equal(w, 1, done.Failed)
		assert.Zero(w, w.mend(2))
		outcome, _ := w.pressRedeliver(1, notify.ViaAPI)
		assert.Equal(w, "Redelivering 1 failed delivery, as redelivery 2.", outcome)
	},
	"a change to the rules that all share breaks the API's endpoints too": func(w *world) {
		w.deploy(endpoint("ours"))
		must(w.engine().CreateEndpoint(w.Context(), operator, endpoint("theirs"), engine.Edit{}))
		hasty := document(endpoint("ours"))
		hasty.Timeouts.Connect = time.Millisecond
		w.revise(hasty)
		w.emit(500, "order.paid", `{}`)
		w.rollBack()
		assert.Contains(w, w.lastEntry(w.state("theirs").Incident).Text, "timeouts.connect")
		_, arrived := w.runToEnd(w.mend(2))
		assert.Equal(w, map[string]int{"ours": 1, "theirs": 1}, arrived)
	},
	"an endpoint that the wrong address has stopped goes on, and one that a person has paused does not": func(w *world) {
		customer := func(e *webhook.Endpoint) { e.Profile = policy.CustomerProfile }
		w.deploy(endpoint("paused"), endpoint("disabled", customer), endpoint("held"))
		w.revise(document(endpoint("paused", wrongURL), endpoint("disabled", customer, wrongURL), endpoint("held", wrongURL)))
		for _, name := range []string{"paused", "disabled", "held"} {
			w.settle(1, name, 410)
		}
		must(w.engine().Pause(w.Context(), operator, "held", ""))
		require.True(w, w.state("disabled").Disabled())
		preview := must(w.engine().PreviewRollBack(w.Context(), ops, 0, 0, 0))
		assert.Contains(w, preview.Diff, "endpoints.paused: will receive again")
		assert.NotContains(w, preview.Diff, "endpoints.held: will")
		assert.Equal(w, 3, preview.Damage.Failed)
		w.rollBack()
		assert.Equal(w, []bool{false, false, true}, []bool{w.state("paused").Stopped(), w.state("disabled").Stopped(), w.state("held").Stopped()})
	},
	"a tenant that had the name meanwhile is sent nothing, and gives nothing": func(w *world) {
		w.deploy(endpoint("a", ofTenant("acme")))
		w.revise(document(endpoint("a", ofTenant("globex"))))
		w.attempt(w.sendAs("globex", 1, "a", webhook.Low)[0], 404)
		must(w.accept(webhook.Event{Name: "order.paid", Payload: []byte(`{}`), Tenant: "acme"}))
		w.rollBack()
		done, _ := w.runToEnd(w.mend(2))
		assert.Equal(w, []int{1, 1}, []int{done.Delivered, done.Total})
		for _, number := range []int64{1, 3, 99} {
			_, _, err := w.engine().RedeliverRevision(w.Context(), operator, number, false)
			w.rejected(webhook.NotNow, err)
		}
	},
}

func (w *world) likeliest(id webhook.IncidentID) escalation.Finding {
	return escalation.Diagnose(must(w.engine().Facts(w.Context(), id)))[0]
}

// breaksAgain applies a bad file, rolls it back, lets something happen, and applies it again.
func breaksAgain(between func(*world)) func(*world) {
	return func(w *world) {
		w.deploy(endpoint("a"))
		w.revise(document(endpoint("a", wrongURL)))
		w.settle(1, "a", 404)
		require.EqualValues(w, 2, w.likeliest(1).SuspectRevision)
		w.rollBack()
		between(w)
		w.revise(document(endpoint("a", wrongURL)))
		w.settle(1, "a", 404)
		require.Len(w, w.incidents(), 1)
		finding := w.likeliest(1)
		assert.EqualValues(w, 4, finding.SuspectRevision)
		assert.Contains(w, finding.Evidence[0], "Revision 4")
	}
}

var relapseCases = cases{
	"the same bad file is blamed anew once the incident has resolved": breaksAgain(func(w *world) {
		w.settle(1, "a", 200)
		w.pass(2 * time.Minute)
		w.escalate("a")
		require.False(w, w.incident(1).Open())
	}),
	"and while it is quiet":         breaksAgain(func(w *world) { w.settle(1, "a", 200) }),
	"and with nothing sent between": breaksAgain(func(*world) {}),
	"a rollback that is to blame is not rolled back, which would go further back": func(w *world) {
		w.deploy(endpoint("a"))
		w.revise(document(endpoint("a"), endpoint("b")))
		w.revise(document(endpoint("a"), endpoint("b"), endpoint("tax")))
		w.send(1, "tax", webhook.Low)
		w.rollBack()
		require.Empty(w, w.claim(10))
		finding := w.likeliest(1)
		assert.Zero(w, finding.SuspectRevision)
		assert.Contains(w, finding.NextStep, "hookgov config rollback --to 3")
	},
}

var closingCases = cases{
	"a storm is not resolved while its members still fail, and none that is closed unmended counts as recovered": func(w *world) {
		w.deploy(numbered(8)...)
		w.emit(500, "order.paid", `{}`)
		storm := w.incident(w.state("e07").Incident).Storm
		require.Equal(w, 4, w.incident(storm).Members)
		assert.ErrorContains(w, w.act(storm, notify.Resolve), "still fail")
		assert.ErrorContains(w, w.act(w.state("e07").Incident, notify.Resolve), "requests to e07 still fail")

		w.settle(1, "e07", 200)
		w.revise(document(slices.Delete(numbered(8), 6, 7)...))
		w.pass(time.Minute)
		require.NoError(w, w.act(storm, notify.Resolve))
		closed := w.incident(storm)
		assert.Equal(w, []int{4, 1, 3}, []int{closed.Members, closed.Recovered, closed.Unrecovered()})
	},
	"an outbreak is refused while its retries wait, and one that is closed does not come back for the same failures": func(w *world) {
		tenants := w.healthyCustomers(6)
		for _, tenant := range tenants {
			w.attempt(w.sendAs(tenant, 1, tenant+".crm", webhook.Normal)[0], 503)
		}
		w.pass(40 * time.Second)
		require.NoError(w, w.engine().Oversee(w.Context()))
		storm := w.storms()[0]
		require.Equal(w, 6, storm.OpenCustomers)
		w.pass(time.Minute)
		assert.Regexp(w, "still fail.*--not-ours", w.act(storm.ID, notify.Resolve))

		for _, d := range must(w.engine().Deliveries(w.Context(), webhook.Filter{Status: webhook.Pending}, "", 10)) {
			require.NoError(w, w.engine().Cancel(w.Context(), operator, d.ID))
		}
		require.NoError(w, w.act(storm.ID, notify.Resolve))
		require.NoError(w, w.engine().Oversee(w.Context()))
		require.Len(w, w.storms(), 1)
		assert.Zero(w, w.storms()[0].Recovered)
	},
}
