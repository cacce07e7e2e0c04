package incident

import (
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Speaker names the escalation that speaks for an incident: its storm's, or its own.
func (i *Incident) Speaker() string {
	if i.InStorm() {
		return StormName(i.Storm)
	}
	return i.Endpoint
}

// SpeakerID is the incident that speaks for it: its storm, or itself.
func (i *Incident) SpeakerID() webhook.IncidentID {
	if i.InStorm() {
		return i.Storm
	}
	return i.ID
}

// Under notes what a member shows of its storm.
func (i *Incident) Under(storm *Incident) { i.stormOwner, i.stormRunID = storm.Owner, storm.RunID }

// SpeakersRun is the latest run of its speaker's workflow that showed it, or empty.
func (i *Incident) SpeakersRun() string {
	if !i.Speaks() {
		return i.stormRunID
	}
	return i.RunID
}

// stormState is the part of an incident that only a storm has. A storm groups its
// members' messages, and pages each audience when the first of them would have.
type stormState struct {
	// Members counts its incidents, and Resolved those that have ended. Recovered leaves out any that ended while in trouble.
	Members   int `json:"members,omitempty"`
	Resolved  int `json:"recovered,omitempty"`
	Recovered int `json:"-"`
	// OpenCustomers counts the open ones that are customers'.
	OpenCustomers int `json:"-"`
	// LatestJoinAt is the newest member's JoinedAt.
	LatestJoinAt time.Time `json:"latest_join_at,omitzero"`
	// Listed is how many its thread has named: those that joined by ListedUntil.
	Listed      int       `json:"listed,omitempty"`
	ListedUntil time.Time `json:"listed_until,omitzero"`

	Calls Calls `json:"calls,omitzero"`
	// Called are those of Paged that a member called for, and not a person.
	Called []notify.Audience `json:"called,omitempty"`
	// SnoozedClock is the earliest that a snooze lets its tiers be timed from.
	SnoozedClock time.Time `json:"snoozed_clock,omitzero"`
	// Seen is nil until someone snoozes or acknowledges it, or may have without our hearing of it.
	Seen *Seen `json:"seen,omitempty"`
	// Overflow says that it began with an incident that another storm did not cover.
	Overflow bool `json:"overflow,omitempty"`
	// Outbreak says that customers' endpoints are failing together. Only while it does may they page.
	Outbreak bool `json:"outbreak,omitempty"`
	// OfCustomers says that it has had a customer's endpoint for a member.
	OfCustomers bool `json:"of_customers,omitempty"`
	// Teams are as Gather last found them.
	Teams []TeamShare `json:"-"`
}

// NewStorm opens the incident that speaks for many.
func NewStorm(id webhook.IncidentID, now time.Time) *Incident {
	return newStorm(id, "many endpoints are in trouble at once", now)
}

func newStorm(id webhook.IncidentID, cause string, now time.Time) *Incident {
	storm := New(id, StormName(id), Placement{Kind: KindStorm}, Trouble{Cause: cause}, now)
	storm.MaxTier, storm.LatestJoinAt, storm.OnlyOperational = webhook.TierAutomated, now, true
	return storm
}

// Cohort sums up the members of a storm that stand alike, so that it need not read each.
type Cohort struct {
	Open, Quiet, Serious bool
	Customer             bool
	Team, Profile        string
	Rules                policy.Escalation
	MaxTier              webhook.Tier
	Members              int
	// Counts has a critical delivery hit for each of them, or for none.
	Counts
	// ClockStart is the earliest among them.
	ClockStart time.Time
}

// Gather brings a storm up to date with its members.
func (i *Incident) Gather(cohorts []Cohort, now time.Time) {
	i.Counts, i.MaxTier, i.Calls, i.Teams = Counts{}, webhook.TierAutomated, Calls{}, nil
	i.Members, i.Resolved, i.Recovered, i.OpenCustomers = 0, 0, 0, 0
	var open Calls // the quiet too, since a page lasts until its incident resolves
	quiet := true
	for _, cohort := range cohorts {
		i.countMembers(cohort)
		i.raise(cohort.Highest)
		cohort.Rules = i.rulesOver(cohort.Rules, cohort.Customer)
		i.Hit += cohort.Hit
		i.Critical += cohort.Critical
		i.Failed += cohort.Failed
		i.OfCustomers = i.OfCustomers || cohort.Customer
		members := caller{cohort.Rules, cohort.ClockStart, cohort.MaxTier, cohort.Critical > 0}
		switch {
		case !cohort.Open:
			members.maxTier = 0
		case !cohort.Quiet:
			quiet = false
			if !cohort.Customer || i.Outbreak {
				i.heed(members)
			}
			fallthrough
		case cohort.Serious:
			open.add(members, i.Rules)
		}
		i.countTeam(cohort.Rules, cohort.Members, members.maxTier)
	}
	i.Observe(Health{CircuitClosed: quiet, LastSuccessAt: i.LastTroubleAt}, now)
	if i.OpenMembers() > 0 {
		i.standDown(open, now)
	}
}

// rulesOver are those by which it tells of a member. Customers who fail one type are that type's team's concern, whoever has their endpoints.
func (i *Incident) rulesOver(members policy.Escalation, customer bool) policy.Escalation {
	if customer && i.OfType() {
		return i.Rules
	}
	return members
}

func (i *Incident) countMembers(cohort Cohort) {
	i.Members += cohort.Members
	if !cohort.Open {
		i.Resolved += cohort.Members
	}
	if !cohort.Open && cohort.Quiet {
		i.Recovered += cohort.Members
	}
	if cohort.Open && cohort.Customer {
		i.OpenCustomers += cohort.Members
	}
}

// OpenMembers counts a storm's.
func (i *Incident) OpenMembers() int { return i.Members - i.Resolved }

// Unrecovered counts those that were resolved by hand, or by their endpoint's removal, while in trouble.
func (i *Incident) Unrecovered() int { return i.Resolved - i.Recovered }

// heed takes in members that are in trouble.
func (i *Incident) heed(members caller) {
	i.MaxTier = max(i.MaxTier, members.maxTier)
	i.Calls.add(members, i.Rules)
}

// Growing reports whether a storm still takes new members.
func (i *Incident) Growing(now time.Time) bool {
	return i.Open() && i.LatestJoinAt.After(now.Add(-i.Rules.StormWindow))
}

// Take has a storm speak for a member whose trouble has begun, come back or got worse.
func (i *Incident) Take(member *Incident, as Likeness, now time.Time) {
	rules := i.rulesOver(member.Rules, member.Customer)
	member.Event = i.Event
	if !i.Open() { // at the tier of the member that flapped, and not of the worst that it ever had
		i.Tier, i.Calls = min(i.Tier, member.Tier), Calls{}
		i.Reopen(Trouble{Cause: "its endpoints are in trouble again", OnlyOperational: member.OnlyOperational}, now)
		for _, audience := range audiencesUnder(rules, i.Tier, false) {
			i.call(audience)
		}
	}
	if member.JoinedAt.IsZero() {
		i.LatestJoinAt = webhook.Later(now, i.LatestJoinAt.Add(time.Microsecond))
		member.JoinedAt = i.LatestJoinAt
	}
	i.OnlyOperational = i.OnlyOperational && member.OnlyOperational
	if rules.AlertChannel != i.Rules.AlertChannel {
		i.copyTo(rules.AlertChannel)
	}
	if member.Serious && (!member.Customer || i.Outbreak) {
		i.QuietSince = time.Time{}
		i.heed(caller{rules, member.ClockStart, as.MaxTier, as.Critical})
	}
}

// Release gives up a member that is worse than what was snoozed or acknowledged, or unlike it.
func (i *Incident) Release(member *Incident, now time.Time) {
	if !member.ReopenedAt.Equal(now) { // or it has been resolved, and not snoozed
		member.HeldBack = i.SnoozedClock
	}
}

// dropSnoozedTime is for a member that its storm's snooze will hold back no longer.
// The time that it did must not bring the member's pages forward.
func (i *Incident) dropSnoozedTime(now time.Time) {
	if !i.HeldBack.IsZero() {
		i.ClockStart, i.HeldBack = webhook.Later(i.ClockStart, webhook.Earliest(now, i.HeldBack)), time.Time{}
	}
}

// Move has another tell of it: a storm, the digest, or the incident itself.
// It climbs again from Tier 1, as fast as its clock says. Time spent silent does not count.
func (i *Incident) Move(to Placement, now time.Time) {
	i.dropMaintainedTime(now)
	if i.Silent() {
		i.ClockStart = now
	} else if i.InStorm() {
		i.Log(now, "", "Taken out of storm %d.", i.Storm)
	}
	i.Kind, i.Storm = to.Kind, to.Storm
	i.JoinedAt = time.Time{}
	i.Event = ""
	i.Tier = webhook.TierAutomated
	i.EscalatedTo = 0
	i.Under(&Incident{})
	i.dropSnoozedTime(now)
	i.introduce(now)
}

// A reply names at most so many members, in at most so many bytes, to stay within one chat message.
const (
	NamesPerReply = 200
	BytesPerReply = 9000
)

// Joiner is a member, and when it joined.
type Joiner struct {
	Endpoint string
	At       time.Time
}

// ListNext names in the storm's thread as many of those that joined next as one reply holds, and reports whether there may be more.
func (i *Incident) ListNext(next []Joiner) (more bool) {
	var endpoints []string
	size := 0
	for _, joiner := range next {
		size += len(joiner.Endpoint + ", ")
		if size > BytesPerReply {
			break
		}
		endpoints = append(endpoints, joiner.Endpoint)
	}
	if len(endpoints) > 0 {
		i.List(endpoints, next[len(endpoints)-1].At)
	}
	return len(endpoints) == NamesPerReply || size > BytesPerReply
}

// List names, in the storm's thread, the members that joined next, the last of them at until.
func (i *Incident) List(endpoints []string, until time.Time) {
	i.Say("In this storm (%d to %d): %s", i.Listed+1, i.Listed+len(endpoints), strings.Join(endpoints, ", "))
	i.Listed += len(endpoints)
	i.ListedUntil = until
}
