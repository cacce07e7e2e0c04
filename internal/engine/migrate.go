package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// This file is the part of the migrations that SQL cannot do, for want of the encryption key or of a rule. It runs once
// on a store that an earlier release wrote, and no other code knows of such rows. To repeat any of it does no harm.

func (eng *Engine) migrateOldRows(ctx context.Context) error {
	if old, err := eng.store.Read(ctx).HasOldRows(); err != nil || !old {
		return err
	}
	for _, step := range []func(context.Context) error{
		eng.pinCeilings, eng.completeIncidents, eng.maskAnswers, eng.maskDiffs, eng.digestOldSelections, eng.digestOldErasures,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return eng.store.FinishOldRows(ctx)
}

// inBatches gives each item a write, a few to a transaction.
func inBatches[Item any](ctx context.Context, eng *Engine, items []Item, write func(*tx, Item) error) error {
	for batch := range slices.Chunk(items, 200) {
		err := eng.write(ctx, func(t *tx) error {
			for _, item := range batch {
				if err := write(t, item); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pinCeilings takes every setting for an operator's, where schema 1 did not say who set what.
func (eng *Engine) pinCeilings(ctx context.Context) error {
	names, err := eng.store.Read(ctx).EndpointsWithoutCeilings()
	if err != nil {
		return err
	}
	return inBatches(ctx, eng, names, func(t *tx, name string) error {
		e, err := t.db.LockEndpoint(name)
		if err != nil {
			return err
		}
		e.Ceilings = e.Ceilings.Pin(tenancy.Unset, e.Endpoint, nil)
		return t.db.SaveSettings(&e)
	})
}

func (eng *Engine) completeIncidents(ctx context.Context) error {
	ids, err := eng.store.Read(ctx).AllIncidents()
	if err != nil {
		return err
	}
	return inBatches(ctx, eng, ids, func(t *tx, id webhook.IncidentID) error { return t.rewriteIncident(id, t.completeIncident) })
}

func (t *tx) rewriteIncident(id webhook.IncidentID, rewrite func(*incident.Incident) error) error {
	i, err := t.lockIncident(id)
	if isRejection(err) { // another process has pruned it
		return nil
	}
	if err != nil {
		return err
	}
	i.Tenant, err = t.db.IncidentTenant(id)
	if err != nil {
		return err
	}
	if err := rewrite(i.Incident); err != nil {
		return err
	}
	return t.db.SaveIncident(&i.LockedIncident, i.Timers())
}

// completeIncident masks the path of its URL, and gives it what schema 1 did not record.
func (t *tx) completeIncident(i *incident.Incident) error {
	if i.Then.URL != "" {
		i.Then.URL = weburl.Origin(i.Then.URL)
	}
	if i.IsStorm() && i.LatestJoinAt.IsZero() {
		return t.completeStorm(i)
	}
	if !i.HasEndpoint() || i.Symptom != "" {
		return nil
	}
	failures, err := t.db.FailuresBetween(i.Endpoint, cmp.Or(i.FailingSince, i.OpenedAt), i.LastTroubleAt, 1)
	i.Symptom = incident.Lateness
	if len(failures) > 0 {
		i.Symptom = incident.SymptomOf(failures[0].Result)
	}
	return err
}

// completeStorm dates its members' joining. Schema 1 kept a snooze in its clock, and only the number of members that it had named.
func (t *tx) completeStorm(storm *incident.Incident) error {
	members, err := t.db.Members(storm.ID)
	if err != nil {
		return err
	}
	storm.SnoozedClock = webhook.Later(storm.ClockStart, storm.SnoozedClock)
	storm.LatestJoinAt = storm.OpenedAt
	for n, member := range members {
		storm.LatestJoinAt = webhook.Later(member.OpenedAt, storm.LatestJoinAt.Add(time.Microsecond))
		if n < storm.Listed {
			storm.ListedUntil = storm.LatestJoinAt
		}
		err := t.rewriteIncident(member.ID, func(i *incident.Incident) error {
			i.JoinedAt = storm.LatestJoinAt
			return nil
		})
		if err != nil {
			return err
		}
	}
	return t.gather(storm)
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
func (eng *Engine) maskAnswers(ctx context.Context) error {
	names, err := eng.store.Read(ctx).EndpointsWithFailures()
	if err != nil {
		return err
	}
	return inBatches(ctx, eng, names, (*tx).maskAnswersOf)
}

func (t *tx) maskAnswersOf(name string) error {
	e, err := t.db.Endpoint(name)
	if err != nil {
		return err
	}
	diffs, err := t.db.DiffsOf(name)
	if err != nil {
		return err
	}
	secrets := weburl.PathSecrets(e.URL)
	for _, diff := range diffs {
		replaceURLs(diff, func(url string) string {
			secrets = append(secrets, weburl.PathSecrets(url)...)
			return url
		})
	}
	for _, secret := range secrets {
		if err := t.db.MaskInFailures(name, secret); err != nil {
			return err
		}
	}
	return nil
}

func (eng *Engine) maskDiffs(ctx context.Context) error {
	diffs, err := eng.store.Read(ctx).DiffsWithURLs()
	if err != nil {
		return err
	}
	return inBatches(ctx, eng, diffs, func(t *tx, diff store.Diff) error {
		return t.db.RewriteDiff(diff, replaceURLs(diff.Text, weburl.Origin))
	})
}

func (eng *Engine) digestOldSelections(ctx context.Context) error {
	finished, err := eng.store.Read(ctx).FinishedRedeliveries()
	if err != nil {
		return err
	}
	if err := inBatches(ctx, eng, finished, func(t *tx, r store.Redelivery) error { return t.db.DigestSelection(r) }); err != nil {
		return err
	}
	return eng.rewriteAudit(ctx, `canceled % by the filter {%"refs":%`, func(action string) (string, error) {
		var filter webhook.Filter
		at := strings.Index(action, "{")
		if err := json.Unmarshal([]byte(action[at:]), &filter); err != nil {
			return "", err
		}
		text, err := json.Marshal(eng.store.WithDigests(filter))
		return action[:at] + string(text), err
	})
}

var oldErasure = regexp.MustCompile(`^` + erasurePrefix + `(?:the ref (.+?)(?: of the tenant ([\w-]+))?|the tenant ([\w-]+))$`)

// digestOldErasures finishes each erasure that the audit log has. It leaves the events that have come since.
func (eng *Engine) digestOldErasures(ctx context.Context) error {
	return eng.rewriteAudit(ctx, erasurePrefix+"%", func(action string) (string, error) {
		parts := oldErasure.FindStringSubmatch(action)
		if parts == nil {
			return action, nil
		}
		what := Erasure{Ref: parts[1], Tenant: parts[2] + parts[3]}
		err := eng.walkAllEvents(ctx, what.search(""), func(events []store.Event) error {
			erased := slices.DeleteFunc(events, func(e store.Event) bool { return e.HasPayload })
			return eng.write(ctx, func(t *tx) error { return t.db.DigestEvents(idsOf(erased)) })
		})
		return eng.erasureEntry(what), err
	})
}

func (eng *Engine) rewriteAudit(ctx context.Context, like string, rewrite func(action string) (string, error)) error {
	entries, err := eng.store.Read(ctx).AuditLike(like)
	if err != nil {
		return err
	}
	for n := range entries {
		entries[n].Action, err = rewrite(entries[n].Action)
		if err != nil {
			return err
		}
	}
	return inBatches(ctx, eng, entries, func(t *tx, entry audit.Entry) error { return t.db.RewriteAudit(entry) })
}
