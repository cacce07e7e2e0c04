package incident

// This file is when the failures of one event type are ours, and when they have ceased to be.

// tenantsWith counts those that have an endpoint which matches.
func (s Survey) tenantsWith(matches func(Customer) bool) int {
	tenants := map[string]bool{}
	for _, c := range s.Customers {
		if matches(c) {
			tenants[c.Tenant] = true
		}
	}
	return len(tenants)
}

// MayBreakOut reports whether enough tenants fail a type for the rest of its survey to be worth reading.
func (s Survey) MayBreakOut() bool { return s.tenantsWith(s.fresh) >= severalTenants }

// sureShare of storm_share is enough where a type surely fails, since most receivers check less of a payload than the strictest do.
const sureShare = 0.1

func isShare(tenants, of int, share float64) bool {
	return tenants >= severalTenants && float64(tenants) >= share*float64(of)
}

// NeedsShapes reports whether many answer as a receiver does that is down, so that only a change in the payloads would point at us.
func (s Survey) NeedsShapes() bool {
	return s.OthersArrive && isShare(s.tenantsWith(s.fresh), s.Takers, s.Rules.StormShare)
}

func (s Survey) typeBreaksOut() bool {
	sure := s.tenantsWith(func(c Customer) bool { return s.fresh(c) && c.Sure })
	return isShare(sure, s.Takers, sureShare*s.Rules.StormShare) || s.NeedsShapes() && s.Reshaped
}

// StillRefuses reports whether one has failed a payload that was made after others had begun to take the type again.
func (s Survey) StillRefuses(c Customer) bool { return c.NewestFailedAt.After(s.FirstRecoveryAt) }

// typeIsMended reports whether the producer seems to have mended it. One receiver that takes it again may only have
// become less strict, and those that have been sent nothing since show nothing.
func (s Survey) typeIsMended() bool {
	members := s.Recovered + len(s.Customers)
	refusing := s.tenantsWith(s.StillRefuses)
	enoughRecovered := s.Recovered > 1 && float64(s.Recovered) >= s.Rules.StormShare*float64(members)
	return enoughRecovered && 2*refusing <= s.Recovered && !isShare(refusing, members, sureShare*s.Rules.StormShare)
}
