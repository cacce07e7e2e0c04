package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hookgov/hookgov/internal/webhook"
)

// fieldLabels has the forms' fields, which are named as the API names them.
var fieldLabels = map[string]string{
	"name": "Name", "name_contains": "Name", "tenant": "Tenant", "url": "URL", "description": "Description",
	"type": "Event types", "events": "Other events", "contacts": "Contacts", "headers": "Headers", "filter": "Filter",
	"transform": "Format", "success_statuses": "Also a success",
	"rate_limit": "Rate limit", "oauth2": "OAuth 2", "oauth2.token_url": "Token URL", "oauth2.client_id": "Client ID",
	"oauth2.client_secret": "Client secret", "oauth2.scope": "Scope", "oauth2.audience": "Audience", "oauth2.resource": "Resource",
	"client_cert": "Client certificate", "client_key": "Its private key", "ca": "Certificate authority",
	"last": "The last", "overlap": "The old secret", "token": "Token",
	"endpoint": "Endpoint", "event": "Event", "status": "Status", "refs": "Reference", "since": "From", "until": "To", "team": "Team",
	"actor": "Person",
}

// refusal is a rejection that the reader can mend. Field and Label are empty if no field of a form is at fault.
type refusal struct{ Field, Label, Message string }

// refused keeps such a rejection for the page to show, and reports whether the error was one.
func (v *visit) refused(err error) bool {
	rejection, rejected := errors.AsType[*webhook.Rejection](err)
	if !rejected || rejection.Reason == webhook.NotFound {
		return false
	}
	field, part := fieldOf(rejection)
	if rejection.Reason == webhook.NotPermitted && !slices.Contains(editable, protoreflect.Name(field)) { // no other value would be allowed
		return false
	}
	message := strings.TrimSpace(part + " " + v.advice(rejection))
	v.Refusal = &refusal{field, fieldLabels[field], message}
	v.status = http.StatusBadRequest
	if v.Refusal.Label == "" {
		v.Refusal.Field = ""
	}
	if rejection.Reason != webhook.Invalid {
		v.status = http.StatusConflict
	}
	if v.askToWait(rejection) {
		v.status = http.StatusTooManyRequests
	}
	return true
}

// fieldOf finds the form's field for the API's, and what is left of its name.
func fieldOf(rejection *webhook.Rejection) (field, part string) {
	field = strings.TrimPrefix(strings.TrimPrefix(rejection.Field, "filter."), "tls.")
	if fieldLabels[field] != "" {
		return field, ""
	}
	field, part, _ = strings.Cut(field, ".")
	return field, part
}

// input is a field, ready for its template.
type input struct {
	Name, Label, Kind, Hint, Value, Error string
	Options                               []option
}

type option struct{ Value, Label string }

// Input has what was typed in a field, and what is wrong with that. kind is the type of an <input>, or "textarea".
func (v *visit) Input(name, kind, hint string) input {
	field := input{Name: name, Label: fieldLabels[name], Kind: kind, Hint: hint, Value: v.typed.Get(name)}
	if v.Refusal != nil && v.Refusal.Field == name {
		field.Error = v.Refusal.Message
	}
	return field
}

// Select is Input for one of some options.
func (v *visit) Select(name string, options []option) input {
	field := v.Input(name, "select", "")
	field.Options = options
	return field
}

// form is one that was sent or, for a GET, the query.
type form struct{ typed url.Values }

// Typed is a field's value, without the space around it that comes with pasting.
func (f form) Typed(name string) string { return strings.TrimSpace(f.typed.Get(name)) }

// Sent reports whether it had a field, even an empty one.
func (f form) Sent(name string) bool { return f.typed.Has(name) }

// typedList reads items that are set apart by commas, semicolons or white space.
func (f form) typedList(name string) []string {
	return strings.FieldsFunc(f.typed.Get(name), func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

// typedLines leaves out the empty ones.
func (f form) typedLines(name string) (lines []string) {
	for line := range strings.Lines(f.typed.Get(name)) {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			lines = append(lines, trimmed)
		}
	}
	return lines
}

// typedText is typedLines as one text, with the line breaks that a browser has changed put back.
func (f form) typedText(name string) string { return strings.Join(f.typedLines(name), "\n") }

// AnyTyped reports whether one of some fields has a value.
func (f form) AnyTyped(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.Typed(name) != "" })
}

// typedPeriod reads since and until in the reader's zone, and takes in the whole of the last minute. An end that is left empty is nil.
func (v *visit) typedPeriod() (since, until *timestamppb.Timestamp, err error) {
	since, err = v.typedTime("since")
	if err != nil {
		return nil, nil, err
	}
	until, err = v.typedTime("until")
	if err != nil {
		return nil, nil, err
	}
	if since != nil && until != nil && since.GetSeconds() > until.GetSeconds() {
		return nil, nil, webhook.Reject(webhook.Invalid, "until", "is before From; choose a later time")
	}
	if until != nil {
		until = timestamppb.New(until.AsTime().Add(time.Minute))
	}
	return since, until, nil
}

func (v *visit) typedTime(name string) (*timestamppb.Timestamp, error) {
	if v.Typed(name) == "" {
		return nil, nil
	}
	at, err := time.ParseInLocation(inputTime, v.Typed(name), v.Zone)
	if err != nil {
		return nil, webhook.Reject(webhook.Invalid, name, "is not a date and a time; write it as 2026-01-02T15:04")
	}
	return timestamppb.New(at), nil
}
