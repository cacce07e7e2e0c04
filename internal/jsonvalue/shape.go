package jsonvalue

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// FieldChange is how a field differs between two sets of values. Was is empty for one that is new, and Is for one that is gone.
type FieldChange struct {
	// Path is written as in lines[].price. It is empty for the value as a whole.
	Path    string
	Was, Is string
}

const (
	deepestField = 8
	mostFields   = 5000
)

// fieldName leaves out the keys that are more likely to be data, such as addresses and IDs.
var (
	fieldName = regexp.MustCompile(`^[\pL_$@][\pL\pN_$-]{0,63}$`)
	idInName  = regexp.MustCompile(`\pN.*\pN.*\pN.*\pN|^\pL{1,4}_\pN|^\p{Ll}{1,4}_.*\p{Lu}.*\p{Lu}`)
)

// shape has the kinds of value that each path has.
type shape map[string][]string

// CompareShapes finds the fields that all of one set have and none of the other, and those whose kinds the two do
// not share. It names no value, and nothing within a field that has itself changed.
func CompareShapes(before, after [][]byte) (changes []FieldChange) {
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	was, inAllBefore := merge(before)
	is, inAllAfter := merge(after)
	paths := slices.Concat(inAllBefore, inAllAfter)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		shared := slices.ContainsFunc(was[path], func(kind string) bool { return slices.Contains(is[path], kind) })
		withinChange := slices.ContainsFunc(changes, func(c FieldChange) bool { return within(path, c.Path) })
		// An empty list says nothing of its items.
		inEmptyList := listIsEmpty(path, was) || listIsEmpty(path, is)
		if !shared && !withinChange && !inEmptyList {
			changes = append(changes, FieldChange{path, strings.Join(was[path], " or "), strings.Join(is[path], " or ")})
		}
	}
	return changes
}

func within(path, parent string) bool {
	return parent == "" || strings.HasPrefix(path, parent+".") || strings.HasPrefix(path, parent+"[]")
}

func listIsEmpty(path string, of shape) bool {
	end := strings.LastIndex(path, "[]")
	return end >= 0 && of[path[:end+len("[]")]] == nil
}

// merge returns the shape of them all together, and the paths that each has.
func merge(values [][]byte) (all shape, inAll []string) {
	all = shape{}
	seenIn := map[string]int{}
	for _, value := range values {
		own := shape{}
		decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		_ = own.read(decoder, "", 0) // a payload is valid JSON
		for path, kinds := range own {
			seenIn[path]++
			all.add(path, kinds...)
		}
	}
	maps.DeleteFunc(seenIn, func(_ string, times int) bool { return times < len(values) })
	return all, slices.Collect(maps.Keys(seenIn))
}

func (s shape) add(path string, kinds ...string) {
	all := slices.Concat(s[path], kinds)
	slices.Sort(all)
	s[path] = slices.Compact(all)
}

var kindNames = map[jsontext.Kind]string{'n': "null", 't': "boolean", 'f': "boolean", '"': "string", '0': "number", '[': "array", '{': "object"}

func (s shape) read(decoder *jsontext.Decoder, path string, depth int) error {
	kind := decoder.PeekKind()
	if len(s) < mostFields {
		s.add(path, kindNames[kind])
	}
	if kind != '{' && kind != '[' || depth == deepestField {
		return decoder.SkipValue()
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		inner, err := pathOfNext(decoder, kind, path)
		if err != nil {
			return err
		}
		if err := s.read(decoder, inner, depth+1); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

func pathOfNext(decoder *jsontext.Decoder, in jsontext.Kind, path string) (string, error) {
	if in == '[' {
		return path + "[]", nil
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return "", err
	}
	name := token.String()
	if !fieldName.MatchString(name) || idInName.MatchString(name) {
		name = "*"
	}
	return strings.TrimPrefix(path+"."+name, "."), nil
}
