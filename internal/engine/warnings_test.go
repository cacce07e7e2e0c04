package engine_test

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// succeed has a request end with a 200, and more.
func (w *world) succeed(run webhook.Run, more func(*webhook.Result)) {
	result := answer(200)
	more(&result)
	must(w.engine().Record(w.Context(), w.ticket(run), result))
}

func taking(length time.Duration) func(*webhook.Result) {
	return func(r *webhook.Result) { r.Duration = length }
}

func (w *world) warned(name string, kind incident.WarningKind) bool {
	return w.state(name).Warnings[kind].Stands(w.now())
}

var warningCases = cases{
	"answers that near the time-out are told once to the team, page no one, and end by themselves": func(w *world) {
		w.deploy(endpoint("a"))
		for _, run := range w.send(10, "a", webhook.Low) {
			w.succeed(run, taking(9500*time.Millisecond))
		}
		letters := w.takeLetters()
		require.Len(w, letters, 1)
		assert.Equal(w, "#alerts-webhooks", letters[0].To)
		assert.Contains(w, letters[0].Alert.Paragraphs[0], "take about 9.5s, and a request fails at 10s")
		assert.Empty(w, w.incidents())

		for _, run := range w.send(10, "a", webhook.Low) {
			w.succeed(run, taking(time.Second))
		}
		assert.False(w, w.warned("a", incident.AnswersSlow))
		assert.Empty(w, w.takeLetters())
	},

	"a certificate's end is mailed to the customer from 14 days before, until it is renewed": func(w *world) {
		w.apply(withCustomers(customer("acme")))
		ends := w.now().Add(15 * webhook.Day)
		deliver := func() { w.succeed(w.sendTo("acme"), func(r *webhook.Result) { r.CertificateExpires = ends }) }
		deliver()
		assert.Empty(w, w.mail())
		for range 3 {
			w.pass(25 * time.Hour)
			deliver()
		}
		assert.Equal(w, []webhook.News{webhook.Warning}, w.mail())

		ends = ends.Add(90 * webhook.Day)
		deliver()
		assert.False(w, w.warned("acme.crm", incident.CertificateEnding))
	},

	"a queue that will be late says when, and what to raise": func(w *world) {
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.RateLimit = 0.5 }))
		w.send(400, "a", webhook.High)
		w.live(time.Minute, time.Second, nil)
		letters := w.takeLetters()
		require.Len(w, letters, 1)
		assert.Regexp(w, `^A high delivery will miss its deadline in about [45] minutes: .* Raise its rate_limit from 0.5 to at least 1\.\d+\.$`,
			letters[0].Alert.Paragraphs[0])
		assert.Empty(w, w.incidents())
	},

	"a queue that will drain in time is not warned of": func(w *world) {
		w.deploy(endpoint("a", func(e *webhook.Endpoint) { e.RateLimit = 0.5 }))
		w.send(100, "a", webhook.High)
		w.live(4*time.Minute, time.Second, nil)
		assert.Empty(w, w.takeLetters())
	},
}
