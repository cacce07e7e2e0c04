package web

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// stuckNotice is how long a notification may wait before the page says so.
const stuckNotice = 5 * time.Minute

// verdict is the first thing on the page, and the tab's title.
type verdict struct {
	Tone     tone
	Headline string
	Details  []string
}

func (o *overview) judge(unsentSince *timestamppb.Timestamp) verdict {
	v := o.headline()
	pending, breached := 0, 0
	var overdue []string
	for _, health := range o.Priorities {
		pending += int(health.GetPending())
		breached += int(health.Breached)
		if health.GetOverdue() {
			overdue = append(overdue, priorityName(health.GetPriority()))
		}
	}
	// With every worker down, nothing opens an incident or sends an alert. These two still show it.
	if len(overdue) > 0 && v.Tone != bad {
		v = verdict{Tone: bad, Headline: "Deliveries are waiting past their deadline"}
		v.Details = append(v.Details, "If no endpoint is held, check the workers and Temporal: hookgov doctor.")
	}
	if unsentSince != nil && o.Now.Sub(unsentSince.AsTime()) > stuckNotice {
		if v.Tone != bad {
			v.Tone, v.Headline = bad, "Alerts are not getting out"
		}
		waited := between(unsentSince.AsTime(), o.Now)
		v.Details = append(v.Details, "A notification has gone unsent for "+waited+", so people may not have been told.")
	}
	if customers := o.Circuits.GetTroubledCustomers(); customers > 0 {
		v.Details = append(v.Details, formatCount(customers, "customer's endpoint is", "customers' endpoints are")+" failing, held or disabled.")
	}
	waiting := formatCount(pending, "delivery is", "deliveries are") + " waiting"
	switch {
	case len(overdue) > 0:
		v.Details = append(v.Details, fmt.Sprintf("%s. Overdue: %s.", waiting, strings.Join(overdue, ", ")))
	case pending > 0 && o.Circuits.GetTroubledCustomers() > 0:
		v.Details = append(v.Details, waiting+", none overdue on our account.")
	case pending > 0:
		v.Details = append(v.Details, waiting+", none overdue.")
	case v.Tone == good:
		v.Details = append(v.Details, "No delivery is waiting.")
	}
	if breached > 0 {
		v.Details = append(v.Details, formatCount(breached, "SLA was", "SLAs were")+" breached in this range.")
	}
	if failed := o.Failures.failed; failed > 0 {
		v.Details = append(v.Details, formatCount(failed, "delivery stands", "deliveries stand")+" failed.")
	}
	return v
}

// subjectOf begins a sentence about some endpoints.
func subjectOf(endpoints *v1.EndpointCount) string {
	switch endpoints.GetCount() {
	case 1:
		return endpoints.GetFirst() + " is"
	case 2:
		return endpoints.GetFirst() + " and " + endpoints.GetLast() + " are"
	}
	return formatNumber(endpoints.GetCount()) + " endpoints are"
}

// incidentOfType is the most pressing that speaks for an event type, or nil.
func (o *overview) incidentOfType() *v1.IncidentSummary {
	for _, open := range o.Incidents.GetOpen() {
		if i := open.GetIncident(); i.GetEvent() != "" && i.GetStormId() == 0 {
			return open
		}
	}
	return nil
}

func (o *overview) headline() verdict {
	ours := o.Circuits.GetTroubled() - o.Circuits.GetTroubledCustomers()
	troubled, recovering := o.Incidents.GetTroubled(), o.Incidents.GetRecovering()
	service := o.Query.Service
	ofType := o.incidentOfType()
	switch {
	case ofType.GetUrgent():
		return verdict{Tone: bad, Headline: incidentName(ofType.GetIncident())}
	case troubled.GetCount() > 0:
		return verdict{Tone: bad, Headline: subjectOf(troubled) + " in trouble"}
	case recovering.GetCount() > 0:
		return verdict{Tone: warning, Headline: subjectOf(recovering) + " recovering"}
	case o.Circuits.GetTotal() == 0 && service != "":
		details := []string{"If it has been removed, what it did before is still shown here."}
		return verdict{neutral, "There is no endpoint named " + service, details}
	case o.Circuits.GetTotal() == 0 && o.Query.Team != "":
		return verdict{neutral, "The team " + o.Query.Team + " has no endpoints", []string{"Name it as an endpoint's team."}}
	case o.Circuits.GetTotal() == 0:
		return verdict{neutral, "No endpoints yet", []string{"Add one to the policy file, and run: hookgov config apply."}}
	case ours == 1:
		worst := o.Circuits.Shown[0]
		return verdict{warning, worst.GetName() + " " + worst.Words.predicate, []string{"It has no open incident."}}
	case ours > 1:
		return verdict{warning, formatNumber(ours) + " endpoints are held or failing", []string{"None has an open incident."}}
	case o.Circuits.GetWarningsTotal() > 0:
		return verdict{Tone: warning, Headline: formatCount(o.Circuits.GetWarningsTotal(), "warning stands", "warnings stand")}
	case service != "":
		return verdict{Tone: good, Headline: service + " is healthy"}
	case o.Circuits.GetTroubledCustomers() > 0:
		return verdict{Tone: good, Headline: "Nothing is wrong on our side"}
	case o.Query.Team != "":
		return verdict{Tone: good, Headline: "All endpoints of " + o.Query.Team + " are healthy"}
	default:
		return verdict{Tone: good, Headline: "All endpoints are healthy"}
	}
}
