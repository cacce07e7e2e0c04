package engine

import (
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// ClaimTerm is how long a starter has to get a delivery to the gate, before the
// sweep offers it again.
const ClaimTerm = 10 * time.Second

// Claim is a delivery that one starter may now start or wake.
type Claim struct {
	webhook.Run
	// HasWorkflow says that this round's workflow has been at the gate before.
	HasWorkflow             bool
	TraceParent, TraceState string
}

// Claim takes up to limit queued deliveries that need a workflow, and that the gate is likely to admit, as the turns fall.
// It deals again what one queue leaves, until the limit is reached or all are dry.
func (s *Engine) Claim(ctx context.Context, lowest webhook.Priority, limit int, turns *tenancy.Turns) (claims []Claim, err error) {
	ready, err := s.read(ctx).readyQueues(workflowQueues, lowest, limit, turns)
	for err == nil {
		shares := turns.Deal(ready, limit-len(claims), lowest)
		if len(shares) == 0 {
			break
		}
		var taken [][]Claim
		taken, err = writing(ctx, s, func(t *tx) ([][]Claim, error) { return t.claimShares(shares) })
		for i, got := range taken {
			turns.Took(shares[i].Tenant, len(got))
			if claims = append(claims, got...); len(got) < shares[i].Count {
				ready = slices.DeleteFunc(ready, func(q tenancy.Queue) bool { return q == shares[i].Queue })
			}
		}
	}
	return claims, err
}

func (t *tx) claimShares(shares []tenancy.Share) (taken [][]Claim, err error) {
	if len(shares) > 1 {
		endpoints := make([]string, len(shares))
		for i, share := range shares {
			endpoints[i] = share.Endpoint
		}
		err = t.lockEndpoints(endpoints)
	}
	taken = make([][]Claim, len(shares))
	for i := 0; err == nil && i < len(shares); i++ {
		err = t.withEndpoint(shares[i].Endpoint, func(e *lockedEndpoint) (err error) {
			if !e.Serves(shares[i].Tenant) {
				return e.endQueued(shares[i].Queue)
			}
			taken[i], err = e.claim(shares[i].Priority, shares[i].Count)
			return err
		})
	}
	return taken, err
}

func (e *lockedEndpoint) claim(priority webhook.Priority, limit int) ([]Claim, error) {
	demands, err := e.demands(e.Name)
	if err != nil {
		return nil, err
	}
	if demands[e.Name].Direct != (delivery.Heads{}) { // which may be what it leaves the room for
		e.then(func() { e.fed.add(e.Name) })
	}
	priority, room := e.RoomForWorkflows(demands[e.Name].Demand, priority, e.now)
	if limit = min(limit, room); limit <= 0 {
		return nil, nil
	}
	return all(e.execReturning(`UPDATE deliveries SET stage = 'starting', due_at = $1 WHERE id`+e.dialect.among(`
			SELECT id FROM deliveries WHERE stage = 'queued' AND priority = CAST($2 AS INTEGER) AND direct = FALSE AND tenant = $5 AND endpoint = $3
			ORDER BY turn_at, id`+e.dialect.limit(4))+returningClaims,
		e.now.Add(ClaimTerm), priority, e.Name, limit, e.Tenant), claimColumns)
}

const returningClaims = ` RETURNING id, round, endpoint, event, priority, has_workflow,
	(SELECT trace_parent FROM events WHERE events.id = event_id), (SELECT trace_state FROM events WHERE events.id = event_id)`

func claimColumns(c *Claim) []any {
	return []any{&c.ID, &c.Round, &c.Endpoint, &c.Event, &c.Priority, &c.HasWorkflow, &c.TraceParent, &c.TraceState}
}

// endQueued settles a batch of a queue that the endpoint no longer serves.
func (e *lockedEndpoint) endQueued(queue tenancy.Queue) (err error) {
	// It looks again, since each that ends may release the next with its ordering key.
	for left, found := 100, true; left > 0 && found && err == nil; {
		var batch []delivery.State
		batch, err = e.deliveries(`WHERE stage = 'queued' AND priority = $1 AND direct IN (FALSE, TRUE) AND tenant = $2 AND endpoint = $3`+e.dialect.limit(4),
			queue.Priority, queue.Tenant, e.Name, left)
		for i := 0; err == nil && i < len(batch); i++ {
			err = e.impose(&batch[i], e.Orphaned())
		}
		left, found = left-len(batch), len(batch) > 0
	}
	return err
}

// Unclaim puts back a delivery whose workflow could not be started or woken.
func (s *Engine) Unclaim(ctx context.Context, run webhook.Run) error {
	return s.withRun(ctx, run, func(e *lockedEndpoint, d *delivery.State) error {
		if d.Stage != delivery.Starting {
			return nil
		}
		return e.carryOut(d, delivery.Verdict{Next: delivery.Queued})
	})
}

// withRun locks a delivery's endpoint, and then reads the delivery.
func (s *Engine) withRun(ctx context.Context, run webhook.Run, fn func(*lockedEndpoint, *delivery.State) error) error {
	return s.shareEndpoint(ctx, run.Endpoint, func(e *lockedEndpoint) error {
		d, err := e.delivery(run.ID)
		if err != nil {
			return err
		}
		// A workflow started by hand must not send one endpoint's event to another.
		if d.Endpoint != run.Endpoint {
			return noSuchDelivery(run.ID)
		}
		return fn(e, d)
	})
}
