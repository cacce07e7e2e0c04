package config

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

// contractSettings are the keys, of the top level or of a profile, that say how requests are signed and named.
func contractSettings(c *signing.Contract) []setting {
	return []setting{
		{
			path: "signatures", read: func(f field) { c.Signatures = readSchemes(f) },
			check: func(f *findings) { f.add("signatures", badSchemes(c.Signatures)) },
			show:  func() string { return describeSchemes(c.Schemes(false)) },
		},
		optional("user_agent", &c.UserAgent, "", lines(maxHeaderNameBytes)),
		optional("id_header", &c.IDHeader, "", headerNames),
		optional("event_header", &c.EventHeader, "", headerNames),
		{
			path: "headers", read: func(f field) { c.Headers = readSharedHeaders(f, c.Headers) },
			check: func(f *findings) { f.contractHeaders(*c) },
			show:  func() string { return describeTexts(c.Headers) },
		},
	}
}

var headerNames = domain[string]{parseText, verbatim, badHeaderName}

func badHeaderName(name string) string {
	lower := strings.ToLower(name)
	switch {
	case !isHeaderName(name):
		return fmt.Sprintf("is not a header's name; use up to %d letters, digits and '-'", maxHeaderNameBytes)
	case slices.Contains(httpHeaders, lower), lower == "user-agent", lower == "x-webhook-test":
		return name + " is set by HTTP itself or by another key; choose another name"
	case lower == "authorization", lower == "cookie":
		return name + " is for an endpoint's own credentials; choose another name, or set it there"
	}
	return ""
}

// readSharedHeaders adds to those of the profile that is extended.
func readSharedHeaders(f field, inherited map[string]string) map[string]string {
	headers := map[string]string{}
	maps.Copy(headers, inherited)
	for _, p := range f.pairs() {
		name := http.CanonicalHeaderKey(p.key.Value)
		headers[name], _ = f.child(name, p).text() // which has reported what is wrong
	}
	return headers
}

// sharedHeaders are a profile's or a transform's. Customers are shown them, so they are no place for a secret.
func (f *findings) sharedHeaders(headers map[string]string) {
	if len(headers) > maxHeaders {
		f.add("headers", fmt.Sprintf("has %d headers; the limit is %d, so remove some", len(headers), maxHeaders))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		f.add("headers."+name, badHeaderName(name))
		f.passes(webhook.CheckLine("headers."+name, headers[name], maxHeaderValueBytes))
		if placeholder.MatchString(headers[name]) {
			f.add("headers."+name, "variables are not expanded here; write the value out or, for a secret, set it on the endpoint")
		}
		if slices.Contains(signing.Parts(headers[name]), signing.Event) || slices.Contains(signing.Parts(headers[name]), signing.ID) {
			f.add("headers."+name, "is fixed text, in which nothing is filled in; use a profile's event_header or id_header")
		}
	}
}

func (f *findings) contractHeaders(c signing.Contract) {
	f.sharedHeaders(c.Headers)
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		f.add("headers."+name, clash(name, "", c))
	}
	f.add("id_header", clash(c.IDHeader, signing.ID, c))
	f.add("event_header", clash(c.EventHeader, signing.Event, c))
	if c.IDHeader != "" && strings.EqualFold(c.IDHeader, c.EventHeader) {
		f.add("event_header", "is the id_header too; give each its own name")
	}
}

// clash finds a scheme that sends a header with another text.
func clash(name, text string, c signing.Contract) string {
	for _, scheme := range c.Schemes(true) {
		if slices.ContainsFunc(scheme.Headers, func(h signing.Header) bool { return strings.EqualFold(h.Name, name) && h.Text != text }) {
			return fmt.Sprintf("%s is sent by the scheme %s; choose another name", name, scheme.Name)
		}
	}
	return ""
}

func describeTexts(texts map[string]string) string {
	var shown []string
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		shown = append(shown, fmt.Sprintf("%s: %q", name, texts[name]))
	}
	return strings.Join(shown, ", ")
}

// ownHeaders finds one of an endpoint's that its contract would send in its place.
func (f *findings) ownHeaders(rules policy.Rules, e webhook.Endpoint) {
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		reserved := signing.Contract{}.Sends(name, true) // which has its own check
		if rules.Sends(name, rules.SvixHeaders) && !reserved {
			f.add("headers."+name, "is one that each request is signed or named with; choose another name")
		}
	}
}

// secrets finds one that a scheme of its endpoint's cannot read.
func (f *findings) secrets(rules policy.Rules, e webhook.Endpoint) {
	check := func(field string, secret webhook.Secret) {
		for _, scheme := range rules.Schemes() {
			if _, err := scheme.Key.Read(secret); secret != "" && secret != webhook.Masked && err != nil {
				f.add(field, err.Error())
				return
			}
		}
	}
	check("secret", e.Secret)
	check("previous_secret", e.PreviousSecret)
}
