package policy

import (
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Transform reshapes the requests of the endpoints that choose it. Its JSON is a stored format.
type Transform struct {
	Description string `json:"description,omitempty"`
	// Body is CEL, for the events that Events has none for. An event that has neither keeps its endpoint's usual body.
	Body string `json:"body,omitempty"`
	// Events has CEL by exact name or by "prefix.*".
	Events map[string]string `json:"events,omitempty"`
	// ContentType is that of the bodies that it gives. It is JSON if empty, and Method is POST.
	ContentType string `json:"content_type,omitempty"`
	Method      string `json:"method,omitempty"`
	// Headers has canonical names, and no credentials.
	Headers map[string]string `json:"headers,omitempty"`
}

// BodyFor returns an event's expression, or "", and the key of Events that it has that from. The closest match wins.
func (t Transform) BodyFor(event string) (expression, key string) {
	if expression, named := t.Events[event]; named {
		return expression, event
	}
	for _, family := range slices.Backward(webhook.FiltersMatching(event)) {
		if expression, named := t.Events[family]; named {
			return expression, family
		}
	}
	return t.Body, ""
}

// The transforms that need no defining. NoTransform lets an endpoint do without its profile's.
const (
	NoTransform = "none"
	Slack       = "slack"
	Discord     = "discord"
	Teams       = "teams"
)

// Chats lists the built-in ones that make a message of any event.
func Chats() []string { return []string{Slack, Discord, Teams} }

// TransformNames lists those that reshape a request, the company's own first.
func (p Policy) TransformNames() []string {
	return append(slices.Sorted(maps.Keys(p.Transforms)), Chats()...)
}

// Reshaping is what the transform that an endpoint has chosen comes to, in one revision.
type Reshaping struct {
	Revision int64
	// Own is nil for a built-in one, and for one that a rollback has taken away.
	Own *Transform
	// EventTypes has the summaries, for a built-in one.
	EventTypes map[string]EventType
}

// Reshaping returns a transform's, by its name.
func (p Policy) Reshaping(name string) Reshaping {
	if own, defined := p.Transforms[name]; defined {
		return Reshaping{Revision: p.Revision, Own: &own}
	}
	return Reshaping{Revision: p.Revision, EventTypes: p.EventTypes}
}

// ReshapesAndReadsKeysLike reports whether to go from one policy to the other can matter to no endpoint's choice of a transform, or secret.
func (p Policy) ReshapesAndReadsKeysLike(other Policy) bool {
	keyForms := func(rules Rules) (forms []signing.KeyForm) {
		for _, scheme := range rules.Schemes() {
			forms = append(forms, scheme.Key)
		}
		return forms
	}
	for _, name := range slices.Concat(p.ProfileNames(), other.ProfileNames()) {
		if !slices.Equal(keyForms(p.Profile(name)), keyForms(other.Profile(name))) {
			return false
		}
	}
	tenants := webhook.Endpoint{Tenant: "any"}
	return slices.Equal(keyForms(p.For(tenants)), keyForms(other.For(tenants))) && slices.Equal(p.TransformNames(), other.TransformNames())
}
