package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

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

// atOnce brings an intake's direct deliveries to the gate before they are written, which saves writing and
// reading each once more. It takes only the plain case, of a healthy endpoint with room and no queue.
type atOnce struct {
	*intake
	courier Courier
	// room is the courier's.
	room int
	// gates has the endpoints that it has asked for.
	gates map[string]*gate
}

// gate is what admits to one endpoint. row is nil if another transaction holds that.
type gate struct {
	row    *Endpoint
	demand *delivery.Demand
}

// These bound the memory of lastDirect.
const (
	rememberedTopics    = 16 << 10
	rememberedReceivers = 8
)

func (a *atOnce) remember(topic store.Topic, direct []*store.Sendable) {
	if len(direct) == 0 || len(direct) > rememberedReceivers {
		a.lastDirect.Remove(topic)
		return
	}
	names := make([]string, len(direct))
	for n, d := range direct {
		names[n] = d.Endpoint
	}
	a.lastDirect.Add(topic, names)
}

// readsOfLikely guess that some topics' events go where their last did, which spares a round trip. Nothing else rests on the guess.
func (a *atOnce) readsOfLikely(topics []store.Topic) []func() error {
	counts := map[string]int{}
	for _, topic := range topics {
		names, _ := a.lastDirect.Get(topic)
		for _, name := range names {
			counts[name]++
		}
	}
	return a.readsOfGates(a.worthAsking(counts))
}

// worthAsking names the endpoints whose deliveries the courier has room for. Where transactions
// run side by side, one with several is better left to the exchanges, which want its lock.
func (a *atOnce) worthAsking(counts map[string]int) (names []string) {
	room := a.room
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if count := counts[name]; count <= room && (count == 1 || a.oneWriter) {
			names = append(names, name)
			room -= count
		}
	}
	return names
}

func (a *atOnce) readsOfGates(wanted []string) []func() error {
	var names []string
	for _, name := range wanted {
		if a.gates[name] == nil {
			a.gates[name] = new(gate)
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	lock := func() error {
		free, err := a.byName(a.db.LockFreeEndpoints(names))
		for name, row := range free {
			a.gates[name].row = row
		}
		return err
	}
	readDemands := func() error {
		demands, err := a.db.Demands(names)
		for name, demand := range demands {
			a.gates[name].demand = demand
		}
		return err
	}
	return []func() error{lock, readDemands}
}

func (a *atOnce) admitAll() error {
	byEndpoint := map[string][]*store.Sendable{}
	counts := map[string]int{}
	for _, d := range a.direct {
		byEndpoint[d.Endpoint] = append(byEndpoint[d.Endpoint], d)
		counts[d.Endpoint]++
	}
	names := a.worthAsking(counts)
	if err := a.db.Together(a.readsOfGates(names)...); err != nil {
		return err
	}
	var tickets []*Ticket
	for _, name := range names {
		at, deliveries := a.gates[name], byEndpoint[name]
		slices.SortStableFunc(deliveries, func(one, other *store.Sendable) int { return cmp.Compare(one.Priority, other.Priority) })
		if at.row == nil || !goesAtOnce(at.row, deliveries[0], *at.demand, a.now) {
			continue
		}
		err := a.withLocked(at.row, func(e *lockedEndpoint) error {
			admitted, err := e.admitWhileRoom(deliveries, *at.demand)
			tickets = append(tickets, admitted...)
			return err
		})
		if err != nil {
			return err
		}
	}
	a.then(func() { a.courier.Carry(tickets) })
	return nil
}

// goesAtOnce leaves out a large payload, which must first find room in memory.
func goesAtOnce(e *Endpoint, d *store.Sendable, demand delivery.Demand, now time.Time) bool {
	return d.Size <= store.SmallPayload && e.TakesAtOnce(&d.State, demand, now)
}

// admitWhileRoom stops at the first that must wait, so that none passes it.
func (e *lockedEndpoint) admitWhileRoom(deliveries []*store.Sendable, demand delivery.Demand) (tickets []*Ticket, err error) {
	for _, d := range deliveries {
		if !goesAtOnce(&e.Endpoint, d, demand, e.now) {
			break
		}
		admission, err := e.admit(&d.State, demand.Load, d.Content)
		if err != nil || admission.Ticket == nil {
			return tickets, err
		}
		tickets = append(tickets, admission.Ticket)
		demand.Sending++
	}
	return tickets, nil
}
