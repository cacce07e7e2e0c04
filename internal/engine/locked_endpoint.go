package engine

import (
	"context"
	"errors"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Endpoint is one with its state and its rules.
type Endpoint = delivery.Endpoint

// withRules gives endpoints that have just been read their rules.
func (t *tx) withRules(endpoints []Endpoint, err error) ([]Endpoint, error) {
	if err != nil || len(endpoints) == 0 {
		return nil, err
	}
	live, err := t.livePolicy()
	if err != nil {
		return nil, err
	}
	for n := range endpoints {
		endpoints[n].Rules = live.For(endpoints[n].Endpoint)
	}
	return endpoints, nil
}

// byName is withRules, for those that are then looked up.
func (t *tx) byName(endpoints []Endpoint, err error) (map[string]*Endpoint, error) {
	endpoints, err = t.withRules(endpoints, err)
	named := make(map[string]*Endpoint, len(endpoints))
	for n := range endpoints {
		named[endpoints[n].Name] = &endpoints[n]
	}
	return named, err
}

// endpoint reads one, removed or not.
func (t *tx) endpoint(name string) (Endpoint, error) {
	found, err := t.db.Endpoint(name)
	if err != nil {
		return Endpoint{}, err
	}
	found.Rules, err = t.rulesFor(found.Endpoint)
	return found, err
}

// NoSuchEndpoint is also the answer about one that the caller may not know of.
func NoSuchEndpoint(name string) error {
	refusal := webhook.Reject(webhook.NotFound, "endpoint", "there is no endpoint %q", webhook.Shorten(name, webhook.MaxEndpointNameBytes))
	return webhook.StaffMend(refusal, "see: hookgov endpoint list")
}

// lockedEndpoint is an endpoint whose row this transaction holds. Changes gather
// in it, and are written when the work on it is done.
type lockedEndpoint struct {
	*tx
	Endpoint
	// live has what is not an endpoint's own: its tenant's limits.
	live policy.Policy
	// open is the open incident, or nil.
	open *lockedIncident
	// addressed is the copy that its tickets share, made when the first is.
	addressed *Endpoint
	// cameBack says that an outage of its receiver, or of ours, has just ended.
	cameBack bool
	// postMortemFor is the incident whose post-mortem has just been asked for, so that a run of breaches asks once.
	postMortemFor webhook.IncidentID
}

type endpointWork = func(*lockedEndpoint) error

// withEndpoint locks an endpoint, removed or not, for the length of the transaction.
func (t *tx) withEndpoint(name string, work endpointWork) error {
	row, err := t.db.LockEndpoint(name)
	if missing(err) {
		return NoSuchEndpoint(name)
	}
	if err != nil {
		return err
	}
	row.Rules, err = t.rulesFor(row.Endpoint)
	if err != nil {
		return err
	}
	return t.withLocked(&row, work)
}

// withLocked works on an endpoint whose row the transaction has read and locked, and keeps that reading up to date.
func (t *tx) withLocked(row *Endpoint, work endpointWork) error {
	e := &lockedEndpoint{tx: t, Endpoint: *row}
	if err := e.begin(); err != nil {
		return err
	}
	if err := work(e); err != nil {
		return err
	}
	if err := e.settle(); err != nil {
		return err
	}
	if err := t.db.SaveState(e.Name, &row.EndpointState, &e.EndpointState); err != nil {
		return err
	}
	row.EndpointState = e.EndpointState
	return nil
}

// begin brings it up to the present, before any work on it.
func (e *lockedEndpoint) begin() (err error) {
	e.live, err = e.livePolicy()
	if err != nil {
		return err
	}
	if e.Incident != 0 {
		e.open, err = e.lockIncident(e.Incident)
		if err != nil {
			return err
		}
	}
	if e.failsByOurFault() { // so that its recovery shows as soon as ours does
		e.Rules.Circuit.MaxRecoveryTimeout = 0
	}
	e.TimeHolding(e.now) // a window may have begun, or ended
	if e.Watch != (delivery.Watch{}) {
		if err := e.forgetOldTypes(); err != nil {
			return err
		}
	}
	slowed, err := e.slowedByTenant()
	if err != nil {
		return err
	}
	e.NoteExcuse(slowed, e.now)
	return nil
}

// settle does all that follows from the work on it.
func (e *lockedEndpoint) settle() error {
	if e.Circuit.Recovering() {
		waiting, err := e.db.AnyWaiting(e.Name, e.Tenant)
		if err != nil {
			return err
		}
		if !waiting {
			e.moveCircuit(e.Circuit.Idle())
		}
	}
	e.TimeHolding(e.now)
	if e.cameBack && e.Rules.Escalation.DigestOnly {
		if err := e.hurryRetries(); err != nil {
			return err
		}
	}
	if err := e.tellWhatIsDue(); err != nil {
		return err
	}
	if e.Watch != (delivery.Watch{}) || !e.SuspectSince.IsZero() {
		e.Settle()
		if err := e.tellWarnings(); err != nil {
			return err
		}
	}
	if e.open == nil {
		return nil
	}
	return e.reassess()
}

// slowedByTenant reports whether deliveries are queued for a limit that is its tenant's own choice.
func (e *lockedEndpoint) slowedByTenant() (bool, error) {
	byRate, ifFull := e.SlowedByTenant(e.now)
	if !byRate && !ifFull {
		return false, nil
	}
	if !byRate {
		busy, err := e.db.Load(e.Name)
		if err != nil || busy.Sending < e.MaxInFlight {
			return false, err
		}
	}
	return e.db.AnyQueued(e.Name, e.Tenant)
}

// failsByOurFault reports whether it is a customer's endpoint in a storm, where nothing is held against it.
func (e *lockedEndpoint) failsByOurFault() bool {
	return e.open != nil && e.open.Customer && e.open.InStorm()
}

// stormSpeaksForIt leaves out a type's storm, which answers for that type alone.
func (e *lockedEndpoint) stormSpeaksForIt() bool { return e.failsByOurFault() && e.open.Event == "" }

func (e *lockedEndpoint) moveCircuit(to breaker.Circuit) {
	if e.open != nil && e.Circuit.State(e.now) != breaker.Closed && to.State(e.now) == breaker.Closed {
		e.open.Log(e.now, "", "The circuit closed.")
		e.cameBack = true
	}
	e.Circuit = to
}

// hurryRetries makes a customer's retries due, since they may be a day away.
func (e *lockedEndpoint) hurryRetries() error {
	hurried, err := e.db.HurryRetries(e.Name)
	for _, id := range hurried {
		e.wakeDelivery(id)
	}
	return err
}

// shareEndpoint is withEndpoint in a transaction of its own, as far as work can tell.
func (eng *Engine) shareEndpoint(ctx context.Context, endpoint string, work endpointWork) error {
	serve := func(ctx context.Context, group []endpointWork) error {
		return eng.write(ctx, func(t *tx) error { return t.withEndpoint(endpoint, inTurn(group)) })
	}
	err := eng.atEndpoints.share(ctx, endpoint, work, serve)
	if err == nil || ctx.Err() != nil || errors.Is(err, store.ErrInDoubt) {
		return err
	}
	return serve(ctx, []endpointWork{work}) // alone, it learns whether the failure was its own
}

func inTurn(group []endpointWork) endpointWork {
	return func(e *lockedEndpoint) error {
		for _, work := range group {
			if err := work(e); err != nil {
				return err
			}
		}
		return nil
	}
}

// deliveryWork is for one delivery, whose endpoint is locked.
type deliveryWork = func(*lockedEndpoint, *delivery.State) error

// withRun locks a delivery's endpoint, and then reads the delivery.
func (eng *Engine) withRun(ctx context.Context, run webhook.Run, work deliveryWork) error {
	return eng.shareEndpoint(ctx, run.Endpoint, func(e *lockedEndpoint) error {
		d, err := e.delivery(run.ID)
		if err != nil {
			return err
		}
		if d.Endpoint != run.Endpoint { // a workflow started by hand must not send one endpoint's event to another
			return noSuchDelivery(run.ID)
		}
		return work(e, d)
	})
}

// batchWork is for some deliveries of one endpoint.
type batchWork = func(*lockedEndpoint, []delivery.State) error

func oneByOne(work deliveryWork) batchWork {
	return func(e *lockedEndpoint, batch []delivery.State) error {
		for n := range batch {
			if err := work(e, &batch[n]); err != nil {
				return err
			}
		}
		return nil
	}
}

func (t *tx) withBatch(endpoint string, ids []webhook.DeliveryID, work batchWork) error {
	return t.withEndpoint(endpoint, func(e *lockedEndpoint) error {
		batch, err := t.db.LockDeliveries(ids)
		if err != nil {
			return err
		}
		return work(e, batch)
	})
}
