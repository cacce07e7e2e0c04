package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// This file is the part of migration 8 that SQL cannot do, for want of the encryption key. Earlier schemas kept URLs'
// paths in the clear, and the refs and keys of what had been erased. To repeat any of it does no harm.

func (s *Engine) maskOldRows(ctx context.Context) error {
	var unmasked bool
	if err := s.read(ctx).get(`SELECT unmasked FROM installation`).scan(&unmasked); err != nil || !unmasked {
		return err
	}
	steps := []func(context.Context) error{s.maskAnswers, s.maskDiffs, s.maskIncidents, s.digestOldSelections, s.digestOldErasures}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return fmt.Errorf("migrate the store: %w", err)
		}
	}
	if err := s.backing.scrub(ctx, append([]string{"revisions", "changes", "incidents", "audit"}, erasedFrom...)...); err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error { return t.exec(`UPDATE installation SET unmasked = FALSE`) })
}

// inBatches gives each item a write, a few to a transaction.
func inBatches[Item any](ctx context.Context, s *Engine, items []Item, write func(*tx, Item) error) error {
	for batch := range slices.Chunk(items, pruneBatch) {
		err := s.write(ctx, func(t *tx) (err error) {
			for n := 0; err == nil && n < len(batch); n++ {
				err = write(t, batch[n])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	urlLine   = regexp.MustCompile(`(?m)^endpoints\.\S+(url: |: added \(|: removed \().*$`)
	urlInLine = regexp.MustCompile(`(?i)https?://\S+`)
)

// replaceURLs rewrites each that a diff shows.
func replaceURLs(diff string, replace func(string) string) string {
	return urlLine.ReplaceAllStringFunc(diff, func(line string) string {
		line, bracketed := strings.CutSuffix(line, ")")
		line = urlInLine.ReplaceAllStringFunc(line, replace)
		if bracketed {
			line += ")"
		}
		return line
	})
}

// maskAnswers masks the paths that failing receivers have quoted. It comes before maskDiffs, since only the diffs have the earlier URLs.
func (s *Engine) maskAnswers(ctx context.Context) error {
	const failed = `kind <> 'success' AND endpoint = `
	endpoints, err := column[string](s.read(ctx).get(`SELECT name FROM endpoints WHERE EXISTS (SELECT 1 FROM attempts WHERE ` + failed + `name)`))
	if err != nil {
		return err
	}
	return inBatches(ctx, s, endpoints, func(t *tx, name string) error {
		found, err := t.endpoints(`WHERE name = $1`, name)
		if err != nil {
			return err
		}
		secrets := weburl.PathSecrets(found[0].URL)
		diffs, err := column[string](t.get(`SELECT diff FROM changes WHERE endpoint = $1`, name))
		for _, diff := range diffs {
			replaceURLs(diff, func(url string) string {
				secrets = append(secrets, weburl.PathSecrets(url)...)
				return url
			})
		}
		for n := 0; err == nil && n < len(secrets); n++ {
			err = t.exec(`UPDATE attempts SET response = replace(response, $2, $3), detail = replace(detail, $2, $3)
				WHERE `+failed+`$1 AND replace(response || detail, $2, '') <> response || detail`, name, secrets[n], webhook.Masked)
		}
		return err
	})
}

func (s *Engine) maskDiffs(ctx context.Context) error {
	type row struct{ key, diff string }
	for table, key := range map[string]string{"revisions": "CAST(number AS TEXT)", "changes": "endpoint"} {
		rows, err := all(s.read(ctx).get(`SELECT DISTINCT `+key+`, diff FROM `+table+` WHERE diff LIKE '%://%'`),
			func(r *row) []any { return []any{&r.key, &r.diff} })
		if err != nil {
			return err
		}
		err = inBatches(ctx, s, rows, func(t *tx, r row) error {
			return t.exec(`UPDATE `+table+` SET diff = $1 WHERE `+key+` = $2 AND diff = $3`, replaceURLs(r.diff, weburl.Origin), r.key, r.diff)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Engine) maskIncidents(ctx context.Context) error {
	ids, err := column[webhook.IncidentID](s.read(ctx).get(`SELECT id FROM incidents WHERE state LIKE '%"url":%'`))
	if err != nil {
		return err
	}
	return inBatches(ctx, s, ids, func(t *tx, id webhook.IncidentID) error {
		found, err := t.lockIncidents(`WHERE id = $1`, id)
		if err != nil || len(found) == 0 {
			return err
		}
		found[0].Then.URL = weburl.Origin(found[0].Then.URL)
		return t.exec(`UPDATE incidents SET state = $1 WHERE id = $2`, jsonOf(found[0].Incident), id)
	})
}

func (s *Engine) digestOldSelections(ctx context.Context) error {
	finished, err := s.read(ctx).redeliveries(`WHERE state <> 'running'`)
	if err != nil {
		return err
	}
	if err := inBatches(ctx, s, finished, (*tx).digestSelection); err != nil {
		return err
	}
	return s.rewriteAudit(ctx, `canceled % by the filter {%"refs":%`, func(action string) (string, error) {
		var filter webhook.Filter
		at := strings.Index(action, "{")
		if err := json.Unmarshal([]byte(action[at:]), &filter); err != nil {
			return "", err
		}
		text, err := json.Marshal(s.withDigests(filter))
		return action[:at] + string(text), err
	})
}

var erasureEntry = regexp.MustCompile(`^` + erasurePrefix + `(?:the ref (.+?)(?: of the tenant ([\w-]+))?|the tenant ([\w-]+))$`)

// digestOldErasures finishes each erasure that the audit log has. It leaves the events that have come since.
func (s *Engine) digestOldErasures(ctx context.Context) error {
	return s.rewriteAudit(ctx, erasurePrefix+"%", func(action string) (string, error) {
		parts := erasureEntry.FindStringSubmatch(action)
		if parts == nil {
			return action, nil
		}
		what := Erasure{Ref: parts[1], Tenant: parts[2] + parts[3]}
		search := eventSearch{ref: what.Ref, tenant: what.Tenant, anyTenant: what.Tenant == ""}
		for more := true; more; more = search.after != "" {
			var err error
			search.after, err = s.walkEvents(ctx, search, func(events []storedEvent) error {
				erased := slices.DeleteFunc(events, func(e storedEvent) bool { return e.hasPayload })
				return s.write(ctx, func(t *tx) error { return t.digestEvents(idsOf(erased)) })
			})
			if err != nil {
				return "", err
			}
		}
		return erasurePrefix + s.digestErasure(what).String(), nil
	})
}

func (s *Engine) rewriteAudit(ctx context.Context, like string, rewrite func(action string) (string, error)) error {
	entries, err := all(s.read(ctx).get(`SELECT id, action FROM audit WHERE action LIKE $1`, like),
		func(e *AuditEntry) []any { return []any{&e.ID, &e.Action} })
	for n := 0; err == nil && n < len(entries); n++ {
		entries[n].Action, err = rewrite(entries[n].Action)
	}
	if err != nil {
		return err
	}
	return inBatches(ctx, s, entries, func(t *tx, e AuditEntry) error {
		return t.exec(`UPDATE audit SET action = $1 WHERE id = $2`, e.Action, e.ID)
	})
}
