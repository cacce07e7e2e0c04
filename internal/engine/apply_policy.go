package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Revision is one application of the policy file, or one rollback.
type Revision struct {
	store.Revision
	// Silenced are the endpoints that it stops from paging. Only the call that makes it has them.
	Silenced []string
}

// Revisions returns the newest 1,000, the live one first.
func (eng *Engine) Revisions(ctx context.Context) (revisions []Revision, err error) {
	rows, err := eng.store.Read(ctx).Revisions()
	for _, row := range rows {
		revisions = append(revisions, Revision{Revision: row})
	}
	return revisions, err
}

// Apply makes a document live. It returns the live revision, and whether that is new.
func (eng *Engine) Apply(ctx context.Context, by webhook.Caller, document policy.Document) (live Revision, changed bool, err error) {
	err = eng.write(ctx, func(t *tx) (err error) {
		live, changed, err = t.apply(by, document)
		return err
	})
	return live, changed, err
}

// ApplyAtStart is Apply, unless the document is that of the last start or the last
// that was applied. So a restart undoes neither a rollback nor another file's apply.
func (eng *Engine) ApplyAtStart(ctx context.Context, by webhook.Caller, document policy.Document) (live Revision, changed bool, err error) {
	err = eng.write(ctx, func(t *tx) (err error) {
		live, changed, err = t.applyAtStart(by, document)
		return err
	})
	return live, changed, err
}

func (t *tx) applyAtStart(by webhook.Caller, document policy.Document) (live Revision, changed bool, err error) {
	current, err := t.liveRevision(t.db.LockLive())
	if err != nil {
		return live, false, err
	}
	known, err := t.db.RevisionsOfLastFiles()
	if err != nil {
		return live, false, err
	}
	for _, number := range known {
		earlier, err := t.revision(number)
		if err != nil {
			return live, false, err
		}
		if config.Diff(earlier.document, document.InEdition(earlier.document.Edition)) == "" {
			return Revision{Revision: current.Revision}, false, t.db.MarkStarted(number)
		}
	}
	live, changed, err = t.apply(by, document)
	if err != nil {
		return live, false, err
	}
	return live, changed, t.db.MarkStarted(live.Number)
}

func (t *tx) apply(by webhook.Caller, document policy.Document) (live Revision, changed bool, err error) {
	current, err := t.liveRevision(t.db.LockLive())
	if err != nil {
		return live, false, err
	}
	if current.Number != 0 && config.Diff(current.document, document) == "" {
		return Revision{Revision: current.Revision}, false, t.db.MarkApplied(current.Number)
	}
	ofAPI, err := t.endpointsOfAPI(current.document.Policy, document.Policy)
	if err != nil {
		return live, false, err
	}
	if strays := strays(ofAPI, current.document.Policy, document.Policy); len(strays) > 0 {
		return live, false, webhook.Reject(webhook.NotNow, "",
			"%s; keep it in the file, or first change the endpoint with: hookgov endpoint update", strays[0].problem)
	}
	live, err = t.revise(by, current, store.Revision{Previous: current.Number}, document, "")
	if err != nil {
		return live, false, err
	}
	if err := t.auditRevision(by, fmt.Sprint("applied revision ", live.Number), current, document); err != nil {
		return live, false, err
	}
	return live, true, t.db.MarkApplied(live.Number)
}

// revise writes the revision after the current one, and brings the file's endpoints in line. more is added to its diff.
func (t *tx) revise(by webhook.Caller, current revision, next store.Revision, document policy.Document, more string) (Revision, error) {
	diff, silenced, err := t.diff(current.document, document)
	if err != nil {
		return Revision{}, err
	}
	next.Number = current.Number + 1
	next.Author = by.Name
	next.CreatedAt = t.now
	next.Diff = diff + more
	if err := t.insertRevision(next, document); err != nil {
		return Revision{}, err
	}
	editor := delivery.Editor{By: by, Revision: next.Number}
	if err := t.reviseShared(current.document.Policy, document.Policy, editor); err != nil {
		return Revision{}, err
	}
	if err := t.reviseEndpoints(current.document, document, editor); err != nil {
		return Revision{}, err
	}
	return Revision{next, silenced}, t.wakeUnfinished() // their timers may have changed
}

// auditRevision is for the one that follows another. Each endpoint that it changes has an entry of its own.
func (t *tx) auditRevision(by webhook.Caller, action string, replaced revision, document policy.Document) error {
	changes := config.PolicyChanges(replaced.document.Policy, document.Policy)
	return t.addEntry(audit.New(by, audit.OfRevision(replaced.Number+1), action, changes...))
}

func (t *tx) insertRevision(r store.Revision, document policy.Document) error {
	masked, err := json.Marshal(document.Masked())
	if err != nil {
		return err
	}
	whole, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return t.db.InsertRevision(r, masked, whole)
}

// reviseShared follows a change to what governs every endpoint, which may move their timers or who is told of them.
func (t *tx) reviseShared(before, after policy.Policy, editor delivery.Editor) error {
	diff := config.Diff(policy.Document{Policy: before.Governing()}, policy.Document{Policy: after.Governing()})
	if diff == "" {
		return nil
	}
	if err := t.noteChange("", editor, diff, 0); err != nil { // what it alters differs for each endpoint
		return err
	}
	return t.db.ReviewTroubledEndpoints()
}

func (t *tx) reviseEndpoints(before, after policy.Document, editor delivery.Editor) error {
	dropped := before.ByName()
	steps := map[string]func() error{}
	did := func(verb, name string) string {
		return fmt.Sprintf("%s endpoint %s, in revision %d", verb, name, editor.Revision)
	}
	for _, endpoint := range after.Endpoints {
		was, existed := dropped[endpoint.Name]
		delete(dropped, endpoint.Name)
		if !existed {
			steps[endpoint.Name] = func() error {
				if err := t.addEndpoint(endpoint, webhook.OwnedByFile, editor); err != nil {
					return err
				}
				return t.auditEdit(editor.By, did("created", endpoint.Name), Endpoint{}, Endpoint{Endpoint: endpoint})
			}
		} else if config.DiffEndpoint(was, endpoint) != "" {
			replace := audited(editor.By, did("updated", endpoint.Name), func(e *lockedEndpoint) error { return e.replace(endpoint, editor) })
			steps[endpoint.Name] = func() error { return t.withEndpoint(endpoint.Name, replace) }
		}
	}
	for name := range dropped {
		remove := audited(editor.By, did("deleted", name), func(e *lockedEndpoint) error { return e.remove(editor) })
		steps[name] = func() error { return t.withEndpoint(name, remove) }
	}
	names := slices.Sorted(maps.Keys(steps))
	if err := t.db.HoldEndpoints(names); err != nil {
		return err
	}
	for _, name := range names {
		if err := steps[name](); err != nil {
			return err
		}
	}
	return nil
}
