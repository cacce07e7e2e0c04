package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// handOverTerm is how long one starter has to start a workflow before another may try.
// It is short, since a second try does no harm and a critical delivery's retry may be waiting.
const handOverTerm = 3 * time.Second

// ClaimHandOvers takes up to limit deliveries whose direct attempt has failed, and which need their
// workflows: by priority, and then one of each tenant's in turn.
func (s *Engine) ClaimHandOvers(ctx context.Context, lowest webhook.Priority, limit int) ([]Claim, error) {
	const due = `SELECT id FROM deliveries WHERE hand_over_at <> 0 AND hand_over_at <= $1 AND priority `
	t := s.read(ctx)
	if first, err := column[string](t.get(due+`<= $2 ORDER BY priority, tenant LIMIT 1`, t.now, lowest)); err != nil || len(first) == 0 || limit <= 0 {
		return nil, err
	}
	return writing(ctx, s, func(t *tx) (claims []Claim, err error) {
		from := *cmp.Or(s.handOversFrom.Load(), new(""))
		for priority := webhook.Critical; priority <= lowest && len(claims) < limit; {
			var claim Claim
			var tenant string
			err := t.execReturning(`UPDATE deliveries SET hand_over_at = $4 WHERE id`+
				t.dialect.among(due+`= $2 AND tenant >= $3 ORDER BY tenant, hand_over_at LIMIT 1`+t.dialect.skipLocked)+returningClaims+`, tenant`,
				t.now, priority, from, t.now.Add(handOverTerm)).scan(append(claimColumns(&claim), &tenant)...)
			switch {
			case err == nil:
				claims, from = append(claims, claim), tenant+" " // the least text after it, since no name has a space
				s.handOversFrom.Store(new(from))
			case !missing(err):
				return nil, err
			case from != "":
				from = ""
			default:
				priority, from = priority+1, *cmp.Or(s.handOversFrom.Load(), new(""))
			}
		}
		return claims, nil
	})
}

// HandOversChanged rings when a direct attempt of this process has failed.
func (s *Engine) HandOversChanged() <-chan struct{} { return s.handOversChanged }

// finishHandOver notes that a delivery's workflow has come to the gate.
func (t *tx) finishHandOver(d *delivery.State) error {
	d.HasWorkflow, d.HandOverAt = true, time.Time{}
	return t.exec(`UPDATE deliveries SET has_workflow = TRUE, hand_over_at = 0 WHERE id = $1`, d.ID)
}
