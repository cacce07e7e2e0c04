package policy_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestEachWaitSpreadsOverAQuarterEitherWay(t *testing.T) {
	retry, random := policy.Default().Retry, rand.New(rand.NewPCG(1, 2))
	for attempt, step := range map[int]time.Duration{
		1: time.Second, 2: 5 * time.Second, 3: 30 * time.Second, 4: 2 * time.Minute, 5: 10 * time.Minute, 99: 10 * time.Minute,
	} {
		require.Equal(t, step*3/4, retry.Wait(attempt, 0, 0))
		require.Equal(t, step, retry.Wait(attempt, 0, 0.5))
		require.InEpsilon(t, step*5/4, retry.Wait(attempt, 0, 0.999999), 0.0001)
		for range 1000 {
			require.InEpsilon(t, step, retry.Wait(attempt, 0, random.Float64()), 0.25)
		}
	}
}

func TestRetryAfterIsACappedFloor(t *testing.T) {
	for retryAfter, want := range map[time.Duration]time.Duration{
		-time.Second: 3750 * time.Millisecond, time.Second: 3750 * time.Millisecond,
		2 * time.Minute: 2 * time.Minute, webhook.Day: 10 * time.Minute,
	} {
		assert.Equal(t, want, policy.Default().Retry.Wait(2, retryAfter, 0), retryAfter)
	}
}

func TestStatuses(t *testing.T) {
	for _, row := range []struct {
		codes         []int
		kind          webhook.Kind
		final, counts bool
	}{
		{[]int{200, 204, 299}, webhook.Success, false, false},
		{[]int{500, 503, 599}, webhook.ServerError, false, true},
		{[]int{429}, webhook.Throttled, false, true},
		{[]int{400, 409, 413, 422}, webhook.PayloadRefused, true, false},
		{[]int{401, 403, 404, 408, 410, 499}, webhook.ClientError, true, true},
		{[]int{300, 302, 399}, webhook.Redirect, true, true},
	} {
		for _, code := range row.codes {
			assert.Equal(t, row.kind, policy.KindOfStatus(code), code)
		}
		assert.Equal(t, row.final, policy.Default().Retry.IsFinal(webhook.Result{Kind: row.kind}), row.kind)
		assert.Equal(t, row.counts, policy.CountsTowardCircuit(row.kind), row.kind)
	}
}

func TestPriorities(t *testing.T) {
	rules := policy.Default()
	raised := webhook.Endpoint{Attempts: map[webhook.Priority]int{webhook.Low: 7}}
	for priority, want := range map[webhook.Priority]struct {
		deadline time.Duration
		budget   int
	}{
		webhook.Critical: {30 * time.Second, 5},
		webhook.High:     {5 * time.Minute, 3},
		webhook.Normal:   {time.Hour, 2},
		webhook.Low:      {24 * time.Hour, 7},
	} {
		assert.Equal(t, want.deadline, rules.Priorities[priority].Deadline)
		assert.Equal(t, want.budget, rules.For(raised).Budget(priority))
	}
	assert.Equal(t, 1, rules.For(webhook.Endpoint{}).Budget(webhook.Low))
}
