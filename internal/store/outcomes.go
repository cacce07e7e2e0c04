package store

import (
	"cmp"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// allEndpoints is the endpoint under which the totals are kept.
const allEndpoints = "*"

// Tally counts what was decided in some span of time.
type Tally struct {
	// Met and Breached count each delivery's SLA once, when it is decided.
	Met, Breached int64
	// Delivered, Failed and Canceled count each delivery once, by its latest end.
	Delivered, Failed, Canceled int64
	// Timed are those that arrived for the first time. The latencies are theirs, from acceptance to the 2xx.
	Timed, LatencySumMillis, LatencyMaxMillis int64
}

func (t *Tally) columns() []any {
	return []any{&t.Met, &t.Breached, &t.Delivered, &t.Failed, &t.Canceled, &t.Timed, &t.LatencySumMillis, &t.LatencyMaxMillis}
}

const sumTallies = `CAST(sum(met) AS BIGINT), CAST(sum(breached) AS BIGINT), CAST(sum(delivered) AS BIGINT), CAST(sum(failed) AS BIGINT),
	CAST(sum(canceled) AS BIGINT), CAST(sum(timed) AS BIGINT), CAST(sum(latency_sum_ms) AS BIGINT), max(latency_max_ms) FROM outcomes `

// Tallies are one transaction's. The zero value is empty.
type Tallies struct{ byKey map[tallyKey]*Tally }

// tallyKey has the delivery's tenant, which the endpoint may no longer have.
type tallyKey struct {
	endpoint, tenant string
	priority         webhook.Priority
	minute           int64
}

// Of returns the one that a delivery counts in at a time.
func (t *Tallies) Of(d *delivery.State, at time.Time) *Tally {
	return t.under(tallyKey{d.Endpoint, d.Tenant, cmp.Or(d.OwnPriority, d.Priority), at.Truncate(time.Minute).UnixMicro()})
}

func (t *Tallies) under(key tallyKey) *Tally {
	if t.byKey == nil {
		t.byKey = map[tallyKey]*Tally{}
	}
	if t.byKey[key] == nil {
		t.byKey[key] = &Tally{}
	}
	return t.byKey[key]
}

// Count takes in a delivery that has ended.
func (t *Tallies) Count(d *delivery.State) { *t.Of(d, d.FinishedAt).ofStatus(d.Status)++ }

// Time takes in the latency of one that has arrived.
func (t *Tallies) Time(d *delivery.State) {
	latency := d.FinishedAt.Sub(d.AcceptedAt).Milliseconds()
	t.Of(d, d.FinishedAt).Add(Tally{Timed: 1, LatencySumMillis: latency, LatencyMaxMillis: latency})
}

// Uncount takes back the end of one that is about to be sent again, so that it does not count twice.
func (t *Tallies) Uncount(d *delivery.State) { *t.Of(d, d.FinishedAt).ofStatus(d.Status)-- }

func (t *Tally) ofStatus(status webhook.Status) *int64 {
	switch status {
	case webhook.Delivered:
		return &t.Delivered
	case webhook.Failed:
		return &t.Failed
	}
	return &t.Canceled
}

// Add takes in another.
func (t *Tally) Add(other Tally) {
	t.Met += other.Met
	t.Breached += other.Breached
	t.Delivered += other.Delivered
	t.Failed += other.Failed
	t.Canceled += other.Canceled
	t.Timed += other.Timed
	t.LatencySumMillis += other.LatencySumMillis
	t.LatencyMaxMillis = max(t.LatencyMaxMillis, other.LatencyMaxMillis)
}

// settle is for one that has been summed. An end may have been taken back from a minute that was pruned.
func (t *Tally) settle() {
	t.Delivered = max(t.Delivered, 0)
	t.Failed = max(t.Failed, 0)
	t.Canceled = max(t.Canceled, 0)
}

func shardOf(name string, shards int) int { return int(crc32.ChecksumIEEE([]byte(name))>>1) % shards }

var upsertOutcome = inserting("outcomes",
	`endpoint, tenant, shard, minute, priority, met, breached, delivered, failed, canceled, timed, latency_sum_ms, latency_max_ms`,
	`ON CONFLICT (endpoint, minute, priority, shard) DO UPDATE SET
		met = outcomes.met + excluded.met, breached = outcomes.breached + excluded.breached,
		delivered = outcomes.delivered + excluded.delivered, failed = outcomes.failed + excluded.failed,
		canceled = outcomes.canceled + excluded.canceled, timed = outcomes.timed + excluded.timed,
		latency_sum_ms = outcomes.latency_sum_ms + excluded.latency_sum_ms,
		latency_max_ms = CASE WHEN excluded.latency_max_ms > outcomes.latency_max_ms
			THEN excluded.latency_max_ms ELSE outcomes.latency_max_ms END`)

// AddTallies adds them to their minutes'.
func (t *Tx) AddTallies(tallies Tallies) error {
	var totals Tallies
	var shard int
	for key, tally := range tallies.byKey {
		if err := t.addTally(key, shardOf(key.tenant, math.MaxInt32), tally); err != nil {
			return err
		}
		totals.under(tallyKey{endpoint: allEndpoints, priority: key.priority, minute: key.minute}).Add(*tally)
		shard = shardOf(key.endpoint, t.dialect.totalShards)
	}
	// In one order, since other endpoints lock the same totals.
	inOrder := func(a, b tallyKey) int {
		return cmp.Or(cmp.Compare(a.minute, b.minute), cmp.Compare(a.priority, b.priority))
	}
	for _, key := range slices.SortedFunc(maps.Keys(totals.byKey), inOrder) {
		if err := t.addTally(key, shard, totals.byKey[key]); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) addTally(key tallyKey, shard int, tally *Tally) error {
	if *tally == (Tally{}) {
		return nil
	}
	row := []any{key.endpoint, key.tenant, shard, key.minute, key.priority}
	return t.writeRow(upsertOutcome, append(row, tally.columns()...)...)
}

// Period selects the minutes that begin from Since, and before Until. An empty Tenant selects all.
type Period struct {
	Scope
	Tenant       string
	Since, Until time.Time
}

func (p Period) narrow(where *conditions) {
	where.add(`minute >= ? AND minute < ?`, p.Since, p.Until)
	p.Scope.narrow(where)
	if p.Tenant != "" {
		// Only the policy file passes an endpoint from one tenant to another.
		where.add(`tenant = ? AND endpoint IN (SELECT name FROM endpoints WHERE tenant = ? OR owner = 'file')`, p.Tenant, p.Tenant)
	}
}

// ReportRow is one endpoint's tally at one priority.
type ReportRow struct {
	Endpoint string
	Priority webhook.Priority
	Tally
}

// Report sums a period.
func (t *Tx) Report(period Period) ([]ReportRow, error) {
	var where conditions
	where.add(`endpoint <> '*'`)
	period.narrow(&where)
	found := t.get(`SELECT endpoint, priority, `+sumTallies+where.String()+`
		GROUP BY endpoint, priority ORDER BY endpoint, priority`, where.args...)
	rows, err := all(found, func(r *ReportRow) []any { return append([]any{&r.Endpoint, &r.Priority}, r.columns()...) })
	for n := range rows {
		rows[n].settle()
	}
	return slices.DeleteFunc(rows, func(r ReportRow) bool { return r.Tally == Tally{} }), err
}

// TypeRow is one event type's tally, which has no SLAs.
type TypeRow struct {
	Event string
	Tally
}

// ReportByType reads the deliveries that were accepted in a period, since no count is kept by type.
func (t *Tx) ReportByType(period Period) ([]TypeRow, error) {
	filter := webhook.Filter{Endpoint: period.Endpoint, Team: period.Team, Tenant: period.Tenant, Since: period.Since, Until: period.Until}
	where := filterConditions(filter)
	const timed = ` FILTER (WHERE status = 'delivered' AND (round = 1 AND round_started_at <= accepted_at OR round > 1 AND
		NOT EXISTS (SELECT 1 FROM attempts a WHERE a.delivery_id = deliveries.id AND a.round < deliveries.round AND a.kind = 'success')))`
	const latency = `((finished_at - accepted_at) / 1000)` + timed
	rows := t.get(`SELECT event, 0, 0, count(*) FILTER (WHERE status = 'delivered'), count(*) FILTER (WHERE status = 'delivery_failed'),
			count(*) FILTER (WHERE status = 'canceled'), count(*)`+timed+`, CAST(coalesce(sum`+latency+`, 0) AS BIGINT), coalesce(max`+latency+`, 0)
		FROM deliveries `+t.dialect.indexFor(filter)+where.String()+` AND stage = 'ended' GROUP BY event ORDER BY event`, where.args...)
	return all(rows, func(r *TypeRow) []any { return append([]any{&r.Event}, r.columns()...) })
}

// Point is one priority's tally over one step of time.
type Point struct {
	At       time.Time
	Priority webhook.Priority
	Tally
}

// Series returns a period's tallies, in steps of whole minutes. Empty steps are left out.
func (t *Tx) Series(period Period, step time.Duration) ([]Point, error) {
	if period.Scope == (Scope{}) && period.Tenant == "" {
		period.Endpoint = allEndpoints
	}
	where := conditions{args: []any{step.Microseconds()}}
	period.narrow(&where)
	// The priority rides in the step's microseconds, since SQLite groups a third faster by one number than by two.
	rows := t.get(`SELECT minute - minute % $1 + priority AS step, `+sumTallies+where.String()+` GROUP BY step ORDER BY step`, where.args...)
	points, err := all(rows, func(p *Point) []any { return append([]any{&p.At}, p.columns()...) })
	for n, p := range points {
		points[n].At = p.At.Truncate(time.Second)
		points[n].Priority = webhook.Priority(p.At.Sub(points[n].At).Microseconds())
		points[n].settle()
	}
	return slices.DeleteFunc(points, func(p Point) bool { return p.Tally == Tally{} }), err
}
