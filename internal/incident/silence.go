package incident

import (
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is an event type that is expected, and does not come.

// SilencePrefix begins the name that such an incident has in place of an endpoint's.
const SilencePrefix = "silence:"

// HeardWithin is how exactly the store knows when an expected type last came, which spares it a write for each event.
const HeardWithin = time.Second

// graceAfterStart lets producers that could not reach hookgov send what they owe.
const graceAfterStart = 5 * time.Minute

// Expectation is how one such type stands.
type Expectation struct {
	Event string
	// HeardAt is when it last came or, if that is later, when the wait for it began.
	HeardAt time.Time
	// Incident is that of its silence, or zero.
	Incident webhook.IncidentID
}

// Overdue reports whether it has gone silent. upSince is when this process could first take events.
func (x Expectation) Overdue(every time.Duration, upSince, now time.Time) bool {
	return now.Sub(x.HeardAt) > every+HeardWithin && now.Sub(upSince) > min(every, graceAfterStart)
}

// NewSilence opens its incident.
func NewSilence(id webhook.IncidentID, x Expectation, every time.Duration, now time.Time) *Incident {
	cause := fmt.Sprintf("no %s has come since %s, and one is expected every %s", x.Event, Stamp(x.HeardAt), webhook.FormatDuration(every))
	i := New(id, fmt.Sprint(SilencePrefix, int64(id)), Placement{Kind: KindSilence}, Trouble{Cause: cause}, now)
	i.Event = x.Event
	i.LastSuccessAt = x.HeardAt
	return i
}

// Heard starts the quiet time of a silence, once its type has come or is expected no longer. why is a sentence.
func (i *Incident) Heard(why string, now time.Time) {
	if i.Open() && i.QuietSince.IsZero() {
		i.QuietSince = now
		i.Log(now, "", "%s", why)
	}
}
