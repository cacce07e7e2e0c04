package engine

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// ParseDeliveryID reads a UUID in any of its usual spellings.
func ParseDeliveryID(field, text string) (webhook.DeliveryID, error) {
	id, err := uuid.Parse(text)
	if err != nil {
		return "", webhook.Reject(webhook.Invalid, field, "%q is not a delivery's ID; give the UUID that Send returned", webhook.Shorten(text, 50))
	}
	return webhook.DeliveryID(id.String()), nil
}

func (t *tx) delivery(id webhook.DeliveryID) (*delivery.State, error) {
	d, err := t.db.Delivery(id)
	if missing(err) {
		return nil, noSuchDelivery(id)
	}
	return d, err
}

func noSuchDelivery(id webhook.DeliveryID) error {
	return webhook.Reject(webhook.NotFound, "id", "there is no delivery %s; check the ID, which is forgotten after the retention period", id)
}

// visibleDelivery answers alike for another tenant's delivery and for none.
func (t *tx) visibleDelivery(by webhook.Caller, id webhook.DeliveryID) (*delivery.State, error) {
	d, err := t.delivery(id)
	if err == nil && !by.Sees(d.Tenant) {
		return nil, noSuchDelivery(id)
	}
	return d, err
}

// Deliveries returns a page of the log, the newest first. before, if set, is the last delivery of the page before.
func (eng *Engine) Deliveries(ctx context.Context, filter webhook.Filter, before webhook.DeliveryID, limit int) ([]webhook.Delivery, error) {
	t := eng.read(ctx)
	filter, err := t.ofPresentEndpoint(filter)
	if err != nil {
		return nil, err
	}
	page, err := t.db.Log(filter, before, limit)
	if err != nil {
		return nil, err
	}
	return t.public(page...)
}

// ofPresentEndpoint leaves out of a search by endpoint the deliveries of a deleted one that had its name.
func (t *tx) ofPresentEndpoint(filter webhook.Filter) (_ webhook.Filter, err error) {
	if filter.Endpoint != "" {
		filter.EndpointSince, err = t.db.NamedAt(filter.Endpoint)
	}
	return filter, err
}

// public returns deliveries as the log shows them.
func (t *tx) public(rows ...delivery.State) ([]webhook.Delivery, error) {
	ids, names := make([]string, len(rows)), make([]string, len(rows))
	for n := range rows {
		ids[n] = string(rows[n].ID)
		names[n] = rows[n].Endpoint
	}
	refs, err := t.db.RefsOf(ids...)
	if err != nil {
		return nil, err
	}
	last, err := t.db.LastResults(ids)
	if err != nil {
		return nil, err
	}
	endpoints, err := t.byName(t.db.EndpointsNamed(names))
	if err != nil {
		return nil, err
	}
	incidents, err := t.incidentsOfFailed(rows)
	if err != nil {
		return nil, err
	}
	deliveries := make([]webhook.Delivery, len(rows))
	for n, id := range ids {
		d, e := &rows[n], endpoints[rows[n].Endpoint]
		deliveries[n] = d.Public()
		deliveries[n].Refs = refs[id]
		deliveries[n].Outlook = webhook.Outlook{LastResult: last[id].Kind, LastStatusCode: last[id].StatusCode, EndpointGone: e.IsGoneFor(d)}
		if e.MayResend(d, incidents[d.Incident], t.now) {
			deliveries[n].MayBeResent, err = t.db.HasPayload(d.EventID)
			if err != nil {
				return nil, err
			}
		}
	}
	return deliveries, nil
}

// incidentsOfFailed has nil for one that has been pruned.
func (t *tx) incidentsOfFailed(rows []delivery.State) (map[webhook.IncidentID]*incident.Incident, error) {
	incidents := map[webhook.IncidentID]*incident.Incident{}
	for _, d := range rows {
		if _, read := incidents[d.Incident]; read || d.Incident == 0 || d.Status != webhook.Failed {
			continue
		}
		found, err := t.db.Incident(d.Incident)
		if err != nil && !missing(err) {
			return nil, err
		}
		incidents[d.Incident] = found
	}
	return incidents, nil
}

// CountDeliveries counts all that match.
func (eng *Engine) CountDeliveries(ctx context.Context, filter webhook.Filter) (int, error) {
	t := eng.read(ctx)
	filter, err := t.ofPresentEndpoint(filter)
	if err != nil {
		return 0, err
	}
	return t.db.CountDeliveries(filter)
}

// MaxAttemptsListed matters only for a delivery that has probed for days.
const MaxAttemptsListed = 1000

// Delivery returns one with its latest attempts, the oldest first.
func (eng *Engine) Delivery(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) (webhook.Delivery, []webhook.Attempt, error) {
	t := eng.read(ctx)
	d, err := t.visibleDelivery(by, id)
	if err != nil {
		return webhook.Delivery{}, nil, err
	}
	public, err := t.public(*d)
	if err != nil {
		return webhook.Delivery{}, nil, err
	}
	attempts, err := t.db.Attempts(id, MaxAttemptsListed)
	return public[0], attempts, err
}

// Attempt returns one of a delivery that the caller has been shown.
func (eng *Engine) Attempt(ctx context.Context, id webhook.DeliveryID, sequence int) (webhook.Attempt, error) {
	attempt, err := eng.store.Read(ctx).Attempt(id, sequence)
	if missing(err) {
		return attempt, webhook.Reject(webhook.NotFound, "attempt", "delivery %s has no attempt with the sequence %d; give one that it lists", id, sequence)
	}
	return attempt, err
}

// Payload returns a delivery's JSON as it is sent, or nothing if that is gone.
func (eng *Engine) Payload(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) ([]byte, error) {
	t := eng.read(ctx)
	d, err := t.visibleDelivery(by, id)
	if err != nil {
		return nil, err
	}
	return t.db.Payload(d.EventID)
}

// Backlog returns an entry for each priority.
func (eng *Engine) Backlog(ctx context.Context, scope Scope) ([]Backlog, error) {
	return eng.store.Read(ctx).Backlog(scope)
}

// OverduePriorities returns those that have a pending delivery past its own deadline.
func (eng *Engine) OverduePriorities(ctx context.Context, scope Scope) ([]webhook.Priority, error) {
	return eng.store.Read(ctx).OverduePriorities(scope)
}

// Report sums a period.
func (eng *Engine) Report(ctx context.Context, period Period) ([]ReportRow, error) {
	return eng.store.Read(ctx).Report(period)
}

// ReportByType sums the deliveries that were accepted in one. It reads each.
func (eng *Engine) ReportByType(ctx context.Context, period Period) ([]TypeRow, error) {
	return eng.store.Read(ctx).ReportByType(period)
}

// MaintenanceReport is Report for the time in maintenance.
func (eng *Engine) MaintenanceReport(ctx context.Context, period Period) ([]Maintenance, error) {
	db := eng.store.Read(ctx)
	return db.Maintenance(period.Since, webhook.Earliest(period.Until, db.Now), period.Scope, period.Tenant)
}

// Series returns a period's tallies, in steps of whole minutes. Empty steps are left out.
func (eng *Engine) Series(ctx context.Context, period Period, step time.Duration) ([]Point, error) {
	return eng.store.Read(ctx).Series(period, step)
}
