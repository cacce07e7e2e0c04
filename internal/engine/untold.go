package engine

import (
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// tellOfFailures tells the owners of the failed deliveries that no alert speaks of.
func (s *Engine) tellOfFailures(ctx context.Context) error {
	now := s.read(ctx).now
	return s.sweepGroups(ctx, (*lockedEndpoint).tellOfFailed, `WHERE tell_at <> 0 AND tell_at <= $1 ORDER BY tell_at`, now)
}

func (e *lockedEndpoint) tellOfFailed(batch []delivery.State) error {
	var forContacts, forOperators *delivery.State
	for n := range batch {
		d := &batch[n]
		if d.Status != webhook.Failed {
			continue // it has just been sent again
		}
		how := e.HowToTell(d, e.failsByOurFault())
		if how.Contacts {
			forContacts = d
		}
		if how.Operators {
			forOperators = d
		}
		if how.Incident {
			if err := e.chargeUnsent(d); err != nil {
				return err
			}
		}
		if err := e.writeRow(updateTold, d.ID, time.Time{}, d.Incident); err != nil {
			return err
		}
	}
	if forContacts != nil {
		if err := e.writeOfDeliveries(incident.Letter{News: webhook.Undelivered, Why: forContacts.Reason}); err != nil {
			return err
		}
	}
	if forOperators == nil {
		return nil
	}
	return e.oweAlert(e.Rules.Escalation.AlertChannel, "orphaned", AlertInterval, incident.OrphanAlert(e.Name, forOperators.Reason))
}

var updateTold = updating("deliveries", `id, tell_at, incident_id`)

// chargeUnsent puts a delivery in the team's incident. It leaves a serious one's recovery alone, or it could bring on a page.
func (e *lockedEndpoint) chargeUnsent(d *delivery.State) error {
	if e.open == nil || !e.open.Serious {
		if err := e.addTrouble(d.Unsent()); err != nil {
			return err
		}
	}
	e.open.CountUnsent()
	d.Incident = e.open.ID
	return nil
}
