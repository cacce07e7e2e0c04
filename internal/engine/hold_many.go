package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Selection is the endpoints of a tenant, a team or an incident, or of all of those that are set.
type Selection = store.Selection

// Held is what came of a control of many endpoints. Each list is by name.
type Held struct {
	Changed []string
	// Unchanged counts those that stood so already.
	Unchanged int
	Refused   []Refusal
}

// Refusal is why one of them was left as it was.
type Refusal struct{ Endpoint, Why string }

// ControlMany puts a control on each endpoint that it would change, of those that the caller may act on. Each has a transaction
// of its own, so a call that fails has changed some, and to repeat it changes the rest. A dry run changes none.
func (eng *Engine) ControlMany(ctx context.Context, by webhook.Caller, of Selection, control delivery.Control, dryRun bool) (held Held, err error) {
	t := eng.read(ctx)
	of.Tenant = cmp.Or(by.Tenant, of.Tenant)
	if of.Incident != 0 {
		if _, err := t.incident(of.Incident); err != nil {
			return held, err
		}
	}
	selected, err := t.db.Selected(of)
	if err != nil {
		return held, err
	}
	// To find none would otherwise pass for its being done.
	if len(selected) == 0 && of == (Selection{Incident: of.Incident}) {
		return held, webhook.Reject(webhook.NotNow, "", "incident %d has no endpoint that still exists, so there is nothing to change", of.Incident)
	}
	if len(selected) == 0 {
		return held, webhook.Reject(webhook.NotFound, "", "no endpoint matches; check the spelling against: hookgov endpoint list")
	}
	if !slices.ContainsFunc(selected, func(e Endpoint) bool { return by.Covers(e.Team) }) {
		return held, webhook.Reject(webhook.NotPermitted, "", "all that match are other teams'; ask one of those, or an operator")
	}
	for n := range selected {
		e := &selected[n]
		changes, refusal := e.WouldChange(by, control, t.now)
		switch {
		case webhook.Rejected(refusal, webhook.Invalid): // for all alike
			return Held{}, refusal
		case refusal != nil:
			held.Refused = append(held.Refused, Refusal{e.Name, refusal.Error()})
		case changes:
			held.Changed = append(held.Changed, e.Name)
		default:
			held.Unchanged++
		}
	}
	if dryRun {
		return held, nil
	}
	for batch := range slices.Chunk(held.Changed, incidentBatch) {
		err := writeEach(ctx, eng, batch, incidentWidth, func(t *tx, name string) error {
			_, err := t.operate(by, name, control.Deed(), func(e *lockedEndpoint) error { return e.control(by, control) })
			return err
		})
		if err != nil {
			return Held{}, err
		}
	}
	return held, nil
}
