package webhook

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Day is the unit of retention.
const Day = 24 * time.Hour

// ParseDuration reads what time.ParseDuration does, and whole days ("30d"), in
// any letter case.
func ParseDuration(text string) (time.Duration, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	if digits, inDays := strings.CutSuffix(lower, "d"); inDays {
		if days, err := strconv.ParseUint(digits, 10, 16); err == nil {
			return time.Duration(days) * Day, nil
		}
	}
	duration, err := time.ParseDuration(lower)
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration; write a number and a unit, such as 500ms, 30s, 5m, 1h or 30d", text)
	}
	return duration, nil
}

// FormatDuration writes a duration as people do: 5m, not 5m0s.
func FormatDuration(d time.Duration) string {
	if d > 3*Day && d%Day == 0 {
		return fmt.Sprintf("%dd", d/Day)
	}
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Later returns the last of the times.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Earliest returns the first of the times that are set, or zero.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
