package telemetry

import (
	"bufio"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The series that have an endpoint's name are kept and written here. In a registry, each would
// take about a kilobyte in every scrape, and there are several for each of 100,000 endpoints.

type counter struct{ name, help string }

var (
	deliveriesTotal     = &counter{"webhook_deliveries_total", "Rounds of deliveries that have ended."}
	attemptsTotal       = &counter{"webhook_attempts_total", "Requests made, probes among them."}
	metTotal            = &counter{"webhook_sla_met_total", "Deliveries made within their deadline."}
	breachesTotal       = &counter{"webhook_sla_breaches_total", "Deliveries that passed their deadline or failed, each counted once."}
	filterFailuresTotal = &counter{"webhook_filter_failures_total", "Events that an endpoint's filter could not judge, and whose deliveries failed."}

	counters = []*counter{attemptsTotal, deliveriesTotal, filterFailuresTotal, breachesTotal, metTotal}
)

// series is one of an endpoint's. A label that is zero is left out.
type series struct {
	*counter
	priority webhook.Priority
	result   string
}

type count struct {
	series
	value uint64
}

// owner gives each of an endpoint's series its further labels.
type owner struct {
	team     string
	customer bool
}

type endpointCounts struct {
	name string
	owner
	counts []count
	// seen is the latest roster that had the endpoint, or was under way when it was first counted.
	seen int
}

// endpointCounters has what this process has counted of the endpoints that still exist.
type endpointCounters struct {
	mutex  sync.Mutex
	byName map[string]*endpointCounts
	// rosters counts the readings of the endpoints that have begun.
	rosters int
}

func (c *endpointCounters) add(endpoint string, to series, by uint64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	of := c.byName[endpoint]
	if of == nil {
		of = &endpointCounts{name: strings.Clone(endpoint), seen: c.rosters}
		c.byName[of.name] = of
	}
	if at := slices.IndexFunc(of.counts, func(have count) bool { return have.series == to }); at >= 0 {
		of.counts[at].value += by
	} else {
		of.counts = append(of.counts, count{to, by})
	}
}

// follow reads the endpoints, gives their series their owners, and drops the series of those that are gone.
func (c *endpointCounters) follow(read func() ([]rostered, error)) ([]rostered, error) {
	c.mutex.Lock()
	c.rosters++
	c.mutex.Unlock()
	roster, err := read()
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, endpoint := range roster {
		if of := c.byName[endpoint.name]; of != nil {
			of.owner, of.seen = endpoint.owner, c.rosters
		}
	}
	maps.DeleteFunc(c.byName, func(_ string, of *endpointCounts) bool { return of.seen < c.rosters })
	return roster, nil
}

func (c *endpointCounters) write(out *bufio.Writer) {
	c.mutex.Lock()
	endpoints := slices.Collect(maps.Values(c.byName))
	c.mutex.Unlock()
	slices.SortFunc(endpoints, func(a, b *endpointCounts) int { return strings.Compare(a.name, b.name) })
	var lines []byte
	for _, family := range counters {
		heading := "# HELP " + family.name + " " + family.help + "\n# TYPE " + family.name + " counter\n"
		for _, of := range endpoints {
			c.mutex.Lock()
			lines = of.appendSeries(lines[:0], family)
			c.mutex.Unlock()
			if len(lines) > 0 {
				_, _ = out.WriteString(heading) // the caller's Flush has any error
				_, _ = out.Write(lines)
				heading = ""
			}
		}
	}
}

// appendSeries escapes nothing, since no name of an endpoint or a team has a quote, a backslash or a newline.
func (of *endpointCounts) appendSeries(lines []byte, family *counter) []byte {
	for _, c := range of.counts {
		if c.counter != family {
			continue
		}
		lines = append(append(lines, family.name...), '{')
		if c.priority != 0 {
			lines = appendLabel(lines, "priority", c.priority.String())
		}
		if c.result != "" {
			lines = appendLabel(lines, "result", c.result)
		}
		lines = of.endLine(appendLabel(lines, "service", of.name), c.value)
	}
	return lines
}

func appendLabel(line []byte, name, value string) []byte {
	if line[len(line)-1] != '{' {
		line = append(line, ',')
	}
	line = append(append(line, name...), `="`...)
	return append(append(line, value...), '"')
}

func (o owner) endLine(line []byte, value uint64) []byte {
	if o.team != "" {
		line = appendLabel(line, "team", o.team)
	}
	if o.customer {
		line = appendLabel(line, "customer", "true")
	}
	line = strconv.AppendUint(append(line, "} "...), value, 10)
	return append(line, '\n')
}

// rostered is what a scrape needs of an endpoint.
type rostered struct {
	name string
	owner
	circuit  breaker.State
	standing string
}

const rosterPage = 2000

func readRoster(ctx context.Context, st *engine.Engine) (roster []rostered, err error) {
	for after := ""; ; after = roster[len(roster)-1].name {
		page, err := st.Circuits(ctx, "", after, rosterPage)
		if err != nil {
			return nil, err
		}
		now := time.Now()
		for _, c := range page {
			roster = append(roster, rostered{c.Endpoint, owner{c.Team, c.Customer}, c.Circuit.State(now), standing(c)})
		}
		if len(page) < rosterPage {
			return roster, nil
		}
	}
}

func writeCircuits(out *bufio.Writer, roster []rostered) {
	const name = "webhook_circuit_state"
	if len(roster) == 0 {
		return
	}
	_, _ = out.WriteString("# HELP " + name + " 1 for the state that the endpoint's circuit is in. Forced counts as open.\n# TYPE " + name + " gauge\n")
	var line []byte
	for _, endpoint := range roster {
		for _, state := range []breaker.State{breaker.Closed, breaker.HalfOpen, breaker.Open} {
			line = appendLabel(append(line[:0], name+"{"...), "service", endpoint.name)
			line = endpoint.endLine(appendLabel(line, "state", string(state)), uint64(oneIf(endpoint.circuit == state)))
			_, _ = out.Write(line) // the caller's Flush has any error
		}
	}
}
