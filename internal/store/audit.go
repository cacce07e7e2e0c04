package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/audit"
)

const auditFields = `id, at, actor, address, by_tenant, action, kind, subject, endpoint, tenant, changes`

func auditColumns(e *audit.Entry) []any {
	return []any{&e.ID, &e.At, &e.Actor, &e.From, &e.ByTenant, &e.Action, &e.Kind, &e.Name, &e.Endpoint, &e.Tenant, jsonOf(&e.Changes)}
}

// InsertAudit adds one. concernsTenant says that its tenant is shown it.
func (t *Tx) InsertAudit(e audit.Entry, concernsTenant bool) error {
	return t.exec(`INSERT INTO audit (`+auditFields+`, concerns_tenant) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		e.ID, e.At, e.Actor, e.From, e.ByTenant, e.Action, e.Kind, e.Name, e.Endpoint, e.Tenant, jsonOf(&e.Changes), concernsTenant)
}

// AuditLog returns a page, the newest first. before, if set, is the last ID of the page before.
func (t *Tx) AuditLog(query audit.Query, before string, limit int) ([]audit.Entry, error) {
	var where conditions
	if before != "" {
		where.add(`id < ?`, before)
	}
	if query.Endpoint != "" {
		where.add(`endpoint <> '' AND endpoint = ?`, query.Endpoint)
	}
	if query.Tenant != "" {
		where.add(`tenant <> '' AND tenant = ?`, query.Tenant)
	}
	if query.AsTenant {
		where.add(`concerns_tenant`)
	}
	switch {
	case query.AsTenant && query.Actor == audit.Staff:
		where.add(`NOT by_tenant`)
	case query.AsTenant && query.Actor != "":
		where.add(`by_tenant`)
		where.addPerson(`actor`, query.Actor)
	case query.Actor != "":
		where.addPerson(`actor`, query.Actor)
	}
	if !query.Since.IsZero() {
		where.add(`id >= ?`, FirstID(query.Since))
	}
	if !query.Until.IsZero() {
		where.add(`id < ?`, FirstID(query.Until))
	}
	page := where.ordered(`id DESC`, limit)
	return all(t.get(`SELECT `+auditFields+` FROM audit `+page, where.args...), auditColumns)
}

// addPerson matches a name in any letter case, whatever follows it in brackets.
func (c *conditions) addPerson(column, person string) {
	c.add(`lower(substr(`+column+` || ' (', 1, length(CAST(? AS TEXT)))) = lower(CAST(? AS TEXT))`, person+" (", person+" (")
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
