package pagerduty

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	pdapi "github.com/PagerDuty/go-pagerduty"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// maxSummaryBytes counts bytes, which is safe however PagerDuty counts its 1,024.
	maxSummaryBytes = 1024
	// maxDetailCharacters keeps an event under 512 KB even if JSON spends six bytes on each.
	maxDetailCharacters = 64_000
)

type link struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

func triggerEvent(page notify.Message, key string) pdapi.V2Event {
	// These two alone are urgent where a service sets urgency by severity.
	severity := "error"
	if page.Critical {
		severity = "critical"
	}
	event := pdapi.V2Event{
		Action:   "trigger",
		DedupKey: key,
		Client:   "hookgov",
		Payload: &pdapi.V2Payload{
			Summary:   summary(page.Title, key),
			Source:    "hookgov",
			Severity:  severity,
			Component: page.Endpoint,
			Class:     "webhook delivery",
			Details:   details(page.Fields),
		},
	}
	for _, l := range page.Links {
		event.Links = append(event.Links, link{Href: l.URL, Text: l.Label})
	}
	return event
}

// summary ends in the key, since the title may be all that a v3 webhook gives to
// know the incident by.
func summary(text, key string) string {
	text, marker := webhook.Printable(text), " ["+key+"]"
	if room := maxSummaryBytes - len(marker); len(text) > room {
		text = strings.ToValidUTF8(text[:room-len("…")], "") + "…"
	}
	return text + marker
}

// details gives each field an equal share of the room, so that a long one pushes
// no other out.
func details(fields []notify.Field) map[string]string {
	values := map[string]string{}
	for _, field := range fields {
		share := maxDetailCharacters/len(fields) - utf8.RuneCountInString(field.Label)
		value := webhook.Shorten(field.Value, max(1, share))
		if earlier, repeated := values[field.Label]; repeated {
			value = earlier + "\n" + value
		}
		values[field.Label] = value
	}
	return values
}

// dedupKey is a stored format: PagerDuty holds it for as long as a page is open.
func dedupKey(installation string, incident webhook.IncidentID, audience notify.Audience) string {
	return fmt.Sprintf("hookgov-%s-%d-%s", installation, incident, audience)
}

var (
	keyPattern = regexp.MustCompile(`^hookgov-([^@]*)-([1-9][0-9]*)-([a-z]+(?:@.+)?)$`)
	// Only the title's end counts, for a stranger's words may come before it.
	markerPattern = regexp.MustCompile(`\[([^\[\]]+)\]$`)
)

// pageOf finds which of this installation's incidents a page belongs to, and whose it is.
func pageOf(installation, incidentKey, title string) (_ webhook.IncidentID, _ notify.Audience, ours bool) {
	key := keyPattern.FindStringSubmatch(incidentKey)
	if marker := markerPattern.FindStringSubmatch(title); key == nil && marker != nil {
		key = keyPattern.FindStringSubmatch(marker[1])
	}
	if key == nil || key[1] != installation {
		return 0, "", false
	}
	incident, err := strconv.ParseInt(key[2], 10, 64)
	return webhook.IncidentID(incident), notify.Audience(key[3]), err == nil
}
