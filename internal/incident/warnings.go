package incident

import (
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// WarningKind is the trouble that a warning is of. The numbers are stored.
type WarningKind int

// The kinds.
const (
	QueueLate WarningKind = iota
	AnswersSlow
	CertificateEnding
	ClientCertificateEnding
	// WarningKinds counts them.
	WarningKinds
)

// String is its name in the API.
func (k WarningKind) String() string {
	return [...]string{"queue", "slow_answers", "certificate", "client_certificate"}[k]
}

// Title heads a mail or a post of one.
func (k WarningKind) Title(endpoint string) string {
	return "Warning: webhooks to " + endpoint + " " + [...]string{
		QueueLate:               "will soon be late",
		AnswersSlow:             "are close to timing out",
		CertificateEnding:       "will fail when its certificate expires",
		ClientCertificateEnding: "will fail when the client certificate expires",
	}[k]
}

// Rest is the least time between two of an endpoint's, so that one which comes and goes is not told each time.
func (k WarningKind) Rest() time.Duration {
	if k == QueueLate {
		return time.Hour
	}
	return webhook.Day
}

// WarningAlert is one for the team.
func WarningAlert(kind WarningKind, endpoint, text string) Alert {
	return Alert{Title: kind.Title(endpoint), Paragraphs: []string{
		text, "This pages no one, and ends by itself. To see whether it stands: hookgov endpoint show " + endpoint,
	}}
}
