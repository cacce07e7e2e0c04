package store

import (
	"hash/crc32"
	"math"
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
	// Delivered, Failed and Canceled count each round as it ends.
	Delivered, Failed, Canceled int64
	// The latencies are of delivered rounds, from acceptance to the 2xx.
	LatencySumMillis, LatencyMaxMillis int64
}

// Attainment is the share of decided SLAs that were met, if any was decided.
func (t Tally) Attainment() (share float64, decided bool) {
	if t.Met+t.Breached == 0 {
		return 0, false
	}
	return float64(t.Met) / float64(t.Met+t.Breached), true
}

// Count takes in a round that has ended.
func (t *Tally) Count(d *delivery.State) {
	switch d.Status {
	case webhook.Delivered:
		latency := d.FinishedAt.Sub(d.AcceptedAt).Milliseconds()
		t.Delivered++
		t.LatencySumMillis += latency
		t.LatencyMaxMillis = max(t.LatencyMaxMillis, latency)
	case webhook.Failed:
		t.Failed++
	default:
		t.Canceled++
	}
}

func (t *Tally) columns() []any {
	return []any{&t.Met, &t.Breached, &t.Delivered, &t.Failed, &t.Canceled, &t.LatencySumMillis, &t.LatencyMaxMillis}
}

const sumTallies = `CAST(sum(met) AS BIGINT), CAST(sum(breached) AS BIGINT), CAST(sum(delivered) AS BIGINT),
	CAST(sum(failed) AS BIGINT), CAST(sum(canceled) AS BIGINT), CAST(sum(latency_sum_ms) AS BIGINT), max(latency_max_ms) FROM outcomes `

// Tallies are one transaction's. The zero value is empty.
type Tallies struct{ byKey map[tallyKey]*Tally }

// tallyKey has the delivery's tenant, which the endpoint may no longer have.
type tallyKey struct {
	endpoint, tenant string
	priority         webhook.Priority
}

// Of returns the one that a delivery counts in.
func (t *Tallies) Of(d *delivery.State) *Tally {
	key := tallyKey{d.Endpoint, d.Tenant, d.Priority}
	if t.byKey == nil {
		t.byKey = map[tallyKey]*Tally{}
	}
	if t.byKey[key] == nil {
		t.byKey[key] = &Tally{}
	}
	return t.byKey[key]
}

func (t *Tally) add(other Tally) {
	t.Met += other.Met
	t.Breached += other.Breached
	t.Delivered += other.Delivered
	t.Failed += other.Failed
	t.Canceled += other.Canceled
	t.LatencySumMillis += other.LatencySumMillis
	t.LatencyMaxMillis = max(t.LatencyMaxMillis, other.LatencyMaxMillis)
}

func shardOf(name string, shards int) int { return int(crc32.ChecksumIEEE([]byte(name))>>1) % shards }

var upsertOutcome = inserting("outcomes",
	`endpoint, tenant, shard, minute, priority, met, breached, delivered, failed, canceled, latency_sum_ms, latency_max_ms`,
	`ON CONFLICT (endpoint, minute, priority, shard) DO UPDATE SET
		met = outcomes.met + excluded.met, breached = outcomes.breached + excluded.breached,
		delivered = outcomes.delivered + excluded.delivered, failed = outcomes.failed + excluded.failed,
		canceled = outcomes.canceled + excluded.canceled, latency_sum_ms = outcomes.latency_sum_ms + excluded.latency_sum_ms,
		latency_max_ms = CASE WHEN excluded.latency_max_ms > outcomes.latency_max_ms 
			THEN excluded.latency_max_ms ELSE outcomes.latency_max_ms END`)

// AddTallies adds them to this minute's.
func (t *Tx) AddTallies(tallies Tallies) error {
	var totals [webhook.Low + 1]Tally
	var shard int
	for key, tally := range tallies.byKey {
		if err := t.addTally(key, shardOf(key.tenant, math.MaxInt32), tally); err != nil {
			return err
		}
		totals[key.priority].add(*tally)
		shard = shardOf(key.endpoint, t.dialect.totalShards)
	}
	for _, priority := range webhook.Priorities { // in one order, since other endpoints lock the same totals
		if err := t.addTally(tallyKey{endpoint: allEndpoints, priority: priority}, shard, &totals[priority]); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) addTally(key tallyKey, shard int, tally *Tally) error {
	if *tally == (Tally{}) {
		return nil
	}
	row := []any{key.endpoint, key.tenant, shard, t.Now.Truncate(time.Minute), key.priority}
	return t.writeRow(upsertOutcome, append(row, tally.columns()...)...)
}

// ReportRow is one endpoint's tally at one priority.
type ReportRow struct {
	Endpoint string
	Priority webhook.Priority
	Tally
}

// Report sums the minutes that begin from since, and before until. An empty tenant selects all.
func (t *Tx) Report(since, until time.Time, scope Scope, tenant string) ([]ReportRow, error) {
	var where conditions
	where.add(`endpoint <> '*' AND minute >= ? AND minute < ?`, since, until)
	scope.narrow(&where)
	if tenant != "" {
		// Only the policy file passes an endpoint from one tenant to another.
		where.add(`tenant = ? AND endpoint IN (SELECT name FROM endpoints WHERE tenant = ? OR owner = 'file')`, tenant, tenant)
	}
	rows := t.get(`SELECT endpoint, priority, `+sumTallies+where.String()+`
		GROUP BY endpoint, priority ORDER BY endpoint, priority`, where.args...)
	return all(rows, func(r *ReportRow) []any { return append([]any{&r.Endpoint, &r.Priority}, r.columns()...) })
}

// Point is one priority's tally over one step of time.
type Point struct {
	At       time.Time
	Priority webhook.Priority
	Tally
}

// Series returns the tallies from since until before until, in steps of whole minutes. Empty steps are left out.
func (t *Tx) Series(scope Scope, since, until time.Time, step time.Duration) ([]Point, error) {
	if scope == (Scope{}) {
		scope.Endpoint = allEndpoints
	}
	where := conditions{args: []any{step.Microseconds()}}
	where.add(`minute >= ? AND minute < ?`, since, until)
	scope.narrow(&where)
	// The priority rides in the step's microseconds, since SQLite groups a third faster by one number than by two.
	rows := t.get(`SELECT minute - minute % $1 + priority AS step, `+sumTallies+where.String()+` GROUP BY step ORDER BY step`, where.args...)
	points, err := all(rows, func(p *Point) []any { return append([]any{&p.At}, p.columns()...) })
	for n, p := range points {
		points[n].At = p.At.Truncate(time.Second)
		points[n].Priority = webhook.Priority(p.At.Sub(points[n].At).Microseconds())
	}
	return points, err
}
