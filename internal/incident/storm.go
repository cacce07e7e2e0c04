package incident

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// namesPerReply keeps a list of the longest names within one Slack message.
const namesPerReply = 200

// StormPrefix begins the name that a storm has in place of an endpoint's.
const StormPrefix = "storm:"

// StormName names a storm, and its escalation.
func StormName(id webhook.IncidentID) string { return fmt.Sprint(StormPrefix, int64(id)) }

// NewStorm opens the incident that speaks for many.
func NewStorm(id webhook.IncidentID, now time.Time) *Incident {
	return New(id, StormName(id), 0, Trouble{Cause: "many endpoints are in trouble at once"}, now)
}

// Gather brings a storm up to date with its members, given the oldest first. It
// goes as far up the tiers as any member still in trouble would.
func (i *Incident) Gather(members []*Incident, now time.Time) {
	i.Counts, i.Members, i.Recovered, i.MaxTier = Counts{}, len(members), 0, webhook.TierAutomated
	quiet := true
	for _, member := range members {
		i.Hit += member.Hit
		i.Critical += member.Critical
		i.Failed += member.Failed
		switch {
		case !member.Open():
			i.Recovered++
		case member.QuietSince.IsZero():
			quiet, i.MaxTier = false, max(i.MaxTier, member.MaxTier)
		}
	}
	i.Observe(Health{CircuitClosed: quiet, LastSuccessAt: i.LastTroubleAt}, now)
}

// ListNewMembers names, in the storm's thread, the endpoints that it has not named yet.
func (i *Incident) ListNewMembers(members []*Incident) {
	for chunk := range slices.Chunk(members[min(i.Listed, len(members)):], namesPerReply) {
		names := make([]string, len(chunk))
		for n, member := range chunk {
			names[n] = member.Endpoint
		}
		i.Say("In this storm (%d to %d): %s", i.Listed+1, i.Listed+len(chunk), strings.Join(names, ", "))
		i.Listed += len(chunk)
	}
}
