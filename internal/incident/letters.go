package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Letter is news that belongs to no incident: an endpoint's, for one of its contacts, or a digest or an alert, for a channel.
// Its JSON is a stored format.
type Letter struct {
	ID string `json:"-"`
	// To is an address or a channel.
	To           string    `json:"-"`
	FirstTriedAt time.Time `json:"-"`

	News     webhook.News `json:"news,omitempty"`
	Receiver Receiver     `json:"receiver,omitzero"`
	// Why is the reason for an Undelivered delivery, or the hold on those that are ExpiringSoon, at FailsAt.
	Why     string    `json:"why,omitempty"`
	FailsAt time.Time `json:"fails_at,omitzero"`
	// Warning is the kind of one, whose text is Why.
	Warning WarningKind `json:"warning,omitempty"`
	// Change is set for the news of one.
	Change *EndpointChange `json:"change,omitempty"`
	Digest *DigestOf       `json:"digest,omitempty"`
	Alert  *Alert          `json:"alert,omitempty"`

	// Refused is what the mail server said to its last try, if that is for our side to mend.
	Refused string `json:"refused,omitempty"`
	// AwaitsMailbox says that it is kept back by what only its recipient can mend.
	AwaitsMailbox bool `json:"awaits_mailbox,omitempty"`
}

// IsMail is false for one that goes to a channel.
func (l Letter) IsMail() bool { return l.Digest == nil && l.Alert == nil }

// Topic is what it keeps its order and its daily limit within. An endpoint's failing and recovering are one story, which has no name.
func (l Letter) Topic() string {
	if l.News == webhook.Warning {
		return "warning: " + l.Warning.String()
	}
	if l.Alert != nil || l.News == webhook.Undelivered || l.News == webhook.ExpiringSoon || l.News == webhook.Changed {
		return string(l.News)
	}
	return ""
}

// IsFor reports whether its address is still to get it, given its endpoint's contacts.
func (l Letter) IsFor(contacts []string) bool {
	return l.News == webhook.Changed || slices.Contains(contacts, l.To)
}

// EndpointChange is one that would let its maker read an endpoint's events, or forge them. Its JSON is a stored format.
type EndpointChange struct {
	URL    bool `json:"url,omitempty"`
	Secret bool `json:"secret,omitempty"`
	// Unlisted says only that its reader is a contact no longer, and so would not hear of the other two.
	Unlisted bool      `json:"unlisted,omitempty"`
	At       time.Time `json:"at"`
	// By is empty where a customer is told of one that the staff have made.
	By string `json:"by,omitempty"`
}

// ChangeLetters tell of an edit that is one. A new endpoint is none, nor is one that has changed hands. They go to
// the contacts that it had too, since whoever has taken it over may have replaced them.
func ChangeLetters(before, after webhook.Endpoint, by webhook.Caller, now time.Time) (letters []Letter) {
	if before.Name == "" || before.Tenant != after.Tenant {
		return nil
	}
	change := EndpointChange{URL: before.URL != after.URL, Secret: before.Secret != after.Secret, At: now}
	change.Unlisted = !change.URL && !change.Secret
	if by.Tenant == after.Tenant && !by.Backend {
		change.By = by.Name
	}
	about := Receiver{Endpoint: after.Name, Tenant: after.Tenant}
	contacts := slices.Concat(before.Contacts, after.Contacts)
	slices.Sort(contacts)
	for _, contact := range slices.Compact(contacts) {
		droppedByTenant := by.Tenant != "" && !slices.Contains(after.Contacts, contact)
		if !change.Unlisted || droppedByTenant {
			letters = append(letters, Letter{To: contact, News: webhook.Changed, Change: &change, Receiver: about})
		}
	}
	return letters
}

// StillHolds reports whether one is true, and worth sending, as its endpoint now stands.
func (l Letter) StillHolds(now Receiver) bool {
	switch l.News {
	case webhook.Undelivered:
		return now.Failed > 0
	case webhook.ExpiringSoon:
		return now.Waiting > 0
	case webhook.Failing, webhook.DisablingSoon:
		sameOutage := !now.FailingSince.IsZero() && !now.FailingSince.After(l.Receiver.FailingSince)
		return sameOutage && now.DisabledAt.IsZero()
	case webhook.Disabled:
		return !now.DisabledAt.IsZero()
	}
	return true
}

// StandsForFailures reports whether it may be all that a customer hears of some failed deliveries, and since when those have failed.
// While an Undelivered one waits, it stands for any.
func (l Letter) StandsForFailures() (since time.Time, stands bool) {
	return l.Receiver.FailingSince, l.News == webhook.Undelivered || !l.Receiver.FailingSince.IsZero()
}

// LongestWaitForMail bounds how long mail keeps a failed delivery from pruning, or a relay that takes none would keep payloads for ever.
// A mail that is refused for that long, while others may pass, is given up.
const LongestWaitForMail = 7 * webhook.Day

// Alert is trouble of hookgov's own that stops no delivery, such as a bad row in an outbox.
type Alert struct {
	Title      string   `json:"title"`
	Paragraphs []string `json:"paragraphs"`
}

// ExpiryAlert is an ExpiringSoon letter, for the team.
func ExpiryAlert(endpoint string, letter Letter) Alert {
	return Alert{
		Title: "Deliveries to " + endpoint + " will begin to fail at " + Stamp(letter.FailsAt),
		Paragraphs: []string{
			"They wait because " + letter.Why + ", and will by then have waited for the log's whole retention.",
			"To see what holds them: hookgov endpoint show " + endpoint,
		},
	}
}

// OrphanAlert tells of customers' deliveries that an edit of the policy file has failed.
func OrphanAlert(endpoint, reason string) Alert {
	return Alert{
		Title: "The policy file has failed customers' deliveries",
		Paragraphs: []string{
			"The latest was to " + endpoint + ": " + reason + ". Its customer has not been told.",
			"If that was a mistake: hookgov config rollback, and then: hookgov delivery redeliver --endpoint " + endpoint,
		},
	}
}

// TransformAlert tells of customers' deliveries that a transform has failed.
func TransformAlert(latest webhook.Delivery) Alert {
	return Alert{
		Title: "A transform has failed customers' deliveries",
		Paragraphs: []string{
			"The latest was of " + latest.Event + ", to " + latest.Endpoint + ": " + latest.Reason + ".",
			"It may have hit other events and customers. Nothing was sent, and none has been mailed. To see them all: hookgov delivery list --transform-failed",
			"Mend it under transforms in the policy file, or roll that back. Then: hookgov delivery redeliver --transform-failed",
		},
	}
}

// SpoiltAlert tells of customers' deliveries that have failed for a bad payload, outside the storm that found that.
func SpoiltAlert(latest webhook.Delivery) Alert {
	return Alert{
		Title: "A bad payload has failed more customers' deliveries",
		Paragraphs: []string{
			"The latest was of " + latest.Event + ", to " + latest.Endpoint + ": " + latest.Reason + ".",
			"Their customers have not been mailed. To see them all: hookgov delivery list --status failed --event " + latest.Event,
		},
	}
}

// InsteadOfPausing is the advice for someone who would pause an activity in Temporal.
const InsteadOfPausing = "pause the endpoint (hookgov endpoint pause), cancel the delivery, or snooze the incident"

// UnpausedAlert tells of a pause in Temporal that hookgov has undone.
func UnpausedAlert(workflowID, by string) Alert {
	return Alert{
		Title: "An activity that was paused in Temporal has been resumed",
		Paragraphs: []string{
			by + " paused it, in the workflow " + workflowID + ". No log or page would have shown why it waited. To see any others: hookgov audit",
			"To hold something back, " + InsteadOfPausing + ".",
		},
	}
}

// Receiver is how an endpoint stands. Its JSON is public, as the data of its operational events.
type Receiver struct {
	Endpoint string `json:"endpoint"`
	Tenant   string `json:"tenant,omitempty"`
	Team     string `json:"team,omitempty"`
	// Host is empty where it is kept from the tenant.
	Host         string    `json:"host,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	DisablesAt   time.Time `json:"disables_at,omitzero"`
	DisabledAt   time.Time `json:"disabled_at,omitzero"`
	// LastResult and LastStatusCode are those of its last failure.
	LastResult     webhook.Kind `json:"last_result,omitempty"`
	LastStatusCode int          `json:"last_status_code,omitempty"`
	// Events are the types that fail, if only some do. OthersArrive says that others are known not to.
	Events       []string `json:"events,omitempty"`
	OthersArrive bool     `json:"others_arrive,omitempty"`
	// Waiting counts its pending deliveries.
	Waiting int `json:"waiting"`

	// These are read when a letter is sent. Said is a stranger's words.
	Said   string `json:"-"`
	Failed int    `json:"-"`
	// ReturnURL is the page of the company's app that has its customer's settings, or empty.
	ReturnURL string `json:"-"`
	// Unbranded says that its mail must not name hookgov.
	Unbranded bool `json:"-"`
	// AutoRedeliver says that what has failed in its present outage goes again by itself.
	AutoRedeliver bool `json:"-"`
	// KeptFor is how long an event that it misses can be sent.
	KeptFor time.Duration `json:"-"`
}

// DigestOf is how the customers' endpoints of one channel have fared over a period.
type DigestOf struct {
	Period time.Duration `json:"period"`
	// Failing are failing still, and Disabled and Recovered became so in the period.
	Failing   int `json:"failing"`
	Disabled  int `json:"disabled"`
	Recovered int `json:"recovered"`
	// Untold are those of the first two that have no contacts.
	Untold int `json:"untold"`
	// Named are the first few of those two.
	Named []Receiver `json:"named"`
	// Undelivered names those of them that only have deliveries which have failed, or soon will.
	Undelivered []string `json:"undelivered,omitempty"`
}

// NamedInDigest keeps one within a chat message.
const NamedInDigest = 25

// Limits on the mail that one tenant's endpoints can cause in a day, where the API sets their contacts.
const (
	DailyLetters   = 100
	DailyAddresses = 20
)

// Mail is what a tenant has caused in the last day, as it bears on a letter to one address.
type Mail struct{ Letters, OtherAddresses int }

// HasRoom reports whether that letter may go.
func (m Mail) HasRoom() bool { return m.Letters < DailyLetters && m.OtherAddresses < DailyAddresses }

// NextLetterAt is when contacts may have one like that which they had at a time.
func NextLetterAt(last, now time.Time) time.Time { return webhook.Later(now, last.Add(webhook.Day)) }

// WorthMailing reports whether news is, after the last that was mailed. Those who never heard of a failure need not of its end.
func WorthMailing(news, last webhook.News) bool {
	return news != webhook.Recovered || last != "" && last != webhook.Recovered
}

// RetryAt is when one that has just failed is tried again: soon at first, and less often as it ages.
func (l Letter) RetryAt(now time.Time) time.Time {
	return now.Add(letterWait(cmp.Or(l.FirstTriedAt, now), now))
}

// digestTime is the time of day, in UTC, at which a daily digest's period ends.
const digestTime = 9 * time.Hour

// DigestEnd is when the latest whole period ended.
func DigestEnd(period time.Duration, now time.Time) time.Time {
	return now.Add(-digestTime).Truncate(period).Add(digestTime)
}
