package store

import (
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// InsertPostMortem reports whether its incident had none.
func (t *Tx) InsertPostMortem(p incident.PostMortem) (bool, error) {
	return t.changes(`INSERT INTO postmortems (incident_id, endpoint, breached_at, due_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		p.Incident, p.Endpoint, p.BreachedAt, p.DueAt)
}

// SavePostMortem writes what has been told and submitted of one.
func (t *Tx) SavePostMortem(p incident.PostMortem) error {
	return t.exec(`UPDATE postmortems SET told = $1, link = $2, submitted_by = $3, submitted_at = $4 WHERE incident_id = $5`,
		p.Told, p.Link, p.SubmittedBy, p.SubmittedAt, p.Incident)
}

func (t *Tx) postMortems(where string, args ...any) ([]incident.PostMortem, error) {
	rows := t.get(`SELECT incident_id, endpoint, breached_at, due_at, told, link, submitted_by, submitted_at FROM postmortems `+where, args...)
	return all(rows, func(p *incident.PostMortem) []any {
		return []any{&p.Incident, &p.Endpoint, &p.BreachedAt, &p.DueAt, &p.Told, &p.Link, &p.SubmittedBy, &p.SubmittedAt}
	})
}

// PostMortem reads an incident's.
func (t *Tx) PostMortem(id webhook.IncidentID) (incident.PostMortem, error) {
	return only(t.postMortems(`WHERE incident_id = $1`, id))
}

// PostMortems lists the newest 1,000.
func (t *Tx) PostMortems(includeSubmitted bool) ([]incident.PostMortem, error) {
	return t.postMortems(`WHERE $1 OR link = '' ORDER BY incident_id DESC LIMIT 1000`, includeSubmitted)
}

// UnrequestedPostMortems lists an escalation's of which nothing has been said yet.
func (t *Tx) UnrequestedPostMortems(name string) ([]webhook.IncidentID, error) {
	return column[webhook.IncidentID](t.get(`SELECT incident_id FROM postmortems
		WHERE told = 0 AND link = '' AND endpoint = $1 ORDER BY incident_id`, name))
}
