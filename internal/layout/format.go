package layout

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

// Tone is a class of the style sheet. Words always say the same as the color.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Warning Tone = "warn"
	Bad     Tone = "bad"
	Neutral Tone = "neutral"
)

// InputTime is the form of an <input type=datetime-local>.
const InputTime = "2006-01-02T15:04"

var formats = template.FuncMap{
	"style":    func() template.CSS { return template.CSS(style) },
	"script":   func() template.JS { return template.JS(script) },
	"text":     webhook.Printable,
	"lines":    printableLines,
	"sentence": webhook.Sentence,
	"span":     Span,
	"between":  func(from, to time.Time) string { return Span(max(0, to.Sub(from)).Truncate(time.Second)) },
	"number":   Number[int],
	"number32": Number[int32],
	"number64": Number[int64],
}

var stamped = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC`)

// formatsFor has those that depend on a frame's zone and root.
func formatsFor(frame Frame) template.FuncMap {
	const withZone = time.DateTime + " MST"
	stamp := func(at time.Time) string { return at.In(frame.Zone).Format(withZone) }
	return template.FuncMap{
		"to":    frame.To,
		"local": func(at time.Time) time.Time { return at.In(frame.Zone) },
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

// printableLines keeps a response's line breaks, and spells out all other control characters.
func printableLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = webhook.Printable(line)
	}
	return strings.Join(lines, "\n")
}

var english = message.NewPrinter(language.English)

// Number groups its digits.
func Number[N int | int32 | int64](n N) string { return english.Sprintf("%d", n) }

// Count is webhook.Count, with Number's digits.
func Count[N int | int32](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Span writes a length of time in its two largest units.
func Span(d time.Duration) string {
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
