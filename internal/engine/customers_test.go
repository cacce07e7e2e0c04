package engine_test

import (
	"cmp"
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

func (w *world) oversee() { require.NoError(w, w.engine().Oversee(w.Context())) }

// answers gives each endpoint's status, by its name or by "name event". One that is left out answers 200.
type answers map[string]int

func (a answers) to(run webhook.Run) int {
	return cmp.Or(a[run.Endpoint+" "+run.Event], a[run.Endpoint], 200)
}

// live does for a time what the sweeps, the starter and the deliveries' workflows would, once at each step.
func (w *world) live(length, step time.Duration, receivers answers) {
	w.Helper()
	for end := w.now().Add(length); ; w.pass(step) {
		w.sweep()
		due := w.claim(1000)
		for _, d := range must(w.engine().Deliveries(w.Context(), webhook.Filter{Retrying: true}, "", 1000)) {
			if !d.NextAttemptAt.IsZero() && !d.NextAttemptAt.After(w.now()) {
				due = append(due, webhook.Run{ID: d.ID, Round: d.Round, Endpoint: d.Endpoint, Event: d.Event, Priority: d.Priority})
			}
		}
		for tickets := w.exchange(0); len(due)+len(tickets) > 0; due, tickets = w.claim(1000), w.exchange(0) {
			for _, ticket := range tickets {
				w.record(ticket, receivers.to(ticket.Run))
			}
			for _, run := range due {
				if ticket, _ := w.admit(run, w.delivery(run).Spent+1); ticket != nil {
					w.record(ticket, receivers.to(ticket.Run))
				}
			}
		}
		if w.oversee(); !w.now().Before(end) {
			return
		}
	}
}

func (w *world) takeLetters() (letters []incident.Letter) {
	for letter := must(w.engine().ClaimLetter(w.Context())); letter != nil; letter = must(w.engine().ClaimLetter(w.Context())) {
		require.NoError(w, w.engine().FinishLetter(w.Context(), *letter))
		letters = append(letters, *letter)
	}
	return letters
}

// mail takes every letter that is due, and returns the news of those that are no digest.
func (w *world) mail() (news []webhook.News) {
	for _, letter := range w.takeLetters() {
		if letter.Digest == nil {
			news = append(news, letter.News)
		}
	}
	return news
}

// customer is the endpoint <tenant>.crm.
func customer(tenant string) webhook.Endpoint {
	return endpoint(tenant+".crm", func(e *webhook.Endpoint) {
		e.Tenant, e.URL, e.Contacts = tenant, "https://"+tenant+".example/hooks", []string{"ops@" + tenant + ".example"}
	})
}

func withCustomers(endpoints ...webhook.Endpoint) policy.Document {
	d := withTeams(endpoints...)
	d.TenantDefaults = policy.Default().TenantDefaults
	return d
}

// withOneTry makes a low delivery's first failure final.
func withOneTry(d policy.Document) policy.Document {
	for n := range d.Endpoints {
		d.Endpoints[n].Attempts = map[webhook.Priority]int{webhook.Low: 1}
		d.Endpoints[n].AutoRedeliver = new(false)
	}
	return d
}

func (w *world) sendTo(tenant string) webhook.Run {
	return w.sendAs(tenant, 1, tenant+".crm", webhook.Low)[0]
}

var acmesOperator = webhook.Caller{Name: "acme-admin", Role: webhook.Operator, Tenant: "acme"}

var customerCases = cases{
	"every failure but a 410 is retried for three days, at any priority": func(w *world) {
		d := withCustomers(customer("acme"))
		d.Circuit.FailureThreshold, d.Retry.Jitter = 1000, 0
		w.apply(d)
		run := w.sendTo("acme")
		var waits []string
		for _, status := range []int{404, 400, 301, 401, 408, 413, 422, 500, 429} {
			w.attempt(run, status)
			wait := w.delivery(run).NextAttemptAt.Sub(w.now())
			waits = append(waits, webhook.FormatDuration(wait))
			w.pass(wait)
		}
		assert.Equal(w, strings.Fields("5s 5m 30m 2h 5h 10h 14h 20h 24h"), waits)
		w.attempt(run, 404)
		assert.Equal(w, webhook.Failed, w.delivery(run).Status)
	},

	"a failure is told, though two outages in a row end before their mail may go": func(w *world) {
		w.apply(withOneTry(withCustomers(customer("acme"))))
		down := answers{"acme.crm": 503}
		outage := func() {
			w.sendTo("acme")
			w.live(20*time.Minute, time.Minute, down)
		}
		recovery := func() {
			w.pass(time.Second)
			w.attempt(w.sendTo("acme"), 200)
		}
		outage()
		require.Equal(w, []webhook.News{webhook.Failing}, w.mail())
		recovery()
		require.Equal(w, []webhook.News{webhook.Recovered}, w.mail())

		outage()
		recovery()
		retried := w.sendAs("acme", 1, "acme.crm", webhook.Critical)[0]
		w.live(20*time.Minute, time.Minute, down)
		recovery()
		w.live(30*time.Minute, time.Minute, nil) // past its third wait, at the longest that jitter makes it
		require.Equal(w, webhook.Delivered, w.delivery(retried).Status)
		assert.Equal(w, []webhook.News{webhook.Undelivered}, w.mail())
	},

	"a dead one is told of, warned and disabled, and wakes no one": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		dead, first := answers{"acme.crm": 503}, w.sendAs("acme", 6, "acme.crm", webhook.Critical)[0]
		w.live(14*time.Minute, time.Minute, dead)
		assert.Empty(w, w.mail())
		w.live(time.Minute, time.Minute, dead)
		letters := w.takeLetters()
		require.Len(w, letters, 1)
		assert.Equal(w, "ops@acme.example", letters[0].To)
		assert.Equal(w, webhook.Failing, letters[0].News)
		assert.Equal(w, []int{503, 6}, []int{letters[0].Receiver.LastStatusCode, letters[0].Receiver.Waiting})

		w.live(95*time.Hour, time.Hour, dead)
		assert.Empty(w, w.mail())
		assert.Less(w, w.rows("attempts"), 130, "its probes have backed off to one an hour")
		w.live(time.Hour, time.Hour, dead)
		assert.Equal(w, []webhook.News{webhook.DisablingSoon}, w.mail())
		w.live(23*time.Hour, time.Hour, dead)
		require.False(w, w.state("acme.crm").Disabled())
		w.live(time.Hour, time.Hour, dead)
		require.True(w, w.state("acme.crm").Disabled())
		assert.Equal(w, []webhook.News{webhook.Disabled}, w.mail())

		attempts, missed := w.rows("attempts"), w.sendTo("acme")
		w.live(3*time.Hour, time.Hour, dead)
		assert.Equal(w, attempts, w.rows("attempts"))
		assert.Zero(w, w.rows("deliveries WHERE status = 'pending'"))
		assert.Zero(w, w.rows("notices")+w.rows("postmortems")+w.rows("incidents WHERE resolved_at = 0"))

		_, failed, err := w.engine().Enable(w.Context(), acmesOperator, "acme.crm")
		require.NoError(w, err)
		assert.Equal(w, 7, failed)
		w.answerAll(w.batch(w.redeliver(webhook.Filter{Endpoint: "acme.crm", Status: webhook.Failed}), 10).Runs, 200)
		assert.Equal(w, []webhook.Status{webhook.Delivered, webhook.Delivered}, []webhook.Status{w.delivery(first).Status, w.delivery(missed).Status})
		assert.Equal(w, []webhook.News{webhook.Recovered}, w.mail())
	},

	"one that is down for a night gets everything, soon after it is back": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		for range 10 {
			w.sendTo("acme")
			w.live(time.Hour, 10*time.Minute, answers{"acme.crm": 502})
		}
		assert.Equal(w, []webhook.News{webhook.Failing}, w.mail())
		w.live(70*time.Minute, time.Minute, nil)
		assert.Equal(w, 10, w.rows("deliveries WHERE status = 'delivered'"))
		assert.Equal(w, []webhook.News{webhook.Recovered}, w.mail())
		assert.Zero(w, w.rows("notices")+w.rows("incidents WHERE resolved_at = 0"))
	},

	"what has failed is sent again on recovery, though no new event comes": func(w *world) {
		d := withCustomers(customer("acme"))
		brief := d.Profile(policy.CustomerProfile)
		brief.Priorities[webhook.Low].Attempts = 2
		d.Profiles = map[string]policy.Rules{policy.CustomerProfile: brief}
		w.apply(d)
		runs := w.sendAs("acme", 2, "acme.crm", webhook.Low)
		w.live(time.Minute, 10*time.Second, answers{"acme.crm": 500})
		require.Equal(w, webhook.Failed, w.delivery(runs[0]).Status)
		w.live(2*time.Hour, 5*time.Minute, nil)
		assert.Equal(w, 2, w.rows("deliveries WHERE status = 'delivered'"))
	},

	"one that nothing has tried since its contacts were told is not disabled": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		run := w.sendTo("acme")
		w.attempt(run, 500)
		must(w.engine().CancelRun(w.Context(), run, "not wanted"))
		w.live(10*webhook.Day, 12*time.Hour, nil)
		assert.Equal(w, []webhook.News{webhook.Failing}, w.mail())
		assert.False(w, w.state("acme.crm").Disabled())
	},

	"after our own downtime, it is tried before anything is held against it": func(w *world) {
		w.apply(withCustomers(customer("acme"), customer("globex")))
		w.sendTo("acme")
		w.live(110*time.Hour, time.Hour, answers{"acme.crm": 500})
		require.Equal(w, []webhook.News{webhook.Failing, webhook.DisablingSoon}, w.mail())
		w.attempt(w.sendTo("globex"), 500)
		w.pass(2 * webhook.Day)
		w.oversee()
		w.live(2*time.Hour, 10*time.Minute, nil)
		assert.Equal(w, []webhook.News{webhook.Recovered}, w.mail(), "acme's; globex never hears")
		assert.False(w, w.state("acme.crm").Disabled())
	},

	"one that is enabled again is not told that what it missed comes by itself": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		w.attempt(w.sendTo("acme"), 410)
		w.takeLetters()
		_, _, err := w.engine().Enable(w.Context(), acmesOperator, "acme.crm")
		require.NoError(w, err)
		w.attempt(w.sendTo("acme"), 200)
		letters := w.takeLetters()
		require.Len(w, letters, 1)
		assert.Equal(w, 1, letters[0].Receiver.Failed)
		assert.False(w, letters[0].Receiver.AutoRedeliver)
	},

	"one that is deleted and made again leaves its incident behind": func(w *world) {
		w.apply(withCustomers())
		w.create(acmesOperator, customer("acme"))
		w.sendAs("acme", 5, "acme.crm", webhook.Low)
		w.live(0, 0, answers{"acme.crm": 500})
		require.Equal(w, 1, w.rows("incidents WHERE resolved_at = 0"))
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), acmesOperator, "acme.crm"))
		w.live(0, 0, nil)
		w.create(acmesOperator, customer("acme"))
		w.live(time.Hour, 10*time.Minute, nil)
		assert.Zero(w, w.rows("incidents WHERE resolved_at = 0"))
	},

	"a 410 disables it at once": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		w.attempt(w.sendTo("acme"), 410)
		assert.True(w, w.state("acme.crm").Disabled())
		assert.Equal(w, []webhook.News{webhook.Disabled}, w.mail())
	},

	"a flapping one is mailed each kind once a day": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		var news []webhook.News
		for range 6 {
			w.sendTo("acme")
			w.live(20*time.Minute, 5*time.Minute, answers{"acme.crm": 500})
			news = append(news, w.mail()...)
			w.live(time.Hour, 10*time.Minute, nil)
			news = append(news, w.mail()...)
		}
		w.live(webhook.Day, 6*time.Hour, nil)
		assert.Equal(w, []webhook.News{webhook.Failing, webhook.Recovered}, append(news, w.mail()...))
	},

	"a tenant cannot mail in bulk": func(w *world) {
		w.apply(withCustomers())
		for n := range 30 {
			spec := customer("acme")
			spec.Name, spec.Contacts = fmt.Sprint("acme.e", n), []string{fmt.Sprintf("a%d@example.com", n), fmt.Sprintf("b%d@example.com", n)}
			w.create(acmesOperator, spec)
			w.attempt(w.sendAs("acme", 1, spec.Name, webhook.Low)[0], 410)
		}
		assert.Len(w, w.mail(), incident.DailyAddresses)
	},

	"a letter that fails waits, and one for a contact who has gone is dropped": func(w *world) {
		w.apply(withCustomers())
		w.create(acmesOperator, customer("acme"))
		w.attempt(w.sendTo("acme"), 410)
		letter := must(w.engine().ClaimLetter(w.Context()))
		require.Nil(w, must(w.engine().ClaimLetter(w.Context())), "another process has it")
		require.NoError(w, w.engine().PostponeLetter(w.Context(), *letter))
		assert.False(w, must(w.engine().OldestOwedLetter(w.Context())).IsZero())
		w.pass(2 * time.Second)
		require.Equal(w, letter.ID, must(w.engine().ClaimLetter(w.Context())).ID)
		w.pass(2 * time.Minute)
		require.NoError(w, w.update(operator, "acme.crm", func(e *webhook.Endpoint) { e.Contacts = nil }))
		assert.Empty(w, w.mail())
		assert.Zero(w, must(w.engine().OldestOwedLetter(w.Context())))
	},

	"there is one digest a day, and none of a day without trouble": func(w *world) {
		untold := customer("globex")
		untold.Contacts = nil
		w.apply(withCustomers(customer("acme"), untold, customer("initech")))
		w.live(2*webhook.Day, 6*time.Hour, nil)
		assert.Empty(w, w.takeLetters())
		w.sendTo("acme")
		w.sendTo("globex")
		w.sendTo("initech")
		w.live(webhook.Day, time.Hour, answers{"acme.crm": 410, "globex.crm": 500})
		digests := slices.DeleteFunc(w.takeLetters(), func(l incident.Letter) bool { return l.Digest == nil })
		require.Len(w, digests, 1)
		digest := digests[0].Digest
		assert.Equal(w, "#alerts-webhooks", digests[0].To)
		assert.Equal(w, []int{1, 1, 1, 2}, []int{digest.Failing, digest.Disabled, digest.Untold, len(digest.Named)})
	},

	"a tenant's token chooses neither profile nor team, and sheds neither": func(w *world) {
		w.apply(withCustomers())
		for _, choose := range []func(*webhook.Endpoint){ofTeam("payments"), func(e *webhook.Endpoint) { e.Profile = policy.DefaultProfile }} {
			spec := customer("acme")
			choose(&spec)
			w.rejected(webhook.NotPermitted, errOf(w.engine().CreateEndpoint(w.Context(), acmesOperator, spec, engine.Edit{})))
		}
		assert.True(w, w.create(acmesOperator, customer("acme")).Rules.Escalation.DigestOnly)
		require.NoError(w, w.update(operator, "acme.crm", ofTeam("payments")))
		w.rejected(webhook.NotPermitted, w.update(acmesOperator, "acme.crm", ofTeam("")))
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), acmesOperator, "acme.crm"))
		assert.Equal(w, "payments", w.create(acmesOperator, customer("acme")).Team)
	},

	"a person can make a customer's incident ours": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		w.sendAs("acme", 5, "acme.crm", webhook.Low)
		w.live(0, 0, answers{"acme.crm": 500})
		w.rejected(webhook.NotNow, w.act(1, notify.Snooze))
		require.NoError(w, w.act(1, notify.Escalate))
		assert.Equal(w, []string{"page oncall"}, w.pages("acme.crm"))
	},
}

// healthyCustomers gives n tenants an endpoint each, which has had a success.
func (w *world) healthyCustomers(n int, change ...func(*policy.Document)) (tenants []string) {
	var endpoints []webhook.Endpoint
	for i := range n {
		tenants = append(tenants, fmt.Sprintf("t%02d", i))
		endpoints = append(endpoints, customer(tenants[i]))
	}
	d := withCustomers(endpoints...)
	for _, change := range change {
		change(&d)
	}
	w.apply(d)
	w.traffic(time.Minute, tenants, nil)
	return tenants
}

// traffic sends each tenant an event a minute, while some of them fail.
func (w *world) traffic(length time.Duration, tenants, failing []string) (pages []string) {
	receivers := answers{}
	for _, tenant := range failing {
		receivers[tenant+".crm"] = 503
	}
	for range length / time.Minute {
		for _, tenant := range tenants {
			w.sendTo(tenant)
		}
		w.live(time.Minute, 20*time.Second, receivers)
		for _, storm := range w.storms() {
			pages = append(pages, w.pages(storm.Endpoint)...)
		}
	}
	return pages
}

func (w *world) storms() []*incident.Incident {
	return slices.DeleteFunc(w.incidents(), func(i *incident.Incident) bool { return !i.IsStorm() })
}

var outbreakCases = cases{
	"most customers failing at once page on-call once, on time, and get no mail": func(w *world) {
		tenants := w.healthyCustomers(10)
		assert.Empty(w, w.traffic(4*time.Minute, tenants, tenants[:8]))
		assert.Equal(w, []string{"page oncall"}, w.traffic(time.Minute, tenants, tenants[:8]))
		assert.Equal(w, []string{"page lead"}, w.traffic(12*time.Minute, tenants, tenants[:8]))
		require.Len(w, w.storms(), 1)
		assert.Empty(w, w.mail(), "it is not their fault")
		assert.Len(w, must(w.engine().Facts(w.Context(), w.storms()[0].ID)).Clusters, 8)

		assert.ElementsMatch(w, []string{"resolve page oncall", "resolve page lead"}, w.traffic(5*time.Minute, tenants, nil))
		assert.Zero(w, w.rows("deliveries WHERE status <> 'delivered'"))
	},

	"one that is left to its contacts, and then recovers, has them told of what failed in the storm": func(w *world) {
		tenants := w.healthyCustomers(6, func(d *policy.Document) { *d = withOneTry(*d) })
		w.traffic(2*time.Minute, tenants, tenants)
		w.live(20*time.Minute, time.Minute, nil)
		require.Empty(w, w.mail())
		must(w.engine().Act(w.Context(), notify.Action{Incident: w.storms()[0].ID, Verb: notify.Resolve, NotOurs: true, Via: notify.ViaAPI}))
		w.traffic(time.Minute, tenants, nil)
		w.live(20*time.Minute, time.Minute, nil)
		assert.Equal(w, slices.Repeat([]webhook.News{webhook.Undelivered}, 6), w.mail())
	},

	"a few customers, or one with many endpoints, make no storm": func(w *world) {
		tenants := w.healthyCustomers(20, func(d *policy.Document) {
			for n := range 15 {
				spec := customer("zed")
				spec.Name = fmt.Sprintf("zed.e%02d", n)
				d.Endpoints = append(d.Endpoints, spec)
			}
		})
		toZed, down := webhook.Event{Name: "x", Payload: []byte("{}"), Tenant: "zed", Priority: webhook.Low}, answers{}
		must(w.accept(toZed))
		w.live(0, 0, nil)
		for n := range 15 {
			down[fmt.Sprintf("zed.e%02d", n)] = 500
		}
		must(w.accept(toZed))
		for _, tenant := range tenants[:4] {
			down[tenant+".crm"] = 500
			w.sendTo(tenant)
		}
		w.live(3*time.Minute, 20*time.Second, down)
		assert.Empty(w, w.storms())
	},

	"those long failing neither count nor hide anyone": func(w *world) {
		tenants := w.healthyCustomers(30, func(d *policy.Document) { d.Escalation.StormThreshold = 25 })
		w.traffic(7*time.Minute, tenants[:20], tenants[:20])
		w.apply(withCustomers(func() (all []webhook.Endpoint) {
			for _, tenant := range tenants {
				all = append(all, customer(tenant))
			}
			return all
		}()...))
		w.traffic(2*time.Minute, tenants[20:], tenants[:21])
		require.Empty(w, w.storms())
		assert.Equal(w, []string{"page oncall"}, w.traffic(6*time.Minute, tenants[20:], tenants[:27]))
		assert.Equal(w, 7, w.storms()[0].Members)
	},

	"the healthy still count when their last batch is older than the failures": func(w *world) {
		tenants := w.healthyCustomers(30)
		w.traffic(6*time.Minute, tenants[:5], tenants[:5])
		assert.Empty(w, w.storms())
	},

	"endpoints that never worked cannot page us": func(w *world) {
		tenants := strings.Fields("a b c d e f")
		w.apply(withCustomers())
		for _, tenant := range tenants {
			w.create(operator, customer(tenant))
		}
		w.traffic(3*time.Minute, tenants, tenants)
		assert.Empty(w, w.storms())
	},

	"to say that it is not ours leaves our own members paging": func(w *world) {
		tenants := w.healthyCustomers(6, func(d *policy.Document) { d.Endpoints = append(d.Endpoints, endpoint("ledger", ofTeam("payments"))) })
		w.traffic(2*time.Minute, tenants, tenants)
		w.attempt(w.sendAs("", 1, "ledger", webhook.Low)[0], 503)
		storm := w.storms()[0]
		require.Equal(w, 7, storm.Members)
		outcome := must(w.engine().Act(w.Context(), notify.Action{Incident: storm.ID, Verb: notify.Resolve, NotOurs: true, Via: notify.ViaAPI}))
		assert.Contains(w, outcome, "stays open for 1 endpoint of our own")
		assert.Equal(w, []string{"page oncall@payments"}, w.traffic(7*time.Minute, tenants, tenants))
	},

	"a person can say that it is not ours": func(w *world) {
		tenants := w.healthyCustomers(6)
		w.traffic(6*time.Minute, tenants, tenants)
		storm := w.storms()[0]
		require.ErrorContains(w, w.act(storm.ID, notify.Resolve), "--not-ours")
		must(w.engine().Act(w.Context(), notify.Action{Incident: storm.ID, Verb: notify.Resolve, NotOurs: true, Via: notify.ViaAPI}))
		assert.Equal(w, []string{"resolve page oncall"}, w.traffic(17*time.Minute, tenants, tenants))
		assert.Len(w, w.storms(), 1)
		assert.Len(w, w.mail(), 6)
	},
}
