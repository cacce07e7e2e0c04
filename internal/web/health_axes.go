package web

import (
	"math"
	"strconv"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// share is a place or a length in percent of the plot, from its top left. With
// no fixed units a chart fills any width, and its text keeps its size.
type share float64

func (s share) number() string {
	return strconv.FormatFloat(math.Round(float64(s)*100)/100, 'f', -1, 64)
}
func (s share) String() string { return s.number() + "%" }

type tick struct {
	At    share
	Label string
}

const (
	maxSteps     = 90
	maxTimeTicks = 5
)

// roundSpans are the lengths that a step, or the gap between two ticks, may have.
var roundSpans = []time.Duration{
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	webhook.Day, 2 * webhook.Day, 4 * webhook.Day, 7 * webhook.Day, 14 * webhook.Day, 30 * webhook.Day, 90 * webhook.Day,
}

// roundSpan is the shortest that cuts a length into no more than so many parts.
func roundSpan(length time.Duration, parts time.Duration) time.Duration {
	for _, candidate := range roundSpans {
		if length <= candidate*parts {
			return candidate
		}
	}
	return roundSpans[len(roundSpans)-1]
}

// floor counts from 1970 as the store does, where time.Truncate counts from the year 1.
func floor(at time.Time, step time.Duration) time.Time {
	return time.UnixMicro(at.UnixMicro() - at.UnixMicro()%step.Microseconds()).UTC()
}

// timeAxis covers a range in whole steps.
type timeAxis struct {
	start time.Time
	step  time.Duration
	steps int
	// zone is that of its labels.
	zone *time.Location
}

func newTimeAxis(from, to time.Time, zone *time.Location) timeAxis {
	step := roundSpan(to.Sub(from), maxSteps)
	start := floor(from, step)
	return timeAxis{start, step, int((to.Sub(start) + step - 1) / step), zone}
}

func (a timeAxis) length() time.Duration { return a.step * time.Duration(a.steps) }
func (a timeAxis) width() share          { return 100 / share(a.steps) }

// x is where a time falls, or the nearer edge.
func (a timeAxis) x(at time.Time) share {
	return min(max(100*share(at.Sub(a.start))/share(a.length()), 0), 100)
}

func (a timeAxis) when(step int) string {
	return a.start.Add(time.Duration(step) * a.step).In(a.zone).Format("Jan 2 2006 15:04")
}

func (a timeAxis) ticks() (ticks []tick) {
	gap := roundSpan(a.length(), maxTimeTicks)
	_, offset := a.start.In(a.zone).Zone()
	ahead := time.Duration(offset) * time.Second
	for at := floor(a.start.Add(ahead+gap-1), gap).Add(-ahead); at.Before(a.start.Add(a.length())); at = at.Add(gap) {
		label := at.In(a.zone).Format("15:04")
		if day := at.Add(ahead); gap >= 30*webhook.Day {
			label = day.Format("Jan 2 '06")
		} else if gap >= webhook.Day || label == "00:00" {
			label = day.Format("Jan 2")
		}
		ticks = append(ticks, tick{a.x(at), label})
	}
	return ticks
}

// band shades the time of an incident.
type band struct{ X, Width share }

func (a timeAxis) bands(periods []*v1.IncidentPeriod, now time.Time) (bands []band) {
	const thinnest = 0.4
	for _, period := range periods {
		end := now
		if period.GetResolvedAt() != nil {
			end = period.GetResolvedAt().AsTime()
		}
		left := min(a.x(period.GetOpenedAt().AsTime()), 100-thinnest)
		bands = append(bands, band{left, max(a.x(end)-left, thinnest)})
	}
	return bands
}

// valueAxis places values, and labels some of them.
type valueAxis struct {
	y     func(value float64) share
	ticks []tick
}

func newValueAxis(marks []float64, scale func(float64) float64, label func(float64) string) valueAxis {
	low, high := marks[0], marks[len(marks)-1]
	axis := valueAxis{y: func(value float64) share {
		return share(100 * (scale(high) - scale(max(value, low))) / (scale(high) - scale(low)))
	}}
	for _, mark := range marks {
		axis.ticks = append(axis.ticks, tick{axis.y(mark), label(mark)})
	}
	return axis
}

func linear(value float64) float64 { return value }

// countAxis runs from zero to a round number at or above the highest count.
func countAxis(highest int64) valueAxis {
	gap := int64(1)
	for i := 0; gap*4 < highest; i++ {
		gap = gap * [...]int64{20, 25, 20}[i%3] / 10 // 1, 2, 5, 10, 20, …
	}
	marks := []float64{0}
	for mark := gap; mark < max(highest, 1)+gap; mark += gap {
		marks = append(marks, float64(mark))
	}
	return newValueAxis(marks, linear, func(value float64) string {
		switch {
		case value >= 1e6:
			return strconv.FormatFloat(value/1e6, 'f', -1, 64) + "M"
		case value >= 1e3:
			return strconv.FormatFloat(value/1e3, 'f', -1, 64) + "k"
		default:
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
	})
}

// percentAxis ends at 100, and begins as high as it can, so that a small dip shows.
func percentAxis(lowest float64) valueAxis {
	marks := []float64{0, 25, 50, 75, 100}
	switch {
	case lowest >= 96:
		marks = []float64{96, 97, 98, 99, 100}
	case lowest >= 80:
		marks = []float64{80, 85, 90, 95, 100}
	}
	return newValueAxis(marks, linear, func(value float64) string { return share(value).String() })
}

// latencyAxis is logarithmic, since a healthy delivery takes milliseconds and a held one hours.
func latencyAxis(lowest, highest time.Duration) valueAxis {
	round := []time.Duration{
		time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second, 10 * time.Second,
		time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, 3 * webhook.Day, 30 * webhook.Day, maxRange,
	}
	first, last := 0, len(round)-1
	for first+1 < last && round[first+1] <= lowest {
		first++
	}
	for last-1 > first && round[last-1] >= highest {
		last--
	}
	var marks []float64
	for _, mark := range round[first : last+1] {
		marks = append(marks, float64(mark))
	}
	return newValueAxis(marks, math.Log, func(value float64) string { return formatSpan(time.Duration(value)) })
}
