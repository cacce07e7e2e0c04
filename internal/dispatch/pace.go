package dispatch

import (
	"runtime"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// pace says how much a route may have under way.
type pace interface {
	room(under load, now time.Time) room
	// rest is how long to wait before looking for work that this process was not told of, after a search that took some time.
	rest(searched time.Duration) time.Duration
	// most is about as much as is ever under way.
	most() int
}

// load is what is under way. urgent are among all, and took room that only critical deliveries could.
type load struct{ all, urgent int }

// room is for how many more, down to a priority.
type room struct {
	count  int
	lowest webhook.Priority
	// ceiling is for how many in all, of any priority.
	ceiling int
	// againAt, if set, is when there may be more though nothing has ended. It is always set if there is none.
	againAt time.Time
}

// searchInterval is how soon work is found that another process queued, or that only waited for a time.
const searchInterval = 100 * time.Millisecond

const (
	// The requests under way may grow by growthPerCore in each growthInterval. Slow receivers thus get
	// as many as they need, while the engine has time to tell those that hang before they are thousands.
	growthPerCore  = 64
	growthInterval = 50 * time.Millisecond
	// Past mostRequests, only critical deliveries are admitted.
	mostRequests = 8192
)

type requestPace struct {
	ceiling int
	growAt  time.Time
}

func (p *requestPace) room(under load, now time.Time) room {
	growth := growthPerCore * runtime.GOMAXPROCS(0)
	if !now.Before(p.growAt) {
		p.ceiling = under.all + growth
		p.growAt = now.Add(growthInterval)
	}
	r := room{count: min(p.ceiling-under.all, growth), lowest: webhook.Low, ceiling: min(p.ceiling, mostRequests)}
	if r.count < growth/4 { // which is not worth a transaction
		r.count = 0
		r.againAt = p.growAt
	}
	if under.all >= mostRequests {
		r.lowest = webhook.Critical
	}
	return r
}

// rest leaves time for the exchanges, since a search passes over every endpoint that is held.
func (*requestPace) rest(searched time.Duration) time.Duration {
	return max(searchInterval, 10*searched)
}

func (*requestPace) most() int { return mostRequests }

const (
	// maxStarts bounds the starts under way. More would only queue inside Temporal, where a critical delivery cannot pass them.
	maxStarts = 16
	// criticalStarts more are kept for critical deliveries, which wait for no other's slot.
	criticalStarts = 16
	// criticalInterval is how often those are looked for while the other slots are taken.
	criticalInterval = 25 * time.Millisecond
)

type startPace struct{ criticalAt time.Time }

func (p *startPace) room(under load, now time.Time) room {
	ordinary := under.all - under.urgent
	if ordinary <= maxStarts/2 { // waiting for half the slots makes one exchange serve several deliveries
		return room{count: maxStarts - ordinary, lowest: webhook.Low}
	}
	if now.Before(p.criticalAt) {
		return room{againAt: p.criticalAt}
	}
	p.criticalAt = now.Add(criticalInterval)
	return room{count: criticalStarts - under.urgent, lowest: webhook.Critical, againAt: p.criticalAt}
}

func (*startPace) rest(time.Duration) time.Duration { return searchInterval }

func (*startPace) most() int { return maxStarts + criticalStarts }
