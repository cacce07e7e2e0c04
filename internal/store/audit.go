package store

import (
	"context"
	"fmt"
	"time"
)

// AuditEntry is something that an operator did.
type AuditEntry struct {
	ID     string
	At     time.Time
	Actor  string
	Action string
}

// audit is written with the change itself, so that neither exists without the other.
func (t *tx) audit(actor, format string, args ...any) error {
	return t.exec(`INSERT INTO audit (id, at, actor, action) VALUES ($1, $2, $3, $4)`, newID(t.now), t.now, actor, fmt.Sprintf(format, args...))
}

// Audit records an act that changes nothing else in the store.
func (s *Store) Audit(ctx context.Context, actor, action string) error {
	return s.write(ctx, func(t *tx) error { return t.audit(actor, "%s", action) })
}

// AuditLog returns a page, the newest first. before, if set, is the last ID of
// the page before.
func (s *Store) AuditLog(ctx context.Context, before string, limit int) ([]AuditEntry, error) {
	var where conditions
	if before != "" {
		where.add(`id < ?`, before)
	}
	page := where.ordered(`id DESC`, limit)
	return all(s.read(ctx).get(`SELECT id, at, actor, action FROM audit `+page, where.args...),
		func(e *AuditEntry) []any { return []any{&e.ID, &e.At, &e.Actor, &e.Action} })
}
