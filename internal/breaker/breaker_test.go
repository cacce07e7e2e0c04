package breaker_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	rules = policy.Default().Circuit
	epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
)

// play takes a step for each character: + a success, - a failure, ? a refused
// payload, w 59s, s 1s, i nothing waiting, F forced, R and r released with and
// without deliveries waiting.
func play(c breaker.Circuit, now time.Time, steps string) (breaker.Circuit, time.Time) {
	kinds := map[rune]webhook.Kind{'+': webhook.Success, '-': webhook.ServerError, '?': webhook.PayloadRefused}
	for _, step := range steps {
		switch step {
		case 'w':
			now = now.Add(59 * time.Second)
		case 's':
			now = now.Add(time.Second)
		case 'i':
			c = c.Idle()
		case 'F':
			c = c.Force()
		case 'R', 'r':
			c = c.Release(step == 'R', now)
		default:
			c = c.Record(rules, c.Generation, kinds[step], now)
		}
	}
	return c, now
}

func TestTransitions(t *testing.T) {
	for want, histories := range map[breaker.State][]string{
		breaker.Closed:   {"", "----", "----+----", "----???", "-----ws+++", "-----ws+i", "-----ws+++----", "Fr", "-----r", "R"},
		breaker.Open:     {"-----", "----?-", "-----w", "-----ws-", "-----ws++-w", "Fwwww", "-----ws+Fi"},
		breaker.HalfOpen: {"-----ws", "-----ws++", "-----ws++?", "-----wsi", "-----ws++-ws++", "FR", "-----R"},
	} {
		for _, steps := range histories {
			c, now := play(breaker.Circuit{}, epoch, steps)
			assert.Equal(t, want, c.State(now), steps)
		}
	}
}

func TestNoResultFromBeforeAChangeMovesIt(t *testing.T) {
	const steps = "+----?wsiFRr"
	random := rand.New(rand.NewPCG(1, 2))
	c, now, changes := breaker.Circuit{}, epoch, 0
	for range 20_000 {
		before, step := c, steps[random.IntN(len(steps)):][:1]
		if c.State(now) == breaker.Open && (step == "+" || step == "-" || step == "?") {
			continue // the gate admits nothing
		}
		if c, now = play(c, now, step); c.State(now) != before.State(now) {
			changes++
			require.Equal(t, c, c.Record(rules, before.Generation, webhook.ServerError, now))
			require.Equal(t, c, c.Record(rules, before.Generation, webhook.Success, now))
		}
		require.Less(t, c.Successes, rules.HalfOpenRequests)
	}
	require.Greater(t, changes, 1000)
}
