package chaos

import (
	"slices"
	"strings"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

// records are all that a run leaves behind.
type records struct {
	// What the producer, the customers, the receivers and the fakes saw.
	calls       []call
	rows        []row
	toggles     []toggle
	faults      []fault
	requests    []request
	messages    []slackfake.Message
	pages       []pagerdutyfake.Incident
	pagerEvents []pagerdutyfake.Event

	// What hookgov says at the end.
	log       map[string]*hookgovv1.Delivery
	incidents []*hookgovv1.GetIncidentResponse
	end       time.Time

	// resendWithin is how soon what a crash cut off must be sent again, or zero where a busy machine may decide that.
	resendWithin time.Duration
}

type span struct{ from, to time.Time }

func (s span) holds(at time.Time) bool { return !at.Before(s.from) && !at.After(s.to) }

// An endpoint is named tenant.behaviour-kind, and takes its tenant's events of the name behaviour-kind.

func tenantOf(endpoint string) string {
	tenant, _, _ := strings.Cut(endpoint, ".")
	return tenant
}

func eventNameOf(endpoint string) string { return strings.TrimPrefix(endpoint, tenantOf(endpoint)+".") }

func behaves(endpoint, as string) bool { return strings.Contains(endpoint, "."+as+"-") }

// healthy endpoints always answer 200. A steady one takes its time, and a bulk one has a backlog after a fault.
func healthy(endpoint string) bool {
	return behaves(endpoint, "healthy") || behaves(endpoint, "steady") || behaves(endpoint, "bulk")
}

// direct endpoints have `workflow: on_failure`.
func direct(endpoint string) bool { return strings.HasSuffix(endpoint, "-direct") }

type event struct {
	endpoint, payload string
	priority          hookgovv1.Priority
	// key is its ordering key, if any. A key's events are recorded in the order in which they were acknowledged.
	key string
}

// call is one event that was acknowledged, or one Send or SendBatch that was refused.
type call struct {
	span
	event
	// first is when the event was first sent, since a call that fails may have stored it.
	first      time.Time
	deliveryID string
	refusal    error
}

// row is an event that was committed to the outbox, which acknowledges it. No reply names its delivery, so it carries a ref.
type row struct {
	span
	event
	ref string
}

// rowRef is the name of that ref.
const rowRef = "row"

// toggle is a customer's call to pause its endpoint, or to resume it. An endpoint's calls are made, and recorded, one after another.
type toggle struct {
	span
	endpoint         string
	pauses, answered bool
}

type faultKind string

const (
	workerKilled   faultKind = "one worker killed"
	workersKilled  faultKind = "all workers killed"
	workerFrozen   faultKind = "one worker frozen"
	workersFrozen  faultKind = "all workers frozen"
	apiKilled      faultKind = "one API process killed"
	apiFrozen      faultKind = "one API process frozen"
	temporalDown   faultKind = "Temporal down"
	postgresDown   faultKind = "PostgreSQL down"
	failover       faultKind = "failover to a synchronous standby"
	workerCutOff   faultKind = "one worker cut off from PostgreSQL and Temporal"
	temporalCutOff faultKind = "all cut off from Temporal"
	clockAhead     faultKind = "a worker and an API process a minute ahead"
	clockBehind    faultKind = "a worker and an API process a minute behind"
	embeddedKilled faultKind = "the one process killed"
	embeddedFrozen faultKind = "the one process frozen"
	allUpgraded    faultKind = "all stopped for an upgrade"
	oneUpgraded    faultKind = "one process stopped for an upgrade"
)

func (k faultKind) isOneOf(kinds ...faultKind) bool { return slices.Contains(kinds, k) }

func (k faultKind) crashes() bool       { return k.isOneOf(workerKilled, workersKilled, embeddedKilled) }
func (k faultKind) freezes() bool       { return k.isOneOf(workerFrozen, workersFrozen, embeddedFrozen) }
func (k faultKind) losesTemporal() bool { return k.isOneOf(temporalDown, temporalCutOff) }
func (k faultKind) losesStore() bool    { return k.isOneOf(postgresDown, failover) }

func (k faultKind) interrupts() bool {
	return k.crashes() || k.losesStore() || k.freezes() || k == workerCutOff
}

// fault spans only the time for which it was certainly in force.
type fault struct {
	span
	kind faultKind
}

// interruptionMargin is generous: a request may begin well before the fault that
// cuts it off, and a server that has been started takes a while to serve.
const interruptionMargin = 15 * time.Second

// clockMargin is well over how far the log's times may be from the run's own.
const clockMargin = 500 * time.Millisecond

// mayInterrupt reports whether it excuses an interrupted attempt that began at a time.
func (f fault) mayInterrupt(began time.Time) bool {
	return f.kind.interrupts() && span{f.from.Add(-interruptionMargin), f.to.Add(interruptionMargin)}.holds(began)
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
	answered := where(r.calls, func(c call) bool { return c.refusal == nil })
	return append(answered, r.rowsAsCalls()...)
}

// rowsAsCalls gives each row one delivery that has its ref. With none, the checker finds it lost, and with two, a stray.
func (r records) rowsAsCalls() (calls []call) {
	deliveries := map[string]string{}
	for id, logged := range r.log {
		deliveries[logged.GetRefs()[rowRef]] = id
	}
	for _, committed := range r.rows {
		calls = append(calls, call{span: committed.span, event: committed.event, first: committed.from, deliveryID: deliveries[committed.ref]})
	}
	return calls
}

func (r records) ordered() []call {
	return where(r.acknowledged(), func(c call) bool { return c.key != "" })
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

// cutOff is an attempt that was interrupted, and the one after it.
type cutOff struct {
	endpoint     string
	priority     hookgovv1.Priority
	began, again time.Time
}

// unhindered says that no circuit or backlog stands before the next attempt. An interrupted
// delivery keeps its place in the queue, so only a higher priority's backlog goes before it.
func (c cutOff) unhindered() bool {
	return healthy(c.endpoint) && (!behaves(c.endpoint, "bulk") || c.priority == rig.Critical)
}

// cutOffBy returns the attempts that were interrupted after the fault before had ended, and before this one did.
func (r records) cutOffBy(n int) (all []cutOff) {
	leadUp := span{to: r.faults[n].to}
	if n > 0 {
		leadUp.from = r.faults[n-1].to
	}
	for _, logged := range r.log {
		for i, attempts := 1, logged.GetAttempts(); i < len(attempts); i++ {
			if began := attempts[i-1].GetStartedAt().AsTime(); interrupted(attempts[i-1]) && leadUp.holds(began) {
				all = append(all, cutOff{logged.GetEndpoint(), logged.GetPriority(), began, attempts[i].GetStartedAt().AsTime()})
			}
		}
	}
	return all
}

// slowestResend is the longest from a fault's beginning to the next try of an attempt that it cut off. It counts
// only the unhindered, and stops the clock at a later fault.
func (r records) slowestResend(n int, all []cutOff) (slowest time.Duration) {
	for _, cut := range all {
		if n+1 < len(r.faults) && cut.again.After(r.faults[n+1].from) {
			cut.again = r.faults[n+1].from
		}
		if cut.unhindered() {
			slowest = max(slowest, min(cut.again.Sub(r.faults[n].from), cut.again.Sub(cut.began)))
		}
	}
	return slowest
}

func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

func count[T any](all []T, counts func(T) bool) int { return len(where(all, counts)) }
