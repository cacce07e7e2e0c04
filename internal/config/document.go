package config

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (l *loader) document(root *yaml.Node) policy.Document {
	document := policy.Document{Policy: policy.Default()}
	byPriority := classesOf(document.Policy)
	table := settings(&document.Policy, byPriority)

	known := readersUnder("", table)
	// These are read last, since they lean on the rest wherever it stands.
	var profiles, endpoints []field
	known["profiles"] = func(f field) { profiles = append(profiles, f) }
	known["endpoints"] = func(f field) { endpoints = append(endpoints, f) }
	known["teams"] = func(f field) { document.Teams = readTeams(f) }
	known["event_types"] = func(f field) { document.EventTypes = readEventTypes(f) }
	known["transforms"] = func(f field) { document.Transforms = readTransforms(f) }
	known["access"] = func(f field) { readAccess(f, &document.Access) }
	known["tenant_limits"] = func(f field) { readTenantLimits(f, &document.TenantLimits) }
	file := l.newScope("", root)
	file.mapping(known)
	if endpoints == nil && root.Kind == yaml.MappingNode {
		file.scope.reject("endpoints", "is missing; list the receivers under it, or write `endpoints: []`")
	}

	for _, priority := range webhook.Priorities {
		document.Priorities[priority] = byPriority[priority]
	}
	for _, f := range profiles {
		readProfiles(f, &document.Policy)
	}
	for _, f := range endpoints {
		document.Endpoints = readEndpoints(f, document.Policy)
	}
	for _, found := range checkPolicy(document.Policy) {
		file.scope.reject(found.field, found.message)
	}
	return document
}

// readersUnder turns the settings whose paths begin with prefix into nested sections.
func readersUnder(prefix string, table []setting) readers {
	known := readers{}
	for _, s := range table {
		rest, under := strings.CutPrefix(s.path, prefix)
		switch key, _, nested := strings.Cut(rest, "."); {
		case under && nested:
			known[key] = func(f field) { f.mapping(readersUnder(prefix+key+".", table)) }
		case under && s.secret != nil:
			known.addSecret(key, s.secret)
		case under:
			known[key] = s.read
		}
	}
	return known
}

func readEndpoints(f field, under policy.Policy) []webhook.Endpoint {
	items := f.items()
	endpoints := make([]webhook.Endpoint, 0, len(items))
	taken := make(map[string]int, len(items))
	for _, item := range items {
		if item.node.Kind != yaml.MappingNode {
			item.fail("this item is not an endpoint; give it a name, a url and a secret, as `key: value`")
			continue
		}
		entry := f.scope.newScope("endpoint", item.node)
		endpoint := readEndpoint(entry)
		for _, found := range checkUnder(under, endpoint) {
			entry.scope.reject(found.field, found.message)
		}
		if first, repeated := taken[endpoint.Name]; repeated {
			entry.scope.reject("name", fmt.Sprintf("the endpoint on line %d is already named %q; rename one of the two", first, endpoint.Name))
		} else {
			taken[endpoint.Name] = item.line
		}
		endpoints = append(endpoints, endpoint)
	}
	slices.SortFunc(endpoints, func(a, b webhook.Endpoint) int { return cmp.Compare(a.Name, b.Name) })
	return endpoints
}

// fileKeys leads from an endpoint's fields to the keys that set them, where the two differ.
var fileKeys = map[string]string{
	"username":    "basic_auth.username",
	"password":    "basic_auth.password",
	"client_cert": "tls.cert_file",
	"client_key":  "tls.key_file",
	"ca":          "tls.ca_file",
}

func readEndpoint(entry field) webhook.Endpoint {
	var e webhook.Endpoint
	s := entry.scope
	known := readersUnder("", s.checker.endpointSettings(&e))
	readContacts := known["contacts"]
	known["contacts"] = func(list field) { // each address gets its own line
		readContacts(list)
		if !s.failed[list.path] {
			for _, item := range list.items() {
				if complaint := badAddress(item.node.Value); complaint != "" {
					item.fail("%s", complaint)
				}
			}
		}
	}
	entry.mapping(known)
	written := func(key string) bool { return s.lines[key] != 0 }
	if !written("secret") {
		s.reject("secret", "is missing, and nothing is sent unsigned; add secret_env, secret_file or secret")
	}
	if written("events") && len(e.Events) == 0 {
		s.reject("events", "is empty; list the events, or leave the key out to get all")
	}
	if written("overlap_until") && !written("previous_secret") {
		s.reject("overlap_until", "has no previous secret to end; add previous_secret_env, or remove it")
	}
	for _, found := range s.checker.normalize(&e) {
		s.reject(cmp.Or(fileKeys[found.field], found.field), found.message)
	}
	return e
}

func readHeaders(f field) map[string]webhook.Secret {
	headers := map[string]webhook.Secret{}
	for _, p := range f.pairs() {
		if !isHeaderName(p.key.Value) || isEmpty(p.value) {
			f.line = p.key.Line
			f.fail("this is not a header's name and value; write `Name: value`, with the value in quotes")
			continue
		}
		name := http.CanonicalHeaderKey(p.key.Value)
		switch value := f.child(name, p); {
		case p.value.Kind != yaml.MappingNode:
			headers[name] = webhook.Secret(value.literal())
		case len(p.value.Content) != 2:
			value.fail("needs one source; write {env: VARIABLE} or {file: PATH}")
		default:
			keep := func(source func(field) string) func(field) {
				return func(f field) {
					if text := source(f); text != "" {
						headers[name] = webhook.Secret(text)
					}
				}
			}
			value.mapping(readers{"env": keep(field.fromEnv), "file": keep(field.fromFile)})
		}
	}
	return headers
}
