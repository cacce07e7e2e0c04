package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/agnivade/levenshtein"

	"github.com/hookgov/hookgov/internal/webhook"
)

// scope is a part of the file that is checked as a whole once it has been read:
// the policy, or one endpoint. It leads the checks' findings back to lines.
type scope struct {
	*loader
	// prefix begins every key path in a message.
	prefix string
	// lines is by key path; that of "" is where the scope begins.
	lines map[string]int
	// failed holds the paths already reported, of which the checks need say no more.
	failed map[string]bool
}

func (l *loader) newScope(prefix string, node *yaml.Node) field {
	return field{scope: &scope{l, prefix, map[string]int{"": node.Line}, map[string]bool{}}, node: node, line: node.Line}
}

// reject reports a finding at the line of its key, or of the nearest one around
// it. An empty message is no finding.
func (s *scope) reject(path, message string) {
	if message == "" || s.failed[path] {
		return
	}
	at := path
	for s.lines[at] == 0 && at != "" {
		at = at[:max(0, strings.LastIndexByte(at, '.'))]
	}
	field{scope: s, path: path, line: s.lines[at]}.fail("%s", message)
}

// field is a value in the file, and where it stands.
type field struct {
	scope *scope
	path  string
	line  int
	node  *yaml.Node
}

func join(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}

func (f field) fail(format string, args ...any) {
	f.scope.failed[f.path] = true
	message := fmt.Sprintf(format, args...)
	if path := join(f.scope.prefix, f.path); path != "" {
		message = path + ": " + message
	}
	f.scope.problem(f.line, "%s", message)
}

func (f field) child(key string, p pair) field {
	child := field{scope: f.scope, path: join(f.path, key), line: p.key.Line, node: p.value}
	f.scope.lines[child.path] = child.line
	return child
}

// pairs lists a mapping's entries. A section with nothing in it has none.
func (f field) pairs() []pair {
	if f.node.Kind != yaml.MappingNode && !isEmpty(f.node) {
		f.fail("expected keys and their values; write `key: value` on each line")
		return nil
	}
	return f.scope.pairs(f.node)
}

// readers says how to read each key of a mapping.
type readers map[string]func(field)

func (f field) mapping(known readers) {
	for _, p := range f.pairs() {
		key := strings.ToLower(p.key.Value)
		if read := known[key]; read != nil {
			read(f.child(key, p))
			continue
		}
		keys := slices.Sorted(maps.Keys(known))
		at := field{scope: f.scope, path: f.path, line: p.key.Line}
		if near := nearest(key, keys); near != "" {
			at.fail("unknown key%s; did you mean %q?", mention(p), near)
		} else {
			at.fail("unknown key%s; the keys here are %s", mention(p), strings.Join(keys, ", "))
		}
	}
}

func (f field) items() []field {
	switch {
	case isEmpty(f.node):
		f.fail("has no value; list its items, or write []")
	case f.node.Kind != yaml.SequenceNode:
		f.fail("expected a list; write [a, b], or one item a line after `- `")
	default:
		items := make([]field, len(f.node.Content))
		for i, node := range f.node.Content {
			items[i] = field{scope: f.scope, path: f.path, line: node.Line, node: resolve(node)}
		}
		return items
	}
	return nil
}

// text returns a scalar as it was written, so that 0123 and 1e3 stay what they are.
func (f field) text() (string, bool) {
	switch {
	case f.node.Kind != yaml.ScalarNode:
		f.fail("expected a single value; if it begins with [ or {, put it in quotes")
	case f.node.Style&yaml.TaggedStyle != 0 && f.node.Tag != "!!str":
		f.fail("YAML reads a leading ! as a tag; put the value in quotes")
	case isEmpty(f.node):
		f.fail(`has no value; give it one, in quotes if it begins with # or &, since YAML reads an unquoted #name as a comment`)
	default:
		return f.node.Value, true
	}
	return "", false
}

// scalar returns a reader that parses one value into target.
func scalar[T any](target *T, parse func(string) (T, error)) func(field) {
	return func(f field) {
		text, ok := f.text()
		if !ok {
			return
		}
		value, err := parse(text)
		if err != nil {
			f.fail("%v", err)
			return
		}
		*target = value
	}
}

// list returns a reader that replaces target with a list of values.
func list[T any](target *[]T, parse func(string) (T, error)) func(field) {
	return func(f field) {
		*target = nil
		for _, item := range f.items() {
			var value T
			scalar(&value, parse)(item)
			*target = append(*target, value)
		}
	}
}

func parseText(text string) (string, error) { return text, nil }

func parseInt[T ~int](text string) (T, error) {
	number, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number in range; write digits only, such as 5", webhook.Shorten(text, 40))
	}
	return T(number), nil
}

func parseFloat(text string) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) {
		return 0, fmt.Errorf("%q is not a number; write digits and a point only, such as 0.25", webhook.Shorten(text, 40))
	}
	return number, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("is neither true nor false; write one of the two")
}

func parseTime(text string) (time.Time, error) {
	// RFC 3339 allows a space for the T, and `date` and databases print one.
	moment, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
	if err != nil {
		return moment, errors.New("is not an RFC 3339 time; write it as 2026-01-02T15:04:05Z, or with a zone such as +02:00")
	}
	return moment, nil
}

// nearest returns the known key that a mistyped one most likely stands for, or "".
func nearest(typed string, known []string) string {
	if len(typed) < 2 || len(typed) > 64 {
		return ""
	}
	best, least := "", max(2, len(typed)/3)+1
	for _, key := range known {
		if distance := levenshtein.ComputeDistance(typed, key); distance < least {
			best, least = key, distance
		}
	}
	for _, key := range known {
		// A part of the name, such as threshold for failure_threshold.
		if best == "" && len(typed) > 3 && strings.Contains(key, typed) {
			best = key
		}
	}
	return best
}
