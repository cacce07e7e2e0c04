package incident

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
)

// This file is whose fault it is when customers' endpoints fail: each owner's, unless many begin to at once.

// Silence leaves an incident to the digest, since its endpoint's profile has become a customer's.
func (i *Incident) Silence(now time.Time) {
	i.Say("Its endpoint now has a customer's profile, so its pages have ended, and only the digest will tell of it.")
	i.endPages()
	i.Move(Placement{Kind: KindDigest}, now)
}

// EndOutbreak stops a storm's customers from paging. why begins a sentence.
func (i *Incident) EndOutbreak(why string, now time.Time) {
	if i.Outbreak {
		i.Outbreak = false
		i.LogAndSay(now, "%s, so any that still fail are left to their contacts and the digest.", why)
	}
}

// Customer is how one customer's endpoint has fared lately.
type Customer struct {
	Endpoint, Tenant string
	// TroubleSince is when its requests began to fail or its deliveries to be late, or zero.
	TroubleSince                 time.Time
	LastSuccessAt, LastFailureAt time.Time
	// Failures counts those in a row.
	Failures int
	// WasHealthy says that it has had a success since it was last cleared, and is not held.
	WasHealthy bool
	// Member says that it is in trouble in a storm.
	Member bool
	// Sure says that it is one type that fails there, and not the receiver. NewestFailedAt is when the newest to fail was accepted.
	Sure           bool
	NewestFailedAt time.Time
}

// severalTenants must fail together, so that no one or two can page us.
const severalTenants = 3

// Survey is the customers' endpoints that have had a success within two storm windows, or are in trouble.
// A survey of one event type has only those at which that fails, each as it has fared with that type.
type Survey struct {
	Event string
	// Takers counts the tenants that have lately been sent that type.
	Takers int
	// OthersArrive says that customers still take other types, and Reshaped that this one's fields have changed.
	OthersArrive, Reshaped bool
	// HasStorm says that the type has one. FirstRecoveryAt is when the first of its members that have recovered did.
	HasStorm        bool
	FirstRecoveryAt time.Time

	Customers []Customer
	// Recovered counts the outbreak's members that have.
	Recovered int
	Rules     policy.Escalation
	Now       time.Time
}

// typeWindows is how many storm windows a type's failures may be spread over, since each customer may get it only now and then.
const typeWindows = 12

// Window is how lately a failure must have begun to count.
func (s Survey) Window() time.Duration {
	if s.Event != "" {
		return TypeWindow(s.Rules)
	}
	return s.Rules.StormWindow
}

// TypeWindow is that for a survey of one type.
func TypeWindow(rules policy.Escalation) time.Duration { return typeWindows * rules.StormWindow }

// Lasting is how long one failure must stand to count.
func (s Survey) Lasting() time.Duration { return s.Rules.StormWindow / 10 }

// fresh reports whether an endpoint has just begun to fail, and for more than one request or a moment. One is enough of a type that is known to be bad.
func (s Survey) fresh(c Customer) bool {
	lasted := s.Now.Sub(c.TroubleSince)
	noBlip := c.Failures > 1 || lasted >= s.Lasting() || s.HasStorm && c.Sure
	return c.WasHealthy && !c.Member && !c.TroubleSince.IsZero() && lasted < s.Window() && noBlip
}

// share is how much of those that were healthy is failing, and of how many tenants. Each tenant weighs
// the same, however many endpoints it has. One that has long been failing is on neither side.
func (s Survey) share() (share float64, tenants int) {
	// Measured from now, the successes of one batch could leave the window before its failures.
	healthySince := cmp.Or(s.Began(), s.Now).Add(-s.Rules.StormWindow)
	failing, tried := map[string]float64{}, map[string]float64{}
	for _, c := range s.Customers {
		if c.Member || s.fresh(c) {
			failing[c.Tenant]++
			tried[c.Tenant]++
		} else if c.LastSuccessAt.After(healthySince) {
			tried[c.Tenant]++
		}
	}
	for _, tenant := range slices.Sorted(maps.Keys(failing)) {
		share += failing[tenant] / tried[tenant]
	}
	return share / float64(max(1, len(tried))), len(failing)
}

// Fresh lists the endpoints that an outbreak would take in. No member's clock is earlier than this one, or one that
// failed by chance would hasten the pages. A type's failures may have begun long before anyone could be told.
func (s Survey) Fresh() (endpoints []string, clock time.Time) {
	for _, c := range s.Customers {
		if s.fresh(c) {
			endpoints = append(endpoints, c.Endpoint)
		}
	}
	if s.Event != "" {
		return endpoints, s.Now
	}
	return endpoints, s.Began()
}

// Began is when half of those had begun to fail, or zero if there are none.
func (s Survey) Began() time.Time {
	var began []time.Time
	for _, c := range s.Customers {
		if s.fresh(c) {
			began = append(began, c.TroubleSince)
		}
	}
	if len(began) == 0 {
		return time.Time{}
	}
	slices.SortFunc(began, time.Time.Compare)
	return began[(len(began)-1)/2]
}

// BreaksOut reports whether so many have begun to fail together that the fault is likely ours.
func (s Survey) BreaksOut() bool {
	if s.Event != "" {
		return s.typeBreaksOut()
	}
	fresh, _ := s.Fresh()
	share, tenants := s.share()
	return len(fresh) >= s.Rules.StormThreshold && tenants >= severalTenants && share >= s.Rules.StormShare
}

// Over reports whether an outbreak has passed: few still fail or, since a retry may be hours
// away, many have recovered and few have failed again lately.
func (s Survey) Over() bool {
	if s.Event != "" {
		return s.typeIsMended()
	}
	members, failedLately := s.Recovered, 0
	for _, c := range s.Customers {
		if c.Member || s.fresh(c) {
			members++
			// One that is only late shows no sign of recovery either.
			if s.Now.Sub(c.LastFailureAt) < s.Rules.ResolveAfter || c.LastFailureAt.Before(c.TroubleSince) {
				failedLately++
			}
		}
	}
	share, tenants := s.share()
	return tenants < severalTenants || share < s.Rules.StormShare/2 ||
		float64(s.Recovered) >= s.Rules.StormShare*float64(members) && 3*failedLately <= s.Recovered
}
