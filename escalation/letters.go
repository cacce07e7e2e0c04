package escalation

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// SendLetter makes one try at a mail, a digest or an alert, and names the integration that it went through.
func (a *Announcer) SendLetter(ctx context.Context, letter incident.Letter) (integration string, err error) {
	n := notify.Notification{Kind: notify.PostNews, To: notify.Destination{Medium: notify.Chat, Channel: letter.To}}
	switch {
	case letter.Digest != nil:
		n.Message = digest(*letter.Digest, a.Links)
	case letter.Alert != nil:
		n.Title, n.Paragraphs = letter.Alert.Title, letter.Alert.Paragraphs
		n.Fields = installation(a.Links)
	default:
		n = notify.Notification{Kind: notify.SendMail, To: notify.Destination{Medium: notify.Mail, Address: letter.To}, Message: mail(letter, a.Links)}
	}
	n.Key, n.FirstTriedAt = a.Installation+"-"+letter.ID, letter.FirstTriedAt
	via := a.Via(n.To)
	_, err = a.send(ctx, via, n)
	return via.Name, err
}

// mail is for a receiver's owner, who may never have heard of hookgov.
func mail(letter incident.Letter, to links.Links) notify.Message {
	r := letter.Receiver
	if letter.Change != nil {
		return changeMail(*letter.Change, r)
	}
	if letter.News == webhook.Warning {
		return warningMail(letter)
	}
	withCommand := func(sentence, command string) string {
		if r.ReturnURL != "" {
			return " " + sentence + " You can do that in your webhook settings:\n\n    " + r.ReturnURL
		}
		if to.Portal != "" && r.Tenant != "" { // with no link, since only the company's app can make one
			return " " + sentence + " You can do that in your webhook settings, or ask for it in a reply to this message."
		}
		if r.Unbranded {
			return " " + sentence + " Ask for that in a reply to this message."
		}
		return " " + sentence + " Ask for that in a reply to this message or, if you have a token, run:\n\n    " + command
	}
	subject := fmt.Sprintf("your endpoint %s, on %s,", r.Endpoint, r.Host)
	if r.Host == "" {
		subject = "your endpoint " + r.Endpoint
	}
	const mend = "Make the receiver answer with a 2xx status, or correct the endpoint's URL."
	redeliver := "hookgov delivery redeliver --endpoint " + r.Endpoint
	var title, story, next string
	switch letter.News {
	case webhook.Undelivered:
		title = "Some webhooks to " + r.Endpoint + " were not delivered"
		story = fmt.Sprintf("Some webhooks to %s have failed. The reason for one:\n> %s", subject, inert(webhook.PlainReason(letter.Why)))
		next = "Mend the cause." + withCommand("Then have them sent again.", redeliver)
		r.LastResult = "" // which may have nothing to do with these
	case webhook.ExpiringSoon:
		title = "Webhooks to " + r.Endpoint + " will soon stop waiting"
		story = fmt.Sprintf("Webhooks to %s are waiting, because %s. From %s the oldest will be marked as failed, and no longer go out by themselves.",
			subject, letter.Why, incident.Stamp(letter.FailsAt))
		next = "End what holds them before then." + withCommand("If you have paused the endpoint, resume it.", "hookgov endpoint resume "+r.Endpoint)
		r.LastResult = ""
	case webhook.Failing:
		title = "Webhooks to " + r.Endpoint + " are failing"
		story = fmt.Sprintf("Webhooks to %s have been failing since %s.", subject, incident.Stamp(r.FailingSince))
		next = mend + " The events that are waiting then go out by themselves."
		if len(r.Events) > 0 {
			story += typesThatFail(r)
		}
		if r.OthersArrive {
			title = "Webhooks of " + strings.Join(r.Events, ", ") + " to " + r.Endpoint + " are failing"
		}
		if !r.DisablesAt.IsZero() && !r.OthersArrive {
			next += " If none succeeds by " + incident.Stamp(r.DisablesAt) + ", the endpoint will be disabled."
		}
	case webhook.DisablingSoon:
		title = "Webhooks to " + r.Endpoint + " will be disabled soon"
		story = fmt.Sprintf("Webhooks to %s have been failing since %s. It will be disabled at %s.", subject, incident.Stamp(r.FailingSince), incident.Stamp(r.DisablesAt))
		next = mend + " One success before then keeps it enabled."
	case webhook.Disabled:
		title = "Webhooks to " + r.Endpoint + " are disabled"
		story = fmt.Sprintf("Webhooks to %s were disabled at %s. Nothing more is sent to it. "+
			"Each event that it misses is kept for %s, and can be sent until then.",
			subject, incident.Stamp(r.DisabledAt), webhook.FormatDuration(r.KeptFor))
		next = mend + withCommand("Then enable it, and have what it missed sent.", "hookgov endpoint enable "+r.Endpoint+" --redeliver")
	default:
		title = "Webhooks to " + r.Endpoint + " have recovered"
		story = fmt.Sprintf("Webhooks to %s are arriving again.", subject)
		switch {
		case r.Failed == 0:
			next = "Nothing. Any events that are waiting go out by themselves."
		case r.AutoRedeliver:
			next = "What it missed in this outage is being sent." + withCommand("If any event is still missing after that, have it sent again.", redeliver)
		default:
			next = "Some events have failed." + withCommand("Have them sent again.", redeliver)
		}
	}
	paragraphs := []string{story, fmt.Sprintf("Events waiting: %d\nEvents that failed, and can be sent again: %d", r.Waiting, r.Failed)}
	if r.LastResult != "" {
		last := webhook.Result{Kind: r.LastResult, StatusCode: r.LastStatusCode, Detail: r.Said}.Explain()
		answer := fmt.Sprintf("Its last failure: %s. %s %s", last.Label, last.What, last.Mend)
		if r.Said != "" && r.Said != webhook.NotTLS {
			answer += "\n> " + inert(r.Said)
		}
		paragraphs = append(paragraphs, answer)
	}
	paragraphs = append(paragraphs, "What to do: "+next)
	if !strings.Contains(next, r.ReturnURL) {
		paragraphs = append(paragraphs, "Your webhook settings: "+r.ReturnURL)
	}
	return notify.Message{Title: title, Paragraphs: paragraphs}
}

// typesThatFail follows another sentence.
func typesThatFail(r incident.Receiver) string {
	types := " The events that fail are of type " + strings.Join(r.Events, ", ") + "."
	if r.OthersArrive {
		types += " Your other events are arriving."
	}
	return types
}

func warningMail(letter incident.Letter) notify.Message {
	paragraphs := []string{letter.Why, "Nothing has failed for this yet. You are told once, and need not reply."}
	if letter.Receiver.ReturnURL != "" {
		paragraphs = append(paragraphs, "Your webhook settings: "+letter.Receiver.ReturnURL)
	}
	return notify.Message{Title: letter.Warning.Title(letter.Receiver.Endpoint), Paragraphs: paragraphs}
}

func changeMail(change incident.EndpointChange, r incident.Receiver) notify.Message {
	what, has := "URL and the signing secret", "have"
	switch {
	case change.Unlisted:
		what = "contacts"
	case !change.Secret:
		what, has = "URL", "has"
	case !change.URL:
		what, has = "signing secret", "has"
	}
	story := fmt.Sprintf("At %s, %s changed the %s of your endpoint %s.", incident.Stamp(change.At), cmp.Or(inert(change.By), "our staff"), what, r.Endpoint)
	if change.Unlisted {
		story += " You are one no longer, or it was deleted, so you will hear no more of it."
	}
	if change.URL && r.Host != "" {
		story += " Its webhooks now go to " + inert(r.Host) + "."
	}
	paragraphs := []string{story, "What to do: Nothing, if you expected this. If not, check the endpoint's URL, rotate its secret, and tell us in a reply to this message."}
	if r.ReturnURL != "" {
		paragraphs = append(paragraphs, "Your webhook settings: "+r.ReturnURL)
	}
	return notify.Message{Title: fmt.Sprintf("The %s of %s %s changed", what, r.Endpoint, has), Paragraphs: paragraphs}
}

func lastFailure(r incident.Receiver) string {
	return webhook.Result{Kind: r.LastResult, StatusCode: r.LastStatusCode}.Summary()
}

var dotInName = regexp.MustCompile(`([\pL\pN])\.(\pL\pL)`)

// inert keeps a stranger's words to one short line, in which a mail reader finds no URL to link.
func inert(text string) string {
	line := strings.ReplaceAll(webhook.Shorten(webhook.Printable(strings.Join(strings.Fields(text), " ")), 300), "://", "[://]")
	for dotInName.MatchString(line) { // matches may overlap
		line = dotInName.ReplaceAllString(line, "$1[.]$2")
	}
	return line
}

func digest(d incident.DigestOf, to links.Links) notify.Message {
	message := notify.Message{
		Title: fmt.Sprintf("Customers' endpoints in the last %s: %d failing, %d disabled, %d recovered", webhook.FormatDuration(d.Period), d.Failing, d.Disabled, d.Recovered),
		Links: []notify.Link{{Label: "Incidents", URL: to.Public + links.IncidentsPath + "?all=on"}, {Label: "Dashboard", URL: cmp.Or(to.Grafana, to.Public) + links.DashboardPath}},
	}
	var lines []string
	for _, r := range d.Named {
		state := "late"
		switch {
		case slices.Contains(d.Undelivered, r.Endpoint):
			state = "has deliveries that failed, or soon will"
		case !r.DisabledAt.IsZero():
			state = "disabled at " + incident.Stamp(r.DisabledAt)
		case !r.FailingSince.IsZero():
			state = "failing since " + incident.Stamp(r.FailingSince)
		}
		if r.LastResult != "" {
			state += ", " + lastFailure(r)
		}
		lines = append(lines, fmt.Sprintf("• %s: %s, %d waiting", r.Endpoint, state, r.Waiting))
	}
	if more := d.Failing + d.Disabled - len(d.Named); more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more: hookgov incident list", more))
	}
	if len(lines) > 0 {
		message.Paragraphs = append(message.Paragraphs, strings.Join(lines, "\n"))
	}
	if d.Untold > 0 {
		message.Paragraphs = append(message.Paragraphs, webhook.Count(d.Untold, "of them has", "of them have")+" no contacts, and so gets no mail. To add one: hookgov endpoint update NAME --contacts ADDRESS")
	}
	return message
}
