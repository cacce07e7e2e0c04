package activities

import (
	"context"

	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Outcome is how all of an event's deliveries have ended.
type Outcome struct {
	// Delivered says that it has some, and that each has arrived.
	Delivered  bool    `json:"delivered"`
	Deliveries []Ended `json:"deliveries"`
	// Duplicate and Warning are its receipt's.
	Duplicate bool   `json:"duplicate,omitempty"`
	Warning   string `json:"warning,omitempty"`
}

// Ended is one delivery's.
type Ended struct {
	ID       webhook.DeliveryID `json:"id"`
	Endpoint string             `json:"endpoint"`
	Status   webhook.Status     `json:"status"`
	Reason   string             `json:"reason,omitempty"`
}

// ReadOutcome fails, to be tried again, while any of the deliveries is pending.
func (a *Events) ReadOutcome(ctx context.Context, receipt engine.Receipt) (Outcome, error) {
	outcome := Outcome{Delivered: len(receipt.Deliveries) > 0, Deliveries: []Ended{}, Duplicate: receipt.Duplicate, Warning: receipt.Warning}
	for _, accepted := range receipt.Deliveries {
		d, _, err := a.Engine.Delivery(ctx, webhook.Caller{}, accepted.ID)
		if err != nil {
			return Outcome{}, final(err)
		}
		if d.Status == webhook.Pending {
			return Outcome{}, temporal.NewApplicationErrorWithOptions("delivery "+string(d.ID)+", to "+d.Endpoint+", is pending", string(webhook.Pending),
				temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
		}
		outcome.Delivered = outcome.Delivered && d.Status == webhook.Delivered
		outcome.Deliveries = append(outcome.Deliveries, Ended{ID: d.ID, Endpoint: d.Endpoint, Status: d.Status, Reason: d.Reason})
	}
	return outcome, nil
}
