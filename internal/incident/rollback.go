package incident

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Rollback is the undoing of a revision of the policy file.
type Rollback struct {
	By               string
	Undoes, Restores int64
	// Diff is all that it changed, a line each.
	Diff string
}

// diffBytes of one fit in a chat message.
const diffBytes = 6000

// NoteRollback tells all that one has done, and what Redeliver now does. A member leaves the list of changes to its storm.
func (i *Incident) NoteRollback(r Rollback, now time.Time) {
	changes := "It changed: " + r.changes() + "."
	if i.InStorm() {
		changes = fmt.Sprintf("Storm %d lists what that changed.", i.Storm)
	}
	text := fmt.Sprintf("Rolled back revision %d, and restored revision %d. %s Redeliver now takes in all that revision %[1]d broke, at every endpoint.",
		r.Undoes, r.Restores, changes)
	i.Log(now, r.By, "%s", text)
	i.Say("%s: %s", r.By, text)
}

func (r Rollback) changes() string {
	lines := strings.Split(r.Diff, "\n")
	size := 0
	for n, line := range lines {
		size += len(line + "; ")
		if size > diffBytes {
			rest := "and " + webhook.Count(len(lines)-n, "more line", "more lines") + ", in: hookgov config history"
			return strings.Join(append(lines[:n], rest), "; ")
		}
	}
	return strings.Join(lines, "; ")
}
