package incident_test

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// at is a time since the epoch, when each incident here opens.
func at(after time.Duration) time.Time { return epoch.Add(after) }

// never is the time of what will not happen.
var never time.Time

// alerted is an incident whose first notices have been taken.
func alerted() *incident.Incident {
	i := open(serious)
	i.TakeEffects()
	return i
}

// atTier is an incident that its clock has taken to a tier, with its notices taken.
func atTier(tier webhook.Tier) *incident.Incident {
	i := open(serious)
	for range tier - webhook.TierAutomated {
		step(i, i.NextTierAt())
	}
	i.TakeEffects()
	return i
}

func placed(place incident.Placement) *incident.Incident {
	i := incident.New(2, "b", place, serious, epoch)
	i.Rules = rules
	return i
}

func newMember() *incident.Incident {
	return placed(incident.Placement{Kind: incident.KindMember, Storm: 9})
}

func newCustomer() *incident.Incident {
	i := placed(incident.Placement{Kind: incident.KindDigest})
	i.Customer = true
	return i
}

func newDrill() *incident.Incident {
	return incident.NewDrill(3, "ops", time.Minute, webhook.TierEngineering, false, epoch)
}

// stormOf is storm 9, with its first notices taken.
func stormOf(cohorts ...incident.Cohort) *incident.Incident {
	storm := incident.NewStorm(9, epoch)
	storm.Rules = rules
	if len(cohorts) > 0 {
		storm.Gather(cohorts, epoch)
	}
	storm.TakeEffects()
	return storm
}

// failing is one member that has been in serious trouble since the epoch, but for the changes.
func failing(changes ...func(*incident.Cohort)) incident.Cohort {
	cohort := incident.Cohort{Open: true, Serious: true, Rules: rules, MaxTier: webhook.TierEngineering, Members: 1, ClockStart: epoch}
	for _, change := range changes {
		change(&cohort)
	}
	return cohort
}

func recovered(c *incident.Cohort) { c.Open = false }

func ofTeam(name string) func(*incident.Cohort) {
	return func(c *incident.Cohort) { c.Rules = teamRules(name) }
}

// teamRules are those of a team with its own channel, responder and keys.
func teamRules(name string) policy.Escalation {
	own := rules
	own.Team = name
	own.TeamPagers = policy.TeamPagers{OnCall: true, Lead: true}
	own.AlertChannel = "#" + name
	own.Responders = []string{name + "@example.com", "duty@example.com"}
	return own
}

func step(i *incident.Incident, now time.Time) { i.TakeStep(now, now) }

func becomeQuiet(i *incident.Incident, now time.Time) {
	i.Observe(incident.Health{CircuitClosed: true, LastSuccessAt: now}, now)
}

func takeNotices(i *incident.Incident) []notify.Notice {
	_, notices := i.TakeEffects()
	return notices
}

// takePages takes the notices, and names the audiences of those of one kind.
func takePages(i *incident.Incident, kind notify.Kind) (audiences []notify.Audience) {
	for _, notice := range takeNotices(i) {
		if notice.Kind == kind {
			audiences = append(audiences, notice.Audience)
		}
	}
	return audiences
}

func takeKinds(i *incident.Incident) (kinds []notify.Kind) {
	for _, notice := range takeNotices(i) {
		kinds = append(kinds, notice.Kind)
	}
	return kinds
}

// pageTimes says how long after the epoch each audience is paged, if nothing else happens.
type pageTimes map[notify.Audience]time.Duration

func runClock(i *incident.Incident) pageTimes {
	times := pageTimes{}
	for range 100 { // so that a step that is never taken fails a test, and does not hang it
		next := i.NextStepAt()
		if next.IsZero() {
			break
		}
		step(i, next)
		for _, audience := range takePages(i, notify.TriggerPage) {
			times[audience] = next.Sub(epoch)
		}
	}
	return times
}
