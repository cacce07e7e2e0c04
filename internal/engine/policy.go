package engine

import (
	"context"
	"encoding/json"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file reads the policy, live or as an earlier revision had it.

// Policy returns the live one, with its keys masked.
func (eng *Engine) Policy(ctx context.Context) (policy.Policy, error) {
	return eng.read(ctx).livePolicy()
}

// livePolicy is cached by its number, since revisions never change.
func (t *tx) livePolicy() (policy.Policy, error) {
	live, err := t.db.Live()
	if err != nil {
		return policy.Policy{}, err
	}
	for _, known := range []*policy.Policy{t.policy, t.cachedPolicy.Load()} {
		if known != nil && known.Revision == live.Revision {
			return *known, nil
		}
	}
	read, err := t.policyOf(live.Revision, live)
	if err != nil {
		return policy.Policy{}, err
	}
	t.policy = &read
	if !t.db.Revised() {
		t.cachedPolicy.Store(&read)
	}
	return read, nil
}

func (t *tx) policyOf(revision int64, live store.Live) (policy.Policy, error) {
	read := defaultsUnder(revision, live)
	read.Revision = revision
	if revision == 0 {
		return read, nil
	}
	text, err := t.db.PolicyJSON(revision)
	if err != nil {
		return read, err
	}
	err = json.Unmarshal(text, &read)
	return read, err
}

// defaultsUnder is what a revision is read over, so that a setting newer than it has its default.
// Revision 0 has no row. It takes today's defaults, unless the installation is marked as one whose pages those would stop.
// Any other that names no edition is of the first.
func defaultsUnder(revision int64, live store.Live) policy.Policy {
	if revision == 0 && policy.Edition(live.Edition) != policy.FirstEdition {
		return policy.Default()
	}
	return policy.DefaultOf(policy.FirstEdition)
}

func (t *tx) rulesFor(endpoint webhook.Endpoint) (policy.Rules, error) {
	live, err := t.livePolicy()
	if err != nil {
		return policy.Rules{}, err
	}
	return live.For(endpoint), nil
}

// escalationFor is for what has kept only these of its endpoint. With none of them, it is hookgov's own.
func (t *tx) escalationFor(tenant, team, profile string) (policy.Escalation, error) {
	rules, err := t.rulesFor(webhook.Endpoint{Tenant: tenant, Team: team, Profile: profile})
	return rules.Escalation, err
}

// byRule groups the profiles by the value that a rule has in them.
func byRule[T comparable](live policy.Policy, rule func(policy.Rules) T) map[T]store.Profiles {
	none := store.Profiles{Names: []string{}, Defined: live.ProfileNames(), OfTenants: live.TenantsProfile(), OfOthers: policy.DefaultProfile}
	usual := rule(live.Profile(policy.DefaultProfile))
	rest := none
	rest.AllBut = true
	sets := map[T]store.Profiles{}
	for _, name := range none.Defined {
		value := rule(live.Profile(name))
		if value == usual {
			continue
		}
		set, known := sets[value]
		if !known {
			set = none
		}
		set.Names = append(set.Names, name)
		sets[value] = set
		rest.Names = append(rest.Names, name)
	}
	sets[usual] = rest
	return sets
}

// revision is one with its document. Revision 0 is the empty store's.
type revision struct {
	store.Revision
	document policy.Document
}

func (t *tx) revision(number int64) (r revision, err error) {
	live, err := t.db.Live()
	if err != nil {
		return r, err
	}
	r.document.Policy = defaultsUnder(number, live)
	if number == 0 {
		return r, nil
	}
	r.Revision, err = t.db.Revision(number)
	if missing(err) {
		return r, webhook.Reject(webhook.NotFound, "to", "there is no revision %d; see: hookgov config history", number)
	}
	if err != nil {
		return r, err
	}
	text, err := t.db.DocumentJSON(number)
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(text, &r.document)
	return r, err
}

// liveRevision takes what store.Tx.Live or LockLive returns.
func (t *tx) liveRevision(live store.Live, err error) (revision, error) {
	if err != nil {
		return revision{}, err
	}
	return t.revision(live.Revision)
}

// TeamKey returns the routing key of a team's own audience. One that the live revision lacks
// is sought in the few before it, since a page that it opened may still need resolving.
func (eng *Engine) TeamKey(ctx context.Context, audience notify.Audience) (webhook.Secret, error) {
	const searched = 10
	t := eng.read(ctx)
	live, err := t.db.Live()
	if err != nil {
		return "", err
	}
	for number := live.Revision; number > max(0, live.Revision-searched); number-- {
		r, err := t.revision(number)
		if err != nil {
			return "", err
		}
		team := r.document.Teams[audience.Team()]
		keys := map[notify.Audience]webhook.Secret{notify.OnCall: team.OnCallKey, notify.Lead: team.LeadKey}
		if key := keys[audience.Role()]; key != "" {
			return key, nil
		}
	}
	return "", nil
}
