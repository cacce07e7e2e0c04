package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file finds the queues that have something to give.

// work is what an exchange looks at.
type work struct {
	// turnsDue are the queues whose turns come next.
	turnsDue []tenancy.Queue
	// fedNow are the endpoints that have just been fed. retrying are those with direct retries that are due.
	fedNow, retrying []string
}

func (w work) endpoints() []string {
	names := slices.Concat(w.fedNow, w.retrying)
	for _, queue := range w.turnsDue {
		names = append(names, queue.Endpoint)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// findWork finds only the endpoints that have been fed, unless it searches.
func (eng *Engine) findWork(ctx context.Context, offer Offer, turns *tenancy.Turns) (found work, err error) {
	if offer.turns() == 0 {
		return work{}, nil
	}
	direct := offer.Route == delivery.ViaRequest
	overflowed := false
	if direct {
		found.fedNow, overflowed = eng.fed.take()
		found.fedNow = append(found.fedNow, offer.answered()...)
		slices.Sort(found.fedNow)
		found.fedNow = slices.Compact(found.fedNow)
	}
	if !offer.Search && !overflowed {
		return found, nil
	}
	t := eng.read(ctx)
	err = t.db.Together(func() (err error) {
		found.turnsDue, err = t.readyQueues(offer.Route, offer.Lowest, offer.turns(), turns)
		return err
	}, func() (err error) {
		if direct {
			found.retrying, err = t.db.EndpointsOfDirectRetries(offer.retries())
		}
		return err
	})
	return found, err
}

// readyQueues finds enough of those on a route whose turns come next to fill the limit. Those
// below the lowest priority matter too, as another tenant's deliveries that wait.
func (t *tx) readyQueues(route delivery.Route, lowest webhook.Priority, limit int, turns *tenancy.Turns) (ready []tenancy.Queue, err error) {
	used, err := t.db.PrioritiesInUse(route)
	if err != nil || !slices.Contains(used[:lowest+1], true) {
		return nil, err
	}
	stalls, err := t.countStalls(route)
	if err != nil {
		return nil, err
	}
	for _, priority := range webhook.Priorities {
		if priority > lowest && len(ready) == 0 {
			break
		}
		for _, stalled := range []bool{false, true} {
			if !used[priority] || stalled && stalls == 0 {
				continue
			}
			found, err := t.readyInClass(store.Ready{Route: route, Priority: priority, Stalled: stalled, Stalls: stalls}, limit, turns)
			if err != nil {
				return nil, err
			}
			ready = append(ready, found...)
		}
	}
	return ready, nil
}

func (t *tx) countStalls(route delivery.Route) (stalls int, err error) {
	if route == delivery.ViaPromotion { // which makes no request
		return 0, nil
	}
	byTenant, err := t.db.StalledByTenant()
	for _, count := range byTenant {
		stalls += min(count, delivery.Crowd)
	}
	return stalls, err
}

func (t *tx) readyInClass(search store.Ready, limit int, turns *tenancy.Turns) (ready []tenancy.Queue, err error) {
	class := tenancy.Class{Priority: search.Priority, Stalled: search.Stalled}
	search.From = turns.NextTenant(class)
	search.Limit = max(limit, 2) // or the tenant that must yield could hide the one that waits
	tenants, err := wrapRound(search, t.db.ReadyTenants)
	if err != nil {
		return nil, err
	}
	endpoints := make([][]string, len(tenants))
	var reads []func() error
	for n, tenant := range tenants {
		if search.Route == delivery.ViaPromotion { // a tenant's are one queue
			endpoints[n] = []string{""}
			continue
		}
		own := search
		own.From = turns.NextEndpoint(class, tenant)
		own.Limit = max(1, limit+1-len(tenants))
		reads = append(reads, func() (err error) {
			endpoints[n], err = wrapRound(own, func(r store.Ready) ([]string, error) { return t.db.ReadyEndpoints(r, tenant) })
			return err
		})
	}
	if err := t.db.Together(reads...); err != nil {
		return nil, err
	}
	for n, tenant := range tenants {
		for _, endpoint := range endpoints[n] {
			ready = append(ready, tenancy.Queue{Class: class, Tenant: tenant, Endpoint: endpoint})
		}
	}
	return ready, nil
}

// wrapRound reads names from one on, and then those before it.
func wrapRound(search store.Ready, read func(store.Ready) ([]string, error)) ([]string, error) {
	names, err := read(search)
	from := search.From
	if err != nil || len(names) == search.Limit || from == "" {
		return names, err
	}
	search.From = ""
	search.Limit -= len(names)
	earlier, err := read(search)
	return append(names, slices.DeleteFunc(earlier, func(name string) bool { return name >= from })...), err
}

// Ready rings when this process may have given a route something to take.
func (eng *Engine) Ready(route delivery.Route) periodic.Bell { return eng.ready[route] }

func (t *tx) ring(route delivery.Route) { t.then(t.ready[route].Ring) }

// feed names endpoints for which a direct delivery has been queued, or a slot freed. That spares a search.
func (t *tx) feed(endpoints ...string) { t.feeding = append(t.feeding, endpoints...) }

func (t *tx) tellOfFed() {
	if len(t.feeding) > 0 {
		t.then(func() { t.fed.add(t.feeding) })
		t.ring(delivery.ViaRequest)
	}
}

// announce tells the dispatcher of a delivery that is now queued.
func (t *tx) announce(endpoint string, direct bool) {
	if direct {
		t.feed(endpoint)
	} else {
		t.ring(delivery.ViaWorkflow)
	}
}

// maxFed bounds the endpoints that one exchange looks at for having been fed.
const maxFed = 256

type fedEndpoints struct {
	mutex      sync.Mutex
	names      []string
	overflowed bool
}

func (f *fedEndpoints) add(names []string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, name := range slices.Compact(names) {
		if len(f.names) >= maxFed {
			f.overflowed = true
			return
		}
		f.names = append(f.names, name)
	}
}

func (f *fedEndpoints) take() (names []string, overflowed bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	names, overflowed = f.names, f.overflowed
	f.names, f.overflowed = nil, false
	return names, overflowed
}
