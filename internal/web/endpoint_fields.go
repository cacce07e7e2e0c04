package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file turns an endpoint's settings into the fields of its form, and back.

// editable are the settings that the form has.
var editable = []protoreflect.Name{
	"url", "description", "events", "transform", "contacts", "headers", "filter", "rate_limit", "success_statuses", "oauth2", "tls",
}

func (f form) endpoint() (given *v1.Endpoint, err error) {
	given = &v1.Endpoint{
		Url: f.Typed("url"), Description: f.Typed("description"), Contacts: f.typedList("contacts"), Filter: f.typedText("filter"),
		Events: slices.Concat(f.typed["type"], f.typedLines("events")), Transform: f.Typed("transform"), Oauth2: f.oauth2(), Tls: f.tls(),
	}
	slices.Sort(given.Events)
	given.Headers, err = f.headers()
	if err != nil {
		return given, err
	}
	given.RateLimit, err = strconv.ParseFloat(cmp.Or(f.Typed("rate_limit"), "0"), 64)
	if err != nil {
		return given, webhook.Reject(webhook.Invalid, "rate_limit", "is not a number; write it as 10, or as 0.5 for one request in two seconds")
	}
	for _, typed := range f.typedList("success_statuses") {
		status, err := strconv.ParseInt(typed, 10, 32)
		if err != nil {
			return given, webhook.Reject(webhook.Invalid, "success_statuses", "has something that is not a number; write each as 302")
		}
		given.SuccessStatuses = append(given.SuccessStatuses, int32(status))
	}
	return given, nil
}

func (f form) headers() (map[string]string, error) {
	headers := map[string]string{}
	for n, line := range f.typedLines("headers") {
		name, value, paired := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if _, repeated := headers[name]; !paired || repeated {
			return nil, webhook.Reject(webhook.Invalid, "headers", "line %d has no colon, or repeats a name; write each header once, as Name: value", n+1)
		}
		headers[name] = strings.TrimSpace(value)
	}
	return headers, nil
}

func (f form) oauth2() *v1.OAuth2 {
	client := &v1.OAuth2{
		TokenUrl: f.Typed("oauth2.token_url"), ClientId: f.Typed("oauth2.client_id"), ClientSecret: f.Typed("oauth2.client_secret"),
		Scope: f.Typed("oauth2.scope"), Audience: f.Typed("oauth2.audience"), Resource: f.Typed("oauth2.resource"),
	}
	if proto.Size(client) == 0 {
		return nil
	}
	return client
}

func (f form) tls() *v1.Tls {
	material := &v1.Tls{ClientCert: f.typedText("client_cert"), ClientKey: f.typedText("client_key"), Ca: f.typedText("ca")}
	if proto.Size(material) == 0 {
		return nil
	}
	return material
}

// formOf is what form.endpoint reads back as the same settings.
func formOf(e *v1.Endpoint, types []*v1.EventType) url.Values {
	client, material := e.GetOauth2(), e.GetTls()
	values := url.Values{
		"url": {e.GetUrl()}, "description": {e.GetDescription()}, "contacts": {strings.Join(e.GetContacts(), ", ")}, "filter": {e.GetFilter()},
		"oauth2.token_url": {client.GetTokenUrl()}, "oauth2.client_id": {client.GetClientId()}, "oauth2.client_secret": {client.GetClientSecret()},
		"oauth2.scope": {client.GetScope()}, "oauth2.audience": {client.GetAudience()}, "oauth2.resource": {client.GetResource()},
		"client_cert": {material.GetClientCert()}, "client_key": {material.GetClientKey()}, "ca": {material.GetCa()},
		"transform": {e.GetTransform()},
	}
	if e.GetRateLimit() != 0 {
		values.Set("rate_limit", strconv.FormatFloat(e.GetRateLimit(), 'f', -1, 64))
	}
	values.Set("success_statuses", statusList(e.GetSuccessStatuses()))
	var others, headers []string
	for _, event := range e.GetEvents() {
		if event == "*" || declares(types, event) {
			values.Add("type", event)
		} else {
			others = append(others, event)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.GetHeaders())) {
		headers = append(headers, name+": "+e.GetHeaders()[name])
	}
	values.Set("events", strings.Join(others, "\n"))
	values.Set("headers", strings.Join(headers, "\n"))
	return values
}

func statusList(statuses []int32) string { return strings.Trim(fmt.Sprint(statuses), "[]") }

func declares(types []*v1.EventType, event string) bool {
	return slices.ContainsFunc(types, func(declared *v1.EventType) bool { return declared.GetName() == event })
}
