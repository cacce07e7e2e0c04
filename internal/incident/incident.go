// Package incident is the life of an incident, as pure transitions. Each one
// leaves timeline entries and notices behind, which the engine writes in the
// same transaction as the change, so that no alert is lost in a crash.
package incident

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Incident is one stretch of trouble on one endpoint. Its JSON is a stored format.
type Incident struct {
	ID webhook.IncidentID `json:"id"`
	// Endpoint is "storm:<id>", "drill:<id>" or "silence:<id>" for an incident that has none.
	Endpoint string `json:"endpoint"`
	// Event is the type that a silence is of, or a storm and its members, if it is of one.
	Event string `json:"event,omitempty"`
	Kind  Kind   `json:"-"`
	// Storm is a member's.
	Storm webhook.IncidentID `json:"storm,omitempty"`
	// JoinedAt is when it joined that storm. No two members share one.
	JoinedAt time.Time `json:"joined_at,omitzero"`
	Cause    string    `json:"cause"`
	Symptom  Symptom   `json:"symptom,omitempty"`
	Counts
	Waits Waits `json:"waits,omitzero"`
	// Refusals counts its notices that were refused.
	Refusals int `json:"refusals,omitempty"`
	// These are the endpoint's. A storm has the team and the profile of its first member.
	Team          string `json:"team,omitempty"`
	Profile       string `json:"profile,omitempty"`
	Customer      bool   `json:"customer,omitempty"`
	Tenant        string `json:"tenant,omitempty"`
	Host          string `json:"host,omitempty"`
	AutoRedeliver bool   `json:"auto_redeliver,omitempty"`

	OpenedAt   time.Time `json:"opened_at"`
	ReopenedAt time.Time `json:"reopened_at,omitzero"`
	ResolvedAt time.Time `json:"resolved_at,omitzero"`
	// ResolvedBy is empty if it resolved by itself.
	ResolvedBy string `json:"resolved_by,omitempty"`

	// FailingSince and LastSuccessAt are the endpoint's, as of the opening or the last relapse.
	FailingSince  time.Time `json:"failing_since,omitzero"`
	LastSuccessAt time.Time `json:"last_success_at,omitzero"`
	LastTroubleAt time.Time `json:"last_trouble_at"`
	// Then is kept for its diagnosis once it has resolved.
	Then Circumstances `json:"then,omitzero"`
	// Serious is false while all its trouble has been minor.
	Serious bool `json:"serious,omitempty"`
	// OnlyLate says that no request has brought trouble since the last success, or the opening.
	OnlyLate bool `json:"only_late,omitempty"`
	// Failing says that its endpoint's latest request failed.
	Failing bool `json:"failing,omitempty"`
	// QuietSince is zero unless all is well again. Once it has resolved, that says whether it had recovered.
	QuietSince time.Time `json:"quiet_since,omitzero"`
	// Abandoned says that it is quiet with no success of its own: its endpoint is gone, or its type has arrived elsewhere.
	Abandoned bool `json:"abandoned,omitempty"`

	Tier    webhook.Tier `json:"tier"`
	MaxTier webhook.Tier `json:"max_tier"`
	// EscalatedTo is the tier that a person has taken it to, which may be past MaxTier.
	EscalatedTo webhook.Tier `json:"escalated_to,omitempty"`
	// ClockStart is what the tiers are timed from. Snoozes, and time spent
	// resolved, move it later.
	ClockStart time.Time `json:"clock_start"`
	// HeldBack is the snoozed clock of a member's storm, as Follow last read it.
	HeldBack time.Time `json:"held_back,omitzero"`
	// MaintainedSince is set while a maintenance window stops the clock.
	MaintainedSince time.Time `json:"maintained_since,omitzero"`
	// TriedAt is when the last trial fell due, and TrialEvery how often a customer's does.
	TriedAt    time.Time     `json:"tried_at,omitzero"`
	TrialEvery time.Duration `json:"trial_every,omitempty"`
	// DrillStep is a drill's time at each tier.
	DrillStep time.Duration `json:"drill_step,omitempty"`

	Owner      string `json:"owner,omitempty"`
	HandedOver bool   `json:"handed_over,omitempty"`
	// Paged lists the audiences that have a page open.
	Paged []notify.Audience `json:"paged,omitempty"`
	// Alert and Summary are the Tier 1 and Tier 3 messages, once posted.
	Alert   notify.MessageRef `json:"alert,omitzero"`
	Summary notify.MessageRef `json:"summary,omitzero"`
	// Copies has the alert in each further channel that has been told of it, which is zero until it is posted.
	Copies map[string]notify.MessageRef `json:"copies,omitempty"`
	// Shown is the state that the alert was last asked to show.
	Shown string `json:"shown,omitempty"`
	// RunID is the latest run of its escalation's workflow that showed it.
	RunID string `json:"run_id,omitempty"`
	lostPages
	stormState
	published

	// Rules are its endpoint's, as they stand now.
	Rules policy.Escalation `json:"-"`

	// stormOwner and stormRunID are a member's storm's, as Under last read them.
	stormOwner, stormRunID string
	entries                []Entry
	notices                []notify.Notice
}

// Counts are of deliveries.
type Counts struct {
	// Hit have failed or breached; Critical are the critical among them.
	Hit      int `json:"hit"`
	Critical int `json:"critical"`
	// Failed still stand failed.
	Failed int `json:"failed"`
	// Highest is the priority of the most pressing that was hit, or zero.
	Highest webhook.Priority `json:"highest,omitempty"`
}

// Entry is a line of the timeline.
type Entry struct {
	At time.Time
	// Actor is empty for what hookgov did by itself.
	Actor string
	Text  string
	// Key is that of the action which it records, if that has one.
	Key string
	// Refusal is why that action was refused, if it was.
	Refusal string
}

// New opens an incident at Tier 1.
func New(id webhook.IncidentID, endpoint string, place Placement, trouble Trouble, now time.Time) *Incident {
	i := &Incident{
		ID: id, Endpoint: endpoint, Kind: place.Kind, Storm: place.Storm,
		Cause: trouble.Cause, Symptom: trouble.Symptom, Serious: !trouble.Minor,
		OpenedAt: now, LastTroubleAt: now, ClockStart: now,
		Tier: webhook.TierAutomated, MaxTier: webhook.TierEngineering,
	}
	i.OnlyOperational = trouble.OnlyOperational
	i.Log(now, "", "Opened at Tier 1: %s.", trouble.Cause)
	i.introduce(now)
	return i
}

// introduce has an incident told for the first time, by itself or by its storm.
func (i *Incident) introduce(now time.Time) {
	if i.InStorm() {
		i.Log(now, "", "Grouped into storm %d.", i.Storm)
	} else if i.Silent() {
		i.Log(now, "", "It is a customer's endpoint, so nobody is alerted. Its contacts and the digest tell of it.")
	}
	i.post(tiers.Automated)
}

// NewDrill opens a test incident that spends step at each tier and then resolves.
func NewDrill(id webhook.IncidentID, by string, step time.Duration, maxTier webhook.Tier, critical bool, now time.Time) *Incident {
	i := New(id, fmt.Sprintf("drill:%d", id), Placement{Kind: KindDrill}, Trouble{Cause: "a drill, started by " + by + "; nothing is wrong"}, now)
	i.DrillStep, i.MaxTier = step, maxTier
	if critical {
		i.Counts = Counts{Hit: 1, Critical: 1, Highest: webhook.Critical}
	}
	return i
}

// Open reports whether it is unresolved.
func (i *Incident) Open() bool { return i.ResolvedAt.IsZero() }

// OwnedBy is who has acknowledged it, or else its storm. It is empty if nobody has.
func (i *Incident) OwnedBy() string { return cmp.Or(i.Owner, i.stormOwner) }

// Recovering reports whether it is in the quiet time after more than refused payloads, with no request failing.
func (i *Incident) Recovering() bool {
	return i.Open() && i.Serious && !i.QuietSince.IsZero() && !i.Failing
}

// Health is what an endpoint's recovery is judged by.
type Health struct {
	CircuitClosed bool
	Forced        bool
	// Failing says that the latest request failed, and Retrying that a delivery is to be tried again.
	Failing, Retrying bool
	Overdue           bool
	LastSuccessAt     time.Time
	// Retired is true of an endpoint that has been removed for good, from which
	// no success can come.
	Retired bool
	// StillFails says that more failures are to be expected at once. Only a person's resolve goes by it.
	StillFails bool
	// TypeFails and TypeMended are for a member of a type's storm, which the successes of other types do not end.
	// TypePresumed says that the mend has shown only at other members.
	TypeFails, TypeMended, TypePresumed bool
}

// Observe starts or ends the quiet time.
func (i *Incident) Observe(health Health, now time.Time) {
	succeeded := !health.LastSuccessAt.Before(i.LastTroubleAt) || health.TypeMended
	// A late delivery that is no longer overdue has arrived or been canceled, and leaves nothing to recover from.
	nothingLeft := i.OnlyLate && !health.Retrying
	recovered := health.Forced && nothingLeft || health.CircuitClosed && (succeeded || nothingLeft)
	// A new breach makes it serious, so until then only a redelivery of an old one can be overdue.
	quiet := !i.Serious || !health.Overdue && (recovered || health.Retired)
	quiet = quiet && (!health.TypeFails || health.Retired)
	i.Failing = health.Failing
	i.Abandoned = i.Serious && health.Retired && !succeeded || health.TypePresumed
	switch {
	case !quiet:
		i.QuietSince = time.Time{}
	case i.QuietSince.IsZero():
		i.QuietSince = now
	}
}

// ResolvesAt is when it resolves by itself if nothing changes, or zero.
func (i *Incident) ResolvesAt() time.Time {
	switch {
	case !i.Open():
		return time.Time{}
	case i.IsDrill() && i.Tier >= i.MaxTier:
		return i.ClockStart.Add(time.Duration(i.Tier) * i.DrillStep)
	case i.IsStorm() && i.OpenMembers() == 0:
		return i.QuietSince // each member has served its own quiet time
	case i.IsStorm(), i.QuietSince.IsZero():
		return time.Time{}
	}
	return i.QuietSince.Add(i.Rules.ResolveAfter)
}

// Resolve ends the incident and its pages. by is empty if it recovered by itself.
func (i *Incident) Resolve(by string, now time.Time) {
	i.dropMaintainedTime(now)
	i.ResolvedAt, i.ResolvedBy, i.Outbreak, i.MaintainedSince = now, by, false, time.Time{}
	i.dropSnoozedTime(now)
	if i.Abandoned {
		i.QuietSince = time.Time{}
	}
	how := "by itself"
	if by != "" {
		how = "by " + by
	}
	standing := webhook.Count(i.Failed, "delivery still stands", "deliveries still stand") + " failed"
	i.Log(now, "", "Resolved %s. %s.", how, standing)
	text := fmt.Sprintf("Resolved %s after %s. %s.", how, webhook.FormatDuration(now.Sub(i.OpenedAt).Round(time.Second)), standing)
	if i.IsSilence() {
		text = strings.TrimSuffix(text, " "+standing+".")
	}
	if i.Failed > 0 {
		text += fmt.Sprintf(" To send them again, press Redeliver or run: hookgov incident redeliver %d", i.ID)
	}
	i.announce(text, false)
	i.endPages()
	i.tell(notify.Notice{Kind: notify.Annotate})
}

// Log adds a line to the timeline.
func (i *Incident) Log(now time.Time, actor, format string, args ...any) {
	i.entries = append(i.entries, Entry{At: now, Actor: actor, Text: fmt.Sprintf(format, args...)})
}

// Timers say when time alone next changes an incident. A zero one never comes.
type Timers struct {
	// StepAt is its workflow's next step.
	StepAt, TrialAt, RepeatAt time.Time
}

// Timers are those of now.
func (i *Incident) Timers() (timers Timers) {
	if i.Speaks() {
		timers.StepAt = webhook.Earliest(i.ResolvesAt(), i.NextStepAt())
	}
	timers.TrialAt, _ = i.NextTrial()
	timers.RepeatAt = i.RepeatAt()
	return timers
}

// WakeDelay is how long its speaker's workflow may wait to hear of a change. Mere counts wait, and longer as the
// incident ages, which keeps the alert's edits and the history few. So does a member's change: what moves
// a storm's pages forward is written to the storm itself.
func (i *Incident) WakeDelay(urgent bool, now time.Time) time.Duration {
	const least = 2 * time.Second
	switch {
	case urgent && i.Speaks():
		return 0
	case urgent:
		return least
	}
	return min(max(now.Sub(i.OpenedAt)/10, least), time.Minute)
}

// TakeEffects returns what the transitions since the last call left to be
// written and sent.
func (i *Incident) TakeEffects() ([]Entry, []notify.Notice) {
	if i.Open() && i.Speaks() {
		i.pageWhoIsDue()
	}
	entries, notices := i.entries, i.notices
	i.entries, i.notices = nil, nil
	return entries, notices
}
