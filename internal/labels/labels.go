// Package labels is how workflows look in the Temporal UI, whoever starts them.
package labels

import (
	"fmt"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	endpointKey = temporal.NewSearchAttributeKeyKeyword(names.EndpointAttribute)
	priorityKey = temporal.NewSearchAttributeKeyKeyword(names.PriorityAttribute)
	eventKey    = temporal.NewSearchAttributeKeyKeyword(names.EventAttribute)
	tierKey     = temporal.NewSearchAttributeKeyInt64(names.TierAttribute)
)

// SearchAttributes are those that the namespace must have.
func SearchAttributes() map[string]enumspb.IndexedValueType {
	return map[string]enumspb.IndexedValueType{
		endpointKey.GetName(): endpointKey.GetValueType(),
		priorityKey.GetName(): priorityKey.GetValueType(),
		eventKey.GetName():    eventKey.GetValueType(),
		tierKey.GetName():     tierKey.GetValueType(),
	}
}

// Workflow is what one is started with.
type Workflow struct {
	Type, ID string
	// Summary is Markdown of at most 400 bytes.
	Summary    string
	Attributes temporal.SearchAttributes
	Priority   temporal.Priority
}

// TaskQueue is where it runs.
func (w Workflow) TaskQueue() string {
	if w.Type == names.Escalation {
		return names.EscalationQueue
	}
	return names.TaskQueue
}

// Delivery labels a round of a delivery.
func Delivery(run webhook.Run) Workflow {
	summary := fmt.Sprintf("%s to %s, %s", webhook.Code(webhook.Shorten(webhook.Printable(run.Event), 60)), webhook.Code(run.Endpoint), run.Priority)
	if run.Round > 1 {
		summary += fmt.Sprintf(", round %d", run.Round)
	}
	return Workflow{
		Type: names.Delivery, ID: names.DeliveryID(run.ID), Summary: summary,
		Priority: temporal.Priority{PriorityKey: int(run.Priority)},
		Attributes: temporal.NewSearchAttributes(
			endpointKey.ValueSet(run.Endpoint), priorityKey.ValueSet(run.Priority.String()), eventKey.ValueSet(run.Event)),
	}
}

// Escalation labels an endpoint's escalation. No delivery's task goes before it.
func Escalation(endpoint string) Workflow {
	return Workflow{
		Type: names.Escalation, ID: names.EscalationID(endpoint), Summary: "Escalates trouble with " + webhook.Code(endpoint),
		Priority:   temporal.Priority{PriorityKey: int(webhook.Critical)},
		Attributes: temporal.NewSearchAttributes(endpointKey.ValueSet(endpoint)),
	}
}

// Tier is an escalation's search attribute for the tier that it has reached.
func Tier(tier webhook.Tier) temporal.SearchAttributeUpdate { return tierKey.ValueSet(int64(tier)) }

// Redelivery labels one.
func Redelivery(id webhook.RedeliveryID) Workflow {
	return Workflow{Type: names.Redelivery, ID: names.RedeliveryID(id), Summary: "Sends ended deliveries again"}
}

// PostMortem labels an incident's.
func PostMortem(id webhook.IncidentID) Workflow {
	return Workflow{Type: names.PostMortem, ID: names.PostMortemID(id), Summary: fmt.Sprintf("Awaits the post-mortem of incident %d", id)}
}
