package web

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/pagetest"
)

func TestChartsShowWhatHappenedWhen(t *testing.T) {
	s := newHealthSite(t, "billing")
	s.send("billing", webhook.Low, answered)
	s.wait(time.Minute)
	s.send("billing", webhook.Low, webhook.Result{Kind: webhook.Success, Duration: time.Second})
	s.send("billing", webhook.Low, down)
	s.wait(2 * time.Minute)
	s.send("billing", webhook.Low, answered)

	charts := s.open("from=2026-03-04T02:00:00Z&to=2026-03-04T02:04:00Z").All("figure")
	require.Len(t, charts, 3)
	outcomes, attainment, latency := charts[0], charts[1], charts[2]

	assert.Equal(t, []string{"02:00", "02:01", "02:02", "02:03"}, outcomes.Texts(".x text"))
	assert.Equal(t, []string{"0", "1", "2"}, outcomes.Texts(".y text"))
	assert.Equal(t, []string{"delivered 3", "canceled 0", "failed 1", "incident"}, outcomes.Texts(".legend li"))
	assert.Equal(t, "Mar 4 2026 02:01: delivered 1, failed 1", outcomes.Texts(".tips title")[1])
	failed := outcomes.All(".failed rect")[0]
	assert.Equal(t, []string{"28%", "0%", "50%"}, []string{failed.Attr("x"), failed.Attr("y"), failed.Attr("height")},
		"on top of the second step")

	assert.Equal(t, "M12.5 0L37.5 50", attainment.All(".low path")[0].Attr("d"), "broken where nothing was decided")
	assert.Equal(t, "M87.5 0h0", attainment.All(".low .dots")[0].Attr("d"))
	assert.Equal(t, []string{"10ms", "100ms", "1s"}, latency.Texts(".y text"))
	assert.Equal(t, []string{"mean 346ms", "slowest 1s", "incident"}, latency.Texts(".legend li"))
}

func TestEveryPresetDraws(t *testing.T) {
	s := newHealthSite(t, "billing")
	s.send("billing", webhook.Low, answered)
	presets := s.open("").All(".presets a") // the last leads to a form
	extremes := pagetest.Parse(t, `<a href="?from=now-366d"></a><a href="?from=now-1s"></a>`).All("a")
	for _, query := range append(presets[:len(presets)-1], extremes...) {
		assert.Len(t, s.open(query.Attr("href")).All(".delivered rect"), 1, query.Attr("href"))
	}
}

func TestAxesHoldAnyValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(limit float64) int64 { return int64(math.Pow(limit, random.Float64())) }
	for range 2000 {
		from := start.Add(-time.Duration(upTo(float64(maxRange))))
		to := from.Add(time.Duration(upTo(float64(maxRange))))
		times := newTimeAxis(from, to, time.FixedZone("", 900*(random.IntN(96)-48)))
		require.GreaterOrEqual(t, times.stepOf(floor(from.Truncate(time.Minute), times.step)), 0)
		require.Less(t, times.stepOf(floor(to.Add(-1), times.step)), times.steps)
		require.LessOrEqual(t, times.steps, maxSteps+1)
		require.NotEmpty(t, times.ticks())
		require.LessOrEqual(t, len(times.ticks()), maxTimeTicks+1)

		highest := upTo(1e10)
		counts := countAxis(highest)
		require.InDelta(t, 25, float64(counts.y(float64(highest))), 25, "the tallest bar fills half the height or more")
		require.LessOrEqual(t, len(counts.ticks), 5)

		fast, slow := time.Duration(upTo(float64(maxRange))), time.Duration(upTo(float64(maxRange)))
		latencies := latencyAxis(min(fast, slow), max(fast, slow))
		for _, y := range []share{latencies.y(float64(fast)), latencies.y(float64(slow)), latencies.y(0)} {
			require.InDelta(t, 50, float64(y), 50.001)
		}
	}
}

func TestFormats(t *testing.T) {
	for want, got := range map[string]string{
		"100%": percent(7, 7), "99.99%": percent(999_999, 1_000_000), "0%": percent(0, 3), "29%": percent(29, 100),
		"0s": formatSpan(0), "<1ms": formatSpan(time.Microsecond), "999ms": formatSpan(time.Second - 1), "59.9s": formatSpan(time.Minute - 1),
		"5m": formatSpan(5 * time.Minute), "1h 1m": formatSpan(3661 * time.Second),
		"24h": formatSpan(webhook.Day), "3d 2h": formatSpan(74 * time.Hour),
		"1,234,567": formatNumber(1234567), "Étage.": webhook.Sentence("étage"), "": webhook.Sentence(""),
	} {
		assert.Equal(t, want, got)
	}
}
