package incident_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// down is how the members of these tests fail, unless one says otherwise.
var down = incident.Likeness{Symptom: incident.NoAnswer, Tenant: "acme", MaxTier: webhook.TierOnCall}

func candidate(as incident.Likeness) incident.Candidate {
	return incident.Candidate{Likeness: as, Rules: rules, Serious: true}
}

func seenStorm(members ...incident.Likeness) *incident.Incident {
	storm := stormOf()
	storm.NoteSeen(members, epoch)
	return storm
}

func sceneOf(storms ...*incident.Incident) incident.Scene {
	return incident.Scene{Storms: storms, Now: epoch}
}

func TestTheFifthIncidentBeginsAStorm(t *testing.T) {
	for others, want := range map[int]incident.Kind{0: incident.KindAlone, 3: incident.KindAlone, 4: incident.KindMember} {
		got := incident.Group(candidate(down), incident.Scene{Alone: others, Now: epoch})
		assert.Equal(t, incident.Grouping{Kind: want}, got, others)
	}
}

func TestAStormTakesMembersForFiveMinutesAfterItsLatest(t *testing.T) {
	storm := stormOf()
	growing := incident.Scene{Storms: []*incident.Incident{storm}, Now: at(5*time.Minute - 1)}
	assert.Same(t, storm, incident.Group(candidate(down), growing).Storm)
	assert.False(t, growing.NeedsAlone(candidate(down)))

	grown := incident.Scene{Storms: growing.Storms, Now: at(5 * time.Minute)}
	assert.Equal(t, incident.Grouping{Kind: incident.KindAlone}, incident.Group(candidate(down), grown))
	assert.True(t, grown.NeedsAlone(candidate(down)))

	member := candidate(down)
	member.Own = storm
	assert.Same(t, storm, incident.Group(member, incident.Scene{Now: at(time.Hour)}).Storm, "its own keeps it")
}

func TestWhatAStormDoesNotCoverIsToldOnceAndThenMakesASecondStorm(t *testing.T) {
	first, unlike := seenStorm(down), candidate(down)
	unlike.Symptom = "HTTP 5xx"

	assert.Equal(t, incident.Grouping{Kind: incident.KindAlone}, incident.Group(unlike, sceneOf(first)))
	assert.Equal(t, incident.Grouping{Kind: incident.KindMember, Overflow: true}, incident.Group(unlike, sceneOf(first)))

	second := stormOf()
	assert.Same(t, second, incident.Group(unlike, sceneOf(first, second)).Storm)
	assert.Same(t, first, incident.Group(candidate(down), sceneOf(first, second)).Storm)
	unlike.Serious = false
	assert.Same(t, first, incident.Group(unlike, sceneOf(first, second)).Storm, "refused payloads have no page to lose")
}

func TestACustomerJoinsAStormOnlyInAnOutbreak(t *testing.T) {
	plain, silenced, outbreak := stormOf(), seenStorm(), seenStorm()
	outbreak.Outbreak = true
	for name, c := range map[string]struct {
		inOutbreak bool
		own        *incident.Incident
		scene      incident.Scene
		kind       incident.Kind
		storm      *incident.Incident
	}{
		"beside a storm":          {false, nil, sceneOf(plain), incident.KindDigest, nil},
		"beside many others":      {false, nil, incident.Scene{Alone: 100}, incident.KindDigest, nil},
		"in a silenced storm":     {false, silenced, sceneOf(plain), incident.KindMember, silenced},
		"an outbreak, no storm":   {true, nil, sceneOf(), incident.KindMember, nil},
		"a storm that grows":      {true, nil, sceneOf(silenced, plain), incident.KindMember, plain},
		"only a silenced storm":   {true, nil, sceneOf(silenced), incident.KindMember, nil},
		"the outbreak's own wins": {true, nil, sceneOf(plain, outbreak), incident.KindMember, outbreak},
	} {
		customer := candidate(down)
		customer.Rules.DigestOnly = true
		customer.InOutbreak, customer.Own = c.inOutbreak, c.own
		assert.Equal(t, incident.Grouping{Kind: c.kind, Storm: c.storm}, incident.Group(customer, c.scene), name)
		assert.Equal(t, c.inOutbreak, customer.NeedsScene(), name)
		assert.False(t, c.scene.NeedsAlone(customer), name)
	}
}

func TestEachAcknowledgementCostsAtMostTwoMoreAlerts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for history := range 300 {
		scene, alerts, acknowledgements := sceneOf(), 0, 0
		members := map[*incident.Incident][]incident.Likeness{}
		for range 60 {
			as := randomLikeness(random)
			grouping := incident.Group(candidate(as), scene)
			storm := grouping.Storm
			switch {
			case grouping.Kind == incident.KindAlone:
				scene.Alone++
				alerts++
				continue
			case storm == nil:
				storm = stormOf()
				scene.Storms = append(scene.Storms, storm)
				alerts++
			}
			members[storm] = append(members[storm], as)
			if random.IntN(15) == 0 {
				storm.NoteSeen(members[storm], epoch)
				acknowledgements++
			}
		}
		require.LessOrEqual(t, alerts, 4+1+2*acknowledgements, "history %d", history)
	}
}
