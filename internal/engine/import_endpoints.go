package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Incoming is an endpoint to import, which has passed config.NormalizeEndpoint.
type Incoming struct {
	webhook.Endpoint
	Paused, Disabled bool
	PauseReason      string
}

// Import says how endpoints are imported.
type Import struct {
	// Update lets one take the place of an endpoint of its name that differs.
	Update, DryRun bool
	// OwnURLs vouches for those of tenants' endpoints, which are otherwise taken for the tenants' own choice.
	OwnURLs bool
}

// Imported is what an import did or, if it was a dry run or there are refusals, would have done.
type Imported struct {
	Created, Updated, Unchanged int
	// Changes has a line for each setting that an update changes.
	Changes []string
	// Refusals are by the endpoints' places in the import.
	Refusals map[int]error
}

var errUndo = errors.New("the import is not to be kept")

// importing is one under way.
type importing struct {
	*tx
	Import
	editor delivery.Editor
	done   Imported
}

// ImportEndpoints adds endpoints that belong to the API: all of them, or none.
func (eng *Engine) ImportEndpoints(ctx context.Context, by webhook.Caller, endpoints []Incoming, how Import) (Imported, error) {
	var im importing
	err := eng.write(ctx, func(t *tx) error {
		im = importing{tx: t, Import: how, editor: delivery.Editor{Edit: Edit{OwnURL: how.OwnURLs}, By: by}}
		if err := im.addAll(endpoints); err != nil {
			return err
		}
		done := im.done
		if how.DryRun || len(done.Refusals) > 0 {
			return errUndo
		}
		return t.audit(by, audit.Subject{}, "imported endpoints: %d created, %d updated, %d unchanged", done.Created, done.Updated, done.Unchanged)
	})
	if errors.Is(err, errUndo) {
		return im.done, nil
	}
	return im.done, err
}

func (im *importing) addAll(endpoints []Incoming) error {
	names := make([]string, len(endpoints))
	for n := range endpoints {
		names[n] = endpoints[n].Name
	}
	existing, err := im.byName(im.db.LockEndpoints(names))
	if err != nil {
		return err
	}
	im.done.Refusals = map[int]error{}
	for n, in := range endpoints {
		if was := existing[in.Name]; was == nil || was.Removed {
			err = im.create(in)
		} else {
			err = im.update(in, was)
		}
		if isRejection(err) {
			im.done.Refusals[n] = err
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (im *importing) create(in Incoming) error {
	im.done.Created++
	if err := im.checkEndpointLimit(im.editor.By, in.Endpoint); err != nil {
		return err
	}
	if err := im.addEndpoint(in.Endpoint, webhook.OwnedByAPI, im.editor); err != nil {
		return err
	}
	if err := im.auditEdit(im.editor.By, "created endpoint "+in.Name+", by an import", Endpoint{}, Endpoint{Endpoint: in.Endpoint}); err != nil {
		return err
	}
	if !in.Paused && !in.Disabled {
		return nil
	}
	return im.withEndpoint(in.Name, func(e *lockedEndpoint) error {
		im.pause(e, in)
		if in.Disabled { // which is no news to its owner, and fails no delivery
			e.DisabledAt = e.now
		}
		return nil
	})
}

func (im *importing) update(in Incoming, was *Endpoint) error {
	if was.Rotated && was.Tenant == in.Tenant {
		im.keepSecret(&in, was)
	}
	if in.Disabled && !was.Disabled() && !was.ClearedAt.IsZero() {
		in.Disabled = false
		im.notef("endpoints.%s: left enabled, since someone may have enabled it here; to hold it: hookgov endpoint pause %[1]s", in.Name)
	}
	diff := config.DiffEndpoint(was.Endpoint, in.Endpoint)
	pauses := in.Paused && was.PauseReason == ""
	disables := in.Disabled && !was.Disabled()
	switch {
	case was.Tenant != in.Tenant:
		return webhook.Reject(webhook.Conflict, "name", "an endpoint named %q exists, with another tenant; choose another name", in.Name)
	case was.Owner != webhook.OwnedByAPI:
		return webhook.Reject(webhook.Conflict, "name",
			"the endpoint %q belongs to the policy file; change it there, or choose another name", in.Name)
	// Earlier releases exported a disabled one as paused.
	case diff == "" && !disables && (!pauses || was.Disabled()):
		im.done.Unchanged++
		return nil
	case !im.Update:
		return webhook.Reject(webhook.Conflict, "name",
			"an endpoint named %q exists, with other settings; add --update to replace them, or choose another name", in.Name)
	}
	im.done.Updated++
	im.done.Changes = slices.AppendSeq(im.done.Changes, strings.Lines(diff))
	if pauses {
		im.notef("endpoints.%s: paused", in.Name)
	}
	if disables {
		im.notef("endpoints.%s: disabled", in.Name)
	}
	return im.withLocked(was, audited(im.editor.By, "updated endpoint "+in.Name+", by an import", func(e *lockedEndpoint) error {
		if err := e.replace(in.Endpoint, im.editor); err != nil {
			return err
		}
		im.pause(e, in)
		if disables {
			return e.tell(webhook.Disabled)
		}
		return nil
	}))
}

func (im *importing) notef(format string, args ...any) {
	im.done.Changes = append(im.done.Changes, fmt.Sprintf(format, args...))
}

// keepSecret is for one that was rotated here. The file may be older than that, and its secret one that has leaked.
func (im *importing) keepSecret(in *Incoming, was *Endpoint) {
	if in.Secret != was.Secret {
		im.notef("endpoints.%s.secret: kept, since it was rotated here; to set the file's: hookgov endpoint rotate-secret %[1]s", in.Name)
	}
	in.Secret = was.Secret
	in.PreviousSecret = was.PreviousSecret
	in.OverlapUntil = was.OverlapUntil
}

// pause never ends one, which someone may have set since the file was written.
func (im *importing) pause(e *lockedEndpoint, in Incoming) {
	if in.Paused && e.PauseReason == "" {
		e.Pause(im.editor.By, cmp.Or(in.PauseReason, "imported so"))
	}
}

// ExportEndpoints is Endpoints for those that belong to the API, whose secrets the caller is about to see.
func (eng *Engine) ExportEndpoints(ctx context.Context, by webhook.Caller, tenant, after string, limit int) ([]Endpoint, error) {
	t := eng.read(ctx)
	found, err := t.withRules(t.db.Endpoints(store.EndpointQuery{Tenant: tenant, After: after, Owner: webhook.OwnedByAPI, Limit: limit}))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found, eng.Audit(ctx, by, audit.Subject{Tenant: tenant}, "exported endpoints with their secrets, from "+found[0].Name+" on")
}
