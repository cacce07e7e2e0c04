package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is who may change an endpoint's settings, and what a change does to its state.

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

// Editor is who makes an edit.
type Editor struct {
	Edit
	By webhook.Caller
	// Revision is set if it is the policy file.
	Revision int64
}

func (e Editor) isTenant() bool { return e.By.Tenant != "" }

func (e Editor) urlAuthor(of webhook.Endpoint) tenancy.Author {
	if !e.isTenant() && of.Tenant != "" && e.Revision == 0 && !e.OwnURL {
		return tenancy.ForTenant
	}
	return tenancy.AuthorOf(e.By)
}

// vouchesFor reports whether it makes a URL the operator's, though it does not change it.
func (e Editor) vouchesFor(setting string) bool { return e.OwnURL && slices.Contains(e.Named, setting) }

// CheckRouting refuses a tenant's change of team, profile or workflow.
func (e Editor) CheckRouting(before, after webhook.Endpoint) error {
	const refusal = "decides %s, so a tenant's token cannot choose it; leave it out, or ask the operator"
	switch {
	case !e.isTenant():
		return nil
	case before.Team != after.Team:
		return webhook.Reject(webhook.NotPermitted, "team", refusal, "who is paged")
	case before.Profile != after.Profile:
		return webhook.Reject(webhook.NotPermitted, "profile", refusal, "who is paged")
	case before.Workflow != after.Workflow:
		return webhook.Reject(webhook.NotPermitted, "workflow", refusal, "what its deliveries cost us")
	}
	return nil
}

// NewEndpoint is one that has just been given its settings. It has no Rules yet.
func NewEndpoint(spec webhook.Endpoint, owner webhook.Owner, editor Editor) (Endpoint, error) {
	ceilings, err := editor.firstCeilings(spec)
	author := editor.urlAuthor(spec)
	return Endpoint{Endpoint: spec, Owner: owner, URLBy: author, TokenURLBy: author, Ceilings: ceilings}, err
}

func (e Editor) firstCeilings(spec webhook.Endpoint) (ceilings tenancy.Ceilings, err error) {
	if !e.isTenant() {
		ceilings = ceilings.Pin(tenancy.Unset, spec, e.Named)
	}
	return ceilings.Attribute(webhook.Endpoint{URL: spec.URL}, spec, tenancy.AuthorOf(e.By), nil)
}

// OfferName refuses its name to a new endpoint if that is taken, or its past would leak to the new holder.
func (e *Endpoint) OfferName(to *Endpoint) error {
	switch {
	case !e.Removed && to.Owner == webhook.OwnedByFile:
		return webhook.Reject(webhook.Conflict, "", "the endpoint %q was created through the API, so the policy file cannot take it; "+
			"rename it in the file, or delete it first", e.Name)
	case !e.Removed:
		return webhook.Reject(webhook.Conflict, "name", "an endpoint named %q exists; choose another name", e.Name)
	case e.Owner == webhook.OwnedByFile && to.Owner == webhook.OwnedByFile:
		return nil
	case e.Owner == webhook.OwnedByFile:
		return webhook.Reject(webhook.Conflict, "name",
			"%q is kept for the policy file, which a rollback may bring it back to; choose another name", e.Name)
	case e.Tenant != to.Tenant:
		return webhook.Reject(webhook.Conflict, "name", "%q is kept for the log of a deleted endpoint; choose another name", e.Name)
	}
	return nil
}

// PassName has a removed one make way for a new one of its name, and returns the settings that this gets.
func (e *Endpoint) PassName(to *Endpoint, editor Editor, live policy.Policy, now time.Time) webhook.Endpoint {
	if e.Owner == webhook.OwnedByAPI { // a new endpoint, where the file's is the old one back
		e.DropHolds(editor.By, now)
		e.NamedAt = now
		e.LastSuccessAt = time.Time{}
	}
	e.Owner = to.Owner
	spec := to.Endpoint
	if !editor.isTenant() {
		e.Ceilings = to.Ceilings
		return spec
	}
	// Deleting an endpoint sheds nothing that an operator has set.
	spec.Team = e.Team
	spec.Profile = e.Profile
	spec.Workflow = e.Workflow
	spec, _ = e.Ceilings.Confine(spec, live)
	return spec
}

// Settings are none at all for a removed one.
func (e *Endpoint) Settings() webhook.Endpoint {
	if e.Removed {
		return webhook.Endpoint{}
	}
	return e.Endpoint
}

// Replace gives it new settings, if the editor may.
func (e *Endpoint) Replace(spec webhook.Endpoint, editor Editor, live policy.Policy, now time.Time) error {
	before := e.Settings()
	if err := e.reviseCeilings(spec, editor, live); err != nil {
		return err
	}
	e.attributeURLs(spec, editor)
	e.followRateLimit(before.RateLimit, spec.RateLimit, editor, now)
	if spec.URL != before.URL {
		e.forgetYield(now)
	}
	if e.Removed {
		e.Rotated = false
	}
	if !spec.ReachedLike(before) {
		e.Circuit = e.Circuit.Mend(now)
	}
	for n, f := range e.Types.All() {
		if webhook.Subscribes(before.Events, f.Event) && !webhook.Subscribes(spec.Events, f.Event) {
			e.Types[n].LastAt = time.Time{} // so that it is forgotten, as any that is sent no more
		}
	}
	if spec.Tenant != e.Tenant { // the new one gets nothing of the old one's, but an operator's holds stay
		e.DropHolds(webhook.Caller{Tenant: cmp.Or(spec.Tenant, e.Tenant)}, now)
		e.LastSuccessAt = time.Time{}
	}
	e.Endpoint = spec
	e.Rules = live.For(spec)
	e.Removed = false
	return nil
}

func (e *Endpoint) reviseCeilings(spec webhook.Endpoint, editor Editor, live policy.Policy) error {
	ceilings := e.Ceilings
	switch {
	case editor.isTenant():
		if _, refusal := ceilings.Confine(spec, live); refusal != nil {
			return refusal
		}
	case e.Removed:
		ceilings = ceilings.Pin(tenancy.Unset, spec, editor.Named)
	default:
		ceilings = ceilings.Pin(e.Endpoint, spec, editor.Named)
	}
	ceilings, err := ceilings.Attribute(e.Settings(), spec, tenancy.AuthorOf(editor.By), editor.Unmasked)
	if err != nil {
		return err
	}
	e.Ceilings = ceilings
	return nil
}

func (e *Endpoint) attributeURLs(spec webhook.Endpoint, editor Editor) {
	before := e.Settings()
	author := editor.urlAuthor(spec)
	if spec.URL != before.URL || editor.vouchesFor("url") {
		e.URLBy = author
	}
	// A tenant that chose what a token is for, or where it goes, would have the use of a server in our own network.
	redirected := author != tenancy.Operator && (spec.OAuth2 != before.OAuth2 || spec.URL != before.URL)
	if redirected || spec.OAuth2.TokenURL != before.OAuth2.TokenURL || editor.vouchesFor("oauth2") {
		e.TokenURLBy = author
	}
}

func (e *Endpoint) followRateLimit(was, is float64, editor Editor, now time.Time) {
	switch {
	case is == was:
	case !editor.isTenant() || e.Ceilings.RateLimit == 0:
		e.NextSlotAt = now
	case was != 0 && !e.NextSlotAt.IsZero(): // a tenant that could restart the count would have no limit
		e.NextSlotAt = e.NextSlotAt.Add(SlotLength(is) - SlotLength(was))
	}
}

// Remove leaves it no secret, and only the settings that say who hears of its deliveries.
func (e *Endpoint) Remove(live policy.Policy) {
	kept := webhook.Endpoint{Name: e.Name, Tenant: e.Tenant}
	kept.Team = e.Team
	kept.Profile = e.Profile
	kept.Workflow = e.Workflow
	kept.MaxTier = e.MaxTier
	e.Endpoint = kept
	e.Rules = live.For(kept)
	e.Removed = true
}

// RequireAPIOwner refuses a change through the API to one of the policy file's.
func (e *Endpoint) RequireAPIOwner() error {
	if e.Owner == webhook.OwnedByAPI {
		return nil
	}
	refusal := webhook.Reject(webhook.NotNow, "", "the endpoint %q belongs to the policy file", e.Name)
	return webhook.StaffMend(refusal, "change it there, and run: hookgov config apply")
}

// Rotation asks for a new secret.
type Rotation struct {
	Secret webhook.Secret
	// Overlap is how long the one that the receiver has goes on signing.
	Overlap time.Duration
	// ReplaceUnused says that the receiver has not switched to the last rotation's new secret, which this one replaces.
	ReplaceUnused bool
}

// RotateSecret carries one out.
func RotateSecret(spec *webhook.Endpoint, asked Rotation, now time.Time) error {
	inUse := spec.Secret
	switch rotating := spec.Rotating(now); {
	case asked.ReplaceUnused && !rotating:
		refusal := webhook.Reject(webhook.NotNow, "", "the last rotation is over, so only its new secret signs, and the receiver may be using that")
		return webhook.StaffMend(refusal, "rotate it without --replace-unused")
	case asked.ReplaceUnused:
		inUse = spec.PreviousSecret
	case rotating && asked.Overlap > 0: // with none it is an emergency, which nothing may stand in the way of
		refusal := webhook.Reject(webhook.NotNow, "",
			"the last rotation's overlap is not over, and a third secret would break a receiver that has not switched")
		return webhook.StaffMend(refusal,
			"first run: hookgov endpoint finish-rotation "+spec.Name+" or, if its new secret was never used, add --replace-unused")
	}
	FinishRotation(spec)
	if asked.Overlap > 0 {
		spec.PreviousSecret = inUse
		spec.OverlapUntil = now.Add(asked.Overlap)
	}
	spec.Secret = asked.Secret
	return nil
}

// FinishRotation ends the overlap.
func FinishRotation(spec *webhook.Endpoint) {
	spec.PreviousSecret = ""
	spec.OverlapUntil = time.Time{}
}
