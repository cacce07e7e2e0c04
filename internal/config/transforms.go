package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/transform"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxTransforms keeps the portal's list of them, and the work of trying each on every example, in bounds.
const maxTransforms = 100

func transformSettings(t *policy.Transform) []setting {
	return []setting{
		optional("description", &t.Description, "", lines(maxEventDescriptionBytes)),
		optional("content_type", &t.ContentType, "", contentTypes),
		optional("method", &t.Method, "", methods),
		{
			path: "body", read: scalar(&t.Body, parseExpression),
			check: func(f *findings) {
				if t.Body != "" {
					f.add("body", badBody(*t, t.Body))
				}
			},
			show: func() string { return t.Body }, mask: shortened,
		},
		{
			path: "events", read: func(f field) { t.Events = readBodies(f) },
			check: func(f *findings) { f.bodies(*t) },
			show:  func() string { return describeTexts(t.Events) }, mask: shortened,
		},
		{
			path: "headers", read: func(f field) { t.Headers = readSharedHeaders(f, nil) },
			check: func(f *findings) { f.sharedHeaders(t.Headers) },
			show:  func() string { return describeTexts(t.Headers) },
		},
	}
}

func shortened(expression string) string {
	return webhook.Shorten(strings.Join(strings.Fields(expression), " "), 200)
}

// parseExpression drops the newline that ends YAML's block text.
func parseExpression(text string) (string, error) { return strings.TrimSpace(text), nil }

var (
	contentTypes = domain[string]{
		parse: func(text string) (string, error) {
			return cmp.Or(transform.ContentTypes[filter.Encoding(strings.ToLower(text))], text), nil
		},
		format: verbatim,
		check: func(contentType string) string {
			if _, known := transform.EncodingOf(contentType); known && len(contentType) <= maxSchemeTextBytes && headerText.MatchString(contentType) {
				return ""
			}
			return fmt.Sprintf("%q cannot be written; use json, form or text, or a media type in UTF-8 that ends in +json", webhook.Shorten(contentType, 80))
		},
	}
	methods = domain[string]{
		parse:  func(text string) (string, error) { return strings.ToUpper(text), nil },
		format: verbatim,
		check:  oneOf([]string{http.MethodPost, http.MethodPut, http.MethodPatch}).check,
	}
	summaries = domain[string]{parseExpression, strconv.Quote, func(expression string) string { return textOf(filter.CheckValue(expression, filter.Text)) }}
)

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func badBody(t policy.Transform, expression string) string {
	encoding, _ := transform.EncodingOf(t.ContentType) // which has its own check
	return textOf(filter.CheckValue(expression, encoding))
}

func readBodies(section field) map[string]string {
	bodies := map[string]string{}
	for _, p := range section.pairs() {
		var expression string
		scalar(&expression, parseExpression)(section.child(p.key.Value, p))
		bodies[p.key.Value] = expression
	}
	return bodies
}

func (f *findings) bodies(t policy.Transform) {
	if len(t.Events) > maxNamed {
		f.add("events", fmt.Sprintf("has %d; the limit is %d, so use prefix.* for a family", len(t.Events), maxNamed))
		return
	}
	for _, event := range slices.Sorted(maps.Keys(t.Events)) {
		path := "events." + event
		if event == "*" {
			f.add(path, "stands for every other event, as body does; move it there")
		}
		f.passes(cmp.Or(webhook.CheckLine(path, event, webhook.MaxEventNameBytes), webhook.CheckEventFilter(path, event)))
		f.add(path, badBody(t, t.Events[event]))
	}
}

func readTransforms(section field) map[string]policy.Transform {
	transforms := map[string]policy.Transform{}
	for _, p := range section.pairs() {
		var t policy.Transform
		section.child(p.key.Value, p).mapping(readersUnder("", transformSettings(&t)))
		t.Description = strings.Join(strings.Fields(t.Description), " ") // YAML's block text has line breaks
		transforms[p.key.Value] = t
	}
	return transforms
}

func (f *findings) transforms(p policy.Policy) {
	if len(p.Transforms) > maxTransforms {
		f.add("transforms", fmt.Sprintf("has %d; the limit is %d, so remove some", len(p.Transforms), maxTransforms))
		return
	}
	for _, name := range namesIn(f, "transform", p.Transforms) {
		t, prefix := p.Transforms[name], "transforms."+name
		if lower := strings.ToLower(name); lower == policy.NoTransform || slices.Contains(policy.Chats(), lower) {
			f.add(prefix, "is the name of a built-in one; give it another")
		}
		before := len(*f)
		f.under(prefix+".", transformSettings(&t))
		for _, header := range slices.Sorted(maps.Keys(t.Headers)) {
			f.add(prefix+".headers."+header, clashInAnyProfile(header, p))
		}
		f.misspeltEvents(name, p)
		if len(*f) == before {
			f.examples(name, p)
		}
	}
	f.add("transform", unknownTransform(p, p.Transform))
	for _, name := range slices.Sorted(maps.Keys(p.Profiles)) {
		if chosen := p.Profiles[name].Transform; chosen != p.Transform {
			f.add("profiles."+name+".transform", unknownTransform(p, chosen))
		}
	}
}

// clashInAnyProfile is for a transform's header, since any endpoint may choose that.
func clashInAnyProfile(header string, p policy.Policy) string {
	for _, name := range p.ProfileNames() {
		contract := p.Profile(name).Contract
		if complaint := clash(header, "", contract); complaint != "" {
			return complaint
		}
		if strings.EqualFold(header, contract.IDHeader) || strings.EqualFold(header, contract.EventHeader) {
			return header + " is a profile's id_header or event_header; choose another name"
		}
	}
	return clash(header, "", signing.Contract{})
}

// misspeltEvents finds a key that is nearly a declared type's, whose events would go in the usual body unnoticed.
func (f *findings) misspeltEvents(name string, p policy.Policy) {
	var declared []string
	for event := range p.EventTypes {
		declared = append(declared, webhook.FiltersMatching(event)...)
	}
	slices.Sort(declared)
	declared = slices.Compact(declared)
	for _, key := range slices.Sorted(maps.Keys(p.Transforms[name].Events)) {
		if _, matches := slices.BinarySearch(declared, key); matches {
			continue
		}
		if near := nearest(key, declared); near != "" {
			f.add("transforms."+name+".events."+key, fmt.Sprintf("matches no declared event type; write %q, or declare one that it matches", near))
		}
	}
}

// examples runs a transform on each event type's. It reports the first that each expression fails on.
func (f *findings) examples(name string, p policy.Policy) {
	failed := map[string]bool{}
	for _, event := range slices.Sorted(maps.Keys(p.EventTypes)) {
		_, key := p.Transforms[name].BodyFor(event)
		if failed[key] || !hasUsableExample(p.EventTypes[event]) {
			continue
		}
		_, err := transform.Apply(p.For(webhook.Endpoint{Inherited: webhook.Inherited[*bool]{Transform: name}}), p.EventTypes[event].ExampleAs(event))
		if err == nil {
			continue
		}
		failed[key] = true
		path, otherwise := "events."+key, ""
		if key == "" {
			path, otherwise = "body", ". Or give it under events, for only the types that it fits"
		}
		f.add("transforms."+name+"."+path, fmt.Sprintf("fails on the example of %s: %v%s", event, err, otherwise))
	}
}

func unknownTransform(p policy.Policy, name string) string {
	known := append(p.TransformNames(), policy.NoTransform)
	if name == "" || slices.Contains(known, name) {
		return ""
	}
	return unknown("transform", name, known)
}

func (d *diff) transforms(before, after map[string]policy.Transform) {
	for _, name := range keysOfEither(before, after) {
		was, existed := before[name]
		is, exists := after[name]
		d.presence("transforms."+name, existed, exists)
		if existed && exists {
			d.settings("transforms."+name+".", transformSettings(&was), transformSettings(&is))
		}
	}
}
