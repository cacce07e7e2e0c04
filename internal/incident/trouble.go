package incident

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Trouble is a circuit that opens, a delivery that ends failed, or a breach.
type Trouble struct {
	Cause   string
	Symptom Symptom
	// Minor is true for a payload below critical that was refused or could not be transformed,
	// and for one that a filter or a hold left unsent. It pages no one.
	Minor bool
	// Critical is true where a critical delivery is hit.
	Critical bool
	// Late is true for a breach by a delivery that has not failed.
	Late bool
	// OnlyOperational is true where the delivery is of an operational event.
	OnlyOperational bool
}

// AddTrouble records more trouble on an open incident, and reports whether that makes it worse than it was, or unlike it.
func (i *Incident) AddTrouble(trouble Trouble, now time.Time) (worse bool) {
	unlike := trouble.Symptom != Lateness && trouble.Symptom != i.Symptom
	worse = !trouble.Minor && (!i.Serious || !i.QuietSince.IsZero() || trouble.Critical && i.Critical == 0 || unlike)
	// A refused payload or a late delivery says less than a failure before it.
	if !i.Serious || !trouble.Minor && trouble.Symptom != Lateness {
		if trouble.Symptom != i.Symptom {
			i.Cause = trouble.Cause
		}
		i.Symptom = trouble.Symptom
	}
	i.LastTroubleAt, i.QuietSince, i.OnlyOperational = now, time.Time{}, i.OnlyOperational && trouble.OnlyOperational
	if !i.Serious && !trouble.Minor {
		// Time spent on refused payloads must not bring this trouble's pages forward.
		i.dropMaintainedTime(now)
		i.Serious, i.Cause, i.ClockStart = true, trouble.Cause, now
		i.Log(now, "", "Worsened: %s.", trouble.Cause)
		i.Say("This has got worse, and can now page: %s.", trouble.Cause)
	}
	return worse
}

// Blameless reports whether no request has brought serious trouble since its endpoint's last success.
func (i *Incident) Blameless(lastSuccessAt time.Time) bool {
	return !i.Serious || i.OnlyLate || !lastSuccessAt.Before(i.LastTroubleAt)
}

// OrderTrouble dates new trouble after the last success. Recovery depends on which came last, and
// the order of the lock decides that: a transaction reads its clock before it waits, and no two clocks agree.
func (i *Incident) OrderTrouble(trouble Trouble, wasBlameless bool, lastSuccessAt, now time.Time) {
	i.OnlyLate = trouble.Late && wasBlameless || trouble.Minor && i.OnlyLate
	i.LastTroubleAt = webhook.Later(now, lastSuccessAt.Add(time.Microsecond))
}

// Count takes in a delivery that has failed or breached. fresh is false if it has hit this incident before.
func (i *Incident) Count(hit webhook.Delivery, fresh bool) {
	if fresh {
		i.Hit++
	}
	i.raise(hit.Priority)
	if hit.Priority == webhook.Critical && (fresh || i.Critical == 0) { // one that was Unsent has not been counted so
		i.Critical++
	}
	if hit.Status == webhook.Failed {
		i.Failed++
	}
}

// raise takes in the priority of one that is hit, or none.
func (c *Counts) raise(priority webhook.Priority) {
	if priority != 0 && (c.Highest == 0 || priority < c.Highest) {
		c.Highest = priority
	}
}

// CountUnsent takes in an Unsent delivery. Its priority does not count, since that would page the CTO.
func (i *Incident) CountUnsent() {
	i.Hit++
	i.Failed++
}

// ChangeCause says what the trouble has become.
func (i *Incident) ChangeCause(cause string, now time.Time) {
	i.Cause = cause
	i.Log(now, "", "Now %s.", cause)
}

// NotePause says that its endpoint is paused, and what the receiver did to bring that about.
func (i *Incident) NotePause(did string, now time.Time) {
	i.Cause = "it " + did + ", so it is paused"
	i.Log(now, "", "Paused, because it %s.", did)
	i.Say("%s %s, so it is paused and its events are held. To go on: hookgov endpoint resume %[1]s", i.Endpoint, did)
}

// Flaps reports whether trouble reopens this resolved incident. A customer's alone must not bring back pages.
func (i *Incident) Flaps(trouble Trouble, now time.Time) bool {
	return i.Customer == i.Silent() && i.Serious && !trouble.Minor && i.ResolvedBy == "" && now.Sub(i.ResolvedAt) <= i.Rules.ReopenWithin
}

// Reopen resumes the clock where resolving stopped it, so that a receiver that flaps still escalates.
func (i *Incident) Reopen(trouble Trouble, now time.Time) {
	i.ClockStart = i.ClockStart.Add(now.Sub(i.ResolvedAt))
	i.ReopenedAt, i.ResolvedAt, i.ResolvedBy, i.Cause, i.Symptom = now, time.Time{}, "", trouble.Cause, trouble.Symptom
	i.OnlyOperational = trouble.OnlyOperational
	i.AddTrouble(trouble, now)
	i.Log(now, "", "Reopened at Tier %d: %s.", i.Tier, trouble.Cause)
	i.announce(fmt.Sprintf("Incident %d (%s) has reopened at Tier %d: %s.", i.ID, i.Endpoint, i.Tier, trouble.Cause), true)
	i.tell(notify.Notice{Kind: notify.Annotate})
}

// Relapse dates trouble that has come after a quiet time, so that the diagnosis looks for its cause and not for the last one's.
func (i *Incident) Relapse(failingSince, lastSuccessAt, now time.Time) {
	i.FailingSince = cmp.Or(failingSince, now)
	i.LastSuccessAt = lastSuccessAt
	i.Waits = Waits{}
}

// Maintain stops the clock while its endpoint is in a maintenance window, which ends at until.
func (i *Incident) Maintain(inWindow bool, until, now time.Time) {
	if inWindow != i.MaintainedSince.IsZero() {
		return
	}
	text := "Its maintenance is over, so the clock runs on."
	if inWindow {
		i.MaintainedSince, text = now, "It is in maintenance until "+Stamp(until)+", so no tier starts before then."
	} else {
		i.dropMaintainedTime(now)
		i.MaintainedSince = time.Time{}
	}
	i.LogAndSay(now, "%s", text)
}

// dropMaintainedTime takes the time spent in maintenance so far off the clock. It comes before
// anything that sets the clock, which the window's end would otherwise move by the whole window.
func (i *Incident) dropMaintainedTime(now time.Time) {
	if !i.MaintainedSince.IsZero() {
		i.ClockStart = i.ClockStart.Add(now.Sub(i.MaintainedSince))
		i.MaintainedSince = now
	}
}
