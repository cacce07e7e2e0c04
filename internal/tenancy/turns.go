package tenancy

import (
	"cmp"
	"slices"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Class is the endpoints that take turns with each other.
type Class struct {
	Priority webhook.Priority
	// Stalled ones have a request that is long unanswered, or has just failed.
	Stalled bool
}

// Queue is one endpoint's deliveries of one priority and one tenant.
type Queue struct {
	Class
	Tenant, Endpoint string
}

// Share is a number of a queue's deliveries.
type Share struct {
	Queue
	Count int
}

const (
	// maxLead is how far a tenant may get ahead of all the others together, so that
	// a few urgent deliveries go out at once.
	maxLead = 4
	// courtesy is how often a turn goes to a tenant that has only lower priorities
	// waiting, which two others could otherwise shut out with half each.
	courtesy = 4
)

// Turns decides whose delivery starts next: by priority, then by tenant, then by
// endpoint. While others wait, no tenant gets more than every other turn, and nor
// do the stalled endpoints together. The zero value is ready.
type Turns struct {
	// next has the name that each class's tenants, and each tenant's endpoints, go on from.
	nextTenant   map[Class]string
	nextEndpoint map[Queue]string

	lead         lead
	dealt        int
	lastStalled  bool
	lastCourtesy int
}

// lead is by how many turns one tenant is ahead of the rest.
type lead struct {
	tenant string
	by     int
}

func (l *lead) add(tenant string, turns int) {
	if tenant == l.tenant {
		l.by += turns
		return
	}
	l.by -= turns
	if l.by < 0 {
		l.tenant, l.by = tenant, -l.by
	}
}

// NextTenant is where to begin looking for a class's tenants.
func (t *Turns) NextTenant(class Class) string { return t.nextTenant[class] }

// NextEndpoint is where to begin looking for a tenant's endpoints.
func (t *Turns) NextEndpoint(class Class, tenant string) string {
	return t.nextEndpoint[Queue{Class: class, Tenant: tenant}]
}

// Deal shares up to limit turns among the queues, and none to a priority below lowest.
func (t *Turns) Deal(ready []Queue, limit int, lowest webhook.Priority) (shares []Share) {
	if t.nextTenant == nil {
		t.nextTenant, t.nextEndpoint = map[Class]string{}, map[Queue]string{}
	}
	t.lead.by = min(t.lead.by, maxLead) // turns that nobody else wanted are no debt
	ahead := t.lead
	for range limit {
		eligible := slices.Clone(ready)
		if ahead.by >= maxLead {
			eligible = prefer(eligible, func(q Queue) bool { return q.Tenant != ahead.tenant })
		}
		eligible = slices.DeleteFunc(eligible, func(q Queue) bool { return q.Priority > lowest })
		if len(eligible) == 0 {
			break
		}
		next := t.choose(eligible)
		ahead.add(next.Tenant, 1)
		if at := slices.IndexFunc(shares, func(s Share) bool { return s.Queue == next }); at >= 0 {
			shares[at].Count++
		} else {
			shares = append(shares, Share{next, 1})
		}
	}
	return shares
}

// Took counts the turns that a tenant used, which may be fewer than it was dealt.
func (t *Turns) Took(tenant string, turns int) { t.lead.add(tenant, turns) }

func (t *Turns) choose(queues []Queue) Queue {
	queues = t.nextClass(queues)
	class := queues[0].Class
	tenant := firstFrom(queues, t.NextTenant(class), func(q Queue) string { return q.Tenant })
	queues = prefer(queues, func(q Queue) bool { return q.Tenant == tenant })
	endpoint := firstFrom(queues, t.NextEndpoint(class, tenant), func(q Queue) string { return q.Endpoint })

	// No name has a space, so this is the least text that sorts after each.
	t.nextTenant[class], t.nextEndpoint[Queue{Class: class, Tenant: tenant}] = tenant+" ", endpoint+" "
	t.lastStalled = class.Stalled
	return Queue{class, tenant, endpoint}
}

// nextClass keeps the queues of the first class or, on a courtesy turn, of the next
// other class that holds some tenant's highest priority.
func (t *Turns) nextClass(queues []Queue) []Queue {
	usual := slices.Clone(queues)
	if t.lastStalled {
		usual = prefer(usual, func(q Queue) bool { return !q.Stalled })
	}
	chosen := firstFrom(usual, 0, Queue.rank)
	t.dealt++
	if t.dealt%courtesy == 0 {
		best := map[string]webhook.Priority{}
		for _, q := range queues {
			best[q.Tenant] = min(q.Priority, cmp.Or(best[q.Tenant], webhook.Low))
		}
		if others := slices.DeleteFunc(queues, func(q Queue) bool { return q.rank() == chosen || q.Priority != best[q.Tenant] }); len(others) > 0 {
			t.lastCourtesy = firstFrom(others, t.lastCourtesy+1, Queue.rank)
			usual, chosen = others, t.lastCourtesy
		}
	}
	return prefer(usual, func(q Queue) bool { return q.rank() == chosen })
}

// rank orders the classes. A stalled one comes first, since it is passed over every other turn.
func (l Class) rank() int {
	if l.Stalled {
		return 2 * int(l.Priority)
	}
	return 2*int(l.Priority) + 1
}

// prefer drops the queues that are not wanted, unless that is all of them.
func prefer(queues []Queue, wanted func(Queue) bool) []Queue {
	if !slices.ContainsFunc(queues, wanted) {
		return queues
	}
	return slices.DeleteFunc(queues, func(q Queue) bool { return !wanted(q) })
}

// firstFrom returns the least key that is not before from or, wrapping round, the least of all.
func firstFrom[Key string | int](queues []Queue, from Key, keyOf func(Queue) Key) Key {
	first := keyOf(queues[0])
	for _, q := range queues[1:] {
		if key := keyOf(q); key >= from && first < from || (key >= from) == (first >= from) && key < first {
			first = key
		}
	}
	return first
}
