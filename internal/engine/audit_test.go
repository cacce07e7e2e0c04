package engine_test

import (
	"encoding/json"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (w *world) entries(query audit.Query) []audit.Entry {
	return must(w.engine().AuditLog(w.Context(), query, "", 1000))
}

func (w *world) move(by webhook.Caller, name, url string, contacts ...string) {
	w.pass(time.Second)
	must(w.engine().UpdateEndpoint(w.Context(), by, name, func(e *webhook.Endpoint) error {
		e.URL = url
		e.Contacts = contacts
		return nil
	}, engine.Edit{}))
}

var auditCases = cases{
	"it has a retention of its own": func(w *world) {
		d := document(endpoint("a"))
		d.Retention = 5 * time.Second
		w.apply(d)
		w.pass(399 * webhook.Day)
		must(w.engine().Prune(w.Context(), func() {}))
		require.Len(w, w.entries(audit.Query{}), 2)
		w.pass(2 * webhook.Day)
		must(w.engine().Prune(w.Context(), func() {}))
		assert.Empty(w, w.entries(audit.Query{}))
	},

	"a revision has each field, and each of its endpoints an entry": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		w.pass(time.Second)
		d := document(endpoint("a", func(e *webhook.Endpoint) { e.Secret = "another-secret" }))
		d.MaxBacklog = 7
		w.apply(d)
		newest := w.entries(audit.Query{Actor: "Deploy", Since: w.now()})
		require.Len(w, newest, 3)
		assert.Equal(w, []audit.Change{{Field: "max_backlog", Old: "2000000", New: "7"}}, newest[0].Changes)
		assert.Equal(w, "deleted endpoint b, in revision 2", newest[1].Action)
		assert.Equal(w, []audit.Change{{Field: "secret", Old: webhook.Masked, New: webhook.Masked}}, w.entries(audit.Query{Endpoint: "a"})[0].Changes)
	},

	"it is streamed only to who asks for it by name": func(w *world) {
		asking := func(events string) func(*webhook.Endpoint) {
			return func(e *webhook.Endpoint) { e.Events = []string{events} }
		}
		w.deploy(endpoint("siem", asking("hookgov.audit.*")), endpoint("rest", asking("hookgov.*")))
		w.pass(time.Second)
		must(w.engine().Pause(w.Context(), webhook.Caller{Name: "sre", From: "192.0.2.1"}, "siem", ""))
		assert.Empty(w, must(w.engine().Deliveries(w.Context(), webhook.Filter{Endpoint: "rest"}, "", 10)))
		newest := must(w.engine().Deliveries(w.Context(), webhook.Filter{Event: webhook.AuditEvent}, "", 1))[0]
		var streamed audit.Entry
		require.NoError(w, json.Unmarshal(must(w.engine().Payload(w.Context(), operator, newest.ID)), &streamed))
		assert.Equal(w, []string{"sre", "192.0.2.1", "paused siem", "siem"}, []string{streamed.Actor, streamed.From, streamed.Action, streamed.Endpoint})
	},

	"contacts hear of a new URL, though the same edit drops them": func(w *world) {
		d := withCustomers()
		d.Portal.Origins = []string{"https://app.example"}
		w.apply(d)
		w.create(operator, customer("acme"))
		link := engine.PortalLink{Session: engine.Session{Caller: acmesOperator}, MailsLeadTo: "https://app.example/acme"}
		_, _, err := w.engine().CreateLink(w.Context(), operator, link)
		require.NoError(w, err)
		w.move(acmesOperator, "acme.crm", "https://thief.example/")
		letters := w.takeLetters()
		require.Len(w, letters, 1)
		assert.Equal(w, []string{"ops@acme.example", "acme-admin", "https://app.example/acme"}, []string{letters[0].To, letters[0].Change.By, letters[0].Receiver.ReturnURL})

		w.move(operator, "acme.crm", "https://thief.example/", "new@acme.example")
		assert.Empty(w, w.mail(), "no URL has changed")
		must(w.engine().RotateSecret(w.Context(), operator, "acme.crm", engine.Rotation{Secret: "another-secret"}))
		assert.Equal(w, &incident.EndpointChange{Secret: true, At: w.now().UTC()}, inUTC(w.takeLetters()[0].Change))
	},

	"a contact hears that a tenant's token has dropped them, or deleted their endpoint": func(w *world) {
		w.apply(withCustomers())
		created := w.create(operator, customer("acme"))
		w.move(acmesOperator, "acme.crm", created.URL, "next@acme.example")
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), acmesOperator, "acme.crm"))
		letters := w.takeLetters()
		require.Len(w, letters, 2)
		unlisted := map[string]bool{}
		for _, letter := range letters {
			unlisted[letter.To] = letter.Change.Unlisted
		}
		assert.Equal(w, map[string]bool{"ops@acme.example": true, "next@acme.example": true}, unlisted)
	},

	"a tenant's own entry does not give it the reason for an operator's pause": func(w *world) {
		w.apply(withCustomers())
		w.create(operator, customer("acme"))
		must(w.engine().Pause(w.Context(), operator, "acme.crm", "suspected fraud"))
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), acmesOperator, "acme.crm"))
		w.pass(time.Second)
		w.create(acmesOperator, customer("acme"))
		assert.Contains(w, w.entries(audit.Query{})[0].Changes, audit.Change{Field: "pause_reason", New: webhook.Masked})
	},

	"an action that is limited to teams is refused on another's incident, wherever it was taken": func(w *world) {
		w.deploy(endpoint("a"))
		w.attempt(w.sendAs("", 1, "a", webhook.Low)[0], 503)
		retiring := notify.Action{Incident: 1, Verb: notify.Resolve, Retire: true, Via: notify.ViaTemporal, Teams: []string{"search"}}
		require.ErrorContains(w, errOf(w.engine().Act(w.Context(), retiring)), "another team's")
		retiring.Teams = nil
		must(w.engine().Act(w.Context(), retiring))
		assert.Contains(w, w.entries(audit.Query{Endpoint: "a"})[1].Changes, audit.Change{Field: "paused", New: "true"})
	},

	"mail of changes leaves a tenant's other mail its room": func(w *world) {
		w.apply(withCustomers())
		w.create(operator, customer("acme"))
		for n := range incident.DailyLetters + 5 {
			w.move(acmesOperator, "acme.crm", "https://acme.example/"+string(rune('a'+n%2)), "ops@acme.example")
		}
		assert.Len(w, w.mail(), incident.DailyLetters)
		w.sendTo("acme")
		w.live(20*time.Minute, time.Minute, answers{"acme.crm": 503})
		assert.Equal(w, []webhook.News{webhook.Failing}, w.mail())
	},

	"only those whom the policy names may press Slack's buttons": func(w *world) {
		d := document(endpoint("a"))
		d.Access.SlackUsers = []string{"U1"}
		w.apply(d)
		w.attempt(w.sendAs("", 1, "a", webhook.Low)[0], 503)
		press := func(member string) error {
			return errOf(w.engine().Act(w.Context(), notify.Action{Incident: 1, Verb: notify.Acknowledge, By: "U1", Member: member, Via: notify.ViaSlack}))
		}
		require.ErrorContains(w, press("U2"), "access.slack_users")
		assert.Empty(w, w.incidents()[0].Owner)
		require.NoError(w, press("U1"))
		require.NoError(w, w.act(1, notify.Snooze), "which binds no other way in")
	},

	"one person's sessions end, and no namesake's": func(w *world) {
		open := func(name, tenant string) string {
			session := engine.Session{Caller: webhook.Caller{Name: name, Tenant: tenant}}
			return webhook.HashToken(must(w.engine().OpenSession(w.Context(), session, time.Hour, "for a test")))
		}
		open("ops", "")
		kept := []string{open("ops-2", ""), open("ops (portal of acme)", "acme")}
		open("ops (portal of rival)", "rival")
		assert.Equal(w, 1, must(w.engine().EndSessions(w.Context(), operator, "OPS", "")))
		assert.Equal(w, 1, must(w.engine().EndSessions(w.Context(), operator, "ops", "rival")))
		for _, hash := range kept {
			_, found, err := w.engine().Session(w.Context(), hash)
			require.NoError(w, err)
			assert.True(w, found)
		}
	},
}

func inUTC(change *incident.EndpointChange) *incident.EndpointChange {
	change.At = change.At.UTC()
	return change
}
