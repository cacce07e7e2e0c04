package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// scenario is a company and its weeks. It is plain data, so that it can be run again with parts left out.
type scenario struct {
	seed   uint64
	policy policyFile
	// created are the endpoints that belong to the API.
	created []*v1.Endpoint
	// rivals says that there are two workers, which take steps between each other's transactions.
	rivals, unwatchedPager bool
	// orderedShare of the events have an ordering key.
	orderedShare float64
	steps        []step
	// studied says that it is a study's, in which no promise is checked and so nothing is watched.
	studied bool
}

// step is one operation, at a time from the start.
type step struct {
	at        time.Duration
	operation *operation
	// undoes says that it is the operation's second half.
	undoes   bool
	endpoint string
	// luck seeds all its choices.
	luck uint64
	// midway, if set, has it wait for a worker to begin so many transactions, and come before the last.
	midway countdown
}

// operation is something that a person, a receiver or a fault does.
type operation struct {
	name   string
	weight int
	// busy says that it matters only with events under way, so some are mostly sent at about the same time.
	busy bool
	// troubled says that it matters only in an incident, so one is mostly brought about some minutes before.
	troubled bool
	do       func(*doing)
	// undo, if set, mostly follows, minutes or weeks later.
	undo func(*doing)
}

func operations() []*operation {
	return slices.Concat(receiverChanges, endpointOperations, deliveryOperations, incidentOperations, policyOperations, faults)
}

func (s scenario) endpoints() (names []string) {
	for _, e := range slices.Concat(s.policy.endpoints, s.created) {
		names = append(names, e.GetName())
	}
	return names
}

// newScenario makes a seed's. With a length, it is that long and has every operation; otherwise it is a few dozen steps.
func newScenario(seed uint64, length time.Duration) scenario {
	dice := rand.New(rand.NewPCG(seed, 0))
	s := scenario{seed: seed, policy: drawPolicy(dice), rivals: dice.IntN(3) == 0, unwatchedPager: dice.IntN(50) == 0 && length == 0}
	s.orderedShare = pick(dice, []float64{0, 0.5, 1})
	s.drawEndpoints(dice, length != 0 || dice.IntN(6) == 0)

	// Each seed has a few operations, so that any two of them meet again and again.
	share := pick(dice, []float64{0.12, 0.25, 0.5})
	var deck []*operation
	for _, op := range operations() {
		if length != 0 || dice.Float64() < share*math.Sqrt(float64(op.weight)) {
			deck = append(deck, slices.Repeat([]*operation{op}, op.weight)...)
		}
	}
	deck = append(deck, slices.Repeat([]*operation{sending}, 1+len(deck)/2)...)

	longestGap := pick(dice, []time.Duration{20 * time.Minute, day, 8 * day})
	count := 10 + dice.IntN(30)
	if length == 0 && dice.IntN(25) == 0 { // some faults need a past
		count *= 5
	}
	if length != 0 {
		longestGap = day
	}
	focus := pick(dice, s.endpoints())
	for at := time.Second; at < length || length == 0 && len(s.steps) < count; at += between(dice, 20*time.Millisecond, longestGap) {
		if length != 0 && dice.IntN(20) == 0 {
			focus = pick(dice, s.endpoints())
		}
		s.addStep(dice, step{at: at, operation: pick(dice, deck), endpoint: focus, luck: dice.Uint64()})
	}
	slices.SortStableFunc(s.steps, func(a, b step) int { return int(a.at - b.at) })
	return s
}

func (s *scenario) drawEndpoints(dice *rand.Rand, many bool) {
	own, customers := dice.IntN(3), dice.IntN(3)
	if many {
		own, customers = 1+dice.IntN(len(ownEndpoints)), len(customerEndpoints)-dice.IntN(4)
	} else if own+customers == 0 {
		customers = 1
	}
	for _, name := range slices.Concat(ownEndpoints[:own], customerEndpoints[:customers]) {
		e := drawEndpoint(dice, name, firstTenant(name))
		if inFile := dice.IntN(4) == 0; inFile == (e.GetTenant() != "") {
			s.policy.endpoints = append(s.policy.endpoints, e)
		} else {
			s.created = append(s.created, e)
		}
	}
}

func (s *scenario) addStep(dice *rand.Rand, next step) {
	if dice.IntN(4) == 0 {
		next.endpoint = pick(dice, s.endpoints())
	}
	if dice.IntN(6) == 0 {
		next.midway = countdown(1 + dice.IntN(6))
	}
	s.steps = append(s.steps, next)
	if next.operation.busy && dice.IntN(4) > 0 {
		about := next.at + time.Duration(dice.IntN(1000)-300)*time.Millisecond
		s.steps = append(s.steps, step{at: about, operation: sending, endpoint: next.endpoint, luck: dice.Uint64()})
	}
	if next.operation.troubled && dice.IntN(4) > 0 {
		before := max(time.Second, next.at-between(dice, time.Minute, 20*time.Minute))
		s.steps = append(s.steps, step{at: before, operation: breaking, endpoint: next.endpoint, luck: dice.Uint64()})
	}
	if next.operation.undo != nil && dice.IntN(8) > 0 {
		next.undoes = true
		next.at += lengthOf(dice, time.Minute, 20*time.Minute, 5*time.Hour, day, 4*day, 4*day, 32*day)
		s.steps = append(s.steps, next)
	}
}

// between is as likely to be in any one order of magnitude as in another.
func between(dice *rand.Rand, least, most time.Duration) time.Duration {
	return time.Duration(float64(least) * math.Pow(float64(most)/float64(least), dice.Float64())).Round(time.Millisecond)
}

// lengthOf is about one of some.
func lengthOf(dice *rand.Rand, usual ...time.Duration) time.Duration {
	length := pick(dice, usual)
	return between(dice, length*2/3, length*3/2).Round(time.Second)
}
