package webhook

import "strings"

// The families of operational events, in which hookgov tells of its own work.
const (
	EndpointEvents = "hookgov.endpoint."
	IncidentEvents = "hookgov.incident."
	AuditEvents    = "hookgov.audit."
)

// AuditEvent carries an entry of the audit log.
const AuditEvent = AuditEvents + "recorded"

// IsOperational reports whether only hookgov may send an event. Letter case is ignored, as a receiver may ignore it.
func IsOperational(event string) bool {
	event = strings.ToLower(event)
	return strings.HasPrefix(event, EndpointEvents) || strings.HasPrefix(event, IncidentEvents) || strings.HasPrefix(event, AuditEvents)
}

// News is a turn in an endpoint's health, which its contacts are told. The names are stored, and end its events' names.
type News string

// The news, in the order in which it comes. No event tells of DisablingSoon.
const (
	Failing       News = "failing"
	DisablingSoon News = "disabling soon"
	Disabled      News = "disabled"
	Recovered     News = "recovered"
)

// The news of deliveries, which comes at any time, and is in no event.
const (
	Undelivered  News = "undelivered"
	ExpiringSoon News = "expiring soon"
)

// Warning is the news of trouble that has yet to come.
const Warning News = "warning"

// Changed is the news that an endpoint has another URL or secret.
const Changed News = "changed"
