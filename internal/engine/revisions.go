package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// livePolicy is a revision's policy. Revisions never change, so it is cached by number.
type livePolicy struct {
	revision int64
	policy.Policy
}

func (t *tx) livePolicy() (policy.Policy, error) {
	if t.policy != nil {
		return t.policy.Policy, nil
	}
	var edition policy.Edition
	live := &livePolicy{}
	if err := t.get(`SELECT revision, edition FROM installation`).scan(&live.revision, &edition); err != nil {
		return policy.Policy{}, err
	}
	if cached := t.cachedPolicy.Load(); cached != nil && cached.revision == live.revision {
		live = cached
	} else {
		live.Policy = defaultsUnder(live.revision, edition)
		if err := t.get(`SELECT policy FROM revisions WHERE number = $1`, live.revision).scan(jsonOf(&live.Policy)); err != nil && !missing(err) {
			return policy.Policy{}, err
		}
		if !t.revised {
			t.cachedPolicy.Store(live)
		}
	}
	t.policy = live
	return live.Policy, nil
}

// defaultsUnder is what a revision is read over, so that a setting newer than it has its default.
// Only revision 0, which has no row, takes the installation's edition: any other that names none is of the first.
func defaultsUnder(revision int64, ofInstallation policy.Edition) policy.Policy {
	if revision == 0 {
		return policy.DefaultOf(ofInstallation)
	}
	return policy.DefaultOf(policy.FirstEdition)
}

func (t *tx) rulesFor(endpoint webhook.Endpoint) (policy.Rules, error) {
	live, err := t.livePolicy()
	return live.For(endpoint), err
}

// Policy returns the live one, with its keys masked.
func (s *Engine) Policy(ctx context.Context) (policy.Policy, error) { return s.read(ctx).livePolicy() }

// Revision is one application of the policy file, or one rollback.
type Revision struct {
	Number    int64
	Author    string
	CreatedAt time.Time
	// Restores is the revision that a rollback restored, or zero.
	Restores int64
	// Diff is what it changed, with secrets masked.
	Diff string
	// previous is where a rollback goes from here.
	previous int64
}

func (t *tx) revisions(where string, args ...any) ([]Revision, error) {
	return all(t.get(`SELECT number, author, created_at, restores, diff, previous FROM revisions `+where, args...),
		func(r *Revision) []any {
			return []any{&r.Number, &r.Author, &r.CreatedAt, &r.Restores, &r.Diff, &r.previous}
		})
}

// Revisions returns the newest 1,000, the live one first.
func (s *Engine) Revisions(ctx context.Context) ([]Revision, error) {
	return s.read(ctx).revisions(`ORDER BY number DESC LIMIT 1000`)
}

// revision returns one with its document. Revision 0 is the empty store's.
func (t *tx) revision(number int64) (Revision, policy.Document, error) {
	var edition policy.Edition
	if err := t.get(`SELECT edition FROM installation`).scan(&edition); err != nil {
		return Revision{}, policy.Document{}, err
	}
	document := policy.Document{Policy: defaultsUnder(number, edition)}
	found, err := t.revisions(`WHERE number = $1`, number)
	switch {
	case err != nil || number == 0:
		return Revision{}, document, err
	case len(found) == 0:
		return Revision{}, document, webhook.Reject(webhook.NotFound, "to", "there is no revision %d; see: hookgov config history", number)
	}
	var sealed []byte
	if err := t.get(`SELECT document FROM revisions WHERE number = $1`, number).scan(&sealed); err != nil {
		return Revision{}, document, err
	}
	err = openJSON(t, sealed, &document)
	return found[0], document, err
}

func (t *tx) liveRevision(lock string) (Revision, policy.Document, error) {
	var number int64
	if err := t.get(`SELECT revision FROM installation` + lock).scan(&number); err != nil {
		return Revision{}, policy.Document{}, err
	}
	return t.revision(number)
}

// Apply makes a document live. It returns the live revision, and whether that is new.
func (s *Engine) Apply(ctx context.Context, author string, document policy.Document) (live Revision, changed bool, err error) {
	err = s.write(ctx, func(t *tx) (err error) {
		live, changed, err = t.apply(author, document)
		return err
	})
	return live, changed, err
}

// ApplyAtStart is Apply, unless the document is that of the last start or the last
// that was applied. So a restart undoes neither a rollback nor another file's apply.
func (s *Engine) ApplyAtStart(ctx context.Context, author string, document policy.Document) (live Revision, changed bool, err error) {
	err = s.write(ctx, func(t *tx) (err error) {
		var started, applied int64
		if err := t.get(`SELECT start_revision, file_revision FROM installation`+t.dialect.forUpdate).scan(&started, &applied); err != nil {
			return err
		}
		known := []int64{started, applied}
		if started == 0 { // store schema 1 did not record it, so it may be any file since the last that a start applied
			if known, err = column[int64](t.get(`SELECT number FROM revisions WHERE number = $1 OR restores = 0 AND number >= (
				SELECT max(number) FROM revisions WHERE author = 'serve' OR author LIKE '% (serve)') ORDER BY number DESC LIMIT 100`, applied)); err != nil {
				return err
			}
		}
		same, err := t.firstMatching(document, known...)
		switch changed = false; {
		case err != nil:
			return err
		case same != 0:
			live, _, err = t.liveRevision("")
		default:
			live, changed, err = t.apply(author, document)
		}
		if err != nil {
			return err
		}
		return t.exec(`UPDATE installation SET start_revision = $1`, cmp.Or(same, live.Number))
	})
	return live, changed, err
}

// firstMatching returns which of some revisions was made from the same file as a document, or zero.
func (t *tx) firstMatching(document policy.Document, numbers ...int64) (int64, error) {
	for _, number := range slices.Compact(numbers) {
		if _, stored, err := t.revision(number); err != nil || number != 0 && config.Diff(stored, document.InEdition(stored.Edition)) == "" {
			return number, err
		}
	}
	return 0, nil
}

func (t *tx) apply(author string, document policy.Document) (live Revision, changed bool, err error) {
	live, current, err := t.liveRevision(t.dialect.forUpdate)
	if err != nil {
		return live, false, err
	}
	if changed = live.Number == 0 || config.Diff(current, document) != ""; changed {
		if strays, err := t.strays(current.Policy, document.Policy); err != nil || len(strays) > 0 {
			return live, false, cmp.Or(err, webhook.Reject(webhook.NotNow, "", "%s; keep it in the file, or first change the endpoint with: hookgov endpoint update", append(strays, "")[0]))
		}
		if live, err = t.revise(live, current, Revision{Author: author, previous: live.Number}, document); err != nil {
			return live, false, err
		}
		if err := t.audit(author, "applied revision %d", live.Number); err != nil {
			return live, false, err
		}
	}
	return live, changed, t.exec(`UPDATE installation SET file_revision = $1`, live.Number)
}

// RollBack restores a revision as a new one: the one given or, for zero, the one
// that the live one replaced. from, unless it is zero, must be the live one.
func (s *Engine) RollBack(ctx context.Context, author string, from, to int64) (Revision, error) {
	return writing(ctx, s, func(t *tx) (Revision, error) {
		live, current, err := t.liveRevision(t.dialect.forUpdate)
		if err != nil {
			return live, err
		}
		if from != 0 && from != live.Number {
			return live, webhook.Reject(webhook.NotNow, "", "revision %d is live now, not %d, so nothing was rolled back; see: hookgov config history", live.Number, from)
		}
		next := Revision{Author: author, Restores: to, previous: live.Number}
		if to == 0 {
			if next.Restores = live.previous; next.Restores == 0 {
				return live, webhook.Reject(webhook.NotNow, "", "there is no earlier revision to go back to; see: hookgov config history")
			}
		}
		restored, document, err := t.revision(next.Restores)
		if err != nil {
			return live, err
		}
		if to == 0 {
			next.previous = restored.previous // so that the next rollback goes further back
		}
		if next, err = t.revise(live, current, next, document); err != nil {
			return next, err
		}
		return next, t.audit(author, "rolled back to revision %d, as revision %d", next.Restores, next.Number)
	})
}

// revise writes the revision after live, and brings the file's endpoints in line.
func (t *tx) revise(live Revision, current policy.Document, next Revision, document policy.Document) (Revision, error) {
	diff, err := t.diff(current, document)
	if err != nil {
		return next, err
	}
	next.Number, next.CreatedAt, next.Diff = live.Number+1, t.now, diff
	sealed, err := sealJSON(t, document)
	if err != nil {
		return next, err
	}
	if err := t.exec(`INSERT INTO revisions (number, author, created_at, previous, restores, diff, policy, document)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		next.Number, next.Author, t.now, next.previous, next.Restores, next.Diff, jsonOf(new(document.Masked())), sealed); err != nil {
		return next, err
	}
	if err := t.exec(`UPDATE installation SET revision = $1`, next.Number); err != nil {
		return next, err
	}
	t.policy, t.revised = nil, true

	edit := edit{author: next.Author, revision: next.Number}
	shared := config.Diff(policy.Document{Policy: current.Governing()}, policy.Document{Policy: document.Governing()})
	if err := t.noteChange("", edit, shared); err != nil {
		return next, err
	}
	if shared != "" { // their timers may have changed, or who is told of them
		if err := t.exec(`UPDATE endpoints SET review_at = $1 WHERE failing_since <> 0 OR incident_id <> 0`, t.now); err != nil {
			return next, err
		}
	}
	if err := t.reviseEndpoints(current, document, edit); err != nil {
		return next, err
	}
	return next, t.wakeUnfinished() // their timers may have changed
}

func (t *tx) reviseEndpoints(before, after policy.Document, edit edit) error {
	dropped, steps := before.ByName(), map[string]func() error{}
	for _, endpoint := range after.Endpoints {
		was, existed := dropped[endpoint.Name]
		delete(dropped, endpoint.Name)
		if !existed {
			steps[endpoint.Name] = func() error { return t.addEndpoint(endpoint, webhook.OwnedByFile, edit) }
		} else if config.DiffEndpoint(was, endpoint) != "" {
			steps[endpoint.Name] = func() error {
				return t.withEndpoint(endpoint.Name, func(e *lockedEndpoint) error { return e.replace(endpoint, edit) })
			}
		}
	}
	for name := range dropped {
		steps[name] = func() error { return t.withEndpoint(name, func(e *lockedEndpoint) error { return e.remove(edit) }) }
	}
	names := slices.Sorted(maps.Keys(steps))
	err := t.lockEndpoints(names)
	for i := 0; err == nil && i < len(names); i++ {
		err = steps[names[i]]()
	}
	return err
}

// TeamKey returns the routing key of a team's own audience. One that the live revision lacks
// is sought in the few before it, since a page that it opened may still need resolving.
func (s *Engine) TeamKey(ctx context.Context, audience notify.Audience) (key webhook.Secret, err error) {
	const searched = 10
	t := s.read(ctx)
	live, document, err := t.liveRevision("")
	for number := live.Number - 1; err == nil; number-- {
		team := document.Teams[audience.Team()]
		if key = map[notify.Audience]webhook.Secret{notify.OnCall: team.OnCallKey, notify.Lead: team.LeadKey}[audience.Role()]; key != "" || number <= max(0, live.Number-searched) {
			break
		}
		_, document, err = t.revision(number)
	}
	return key, err
}
