package sender

import (
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/signature"
)

func (s *Sender) setHeaders(post *http.Request, request Request, secrets []webhook.Secret, now time.Time) {
	request.setPlainHeaders(post, s.userAgent)
	propagation.TraceContext{}.Inject(post.Context(), propagation.HeaderCarrier(post.Header))
	message := request.message(signing.TimestampOf(now))
	request.setSigned(post.Header, message, now, func(scheme signing.Scheme) string { return scheme.Sign(message, secrets) })
}

// setPlainHeaders lets the endpoint's own take the place of its transform's, and those of its profile's.
func (request Request) setPlainHeaders(post *http.Request, ownAgent string) {
	header, endpoint := post.Header, request.Endpoint
	header.Set("User-Agent", request.Contract.Agent(ownAgent))
	for name, value := range request.Contract.Headers {
		header.Set(name, value)
	}
	for name, value := range request.Headers {
		header.Set(name, value)
	}
	for name, value := range endpoint.Headers {
		header.Set(name, value.Reveal())
	}
	if endpoint.Username != "" {
		post.SetBasicAuth(endpoint.Username, endpoint.Password.Reveal())
	}
	header.Set("Content-Type", request.ContentType)
	header.Set("Accept-Encoding", "identity") // to say nothing is to accept any
	if request.Test {
		header.Set(signature.TestHeader, "true")
	}
}

func (request Request) message(timestamp string) signing.Message {
	return signing.Message{ID: string(request.DeliveryID), Event: request.Event, Timestamp: timestamp, Body: request.Body}
}

// setSigned comes last, so that no other setting can touch a signature.
func (request Request) setSigned(header http.Header, message signing.Message, now time.Time, sign func(signing.Scheme) string) {
	mayClash := len(request.Endpoint.Headers)+len(request.Headers) > 0 || request.Contract.IDHeader+request.Contract.EventHeader != ""
	set := func(name, value string) {
		if mayClash {
			header.Del(name)
		}
		header[name] = []string{value} // not Set, which would respell the names that receivers know
	}
	if name := request.Contract.IDHeader; name != "" {
		set(http.CanonicalHeaderKey(name), message.ID)
	}
	if name := request.Contract.EventHeader; name != "" {
		set(http.CanonicalHeaderKey(name), message.Event)
	}
	for _, scheme := range request.Contract.Schemes(request.Settings.SvixHeaders) {
		if !scheme.Until.IsZero() && !now.Before(scheme.Until) {
			continue
		}
		signatures := sign(scheme)
		for _, h := range scheme.Headers {
			set(h.Name, message.Fill(h.Text, signatures))
		}
	}
}

// ShownHeaders returns those that a request has when it is signed at a time, with the signatures masked. So is a zero time, which is now.
// A User-Agent is among them only if a setting gives it, since hookgov's own has the version of whichever process sent it.
func (request Request) ShownHeaders(signedAt time.Time) map[string]string {
	post := &http.Request{Header: http.Header{}}
	request.setPlainHeaders(post, "")
	message := request.message(signing.TimestampOf(signedAt))
	if signedAt.IsZero() {
		message.Timestamp = webhook.Masked
		signedAt = time.Now()
	}
	request.setSigned(post.Header, message, signedAt, func(signing.Scheme) string { return webhook.Masked })
	headers := map[string]string{}
	for name, values := range post.Header {
		if strings.EqualFold(name, "Authorization") {
			headers[name] = webhook.Masked
		} else if values[0] != "" {
			headers[name] = values[0]
		}
	}
	return headers
}
