package web

import (
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hookgov/hookgov/internal/webhook"
)

// tone is a class of the style sheet. Words always say the same as the color.
type tone string

const (
	good    tone = "good"
	warning tone = "warn"
	bad     tone = "bad"
	neutral tone = "neutral"
)

// inputTime is the form of an <input type=datetime-local>.
const inputTime = "2006-01-02T15:04"

var formats = template.FuncMap{
	"style":    func() template.CSS { return template.CSS(style) },
	"script":   func() template.JS { return template.JS(script) },
	"text":     webhook.Printable,
	"lines":    printableLines,
	"sentence": webhook.Sentence,
	"span":     formatSpan,
	"between":  between,
	"number":   formatNumber[int],
	"number32": formatNumber[int32],
	"number64": formatNumber[int64],
}

var stamped = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC`)

// formatsFor has those that depend on a frame's zone and root.
func formatsFor(f frame) template.FuncMap {
	const withZone = time.DateTime + " MST"
	stamp := func(at time.Time) string { return at.In(f.Zone).Format(withZone) }
	return template.FuncMap{
		"to":    f.To,
		"local": func(at time.Time) time.Time { return at.In(f.Zone) },
		"stamp": stamp,
		// told is text for our own sentences, in which incident.Stamp has written times.
		"told": func(text string) string {
			return stamped.ReplaceAllStringFunc(webhook.Printable(text), func(written string) string {
				if at, err := time.Parse(withZone, written); err == nil {
					return stamp(at)
				}
				return written
			})
		},
	}
}

// printableLines keeps a response's line breaks, and writes out all other control characters.
func printableLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = webhook.Printable(line)
	}
	return strings.Join(lines, "\n")
}

var english = message.NewPrinter(language.English)

// formatNumber groups its digits.
func formatNumber[N int | int32 | int64](n N) string { return english.Sprintf("%d", n) }

// formatCount is webhook.Count, with formatNumber's digits.
func formatCount[N int | int32](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return formatNumber(n) + " " + many
}

// between is the time from one to another in whole seconds, and never below zero.
func between(from, to time.Time) string {
	return formatSpan(max(0, to.Sub(from)).Truncate(time.Second))
}

// formatSpan writes a length of time in its two largest units.
func formatSpan(d time.Duration) string {
	pair := func(large, small time.Duration, largeUnit, smallUnit string) string {
		if rest := d % large / small; rest > 0 {
			return fmt.Sprintf("%d%s %d%s", d/large, largeUnit, rest, smallUnit)
		}
		return fmt.Sprintf("%d%s", d/large, largeUnit)
	}
	switch {
	case d >= 2*webhook.Day:
		return pair(webhook.Day, time.Hour, "d", "h")
	case d >= time.Hour:
		return pair(time.Hour, time.Minute, "h", "m")
	case d >= time.Minute:
		return pair(time.Minute, time.Second, "m", "s")
	case d >= time.Second:
		return d.Truncate(100 * time.Millisecond).String()
	case d > 0 && d < time.Millisecond:
		return "<1ms"
	default:
		return d.Truncate(time.Millisecond).String()
	}
}
