package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Edit is what a call says beside the settings themselves.
type Edit struct {
	// Named are the settings that it gave, and Unmasked the credentials whose values it gave.
	Named, Unmasked []string
	// OwnURL vouches for the URLs that it gave a tenant's endpoint, which are otherwise taken for the tenant's choice.
	OwnURL bool
	// Paused, if set, pauses the endpoint, for PauseReason, or resumes it.
	Paused      *bool
	PauseReason string
}

// edit is who changes the configuration, and in which revision if by the file.
type edit struct {
	Edit
	author   string
	revision int64
	// tenant is that of the author's token.
	tenant string
}

func (e edit) urlAuthor(of webhook.Endpoint) tenancy.Author {
	if e.tenant == "" && of.Tenant != "" && e.revision == 0 && !e.OwnURL {
		return tenancy.ForTenant
	}
	return tenancy.AuthorOf(e.caller())
}

// vouchesFor reports whether it makes a URL the operator's, though it does not change it.
func (e edit) vouchesFor(setting string) bool { return e.OwnURL && slices.Contains(e.Named, setting) }

func editBy(caller webhook.Caller, how Edit) edit {
	return edit{Edit: how, author: caller.Name, tenant: caller.Tenant}
}

func (e edit) caller() webhook.Caller { return webhook.Caller{Name: e.author, Tenant: e.tenant} }

func (t *tx) noteChange(endpoint string, edit edit, diff string) error {
	if diff == "" || edit.revision == 1 { // the first has nothing to be rolled back to
		return nil
	}
	return t.exec(`INSERT INTO changes (endpoint, at, revision, author, diff) VALUES ($1, $2, $3, $4, $5)`,
		endpoint, t.now, edit.revision, edit.author, diff)
}

// addEndpoint creates an endpoint, or brings back a removed one of the same name.
func (t *tx) addEndpoint(spec webhook.Endpoint, owner webhook.Owner, edit edit) error {
	sealed, err := sealJSON(t, spec)
	if err != nil {
		return err
	}
	if err := t.checkRouting(webhook.Endpoint{}, spec, edit); err != nil {
		return err
	}
	var ceilings tenancy.Ceilings
	if edit.tenant == "" {
		ceilings = ceilings.Pin(tenancy.Unset, spec, edit.Named)
	}
	ceilings, err = ceilings.Attribute(webhook.Endpoint{URL: spec.URL}, spec, tenancy.AuthorOf(edit.caller()), nil)
	if err != nil {
		return err
	}
	created, err := t.execCount(`INSERT INTO endpoints (name, tenant, owner, removed, max_in_flight, spec, url_by, token_url_by, ceilings, team, profile, workflow, filter_text)
		VALUES ($1, $2, $3, FALSE, $4, $5, $6, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING`,
		spec.Name, spec.Tenant, owner, spec.MaxInFlight, sealed, edit.urlAuthor(spec), jsonOf(&ceilings), spec.Team, spec.Profile, spec.Workflow, spec.Filter)
	if err != nil {
		return err
	}
	if created == 1 {
		return t.subscribe(webhook.Endpoint{}, spec, edit)
	}
	return t.withEndpoint(spec.Name, func(e *lockedEndpoint) error {
		if err := e.offerName(spec, owner); err != nil {
			return err
		}
		if e.Owner == webhook.OwnedByAPI { // a new endpoint, where the file's is the old one back
			if e.DropHolds(edit.caller(), e.now); e.open != nil && e.open.Open() {
				e.open.Resolve("deleting its endpoint", e.now)
			}
		}
		if e.Owner = owner; edit.tenant == "" {
			e.Ceilings = ceilings
		} else { // deleting an endpoint sheds nothing that an operator has set
			spec.Team, spec.Profile, spec.Workflow = e.Team, e.Profile, e.Workflow
			spec, _ = e.Ceilings.Confine(spec, e.live)
		}
		return e.replace(spec, edit)
	})
}

// checkRouting refuses a change of team, profile or workflow by a tenant, and a name that the policy does not have.
func (t *tx) checkRouting(before, after webhook.Endpoint, edit edit) error {
	changed := func(was, is string) string {
		if was == is {
			return ""
		}
		return is
	}
	if edit.tenant != "" && (before.Team != after.Team || before.Profile != after.Profile) {
		field := map[bool]string{true: "team", false: "profile"}[before.Team != after.Team]
		return webhook.Reject(webhook.NotPermitted, field, "decides who is paged, so a tenant's token cannot choose it; leave it out, or ask the operator")
	}
	if edit.tenant != "" && before.Workflow != after.Workflow {
		return webhook.Reject(webhook.NotPermitted, "workflow", "decides what its deliveries cost us, so a tenant's token cannot choose it; leave it out, or ask the operator")
	}
	live, err := t.livePolicy()
	return cmp.Or(err, config.CheckNames(live, changed(before.Team, after.Team), changed(before.Profile, after.Profile)))
}

// offerName refuses a name that is taken, or whose past would leak to a new holder.
func (e *lockedEndpoint) offerName(spec webhook.Endpoint, owner webhook.Owner) error {
	switch {
	case !e.Removed && owner == webhook.OwnedByFile:
		return webhook.Reject(webhook.Conflict, "", "the endpoint %q was created through the API, so the policy file cannot take it; rename it in the file, or delete it first", e.Name)
	case !e.Removed:
		return webhook.Reject(webhook.Conflict, "name", "an endpoint named %q exists; choose another name", e.Name)
	case e.Owner == webhook.OwnedByFile && owner == webhook.OwnedByFile:
		return nil
	case e.Owner == webhook.OwnedByFile:
		return webhook.Reject(webhook.Conflict, "name", "%q is kept for the policy file, which a rollback may bring it back to; choose another name", e.Name)
	case e.Tenant != spec.Tenant:
		return webhook.Reject(webhook.Conflict, "name", "%q is kept for the log of a deleted endpoint; choose another name", e.Name)
	}
	waiting, err := e.waiting()
	if err == nil && !waiting { // a request that was under way at the deletion may have failed since
		waiting, err = e.exists(`SELECT 1 FROM deliveries WHERE `+backingOffFor, e.Name)
	}
	if err == nil && waiting {
		return webhook.Reject(webhook.NotNow, "name", "the deliveries of the deleted endpoint %q are still being canceled; try again in a moment", e.Name)
	}
	return err
}

func (e *lockedEndpoint) replace(spec webhook.Endpoint, edit edit) error {
	before, settings := e.Endpoint.Endpoint, e.Endpoint.Endpoint
	if err := e.checkRouting(before, spec, edit); err != nil {
		return err
	}
	if e.Removed {
		before, settings = webhook.Endpoint{}, tenancy.Unset
	}
	if edit.tenant == "" {
		e.Ceilings = e.Ceilings.Pin(settings, spec, edit.Named)
	} else if _, refusal := e.Ceilings.Confine(spec, e.live); refusal != nil {
		return refusal
	}
	ceilings, err := e.Ceilings.Attribute(before, spec, tenancy.AuthorOf(edit.caller()), edit.Unmasked)
	if err != nil {
		return err
	}
	e.Ceilings = ceilings
	author := edit.urlAuthor(spec)
	if spec.URL != before.URL || edit.vouchesFor("url") {
		e.URLBy = author
	}
	// A tenant that chose what a token is for, or where it goes, would have the use of a server in our own network.
	redirected := author != tenancy.Operator && (spec.OAuth2 != before.OAuth2 || spec.URL != before.URL)
	if redirected || spec.OAuth2.TokenURL != before.OAuth2.TokenURL || edit.vouchesFor("oauth2") {
		e.TokenURLBy = author
	}
	if e.Removed {
		e.Rotated = false
	}
	switch {
	case spec.RateLimit == before.RateLimit:
	case edit.tenant == "" || e.Ceilings.RateLimit == 0:
		e.NextSlotAt = e.now
	case before.RateLimit != 0 && !e.NextSlotAt.IsZero(): // a tenant that could restart the count would have no limit
		e.NextSlotAt = e.NextSlotAt.Add(delivery.SlotLength(spec.RateLimit) - delivery.SlotLength(before.RateLimit))
	}
	if !spec.ReachedLike(before) {
		e.moveCircuit(e.Circuit.Mend(e.now))
	}
	if spec.Tenant != e.Tenant {
		if err := e.passTo(spec.Tenant); err != nil {
			return err
		}
	}
	if err := e.saveSpec(spec, false); err != nil {
		return err
	}
	return e.subscribe(before, spec, edit)
}

// passTo leaves a new tenant nothing of the old one's. The starter ends what is pending.
func (e *lockedEndpoint) passTo(tenant string) error {
	e.DropHolds(webhook.Caller{Tenant: cmp.Or(tenant, e.Tenant)}, e.now) // an operator's holds stay
	e.LastSuccessAt = time.Time{}
	return e.stopWaitingForRetries()
}

func (e *lockedEndpoint) stopWaitingForRetries() error {
	return e.exec(`UPDATE deliveries SET stage = 'queued', due_at = 0 WHERE `+backingOffFor, e.Name)
}

// remove keeps the row, without the secrets. The starter ends its deliveries.
func (e *lockedEndpoint) remove(edit edit) error {
	before := e.Endpoint.Endpoint
	kept := webhook.Endpoint{Name: e.Name, Tenant: e.Tenant, Team: e.Team, Profile: e.Profile}
	kept.Workflow = e.Workflow
	if err := e.saveSpec(kept, true); err != nil {
		return err
	}
	if err := e.unsubscribe(e.Name); err != nil {
		return err
	}
	if e.Owner == webhook.OwnedByAPI { // no rollback brings it back, so its retries need not be waited for
		if err := e.stopWaitingForRetries(); err != nil {
			return err
		}
	}
	return e.noteChange(e.Name, edit, config.DiffEndpoint(before, webhook.Endpoint{}))
}

func (e *lockedEndpoint) saveSpec(spec webhook.Endpoint, removed bool) error {
	sealed, err := sealJSON(e.tx, spec)
	if err != nil {
		return err
	}
	e.Endpoint.Endpoint, e.Rules, e.Removed = spec, e.live.For(spec), removed
	e.then(e.queueChanged.ring)
	return e.exec(`UPDATE endpoints SET tenant = $1, owner = $2, removed = $3, max_in_flight = $4, spec = $5, url_by = $6, ceilings = $7,
		team = $8, profile = $9, workflow = $10, filter_text = $11, token_url_by = $12 WHERE name = $13`,
		spec.Tenant, e.Owner, removed, spec.MaxInFlight, sealed, e.URLBy, jsonOf(&e.Ceilings), spec.Team, spec.Profile, spec.Workflow, spec.Filter, e.TokenURLBy, e.Name)
}

func (t *tx) unsubscribe(endpoint string) error {
	t.subscribers = nil
	return t.exec(`DELETE FROM subscriptions WHERE endpoint = $1`, endpoint)
}

func (t *tx) subscribe(before, spec webhook.Endpoint, edit edit) error {
	if err := t.unsubscribe(spec.Name); err != nil {
		return err
	}
	for _, pattern := range spec.Events {
		if err := t.exec(`INSERT INTO subscriptions (tenant, pattern, endpoint) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			spec.Tenant, pattern, spec.Name); err != nil {
			return err
		}
	}
	if before.Name == "" && edit.revision == 0 {
		return nil // an endpoint just made through the API has no earlier settings to go back to
	}
	return t.noteChange(spec.Name, edit, config.DiffEndpoint(before, spec))
}
