// Package webhook is the vocabulary that every other package shares. It imports
// only the standard library.
package webhook

import (
	"fmt"
	"strings"
)

// Priority orders deliveries, the most urgent first. The numbers are stored,
// and double as Temporal's priority keys.
type Priority int

// The priorities.
const (
	Critical Priority = iota + 1
	High
	Normal
	Low
)

// Priorities lists them from the most urgent to the least.
var Priorities = [...]Priority{Critical, High, Normal, Low}

var priorityNames = [...]string{Critical: "critical", High: "high", Normal: "normal", Low: "low"}

// ParsePriority reads a priority's name in any letter case.
func ParsePriority(name string) (Priority, error) {
	for _, priority := range Priorities {
		if strings.EqualFold(name, priority.String()) {
			return priority, nil
		}
	}
	return 0, fmt.Errorf("%q is not a priority; use critical, high, normal or low", name)
}

// Valid reports whether p is one of the four.
func (p Priority) Valid() bool { return p >= Critical && p <= Low }

func (p Priority) String() string {
	if !p.Valid() {
		return fmt.Sprintf("priority(%d)", int(p))
	}
	return priorityNames[p]
}

// MarshalText writes the name, so that stored policies and workflow inputs read well.
func (p Priority) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText is ParsePriority.
func (p *Priority) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePriority(string(text))
	return err
}

// Tier is how far an incident has escalated.
type Tier int

// The tiers.
const (
	TierAutomated Tier = iota + 1
	TierOnCall
	TierEngineering
)
