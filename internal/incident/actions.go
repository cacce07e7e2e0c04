package incident

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Limits on an action.
const (
	MaxSnooze     = 24 * time.Hour
	maxNoteBytes  = 1000
	maxActorBytes = 200
)

// CheckAction refuses an action that is malformed, whatever the incident's state.
func CheckAction(action notify.Action) error {
	if action.For < 0 || action.For > MaxSnooze {
		return webhook.Reject(webhook.Invalid, "duration", "a snooze lasts up to 24h, not %s", webhook.FormatDuration(action.For))
	}
	if action.Note != "" {
		if err := webhook.CheckLine("note", action.Note, maxNoteBytes); err != nil {
			return err
		}
	}
	if action.By != "" {
		return webhook.CheckLine("by", action.By, maxActorBytes)
	}
	return nil
}

// Actor names who took an action, and where.
func Actor(action notify.Action) string {
	return fmt.Sprintf("%s (%s)", cmp.Or(action.By, "someone"), action.Via)
}

// Permits refuses an action that makes no sense for the incident as it stands.
// Redelivery stays on offer after it has resolved.
func (i *Incident) Permits(verb notify.Verb) error {
	switch {
	case verb == notify.Redeliver:
		return nil
	case !i.Open():
		return webhook.Reject(webhook.NotNow, "", "incident %d is already resolved", i.ID)
	case !i.Speaks() && verb == notify.Escalate:
		return nil // it leaves the storm, so it has pages to send at any tier
	case i.Silent() && verb != notify.Resolve && verb != notify.Acknowledge:
		return webhook.Reject(webhook.NotNow, "", "incident %d is a customer's, and pages no one; to make it ours, first run: hookgov incident escalate %[1]d", i.ID)
	case !i.Speaks() && verb != notify.Resolve && verb != notify.Acknowledge:
		return webhook.Reject(webhook.NotNow, "", "incident %d is part of a storm, which does the paging; run: hookgov incident %s %d", i.ID, verb, i.Storm)
	case i.Tier == webhook.TierEngineering && (verb == notify.Snooze || verb == notify.Escalate):
		return webhook.Reject(webhook.NotNow, "", "incident %d is at Tier 3, the last; acknowledge it to silence its pages", i.ID)
	case verb == notify.HandOver && i.HandedOver:
		return webhook.Reject(webhook.NotNow, "", "incident %d is already with the infrastructure team", i.ID)
	}
	return nil
}

// Offered lists the actions that make sense now.
func (i *Incident) Offered() []notify.Verb {
	return slices.DeleteFunc(slices.Clone(notify.Verbs[:]), func(verb notify.Verb) bool {
		nothingFailed := i.Failed == 0 && (!i.Open() || i.IsSilence() && verb == notify.Redeliver)
		return i.Permits(verb) != nil || nothingFailed
	})
}

// Acknowledge records the owner. The clock runs on, so that one who falls asleep cannot silence an outage.
func (i *Incident) Acknowledge(action notify.Action) string {
	i.Owner = cmp.Or(action.By, i.Owner, Actor(action))
	for _, audience := range i.Paged {
		if !i.IsStorm() || action.Page == "" || action.Page.Team() == audience.Team() { // one team's page silences no other's
			i.tell(notify.Notice{Kind: notify.AcknowledgePage, Audience: audience})
		}
	}
	outcome := fmt.Sprintf("Acknowledged; %s owns it. The clock runs on.", i.Owner)
	if i.InStorm() {
		outcome += fmt.Sprintf(" Its pages are its storm's; to silence those: hookgov incident acknowledge %d", i.Storm)
	}
	return outcome
}

// Snooze postpones the next tier, and with it any after that.
func (i *Incident) Snooze(length time.Duration, now time.Time) string {
	length = cmp.Or(length, notify.DefaultSnooze)
	i.dropMaintainedTime(now)
	after := i.tierAfter(i.Tier + 1)
	// A tier that fell due during quiet time is postponed from now.
	clock := webhook.Later(i.clockFor(i.Tier+1), now.Add(-after)).Add(length)
	if i.IsStorm() {
		i.SnoozedClock = clock
	} else {
		i.ClockStart = clock
	}
	return fmt.Sprintf("Snoozed for %s; Tier %d starts no sooner than %s.", webhook.FormatDuration(length), i.Tier+1, Stamp(clock.Add(after)))
}

// Escalate starts the next tier now, even past the endpoint's max_tier. A storm's
// member leaves it for that, since the storm's pages may have been silenced.
func (i *Incident) Escalate(now time.Time) string {
	wanted, outcome := min(i.Tier+1, webhook.TierEngineering), "Escalated to Tier %d."
	if i.InStorm() {
		outcome = "Escalated to Tier %d, apart from its storm."
	}
	if !i.Speaks() {
		i.Move(Placement{}, now)
	}
	for i.Tier < wanted {
		i.startNextTier(now)
	}
	i.EscalatedTo = i.Tier
	i.pageConcerned()
	i.Called = nil
	return fmt.Sprintf(outcome, i.Tier)
}

// HandOver brings in the infrastructure team.
func (i *Incident) HandOver(action notify.Action) string {
	i.HandedOver = true
	i.tell(notify.Notice{Kind: notify.PostHandOver, Text: withNote("Handed over by "+Actor(action)+".", action)})
	return "Handed over to the infrastructure team."
}

// RefuseResolve returns why an endpoint's incident cannot be resolved by hand, or
// nil. speaker is the incident that pages for it: its storm, or itself.
// The next failure would otherwise open another incident, with its clock at zero.
func (i *Incident) RefuseResolve(speaker *Incident, health Health) error {
	var obstacle string
	switch {
	case !health.CircuitClosed && !health.Retired:
		obstacle = "the circuit of " + i.Endpoint + " is open, or still probing"
	case health.Overdue:
		obstacle = "deliveries to " + i.Endpoint + " are overdue"
	case health.StillFails && speaker.IsStorm() && i.QuietSince.IsZero(): // many that each fail a little open no circuit
		obstacle = "requests to " + i.Endpoint + " still fail"
	default:
		return nil
	}
	var meanwhile string
	if speaker.Permits(notify.Snooze) == nil {
		meanwhile = fmt.Sprintf(", and until then you can snooze it: hookgov incident snooze %d", speaker.ID)
	}
	if i.Customer && speaker.IsStorm() {
		return webhook.Reject(webhook.NotNow, "", "it cannot be resolved while %s; it resolves by itself on recovery%s. If the customers' trouble is not our fault: hookgov incident resolve %d --not-ours",
			obstacle, meanwhile, speaker.ID)
	}
	return webhook.Reject(webhook.NotNow, "", "it cannot be resolved while %s; it resolves by itself on recovery%s. If %s is dead for good: hookgov incident resolve %d --retire",
		obstacle, meanwhile, i.Endpoint, i.ID)
}

// Record puts an action and its outcome in the timeline and the alert's thread.
func (i *Incident) Record(action notify.Action, outcome string, now time.Time) {
	text := withNote(outcome, action)
	i.entries = append(i.entries, Entry{At: now, Actor: Actor(action), Text: text, Key: action.Key})
	i.Say("%s: %s", Actor(action), text)
}

// RecordRefusal is Record for an action that was refused. An API's or a page's caller reads the error, but the others would see nothing happen.
func (i *Incident) RecordRefusal(action notify.Action, why string, now time.Time) {
	pressed := action.Via != notify.ViaTemporal && action.Page == ""
	if action.Via != notify.ViaAPI && action.Via != notify.ViaWeb && (i.Open() || pressed) {
		i.Record(action, fmt.Sprintf("Asked to %s, which was refused: %s.", action.Verb, why), now)
		i.entries[len(i.entries)-1].Refusal = why
	}
	if action.Verb == notify.Resolve { // its page is closed there all the same
		i.PageAgain(action.Page, Actor(action)+" resolved the page, but the endpoint has not recovered.")
	}
}

// Outdates reports whether an action is on a page from before it reopened, as a pager that retries for days may send.
func (i *Incident) Outdates(action notify.Action) bool {
	return action.Page != "" && !action.At.IsZero() && action.At.Before(i.ReopenedAt)
}

// PermitsEscalationFrom refuses an escalation that was meant for another tier. Zero is for any.
func (i *Incident) PermitsEscalationFrom(tier webhook.Tier) error {
	if tier == 0 || tier == i.Tier {
		return nil
	}
	return webhook.Reject(webhook.NotNow, "", "incident %d is at Tier %d now, so it was not escalated again", i.ID, i.Tier)
}

func withNote(text string, action notify.Action) string {
	if action.Note == "" {
		return text
	}
	return text + " Note: " + action.Note
}

// Stamp writes a time for people, who may be in any zone.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// Interference is what a person did to a workflow in Temporal.
type Interference string

// The ways to end a workflow from outside.
const (
	Canceled   Interference = "canceled"
	Terminated Interference = "terminated"
)

// Interfered records that the escalation's workflow was canceled or terminated.
func (i *Incident) Interfered(what Interference, stop notify.Action, now time.Time) {
	i.Record(stop, "Its workflow was "+string(what)+
		". That does not end an incident, so a new run carries on; resolve or snooze it instead.", now)
}
