package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
)

// Notice is one that is owed.
type Notice struct {
	ID           incident.NoticeID
	JSON         string
	FirstTriedAt time.Time
}

func (t *Tx) owedNotices(where string, args ...any) ([]Notice, error) {
	rows := t.get(`SELECT incident_id, number, notice, first_tried_at FROM notices
		WHERE NOT done AND `+where+` ORDER BY incident_id, number`, args...)
	return all(rows, func(n *Notice) []any { return []any{&n.ID.Incident, &n.ID.Number, &n.JSON, &n.FirstTriedAt} })
}

// OwedNotices lists those of the incidents under a name, in order.
func (t *Tx) OwedNotices(name string) ([]Notice, error) { return t.owedNotices(`endpoint = $1`, name) }

// OwedNoticesFrom lists one incident's, from a number on.
func (t *Tx) OwedNoticesFrom(first incident.NoticeID) ([]Notice, error) {
	return t.owedNotices(`incident_id = $1 AND number >= $2`, first.Incident, first.Number)
}

// InsertNotice adds one after an incident's others.
func (t *Tx) InsertNotice(of *incident.Incident, notice string) error {
	return t.exec(`INSERT INTO notices (incident_id, number, endpoint, notice, created_at)
		VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM notices WHERE incident_id = $1), $2, $3, $4)`, of.ID, of.Endpoint, notice, t.Now)
}

// MarkNoticeTried notes that its first try is now.
func (t *Tx) MarkNoticeTried(id incident.NoticeID) error {
	return t.exec(`UPDATE notices SET first_tried_at = $1 WHERE incident_id = $2 AND number = $3`, t.Now, id.Incident, id.Number)
}

// FinishNotice reports whether it was still owed.
func (t *Tx) FinishNotice(id incident.NoticeID) (bool, error) {
	return t.changes(`UPDATE notices SET done = TRUE WHERE incident_id = $1 AND number = $2 AND NOT done`, id.Incident, id.Number)
}

// OldestOwedNotice returns since when one has been, or zero.
func (t *Tx) OldestOwedNotice() (time.Time, error) {
	return t.time(`SELECT coalesce(min(created_at), 0) FROM notices WHERE NOT done`)
}
