package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Wait is what a late delivery has spent its time on. The numbers are stored.
type Wait int

// The waits.
const (
	// InQueue is for its turn, and InLine for an earlier one with its ordering key.
	InQueue Wait = iota
	InLine
	// AtReceiver is for the answer to its first request, and Retried after one that did not succeed.
	AtReceiver
	Retried
	// Various is where no one of those was most deliveries'.
	Various
)

// Waits count an incident's late deliveries. Their JSON is a stored format.
type Waits struct {
	Counts [Various]int `json:"counts"`
	// Since is when the first that was Retried began to wait.
	Since time.Time `json:"since,omitzero"`
}

// NoteWait takes in one that has waited since a time.
func (i *Incident) NoteWait(wait Wait, since time.Time) {
	i.Waits.Counts[wait]++
	if wait == Retried {
		i.Waits.Since = webhook.Earliest(i.Waits.Since, since)
	}
}

// TroubleSince is when its requests began to fail. Those of deliveries that were late for their retries may have come long before it opened.
func (i *Incident) TroubleSince() time.Time {
	since := cmp.Or(i.FailingSince, i.OpenedAt)
	if i.Waits.Commonest() == Retried {
		return webhook.Earliest(since, i.Waits.Since)
	}
	return since
}

// Commonest is that of at least half of them. It is InQueue where none was counted.
func (w Waits) Commonest() Wait {
	total := 0
	for _, count := range w.Counts {
		total += count
	}
	for wait, count := range slices.Backward(w.Counts[:]) {
		if count > 0 && 2*count >= total {
			return Wait(wait)
		}
	}
	if total == 0 {
		return InQueue
	}
	return Various
}
