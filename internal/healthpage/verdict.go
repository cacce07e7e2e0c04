package healthpage

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/layout"
)

// stuckNotice is how long a notification may wait before the page says so.
const stuckNotice = 5 * time.Minute

// verdict is the first thing on the page, and the tab's title.
type verdict struct {
	Tone     layout.Tone
	Headline string
	Details  []string
}

func (o *overview) judge() verdict {
	v := o.headline()
	pending, breached := 0, 0
	var overdue []string
	for _, health := range o.Priorities {
		pending += health.Pending
		breached += int(health.Breached)
		if health.Overdue {
			overdue = append(overdue, health.Priority.String())
		}
	}
	// With every worker down, nothing opens an incident or sends an alert. These two still show it.
	if len(overdue) > 0 && v.Tone != layout.Bad {
		v = verdict{layout.Bad, "Deliveries are waiting past their deadline", []string{"If no endpoint is held, check the workers and Temporal: hookgov doctor."}}
	}
	if waited := o.Now.Sub(o.owedSince); !o.owedSince.IsZero() && waited > stuckNotice {
		if v.Tone != layout.Bad {
			v.Tone, v.Headline = layout.Bad, "Alerts are not getting out"
		}
		v.Details = append(v.Details, fmt.Sprintf("A notification has gone unsent for %s, so people may not have been told.", layout.Span(waited.Truncate(time.Second))))
	}
	if customers := o.Circuits.Customers; customers > 0 {
		v.Details = append(v.Details, layout.Count(customers, "customer's endpoint is", "customers' endpoints are")+" failing, held or disabled.")
	}
	switch waiting := layout.Count(pending, "delivery is", "deliveries are") + " waiting"; {
	case len(overdue) > 0:
		v.Details = append(v.Details, fmt.Sprintf("%s. Overdue: %s.", waiting, strings.Join(overdue, ", ")))
	case pending > 0 && o.Circuits.Customers > 0:
		v.Details = append(v.Details, waiting+", none overdue on our account.")
	case pending > 0:
		v.Details = append(v.Details, waiting+", none overdue.")
	case v.Tone == layout.Good:
		v.Details = append(v.Details, "No delivery is waiting.")
	}
	if breached > 0 {
		v.Details = append(v.Details, layout.Count(breached, "SLA was", "SLAs were")+" breached in this range.")
	}
	if failed := o.Failures.failed; failed > 0 {
		v.Details = append(v.Details, layout.Count(failed, "delivery stands", "deliveries stand")+" failed.")
	}
	return v
}

// subjectOf begins a sentence about some endpoints.
func subjectOf(endpoints engine.Afflicted) string {
	switch endpoints.Count {
	case 1:
		return endpoints.First + " is"
	case 2:
		return endpoints.First + " and " + endpoints.Last + " are"
	}
	return layout.Number(endpoints.Count) + " endpoints are"
}

func (o *overview) headline() verdict {
	ours := o.Circuits.Troubled - o.Circuits.Customers
	switch troubled, recovering, service := o.Incidents.troubled, o.Incidents.recovering, o.Query.Service; {
	case troubled.Count > 0:
		return verdict{Tone: layout.Bad, Headline: subjectOf(troubled) + " in trouble"}
	case recovering.Count > 0:
		return verdict{Tone: layout.Warning, Headline: subjectOf(recovering) + " recovering"}
	case o.Circuits.Total == 0 && service != "":
		return verdict{layout.Neutral, "There is no endpoint named " + service, []string{"If it has been removed, what it did before is still shown here."}}
	case o.Circuits.Total == 0 && o.Query.Team != "":
		return verdict{layout.Neutral, "The team " + o.Query.Team + " has no endpoints", []string{"Name it as an endpoint's team."}}
	case o.Circuits.Total == 0:
		return verdict{layout.Neutral, "No endpoints yet", []string{"Add one to the policy file, and run: hookgov config apply."}}
	case ours == 1:
		worst := o.Circuits.Shown[0]
		return verdict{layout.Warning, worst.Endpoint + " " + worst.Condition.predicate(), []string{"It has no open incident."}}
	case ours > 1:
		return verdict{layout.Warning, layout.Number(ours) + " endpoints are held or failing", []string{"None has an open incident."}}
	case service != "":
		return verdict{Tone: layout.Good, Headline: service + " is healthy"}
	case o.Circuits.Customers > 0:
		return verdict{Tone: layout.Good, Headline: "Nothing is wrong on our side"}
	case o.Query.Team != "":
		return verdict{Tone: layout.Good, Headline: "All endpoints of " + o.Query.Team + " are healthy"}
	default:
		return verdict{Tone: layout.Good, Headline: "All endpoints are healthy"}
	}
}
