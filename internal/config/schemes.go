package config

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxSchemes         = 8
	maxSchemeHeaders   = 8
	maxSchemeTextBytes = 200
)

// readSchemes never returns nil, which would stand for the default ones.
func readSchemes(list field) []signing.Scheme {
	schemes := []signing.Scheme{}
	for _, item := range list.items() {
		scheme := readScheme(item)
		if complaint := badScheme(scheme); complaint != "" {
			item.fail("%s", complaint)
		}
		schemes = append(schemes, scheme)
	}
	return schemes
}

// readScheme lays an item's keys over the row that it names.
func readScheme(item field) signing.Scheme {
	if item.node.Kind == yaml.ScalarNode {
		scheme, _ := signing.Named(strings.ToLower(item.node.Value))
		return scheme
	}
	var name string
	for _, p := range item.pairs() {
		if strings.EqualFold(p.key.Value, "scheme") {
			name = strings.ToLower(p.value.Value)
		}
	}
	s, builtIn := signing.Named(name)
	if !builtIn {
		s.Signs = "" // so that a misspelt name is not taken for a new scheme
	}
	var renamings []func()
	item.mapping(readers{
		"scheme":    func(field) {},
		"signs":     scalar(&s.Signs, parseText),
		"hash":      scalar(&s.Hash, parseChoice[signing.Hash]),
		"encoding":  scalar(&s.Encoding, parseChoice[signing.Encoding]),
		"key":       scalar(&s.Key, parseChoice[signing.KeyForm]),
		"prefix":    scalar(&s.Prefix, parseText),
		"separator": scalar(&s.Separator, parseText),
		"rotation":  scalar(&s.Rotation, parseChoice[signing.Rotation]),
		"until":     scalar(&s.Until, parseTime),
		"headers":   func(f field) { s.Headers = readSchemeHeaders(f) },
		"header":    func(f field) { renamings = append(renamings, func() { nameSignatureHeader(f, &s) }) },
		"rename":    func(f field) { renamings = append(renamings, func() { renameHeaders(f, &s) }) },
	})
	for _, rename := range renamings { // last, since they lean on headers wherever that stands
		rename()
	}
	s.Until = s.Until.UTC()
	return s
}

func parseChoice[T ~string](text string) (T, error) { return T(strings.ToLower(text)), nil }

func readSchemeHeaders(f field) (headers []signing.Header) {
	for _, p := range f.pairs() {
		text, _ := f.child(p.key.Value, p).text() // which has reported what is wrong
		headers = append(headers, signing.Header{Name: p.key.Value, Text: text})
	}
	return headers
}

// nameSignatureHeader gives a company's own row that header, if it has none yet.
func nameSignatureHeader(f field, s *signing.Scheme) {
	name, _ := f.text()
	carrier, found := s.Carrier(signing.Signatures)
	if !found {
		s.Headers = append(s.Headers, signing.Header{Name: name, Text: signing.Signatures})
		return
	}
	s.Headers[slices.Index(s.Headers, carrier)].Name = name
}

func renameHeaders(f field, s *signing.Scheme) {
	for _, p := range f.pairs() {
		renaming := f.child(p.key.Value, p)
		at := slices.IndexFunc(s.Headers, func(h signing.Header) bool { return strings.EqualFold(h.Name, p.key.Value) })
		if at < 0 {
			renaming.fail("the scheme sends no such header; it has %s", describeSchemeHeaders(s.Headers))
			continue
		}
		s.Headers[at].Name, _ = renaming.text()
	}
}

func badSchemes(schemes []signing.Scheme) string {
	switch {
	case schemes == nil:
		return ""
	case len(schemes) == 0:
		return "is empty, and nothing is sent unsigned; list a scheme, or leave the key out"
	case len(schemes) > maxSchemes:
		return fmt.Sprintf("has %d schemes; the limit is %d, so remove some", len(schemes), maxSchemes)
	case !slices.ContainsFunc(schemes, func(s signing.Scheme) bool { return s.Until.IsZero() }):
		return "has an until on every scheme, after which nothing could be signed; leave it off one"
	}
	senders := map[string]string{}
	for _, scheme := range schemes {
		if complaint := badScheme(scheme); complaint != "" {
			return complaint
		}
		for _, header := range scheme.Headers {
			if other, sent := senders[strings.ToLower(header.Name)]; sent {
				return fmt.Sprintf("%s is sent by %s, and again by %s; rename one of the two", header.Name, other, scheme.Name)
			}
			senders[strings.ToLower(header.Name)] = scheme.Name
		}
	}
	return ""
}

func badScheme(s signing.Scheme) string {
	if _, builtIn := signing.Named(s.Name); s.Name == "" || !builtIn && (len(s.Headers) == 0 || s.Signs == "") {
		return fmt.Sprintf("there is no scheme %q; name one of %s, or give one of your own its header and what it signs, as signs: \"{body}\"",
			webhook.Shorten(s.Name, webhook.MaxTenantBytes), strings.Join(signing.BuiltInNames(), ", "))
	}
	if complaint := complaintOf(webhook.CheckLabel("scheme", s.Name)); complaint != "" {
		return complaint
	}
	if complaint := cmp.Or(badChoices(s), badSignedText(s), badSchemeHeaders(s), badSeparator(s)); complaint != "" {
		return s.Name + ": " + complaint
	}
	return ""
}

func badChoices(s signing.Scheme) string {
	return cmp.Or(
		badChoice("hash", s.Hash, signing.SHA256, signing.SHA512, signing.SHA1),
		badChoice("encoding", s.Encoding, signing.Hex, signing.Base64),
		badChoice("key", s.Key, signing.TextKey, signing.StandardKey, signing.Base64Key, signing.HexKey),
		badChoice("rotation", s.Rotation, signing.Both, signing.OnlyOld, signing.OnlyNew),
	)
}

func badChoice[T ~string](key string, given T, choices ...T) string {
	names := make([]string, len(choices))
	for n, choice := range choices {
		names[n] = string(choice)
	}
	if complaint := oneOf(names).check(string(given)); complaint != "" {
		return key + " " + complaint
	}
	return ""
}

func badSignedText(s signing.Scheme) string {
	if strings.Count(s.Signs, signing.Body) != 1 || len(s.Signs) > maxSchemeTextBytes {
		return fmt.Sprintf("signs must have {body} once, in up to %d bytes; write it as \"{timestamp}.{body}\"", maxSchemeTextBytes)
	}
	for _, part := range signing.Parts(s.Signs) {
		_, carried := s.Carrier(part)
		switch {
		case !strings.HasPrefix(part, "{"), part == signing.Body:
		case part != signing.ID && part != signing.Event && part != signing.Timestamp:
			return fmt.Sprintf("signs has %q; use {body}, {id}, {event} and {timestamp}", part)
		case !carried:
			return fmt.Sprintf("signs has %s, which no receiver could know; put it in one of the scheme's headers too", part)
		}
	}
	return ""
}

// headerText is printable ASCII with no space at either end, which HTTP would drop.
var headerText = regexp.MustCompile(`^[!-~]([ -~]*[!-~])?$`)

func badSchemeHeaders(s signing.Scheme) string {
	for _, header := range s.Headers {
		if complaint := badHeaderName(header.Name); complaint != "" {
			return fmt.Sprintf("the header %q %s", webhook.Shorten(header.Name, maxHeaderNameBytes), strings.TrimPrefix(complaint, header.Name+" "))
		}
		if len(header.Text) > maxSchemeTextBytes || !headerText.MatchString(header.Text) {
			return fmt.Sprintf("the text of %s is not up to %d characters of ASCII on one line", header.Name, maxSchemeTextBytes)
		}
		for _, part := range signing.Parts(header.Text) {
			if strings.HasPrefix(part, "{") && !slices.Contains([]string{signing.Signatures, signing.ID, signing.Event, signing.Timestamp}, part) {
				return fmt.Sprintf("%s has %q; use {signatures}, {id}, {event} and {timestamp}", header.Name, part)
			}
		}
	}
	if _, signed := s.Carrier(signing.Signatures); !signed || len(s.Headers) > maxSchemeHeaders {
		return fmt.Sprintf("needs up to %d headers, one of which has {signatures}", maxSchemeHeaders)
	}
	return ""
}

var (
	prefixes   = regexp.MustCompile(`^([!-~][ -~]{0,31})?$`)
	separators = regexp.MustCompile(`^[ ,;|]{0,2}$`)
)

func badSeparator(s signing.Scheme) string {
	switch {
	case !prefixes.MatchString(s.Prefix):
		return "prefix is not up to 32 characters of ASCII, which begin with no space"
	case !separators.MatchString(s.Separator), s.Separator != "" && strings.Contains(s.Prefix, s.Separator):
		return "separator could not be told from a signature; use a space, a comma, a semicolon or |, and none that prefix has"
	case s.Rotation == signing.Both && s.Separator == "":
		return "rotation: both sends two signatures; give the separator that stands between them"
	}
	return ""
}

// describeSchemes gives only the name of a built-in row that is as it was.
func describeSchemes(schemes []signing.Scheme) string {
	shown := make([]string, len(schemes))
	for n, s := range schemes {
		shown[n] = s.Name
		row, _ := signing.Named(s.Name)
		row.Until = s.Until
		if !reflect.DeepEqual(row, s) {
			shown[n] += fmt.Sprintf(" (%s %s of %q, key %s, prefix %q, separator %q, rotation %s; %s)",
				s.Encoding, s.Hash, s.Signs, s.Key, s.Prefix, s.Separator, s.Rotation, describeSchemeHeaders(s.Headers))
		}
		if !s.Until.IsZero() {
			shown[n] += " until " + s.Until.UTC().Format(time.RFC3339)
		}
	}
	return "[" + strings.Join(shown, ", ") + "]"
}

func describeSchemeHeaders(headers []signing.Header) string {
	shown := make([]string, len(headers))
	for n, header := range headers {
		shown[n] = fmt.Sprintf("%s: %q", header.Name, header.Text)
	}
	return strings.Join(shown, ", ")
}
