package healthpage

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/layout"
	"github.com/hookgov/hookgov/internal/webhook"
)

// chart is a plot, ready for its template. One with no series shows Empty.
type chart struct {
	Title, Unit, Empty string
	X, Y               []tick
	Bands              []band
	Series             []series
	// Tips are full-height columns, each with one step's figures.
	Tips     []tip
	TipWidth share
}

// series is drawn as bars or as a line. Its name is also its color's class.
type series struct {
	Name string
	// Total is its figure for the whole range, for the legend.
	Total string
	Bars  []bar
	Path  string
}

type bar struct{ X, Y, Width, Height share }

type tip struct {
	X    share
	Text string
}

// plot is a chart being drawn.
type plot struct {
	chart
	time timeAxis
	// figures has what each step's tip will say.
	figures [][]string
}

func newPlot(axis timeAxis, title, unit, empty string) *plot {
	return &plot{chart{Title: title, Unit: unit, Empty: empty, X: axis.ticks(), TipWidth: axis.width()}, axis, make([][]string, axis.steps)}
}

// sample is a line's value at one step, and its wording.
type sample struct {
	step  int
	value float64
	text  string
}

// line breaks where a step has no sample, and so claims nothing about that time.
func (p *plot) line(name, total string, samples []sample, values valueAxis) {
	if len(samples) == 0 {
		return
	}
	var path strings.Builder
	for i, s := range samples {
		point := ((share(s.step) + 0.5) * p.time.width()).number() + " " + values.y(s.value).number()
		if i > 0 && samples[i-1].step == s.step-1 {
			path.WriteString("L" + point)
		} else {
			path.WriteString("M" + point + "h0") // the round cap makes a lone sample a dot
		}
		p.figures[s.step] = append(p.figures[s.step], name+" "+s.text)
	}
	p.Y, p.Series = values.ticks, append(p.Series, series{Name: name, Total: total, Path: path.String()})
}

func (p *plot) finish(bands []band) chart {
	for step, figures := range p.figures {
		if len(figures) > 0 {
			p.Tips = append(p.Tips, tip{share(step) * p.time.width(), p.time.when(step) + ": " + strings.Join(figures, ", ")})
		}
	}
	p.Bands = bands
	return p.chart
}

func drawCharts(axis timeAxis, points []engine.Point, bands []band) []chart {
	steps := make([]engine.Tally, axis.steps)
	var total engine.Tally
	for _, point := range points {
		add(&steps[axis.stepOf(point.At)], point.Tally)
		add(&total, point.Tally)
	}
	return []chart{
		plotOutcomes(axis, steps, total).finish(bands),
		plotAttainment(axis, points).finish(bands),
		plotLatency(axis, steps, total).finish(bands),
	}
}

func (a timeAxis) stepOf(at time.Time) int { return int(at.Sub(a.start) / a.step) }

func plotOutcomes(axis timeAxis, steps []engine.Tally, total engine.Tally) *plot {
	p := newPlot(axis, "Outcomes", "deliveries and redeliveries ended per "+layout.Span(axis.step), "No delivery ended in this range.")
	var highest int64
	for _, tally := range steps {
		highest = max(highest, tally.Delivered+tally.Failed+tally.Canceled)
	}
	if highest == 0 {
		return p
	}
	values, stacked := countAxis(highest), make([]int64, len(steps))
	for _, outcome := range []struct {
		name  string
		count func(engine.Tally) int64
	}{
		{"delivered", func(t engine.Tally) int64 { return t.Delivered }},
		{"canceled", func(t engine.Tally) int64 { return t.Canceled }},
		{"failed", func(t engine.Tally) int64 { return t.Failed }},
	} {
		drawn := series{Name: outcome.name, Total: layout.Number(outcome.count(total))}
		for step, tally := range steps {
			if n := outcome.count(tally); n > 0 {
				const thinnest = 1.5 // so that one failure shows among thousands of successes
				bottom := values.y(float64(stacked[step]))
				stacked[step] += n
				height := max(bottom-values.y(float64(stacked[step])), thinnest)
				drawn.Bars = append(drawn.Bars, bar{(share(step) + 0.12) * axis.width(), bottom - height, 0.76 * axis.width(), height})
				p.figures[step] = append(p.figures[step], outcome.name+" "+layout.Number(n))
			}
		}
		p.Series = append(p.Series, drawn)
	}
	p.Y = values.ticks
	return p
}

func plotAttainment(axis timeAxis, points []engine.Point) *plot {
	p := newPlot(axis, "SLA attainment", "delivered within the deadline", "No SLA was met or breached in this range.")
	samples, lowest := map[webhook.Priority][]sample{}, 100.0
	for _, point := range points {
		if attained, decided := point.Attainment(); decided {
			text := fmt.Sprintf("%s of %s", layout.Number(point.Met), layout.Number(point.Met+point.Breached))
			samples[point.Priority] = append(samples[point.Priority], sample{axis.stepOf(point.At), 100 * attained, text})
			lowest = min(lowest, 100*attained)
		}
	}
	for _, priority := range webhook.Priorities {
		p.line(priority.String(), "", samples[priority], percentAxis(lowest))
	}
	return p
}

func plotLatency(axis timeAxis, steps []engine.Tally, total engine.Tally) *plot {
	p := newPlot(axis, "Latency", "acceptance to 2xx, log scale", "Nothing was delivered in this range.")
	if total.Delivered == 0 {
		return p
	}
	mean := func(t engine.Tally) time.Duration {
		return time.Duration(t.LatencySumMillis/t.Delivered) * time.Millisecond
	}
	slowest := func(t engine.Tally) time.Duration { return time.Duration(t.LatencyMaxMillis) * time.Millisecond }
	var means, slowests []sample
	lowest := time.Duration(math.MaxInt64)
	for step, tally := range steps {
		if tally.Delivered > 0 {
			means = append(means, sample{step, float64(mean(tally)), layout.Span(mean(tally))})
			slowests = append(slowests, sample{step, float64(slowest(tally)), layout.Span(slowest(tally))})
			lowest = min(lowest, mean(tally))
		}
	}
	values := latencyAxis(lowest, slowest(total))
	p.line("mean", layout.Span(mean(total)), means, values)
	p.line("slowest", layout.Span(slowest(total)), slowests, values)
	return p
}
