package escalation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// namedInAlert is how many of a storm's endpoints its alert has room for. Its
// thread names them all.
const namedInAlert = 15

func headline(i *incident.Incident) string {
	switch {
	case i.IsDrill():
		return fmt.Sprintf("[DRILL] Incident %d: a test of webhook escalation", i.ID)
	case i.IsSilence():
		return fmt.Sprintf("Incident %d: %s has gone silent", i.ID, i.Event)
	case i.OfType():
		return fmt.Sprintf("Incident %d: %s is failing at %s", i.ID, i.Event, webhook.Count(i.Members, "customer's endpoint", "customers' endpoints"))
	case i.IsStorm() && i.Members == 0: // they have all left it
		return fmt.Sprintf("Incident %d: a storm of webhook failures", i.ID)
	case i.OfCustomers: // no alerts of single endpoints came before it
		return fmt.Sprintf("Incident %d: a storm of webhook failures, at %s", i.ID, webhook.Count(i.Members, "endpoint", "endpoints"))
	case i.IsStorm():
		return fmt.Sprintf("Incident %d: a storm of webhook failures, %s more", i.ID, webhook.Count(i.Members, "endpoint", "endpoints"))
	default:
		return fmt.Sprintf("Incident %d: webhooks to %s are in trouble", i.ID, i.Endpoint)
	}
}

// standing says where an incident is, and what happens next.
func standing(i *incident.Incident) (state, next string) {
	state = fmt.Sprintf("Open, at Tier %d", i.Tier)
	if i.HandedOver {
		state += ", with the infrastructure team"
	}
	switch resolves, climbs := i.ResolvesAt(), i.NextStepAt(); {
	case !i.Open():
		return fmt.Sprintf("Resolved %s, from Tier %d", incident.Stamp(i.ResolvedAt), i.Tier), "Nothing"
	case !resolves.IsZero():
		return state, "Resolves by itself at " + incident.Stamp(resolves)
	case !climbs.Equal(i.NextTierAt()):
		return state, "A page for a later member, at " + incident.Stamp(climbs)
	case !climbs.IsZero():
		return state, fmt.Sprintf("Tier %d at %s", i.Tier+1, incident.Stamp(climbs))
	default:
		return state, "No further tier; it resolves on recovery"
	}
}

func impact(counts incident.Counts) string {
	return fmt.Sprintf("%d hit (%d critical), %d failed", counts.Hit, counts.Critical, counts.Failed)
}

// impactSentence follows another. A silence has no deliveries.
func impactSentence(i *incident.Incident) string {
	if i.IsSilence() {
		return ""
	}
	return " Deliveries: " + impact(i.Counts) + "."
}

// keyFacts are what someone just woken needs first.
func keyFacts(i *incident.Incident) []notify.Field {
	state, next := standing(i)
	key := []notify.Field{{Label: "Cause", Value: webhook.Sentence(i.Cause)}}
	if !i.IsSilence() {
		key = append(key, notify.Field{Label: "Deliveries", Value: impact(i.Counts)})
	}
	if i.Highest != 0 {
		key = append(key, notify.Field{Label: "Priority", Value: i.Highest.String()})
	}
	return append(key,
		notify.Field{Label: "State", Value: state},
		notify.Field{Label: "Next", Value: next},
		notify.Field{Label: "Since", Value: incident.Stamp(i.OpenedAt)},
		notify.Field{Label: "Owner", Value: cmp.Or(i.OwnedBy(), "Nobody yet")})
}

// installation says which hookgov speaks, where several share a channel.
func installation(to links.Links) []notify.Field {
	if to.Name == "" {
		return nil
	}
	return []notify.Field{{Label: "Installation", Value: to.Name}}
}

func lately(facts incident.Facts) []notify.Field {
	if facts.Lately == 0 {
		return nil
	}
	often := webhook.Count(facts.Lately-1, "other incident", "other incidents")
	return []notify.Field{{Label: "Lately", Value: often + " in the " + webhook.FormatDuration(incident.Lately) + " before"}}
}

func fields(facts incident.Facts, to links.Links) []notify.Field {
	subject := facts.Subject
	var about []notify.Field
	switch {
	case facts.IsStorm():
		about = []notify.Field{{Label: "Endpoints", Value: recovery(facts.Incident)}}
	case facts.HasEndpoint():
		endpoint := subject.Name + "\n" + subject.URL
		if subject.Tenant != "" {
			endpoint += "\ntenant " + subject.Tenant
		}
		about = []notify.Field{
			{Label: "Endpoint", Value: endpoint},
			{Label: "Circuit", Value: fmt.Sprintf("%s, %d queued", subject.Circuit, subject.Queued)},
		}
	}
	if event := cmp.Or(facts.Event, facts.Type.Event); event != "" {
		about = append(about, notify.Field{Label: "Event type", Value: event})
	}
	if teams := teamsOf(facts.Incident); teams != "" {
		about = append(about, notify.Field{Label: "Team", Value: teams})
	}
	if answer := ownAnswer(facts); answer != "" {
		if facts.IsStorm() {
			answer = subject.Name + ": " + answer
		}
		about = append(about, notify.Field{Label: "Last failure", Value: answer})
	}
	return slices.Concat(about, keyFacts(facts.Incident), lately(facts), installation(to))
}

// recovery counts a storm's members.
func recovery(storm *incident.Incident) string {
	text := fmt.Sprintf("%d, of which %d have recovered", storm.Members, storm.Recovered)
	if storm.Unrecovered() > 0 {
		text += fmt.Sprintf(", and %d closed without recovering", storm.Unrecovered())
	}
	return text
}

// teamsOf is its team or, for a storm, each that has members in it, with how many.
func teamsOf(i *incident.Incident) string {
	var teams []string
	for _, team := range i.Teams {
		if team.Rules.Team != "" {
			teams = append(teams, fmt.Sprintf("%s (%d)", team.Rules.Team, team.Members))
		}
	}
	slices.Sort(teams)
	return cmp.Or(i.OwnTeam(), webhook.Shorten(strings.Join(teams, ", "), 500))
}

func linksOf(i *incident.Incident, to links.Links) []notify.Link {
	list := []notify.Link{{Label: "Incident", URL: to.Incident(i.ID)}, {Label: "Dashboard", URL: to.Dashboard(i)}}
	if workflow := to.Escalation(i); workflow != "" {
		list = append(list, notify.Link{Label: "Temporal", URL: workflow})
	}
	if runbook := i.Runbook(); runbook != "" {
		list = append(list, notify.Link{Label: "Runbook", URL: runbook})
	}
	return list
}

func alertMessage(facts incident.Facts, to links.Links) notify.Message {
	message := notify.Message{
		Title: headline(facts.Incident), Fields: fields(facts, to), Links: linksOf(facts.Incident, to),
		Buttons: facts.Offered(),
	}
	if !facts.Open() {
		message.Title = "Resolved. " + message.Title
		return message
	}
	var troubled []string
	for _, member := range facts.Grouped {
		if member.Open() && len(troubled) < namedInAlert {
			troubled = append(troubled, member.Endpoint)
		}
	}
	if more := facts.OpenMembers() - len(troubled); more > 0 {
		troubled = append(troubled, fmt.Sprintf("and %d more, named in the thread", more))
	}
	if len(troubled) > 0 {
		message.Paragraphs = append(message.Paragraphs, "In trouble: "+strings.Join(troubled, ", "))
	}
	if facts.OfType() && facts.Type.Compared { // its team can act on that at once
		message.Paragraphs = append(message.Paragraphs, shapeEvidence(facts.Type)...)
	}
	likeliest := Diagnose(facts)[0]
	message.Paragraphs = append(message.Paragraphs, fmt.Sprintf("Likeliest: %s.\nNext step: %s\nFrom a terminal: hookgov incident show %d",
		likeliest.Headline, likeliest.NextStep, facts.ID))
	return message
}

func (f Finding) paragraph() string {
	return fmt.Sprintf("%s.\n• %s\nNext step: %s", f.Headline, strings.Join(f.Evidence, "\n• "), f.NextStep)
}

func diagnosisParagraphs(facts incident.Facts) (paragraphs []string) {
	for _, finding := range Diagnose(facts) {
		paragraphs = append(paragraphs, finding.paragraph())
	}
	return paragraphs
}

func diagnosisMessage(facts incident.Facts, to links.Links) notify.Message {
	return notify.Message{
		Title: tiers.OnCall.Title() + ". " + headline(facts.Incident), Paragraphs: diagnosisParagraphs(facts), Links: linksOf(facts.Incident, to),
	}
}

// briefing is the whole story, for people who have not followed the alert.
func briefing(title string, facts incident.Facts, to links.Links) notify.Message {
	return notify.Message{
		Title: title + ". " + headline(facts.Incident), Fields: fields(facts, to), Paragraphs: diagnosisParagraphs(facts),
		Links: linksOf(facts.Incident, to), Buttons: facts.Offered(),
	}
}

// page words one. why is empty unless it is not the audience's first, or not theirs by rights.
func page(facts incident.Facts, why string, to links.Links) notify.Message {
	likeliest := Diagnose(facts)[0]
	return notify.Message{
		Endpoint: facts.Endpoint, Critical: facts.Urgent(), Links: linksOf(facts.Incident, to),
		Title: strings.TrimSpace(fmt.Sprintf("%s. %s.%s %s", headline(facts.Incident), likeliest.Headline, impactSentence(facts.Incident), why)),
		Fields: append(fields(facts, to),
			notify.Field{Label: "Diagnosis", Value: strings.Join(diagnosisParagraphs(facts), "\n\n")},
			notify.Field{Label: "Next step", Value: likeliest.NextStep},
			notify.Field{Label: "From a terminal", Value: fmt.Sprintf("hookgov incident show %d", facts.ID)}),
	}
}
