package store

import (
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Redelivery is one with its bookkeeping.
type Redelivery struct {
	webhook.Redelivery
	// Automatic ones take only deliveries that have not been sent again, so none loops.
	Automatic bool
	// Position is the last delivery that it has looked at.
	Position webhook.DeliveryID
	// Incident, if set, is told of its end. Parent, if set, names the escalation that is to start it.
	Incident webhook.IncidentID
	Parent   string
	// Mend is set if it sends what a revision broke, in place of what its filter selects.
	Mend *Mend
	// Trials, if set, are the first that many receivers have refused at each endpoint. It takes the rest only where that one arrives.
	Trials []webhook.DeliveryID
}

// InsertRedelivery also gives it its ID.
func (t *Tx) InsertRedelivery(r *Redelivery) error {
	if err := t.execReturning(`UPDATE counters SET last_redelivery = last_redelivery + 1 RETURNING last_redelivery`).scan(&r.ID); err != nil {
		return err
	}
	return t.exec(`INSERT INTO redeliveries (id, state, selection, incident_id, parent, automatic, requested_by, requested_at, total)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		r.ID, r.State, jsonOf(r.stored()), r.Incident, r.Parent, r.Automatic, r.RequestedBy, r.RequestedAt, r.Total)
}

func (t *Tx) redeliveries(where string, args ...any) ([]Redelivery, error) {
	rows := t.get(`SELECT id, state, selection, requested_by, requested_at, total, started, delivered, failed,
		automatic, position, incident_id, parent FROM redeliveries `+where, args...)
	return all(rows, func(r *Redelivery) []any {
		return []any{
			&r.ID, &r.State, jsonOf(r.stored()), &r.RequestedBy, &r.RequestedAt, &r.Total, &r.Started, &r.Delivered, &r.Failed,
			&r.Automatic, &r.Position, &r.Incident, &r.Parent,
		}
	})
}

// Redelivery reads one.
func (t *Tx) Redelivery(id webhook.RedeliveryID) (Redelivery, error) {
	return only(t.redeliveries(`WHERE id = $1`, id))
}

// RunningRedeliveries lists them.
func (t *Tx) RunningRedeliveries() ([]Redelivery, error) {
	return t.redeliveries(`WHERE state = 'running'`)
}

// RunningRedeliveriesOf lists an incident's.
func (t *Tx) RunningRedeliveriesOf(id webhook.IncidentID) ([]Redelivery, error) {
	return t.redeliveries(`WHERE state = 'running' AND incident_id = $1`, id)
}

// UnstartedRedeliveries lists those that an escalation is to start.
func (t *Tx) UnstartedRedeliveries(parent string) ([]webhook.RedeliveryID, error) {
	return column[webhook.RedeliveryID](t.get(`SELECT id FROM redeliveries WHERE state = 'running' AND parent = $1 ORDER BY id`, parent))
}

// AdvanceRedelivery moves its position, and reports whether it is still running.
func (t *Tx) AdvanceRedelivery(id webhook.RedeliveryID, to webhook.DeliveryID) (bool, error) {
	return t.changes(`UPDATE redeliveries SET position = $1, parent = '' WHERE id = $2 AND state = 'running'`, to, id)
}

// SaveStarted writes how many rounds it has opened, and of how many.
func (t *Tx) SaveStarted(id webhook.RedeliveryID, started, total int) error {
	return t.exec(`UPDATE redeliveries SET started = $1, total = $2 WHERE id = $3`, started, total, id)
}

// EndedRounds are some of a redelivery's. Those that were Withdrawn count as never started.
type EndedRounds struct{ Delivered, Undelivered, Withdrawn int }

// AddRedelivered counts them.
func (t *Tx) AddRedelivered(id webhook.RedeliveryID, ended EndedRounds) error {
	return t.exec(`UPDATE redeliveries SET delivered = delivered + $1, failed = failed + $2, started = started - $3 WHERE id = $4`,
		ended.Delivered, ended.Undelivered, ended.Withdrawn, id)
}

// EndRedelivery reports whether it was still running.
func (t *Tx) EndRedelivery(id webhook.RedeliveryID, state webhook.RedeliveryState) (bool, error) {
	return t.changes(`UPDATE redeliveries SET state = $1 WHERE id = $2 AND state = 'running'`, state, id)
}

// DigestSelection replaces the refs that it selects by.
func (t *Tx) DigestSelection(r Redelivery) error {
	if len(r.Filter.Refs) == 0 {
		return nil
	}
	digested := t.WithDigests(r.Filter)
	return t.exec(`UPDATE redeliveries SET selection = $1 WHERE id = $2`, jsonOf(&digested), r.ID)
}

// isServed is true of a delivery whose endpoint would take it now.
const isServed = `(SELECT NOT removed AND disabled_at = 0 AND endpoints.tenant = deliveries.tenant AND (stage <> 'ended' OR finished_at >= named_at)
	FROM endpoints WHERE name = deliveries.endpoint)`

// selection is the deliveries that it has yet to take, of those that had ended when it was asked for.
func (r Redelivery) selection(d dialect) (where *conditions) {
	if r.Mend != nil {
		where = d.mending(r)
	} else {
		where = filterConditions(r.Filter)
		where.add(`finished_at <= ?`, r.RequestedAt)
	}
	where.add(`stage = 'ended' AND (redelivery_id = 0 OR redelivery_id <> ?)`, r.ID)
	where.add(isServed)
	where.add(hasPayload)
	if len(r.Trials) > 0 {
		where.add(`(reason NOT LIKE ? OR id IN (`+d.listOf+`)
			OR endpoint IN (SELECT endpoint FROM deliveries WHERE status = 'delivered' AND id IN (`+d.listOf+`)))`,
			refusedByMany, jsonOf(&r.Trials), jsonOf(&r.Trials))
	}
	if r.Automatic {
		where.add(`redelivery_id = 0 AND NOT by_hand_only`)
	}
	return where
}

const refusedByMany = "%" + delivery.RefusedByMany

// FirstRefusedByMany returns the oldest such at each endpoint, of those that it has yet to take.
func (t *Tx) FirstRefusedByMany(r Redelivery) ([]webhook.DeliveryID, error) {
	where := r.selection(t.dialect)
	where.add(`reason LIKE ?`, refusedByMany)
	rows := t.get(`SELECT min(id) FROM deliveries `+t.dialect.indexFor(r.Filter)+where.String()+` GROUP BY endpoint ORDER BY 1`, where.args...)
	return column[webhook.DeliveryID](rows)
}

// CountSelected counts the deliveries that it has yet to take.
func (t *Tx) CountSelected(r Redelivery) (int, error) {
	where := r.selection(t.dialect)
	return t.count(`SELECT count(*) FROM deliveries `+t.dialect.indexFor(r.Filter)+where.String(), where.args...)
}

// NextSelected returns those after its position, but for some endpoints'.
func (t *Tx) NextSelected(r Redelivery, except []string, limit int) ([]delivery.State, error) {
	except = append([]string{}, except...) // which JSON would otherwise write as null
	where := r.selection(t.dialect)
	where.add(`id > ?`, r.Position)
	where.add(`endpoint NOT IN (`+t.dialect.listOf+`)`, jsonOf(&except))
	return t.deliveries(t.dialect.indexFor(r.Filter)+where.String()+` ORDER BY id`+limitTo(limit), where.args...)
}

// SelectedAmong returns those of some deliveries that it has yet to take.
func (t *Tx) SelectedAmong(r Redelivery, ids []webhook.DeliveryID) ([]webhook.DeliveryID, error) {
	where := r.selection(t.dialect)
	where.add(`id`+t.dialect.among(t.dialect.listOf), jsonOf(&ids))
	return column[webhook.DeliveryID](t.get(`SELECT id FROM deliveries `+where.String(), where.args...))
}

// UnderWay is a redelivery's pending deliveries to one endpoint.
type UnderWay struct {
	Endpoint string
	State    delivery.EndpointState
	Count    int
}

// UnderWay counts them.
func (t *Tx) UnderWay(id webhook.RedeliveryID) ([]UnderWay, error) {
	rows := t.get(`SELECT `+stateColumns+`, name, under_way FROM endpoints JOIN (
			SELECT endpoint, count(*) AS under_way FROM deliveries
			WHERE redelivery_id <> 0 AND status = 'pending' AND redelivery_id = $1 GROUP BY endpoint
		) taken ON name = taken.endpoint`, id)
	return all(rows, func(u *UnderWay) []any { return append(stateFields(&u.State), &u.Endpoint, &u.Count) })
}
