package engine

import (
	"slices"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file shares out an exchange's room.

// takeAll takes the retries that are due, deals the turns and, unless those are contested, gives the rest to the endpoints that have been fed.
func (x *exchange) takeAll(turns *tenancy.Turns) error {
	if x.Route == delivery.ViaRequest {
		if err := x.beginDirect(); err != nil {
			return err
		}
	}
	offered := x.Room
	contested := len(x.turnsDue) >= x.turns()
	if err := x.deal(turns); err != nil {
		return err
	}
	x.Crowded = contested && x.Room < offered
	if !x.Crowded {
		if err := x.takeFed(); err != nil {
			return err
		}
	}
	x.Crowded = x.Crowded || x.Room == 0 || x.moreRetries
	return x.admitChosen()
}

// deal gives out again what one queue leaves, until the room is taken or all are dry.
func (x *exchange) deal(turns *tenancy.Turns) error {
	ready := slices.Clone(x.turnsDue)
	run := x.runLength()
	offered := x.Room
	used := 0
	for {
		shares := turns.Deal(ready, x.turns(), x.Lowest)
		if len(shares) == 0 {
			break
		}
		if err := x.prepareFor(shares); err != nil {
			return err
		}
		for _, share := range shares {
			took, err := x.take(queueOf(share.Queue), share.Count*run)
			if err != nil {
				return err
			}
			runs := (took + run - 1) / run
			turns.Took(share.Tenant, runs)
			used += runs
			if took < share.Count*run {
				ready = slices.DeleteFunc(ready, func(q tenancy.Queue) bool { return q == share.Queue })
			}
		}
	}
	if used > 0 {
		x.Exchanged.Depth = (offered - x.Room + used - 1) / used
	}
	return nil
}

// prepareFor does at once for all the shares what each would otherwise wait for in turn.
func (x *exchange) prepareFor(shares []tenancy.Share) error {
	switch x.Route {
	case delivery.ViaWorkflow:
		return x.lockShares(shares)
	case delivery.ViaRequest:
		wanted := map[store.Queue]int{}
		for _, share := range shares {
			if queue, room := x.roomFor(queueOf(share.Queue)); room > 0 {
				wanted[queue] = min(room, wanted[queue]+share.Count*x.runLength())
			}
		}
		return x.db.Together(x.readsOfFronts(wanted)...)
	}
	return nil
}

func (x *exchange) takeFed() error {
	for priority := webhook.Critical; priority <= x.Lowest; priority++ {
		queues := x.fedQueues(priority)
		wanted := map[store.Queue]int{}
		for _, fed := range queues[:min(len(queues), x.Room)] {
			if queue, room := x.roomFor(fed); room > 0 {
				wanted[queue] = min(room, x.Room, x.Room/len(queues)+2) // a share, and enough to tell that a short queue has no more
			}
		}
		if err := x.db.Together(x.readsOfFronts(wanted)...); err != nil {
			return err
		}
		for _, queue := range queues {
			if _, err := x.take(queue, x.Room); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *exchange) fedQueues(priority webhook.Priority) (queues []store.Queue) {
	for _, name := range x.fedNow {
		demand := x.demands[name]
		// One that is stalled waits for a search, which keeps such from crowding out the rest.
		if demand == nil || demand.Direct[priority].IsZero() || demand.Stalled {
			continue
		}
		queue := store.Queue{Endpoint: name, Priority: priority}
		if e := x.locked[name]; e != nil {
			queue.Tenant = e.Tenant
		}
		queues = append(queues, queue)
	}
	return queues
}

func queueOf(turn tenancy.Queue) store.Queue {
	return store.Queue{Endpoint: turn.Endpoint, Tenant: turn.Tenant, Priority: turn.Priority}
}
