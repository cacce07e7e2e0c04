package engine_test

import (
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

var figureCases = cases{
	"a resend counts once, by its latest end, and only a first arrival is timed": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 200)
		w.settle(2, "a", 400)
		all := engine.Period{Since: epoch.Add(-time.Hour), Until: epoch.Add(webhook.Day)}
		counts := func(t engine.Tally) []int64 { return []int64{t.Delivered, t.Failed, t.Timed} }
		for _, step := range []struct {
			answer int
			want   []int64
		}{{400, []int64{1, 2, 1}}, {200, []int64{3, 0, 3}}} {
			w.pass(time.Hour)
			w.answerAll(w.batch(w.redeliver(webhook.Filter{Status: webhook.Failed}), 100).Runs, step.answer)
			assert.Equal(w, step.want, counts(must(w.engine().Report(w.Context(), all))[0].Tally))
			assert.Equal(w, step.want, counts(must(w.engine().ReportByType(w.Context(), all))[0].Tally))
		}
		before := must(w.engine().Report(w.Context(), all))[0].Tally
		w.pass(time.Hour)
		w.answerAll(w.batch(w.redeliver(webhook.Filter{Status: webhook.Delivered}), 100).Runs, 200)
		assert.Equal(w, before, must(w.engine().Report(w.Context(), all))[0].Tally)
	},
}
