package store

import (
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

const attemptFields = `request, round, number, probe, started_at, duration_ns, kind, status_code, detail, response, truncated, shape_id, signed_at`

const selectAttempts = `SELECT ` + attemptFields + ` FROM attempts `

func attemptColumns(a *webhook.Attempt) []any {
	return []any{
		&a.Sequence, &a.Round, &a.Number, &a.Probe, &a.StartedAt, &a.Duration,
		&a.Kind, &a.StatusCode, &a.Detail, &a.Response, &a.Truncated, &a.Shape, &a.SignedAt,
	}
}

// Attempts returns a delivery's latest, the oldest first.
func (t *Tx) Attempts(id webhook.DeliveryID, latest int) ([]webhook.Attempt, error) {
	attempts, err := all(t.get(selectAttempts+`WHERE delivery_id = $1 ORDER BY request DESC`+limitTo(latest), id), attemptColumns)
	slices.Reverse(attempts)
	return attempts, err
}

// Attempt reads one of a delivery's.
func (t *Tx) Attempt(id webhook.DeliveryID, sequence int) (webhook.Attempt, error) {
	return only(all(t.get(selectAttempts+`WHERE delivery_id = $1 AND request = $2`, id, sequence), attemptColumns))
}

// ArrivedBefore reports whether an earlier round of a delivery succeeded.
func (t *Tx) ArrivedBefore(d *delivery.State) (bool, error) {
	return t.exists(`SELECT 1 FROM attempts WHERE delivery_id = $1 AND round < $2 AND kind = 'success'`, d.ID, d.Round)
}

// LastResults returns the kind and the status code of the latest attempt of each of some deliveries that has had one.
func (t *Tx) LastResults(ids []string) (map[string]webhook.Result, error) {
	found := map[string]webhook.Result{}
	var id string
	var last webhook.Result
	err := t.get(`SELECT delivery_id, kind, status_code FROM attempts WHERE (delivery_id, request) IN (
		SELECT id, (SELECT max(request) FROM attempts WHERE delivery_id = id) FROM deliveries WHERE id`+t.dialect.in(1)+`)`,
		jsonOf(&ids)).forEach(func() { found[id] = last }, &id, &last.Kind, &last.StatusCode)
	return found, err
}

const failedAt = `kind <> 'success' AND kind NOT IN ('interrupted', 'limited', 'transform_failed') AND endpoint = $1`

// LastFailure is an endpoint's, or zero if the log has none.
func (t *Tx) LastFailure(endpoint string) (last webhook.Attempt, err error) {
	err = t.get(selectAttempts+`WHERE `+failedAt+` ORDER BY started_at DESC LIMIT 1`, endpoint).scan(attemptColumns(&last)...)
	if missing(err) {
		return last, nil
	}
	return last, err
}

// FailuresBetween returns an endpoint's latest, the newest first.
func (t *Tx) FailuresBetween(endpoint string, since, until time.Time, limit int) ([]webhook.Attempt, error) {
	return all(t.get(selectAttempts+`WHERE `+failedAt+` AND started_at >= $2 AND started_at <= $3 ORDER BY started_at DESC`+limitTo(limit),
		endpoint, since, until), attemptColumns)
}

// upsertAttempt logs a request once. Only a real result replaces an entry, and only one that gave the request up as interrupted.
var upsertAttempt = inserting("attempts", `delivery_id, endpoint, process, `+attemptFields,
	`ON CONFLICT (delivery_id, request) DO UPDATE SET duration_ns = excluded.duration_ns, kind = excluded.kind,
		status_code = excluded.status_code, detail = excluded.detail, response = excluded.response, truncated = excluded.truncated,
		shape_id = excluded.shape_id, signed_at = excluded.signed_at, process = excluded.process
	WHERE attempts.kind = 'interrupted' AND excluded.kind <> 'interrupted'`)

// latestRow is for a delivery's latest request.
func latestRow(d *delivery.State, a webhook.Attempt) []any {
	return []any{
		d.ID, d.Endpoint, a.Process, d.Requests, a.Round, a.Number, a.Probe, a.StartedAt, a.Duration,
		a.Kind, a.StatusCode, a.Detail, a.Response, a.Truncated, a.Shape, a.SignedAt,
	}
}

// LogAttempt logs a delivery's latest request, which is known to have no result yet.
func (t *Tx) LogAttempt(d *delivery.State, a webhook.Attempt) error {
	return t.writeRow(upsertAttempt, latestRow(d, a)...)
}

// LogAttemptOnce is LogAttempt for one that may have, and reports whether it had none.
func (t *Tx) LogAttemptOnce(d *delivery.State, a webhook.Attempt) (bool, error) {
	return t.changes(upsertAttempt.one, latestRow(d, a)...)
}

// ExplainInterruption replaces the detail of a request that is logged as interrupted.
func (t *Tx) ExplainInterruption(id webhook.DeliveryID, request int, detail string) error {
	return t.exec(`UPDATE attempts SET detail = $1 WHERE delivery_id = $2 AND request = $3 AND kind = 'interrupted'`, detail, id, request)
}

// HasResult reports whether a request's is in the log.
func (t *Tx) HasResult(id webhook.DeliveryID, request int) (bool, error) {
	return t.exists(`SELECT 1 FROM attempts WHERE delivery_id = $1 AND request = $2 AND kind <> 'interrupted'`, id, request)
}

// DropAnswers drops the details too, some of which quote the receiver.
func (t *Tx) DropAnswers(deliveries []webhook.DeliveryID) error {
	if len(deliveries) == 0 {
		return nil
	}
	return t.exec(`UPDATE attempts SET response = '', detail = ''
		WHERE (response <> '' OR detail <> '') AND kind <> 'interrupted' AND delivery_id`+t.dialect.in(1), jsonOf(&deliveries))
}
