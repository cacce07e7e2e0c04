// Package names holds what hookgov calls things in Temporal. Outside programs and
// running workflows rely on every one of these.
package names

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// The task queues. Escalations have their own, so that no page waits behind a delivery.
const (
	TaskQueue       = "hookgov"
	EscalationQueue = "hookgov-escalation"
)

// The workflow types.
const (
	Delivery   = "Delivery"
	Escalation = "Escalation"
	Redelivery = "Redelivery"
	PostMortem = "PostMortem"
	Send       = "Send"
	Prune      = "Prune"
)

// The Nexus service, whose operations are Send and SendAndWait, and the embedded server's endpoint for it.
const (
	NexusService  = "hookgov"
	NexusEndpoint = "hookgov"
	SendAndWait   = "SendAndWait"
	// AwaitPrefix begins the ID of the workflow in which that waits.
	AwaitPrefix = "await/"
)

// The signals, besides an escalation's verbs.
const (
	// Wake means "read the store again".
	Wake = "wake"
	// Ended is Wake that also cuts a retry's wait short: the delivery has ended, or its attempt has lapsed.
	Ended = "ended"
	// Submit gives a post-mortem its link.
	Submit = "submit"
)

// The search attributes.
const (
	EndpointAttribute = "WebhookEndpoint"
	PriorityAttribute = "WebhookPriority"
	EventAttribute    = "WebhookEvent"
	TierAttribute     = "EscalationTier"
)

// PruneSchedule is the ID of the schedule, and begins those of its workflows.
const PruneSchedule = "prune"

// Workflow IDs are one of these, and then their subject.
const (
	DeliveryPrefix   = "delivery/"
	EscalationPrefix = "escalation/"
	RedeliveryPrefix = "redelivery/"
	PostMortemPrefix = "postmortem/"
)

// IsOurs reports whether a workflow's ID is one that hookgov gives.
func IsOurs(workflowID string) bool {
	kind, _, _ := strings.Cut(workflowID, "/")
	return slices.Contains([]string{DeliveryPrefix, EscalationPrefix, RedeliveryPrefix, PostMortemPrefix}, kind+"/")
}

// DeliveryID is a delivery's workflow ID, in every round.
func DeliveryID(id webhook.DeliveryID) string { return DeliveryPrefix + string(id) }

// EscalationID is an endpoint's escalation's workflow ID, in every incident.
func EscalationID(endpoint string) string { return EscalationPrefix + endpoint }

// RedeliveryID is a redelivery's workflow ID.
func RedeliveryID(id webhook.RedeliveryID) string { return fmt.Sprint(RedeliveryPrefix, int64(id)) }

// PostMortemID is the workflow ID of an incident's post-mortem.
func PostMortemID(id webhook.IncidentID) string { return fmt.Sprint(PostMortemPrefix, int64(id)) }

const (
	producerPrefix = "sent-by/producer/"
	tenantPrefix   = "sent-by/tenant/"
)

// SenderPrefix begins the ID of a Send that a token starts, unless it is an operator's. The tenant is the token's own, or empty.
func SenderPrefix(tenant string) string {
	if tenant == "" {
		return producerPrefix
	}
	return tenantPrefix + tenant + "/"
}

// SendersTenant is the one to which a Send's ID confines it, or empty.
func SendersTenant(workflowID string) string {
	rest, confined := strings.CutPrefix(workflowID, tenantPrefix)
	if !confined {
		return ""
	}
	tenant, _, _ := strings.Cut(rest, "/")
	return tenant
}
