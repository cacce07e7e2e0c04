// Package transform makes a request's body of an event: in its endpoint's format, by one of the company's transforms, or as a
// chat message. The same event and settings always give the same bytes.
package transform

import (
	"cmp"
	"errors"
	"mime"
	"net/http"
	"strings"

	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Message is all of a request that its endpoint's transform can decide.
type Message struct {
	Method, ContentType string
	Headers             map[string]string
	// Body is nil if the payload is gone.
	Body webhook.Body
}

// ErrUndefined is for a transform that a rollback has taken away.
var ErrUndefined = errors.New("the policy has no transform of that name")

// Apply makes an event's message under an endpoint's rules. Its error holds nothing of the payload.
func Apply(rules policy.Rules, event webhook.Outgoing) (Message, error) {
	message := Message{Method: http.MethodPost, ContentType: rules.Body.ContentType()}
	write := func() (webhook.Body, error) { return rules.Body.Wrap(event, rules.Source()), nil }
	switch own, chat := rules.Reshaping.Own, chats[rules.Transform]; {
	case own != nil:
		message.Method = cmp.Or(own.Method, http.MethodPost)
		message.Headers = own.Headers
		if expression, _ := own.BodyFor(event.Name); expression != "" {
			message.ContentType = cmp.Or(own.ContentType, jsonType)
			write = func() (webhook.Body, error) { return writeOwn(expression, message.ContentType, event) }
		}
	case chat != nil:
		message.ContentType = jsonType
		write = func() (webhook.Body, error) { return chat(postOf(event, rules.Reshaping.EventTypes[event.Name])) }
	case rules.Transform != "":
		return message, ErrUndefined
	}
	if len(event.Payload) == 0 {
		return message, nil
	}
	body, err := write()
	message.Body = body
	return message, err
}

func writeOwn(expression, contentType string, event webhook.Outgoing) (webhook.Body, error) {
	encoding, _ := EncodingOf(contentType) // which the policy's check has seen to
	written, err := filter.Write(expression, encoding, event)
	if err != nil {
		return nil, err
	}
	return webhook.Body{written}, nil
}

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// ContentTypes has those that a policy file may name by a word.
var ContentTypes = map[filter.Encoding]string{filter.JSON: jsonType, filter.Form: formType, filter.Text: "text/plain; charset=utf-8"}

// EncodingOf says how a body of a content type is written, if one can be. The empty one is JSON.
func EncodingOf(contentType string) (encoding filter.Encoding, known bool) {
	if contentType == "" || contentType == jsonType { // as nearly every request's is
		return filter.JSON, true
	}
	media, parameters, err := mime.ParseMediaType(contentType)
	switch {
	case err != nil, !strings.EqualFold(cmp.Or(parameters["charset"], "utf-8"), "utf-8"):
	case media == jsonType, strings.HasSuffix(media, "+json"):
		return filter.JSON, true
	case media == formType:
		return filter.Form, true
	case media == "text/plain": // in any markup, a payload's text would not stay text
		return filter.Text, true
	}
	return filter.JSON, false
}
