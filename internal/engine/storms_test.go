package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// storm fails one critical delivery on each of n endpoints at once. Incident 5 is the storm.
func (w *world) storm(n int) (names []string) {
	var endpoints []webhook.Endpoint
	for i := range n {
		names = append(names, fmt.Sprintf("e%03d", i))
		endpoints = append(endpoints, endpoint(names[i]))
	}
	w.deploy(endpoints...)
	must(w.accept(event("", webhook.Critical)))
	tickets := w.rush(w.claim(n))
	w.atOnce(n, func(i int) error { return errOf(w.engine().Record(w.Context(), tickets[i], answer(403))) })
	w.pass(time.Second)
	return names
}

// tellAll runs every escalation, and counts what people were told.
func (w *world) tellAll(names []string) (told map[string]int, text string) {
	told = map[string]int{}
	w.sweep()
	for _, name := range append(names, "storm:5") {
		for _, notice := range w.escalate(name) {
			told[strings.TrimSpace(string(notice.Kind)+" "+string(notice.Audience))]++
			text += notice.Text
		}
	}
	return told, text
}

var stormCases = cases{
	"200 endpoints make five stories": func(w *world) {
		names := w.storm(200)
		w.pass(15 * time.Minute)
		told, text := w.tellAll(names)
		for _, what := range []string{"post alert", "page oncall", "page lead", "page cto"} {
			require.Equal(w, 5, told[what], what)
		}
		for _, member := range must(w.engine().Facts(w.Context(), 5)).Grouped {
			require.Contains(w, text, member.Endpoint)
		}
		require.Equal(w, incident.Counts{Hit: 196, Critical: 196, Failed: 196, Highest: webhook.Critical}, w.incident(5).Counts)
		require.Equal(w, 5, w.rows("postmortems"))

		w.atOnce(200, func(i int) error { w.settle(1, names[i], 200); return nil })
		w.pass(time.Minute)
		told, _ = w.tellAll(names)
		require.Equal(w, 5, told["resolve page cto"])
		require.Zero(w, w.rows("incidents WHERE resolved_at = 0"))

		w.settle(1, w.incident(6).Endpoint, 500)
		require.Contains(w, w.pages("storm:5"), "page lead", "a member that flaps reopens its storm")
	},
	"what a snooze does not cover makes at most two more stories": func(w *world) {
		var endpoints []webhook.Endpoint
		for n := range 60 {
			endpoints = append(endpoints, endpoint(fmt.Sprintf("e%02d", n), of(fmt.Sprint("t", max(n, 4)))))
		}
		w.deploy(endpoints...)
		for n, e := range endpoints {
			if n == 5 {
				require.NoError(w, w.act(5, notify.Snooze))
			}
			w.attempt(w.sendAs(e.Tenant, 1, e.Name, webhook.Low)[0], 404)
		}
		w.pass(5 * time.Minute)
		var paged []string
		for _, i := range w.incidents() {
			if len(w.pages(i.Endpoint)) > 0 {
				paged = append(paged, i.Endpoint)
			}
		}
		require.Equal(w, []string{"storm:8", "e05", "e03", "e02", "e01", "e00"}, paged)
		require.Equal(w, 54, w.incident(8).Members)
	},
	"where no word comes of its pages, a change that spreads makes at most two more stories": func(w *world) {
		w.pagerIsMute = true
		var endpoints []webhook.Endpoint
		for n := range 40 {
			endpoints = append(endpoints, endpoint(fmt.Sprintf("e%02d", n), of(fmt.Sprint("t", n))))
		}
		w.deploy(endpoints...)
		fail := func(e webhook.Endpoint, priority webhook.Priority, status int) {
			w.attempt(w.sendAs(e.Tenant, 1, e.Name, priority)[0], status)
		}
		paged := func() (speakers []string) {
			for _, i := range w.incidents() {
				if slices.Contains(w.pages(i.Endpoint), "page oncall") {
					speakers = append(speakers, i.Endpoint)
				}
			}
			return speakers
		}
		for _, e := range endpoints {
			fail(e, webhook.Low, 404)
		}
		w.pass(5 * time.Minute)
		require.Equal(w, []string{"storm:5", "e03", "e02", "e01", "e00"}, paged())

		spread := func(gap time.Duration, priority webhook.Priority) (speakers []string) {
			for n, e := range endpoints[4:] {
				w.pass(gap)
				fail(e, priority, 401+2*(n%2))
				speakers = append(speakers, paged()...)
			}
			return speakers
		}
		require.Empty(w, spread(6*time.Minute, webhook.Low), "each has been paged for, and is no worse")
		require.Equal(w, []string{"e04", "storm:42"}, spread(5*time.Second, webhook.Critical))
	},
	"a member that is escalated pages by itself, whatever was done to its storm": func(w *world) {
		w.storm(7)
		w.pass(15 * time.Minute)
		w.escalate("storm:5")
		require.NoError(w, w.act(5, notify.Acknowledge))
		require.NoError(w, w.act(7, notify.Escalate))
		require.Equal(w, []string{"page oncall", "page lead", "page cto"}, w.pages(w.incident(7).Endpoint))
		require.Equal(w, 2, w.incident(5).Members)
	},
	"its last member is diagnosed by its own answer": func(w *world) {
		names := w.storm(12)
		last := w.incident(13).Endpoint
		require.Equal(w, 12, must(w.engine().Brief(w.Context(), 5)).Spread.Failing[0].Endpoints)
		for _, name := range names {
			w.settle(1, name, map[bool]int{true: 401, false: 200}[name == last])
		}
		facts := must(w.engine().Brief(w.Context(), 5))
		require.Equal(w, last, facts.Subject.Name)
		require.Equal(w, 401, facts.Failures[0].StatusCode)
		require.Equal(w, []incident.Outbreak{{Symptom: "HTTP 401", Endpoints: 1, Tenants: 1, Hosts: 1, Host: "receiver.example.com"}}, facts.Spread.Failing)
	},
	"the sweep wakes one whose step is overdue": func(w *world) {
		w.tellAll(w.storm(5))
		w.pass(time.Minute)
		w.woken()
		w.pass(5 * time.Minute)
		require.Empty(w, w.woken())
		w.sweep()
		require.Contains(w, w.woken(), "escalation/storm:5")
	},
	"is resolved by hand only with all its members": func(w *world) {
		w.storm(7)
		member := w.incident(7).Endpoint
		w.rejected(webhook.NotNow, w.act(7, notify.Snooze))
		must(w.engine().ForceOpen(w.Context(), operator, member))
		w.rejected(webhook.NotNow, w.act(5, notify.Resolve))
		require.True(w, w.incident(6).Open())
		must(w.engine().Release(w.Context(), operator, member))
		w.pass(time.Minute) // with no further failure
		require.NoError(w, w.act(5, notify.Resolve))
		require.Equal(w, 4, w.rows("incidents WHERE resolved_at = 0"))
	},
	"counts hold while everything runs at once": func(w *world) {
		names := w.storm(12)
		d := document()
		for _, name := range names {
			w.settle(5, name, 400)
			d.Endpoints = append(d.Endpoints, endpoint(name, capped(9)))
		}
		id := w.redeliver(webhook.Filter{})
		w.atOnce(8, func(worker int) error {
			for w.batch(id, 10).State == webhook.RedeliveryRunning {
				if worker == 0 {
					w.apply(d)
					require.NoError(w, w.engine().WakeUnfinished(w.Context()))
				}
				w.view("storm:5")
				for _, d := range must(w.engine().Deliveries(w.Context(), webhook.Filter{Status: webhook.Pending}, "", 10)) {
					if ticket, _ := w.admit(webhook.Run{ID: d.ID, Round: d.Round, Endpoint: d.Endpoint}, 1); ticket != nil {
						w.record(ticket, 200)
					}
				}
			}
			return nil
		})
		done := must(w.engine().Redelivery(w.Context(), operator, id))
		require.Equal(w, []int{72, 72, 72}, []int{done.Total, done.Started, done.Delivered})
		for _, i := range must(w.engine().Incidents(w.Context(), engine.IncidentQuery{Limit: 20})) {
			require.Zero(w, i.Failed, i.Endpoint)
		}
	},
}
