package engine

import (
	"sync"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
)

// Courier makes the requests of direct deliveries that were admitted in the transaction that accepted them.
type Courier interface {
	// Spare is how many it takes now: none, while others are waiting for their turns.
	Spare() int
	Carry(tickets []*Ticket)
}

// courierPost has this process's courier. A transaction that may use it holds the read lock.
type courierPost struct {
	sync.RWMutex
	Courier
}

// SetCourier takes nil for none. Once it returns, the one before is given nothing more.
func (eng *Engine) SetCourier(courier Courier) {
	eng.courier.Lock()
	defer eng.courier.Unlock()
	eng.courier.Courier = courier
}

// admitAtOnce brings to the gate up to limit of the direct deliveries that are yet to be written. It takes only the plain case,
// of one delivery for a healthy endpoint with room and no queue. A busier endpoint is better left to the exchanges, which want its lock.
func (in *intake) admitAtOnce(limit int) (tickets []*Ticket, err error) {
	lone := in.loneDirect(limit)
	if len(lone) == 0 {
		return nil, nil
	}
	names := make([]string, len(lone))
	for n, d := range lone {
		names[n] = d.Endpoint
	}
	var free map[string]*Endpoint
	var demands map[string]*delivery.Demand
	err = in.db.Together(func() (err error) {
		free, err = in.byName(in.db.LockFreeEndpoints(names))
		return err
	}, func() (err error) {
		demands, err = in.db.Demands(names)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, d := range lone {
		row := free[d.Endpoint]
		demand := demands[d.Endpoint]
		if row == nil || !row.TakesAtOnce(&d.State, *demand, in.now) {
			continue
		}
		err := in.withLocked(row, func(e *lockedEndpoint) error {
			admission, err := e.admit(&d.State, demand.Load, d.Content)
			if admission.Ticket != nil {
				tickets = append(tickets, admission.Ticket)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return tickets, nil
}

// loneDirect lists those with small payloads that are their endpoints' only ones.
func (in *intake) loneDirect(limit int) (lone []*store.Sendable) {
	counts := map[string]int{}
	for _, d := range in.direct {
		counts[d.Endpoint]++
	}
	for _, d := range in.direct {
		if counts[d.Endpoint] == 1 && d.Size <= store.SmallPayload && len(lone) < limit {
			lone = append(lone, d)
		}
	}
	return lone
}
