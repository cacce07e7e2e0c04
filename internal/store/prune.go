package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// pruneBatch keeps each transaction short, so that pruning delays no delivery.
const pruneBatch = 200

// neededIncidents are those that are open, still owe a notice, or await a post-mortem, and the members of storms that do.
const neededIncidents = `WITH needed (id) AS (
		SELECT id FROM incidents WHERE resolved_at = 0
		UNION SELECT incident_id FROM postmortems WHERE link = ''
		UNION SELECT incident_id FROM notices WHERE NOT done)
	SELECT id FROM needed UNION SELECT id FROM incidents WHERE storm_id IN (SELECT id FROM needed)`

// Log is a table whose IDs tell its rows' ages.
type Log string

// The logs.
const (
	DeliveryLog Log = "deliveries"
	EventLog    Log = "events"
	AuditLog    Log = "audit"
)

// IDsBefore returns the next batch of a log's from before a time, in order.
func (t *Tx) IDsBefore(log Log, after string, cutoff time.Time) ([]string, error) {
	return column[string](t.get(`SELECT id FROM `+string(log)+` WHERE id > $1 AND id < $2 ORDER BY id`+limitTo(pruneBatch), after, FirstID(cutoff)))
}

// unsettledFailure is true of a failed delivery unless, by the time $2, it had failed, its incident and any storm had
// resolved, and the first mail after it had gone out. Each of those may be the first that its owner hears of it.
// One that had failed by $3 waits for mail no longer.
const unsettledFailure = `(status = 'delivery_failed' AND (finished_at >= $2 OR tell_at <> 0
	OR EXISTS (SELECT 1 FROM incidents own JOIN incidents speaker ON speaker.id IN (own.id, own.storm_id)
		WHERE own.id = deliveries.incident_id AND (speaker.resolved_at = 0 OR speaker.resolved_at >= $2))
	OR finished_at >= $3 AND EXISTS (SELECT 1 FROM letters WHERE endpoint = deliveries.endpoint AND (NOT done OR due_at >= $2))
		AND NOT EXISTS (SELECT 1 FROM letters
			WHERE endpoint = deliveries.endpoint AND done AND news NOT IN ('changed', 'warning') AND due_at >= finished_at AND due_at < $2)))`

// DeleteSettledDeliveries deletes those of some that had ended and were settled by a time, and whose incidents are not needed. It returns how many.
func (t *Tx) DeleteSettledDeliveries(ids []webhook.DeliveryID, cutoff, mailCutoff time.Time) (int, error) {
	gone, err := column[string](t.execReturning(`DELETE FROM deliveries WHERE id`+t.dialect.in(1)+`
		AND stage = 'ended' AND finished_at < $2 AND NOT `+unsettledFailure+`
		AND incident_id NOT IN (`+neededIncidents+`) RETURNING id`, jsonOf(&ids), cutoff, mailCutoff))
	if err != nil || len(gone) == 0 {
		return 0, err
	}
	if err := t.exec(`DELETE FROM attempts WHERE delivery_id`+t.dialect.in(1), jsonOf(&gone)); err != nil {
		return 0, err
	}
	return len(gone), t.pruneRefs(gone)
}

// UnsettledAmong returns those of some deliveries that are pending, or have failed and are not settled by a time.
func (t *Tx) UnsettledAmong(ids []webhook.DeliveryID, cutoff, mailCutoff time.Time) ([]webhook.DeliveryID, error) {
	return column[webhook.DeliveryID](t.get(`SELECT id FROM deliveries WHERE id`+t.dialect.in(1)+`
		AND (status = 'pending' OR `+unsettledFailure+`)`, jsonOf(&ids), cutoff, mailCutoff))
}

// DeleteSpentEvents deletes those of some that have no delivery left.
func (t *Tx) DeleteSpentEvents(ids []string) error {
	err := t.exec(`DELETE FROM events WHERE id`+t.dialect.in(1)+` AND NOT EXISTS (
		SELECT 1 FROM deliveries d WHERE d.id >= events.id AND d.id <= events.last_delivery AND d.event_id = events.id)`, jsonOf(&ids))
	if err != nil {
		return err
	}
	return t.pruneRefs(ids)
}

// DeleteAudit deletes some entries.
func (t *Tx) DeleteAudit(ids []string) error {
	return t.exec(`DELETE FROM audit WHERE id`+t.dialect.in(1), jsonOf(&ids))
}

// DeleteUnsubscribed deletes a batch of the events before a time that went nowhere, and reports whether there were any.
// One with an idempotency key keeps its row, for the key's sake.
func (t *Tx) DeleteUnsubscribed(cutoff time.Time) (bool, error) {
	oldest := `SELECT id FROM events WHERE unsubscribed AND id < $1 ORDER BY id` + limitTo(pruneBatch)
	ids, err := column[string](t.execReturning(`UPDATE events SET unsubscribed = FALSE, `+noPayload+`
		WHERE unsubscribed AND id`+t.dialect.among(oldest)+` RETURNING id`, FirstID(cutoff), []byte{}))
	if err != nil || len(ids) == 0 {
		return false, err
	}
	if err := t.exec(`DELETE FROM events WHERE idempotency_key = '' AND id`+t.dialect.in(1), jsonOf(&ids)); err != nil {
		return false, err
	}
	return true, t.pruneRefs(ids)
}

// IncidentsSettledBefore lists those that are not needed, and that had resolved by a time, as had any storm
// of theirs. One whose post-mortem was submitted since is left out.
func (t *Tx) IncidentsSettledBefore(cutoff time.Time) ([]webhook.IncidentID, error) {
	return column[webhook.IncidentID](t.get(`SELECT id FROM incidents i WHERE resolved_at < $1 AND id NOT IN (`+neededIncidents+`)
		AND NOT EXISTS (SELECT 1 FROM incidents storm WHERE storm.id = i.storm_id AND storm.resolved_at >= $1)
		AND NOT EXISTS (SELECT 1 FROM postmortems WHERE incident_id IN (i.id, i.storm_id) AND submitted_at >= $1)`, cutoff))
}

// DeleteIncident deletes one with all that belongs to it, and returns it.
func (t *Tx) DeleteIncident(id webhook.IncidentID) (*incident.Incident, error) {
	for _, table := range []string{"timeline", "notices", "postmortems"} {
		if err := t.exec(`DELETE FROM `+table+` WHERE incident_id = $1`, id); err != nil {
			return nil, err
		}
	}
	return only(all(t.execReturning(`DELETE FROM incidents WHERE id = $1 RETURNING state`, id), incidentColumns))
}

// DeleteFinished deletes the redeliveries and windows that were over by one time, the letters that were by another, and expired sessions.
func (t *Tx) DeleteFinished(cutoff, lettersCutoff time.Time) error {
	if err := t.exec(`DELETE FROM redeliveries WHERE state <> 'running' AND requested_at < $1`, cutoff); err != nil {
		return err
	}
	if err := t.exec(`DELETE FROM windows WHERE until_at < $1`, cutoff); err != nil {
		return err
	}
	if err := t.exec(`DELETE FROM sessions WHERE expires_at < $1`, t.Now); err != nil {
		return err
	}
	return t.exec(`DELETE FROM letters WHERE done AND due_at < $1`, lettersCutoff)
}

// NamesWithPast lists those under which there are counts or changes from before a time.
func (t *Tx) NamesWithPast(cutoff time.Time) ([]string, error) {
	return column[string](t.get(`SELECT name FROM (SELECT name FROM endpoints UNION ALL SELECT '*' UNION ALL SELECT '') named
		WHERE EXISTS (SELECT 1 FROM outcomes WHERE endpoint = name AND minute < $1)
			OR EXISTS (SELECT 1 FROM changes WHERE endpoint = name AND at < $1)`, cutoff))
}

// DeletePast deletes those under one, but not the changes that a needed incident may yet be diagnosed by.
func (t *Tx) DeletePast(name string, cutoff time.Time) error {
	if err := t.exec(`DELETE FROM outcomes WHERE endpoint = $1 AND minute < $2`, name, cutoff); err != nil {
		return err
	}
	return t.exec(`DELETE FROM changes WHERE endpoint = $1 AND at < $2 AND NOT EXISTS (
		SELECT 1 FROM incidents WHERE id IN (`+neededIncidents+`) AND changes.endpoint IN ('', incidents.endpoint))`, name, cutoff)
}
