package healthpage

import (
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hookgov/hookgov/internal/incident"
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

var formats = template.FuncMap{
	"text":       webhook.Printable,
	"lines":      printableLines,
	"sentence":   webhook.Sentence,
	"stamp":      incident.Stamp,
	"span":       span,
	"between":    func(from, to time.Time) string { return span(max(0, to.Sub(from)).Truncate(time.Second)) },
	"number":     number[int],
	"number64":   number[int64],
	"statusTone": statusTone,
	"resultTone": resultTone,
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

func number[N int | int64](n N) string { return english.Sprintf("%d", n) }

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

// span writes a length of time in its two largest units.
func span(d time.Duration) string {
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

// percent rounds down, so that one breach in a million never reads as 100%.
func percent(part, whole int64) string {
	return fmt.Sprintf("%g%%", math.Floor(float64(part)*10000/float64(whole))/100)
}

func statusTone(status webhook.Status) tone {
	return map[webhook.Status]tone{webhook.Delivered: good, webhook.Pending: warning, webhook.Failed: bad, webhook.Canceled: neutral}[status]
}

func resultTone(kind webhook.Kind) tone {
	switch kind {
	case webhook.Success:
		return good
	case webhook.Interrupted:
		return neutral
	default:
		return bad
	}
}
