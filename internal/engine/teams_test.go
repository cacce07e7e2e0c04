package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const paymentsKey = "the-routing-key-of-payments"

// withTeams has one team with a channel and a key, one with only a channel, and one with neither.
func withTeams(endpoints ...webhook.Endpoint) policy.Document {
	d := document(endpoints...)
	d.Teams = map[string]policy.Team{
		"payments": {AlertChannel: "#payments", OnCallKey: paymentsKey, Responders: []string{"U0PAYMENTS"}},
		"search":   {AlertChannel: "#search"},
		"web":      {},
	}
	return d
}

func ofTeam(team string) func(*webhook.Endpoint) { return func(e *webhook.Endpoint) { e.Team = team } }

// alerted is escalate, keeping only the channels in which the alert was posted.
func (w *world) alerted(i *incident.Incident) (channels []string) {
	for _, notice := range w.escalate(i.Endpoint) {
		if notice.Kind == notify.PostAlert {
			channels = append(channels, notice.Destination(w.incident(i.ID).Rules, w.now()).Channel)
		}
	}
	return channels
}

var teamCases = cases{
	"an incident goes to its team, and what that leaves out is global": func(w *world) {
		w.apply(withTeams(endpoint("ledger", ofTeam("payments")), endpoint("site", ofTeam("web"))))
		w.settle(1, "ledger", 404)
		w.settle(1, "site", 404)
		assert.Equal(w, []string{"#payments", "#alerts-webhooks"}, append(w.alerted(w.incident(1)), w.alerted(w.incident(2))...))
		w.pass(15 * time.Minute)
		assert.Equal(w, []string{"page oncall@payments", "page lead"}, w.pages("ledger"))
		assert.Equal(w, []string{"page oncall", "page lead"}, w.pages("site"))
		assert.Equal(w, []string{"U0PAYMENTS"}, w.incident(1).Responders())

		listed := must(w.engine().Incidents(w.Context(), engine.IncidentQuery{Team: "payments", Limit: 10}))
		require.Len(w, listed, 1)
		assert.Equal(w, "ledger", listed[0].Endpoint)
		report := must(w.engine().Report(w.Context(), engine.Period{Scope: engine.Scope{Team: "web"}, Since: epoch.Add(-time.Hour), Until: w.now()}))
		require.Len(w, report, 1)
		assert.Equal(w, "site", report[0].Endpoint)
		assert.Equal(w, 1, must(w.engine().OpenIncidentsByTier(w.Context()))[engine.TeamTier{Team: "payments", Tier: 3}])
	},

	"a storm tells each team that has a member in it, once": func(w *world) {
		var endpoints []webhook.Endpoint
		for n, team := range strings.Fields("payments search payments search payments") {
			endpoints = append(endpoints, endpoint(fmt.Sprint("e", n), ofTeam(team)))
		}
		d := withTeams(append(endpoints, endpoint("site", ofTeam("web")))...)
		d.Escalation.StormThreshold = 2
		w.apply(d)
		for _, e := range endpoints {
			w.settle(1, e.Name, 404)
		}
		storm := w.storms()[0]
		assert.ElementsMatch(w, []string{"#payments", "#search"}, w.alerted(storm))
		w.pass(5 * time.Minute)
		assert.ElementsMatch(w, []string{"page oncall@payments", "page oncall"}, w.pages(storm.Endpoint))
		assert.Len(w, must(w.engine().Incidents(w.Context(), engine.IncidentQuery{Team: "search", Limit: 10})), 3)
		assert.Contains(w, must(w.engine().Alarms(w.Context())), notify.Alarm{Incident: storm.ID, Endpoint: storm.Endpoint, Team: "search", Tier: 2, Role: notify.OnCall})

		must(w.engine().Act(w.Context(), notify.Action{Incident: storm.ID, Verb: notify.Acknowledge, Via: notify.ViaPagerDuty, Page: "oncall@payments"}))
		assert.Equal(w, []string{"acknowledge page oncall@payments"}, w.pages(storm.Endpoint))
	},

	"an incident follows its endpoint to another team": func(w *world) {
		w.apply(withTeams(endpoint("ledger", ofTeam("payments"))))
		w.settle(1, "ledger", 404)
		w.pass(5 * time.Minute)
		require.Equal(w, []string{"page oncall@payments"}, w.pages("ledger"))
		w.deploy(endpoint("ledger"))
		assert.ElementsMatch(w, []string{"resolve page oncall@payments", "page oncall"}, w.pages("ledger"))
		assert.EqualValues(w, paymentsKey, must(w.engine().TeamKey(w.Context(), "oncall@payments")), "the key that resolves the old page")
	},

	"a team's refused page goes to the global on-call": func(w *world) {
		w.apply(withTeams(endpoint("ledger", ofTeam("payments"))))
		w.settle(1, "ledger", 404)
		w.pass(5 * time.Minute)
		require.NoError(w, w.engine().StartTier(w.Context(), 1, webhook.TierOnCall, w.view("ledger").NextTierAt))
		assert.Equal(w, []notify.Audience{"oncall@payments", notify.OnCall}, w.refusePages("ledger", "oncall@payments"))
	},

	"a key is in no diff and no clear column": func(w *world) {
		w.deploy()
		w.apply(withTeams())
		assert.Contains(w, must(w.engine().Revisions(w.Context()))[0].Diff, "teams.payments.pagerduty.oncall_key")
		assert.Zero(w, w.rows("revisions WHERE diff || policy LIKE '%"+paymentsKey+"%'")+w.rows("changes WHERE diff LIKE '%"+paymentsKey+"%'"))
	},

	"a team that is unknown, or still in use, is refused": func(w *world) {
		w.apply(withTeams())
		w.rejected(webhook.Invalid, errOf(w.engine().CreateEndpoint(w.Context(), operator, endpoint("a", ofTeam("paymnets")), engine.Edit{})))
		w.rejected(webhook.Invalid, errOf(w.engine().StartDrill(w.Context(), operator, "nobody", time.Second, 3, false)))
		w.create(operator, endpoint("a", ofTeam("payments")))
		_, _, err := w.engine().Apply(w.Context(), webhook.Caller{Name: "deploy"}, document())
		require.ErrorContains(w, err, `the endpoint a, made through the API, has the team "payments"`)
		assert.Len(w, must(w.engine().Revisions(w.Context())), 1)
	},
}

func (w *world) maintain(name string, from, length time.Duration) {
	must(w.engine().Maintain(w.Context(), operator, name, w.now().Add(from), time.Time{}, length))
}

var windowCases = cases{
	"it holds events, alerts nobody, is reported apart and ends by itself": func(w *world) {
		w.deploy(endpoint("a"))
		w.maintain("a", time.Hour, 2*time.Hour)
		w.settle(1, "a", 200)
		w.pass(time.Hour)
		held := w.send(1, "a", webhook.Critical)[0]
		w.live(119*time.Minute, 17*time.Minute, nil)
		assert.Empty(w, w.kinds(held))
		w.live(time.Minute, time.Minute, nil)
		assert.Equal(w, webhook.Delivered, w.delivery(held).Status)
		assert.False(w, w.delivery(held).Breached)
		assert.Empty(w, w.incidents())
		assert.Equal(w, []engine.Maintenance{{Endpoint: "a", Length: 2 * time.Hour}}, must(w.engine().MaintenanceReport(w.Context(), engine.Period{Since: epoch, Until: w.now()})))
	},

	"a request that it catches under way costs nothing": func(w *world) {
		w.deploy(endpoint("a"))
		run := w.send(1, "a", webhook.Low)[0]
		ticket := w.ticket(run)
		w.maintain("a", 0, time.Hour)
		w.record(ticket, 503)
		must(w.engine().EndMaintenance(w.Context(), operator, "a"))
		w.live(time.Minute, time.Minute, nil)
		assert.Equal(w, webhook.Delivered, w.delivery(run).Status)
		assert.Empty(w, w.incidents())
	},

	"it stops an open incident's clock": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 404)
		w.pass(2 * time.Minute)
		w.maintain("a", 0, time.Hour)
		w.live(time.Hour, 30*time.Minute, nil)
		w.pass(2 * time.Minute)
		assert.Empty(w, w.pages("a"))
		w.pass(time.Minute)
		assert.Equal(w, []string{"page oncall"}, w.pages("a"))
	},

	"it has limits, and an operator's binds a tenant": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		w.rejected(webhook.Invalid, errOf(w.engine().Maintain(w.Context(), operator, "acme.crm", time.Time{}, epoch.Add(-time.Hour), 0)))
		w.rejected(webhook.Invalid, errOf(w.engine().Maintain(w.Context(), operator, "acme.crm", time.Time{}, epoch.Add(8*webhook.Day), 0)))
		w.maintain("acme.crm", 0, time.Hour)
		w.rejected(webhook.NotPermitted, errOf(w.engine().EndMaintenance(w.Context(), acmesOperator, "acme.crm")))
	},
}

func subscribed(events ...string) func(*webhook.Endpoint) {
	return func(e *webhook.Endpoint) { e.Events = events }
}

// eventsOf names those that an endpoint has been given, the oldest first.
func (w *world) eventsOf(name string) (events []string) {
	for _, d := range slices.Backward(must(w.engine().Deliveries(w.Context(), webhook.Filter{Endpoint: name}, "", 1000))) {
		events = append(events, strings.TrimPrefix(d.Event, "hookgov."))
	}
	return events
}

var operationalCases = cases{
	"only those who name them get them, and a tenant only its own": func(w *world) {
		watcher := func(tenant string) webhook.Endpoint {
			return endpoint(tenant+".watch", subscribed("hookgov.endpoint.*", "hookgov.incident.*"), func(e *webhook.Endpoint) { e.Tenant = tenant })
		}
		w.apply(withCustomers(customer("acme"), watcher("acme"), watcher("globex"), endpoint("ledger"), endpoint("everything"),
			endpoint("ops", subscribed("hookgov.endpoint.failing", "hookgov.endpoint.recovered", "hookgov.endpoint.disabled", "hookgov.incident.*"))))
		w.settle(1, "ledger", 404)
		w.pass(5 * time.Minute)
		w.escalate("ledger")
		w.settle(1, "ledger", 200)
		w.pass(time.Minute)
		w.escalate("ledger")
		w.sendTo("acme")
		w.live(15*time.Minute, 5*time.Minute, answers{"acme.crm": 500})
		w.live(time.Hour, 10*time.Minute, nil)
		w.attempt(w.sendTo("acme"), 410)

		ofAcme := []string{"endpoint.failing", "endpoint.recovered", "endpoint.disabled"}
		assert.Equal(w, append([]string{"incident.opened", "incident.escalated", "incident.resolved"}, ofAcme...), w.eventsOf("ops"))
		assert.Equal(w, ofAcme, w.eventsOf("acme.watch"))
		assert.Empty(w, append(w.eventsOf("globex.watch"), w.eventsOf("everything")...))
	},

	"they cannot loop": func(w *world) {
		all := subscribed("hookgov.endpoint.*", "hookgov.incident.*")
		w.deploy(endpoint("ledger"), endpoint("ops1", all), endpoint("ops2", all))
		w.settle(1, "ledger", 404)
		for range 6 {
			w.live(10*time.Minute, 5*time.Minute, answers{"ops1": 404, "ops2": 404})
			for _, name := range []string{"ledger", "ops1", "ops2"} {
				w.escalate(name)
			}
		}
		assert.Len(w, w.incidents(), 3, "a subscriber's own trouble still alerts")
		assert.ElementsMatch(w, []string{"incident.opened", "incident.escalated", "incident.escalated", "endpoint.failing"}, w.eventsOf("ops1"))
	},

	"a producer cannot forge one": func(w *world) {
		w.deploy(endpoint("ops", subscribed("hookgov.incident.*")))
		for _, name := range []string{"hookgov.incident.opened", "Hookgov.Endpoint.disabled"} {
			for _, to := range []string{"", "ops"} {
				require.ErrorContains(w, errOf(w.accept(webhook.Event{Name: name, Payload: []byte("{}"), Endpoint: to})), "only hookgov itself sends")
			}
		}
	},
}
