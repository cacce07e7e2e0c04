package sim

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/promises"
)

// This file scores the warnings: of queues that slowly outgrow their deadlines, and of a company whose queues never do.

var deadlines = map[v1.Priority]time.Duration{critical: 30 * time.Second, high: 5 * time.Minute}

// bottleneck is an endpoint that takes one delivery in each gap.
type bottleneck struct {
	*entry
	gap         time.Duration
	orderingKey string
}

// addBottleneck draws its kind.
func (s *study) addBottleneck(name string, gap time.Duration) *bottleneck {
	b := &bottleneck{entry: s.add(name, ""), gap: gap}
	width := time.Duration(1)
	switch s.dice.IntN(3) {
	case 0:
		b.settings["rate_limit"] = fmt.Sprint(1 / gap.Seconds())
		return b
	case 1:
		b.orderingKey = "one"
	default:
		width = time.Duration(1 + s.dice.IntN(2))
		b.settings["max_in_flight"] = fmt.Sprint(int(width))
	}
	s.troubles = append(s.troubles, func(_ *process, request sender.Request) (webhook.Result, bool) {
		return answered(http.StatusOK, between(s.dice, width*b.gap*3/4, width*b.gap*4/3)), request.Endpoint.Name == name
	})
	return b
}

func (s *study) warnings() []promises.Message {
	return slices.DeleteFunc(slices.Clone(s.record.Messages), func(m promises.Message) bool { return m.Medium != promises.Warning })
}

// firstBreach is the deadline that was missed first, or zero.
func (s *study) firstBreach() (at time.Time) {
	listed, err := s.reader().ListIncidents(background, &v1.ListIncidentsRequest{IncludeResolved: true})
	require.NoError(s.t, err)
	for _, incident := range listed.GetIncidents() {
		at = earliest(at, incident.GetOpenedAt().AsTime())
	}
	return at
}

// warnedInTime has events come, by chance, faster than a receiver takes them. It is at most twice as fast.
func warnedInTime(t *testing.T, seed uint64) (inTime bool) {
	inStudy(t, seed, func(s *study) {
		priority := pick(s.dice, []v1.Priority{critical, high})
		deadline := deadlines[priority]
		var b *bottleneck
		s.inTurn(func() {
			b = s.addBottleneck("billing", between(s.dice, deadline/150, min(deadline/40, 2500*time.Millisecond)))
			s.deploy()
		})
		overload := 1.15 + 0.85*s.dice.Float64()
		s.repeat(s.about(time.Duration(float64(b.gap)/overload)), func() { s.emit(b.entry, eventNames[1], priority, b.orderingKey) })
		for giveUpAt := time.Now().Add(40 * deadline); s.firstBreach().IsZero(); s.runFor(deadline / 4) {
			require.True(t, time.Now().Before(giveUpAt), "seed %d has no breach", seed)
		}
		warnings := s.warnings()
		inTime = len(warnings) > 0 && s.firstBreach().Sub(warnings[0].At) >= deadline/2
	})
	return inTime
}

// TestWarningsComeInTime is part of `make diagnose`.
func TestWarningsComeInTime(t *testing.T) {
	seeds := seedsOfStudy(3)
	late := slices.DeleteFunc(slices.Clone(seeds), func(seed uint64) bool { return warnedInTime(t, seed) })
	fmt.Printf("Of %d breaches that built up slowly, %d were warned of with half the deadline left.\n", len(seeds), len(seeds)-len(late))
	assert.LessOrEqual(t, len(late), len(seeds)/10, "late at seeds %v", late)
}

// falseWarnings counts those of a day in which three bottlenecks get a trickle of events, and bursts that take up to three quarters of a deadline.
func falseWarnings(t *testing.T, seed uint64) (count int) {
	inStudy(t, seed, func(s *study) {
		var all []*bottleneck
		s.inTurn(func() {
			for n := range 3 {
				all = append(all, s.addBottleneck(fmt.Sprint("app-", n), between(s.dice, 500*time.Millisecond, 2500*time.Millisecond)))
			}
			s.deploy()
		})
		for _, b := range all {
			s.repeat(s.about(30*time.Minute), func() { s.emit(b.entry, eventNames[0], pick(s.dice, priorities[1:]), "") })
			s.repeat(func() time.Duration { return between(s.dice, 2*time.Hour, 12*time.Hour) }, func() { s.burst(b) })
		}
		s.runFor(day)
		require.Zero(t, s.firstBreach(), "seed %d is no healthy company", seed)
		for _, warning := range s.warnings() {
			t.Logf("seed %d, at %s: %s", seed, warning.At, warning.Text)
		}
		count = len(s.warnings())
	})
	return count
}

// burst comes at once, or spread over a part of the time that it takes.
func (s *study) burst(b *bottleneck) {
	priority := pick(s.dice, []v1.Priority{critical, high})
	takes := min(between(s.dice, deadlines[priority]/10, deadlines[priority]*3/4), 100*b.gap)
	spread := pick(s.dice, []float64{0, 0.3, 0.7})
	for n := range int(takes / b.gap) {
		s.spawn(time.Duration(float64(n)*spread*float64(b.gap)), "producer", func() { s.emit(b.entry, eventNames[1], priority, b.orderingKey) })
	}
}

// TestFewWarningsAreFalse is part of `make diagnose`.
func TestFewWarningsAreFalse(t *testing.T) {
	seeds := seedsOfStudy(1)
	warned := map[uint64]int{}
	total := 0
	for _, seed := range seeds {
		if count := falseWarnings(t, seed); count > 0 {
			warned[seed] = count
			total += count
		}
	}
	fmt.Printf("A healthy company got %d warnings in %d days.\n", total, len(seeds))
	assert.Less(t, 7*total, len(seeds), "by seed: %v", warned)
}
