package store

import (
	"context"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is for the part of the migrations that SQL cannot do, for want of the encryption key or of a rule.

// HasOldRows reports whether that is still to be done.
func (t *Tx) HasOldRows() (old bool, err error) {
	err = t.get(`SELECT unmasked FROM installation`).scan(&old)
	return old, err
}

// FinishOldRows clears from the files what has been masked, and notes that all is done.
func (s *Store) FinishOldRows(ctx context.Context) error {
	if err := s.backing.scrub(ctx, append([]string{"revisions", "changes", "incidents", "audit"}, erasedFrom...)...); err != nil {
		return err
	}
	return s.Write(ctx, func(t *Tx) error { return t.exec(`UPDATE installation SET unmasked = FALSE`) })
}

// EndpointsWithoutCeilings names those for which nothing says who set what.
func (t *Tx) EndpointsWithoutCeilings() ([]string, error) {
	return column[string](t.get(`SELECT name FROM endpoints WHERE ceilings = 'null'`))
}

// EndpointsWithFailures names those that have any in the log.
func (t *Tx) EndpointsWithFailures() ([]string, error) {
	return column[string](t.get(`SELECT name FROM endpoints WHERE EXISTS (SELECT 1 FROM attempts WHERE kind <> 'success' AND endpoint = name)`))
}

// MaskInFailures masks a secret wherever an endpoint's failed attempts quote it.
func (t *Tx) MaskInFailures(endpoint, secret string) error {
	return t.exec(`UPDATE attempts SET response = replace(response, $2, $3), detail = replace(detail, $2, $3)
		WHERE kind <> 'success' AND endpoint = $1 AND replace(response || detail, $2, '') <> response || detail`, endpoint, secret, webhook.Masked)
}

// DiffsOf lists those of an endpoint's changes.
func (t *Tx) DiffsOf(endpoint string) ([]string, error) {
	return column[string](t.get(`SELECT diff FROM changes WHERE endpoint = $1`, endpoint))
}

// Diff is one that a revision or some changes have.
type Diff struct {
	Text                  string
	table, keyColumn, key string
}

// DiffsWithURLs lists all that may show one.
func (t *Tx) DiffsWithURLs() (diffs []Diff, err error) {
	for _, diff := range []Diff{{table: "revisions", keyColumn: "CAST(number AS TEXT)"}, {table: "changes", keyColumn: "endpoint"}} {
		rows := t.get(`SELECT DISTINCT ` + diff.keyColumn + `, diff FROM ` + diff.table + ` WHERE diff LIKE '%://%'`)
		if err := rows.forEach(func() { diffs = append(diffs, diff) }, &diff.key, &diff.Text); err != nil {
			return nil, err
		}
	}
	return diffs, nil
}

// RewriteDiff replaces its text.
func (t *Tx) RewriteDiff(diff Diff, text string) error {
	return t.exec(`UPDATE `+diff.table+` SET diff = $1 WHERE `+diff.keyColumn+` = $2 AND diff = $3`, text, diff.key, diff.Text)
}

// AllIncidents lists them in order.
func (t *Tx) AllIncidents() ([]webhook.IncidentID, error) { return t.incidentIDs(`TRUE ORDER BY id`) }

// IncidentTenant reads the column, which an earlier migration filled where the state has none.
func (t *Tx) IncidentTenant(id webhook.IncidentID) (tenant string, err error) {
	err = t.get(`SELECT tenant FROM incidents WHERE id = $1`, id).scan(&tenant)
	return tenant, err
}

// FinishedRedeliveries lists them.
func (t *Tx) FinishedRedeliveries() ([]Redelivery, error) {
	return t.redeliveries(`WHERE state <> 'running'`)
}

// AuditLike lists the entries whose actions match a pattern, in which % is any text.
func (t *Tx) AuditLike(pattern string) ([]audit.Entry, error) {
	return all(t.get(`SELECT `+auditFields+` FROM audit WHERE action LIKE $1`, pattern), auditColumns)
}

// RewriteAudit replaces an entry's action.
func (t *Tx) RewriteAudit(entry audit.Entry) error {
	return t.exec(`UPDATE audit SET action = $1 WHERE id = $2`, entry.Action, entry.ID)
}
