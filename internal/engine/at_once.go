package engine

import (
	"sync"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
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
func (s *Engine) SetCourier(courier Courier) {
	s.courier.Lock()
	defer s.courier.Unlock()
	s.courier.Courier = courier
}

// admitAtOnce leases up to limit of the direct deliveries that are yet to be written. It takes only the plain case, of one
// delivery for a healthy endpoint with room and no queue. A busier endpoint is better left to the exchanges, which want its lock.
func (in *intake) admitAtOnce(limit int) (tickets []*Ticket, err error) {
	counts := map[string]int{}
	for _, d := range in.direct {
		counts[d.Endpoint]++
	}
	var lone []*queued
	var names []string
	for n := range in.direct {
		if d := &in.direct[n]; counts[d.Endpoint] == 1 && d.size <= smallPayload && len(lone) < limit {
			lone, names = append(lone, d), append(names, d.Endpoint)
		}
	}
	if len(lone) == 0 {
		return nil, nil
	}
	free, err := in.lockFreeEndpoints(names)
	if err != nil {
		return nil, err
	}
	demands, err := in.demands(names...)
	for n := 0; err == nil && n < len(lone); n++ {
		d, row, of := lone[n], free[names[n]], demands[names[n]]
		if row == nil || row.Incident != 0 || row.Circuit.State(in.now) != breaker.Closed || of.stalled || of.Direct != (delivery.Heads{}) {
			continue
		}
		err = in.withLocked(row, func(e *lockedEndpoint) error {
			if _, room := e.RoomForDirect(of.Demand, d.Priority, true, e.now); room > 0 && e.Admit(&d.State, of.Load, e.now).Next == delivery.Sending {
				tickets = append(tickets, e.ticket(&d.State, d.content))
			}
			return nil
		})
	}
	return tickets, err
}
