package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The incidents that the store returns have no Rules, and a storm's sums are as they were when it was last written.

// These are how the columns spell an incident's kind. A "+ 0" keeps the planner from the index by storm.
const (
	speaks            = `storm_id = 0`
	speaksUnindexed   = `storm_id + 0 = 0`
	isMember          = `storm_id > 0`
	inDigest          = `storm_id < 0`
	isOurs            = `storm_id >= 0`
	isOursUnindexed   = `storm_id + 0 >= 0`
	spokenFor         = `storm_id <> 0`
	hasEndpoint       = `endpoint NOT LIKE '%:%'`
	isNoDrill         = `endpoint NOT LIKE 'drill:%'`
	troubledCustomers = `customer AND resolved_at = 0 AND quiet_since = 0` // as the index incidents_of_customers has it
	// openStorms is a range of the index of open incidents, since ';' follows ':'.
	openStorms = `resolved_at = 0 AND endpoint > 'storm:' AND endpoint < 'storm;'`
)

func (t *Tx) incidents(where string, args ...any) ([]*incident.Incident, error) {
	return all(t.get(`SELECT state FROM incidents `+where, args...), incidentColumns)
}

func incidentColumns(i **incident.Incident) []any { return []any{jsonOf(i)} }

func (t *Tx) incidentIDs(where string, args ...any) ([]webhook.IncidentID, error) {
	return column[webhook.IncidentID](t.get(`SELECT id FROM incidents WHERE `+where, args...))
}

// Incident reads one.
func (t *Tx) Incident(id webhook.IncidentID) (*incident.Incident, error) {
	return only(t.incidents(`WHERE id = $1`, id))
}

// OpenIncident reads that of an endpoint, or of a storm's or a drill's name.
func (t *Tx) OpenIncident(name string) (*incident.Incident, error) {
	return only(t.incidents(`WHERE endpoint = $1 AND resolved_at = 0`, name))
}

// RecentIncidents lists those under a name: any that is open, and then the newest first.
func (t *Tx) RecentIncidents(name string, limit int) ([]webhook.IncidentID, error) {
	return t.incidentIDs(`endpoint = $1 ORDER BY resolved_at = 0 DESC, id DESC`+limitTo(limit), name)
}

// LockedIncident is one whose row this transaction holds, or is about to make.
type LockedIncident struct {
	*incident.Incident
	// StepAt is that of the row.
	StepAt time.Time

	state   string
	trialAt time.Time
}

func (t *Tx) lockIncidents(where string, args ...any) ([]LockedIncident, error) {
	rows := t.get(`SELECT state, step_at, trial_at FROM incidents `+where+t.dialect.forUpdate, args...)
	locked, err := all(rows, func(i *LockedIncident) []any { return []any{&i.state, &i.StepAt, &i.trialAt} })
	if err != nil {
		return nil, err
	}
	for n := range locked {
		if err := json.Unmarshal([]byte(locked[n].state), &locked[n].Incident); err != nil {
			return nil, fmt.Errorf("read an incident: %w", err)
		}
	}
	return locked, nil
}

// LockIncident holds one for the length of the transaction.
func (t *Tx) LockIncident(id webhook.IncidentID) (LockedIncident, error) {
	return only(t.lockIncidents(`WHERE id = $1`, id))
}

// LockLastSerious is LockIncident for an endpoint's latest that could page.
func (t *Tx) LockLastSerious(endpoint string) (LockedIncident, error) {
	return only(t.lockIncidents(`WHERE endpoint = $1 AND serious ORDER BY id DESC LIMIT 1`, endpoint))
}

// NextIncidentID takes a number.
func (t *Tx) NextIncidentID() (id webhook.IncidentID, err error) {
	err = t.execReturning(`UPDATE counters SET last_incident = last_incident + 1 RETURNING last_incident`).scan(&id)
	return id, err
}

// SaveIncident writes one with its timers, if anything has changed.
func (t *Tx) SaveIncident(i *LockedIncident, timers incident.Timers) error {
	text, err := i.MarshalJSON()
	if err != nil {
		return err
	}
	state := string(text)
	if state == i.state && micros(timers.StepAt) == micros(i.StepAt) && micros(timers.TrialAt) == micros(i.trialAt) {
		return nil
	}
	i.state = state
	i.StepAt = timers.StepAt
	i.trialAt = timers.TrialAt
	return t.exec(`INSERT INTO incidents (id, endpoint, storm_id, opened_at, resolved_at, serious, state, hit, critical, failed, max_tier,
			clock_start, quiet_since, joined_at, tenant, host, symptom, step_at, trial_at, team, profile, customer, repeat_at, event, highest)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25)
		ON CONFLICT (id) DO UPDATE SET storm_id = $3, resolved_at = $5, serious = $6, state = $7, hit = $8, critical = $9,
			failed = $10, max_tier = $11, clock_start = $12, quiet_since = $13, joined_at = $14, tenant = $15, host = $16,
			symptom = $17, step_at = $18, trial_at = $19, team = $20, profile = $21, customer = $22, repeat_at = $23, event = $24, highest = $25`,
		i.ID, i.Endpoint, i.StoredStorm(), i.OpenedAt, i.ResolvedAt, i.Serious, state, i.Hit, i.Critical, i.Failed, i.MaxTier,
		i.ClockStart, i.QuietSince, cmp.Or(i.JoinedAt, i.OpenedAt), i.Tenant, i.Host, i.Symptom, timers.StepAt, timers.TrialAt,
		i.Team, i.Profile, i.Customer, timers.RepeatAt, i.Event, i.Highest)
}

// TrialAt is when an incident's next is due, or zero.
func (t *Tx) TrialAt(id webhook.IncidentID) (time.Time, error) {
	return t.time(`SELECT coalesce(max(trial_at), 0) FROM incidents WHERE id = $1`, id)
}

// TrialsDue lists some incidents whose are.
func (t *Tx) TrialsDue(limit int) ([]webhook.IncidentID, error) {
	return t.incidentIDs(`trial_at <> 0 AND trial_at <= $1 ORDER BY trial_at`+limitTo(limit), t.Now)
}

// RepeatsDue lists some whose pages are to be sent again.
func (t *Tx) RepeatsDue(limit int) ([]webhook.IncidentID, error) {
	return t.incidentIDs(`repeat_at <> 0 AND repeat_at <= $1`+limitTo(limit), t.Now)
}

// QuietSince lists some open ones, of some profiles, that have no workflow and have been quiet since a time.
func (t *Tx) QuietSince(profiles Profiles, since time.Time, limit int) ([]webhook.IncidentID, error) {
	return t.incidentIDs(spokenFor+` AND resolved_at = 0 AND quiet_since <> 0 AND quiet_since <= $1
		AND (profile`+t.dialect.in(2)+`) <> CAST($3 AS BOOLEAN) ORDER BY quiet_since`+limitTo(limit),
		since, jsonOf(&profiles.Names), profiles.AllBut)
}

// StillFailed lists an endpoint's newest that spoke for themselves, and whose deliveries stand failed.
func (t *Tx) StillFailed(endpoint string, limit int) ([]incident.StillFailed, error) {
	rows := t.get(`SELECT id, failed FROM incidents WHERE endpoint = $1 AND failed > 0 AND `+speaksUnindexed+`
		ORDER BY id DESC`+limitTo(limit), endpoint)
	return all(rows, func(f *incident.StillFailed) []any { return []any{&f.Incident, &f.Deliveries} })
}

// AppendEntry adds to an incident's timeline.
func (t *Tx) AppendEntry(id webhook.IncidentID, entry incident.Entry) error {
	return t.exec(`INSERT INTO timeline (incident_id, number, at, actor, text, action_key, refusal)
		VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM timeline WHERE incident_id = $1), $2, $3, $4, $5, $6)`,
		id, entry.At, entry.Actor, entry.Text, entry.Key, entry.Refusal)
}

// Timeline returns an incident's latest 1,000 entries, the oldest first.
func (t *Tx) Timeline(id webhook.IncidentID) ([]incident.Entry, error) {
	rows := t.get(`SELECT at, actor, text FROM (
		SELECT * FROM timeline WHERE incident_id = $1 ORDER BY number DESC LIMIT 1000) latest ORDER BY number`, id)
	return all(rows, func(e *incident.Entry) []any { return []any{&e.At, &e.Actor, &e.Text} })
}

// EntryByKey finds that of an action, in any incident under a name.
func (t *Tx) EntryByKey(name, key string) (incident.Entry, error) {
	rows := t.get(`SELECT text, refusal FROM timeline WHERE action_key = $2
		AND incident_id`+t.dialect.among(`SELECT id FROM incidents WHERE endpoint = $1`), name, key)
	return only(all(rows, func(e *incident.Entry) []any { return []any{&e.Text, &e.Refusal} }))
}
