package healthpage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/layout"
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
	disabled
	inMaintenance
	healthy
)

var conditions = [...]struct {
	label, predicate string
	tone             layout.Tone
}{
	tripped:       {"open", "has an open circuit", layout.Bad},
	probing:       {"half-open", "has a half-open circuit", layout.Warning},
	forced:        {"forced open", "has its circuit forced open", layout.Warning},
	paused:        {"paused", "is paused", layout.Warning},
	inIncident:    {"closed", "has an open incident", layout.Warning},
	failing:       {"closed", "failed its last request", layout.Warning},
	disabled:      {"disabled", "is disabled", layout.Warning},
	inMaintenance: {"maintenance", "is in maintenance", layout.Neutral},
	healthy:       {"closed", "is healthy", layout.Good},
}

func (c condition) String() string    { return conditions[c].label }
func (c condition) Tone() layout.Tone { return conditions[c].tone }
func (c condition) predicate() string { return conditions[c].predicate }

func conditionOf(c engine.EndpointCircuit, now time.Time) condition {
	switch state := c.Circuit.State(now); {
	case c.Disabled():
		return disabled
	case c.Window.Covers(now):
		return inMaintenance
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
	engine.EndpointCircuit
	Condition condition
	// Notes say why it is in that condition, and what comes next.
	Notes []string
}

func (c circuit) rank() condition {
	if c.Customer || c.Condition == healthy {
		return c.Condition + healthy
	}
	return c.Condition
}

// circuits is the worst few endpoints, and the count of all.
type circuits struct {
	Shown []circuit
	// Customers counts those of the troubled that are their owners' to mend, and come after our own.
	Total, Troubled, Customers int
}

// Hidden counts those for which there was no room.
func (c circuits) Hidden() int { return c.Total - len(c.Shown) }

// circuits selects those in scope whose names contain a text.
func (p *Page) circuits(ctx context.Context, now time.Time, limit int, scope engine.Scope, containing string) (found circuits, err error) {
	named, containing := scope.Endpoint, strings.ToLower(containing)
	for after, more := "", true; more; {
		rows, err := p.engine.Circuits(ctx, "", after, storePage)
		if err != nil {
			return found, err
		}
		for _, row := range rows {
			after = row.Endpoint
			if (named == "" || row.Endpoint == named) && (scope.Team == "" || row.Team == scope.Team) && strings.Contains(strings.ToLower(row.Endpoint), containing) {
				row.Customer = row.Customer && named == ""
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
		if c.Troubled++; next.Customer {
			c.Customers++
		}
	}
	at, _ := slices.BinarySearchFunc(c.Shown, next, func(a, b circuit) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), strings.Compare(a.Endpoint, b.Endpoint))
	})
	if at < limit {
		c.Shown = slices.Insert(c.Shown[:min(len(c.Shown), limit-1)], at, next)
	}
}

func (c *circuit) explain(now time.Time) {
	if c.Team != "" {
		c.Notes = append(c.Notes, "team "+c.Team)
	}
	if c.Customer {
		c.Notes = append(c.Notes, "a customer's")
	}
	if c.Condition == inMaintenance {
		c.Notes = append(c.Notes, "resumes in "+layout.Span(c.Window.Until.Sub(now).Truncate(time.Second)))
	}
	if c.PauseReason != "" {
		c.Notes = append(c.Notes, c.PauseReason)
	}
	if failures := c.Circuit.Failures; failures > 0 {
		c.Notes = append(c.Notes, layout.Count(failures, "failure", "failures in a row"))
	}
	if c.Condition == tripped {
		c.Notes = append(c.Notes, "probes in "+layout.Span(c.Circuit.ProbeAt.Sub(now).Truncate(time.Second)))
	}
	if c.LastSuccessAt.IsZero() {
		c.Notes = append(c.Notes, "no success yet")
	} else {
		c.Notes = append(c.Notes, "last success "+layout.Span(max(0, now.Sub(c.LastSuccessAt)).Truncate(time.Second))+" ago")
	}
}

// picker is the view that finds an endpoint.
type picker struct {
	frame
	Circuits circuits
}

func (picker) template() string { return "picker.html" }

func (p *Page) picker(ctx context.Context, around frame) (picker, error) {
	around.Title = "Choose an endpoint"
	found, err := p.circuits(ctx, around.Now, shownChoices, engine.Scope{Team: around.Query.Team}, around.Query.Find)
	return picker{around, found}, err
}
