package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Why a delivery ends with no say of its receiver's. The texts are stored.
const (
	Missed  = "its endpoint is disabled"
	deleted = "its endpoint was deleted"
	removed = "its endpoint was removed from the policy file"
	Erased  = "its payload was erased"
	// FilterFailed is followed by the cause.
	FilterFailed = "its endpoint's filter failed: "
)

// MissedThen is how the log shows Missed, since the endpoint may have been enabled.
const MissedThen = "its endpoint was disabled at the time"

// HasHad reports whether a backfill passes over an event, given its delivery under the endpoint's name, if it has one.
// It still owes one that ended only for how the endpoint was set up then, or that was another endpoint's.
func (e *Endpoint) HasHad(d *State) bool {
	if NeverGiven(d) || e.CameAfter(d) {
		return false
	}
	return d.Reason != Missed && d.Reason != deleted && d.Reason != removed
}

// BackfillTurn is a place in the queue behind every live delivery, and still in the order of acceptance.
func BackfillTurn(acceptedAt time.Time) time.Time { return acceptedAt.AddDate(200, 0, 0) }

// BackfillsBegin comes before every BackfillTurn, and after every other.
var BackfillsBegin = BackfillTurn(time.Unix(0, 0))

// NewBackfill is a delivery of an event that was accepted earlier. It has the lowest priority, and no SLA to breach.
func NewBackfill(id webhook.DeliveryID, eventID, endpoint string, event webhook.Event, rules policy.Rules, acceptedAt, now time.Time) State {
	event.Priority = webhook.Low
	d := New(id, eventID, endpoint, event, rules, now)
	d.AcceptedAt, d.TurnAt, d.SLA = acceptedAt, BackfillTurn(acceptedAt), SLAVoid
	d.ByHandOnly = d.OrderingKey != "" // later ones may have arrived
	return d
}
