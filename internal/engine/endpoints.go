package engine

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Endpoint returns one that exists.
func (s *Engine) Endpoint(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	if webhook.CheckEndpointName(name) != nil {
		return Endpoint{}, noSuchEndpoint(name)
	}
	found, err := s.read(ctx).endpoints(`WHERE name = $1 AND NOT removed`, name)
	if err != nil || len(found) == 0 || !by.Sees(found[0].Tenant) {
		return Endpoint{}, cmp.Or(err, noSuchEndpoint(name))
	}
	return found[0], nil
}

func endpointsAfter(tenant, after string) *conditions {
	var where conditions
	where.add(`NOT removed AND name > ?`, after)
	if tenant != "" {
		where.add(`tenant = ?`, tenant)
	}
	return &where
}

// Endpoints returns a page of those whose names contain a text, by name: one tenant's or, given none, all.
func (s *Engine) Endpoints(ctx context.Context, tenant, containing, after string, limit int) ([]Endpoint, error) {
	where := endpointsAfter(tenant, after)
	if containing != "" { // LIKE would read the _ of a name as a wildcard
		where.add(`replace(lower(name), ?, '') <> lower(name)`, strings.ToLower(containing))
	}
	page := where.ordered(`name`, limit)
	return s.read(ctx).endpoints(page, where.args...)
}

// EndpointCircuit is an endpoint's state without its settings.
type EndpointCircuit struct {
	Endpoint, Team string
	// Customer says that only the digest tells of its trouble.
	Customer bool
	delivery.EndpointState
}

// Circuits is Endpoints, without the cost of opening their secrets.
func (s *Engine) Circuits(ctx context.Context, tenant, after string, limit int) ([]EndpointCircuit, error) {
	t, where := s.read(ctx), endpointsAfter(tenant, after)
	page := where.ordered(`name`, limit)
	live, err := t.livePolicy()
	if err != nil {
		return nil, err
	}
	var circuits []EndpointCircuit
	var c EndpointCircuit
	var of webhook.Endpoint
	err = t.get(`SELECT `+stateColumns+`, name, team, tenant, profile FROM endpoints `+page, where.args...).forEach(func() {
		c.Customer = live.For(of).Escalation.DigestOnly
		circuits = append(circuits, c)
	}, append(stateFields(&c.EndpointState), &c.Endpoint, &c.Team, &of.Tenant, &of.Profile)...)
	return circuits, err
}

// CreateEndpoint adds one that belongs to the API.
func (s *Engine) CreateEndpoint(ctx context.Context, by webhook.Caller, spec webhook.Endpoint, how Edit) (Endpoint, error) {
	spec, err := config.NormalizeEndpoint(spec)
	if err != nil {
		return Endpoint{}, err
	}
	return writing(ctx, s, func(t *tx) (Endpoint, error) {
		if err := t.checkEndpointLimit(by, spec); err != nil {
			return Endpoint{}, err
		}
		if err := t.addEndpoint(spec, webhook.OwnedByAPI, editBy(by, how)); err != nil {
			return Endpoint{}, err
		}
		if how.Paused != nil && *how.Paused {
			if err := t.withEndpoint(spec.Name, func(e *lockedEndpoint) error { return e.followPause(by, how) }); err != nil {
				return Endpoint{}, err
			}
		}
		created, err := t.endpoints(`WHERE name = $1`, spec.Name)
		if err != nil {
			return Endpoint{}, err
		}
		return created[0], t.audit(by.Name, "created endpoint %s", spec.Name)
	})
}

// operate is an operator's act on an endpoint that exists. did goes in the audit
// log and in an open incident's timeline.
func (s *Engine) operate(ctx context.Context, by webhook.Caller, name, did string, fn func(*lockedEndpoint) error) (Endpoint, error) {
	if webhook.CheckEndpointName(name) != nil {
		return Endpoint{}, noSuchEndpoint(name)
	}
	return writing(ctx, s, func(t *tx) (result Endpoint, err error) {
		err = t.withEndpoint(name, func(e *lockedEndpoint) error {
			if e.Removed || !by.Sees(e.Tenant) {
				return noSuchEndpoint(name)
			}
			if err := fn(e); err != nil {
				return err
			}
			if result = e.Endpoint; e.open != nil {
				e.open.Log(e.now, by.Name, "Has %s %s.", did, name)
			}
			e.then(e.queueChanged.ring)
			return e.audit(by.Name, "%s %s", did, name)
		})
		return result, err
	})
}

func requireAPIOwner(e Endpoint) error {
	if e.Owner != webhook.OwnedByAPI {
		return webhook.StaffMend(webhook.Reject(webhook.NotNow, "", "the endpoint %q belongs to the policy file", e.Name), "change it there, and run: hookgov config apply")
	}
	return nil
}

// UpdateEndpoint changes one that belongs to the API. change may run more than once.
func (s *Engine) UpdateEndpoint(ctx context.Context, by webhook.Caller, name string, change func(*webhook.Endpoint) error, how Edit) (Endpoint, error) {
	return s.amend(ctx, by, name, "updated endpoint", func(spec *webhook.Endpoint, _ time.Time) error { return change(spec) }, how)
}

var errAmendedMeanwhile = errors.New("the endpoint has changed since it was read")

// amend checks the new settings outside its transaction, since compiling a filter must hold up no one.
func (s *Engine) amend(ctx context.Context, by webhook.Caller, name, did string, change func(*webhook.Endpoint, time.Time) error, how Edit) (Endpoint, error) {
	for {
		was, err := s.Endpoint(ctx, by, name)
		if err != nil {
			return Endpoint{}, err
		}
		spec, err := amended(was, change, s.read(ctx).now)
		if err != nil {
			return Endpoint{}, err
		}
		result, err := s.operate(ctx, by, name, did, func(e *lockedEndpoint) error {
			if e.Owner != was.Owner || !reflect.DeepEqual(e.Endpoint.Endpoint, was.Endpoint) {
				return errAmendedMeanwhile
			}
			if err := e.followPause(by, how); err != nil {
				return err
			}
			e.Rotated = e.Rotated || spec.Secret != was.Secret
			return e.replace(spec, editBy(by, how))
		})
		if !errors.Is(err, errAmendedMeanwhile) {
			return result, err
		}
	}
}

func amended(was Endpoint, change func(*webhook.Endpoint, time.Time) error, now time.Time) (webhook.Endpoint, error) {
	if err := requireAPIOwner(was); err != nil {
		return webhook.Endpoint{}, err
	}
	spec := was.Clone() // a change made in place must not reach what the diff compares it with
	if err := change(&spec, now); err != nil {
		return webhook.Endpoint{}, err
	}
	if spec.Name != was.Name || spec.Tenant != was.Tenant {
		return webhook.Endpoint{}, webhook.Reject(webhook.Invalid, "", "an endpoint's name and tenant cannot change; create another endpoint instead")
	}
	return config.NormalizeEndpoint(spec)
}

// RotateSecret makes secret the endpoint's, and lets the old one sign too for the overlap.
func (s *Engine) RotateSecret(ctx context.Context, by webhook.Caller, name string, secret webhook.Secret, overlap time.Duration) (Endpoint, error) {
	return s.amend(ctx, by, name, "rotated the secret of", func(spec *webhook.Endpoint, now time.Time) error {
		// With no overlap it is an emergency, which nothing may stand in the way of.
		if overlap > 0 && spec.Rotating(now) {
			return webhook.StaffMend(webhook.Reject(webhook.NotNow, "", "the last rotation's overlap is not over, and a third secret would break a receiver that has not switched"), "first run: hookgov endpoint finish-rotation "+name)
		}
		if spec.PreviousSecret, spec.OverlapUntil = "", (time.Time{}); overlap > 0 {
			spec.PreviousSecret, spec.OverlapUntil = spec.Secret, now.Add(overlap)
		}
		spec.Secret = secret
		return nil
	}, Edit{})
}

// FinishRotation ends the overlap now.
func (s *Engine) FinishRotation(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return s.amend(ctx, by, name, "finished the rotation of", func(spec *webhook.Endpoint, _ time.Time) error {
		spec.PreviousSecret, spec.OverlapUntil = "", time.Time{}
		return nil
	}, Edit{})
}

// DeleteEndpoint removes one that belongs to the API.
func (s *Engine) DeleteEndpoint(ctx context.Context, by webhook.Caller, name string) error {
	_, err := s.operate(ctx, by, name, "deleted endpoint", func(e *lockedEndpoint) error {
		if err := requireAPIOwner(e.Endpoint); err != nil {
			return err
		}
		return e.remove(editBy(by, Edit{}))
	})
	return err
}
