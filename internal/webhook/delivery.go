package webhook

import (
	"fmt"
	"time"
)

// DeliveryID is a UUID, the same on every retry and redelivery.
type DeliveryID string

// Status is where a delivery stands.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Delivered Status = "delivered"
	Failed    Status = "delivery_failed"
	Canceled  Status = "canceled"
)

// Delivery is one event on its way to one endpoint.
type Delivery struct {
	ID       DeliveryID
	Endpoint string
	Tenant   string
	Event    string
	Priority Priority
	Status   Status
	// Reason says why it failed or was canceled.
	Reason string
	// Round is 1, and one more for each redelivery.
	Round int
	// Spent counts this round's attempts against its budget.
	Spent      int
	Breached   bool
	AcceptedAt time.Time
	Deadline   time.Time
	// FinishedAt is zero while it is pending.
	FinishedAt time.Time
	// NextAttemptAt is set while it waits out a retry.
	NextAttemptAt time.Time
	// HasWorkflow says that this round's has been at the gate.
	HasWorkflow bool
	OrderingKey string
	// Refs and Outlook are filled in only where the log is read.
	Refs Refs
	Outlook
	// Backfilled says that a backfill began this round, which is its first.
	Backfilled bool
}

// Outgoing is what its requests are made of.
func (d Delivery) Outgoing(payload []byte) Outgoing {
	return Outgoing{ID: d.ID, Name: d.Event, Tenant: d.Tenant, AcceptedAt: d.AcceptedAt, Payload: payload}
}

// Outlook is what a delivery's own row does not say of how it stands.
type Outlook struct {
	// LastResult and LastStatusCode are those of its latest attempt, if it has had one.
	LastResult     Kind
	LastStatusCode int
	// EndpointGone says that its endpoint has been deleted or given to another tenant, whatever has the name now.
	EndpointGone bool
	// MayBeResent says that it has failed, and that auto_redeliver may yet send it again.
	MayBeResent bool
}

// ShapeID names one version of the settings that show in an endpoint's requests. Zero is one that was not recorded.
type ShapeID int64

// Attempt is one request in a delivery's log.
type Attempt struct {
	// Sequence is its place among the requests of all rounds, from 1.
	Sequence int
	Shape    ShapeID
	Round    int
	// Number is its place in the round's budget. A probe or an interrupted
	// attempt shares its number with the attempt after it.
	Number    int
	Probe     bool
	StartedAt time.Time
	// Process is the one that made it. It is only written.
	Process string
	Result
}

// Result is what came of one request.
type Result struct {
	Kind     Kind
	Duration time.Duration
	// SignedAt is the time that the request bore.
	SignedAt time.Time
	// StatusCode is zero if no response began.
	StatusCode int
	// Detail explains a failure on one line: the time-out that ran out, a
	// redirect's Location, the dial error. It holds no secret.
	Detail string
	// Response is the start of the body, as valid UTF-8 with no NUL.
	Response string
	// Truncated says that the body went on past what is read of it.
	Truncated bool
	// RetryAfter is the wait that a 429 or 503 validly asked for, or zero.
	RetryAfter time.Duration
	// CertificateExpires is when the receiver's does, and ClientCertificateExpires ours. Each is zero if there was none. No log keeps them.
	CertificateExpires, ClientCertificateExpires time.Time
}

// NotTLS is the Detail of an https request to a port that speaks plain HTTP.
const NotTLS = "the receiver's port does not speak TLS; give the URL its https port, or begin that with http://"

// Summary is the result in a few words that are all our own.
func (r Result) Summary() string {
	if r.StatusCode == 0 {
		return string(r.Kind)
	}
	return fmt.Sprintf("%s (HTTP %d)", r.Kind, r.StatusCode)
}

// Kind names a result. The names are stored, label metrics and are the error
// types of the activity's retry policy.
type Kind string

// The kinds of result.
const (
	Success          Kind = "success"
	ServerError      Kind = "server_error"
	Throttled        Kind = "throttled"
	ConnectTimeout   Kind = "connect_timeout"
	FirstByteTimeout Kind = "first_byte_timeout"
	ReadTimeout      Kind = "read_timeout"
	OverallTimeout   Kind = "overall_timeout"
	ConnectionFailed Kind = "connection_failed"
	DNSFailure       Kind = "dns_failure"
	BodyCutShort     Kind = "body_cut_short"
	PayloadRefused   Kind = "payload_refused"
	ClientError      Kind = "client_error"
	Redirect         Kind = "redirect"
	BadCertificate   Kind = "bad_certificate"
	BadSignature     Kind = "bad_response_signature"
	EgressRefused    Kind = "egress_refused"
	// NoToken is a failure to get an OAuth 2 token, so that the receiver was not asked.
	NoToken Kind = "oauth2_token_failed"
	// Limited is a 429 that counts as the receiver's rate limit, and not as a failure. It spends nothing.
	Limited Kind = "limited"
	// TransformFailed is the company's own doing, so that the receiver was not asked. It ends the round.
	TransformFailed Kind = "transform_failed"
	// Interrupted is our own doing, such as a crash or a lack of files, and spends nothing.
	Interrupted Kind = "interrupted"
)

// IsFailure reports whether it is held against the delivery, and shows its endpoint to be failing.
func (k Kind) IsFailure() bool {
	return k != Success && k != Limited && k != TransformFailed && k != Interrupted
}

// Filter selects deliveries from the log. A zero field selects all.
type Filter struct {
	ID       DeliveryID `json:"id,omitempty"`
	Endpoint string     `json:"endpoint,omitempty"`
	Tenant   string     `json:"tenant,omitempty"`
	Team     string     `json:"team,omitempty"`
	Event    string     `json:"event,omitempty"`
	Status   Status     `json:"status,omitempty"`
	Priority Priority   `json:"priority,omitempty"`
	Breached bool       `json:"breached,omitempty"`
	// Retrying selects the pending ones that have had a request fail in this round.
	Retrying bool `json:"retrying,omitempty"`
	// TransformFailed selects those that stand failed for that reason.
	TransformFailed bool `json:"transform_failed,omitempty"`
	// Incident selects those that an incident, or a storm's incidents, hit.
	Incident IncidentID `json:"incident,omitempty"`
	// Redelivery selects the pending ones that it has opened.
	Redelivery RedeliveryID `json:"redelivery,omitempty"`
	// Refs selects those whose event has all of them. The empty name stands for any.
	Refs Refs `json:"refs,omitempty"`
	// Since and Until bound the time of acceptance; Until is exclusive.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// EndpointSince leaves out those that had ended before Endpoint took its name.
	EndpointSince time.Time `json:"-"`
}

// IncidentID numbers incidents from 1, so that people can say them aloud.
type IncidentID int64

// RedeliveryID numbers redeliveries from 1.
type RedeliveryID int64
