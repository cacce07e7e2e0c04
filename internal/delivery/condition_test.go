package delivery_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
)

func TestCondition(t *testing.T) {
	now := time.Date(2026, 3, 4, 2, 0, 0, 0, time.UTC)
	before, after := now.Add(-time.Second), now.Add(time.Second)
	tripped, due, forced := breaker.Circuit{ProbeAt: after}, breaker.Circuit{ProbeAt: now}, breaker.Circuit{Forced: true}
	window, disabled := delivery.Window{From: now, Until: after}, delivery.FailureHistory{DisabledAt: before}
	coming, over := delivery.Window{From: after, Until: after.Add(time.Hour)}, delivery.Window{From: before, Until: now}
	type state = delivery.EndpointState
	for name, c := range map[string]struct {
		state state
		want  delivery.Condition
	}{
		"new":                      {state{}, delivery.ConditionActive},
		"mended, with an incident": {state{Incident: 1}, delivery.ConditionActive},
		"before its window":        {state{Window: coming}, delivery.ConditionActive},
		"at its window's end":      {state{Window: over}, delivery.ConditionActive},
		"after a failed request":   {state{FailingSince: before}, delivery.ConditionFailing},
		"tripped":                  {state{FailingSince: before, Circuit: tripped}, delivery.ConditionCircuitOpen},
		"due for a probe":          {state{FailingSince: before, Circuit: due}, delivery.ConditionCircuitHalfOpen},
		"tripped, in its window":   {state{Circuit: tripped, Window: window}, delivery.ConditionMaintenance},
		"forced, in its window":    {state{Circuit: forced, Window: window}, delivery.ConditionCircuitForced},
		"paused and forced":        {state{PauseReason: "moving", Circuit: forced}, delivery.ConditionPaused},
		"disabled and paused":      {state{FailureHistory: disabled, PauseReason: "moving"}, delivery.ConditionDisabled},
	} {
		assert.Equal(t, c.want, c.state.Condition(now), name)
	}
}

func TestUrgency(t *testing.T) {
	now := time.Date(2026, 3, 4, 2, 0, 0, 0, time.UTC)
	var urgencies []int
	for _, state := range []delivery.EndpointState{
		{},
		{Window: delivery.Window{From: now, Until: now.Add(time.Hour)}, Incident: 1},
		{FailureHistory: delivery.FailureHistory{DisabledAt: now}},
		{FailingSince: now},
		{Incident: 1},
		{PauseReason: "moving"},
		{Circuit: breaker.Circuit{Forced: true}},
		{Circuit: breaker.Circuit{ProbeAt: now}},
		{Circuit: breaker.Circuit{ProbeAt: now.Add(time.Second)}},
	} {
		urgencies = append(urgencies, state.Urgency(now))
	}
	assert.Zero(t, urgencies[0])
	assert.IsIncreasing(t, urgencies)
}
