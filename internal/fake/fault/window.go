package fault

import (
	"slices"
	"time"
)

// Window is a rate limit over a sliding minute. Its user does the locking.
type Window struct{ admitted []time.Time }

// Admit counts a call and returns zero, or says how long it is until one of the
// minute's limit calls is free.
func (w *Window) Admit(now time.Time, limit int) time.Duration {
	w.admitted = slices.DeleteFunc(w.admitted, func(at time.Time) bool { return now.Sub(at) >= time.Minute })
	if len(w.admitted) >= limit {
		return w.admitted[0].Add(time.Minute).Sub(now)
	}
	w.admitted = append(w.admitted, now)
	return 0
}
