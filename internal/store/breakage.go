package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the queries of a redelivery that follows a rollback.

// Mend is such a redelivery's work, and how far it has got. Its JSON is a stored format.
type Mend struct {
	delivery.Breakage
	// SearchedTo is the last event that it has looked at.
	SearchedTo string `json:"searched_to,omitempty"`
	// Settled says that it has looked at them all, and that no request from before the rollback is under way.
	Settled bool `json:"settled,omitempty"`
}

// storedSelection is the column selection.
type storedSelection struct {
	*webhook.Filter
	Mend   **Mend                `json:"mend"`
	Trials *[]webhook.DeliveryID `json:"trials"`
}

// stored points into the redelivery, so that it serves for reading as for writing.
func (r *Redelivery) stored() *storedSelection {
	return &storedSelection{&r.Filter, &r.Mend, &r.Trials}
}

// heldBy is the SQL for a delivery's being to one of some endpoints, with its argument. No name has a space.
func (d dialect) heldBy(holders []delivery.Holder) (term string, arg any) {
	pairs := make([]string, len(holders))
	for n, h := range holders {
		pairs[n] = h.Endpoint + " " + h.Tenant
	}
	return `(endpoint || ' ' || tenant) IN (` + d.listOf + `)`, jsonOf(&pairs)
}

// brokenBy is the SQL for a failed delivery's being a breakage's, with its arguments. It goes by when the last request left,
// which may have ended after the rollback. One that a filter kept back, or whose backfill was stopped, is left to the search of the events.
func (d dialect) brokenBy(b delivery.Breakage) (term string, args []any) {
	held, pairs := d.heldBy(b.Altered)
	term = `(finished_at >= ? AND accepted_at <= ? AND request_at <= ? AND reason NOT LIKE ? AND reason <> ? AND ` + held + `)`
	return term, []any{b.Since, b.Until, b.Until, delivery.FilterFailed + "%", delivery.BackfillWithdrawn, pairs}
}

// besideBreakage is the same for its being an incident's, unless it is left to the search of a breakage's events.
func (d dialect) besideBreakage(b delivery.Breakage, id webhook.IncidentID) (term string, args []any) {
	holders := make([]delivery.Holder, len(b.Rerouted))
	for n, s := range b.Rerouted {
		holders[n] = s.Holder
	}
	held, pairs := d.heldBy(holders)
	term = `(incident_id <> 0 AND incident_id IN (SELECT id FROM incidents WHERE id = ? OR storm_id <> 0 AND storm_id = ?)
		AND NOT (finished_at >= ? AND reason LIKE ? AND ` + held + `))`
	return term, []any{id, id, b.Since, delivery.FilterFailed + "%", pairs}
}

var allFailed = webhook.Filter{Status: webhook.Failed}

// mending selects the failed deliveries of a redelivery's breakage, and those of any incident that it was asked for on.
func (d dialect) mending(r Redelivery) *conditions {
	where := filterConditions(allFailed)
	where.add(`round_started_at <= ?`, r.RequestedAt)
	broken, args := d.brokenBy(r.Mend.Breakage)
	beside, more := d.besideBreakage(r.Mend.Breakage, r.Incident)
	args = append(args, r.RequestedAt)
	where.add(`(`+broken+` OR finished_at <= ? AND `+beside+`)`, append(args, more...)...)
	return where
}

// CountBroken counts a breakage's failed deliveries by endpoint, whether or not that exists now.
func (t *Tx) CountBroken(b delivery.Breakage) (map[string]int, error) {
	where := filterConditions(allFailed)
	broken, args := t.dialect.brokenBy(b)
	where.add(broken, args...)
	return t.countResendable(where)
}

// CountBeside counts in the same way the rest of an incident's that could be sent again now.
func (t *Tx) CountBeside(b delivery.Breakage, id webhook.IncidentID) (map[string]int, error) {
	where := filterConditions(allFailed)
	broken, args := t.dialect.brokenBy(b)
	where.add(`NOT `+broken, args...)
	beside, args := t.dialect.besideBreakage(b, id)
	where.add(beside, args...)
	where.add(isServed)
	return t.countResendable(where)
}

func (t *Tx) countResendable(where *conditions) (map[string]int, error) {
	where.add(hasPayload)
	counts := map[string]int{}
	var endpoint string
	var count int
	rows := t.get(`SELECT endpoint, count(*) FROM deliveries `+t.dialect.indexFor(allFailed)+where.String()+` GROUP BY endpoint`, where.args...)
	return counts, rows.forEach(func() { counts[endpoint] = count }, &endpoint, &count)
}

// AnySendingUnder reports whether a request that left before a breakage's end is still under way.
func (t *Tx) AnySendingUnder(b delivery.Breakage) (bool, error) {
	var where conditions
	where.add(`stage IN ('starting', 'sending') AND stage = 'sending' AND request_at <= ?`, b.Until)
	where.add(t.dialect.heldBy(b.Altered))
	return t.exists(`SELECT 1 FROM deliveries `+where.String(), where.args...)
}

// SaveMend writes how far a redelivery has got with that, and reports whether it is still running.
func (t *Tx) SaveMend(r Redelivery) (bool, error) {
	return t.changes(`UPDATE redeliveries SET selection = $1, parent = '' WHERE id = $2 AND state = 'running'`, jsonOf(r.stored()), r.ID)
}

// MendsDoneSince lists those that were asked for since a time, and have run to their ends.
func (t *Tx) MendsDoneSince(since time.Time) ([]Redelivery, error) {
	return t.redeliveries(`WHERE state = 'done' AND requested_at >= $1 AND selection LIKE '%"mend":{%'`, since)
}

// Enlist makes a pending delivery's round a redelivery's.
func (t *Tx) Enlist(id webhook.DeliveryID, in webhook.RedeliveryID) error {
	return t.exec(`UPDATE deliveries SET redelivery_id = $1 WHERE id = $2`, in, id)
}

// RollbackDuring finds the latest rollback that changed an incident's endpoint, or a member's, after it opened, and that undid
// something from before it resolved. It returns zero if there is none.
func (t *Tx) RollbackDuring(i *incident.Incident) (number int64, err error) {
	row := t.get(`SELECT coalesce(max(number), 0) FROM revisions r WHERE restores <> 0 AND created_at >= $2
		AND (CAST($3 AS BOOLEAN) OR (SELECT created_at FROM revisions WHERE number = r.restores + 1) <= $4)
		AND EXISTS (SELECT 1 FROM changes WHERE at = r.created_at AND revision = r.number
			AND endpoint IN (SELECT '' UNION ALL SELECT endpoint FROM incidents WHERE id = $1 OR storm_id = $1))`,
		i.ID, i.OpenedAt, i.Open(), i.ResolvedAt)
	err = row.scan(&number)
	return number, err
}

// Affected is an open incident, and the storm that it is in, or zero.
type Affected struct {
	Endpoint        string
	Incident, Storm webhook.IncidentID
}

// AffectedBy lists those of the endpoints that a revision changed, by name. That is all of them, if it changed what they share.
func (t *Tx) AffectedBy(r Revision) ([]Affected, error) {
	rows := t.get(`SELECT endpoint, id, CASE WHEN `+isMember+` THEN storm_id ELSE 0 END FROM incidents i WHERE resolved_at = 0 AND `+hasEndpoint+`
		AND EXISTS (SELECT 1 FROM changes WHERE changes.endpoint IN (i.endpoint, '') AND at = $1 AND revision = $2)
		ORDER BY endpoint`, r.CreatedAt, r.Number)
	return all(rows, func(a *Affected) []any { return []any{&a.Endpoint, &a.Incident, &a.Storm} })
}
