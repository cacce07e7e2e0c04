package telemetry

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// maxTypeLabels bounds the series, however often the policy's types are replaced.
	maxTypeLabels = 1000
	otherTypes    = "(other)"
)

// typeCounters count each declared event type by itself, and all the rest together.
type typeCounters struct {
	accepted, deliveries *prometheus.CounterVec

	mu       sync.Mutex
	declares func(event string) bool
	labelled map[string]bool
}

func (c *typeCounters) follow(declares func(event string) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.declares = declares
}

func (c *typeCounters) label(event string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.declares == nil || !c.declares(event) || !c.labelled[event] && len(c.labelled) == maxTypeLabels {
		return otherTypes
	}
	c.labelled[event] = true
	return event
}
