package engine

import (
	"context"
	"errors"
	"reflect"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Edit is what a call says beside the settings themselves.
type Edit = delivery.Edit

// Rotation asks for a new secret.
type Rotation = delivery.Rotation

// CreateEndpoint adds one that belongs to the API.
func (eng *Engine) CreateEndpoint(ctx context.Context, by webhook.Caller, spec webhook.Endpoint, how Edit) (Endpoint, error) {
	spec, err := config.NormalizeEndpoint(spec)
	if err != nil {
		return Endpoint{}, err
	}
	editor := delivery.Editor{Edit: how, By: by}
	return writing(ctx, eng, func(t *tx) (Endpoint, error) {
		if err := t.checkEndpointLimit(by, spec); err != nil {
			return Endpoint{}, err
		}
		if err := t.addEndpoint(spec, webhook.OwnedByAPI, editor); err != nil {
			return Endpoint{}, err
		}
		if how.Paused != nil && *how.Paused {
			if err := t.withEndpoint(spec.Name, func(e *lockedEndpoint) error { return e.followPause(editor) }); err != nil {
				return Endpoint{}, err
			}
		}
		created, err := t.endpoint(spec.Name)
		if err != nil {
			return Endpoint{}, err
		}
		return created, t.auditEdit(by, "created endpoint "+spec.Name, Endpoint{}, created)
	})
}

func (t *tx) checkEndpointLimit(by webhook.Caller, spec webhook.Endpoint) error {
	live, err := t.livePolicy()
	if err != nil {
		return err
	}
	limit := live.LimitsOf(spec.Tenant, by.Tenant != "").MaxEndpoints
	if limit == 0 {
		return nil
	}
	if _, err := t.db.LockTenant(spec.Tenant); err != nil { // so that two creations cannot both see room for one
		return err
	}
	others, err := t.db.CountOtherEndpoints(spec.Tenant, spec.Name)
	if err != nil {
		return err
	}
	return tenancy.CheckEndpoints(spec.Tenant, others, limit)
}

// addEndpoint creates an endpoint, or brings back a removed one of the same name.
func (t *tx) addEndpoint(spec webhook.Endpoint, owner webhook.Owner, editor delivery.Editor) error {
	if err := t.checkRouting(webhook.Endpoint{}, spec, editor); err != nil {
		return err
	}
	fresh, err := delivery.NewEndpoint(spec, owner, editor)
	if err != nil {
		return err
	}
	inserted, err := t.db.InsertEndpoint(&fresh)
	if err != nil {
		return err
	}
	if inserted {
		return t.subscribe(webhook.Endpoint{}, spec, editor)
	}
	return t.withEndpoint(spec.Name, func(e *lockedEndpoint) error { return e.makeWayFor(&fresh, editor) })
}

func (e *lockedEndpoint) makeWayFor(fresh *Endpoint, editor delivery.Editor) error {
	if err := e.OfferName(fresh); err != nil {
		return err
	}
	if e.Owner == webhook.OwnedByAPI {
		pending, err := e.anyPending(&e.Endpoint)
		if err != nil {
			return err
		}
		if pending {
			return webhook.Reject(webhook.NotNow, "name",
				"the deliveries of the deleted endpoint %q are still being canceled; try again in a moment", e.Name)
		}
		if e.open != nil && e.open.Open() {
			e.open.Resolve("deleting its endpoint", e.now)
		}
	}
	spec := e.PassName(fresh, editor, e.live, e.now)
	return e.replace(spec, editor)
}

// checkRouting refuses a change that the editor may not make, or after which the endpoint does not fit the policy.
func (t *tx) checkRouting(before, after webhook.Endpoint, editor delivery.Editor) error {
	if err := editor.CheckRouting(before, after); err != nil {
		return err
	}
	live, err := t.livePolicy()
	if err != nil {
		return err
	}
	return config.CheckChange(live, before, live, after)
}

func (e *lockedEndpoint) replace(spec webhook.Endpoint, editor delivery.Editor) error {
	if err := e.checkRouting(e.Endpoint.Endpoint, spec, editor); err != nil {
		return err
	}
	before := e.Settings()
	passed := spec.Tenant != e.Tenant
	if err := e.Replace(spec, editor, e.live, e.now); err != nil {
		return err
	}
	if passed { // the dispatcher then ends all that is pending
		if err := e.db.QueueRetries(e.Name); err != nil {
			return err
		}
	} else if err := e.tellNewContacts(before.Contacts); err != nil {
		return err
	}
	if err := e.tellOfChange(before, e.Settings(), editor.By); err != nil {
		return err
	}
	if !spec.ReachedLike(before) {
		if err := e.tryMend(); err != nil {
			return err
		}
	}
	e.ring(delivery.ViaWorkflow)
	if err := e.db.SaveSettings(&e.Endpoint); err != nil {
		return err
	}
	return e.subscribe(before, spec, editor)
}

// remove keeps the row, without the secrets. The dispatcher ends its deliveries.
func (e *lockedEndpoint) remove(editor delivery.Editor) error {
	before := e.Endpoint.Endpoint
	unlisted := before
	unlisted.Contacts = nil
	if err := e.tellOfChange(before, unlisted, editor.By); err != nil { // its name may be given another URL next
		return err
	}
	e.Remove(e.live)
	e.ring(delivery.ViaWorkflow)
	if err := e.retireShape(); err != nil {
		return err
	}
	if err := e.db.SaveSettings(&e.Endpoint); err != nil {
		return err
	}
	if err := e.db.SaveSubscriptions(e.Endpoint.Endpoint); err != nil {
		return err
	}
	if e.Owner == webhook.OwnedByAPI { // no rollback brings it back, so its retries need not be waited for
		if err := e.db.QueueRetries(e.Name); err != nil {
			return err
		}
	}
	return e.noteChange(e.Name, editor, config.DiffEndpoint(before, webhook.Endpoint{}), incident.Serving)
}

func (t *tx) subscribe(before, spec webhook.Endpoint, editor delivery.Editor) error {
	if err := t.db.SaveSubscriptions(spec); err != nil {
		return err
	}
	if before.Name == "" && editor.Revision == 0 {
		return nil // an endpoint just made through the API has no earlier settings to go back to
	}
	live, err := t.livePolicy()
	if err != nil {
		return err
	}
	altered := incident.Altered(incident.Under(live, before), incident.Under(live, spec))
	return t.noteChange(spec.Name, editor, config.DiffEndpoint(before, spec), altered)
}

func (t *tx) noteChange(endpoint string, editor delivery.Editor, diff string, alters incident.Aspects) error {
	if diff == "" || editor.Revision == 1 { // the first has nothing to be rolled back to
		return nil
	}
	return t.db.InsertChange(endpoint, incident.Change{At: t.now, Author: editor.By.Name, Revision: editor.Revision, Diff: diff, Alters: alters})
}

// UpdateEndpoint changes one that belongs to the API. change may run more than once.
func (eng *Engine) UpdateEndpoint(
	ctx context.Context, by webhook.Caller, name string, change func(*webhook.Endpoint) error, how Edit,
) (Endpoint, error) {
	return eng.amend(ctx, name, "updated endpoint", delivery.Editor{Edit: how, By: by}, change)
}

// RotateSecret gives an endpoint a new one.
func (eng *Engine) RotateSecret(ctx context.Context, by webhook.Caller, name string, asked Rotation) (Endpoint, error) {
	return eng.amend(ctx, name, "rotated the secret of", delivery.Editor{By: by}, func(spec *webhook.Endpoint) error {
		return delivery.RotateSecret(spec, asked, eng.read(ctx).now)
	})
}

// FinishRotation ends the overlap now.
func (eng *Engine) FinishRotation(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return eng.amend(ctx, name, "finished the rotation of", delivery.Editor{By: by}, func(spec *webhook.Endpoint) error {
		delivery.FinishRotation(spec)
		return nil
	})
}

var errAmendedMeanwhile = errors.New("the endpoint has changed since it was read")

// amend checks the new settings outside its transaction, since compiling a filter must hold up no one.
func (eng *Engine) amend(ctx context.Context, name, did string, editor delivery.Editor, change func(*webhook.Endpoint) error) (Endpoint, error) {
	for {
		was, err := eng.Endpoint(ctx, editor.By, name)
		if err != nil {
			return Endpoint{}, err
		}
		spec, err := amended(was, change)
		if err != nil {
			return Endpoint{}, err
		}
		result, err := eng.operate(ctx, editor.By, name, did, func(e *lockedEndpoint) error {
			if e.Owner != was.Owner || !reflect.DeepEqual(e.Endpoint.Endpoint, was.Endpoint) {
				return errAmendedMeanwhile
			}
			if err := e.followPause(editor); err != nil {
				return err
			}
			e.Rotated = e.Rotated || spec.Secret != was.Secret
			return e.replace(spec, editor)
		})
		if !errors.Is(err, errAmendedMeanwhile) {
			return result, err
		}
	}
}

func amended(was Endpoint, change func(*webhook.Endpoint) error) (webhook.Endpoint, error) {
	if err := was.RequireAPIOwner(); err != nil {
		return webhook.Endpoint{}, err
	}
	spec := was.Clone() // a change made in place must not reach what the diff compares it with
	if err := change(&spec); err != nil {
		return webhook.Endpoint{}, err
	}
	if spec.Name != was.Name || spec.Tenant != was.Tenant {
		return webhook.Endpoint{}, webhook.Reject(webhook.Invalid, "", "an endpoint's name and tenant cannot change; create another endpoint instead")
	}
	return config.NormalizeEndpoint(spec)
}

// DeleteEndpoint removes one that belongs to the API.
func (eng *Engine) DeleteEndpoint(ctx context.Context, by webhook.Caller, name string) error {
	_, err := eng.operate(ctx, by, name, "deleted endpoint", func(e *lockedEndpoint) error {
		if err := e.RequireAPIOwner(); err != nil {
			return err
		}
		return e.remove(delivery.Editor{By: by})
	})
	return err
}
