package store

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// selectDemands asks for each priority by itself, since for a list SQLite builds a table each time.
// It asks for a first row even where EXISTS would do, so that no planner takes an index without that order.
var selectDemands = func() string {
	var heads, due string
	for _, priority := range webhook.Priorities {
		first := func(column, where string) string {
			const query = `(SELECT w.%s FROM deliveries w WHERE w.priority = %d AND w.endpoint = e.name AND %s ORDER BY w.%[1]s LIMIT 1)`
			return fmt.Sprintf(query, column, int(priority), where)
		}
		for _, direct := range []string{"TRUE", "FALSE"} {
			heads += `, coalesce(` + first(`turn_at`, `w.stage = 'queued' AND w.tenant = e.tenant AND w.direct = `+direct) + `, 0)`
		}
		due += fmt.Sprintf(` WHEN %s IS NOT NULL THEN %d`, first(`due_at`, `w.stage = 'backoff' AND w.due_at <= $3`), int(priority))
	}
	return `SELECT name, ` + loadColumns + `, count(*) FILTER (WHERE stage = 'starting' AND direct),
		count(*) FILTER (WHERE stage = 'sending' AND request_at < $2) > 0,
		(SELECT 1 FROM deliveries w WHERE w.hand_over_at <> 0 AND w.endpoint = e.name
			ORDER BY w.hand_over_at LIMIT 1 OFFSET ` + strconv.Itoa(delivery.MaxPromotions-1) + `) IS NOT NULL,
		CASE` + due + ` ELSE 0 END` + heads + `
		FROM endpoints e LEFT JOIN deliveries ON stage IN ('starting', 'sending') AND endpoint = name WHERE name`
}()

// Demands reads what has or wants the slots of some endpoints.
func (t *Tx) Demands(endpoints []string) (map[string]*delivery.Demand, error) {
	demands := map[string]*delivery.Demand{}
	if len(endpoints) == 0 {
		return demands, nil
	}
	var name string
	var of delivery.Demand
	columns := []any{&name, &of.Starting, &of.Sending, &of.Probing, &of.StartingDirectly, &of.Stalled, &of.Swamped, &of.Due}
	for _, priority := range webhook.Priorities {
		columns = append(columns, &of.Direct[priority], &of.Workflows[priority])
	}
	rows := t.get(selectDemands+t.dialect.in(1)+` GROUP BY name`, jsonOf(&endpoints), t.Now.Add(-delivery.StallAfter), t.Now)
	err := rows.forEach(func() { demands[name] = new(of) }, columns...)
	return demands, err
}

// Queue is one endpoint's queued deliveries of one tenant and one priority.
type Queue struct {
	Endpoint, Tenant string
	Priority         webhook.Priority
}

// Queued returns some of them, whatever their route. It asks for the two kinds apart, as selectQueued does.
func (t *Tx) Queued(q Queue, limit int) (found []delivery.State, err error) {
	for _, direct := range []bool{false, true} {
		ofKind, err := t.deliveries(`WHERE stage = 'queued' AND priority = $1 AND direct = $2 AND tenant = $3 AND endpoint = $4`+
			t.dialect.limit(5), q.Priority, direct, q.Tenant, q.Endpoint, limit-len(found))
		if err != nil {
			return nil, err
		}
		found = append(found, ofKind...)
	}
	return found, nil
}

// Sendable is a delivery with what its request needs.
type Sendable struct {
	delivery.State
	Content
}

var selectSendables = `SELECT ` + deliveryFields + `, ` + contentFields + ` FROM deliveries `

func (t *Tx) sendables(index, where string, args ...any) (found []Sendable, err error) {
	var d delivery.State
	var content contentRow
	rows := t.get(selectSendables+t.dialect.indexedBy(index)+`
		CROSS JOIN (SELECT id AS event_key, content, plain_size, trace_parent, trace_state FROM events) contents
		WHERE event_key = event_id AND `+where, args...)
	err = rows.forEach(func() {
		opened, _ := content.open() // a damaged one is left out, as a large one is, and then fails by itself
		found = append(found, Sendable{d, opened})
	}, append(deliveryColumns(&d), content.columns()...)...)
	return found, err
}

// NextDirect returns the direct ones that come after a delivery, in turn. The zero delivery comes before all.
func (t *Tx) NextDirect(q Queue, after *delivery.State, limit int) ([]Sendable, error) {
	return t.sendables("deliveries_queued", `stage = 'queued' AND priority = CAST($1 AS INTEGER) AND direct = TRUE AND tenant = $2 AND endpoint = $3
		AND (turn_at, id) > ($5, $6) ORDER BY turn_at, id`+t.dialect.limit(4), q.Priority, q.Tenant, q.Endpoint, limit, after.TurnAt, after.ID)
}

const directRetriesDue = `stage = 'backoff' AND due_at <= $1 AND direct`

// EndpointsOfDirectRetries names some that have any which are due, the longest overdue first. It looks past a wave of one endpoint's.
func (t *Tx) EndpointsOfDirectRetries(limit int) (names []string, err error) {
	const searched = 1000
	var name string
	rows := t.get(`SELECT endpoint FROM deliveries `+t.dialect.indexedBy("deliveries_backing_off")+`
		WHERE `+directRetriesDue+` ORDER BY due_at`+limitTo(searched), t.Now)
	err = rows.forEach(func() {
		if len(names) < limit && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}, &name)
	return names, err
}

// DirectRetries returns those of some endpoints that are due, in the same order.
func (t *Tx) DirectRetries(endpoints []string, limit int) ([]Sendable, error) {
	return t.sendables("deliveries_backing_off", directRetriesDue+` AND endpoint`+t.dialect.in(2)+` ORDER BY due_at`+t.dialect.limit(3),
		t.Now, jsonOf(&endpoints), limit)
}

// Claim is a delivery whose workflow one process may now start or wake.
type Claim struct {
	webhook.Run
	// HasWorkflow says that this round's workflow has been at the gate before.
	HasWorkflow             bool
	TraceParent, TraceState string
}

const returningClaims = ` RETURNING id, round, endpoint, event, priority, has_workflow,
	(SELECT trace_parent FROM events WHERE events.id = event_id), (SELECT trace_state FROM events WHERE events.id = event_id)`

func claimColumns(c *Claim) []any {
	return []any{&c.ID, &c.Round, &c.Endpoint, &c.Event, &c.Priority, &c.HasWorkflow, &c.TraceParent, &c.TraceState}
}

// ClaimQueued claims the next of those that need a workflow, until a time.
func (t *Tx) ClaimQueued(q Queue, limit int, until time.Time) ([]Claim, error) {
	next := `SELECT id FROM deliveries WHERE stage = 'queued' AND priority = CAST($2 AS INTEGER) AND direct = FALSE
		AND tenant = $5 AND endpoint = $3 ORDER BY turn_at, id` + t.dialect.limit(4)
	return all(t.execReturning(`UPDATE deliveries SET stage = 'starting', due_at = $1 WHERE id`+t.dialect.among(next)+returningClaims,
		until, q.Priority, q.Endpoint, limit, q.Tenant), claimColumns)
}

// ClaimPromotions claims the next of a tenant's that are due, until a time.
func (t *Tx) ClaimPromotions(tenant string, priority webhook.Priority, limit int, until time.Time) ([]Claim, error) {
	next := `SELECT id FROM deliveries WHERE hand_over_at <> 0 AND hand_over_at <= $2 AND priority = CAST($3 AS INTEGER) AND tenant = $4
		ORDER BY hand_over_at` + t.dialect.limit(5) + t.dialect.skipLocked
	return all(t.execReturning(`UPDATE deliveries SET hand_over_at = $1 WHERE id`+t.dialect.among(next)+returningClaims,
		until, t.Now, priority, tenant, limit), claimColumns)
}

// WaitingLine is one endpoint's, of one priority.
type WaitingLine struct {
	Endpoint string
	Priority webhook.Priority
	delivery.Line
}

// Lines reads them all, in parts. lastLook is the time by which a delivery has Stayed.
func (t *Tx) Lines(lastLook time.Time) ([]WaitingLine, error) {
	const figures = `count(*) FILTER (WHERE turn_at <= $1), min(turn_at), max(turn_at) FROM deliveries `
	rows := t.get(`SELECT endpoint, priority, count(*), 0, `+figures+t.dialect.indexedBy("deliveries_queued")+`
			WHERE stage = 'queued' AND turn_at < $2 GROUP BY priority, direct, tenant, endpoint
		UNION ALL SELECT endpoint, priority, count(*), count(*), `+figures+t.dialect.indexedBy("deliveries_in_order")+`
			WHERE ordering_key <> '' AND status = 'pending' AND stage = 'behind' AND turn_at < $2 GROUP BY endpoint, priority`,
		lastLook, delivery.BackfillsBegin)
	return all(rows, func(l *WaitingLine) []any {
		return []any{&l.Endpoint, &l.Priority, &l.Waiting, &l.Behind, &l.Stayed, &l.Oldest, &l.Newest}
	})
}

// AnyDueFrom reports whether an endpoint has a delivery whose SLA is open, and ends at about a time or later.
func (t *Tx) AnyDueFrom(endpoint string, at time.Time) (bool, error) {
	return t.exists(`SELECT 1 FROM deliveries `+t.dialect.indexedBy("deliveries_on_the_clock")+`
		WHERE sla = 'open' AND deadline_at >= $2 AND endpoint = $1`, endpoint, at.Add(-time.Second))
}
