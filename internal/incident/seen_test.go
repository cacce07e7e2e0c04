package incident_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

func covers(storm *incident.Incident, c incident.Candidate) bool {
	return incident.Group(c, sceneOf(storm)).Storm == storm
}

func randomLikeness(random *rand.Rand) incident.Likeness {
	return incident.Likeness{
		Symptom:  []incident.Symptom{incident.NoAnswer, "HTTP 5xx"}[random.IntN(2)],
		Team:     []string{"", "pay"}[random.IntN(2)],
		Tenant:   []string{"", "", "a", "b", "c", "d", "e", "f"}[random.IntN(8)],
		Host:     fmt.Sprint("host", random.IntN(7)),
		Critical: random.IntN(4) == 0,
		MaxTier:  webhook.Tier(2 + random.IntN(2)),
	}
}

func TestSymptoms(t *testing.T) {
	for _, c := range []struct {
		kind    webhook.Kind
		status  int
		symptom incident.Symptom
		refusal bool
	}{
		{webhook.ConnectTimeout, 0, incident.NoAnswer, false},
		{webhook.DNSFailure, 0, incident.NoAnswer, false},
		{webhook.BodyCutShort, 200, incident.NoAnswer, false},
		{webhook.ServerError, 500, "HTTP 5xx", false},
		{webhook.ServerError, 503, "HTTP 5xx", false},
		{webhook.ClientError, 401, "HTTP 401", true},
		{webhook.Throttled, 429, "HTTP 429", true},
		{webhook.Redirect, 302, "redirect", true},
		{webhook.PayloadRefused, 422, incident.RefusedPayloads, false},
		{webhook.BadCertificate, 0, "bad_certificate", false},
	} {
		got := incident.SymptomOf(webhook.Result{Kind: c.kind, StatusCode: c.status})
		assert.Equal(t, c.symptom, got)
		assert.Equal(t, c.refusal, got.Refusal(), got)
	}
}

func TestAnAcknowledgementCoversWhatIsAlikeAndNoWorse(t *testing.T) {
	type L = incident.Likeness
	for name, c := range map[string]struct {
		change func(*L)
		// A presumed one covers more of its own members, and the second storm's of all.
		covered, presumed bool
	}{
		"the same":            {func(*L) {}, true, true},
		"on another host":     {func(l *L) { l.Host = "other.test" }, true, true},
		"a lower max_tier":    {func(l *L) { l.MaxTier-- }, true, true},
		"another symptom":     {func(l *L) { l.Symptom = "HTTP 401" }, false, true},
		"another tenant":      {func(l *L) { l.Tenant = "rival" }, false, true},
		"a host of that name": {func(l *L) { l.Tenant, l.Host = "", "acme" }, false, true},
		"another team":        {func(l *L) { l.Team = "pay" }, false, false},
		"a critical hit":      {func(l *L) { l.Critical = true }, false, false},
		"a higher max_tier":   {func(l *L) { l.MaxTier++ }, false, false},
	} {
		later := candidate(down)
		c.change(&later.Likeness)
		assert.Equal(t, c.covered, covers(seenStorm(down), later), name)

		unwatched := stormOf()
		unwatched.PresumeSeen([]L{down}, epoch)
		assert.Equal(t, c.covered, covers(unwatched, later), "%s, new to an unwatched storm", name)
		member := later
		member.Own = unwatched
		assert.Equal(t, c.presumed, covers(unwatched, member), "%s, in an unwatched storm", name)
		unwatched.Overflow = true
		assert.Equal(t, c.presumed, covers(unwatched, later), "%s, new to a second storm", name)
	}
}

func TestFiveOwnersThatFailAlikeStandForAny(t *testing.T) {
	tenant := func(n int) incident.Likeness {
		return incident.Likeness{Tenant: fmt.Sprint("t", n), Host: "shared.test"}
	}
	host := func(n int) incident.Likeness { return incident.Likeness{Host: fmt.Sprint("h", n)} }
	for name, c := range map[string]struct {
		seen    []incident.Likeness
		later   incident.Likeness
		covered bool
	}{
		"four tenants":         {[]incident.Likeness{tenant(1), tenant(2), tenant(3), tenant(4), tenant(4)}, tenant(9), false},
		"five tenants":         {[]incident.Likeness{tenant(1), tenant(2), tenant(3), tenant(4), tenant(5)}, tenant(9), true},
		"five tenants, a host": {[]incident.Likeness{tenant(1), tenant(2), tenant(3), tenant(4), tenant(5)}, host(9), false},
		"four hosts":           {[]incident.Likeness{host(1), host(2), host(3), host(4), tenant(5)}, host(9), false},
		"five hosts":           {[]incident.Likeness{host(1), host(2), host(3), host(4), host(5)}, host(9), true},
	} {
		assert.Equal(t, c.covered, covers(seenStorm(c.seen...), candidate(c.later)), name)
	}
}

func TestAllThatWasSeenIsCoveredAndNothingWorse(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		members := make([]incident.Likeness, 1+random.IntN(150))
		for n := range members {
			members[n] = randomLikeness(random)
		}
		storm := seenStorm(members...)
		for _, member := range members {
			require.True(t, covers(storm, candidate(member)), member)
			member.MaxTier = webhook.TierEngineering + 1
			require.False(t, covers(storm, candidate(member)), member)
		}
	}
}
