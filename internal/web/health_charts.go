package web

import (
	"fmt"
	"math"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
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
	// Path joins the samples that have a neighbour, and Dots has the rest.
	Path, Dots string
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
	var path, dots strings.Builder
	for i, s := range samples {
		point := ((share(s.step) + 0.5) * p.time.width()).number() + " " + values.y(s.value).number()
		switch {
		case i > 0 && samples[i-1].step == s.step-1:
			path.WriteString("L" + point)
		case i+1 < len(samples) && samples[i+1].step == s.step+1:
			path.WriteString("M" + point)
		default:
			dots.WriteString("M" + point + "h0") // which the round cap makes a dot
		}
		p.figures[s.step] = append(p.figures[s.step], name+" "+s.text)
	}
	p.Y = values.ticks
	p.Series = append(p.Series, series{Name: name, Total: total, Path: path.String(), Dots: dots.String()})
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

func drawCharts(axis timeAxis, points []*v1.OutcomeStep, bands []band) []chart {
	steps := make([]tally, axis.steps)
	var total tally
	for _, point := range points {
		steps[axis.stepOf(point.GetStart().AsTime())].add(point)
		total.add(point)
	}
	return []chart{
		plotOutcomes(axis, steps, total).finish(bands),
		plotAttainment(axis, points).finish(bands),
		plotLatency(axis, steps, total).finish(bands),
	}
}

func (a timeAxis) stepOf(at time.Time) int { return int(at.Sub(a.start) / a.step) }

func plotOutcomes(axis timeAxis, steps []tally, total tally) *plot {
	p := newPlot(axis, "Outcomes", "deliveries ended per "+formatSpan(axis.step), "No delivery ended in this range.")
	var highest int64
	for _, t := range steps {
		highest = max(highest, t.Delivered+t.Failed+t.Canceled)
	}
	if highest == 0 {
		return p
	}
	values, stacked := countAxis(highest), make([]int64, len(steps))
	for _, outcome := range []struct {
		name  string
		count func(tally) int64
	}{
		{"delivered", func(t tally) int64 { return t.Delivered }},
		{"canceled", func(t tally) int64 { return t.Canceled }},
		{"failed", func(t tally) int64 { return t.Failed }},
	} {
		drawn := series{Name: outcome.name, Total: formatNumber(outcome.count(total))}
		for step, t := range steps {
			if n := outcome.count(t); n > 0 {
				const thinnest = 1.5 // so that one failure shows among thousands of successes
				bottom := values.y(float64(stacked[step]))
				stacked[step] += n
				height := max(bottom-values.y(float64(stacked[step])), thinnest)
				drawn.Bars = append(drawn.Bars, bar{(share(step) + 0.12) * axis.width(), bottom - height, 0.76 * axis.width(), height})
				p.figures[step] = append(p.figures[step], outcome.name+" "+formatNumber(n))
			}
		}
		p.Series = append(p.Series, drawn)
	}
	p.Y = values.ticks
	return p
}

func plotAttainment(axis timeAxis, points []*v1.OutcomeStep) *plot {
	p := newPlot(axis, "SLA attainment", "delivered within the deadline", "No SLA was met or breached in this range.")
	samples := map[string][]sample{}
	lowest := 100.0
	for _, point := range points {
		decided := webhook.Judged(point.GetMet(), point.GetBreached(), point.GetFailed())
		if decided == 0 {
			continue
		}
		attained := 100 * float64(point.GetMet()) / float64(decided)
		text := fmt.Sprintf("%s of %s", formatNumber(point.GetMet()), formatNumber(decided))
		priority := priorityName(point.GetPriority())
		samples[priority] = append(samples[priority], sample{axis.stepOf(point.GetStart().AsTime()), attained, text})
		lowest = min(lowest, attained)
	}
	for _, priority := range webhook.Priorities {
		p.line(priority.String(), "", samples[priority.String()], percentAxis(lowest))
	}
	return p
}

func plotSuccess(axis timeAxis, steps []tally, total tally) *plot {
	p := newPlot(axis, "Success rate", "delivered, against failed", "No delivery ended in this range.")
	var samples []sample
	lowest := 100.0
	for step, t := range steps {
		if ended := t.Delivered + t.Failed; ended > 0 {
			rate := 100 * float64(t.Delivered) / float64(ended)
			samples = append(samples, sample{step, rate, percent(t.Delivered, ended)})
			lowest = min(lowest, rate)
		}
	}
	p.line("delivered", percent(total.Delivered, total.Delivered+total.Failed), samples, percentAxis(lowest))
	return p
}

func plotLatency(axis timeAxis, steps []tally, total tally) *plot {
	p := newPlot(axis, "Latency", "acceptance to 2xx, log scale", "Nothing was delivered in this range for the first time.")
	if total.Timed == 0 {
		return p
	}
	mean := func(t tally) time.Duration {
		return time.Duration(t.LatencySumMillis/t.Timed) * time.Millisecond
	}
	slowest := func(t tally) time.Duration { return time.Duration(t.LatencyMaxMillis) * time.Millisecond }
	var means, slowests []sample
	lowest := time.Duration(math.MaxInt64)
	for step, t := range steps {
		if t.Timed > 0 {
			means = append(means, sample{step, float64(mean(t)), formatSpan(mean(t))})
			slowests = append(slowests, sample{step, float64(slowest(t)), formatSpan(slowest(t))})
			lowest = min(lowest, mean(t))
		}
	}
	values := latencyAxis(lowest, slowest(total))
	p.line("mean", formatSpan(mean(total)), means, values)
	p.line("slowest", formatSpan(slowest(total)), slowests, values)
	return p
}
