package healthpage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/store"
)

const (
	shownCircuits = 10
	shownChoices  = 100
	// storePage is how many rows are asked for at once.
	storePage = 2000
)

// condition orders endpoints, the worst first.
type condition int

const (
	tripped condition = iota
	probing
	forced
	paused
	inIncident
	failing
	healthy
)

var conditions = [...]struct {
	label, predicate string
	tone             tone
}{
	tripped:    {"open", "has an open circuit", bad},
	probing:    {"half-open", "has a half-open circuit", warning},
	forced:     {"forced open", "has its circuit forced open", warning},
	paused:     {"paused", "is paused", warning},
	inIncident: {"closed", "has an open incident", warning},
	failing:    {"closed", "failed its last request", warning},
	healthy:    {"closed", "is healthy", good},
}

func (c condition) String() string    { return conditions[c].label }
func (c condition) Tone() tone        { return conditions[c].tone }
func (c condition) predicate() string { return conditions[c].predicate }

func conditionOf(c store.EndpointCircuit, now time.Time) condition {
	switch state := c.Circuit.State(now); {
	case c.Circuit.Forced:
		return forced
	case c.PauseReason != "":
		return paused
	case state == breaker.Open:
		return tripped
	case state == breaker.HalfOpen:
		return probing
	case c.Incident != 0:
		return inIncident
	case c.Circuit.Failures > 0:
		return failing
	default:
		return healthy
	}
}

type circuit struct {
	store.EndpointCircuit
	Condition condition
	// Notes say why it is in that condition, and what comes next.
	Notes []string
}

// circuits is the worst few endpoints, and the count of all.
type circuits struct {
	Shown           []circuit
	Total, Troubled int
}

// Hidden counts those for which there was no room.
func (c circuits) Hidden() int { return c.Total - len(c.Shown) }

// circuits selects the endpoint named, if one is, among those whose names contain a text.
func (p *page) circuits(ctx context.Context, now time.Time, limit int, named, containing string) (found circuits, err error) {
	containing = strings.ToLower(containing)
	for after, more := "", true; more; {
		rows, err := p.store.Circuits(ctx, "", after, storePage)
		if err != nil {
			return found, err
		}
		for _, row := range rows {
			after = row.Endpoint
			if (named == "" || row.Endpoint == named) && strings.Contains(strings.ToLower(row.Endpoint), containing) {
				found.add(circuit{EndpointCircuit: row, Condition: conditionOf(row, now)}, limit)
			}
		}
		more = len(rows) == storePage && (named == "" || after < named)
	}
	for i := range found.Shown {
		found.Shown[i].explain(now)
	}
	return found, nil
}

// add keeps Shown in order, and within the limit.
func (c *circuits) add(next circuit, limit int) {
	if c.Total++; next.Condition != healthy {
		c.Troubled++
	}
	at, _ := slices.BinarySearchFunc(c.Shown, next, func(a, b circuit) int {
		return cmp.Or(cmp.Compare(a.Condition, b.Condition), strings.Compare(a.Endpoint, b.Endpoint))
	})
	if at < limit {
		c.Shown = slices.Insert(c.Shown[:min(len(c.Shown), limit-1)], at, next)
	}
}

func (c *circuit) explain(now time.Time) {
	if c.PauseReason != "" {
		c.Notes = append(c.Notes, c.PauseReason)
	}
	if failures := c.Circuit.Failures; failures > 0 {
		c.Notes = append(c.Notes, count(failures, "failure", "failures in a row"))
	}
	if c.Condition == tripped {
		c.Notes = append(c.Notes, "probes in "+span(c.Circuit.ProbeAt.Sub(now).Truncate(time.Second)))
	}
	if c.LastSuccessAt.IsZero() {
		c.Notes = append(c.Notes, "no success yet")
	} else {
		c.Notes = append(c.Notes, "last success "+span(max(0, now.Sub(c.LastSuccessAt)).Truncate(time.Second))+" ago")
	}
}

// picker is the view that finds an endpoint.
type picker struct {
	frame
	Circuits circuits
}

func (picker) template() string { return "picker.html" }

func (p *page) picker(ctx context.Context, around frame) (picker, error) {
	around.Title = "Choose an endpoint"
	found, err := p.circuits(ctx, around.Now, shownChoices, "", around.Query.Find)
	return picker{around, found}, err
}
