package engine_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// outwaitRetention passes the warning, and then the end of the log's retention.
func (w *world) outwaitRetention() {
	for _, wait := range []time.Duration{24 * webhook.Day, 6 * webhook.Day} {
		w.pass(wait)
		w.sweep()
	}
}

func (w *world) statuses(runs ...webhook.Run) (statuses []webhook.Status) {
	for _, run := range runs {
		statuses = append(statuses, w.delivery(run).Status)
	}
	return statuses
}

// alerts takes every letter that is due, and returns the titles of those for a channel.
func (w *world) alerts() (titles []string) {
	for _, letter := range w.takeLetters() {
		if letter.Alert != nil {
			titles = append(titles, letter.Alert.Title)
		}
	}
	return titles
}

// holdCases are about what waits for long, and who hears of it if it fails.
var holdCases = cases{
	"no wait but one for failures counts toward max_hold": func(w *world) {
		slow := func(e *webhook.Endpoint) { e.RateLimit = 0.0001 } // nine requests a day
		w.deploy(endpoint("paused"), endpoint("forced"), endpoint("window"), endpoint("slow", slow), endpoint("paused.down"))
		w.send(45, "slow", webhook.Low)
		w.settle(5, "paused.down", 503)
		must(w.engine().Pause(w.Context(), operator, "paused", ""))
		must(w.engine().Pause(w.Context(), operator, "paused.down", ""))
		must(w.engine().ForceOpen(w.Context(), operator, "forced"))
		w.maintain("window", 0, 5*webhook.Day)
		var runs []webhook.Run
		for _, name := range []string{"paused", "forced", "window", "slow", "paused.down"} {
			runs = append(runs, w.send(1, name, webhook.Low)...)
		}
		w.live(4*webhook.Day, time.Hour, nil)
		require.Equal(w, slices.Repeat([]webhook.Status{webhook.Pending}, 5), w.statuses(runs...))

		must(w.engine().Resume(w.Context(), operator, "paused"))
		must(w.engine().Resume(w.Context(), operator, "paused.down"))
		must(w.engine().Release(w.Context(), operator, "forced"))
		w.live(3*webhook.Day, time.Hour, nil)
		assert.Equal(w, slices.Repeat([]webhook.Status{webhook.Delivered}, 5), w.statuses(runs...))
	},
	"our own downtime expires nothing before a probe has had its turn": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(5, "a", 503)
		run := w.send(1, "a", webhook.Low)[0]
		w.pass(100 * time.Hour)
		w.live(time.Minute, time.Minute, nil)
		assert.Equal(w, webhook.Delivered, w.delivery(run).Status)
	},
	"a customer is warned before its pause outlasts the retention, and told after, and wakes no one": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		must(w.engine().Pause(w.Context(), acme, "acme.crm", ""))
		run := w.sendTo("acme")
		w.live(23*webhook.Day, webhook.Day, nil)
		require.Empty(w, w.mail())

		w.live(webhook.Day, webhook.Day, nil)
		letters := slices.DeleteFunc(w.takeLetters(), func(l incident.Letter) bool { return l.Digest != nil })
		require.Len(w, letters, 1, "the pause is its own, so the team gets no alert")
		require.Equal(w, webhook.ExpiringSoon, letters[0].News)
		assert.WithinDuration(w, epoch.Add(30*webhook.Day), letters[0].FailsAt, time.Second)

		w.live(5*webhook.Day, webhook.Day, nil)
		require.Equal(w, webhook.Pending, w.delivery(run).Status)
		w.live(2*webhook.Day, webhook.Day, nil)
		assert.Equal(w, webhook.Failed, w.delivery(run).Status)
		assert.Equal(w, []webhook.News{webhook.Undelivered}, w.mail())
		assert.Empty(w, w.pages("acme.crm"))

		must(w.engine().Prune(w.Context(), func() {}))
		must(w.engine().Resume(w.Context(), acme, "acme.crm"))
		w.answerAll(w.batch(w.redeliver(webhook.Filter{}), 1).Runs, 200)
		assert.Equal(w, webhook.Delivered, w.delivery(run).Status, "it can still be sent again")
	},
	"the team is warned of its own endpoint, and of its own pause at a customer's": func(w *world) {
		w.apply(withCustomers(customer("acme"), endpoint("ours")))
		for _, name := range []string{"acme.crm", "ours"} {
			must(w.engine().Pause(w.Context(), operator, name, ""))
		}
		w.sendTo("acme")
		w.send(1, "ours", webhook.Low)
		w.live(25*webhook.Day, webhook.Day, nil)
		assert.Len(w, w.alerts(), 2)
	},
	"a filter that cannot judge leaves a failure that its owner is told of, and can send again, and that pages no one": func(w *world) {
		theirs := customer("acme")
		theirs.Filter = `payload.amount > 1`
		w.apply(withCustomers(theirs, endpoint("ours", filtered(`payload.amount > 1`))))
		urgent := about("e", `{}`)
		urgent.Priority = webhook.Critical
		forAcme := urgent
		forAcme.Tenant = "acme"
		runs := w.sendEach(urgent, forAcme)
		require.Equal(w, []webhook.Status{webhook.Failed, webhook.Failed}, w.statuses(runs...))

		w.live(time.Second, time.Second, nil)
		assert.Equal(w, []webhook.News{webhook.Undelivered}, w.mail())
		require.Len(w, w.incidents(), 1)
		assert.Contains(w, w.incident(1).Cause, "filter failed")
		assert.NotEmpty(w, w.escalate("ours"), "the team's channel is told")
		w.live(time.Hour, time.Minute, nil)
		assert.Empty(w, w.pages("ours"))
		assert.Zero(w, w.rows("postmortems"))

		w.answerAll(w.batch(w.redeliver(webhook.Filter{}), 2).Runs, 200)
		assert.Equal(w, []webhook.Status{webhook.Delivered, webhook.Delivered}, w.statuses(runs...))
	},
}
