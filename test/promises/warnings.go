package promises

import (
	"regexp"
	"slices"
	"time"
)

// A warning is of something that is so, and is not repeated. The warnings' study scores the forecasts.

var (
	slowWarning  = regexp.MustCompile(`^Warning: webhooks to (\S+) are close to timing out`)
	queueWarning = regexp.MustCompile(`^Warning: webhooks to (\S+) will soon be late`)
)

// nearTimeout is four fifths of the shortest default time-out.
const nearTimeout = 8 * time.Second

func (a *audit) checkWarnings() {
	for _, warning := range a.messagesIn(Span{To: a.End}, Warning) {
		if endpoint := warning.part(slowWarning); endpoint != "" {
			slow := func(r Request) bool { return taken(r) && r.To.Sub(r.From) >= nearTimeout }
			if !slices.ContainsFunc(a.answersIn(endpoint, Span{To: warning.At.Add(a.Slack)}), slow) {
				a.report(UntrueWarning, warning.At, "%s has given no slow answer", endpoint)
			}
		}
		if endpoint := warning.part(queueWarning); endpoint != "" && a.Watched && !a.troubled(a.about(warning.At)) {
			waited := func(s *story) bool {
				return s.asOf(warning.At).Delivery.GetStatus() == pending || s.changesIn(a.about(warning.At).widened(time.Minute))
			}
			if !slices.ContainsFunc(a.storiesAt[endpoint], waited) {
				a.report(UntrueWarning, warning.At, "nothing waits for %s", endpoint)
			}
		}
	}
}
