package outbox

import "slices"

const (
	// slowestRelease keeps the rows that are tried again from holding up the rest for long.
	slowestRelease = 50
	// maxHolds is as many as PostgreSQL will still hash. Behind those, all rows wait.
	maxHolds = 50_000
)

// class is rows that are refused alike for want of room.
type class struct{ tenant, priority string }

// line is the hash of a tenant and an ordering key. A row without a key is a line of its own.
type line int64

// holds are the rows that the relay passes over. To forget one is safe: the next batch finds its cause again.
type holds struct {
	// priorities has each tenant's held classes. Those also hold all its rows with an ordering key, which might pass one of them.
	priorities map[string][]string
	lines      map[line]bool
	// The longest held come first.
	tenantTurns []string
	lineTurns   []line
	// pace is how many the next release takes. It doubles for as long as none is held again.
	pace int
}

func newHolds() *holds {
	return &holds{priorities: map[string][]string{}, lines: map[line]bool{}, pace: slowestRelease}
}

func (h *holds) holdClass(l class) {
	if len(h.priorities[l.tenant]) == 0 {
		h.tenantTurns = append(h.tenantTurns, l.tenant)
	}
	h.priorities[l.tenant] = append(h.priorities[l.tenant], l.priority)
	h.pace = slowestRelease
}

func (h *holds) holdLine(l line) {
	if !h.lines[l] {
		h.lineTurns = append(h.lineTurns, l)
	}
	h.lines[l], h.pace = true, slowestRelease
}

func (h *holds) full() bool { return len(h.priorities)+len(h.lines) >= maxHolds }

// has is the rule by which waitingRows leaves rows out.
func (h *holds) has(r row) bool {
	held := h.priorities[r.tenant]
	return h.lines[r.line] || slices.Contains(held, r.priority) || r.ordered && len(held) > 0
}

// releaseSome has the longest held tried again.
func (h *holds) releaseSome() {
	h.tenantTurns = releaseFirst(h.tenantTurns, h.priorities, h.pace)
	h.lineTurns = releaseFirst(h.lineTurns, h.lines, h.pace)
	h.pace = min(2*h.pace, maxHolds)
}

func releaseFirst[K comparable, V bool | []string](turns []K, held map[K]V, count int) (rest []K) {
	released := min(len(turns), count)
	for _, key := range turns[:released] {
		delete(held, key)
	}
	return turns[released:]
}

func (h *holds) classes() (tenants, priorities []string) {
	tenants, priorities = []string{}, []string{} // nil would be SQL's NULL
	for tenant, held := range h.priorities {
		for _, priority := range held {
			tenants, priorities = append(tenants, tenant), append(priorities, priority)
		}
	}
	return tenants, priorities
}

func (h *holds) lineHashes() []int64 {
	hashes := make([]int64, len(h.lineTurns))
	for n, l := range h.lineTurns {
		hashes[n] = int64(l)
	}
	return hashes
}
