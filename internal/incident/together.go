package incident

import (
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Candidate is an endpoint's incident whose trouble has begun, come back or got worse.
type Candidate struct {
	Likeness
	Rules   policy.Escalation
	Serious bool
	// InOutbreak says that it is a customer's, and that a Survey has found it failing together with many others.
	InOutbreak bool
	// Event is that survey's.
	Event string
	// Own is the storm that it is in, or nil.
	Own *Incident
}

// Candidate is the incident as one. critical says that its latest trouble hit a critical delivery.
func (i *Incident) Candidate(critical bool) Candidate {
	c := Candidate{Likeness: i.Likeness(), Rules: i.Rules, Serious: i.Serious}
	c.Rules.DigestOnly = i.Customer // as it was last described, whatever its profile has become since
	c.Critical = c.Critical || critical
	return c
}

// Scene is what else is in trouble.
type Scene struct {
	// Storms are the other open ones, the oldest first.
	Storms []*Incident
	// Alone counts the open incidents that began within the storm window, and speak for themselves.
	Alone int
	Now   time.Time
}

// NeedsScene reports whether what else is in trouble bears on it.
func (c Candidate) NeedsScene() bool { return !c.Rules.DigestOnly || c.InOutbreak }

// NeedsAlone reports whether Group reads that count, which is costly while a storm grows.
func (s Scene) NeedsAlone(c Candidate) bool { return !c.Rules.DigestOnly && len(s.takers(c)) == 0 }

// Grouping is who is to speak for a candidate.
type Grouping struct {
	Kind Kind
	// Storm is a member's, or nil if it begins a new one.
	Storm *Incident
	// Overflow says that the new one begins because no other covers the candidate.
	Overflow bool
}

// NewStorm opens the one that it calls for.
func (g Grouping) NewStorm(id webhook.IncidentID, first Candidate, now time.Time) *Incident {
	var storm *Incident
	switch {
	case first.Event != "":
		storm = newStorm(id, "several customers that used to take "+first.Event+" began to fail it", now)
	case first.InOutbreak:
		storm = newStorm(id, "many customers' endpoints began to fail together", now)
	default:
		storm = NewStorm(id, now)
	}
	storm.Overflow = g.Overflow
	storm.Event = first.Event
	return storm
}

// Placement is the candidate's, once any new storm is open.
func (g Grouping) Placement() Placement {
	if g.Storm == nil {
		return Placement{Kind: g.Kind}
	}
	return Placement{Kind: g.Kind, Storm: g.Storm.ID}
}

// Take has its storm, if any, speak for the candidate's incident, which has moved there.
func (g Grouping) Take(member *Incident, c Candidate, now time.Time) {
	if g.Storm != nil {
		g.Storm.Outbreak = g.Storm.Outbreak || c.InOutbreak
		g.Storm.Take(member, c.Likeness, now)
	}
}

// Group is the one rule for when failures belong together. Our own endpoints do if several fail within the storm
// window. Some customers are always failing, so theirs do only in an outbreak: of all events, or of one type.
func Group(c Candidate, scene Scene) Grouping {
	if c.Rules.DigestOnly {
		return groupCustomer(c, scene)
	}
	takers := scene.takers(c)
	for _, storm := range takers {
		if !c.Serious || storm.covers(c.Likeness, storm == c.Own) { // refused payloads have no page to lose
			return Grouping{Kind: KindMember, Storm: storm}
		}
	}
	// A snooze or an acknowledgement has kept it out. The first such is told by itself, and the rest
	// make another storm, so that each snooze or acknowledgement costs at most two more stories.
	for _, storm := range takers {
		if !storm.Seen.ToldApart {
			storm.Seen.ToldApart = true
			return Grouping{Kind: KindAlone}
		}
	}
	if len(takers) > 0 {
		return Grouping{Kind: KindMember, Overflow: true}
	}
	if scene.Alone+1 >= c.Rules.StormThreshold {
		return Grouping{Kind: KindMember}
	}
	return Grouping{Kind: KindAlone}
}

func groupCustomer(c Candidate, scene Scene) Grouping {
	switch {
	case c.Own != nil: // it never pages alone, whatever its storm's people have seen
		return Grouping{Kind: KindMember, Storm: c.Own}
	case c.InOutbreak:
		return Grouping{Kind: KindMember, Storm: Host(scene.Storms, c.Event, scene.Now)}
	}
	return Grouping{Kind: KindDigest}
}

// takers are the storms that could speak for a candidate: its own, and then those that still grow.
func (s Scene) takers(c Candidate) (storms []*Incident) {
	if c.Own != nil {
		storms = append(storms, c.Own)
	}
	for _, storm := range s.Storms {
		if storm.Growing(s.Now) && !storm.OfType() {
			storms = append(storms, storm)
		}
	}
	return storms
}

// Host chooses which of the open storms takes an outbreak, of one type or of all, or none. One that a person has silenced would hide it.
func Host(storms []*Incident, event string, now time.Time) *Incident {
	storms = slices.DeleteFunc(slices.Clone(storms), func(storm *Incident) bool { return storm.Event != event })
	if at := slices.IndexFunc(storms, func(storm *Incident) bool { return storm.Outbreak }); at >= 0 {
		return storms[at]
	}
	if at := slices.IndexFunc(storms, func(storm *Incident) bool { return storm.Growing(now) && storm.Seen == nil }); at >= 0 {
		return storms[at]
	}
	return nil
}
