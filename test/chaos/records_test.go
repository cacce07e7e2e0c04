package chaos

import (
	"slices"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

// budgets are the policy's defaults, written out so that the checker does not ask the accused.
var budgets = map[hookgovv1.Priority]int{rig.Critical: 5, rig.High: 3, rig.Normal: 2, rig.Low: 1}

// records are all that a run leaves behind.
type records struct {
	// What the producer, the receivers and the fakes saw.
	calls    []call
	faults   []fault
	requests []request
	messages []slackfake.Message
	pages    []pagerdutyfake.Incident

	// What hookgov says at the end.
	log       map[string]*hookgovv1.Delivery
	incidents []*hookgovv1.GetIncidentResponse
}

type span struct{ from, to time.Time }

func (s span) holds(at time.Time) bool { return !at.Before(s.from) && !at.After(s.to) }

type event struct {
	endpoint, payload string
	priority          hookgovv1.Priority
}

// call is one Send. It has either a delivery's ID or a refusal.
type call struct {
	span
	event
	deliveryID string
	refusal    error
}

type faultKind string

const (
	workerKilled  faultKind = "one worker killed"
	workersKilled faultKind = "all workers killed"
	workerFrozen  faultKind = "one worker frozen"
	workersFrozen faultKind = "all workers frozen"
	apiKilled     faultKind = "one API process killed"
	apiFrozen     faultKind = "one API process frozen"
	temporalDown  faultKind = "Temporal down"
	postgresDown  faultKind = "PostgreSQL down"
)

// fault spans only the time for which it was certainly in force.
type fault struct {
	span
	kind faultKind
}

// interruptionMargin is generous: a request may begin well before the fault that
// cuts it off, and a server that has been started takes a while to serve.
const interruptionMargin = 15 * time.Second

// mayInterrupt reports whether it excuses an interrupted attempt that began at a time.
func (f fault) mayInterrupt(began time.Time) bool {
	return slices.Contains([]faultKind{workerKilled, workersKilled, workerFrozen, workersFrozen, postgresDown}, f.kind) &&
		span{f.from.Add(-interruptionMargin), f.to.Add(interruptionMargin)}.holds(began)
}

// request is one that reached a receiver.
type request struct {
	at                         time.Time
	endpoint, deliveryID, body string
	signed                     bool
	// answer is the status, or 0 if the receiver gave none.
	answer int
}

func (r records) acknowledged() []call {
	return where(r.calls, func(c call) bool { return c.refusal == nil })
}

// callsWithin returns those that both began and ended in a span.
func (r records) callsWithin(s span) []call {
	return where(r.calls, func(c call) bool { return s.holds(c.from) && s.holds(c.to) })
}

func (r records) requestsByDelivery() map[string][]request {
	grouped := map[string][]request{}
	for _, request := range r.requests {
		grouped[request.deliveryID] = append(grouped[request.deliveryID], request)
	}
	return grouped
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}

func count[T any](all []T, counts func(T) bool) int { return len(where(all, counts)) }
