package budget

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// ask begins a claim, and returns whether it has been granted and how to end it.
func ask(t *testing.T, b *Budget, claim Claim) (granted func() bool, end func()) {
	ctx, end := context.WithCancel(t.Context())
	var got atomic.Bool
	go func() {
		if release, err := b.Take(ctx, claim); err == nil {
			got.Store(true)
			<-ctx.Done()
			release()
		}
	}()
	synctest.Wait()
	return func() bool { synctest.Wait(); return got.Load() }, end
}

func TestWhoPassesAFullBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(10)
		_, endFlood := ask(t, b, Claim{Size: 20, Holders: []string{"flood"}})
		more, _ := ask(t, b, Claim{Size: 1, Holders: []string{"flood"}})
		other, _ := ask(t, b, Claim{Size: 10, Holders: []string{"other"}})
		urgent, _ := ask(t, b, Claim{Size: 1, Urgent: true, Holders: []string{"third"}})
		assert.Equal(t, []bool{false, true, true}, []bool{more(), other(), urgent()})
		endFlood()
		assert.True(t, more())
	})
}

func TestALargeClaimIsNotPassedForEverAndMayGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(10)
		ask(t, b, Claim{Size: 1})
		large, giveUp := ask(t, b, Claim{Size: 20})
		small, _ := ask(t, b, Claim{Size: 1})
		assert.False(t, large() || small())
		giveUp()
		assert.True(t, small())
	})
}

func TestAnyClaimsStayWithinTheBoundAndAllEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, random := New(10), rand.New(rand.NewPCG(1, 2))
		var all sync.WaitGroup
		var inUse atomic.Int64
		for range 500 {
			claim := Claim{Size: 1 + random.IntN(20), Urgent: random.IntN(4) == 0, Holders: []string{string(rune('a' + random.IntN(5)))}}
			patience, lasts := time.Duration(random.IntN(200))*time.Second, time.Duration(random.IntN(1000))*time.Millisecond
			all.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if release, err := b.Take(ctx, claim); err == nil {
					assert.LessOrEqual(t, inUse.Add(int64(claim.Size)), int64(40))
					time.Sleep(lasts)
					inUse.Add(-int64(claim.Size))
					release()
					release()
				}
			})
		}
		all.Wait()
		assert.Zero(t, b.used+len(b.held)+len(b.waiting))
	})
}
