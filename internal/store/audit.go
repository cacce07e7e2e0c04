package store

import (
	"time"
)

// AuditEntry is something that an operator did.
type AuditEntry struct {
	ID     string
	At     time.Time
	Actor  string
	Action string
}

func auditColumns(e *AuditEntry) []any { return []any{&e.ID, &e.At, &e.Actor, &e.Action} }

// InsertAudit adds one.
func (t *Tx) InsertAudit(actor, action string) error {
	return t.exec(`INSERT INTO audit (id, at, actor, action) VALUES ($1, $2, $3, $4)`, NewID(t.Now), t.Now, actor, action)
}

// AuditLog returns a page, the newest first. before, if set, is the last ID of the page before.
func (t *Tx) AuditLog(before string, limit int) ([]AuditEntry, error) {
	var where conditions
	if before != "" {
		where.add(`id < ?`, before)
	}
	page := where.ordered(`id DESC`, limit)
	return all(t.get(`SELECT id, at, actor, action FROM audit `+page, where.args...), auditColumns)
}

// LastActor names who last took one of some actions since a time, or is empty.
func (t *Tx) LastActor(since time.Time, actions ...string) (actor string, err error) {
	row := t.get(`SELECT actor FROM audit WHERE id >= $1 AND action`+t.dialect.in(2)+` ORDER BY id DESC LIMIT 1`, FirstID(since), jsonOf(&actions))
	err = row.scan(&actor)
	if missing(err) {
		return "", nil
	}
	return actor, err
}
