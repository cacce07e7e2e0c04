package tenancy_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestWhereEachPriorityIsRefused(t *testing.T) {
	rules := policy.Default()
	for name, c := range map[string]struct {
		others   int
		shared   bool
		ceilings [4]int
	}{
		"alone":                      {0, false, [4]int{2_000_000, 1_800_000, 1_500_000, 1_000_000}},
		"beside idle tenants":        {0, true, [4]int{1_800_000, 1_700_000, 1_500_000, 1_000_000}},
		"beside one that holds less": {100_000, true, [4]int{1_700_000, 1_600_000, 1_400_000, 900_000}},
	} {
		for n, priority := range webhook.Priorities {
			backlog := tenancy.Backlog{Held: map[string]int{"acme": c.ceilings[n] - 1, "rival": c.others}, Shared: c.shared}
			assert.NoError(t, backlog.Admit(rules, webhook.Event{Tenant: "acme", Priority: priority}, 1), name, priority)
			assert.Error(t, backlog.Admit(rules, webhook.Event{Tenant: "acme", Priority: priority}, 2), name, priority)
		}
	}
}

func TestNoTenantIsRefusedWhileOneThatHoldsMoreIsHeard(t *testing.T) {
	random, rules := rand.New(rand.NewPCG(1, 2)), policy.Default()
	rules.MaxBacklog = 1000
	tenants := []string{"", "acme", "rival", "third"}
	for range 50 {
		backlog, total := tenancy.Backlog{Held: map[string]int{}, Shared: true}, 0
		for range 3000 {
			tenant, priority := tenants[min(random.IntN(4), random.IntN(4))], webhook.Priorities[random.IntN(4)]
			if backlog.Admit(rules, webhook.Event{Tenant: tenant, Priority: priority}, 1) == nil {
				backlog.Held[tenant]++
				total++
				continue
			}
			for other, held := range backlog.Held {
				if held > backlog.Held[tenant] {
					require.Error(t, backlog.Admit(rules, webhook.Event{Tenant: other, Priority: priority}, 1), "%q was refused: %v", tenant, backlog.Held)
				}
			}
		}
		require.LessOrEqual(t, total, rules.MaxBacklog)
		require.NoError(t, backlog.Admit(rules, webhook.Event{Tenant: "newcomer", Priority: webhook.Low}, 1), backlog.Held)
	}
}

func TestNoTenantGetsMoreThanHalfAndNoneGoesWithout(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var ready []tenancy.Queue
		tenants := 2 + random.IntN(4)
		for tenant := range tenants {
			for endpoint := range 1 + random.IntN(6) {
				class := tenancy.Class{Priority: webhook.Priorities[random.IntN(4)], Stalled: random.IntN(4) == 0}
				ready = append(ready, tenancy.Queue{Class: class, Tenant: fmt.Sprint(tenant), Endpoint: fmt.Sprint(tenant, ".", endpoint)})
			}
		}
		var turns tenancy.Turns
		got, total := map[string]int{}, 0
		for total < 200 {
			for _, share := range turns.Deal(ready, 1+random.IntN(16), webhook.Low) {
				turns.Took(share.Tenant, share.Count)
				got[share.Tenant] += share.Count
				total += share.Count
			}
		}
		require.Len(t, got, tenants, "%v", ready)
		for _, count := range got {
			require.LessOrEqual(t, count, total/2+4, "%v of %v", got, ready)
		}
	}
}
