// Package budget bounds the bytes that a process holds at once, and makes the rest wait.
package budget

import (
	"context"
	"slices"
	"sync"
)

// Claim asks for bytes.
type Claim struct {
	Size int
	// Urgent has a step of room that others cannot fill.
	Urgent bool
	// Holders are whom it counts against, such as an endpoint and its tenant. Each that
	// holds nothing yet has another such step, so that no holder can shut the rest out.
	Holders []string
}

// Budget gives anyone two steps of room. It is safe for concurrent use.
type Budget struct {
	step int

	mutex   sync.Mutex
	used    int
	held    map[string]int
	waiting []*waiter
}

type waiter struct {
	Claim
	granted chan struct{}
}

// New returns one. No claim may be larger than two steps.
func New(step int) *Budget { return &Budget{step: step, held: map[string]int{}} }

// Take waits for room, in turn. release may be called more than once.
func (b *Budget) Take(ctx context.Context, claim Claim) (release func(), err error) {
	w := &waiter{claim, make(chan struct{})}
	b.change(func() { b.waiting = append(b.waiting, w) })
	release = sync.OnceFunc(func() {
		b.change(func() {
			if at := slices.Index(b.waiting, w); at >= 0 {
				b.waiting = slices.Delete(b.waiting, at, at+1)
			} else {
				b.count(claim, -claim.Size)
			}
		})
	})
	select {
	case <-w.granted:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, ctx.Err()
	}
}

// change then grants what fits. Only a claim with more room may pass one that waits,
// or small ones would keep a large one waiting for ever.
func (b *Budget) change(do func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	do()
	blockedAt := 0
	b.waiting = slices.DeleteFunc(b.waiting, func(w *waiter) bool {
		if room := b.roomFor(w.Claim); room <= blockedAt || b.used+w.Size > room {
			blockedAt = max(blockedAt, room)
			return false
		}
		b.count(w.Claim, w.Size)
		close(w.granted)
		return true
	})
}

func (b *Budget) roomFor(claim Claim) int {
	steps := 2
	if claim.Urgent {
		steps++
	}
	for _, holder := range claim.Holders {
		if b.held[holder] == 0 {
			steps++
		}
	}
	return steps * b.step
}

func (b *Budget) count(claim Claim, size int) {
	b.used += size
	for _, holder := range claim.Holders {
		b.held[holder] += size
		if b.held[holder] == 0 {
			delete(b.held, holder)
		}
	}
}
