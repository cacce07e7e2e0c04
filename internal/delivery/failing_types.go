package delivery

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file tells a receiver that fails one type of event from one that is down.

// FailingType is one whose latest requests to an endpoint have all reached it, and failed. Its JSON is a stored format.
type FailingType struct {
	Event    string    `json:"event"`
	Since    time.Time `json:"since"`
	LastAt   time.Time `json:"last_at"`
	Failures int       `json:"failures"`
	// NewestAt is when the newest event that has failed was accepted. Only a new one shows how the payloads are now.
	NewestAt time.Time `json:"newest_at"`
	// Kind and Status are the last one's.
	Kind   webhook.Kind `json:"kind"`
	Status int          `json:"status,omitempty"`

	// Passed says that another type has succeeded since then. Passes counts how often that has come between two of its
	// failures, since the receiver last showed a sign of being down.
	Passed bool `json:"passed,omitempty"`
	Passes int  `json:"passes,omitempty"`
	// Apart says that it has been seen to fail while others arrive.
	Apart bool `json:"apart,omitempty"`
	Past  Past `json:"past,omitempty"`

	// Ours says that a storm has put its failures down to our payloads. Those that were accepted from MendedAt on are sound.
	Ours     bool      `json:"ours,omitempty"`
	MendedAt time.Time `json:"mended_at,omitzero"`
	// Presumed says that only other receivers have shown that.
	Presumed bool `json:"presumed,omitempty"`
}

// Past says whether an endpoint used to take a type. The numbers are stored.
type Past int

// The answers.
const (
	NotLookedUp Past = iota
	WasTaken
	NeverTaken
)

// pointed reports whether its answer may well be about the one request. The rest are what a receiver that is down gives.
func (f FailingType) pointed() bool {
	return f.Status != 0 && f.Status <= http.StatusInternalServerError
}

// What it takes to set a type apart. One pass could be a flapping receiver's, unless the answer is pointed.
const (
	failuresToPart = 3
	passesIfVague  = 3
)

func (f FailingType) mended() bool { return !f.MendedAt.IsZero() }

// Sure reports whether it is the type that fails, and not the receiver.
func (f FailingType) Sure() bool { return f.Apart || f.Kind == webhook.PayloadRefused }

// mayBeOurs reports whether a bad payload could be the cause, which no storm has yet put it down to.
func (f FailingType) mayBeOurs() bool {
	return (f.Sure() || f.Status == http.StatusInternalServerError) && !f.Ours && !webhook.IsOperational(f.Event)
}

// NeedsPast reports whether that has come to matter.
func (f FailingType) NeedsPast() bool { return f.Past == NotLookedUp && f.mayBeOurs() }

// keptFor outlasts a customer's longest wait for a retry, where the type is a likely cause.
func (f FailingType) keptFor() time.Duration {
	if f.Apart || f.Ours || f.pointed() {
		return 3 * webhook.Day
	}
	return time.Hour
}

// FailingTypes are an endpoint's. If more fail than it has room for, the receiver is at fault. It is an array so that states compare.
type FailingTypes [8]FailingType

// All lists them.
func (t *FailingTypes) All() []FailingType {
	if free := slices.IndexFunc(t[:], func(f FailingType) bool { return f.Event == "" }); free >= 0 {
		return t[:free]
	}
	return t[:]
}

// MarshalJSON leaves out the unused places.
func (t FailingTypes) MarshalJSON() ([]byte, error) { return json.Marshal(t.All()) }

// Of returns one to be read or changed, or nil.
func (t *FailingTypes) Of(event string) *FailingType {
	if at := slices.IndexFunc(t.All(), func(f FailingType) bool { return f.Event == event }); at >= 0 {
		return &t[at]
	}
	return nil
}

// Drop forgets those that match.
func (t *FailingTypes) Drop(matches func(FailingType) bool) {
	_ = slices.DeleteFunc(t.All(), matches) // which zeroes the places that it frees
}

// Forget drops those that have not been tried for long, and returns the start of any that its contacts may have been told of.
func (t *FailingTypes) Forget(now time.Time) (toldSince time.Time) {
	t.Drop(func(f FailingType) bool {
		old := now.Sub(f.LastAt) > f.keptFor()
		if old && f.Apart && !f.Ours {
			toldSince = webhook.Earliest(toldSince, f.Since)
		}
		return old
	})
	return toldSince
}

// Note takes in a request's result. inStorm is the type whose storm the endpoint is in, if any.
func (t *FailingTypes) Note(d *State, attempt webhook.Attempt, inStorm string, now time.Time) {
	switch {
	case attempt.Kind == webhook.Success:
		t.noteSuccess(d.Event, now)
	case !attempt.Kind.IsFailure():
	case reached(attempt.Result):
		t.noteFailure(d, attempt, inStorm, now)
	default:
		t.doubt()
	}
}

// reached reports whether the receiver got a request, and has failed that one in particular.
func reached(result webhook.Result) bool {
	answered := result.StatusCode != 0 && result.StatusCode != http.StatusGone && result.StatusCode != http.StatusTooManyRequests
	return answered || result.Kind == webhook.FirstByteTimeout
}

// doubt has all failures count toward the circuit again, since the receiver may have gone down.
func (t *FailingTypes) doubt() {
	for n := range t.All() {
		t[n].Passed = false
		t[n].Passes = 0
	}
}

func (t *FailingTypes) noteSuccess(event string, now time.Time) {
	t.Drop(func(f FailingType) bool { return f.Event == event && !f.Ours })
	if f := t.Of(event); f != nil {
		f.MendedAt = cmp.Or(f.MendedAt, now)
		f.Presumed = false
	}
	for n := range t.All() {
		t[n].Passed = true
	}
}

func (t *FailingTypes) noteFailure(d *State, attempt webhook.Attempt, inStorm string, now time.Time) {
	f := t.Of(d.Event)
	switch {
	case f == nil:
		t.doubt()
		if len(t.All()) == len(t) {
			return
		}
		f = &t[len(t.All())]
		*f = FailingType{Event: d.Event, Since: attempt.StartedAt}
	case f.Ours && !t.Spoilt(d) && inStorm != d.Event:
		*f = FailingType{Event: d.Event, Since: attempt.StartedAt}
	case f.Ours && !f.failsSo(attempt.Result): // which says nothing of our payloads
		return
	case f.Ours && !t.Spoilt(d):
		f.Since = attempt.StartedAt
		f.MendedAt = time.Time{}
		f.Presumed = false
	case f.Ours && !f.mended() && inStorm == "" && d.AcceptedAt.After(f.NewestAt): // another type's storm had kept it from its own
		*f = FailingType{Event: d.Event, Since: attempt.StartedAt, Apart: f.Apart, Past: f.Past}
	case f.Status != attempt.StatusCode:
		t.doubt()
	case f.Passed:
		f.Passes++
	}
	f.Failures++
	f.LastAt = now
	f.NewestAt = webhook.Later(f.NewestAt, d.AcceptedAt)
	f.Kind = attempt.Kind
	f.Status = attempt.StatusCode
	f.Passed = false
	f.Apart = f.Apart || f.Failures >= failuresToPart && (f.Passes >= passesIfVague || f.Passes > 0 && f.pointed())
}

// sparesCircuit reports whether a type has just failed as it does while others arrive.
func (t *FailingTypes) sparesCircuit(event string, result webhook.Result) bool {
	f := t.Of(event)
	return f != nil && f.Apart && f.Passes > 0 && policy.CountsTowardCircuit(result.Kind) && reached(result)
}

// Apart names those that fail while others arrive, by the receiver's own fault, and says since when the first has.
func (t *FailingTypes) Apart() (events []string, since time.Time) {
	for _, f := range t.All() {
		if f.Apart && !f.Ours {
			events = append(events, f.Event)
			since = webhook.Earliest(since, f.Since)
		}
	}
	return events, since
}

// Unproven names those that may yet turn out so.
func (t *FailingTypes) Unproven() (events []string) {
	for _, f := range t.All() {
		if f.pointed() && !f.Apart && !f.Ours {
			events = append(events, f.Event)
		}
	}
	return events
}

// Names lists them all.
func (t *FailingTypes) Names() (events []string) {
	for _, f := range t.All() {
		events = append(events, f.Event)
	}
	return events
}

// OnlyApart reports whether nothing else has failed since the last success.
func (t *FailingTypes) OnlyApart() bool {
	apart, _ := t.Apart()
	return len(apart) > 0 && !slices.ContainsFunc(t.All(), func(f FailingType) bool {
		return !f.Ours && (f.Apart && f.Passes == 0 || !f.Apart && !f.Passed)
	})
}

// PassesOver reports whether a probe should give way to one of a type that has not failed, and notes that it is
// asked. A receiver that fails only some types would otherwise never show that. It is so once for each probe.
func (s *EndpointState) PassesOver(d *State) bool {
	probe := Probe{s.Circuit.Generation, s.Circuit.Successes}
	f := s.Types.Of(d.Event)
	if s.Circuit.ProbeAt.IsZero() || f == nil || f.Passed || s.PassedOver == probe {
		return false
	}
	s.PassedOver = probe
	return true
}

// Probe tells one of a circuit's from all others. Its JSON is a stored format.
type Probe struct {
	Generation int64 `json:"generation"`
	After      int   `json:"after,omitempty"`
}
