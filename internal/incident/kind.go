package incident

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Kind says what an incident is about, and who tells of it.
type Kind int

// The kinds. The first three are an endpoint's, and may turn into each other.
const (
	// KindAlone speaks for itself.
	KindAlone Kind = iota
	// KindMember is told by its storm, and KindDigest, a customer's, only by the digest. Neither has a workflow or sends a notice.
	KindMember
	KindDigest
	// KindStorm speaks for its members.
	KindStorm
	// KindDrill is only a test.
	KindDrill
	// KindSilence is of an event type that has stopped coming.
	KindSilence
)

// Placement is who tells of an endpoint's incident. The zero value is the incident itself.
type Placement struct {
	Kind Kind
	// Storm is a member's.
	Storm webhook.IncidentID
}

// IsStorm reports whether it speaks for many endpoints' incidents.
func (i *Incident) IsStorm() bool { return i.Kind == KindStorm }

// IsDrill reports whether it is only a test.
func (i *Incident) IsDrill() bool { return i.Kind == KindDrill }

// InStorm reports whether it is a storm's member.
func (i *Incident) InStorm() bool { return i.Kind == KindMember }

// Silent reports whether only the digest tells of it.
func (i *Incident) Silent() bool { return i.Kind == KindDigest }

// Speaks reports whether it has a workflow and notices of its own.
func (i *Incident) Speaks() bool { return !i.InStorm() && !i.Silent() }

// IsSilence reports whether it is of an event type that has stopped coming.
func (i *Incident) IsSilence() bool { return i.Kind == KindSilence }

// HasEndpoint is false for a storm, a drill or a silence.
func (i *Incident) HasEndpoint() bool { return !i.IsStorm() && !i.IsDrill() && !i.IsSilence() }

// OfType reports whether it speaks for an event type, and so belongs to that type's team.
func (i *Incident) OfType() bool { return i.Event != "" && !i.HasEndpoint() }

// StormPrefix begins the name that a storm has in place of an endpoint's.
const StormPrefix = "storm:"

// StormName names a storm, and its escalation.
func StormName(id webhook.IncidentID) string { return fmt.Sprint(StormPrefix, int64(id)) }

// The stored format has no field for the kind. The rest of this file is how it spells that.

// storedDigest stands in place of a storm's ID.
const storedDigest webhook.IncidentID = -1

// stored is an Incident without its methods.
type stored Incident

// StoredStorm is its storm's ID, as the stored format has it.
func (i *Incident) StoredStorm() webhook.IncidentID {
	if i.Silent() {
		return storedDigest
	}
	return i.Storm
}

// MarshalJSON writes the stored format.
func (i *Incident) MarshalJSON() ([]byte, error) {
	row := stored(*i)
	row.Storm = i.StoredStorm()
	return json.Marshal(&row)
}

// UnmarshalJSON reads the stored format.
func (i *Incident) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, (*stored)(i)); err != nil {
		return err
	}
	switch {
	case i.Storm == storedDigest:
		i.Kind = KindDigest
		i.Storm = 0
	case i.Storm != 0:
		i.Kind = KindMember
	case strings.HasPrefix(i.Endpoint, StormPrefix):
		i.Kind = KindStorm
	case strings.HasPrefix(i.Endpoint, SilencePrefix):
		i.Kind = KindSilence
	case i.DrillStep > 0:
		i.Kind = KindDrill
	}
	return nil
}
