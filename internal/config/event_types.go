package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/schema"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxEventDescriptionBytes = 1000
	// maxDeclaredBytes bounds an example, and a schema.
	maxDeclaredBytes = 64 << 10
)

func eventTypeSettings(t *policy.EventType) []setting {
	inJSON := func(path string, text *string, check func() string) setting {
		return setting{
			path: path, read: func(f field) { *text = f.asJSON() },
			check: func(f *findings) {
				if len(*text) > maxDeclaredBytes {
					f.add(path, fmt.Sprintf("is %d bytes as JSON; the limit is %d KiB, so shorten it", len(*text), maxDeclaredBytes>>10))
				} else if *text != "" {
					f.add(path, check())
				}
			},
			show: func() string { return *text }, mask: func(text string) string { return webhook.Shorten(text, 60) },
		}
	}
	return []setting{
		optional("description", &t.Description, "", lines(maxEventDescriptionBytes)),
		optional("summary", &t.Summary, "", summaries).checkedBy(func(f *findings) { f.add("summary", badSummary(*t)) }),
		one("hidden", &t.Hidden, switches),
		optional("team", &t.Team, "", labels("team")),
		optional("expect_every", &t.ExpectEvery, 0, durations(time.Second, year)),
		inJSON("example", &t.Example, func() string { return badExample(*t) }),
		inJSON("schema", &t.Schema, func() string {
			if err := schema.Valid(t.Schema); err != nil {
				return fmt.Sprintf("is not a JSON Schema that can be used: %v; mend it, and keep all of it in this one document", err)
			}
			return ""
		}),
	}
}

func badExample(t policy.EventType) string {
	if _, err := (webhook.Event{Name: "example", Payload: []byte(t.Example)}).Normalize(); err != nil || t.Schema == "" || schema.Valid(t.Schema) != nil {
		return complaintOf(err)
	}
	if _, err := schema.Check(t.Schema, []byte(t.Example)); err != nil {
		return fmt.Sprintf("breaks the schema %v; mend one of the two", err)
	}
	return ""
}

func hasUsableExample(t policy.EventType) bool {
	return badExample(policy.EventType{Example: t.Example}) == ""
}

func badSummary(t policy.EventType) string {
	if t.Summary == "" {
		return ""
	}
	if complaint := summaries.check(t.Summary); complaint != "" || !hasUsableExample(t) {
		return complaint
	}
	if _, err := filter.Write(t.Summary, filter.Text, t.ExampleAs("example")); err != nil {
		return "fails on the example: " + err.Error()
	}
	return ""
}

func badEventName(name string) string {
	_, err := webhook.Event{Name: name, Payload: []byte("{}")}.Normalize()
	if strings.Contains(name, "*") {
		return "holds a *; declare each event by its exact name"
	}
	return complaintOf(err)
}

func readEventTypes(section field) map[string]policy.EventType {
	types, taken := map[string]policy.EventType{}, map[string]int{}
	for _, item := range section.items() {
		if item.node.Kind != yaml.MappingNode {
			item.fail("this item is not an event type; write `- name: invoice.paid`")
			continue
		}
		var name string
		var declared policy.EventType
		entry, table := section.scope.newScope("event_types", item.node), eventTypeSettings(&declared)
		known := readersUnder("", table)
		known["name"] = scalar(&name, parseText)
		known["schema_file"] = func(f field) {
			if text := f.fromFile(); text != "" && !f.scope.masked {
				declared.Schema = f.compact(text)
			}
		}
		entry.mapping(known)
		declared.Description = strings.Join(strings.Fields(declared.Description), " ") // YAML's block text has line breaks

		var found findings
		found.add("name", badEventName(name))
		if first, repeated := taken[name]; repeated {
			found.add("name", fmt.Sprintf("%q is already declared on line %d; keep one of the two", name, first))
		}
		if entry.scope.lines["schema"] != 0 && entry.scope.lines["schema_file"] != 0 {
			found.add("schema_file", "cannot go with schema; keep one of the two")
		}
		found.settings(table)
		for _, finding := range found {
			entry.scope.reject(finding.field, finding.message)
		}
		taken[name] = cmp.Or(taken[name], item.line)
		if len(found) == 0 { // or the policy's check would report it again
			types[name] = declared
		}
	}
	return types
}

func (f *findings) eventTypes(p policy.Policy) {
	types := p.EventTypes
	if len(types) > maxNamed {
		f.add("event_types", fmt.Sprintf("has %d; the limit is %d, and an event need not be declared to be sent", len(types), maxNamed))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		f.add("event_types", badEventName(name))
		f.under("event_types."+name+".", eventTypeSettings(new(types[name])))
		f.add("event_types."+name+".team", complaintOf(CheckUnder(p, webhook.Endpoint{Team: types[name].Team})))
	}
}

func (d *diff) eventTypes(before, after map[string]policy.EventType) {
	for _, name := range keysOfEither(before, after) {
		was, existed := before[name]
		is, exists := after[name]
		d.presence("event_types."+name, existed, exists)
		if existed && exists {
			d.settings("event_types."+name+".", eventTypeSettings(&was), eventTypeSettings(&is))
		}
	}
}

// asJSON reads a value that is written in YAML, or as JSON in a string.
func (f field) asJSON() string {
	if f.node.Kind != yaml.ScalarNode {
		return f.scope.toJSON(f.node)
	}
	if text, ok := f.text(); ok {
		return f.compact(text)
	}
	return ""
}

func (f field) compact(text string) string {
	var out bytes.Buffer
	if err := json.Compact(&out, []byte(text)); err != nil {
		f.fail("is not valid JSON: %v; mend it, write it as YAML with no quotes around it, or name a schema's file in schema_file", err)
		return ""
	}
	return out.String()
}

// toJSON keeps the order of keys, and dates and numbers as they are written, which decoding the YAML would not.
func (l *loader) toJSON(node *yaml.Node) string {
	quote := func(text string) string {
		var out strings.Builder
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text) // no string fails
		return strings.TrimSpace(out.String())
	}
	var parts []string
	node = resolve(node)
	switch {
	case node.Kind == yaml.MappingNode:
		for _, p := range l.pairs(node) {
			parts = append(parts, quote(p.key.Value)+":"+l.toJSON(p.value))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, l.toJSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case isEmpty(node):
		return "null"
	case node.Tag == "!!bool":
		return strings.ToLower(node.Value)
	case (node.Tag == "!!int" || node.Tag == "!!float") && json.Valid([]byte(node.Value)):
		return node.Value
	}
	return quote(node.Value)
}
