package incident

import (
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// published is what operational events have said of an incident.
type published struct {
	// PublishedTier is zero unless they have said that it is open.
	PublishedTier webhook.Tier `json:"published_tier,omitempty"`
	// OnlyOperational says that all its trouble has been in delivering such events. To publish that could loop.
	OnlyOperational bool `json:"echo,omitempty"`
}

// TakeEvent names the operational event that the changes since the last call amount to, if any.
// Like notices, they come only from an incident that speaks for itself.
func (i *Incident) TakeEvent() (event string) {
	switch was := i.PublishedTier; {
	case !i.Open() && was != 0:
		i.PublishedTier = 0
		return webhook.IncidentEvents + "resolved"
	case !i.Open(), !i.Speaks(), i.OnlyOperational, i.Tier <= was:
		return ""
	case was == 0:
		event = "opened"
	default:
		event = "escalated"
	}
	i.PublishedTier = i.Tier
	return webhook.IncidentEvents + event
}

// Payload is the data of an incident's operational events. Its JSON is public.
type Payload struct {
	Incident   webhook.IncidentID `json:"incident_id"`
	Endpoint   string             `json:"endpoint"`
	Tenant     string             `json:"tenant,omitempty"`
	Team       string             `json:"team,omitempty"`
	Tier       webhook.Tier       `json:"tier"`
	Cause      string             `json:"cause"`
	Event      string             `json:"event,omitempty"`
	Drill      bool               `json:"drill,omitempty"`
	OpenedAt   time.Time          `json:"opened_at"`
	ResolvedAt time.Time          `json:"resolved_at,omitzero"`
}

// Payload is the incident's.
func (i *Incident) Payload() Payload {
	return Payload{i.ID, i.Endpoint, i.Tenant, i.OwnTeam(), i.Tier, i.Cause, i.Event, i.IsDrill(), i.OpenedAt, i.ResolvedAt}
}
