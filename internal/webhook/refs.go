package webhook

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Limits on an event's refs.
const (
	MaxRefs          = 10
	MaxRefNameBytes  = 40
	MaxRefValueBytes = 200
	// MaxSubjectBytes leaves room for a path in an object store, as a CloudEvent's subject often is.
	MaxSubjectBytes = 2000
)

// SubjectRef is the name of the ref that holds a CloudEvent's subject.
const SubjectRef = "subject"

// ErasedRef is shown for the value of an erased event's ref.
const ErasedRef = "(erased)"

// Refs say what an event is about, such as {"order": "1234"}.
type Refs map[string]string

// No =, which parts a name from its value.
var refName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// Check refuses refs that are past a limit.
func (r Refs) Check() error {
	if len(r) == 0 {
		return nil
	}
	if len(r) > MaxRefs {
		return Reject(Invalid, "refs", "has %d refs; the limit is %d, so keep those that people search by", len(r), MaxRefs)
	}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if len(name) > MaxRefNameBytes || !refName.MatchString(name) {
			return Reject(Invalid, "refs", "%q is not a valid name; use up to %d letters, digits, '.', '_' and '-'", Shorten(name, MaxRefNameBytes), MaxRefNameBytes)
		}
		limit := MaxRefValueBytes
		if name == SubjectRef {
			limit = MaxSubjectBytes
		}
		if err := CheckLine("refs."+name, r[name], limit); err != nil {
			return err
		}
	}
	return nil
}

// Pairs returns each as name=value, in order.
func (r Refs) Pairs() (pairs []string) {
	for name, value := range r {
		pairs = append(pairs, name+"="+value)
	}
	slices.Sort(pairs)
	return pairs
}

// AnyName stands in a search for whichever name has the value.
const AnyName = ""

// ParseRefSearch is ParseRefs, but one of them may be a value alone.
func ParseRefSearch(terms []string) (Refs, error) {
	alone := slices.IndexFunc(terms, func(term string) bool { return !strings.Contains(term, "=") })
	if alone < 0 {
		return ParseRefs(terms)
	}
	if err := CheckLine("refs", terms[alone], MaxRefValueBytes); err != nil {
		return nil, err
	}
	named, err := ParseRefs(slices.Delete(slices.Clone(terms), alone, alone+1))
	if err != nil {
		return nil, err
	}
	refs := Refs{AnyName: terms[alone]}
	maps.Copy(refs, named)
	return refs, nil
}

// ParseRefs reads what Pairs returns.
func ParseRefs(pairs []string) (Refs, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	refs := Refs{}
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, Reject(Invalid, "refs", "%q has no =; write it as name=value, such as order=1234", Shorten(pair, 80))
		}
		if _, repeated := refs[name]; repeated {
			return nil, Reject(Invalid, "refs", "names %q twice, and an event has one value for each name; give one at a time", Shorten(name, MaxRefNameBytes))
		}
		refs[name] = value
	}
	return refs, refs.Check()
}
