package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Incoming is an endpoint to import, which has passed config.NormalizeEndpoint.
type Incoming struct {
	webhook.Endpoint
	Paused bool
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

// ImportEndpoints adds endpoints that belong to the API: all of them, or none.
func (s *Engine) ImportEndpoints(ctx context.Context, by webhook.Caller, endpoints []Incoming, how Import) (done Imported, err error) {
	names := make([]string, len(endpoints))
	for n := range endpoints {
		names[n] = endpoints[n].Name
	}
	err = s.write(ctx, func(t *tx) error {
		done = Imported{Refusals: map[int]error{}}
		if err := t.lockEndpoints(names); err != nil {
			return err
		}
		found, err := t.endpoints(`WHERE NOT removed AND name`+t.dialect.in(1), jsonOf(&names))
		existing := make(map[string]*Endpoint, len(found))
		for n := range found {
			existing[found[n].Name] = &found[n]
		}
		for n := 0; err == nil && n < len(endpoints); n++ {
			if err = t.importEndpoint(by, endpoints[n], existing[names[n]], how, &done); errors.As(err, new(*webhook.Rejection)) {
				done.Refusals[n], err = err, nil
			}
		}
		if err != nil || how.DryRun || len(done.Refusals) > 0 {
			return cmp.Or(err, errUndo)
		}
		return t.audit(by.Name, "imported endpoints: %d created, %d updated, %d unchanged", done.Created, done.Updated, done.Unchanged)
	})
	if errors.Is(err, errUndo) {
		return done, nil
	}
	return done, err
}

func (t *tx) importEndpoint(by webhook.Caller, in Incoming, was *Endpoint, how Import, done *Imported) error {
	edit := editBy(by, Edit{OwnURL: how.OwnURLs})
	if was != nil && was.Rotated && was.Tenant == in.Tenant { // the file may be older than the rotation, and its secret one that has leaked
		if in.Secret != was.Secret {
			kept := "endpoints." + in.Name + ".secret: kept, since it was rotated here; to set the file's: hookgov endpoint rotate-secret " + in.Name
			done.Changes = append(done.Changes, kept)
		}
		in.Secret, in.PreviousSecret, in.OverlapUntil = was.Secret, was.PreviousSecret, was.OverlapUntil
	}
	// It never ends a pause, which someone may have set since the file was written.
	pause := func(e *lockedEndpoint) error {
		if in.Paused && e.PauseReason == "" {
			e.pause(by, "imported so")
		}
		return nil
	}
	switch {
	case was == nil:
		done.Created++
		if err := t.checkEndpointLimit(by, in.Endpoint); err != nil {
			return err
		}
		if err := t.addEndpoint(in.Endpoint, webhook.OwnedByAPI, edit); err != nil || !in.Paused {
			return err
		}
		return t.withEndpoint(in.Name, pause)
	case was.Tenant != in.Tenant:
		return webhook.Reject(webhook.Conflict, "name", "an endpoint named %q exists, with another tenant; choose another name", in.Name)
	case was.Owner != webhook.OwnedByAPI:
		return webhook.Reject(webhook.Conflict, "name", "the endpoint %q belongs to the policy file; change it there, or choose another name", in.Name)
	case config.DiffEndpoint(was.Endpoint, in.Endpoint) == "" && (!in.Paused || was.PauseReason != "" || was.Disabled()):
		done.Unchanged++
		return nil
	case !how.Update:
		return webhook.Reject(webhook.Conflict, "name", "an endpoint named %q exists, with other settings; add --update to replace them, or choose another name", in.Name)
	}
	done.Updated, done.Changes = done.Updated+1, slices.AppendSeq(done.Changes, strings.Lines(config.DiffEndpoint(was.Endpoint, in.Endpoint)))
	return t.withLocked(was, func(e *lockedEndpoint) error { return cmp.Or(e.replace(in.Endpoint, edit), pause(e)) })
}

// ExportEndpoints is Endpoints for those that belong to the API, whose secrets the caller is about to see.
func (s *Engine) ExportEndpoints(ctx context.Context, by webhook.Caller, tenant, after string, limit int) ([]Endpoint, error) {
	where := endpointsAfter(tenant, after)
	where.add(`owner = ?`, webhook.OwnedByAPI)
	page := where.ordered(`name`, limit)
	found, err := s.read(ctx).endpoints(page, where.args...)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found, s.Audit(ctx, by.Name, "exported endpoints with their secrets, from "+found[0].Name+" on")
}
