// Package schema checks payloads against the JSON Schemas of declared event types.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hookgov/hookgov/internal/webhook"
)

// location stands for the schema itself, in its references.
const location = "hookgov:///schema.json"

// A check may take leastSteps, and more for each byte of the payload, up to mostSteps.
const (
	leastSteps   = 20_000
	stepsPerByte = 20
	mostSteps    = 1_500_000
	// keptCopies of a schema serve so many checks at once. Any more compile their own.
	keptCopies = 8
)

// ErrTooCostly is a payload that could not be checked within its steps.
var ErrTooCostly = errors.New("too costly to check")

// Limit is the steps that a payload's check may take.
func Limit(payload []byte) int { return min(leastSteps+stepsPerByte*len(payload), mostSteps) }

var (
	// idle has room for every type of two revisions. New fails only for a size of zero.
	idle, _     = lru.New[string, chan *metered](2000)
	english     = message.NewPrinter(language.English)
	pointerPart = strings.NewReplacer("~", "~0", "/", "~1")
)

// Valid says what is wrong with a schema, or returns nil.
func Valid(schema string) error {
	_, giveBack, err := borrow(schema)
	if err == nil {
		giveBack()
	}
	return err
}

// borrow returns a copy that no other check is using.
func borrow(text string) (schema *metered, giveBack func(), err error) {
	copies, known := idle.Get(text)
	if !known {
		copies = make(chan *metered, keptCopies)
		idle.Add(text, copies)
	}
	select {
	case schema = <-copies:
	default:
		schema, err = compile(text)
	}
	return schema, func() {
		select {
		case copies <- schema:
		default:
		}
	}, err
}

func compile(text string) (*metered, error) {
	document, _, err := decode(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	var badPattern error
	compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) {
		pattern, err := regexp.Compile(source)
		if err != nil {
			badPattern = fmt.Errorf("the pattern %s is not in Go's syntax (RE2), which has no look-ahead, look-behind or back-reference: %w",
				webhook.Code(webhook.Shorten(source, 80)), err)
		}
		return pattern, err
	})
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // with no scheme, so that no $ref reads a file
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(location)
	if err != nil && badPattern != nil {
		return nil, badPattern
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, describe(invalid.Err)
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %s, and no other document is read", strings.TrimPrefix(outside.URL, "hookgov:///"))
	}
	if err != nil {
		return nil, err
	}
	var anchored []*jsonschema.Schema
	for _, pointer := range dynamicAnchorsIn(document, "") {
		if part, err := compiler.Compile(location + "#" + pointer); err == nil { // else it only looks like a schema, as in an example
			anchored = append(anchored, part)
		}
	}
	return withMeter(schema, anchored), nil
}

func dynamicAnchorsIn(value any, pointer string) (found []string) {
	switch whole := value.(type) {
	case map[string]any:
		for key, member := range whole {
			if key == "$dynamicAnchor" {
				found = append(found, pointer)
			}
			found = append(found, dynamicAnchorsIn(member, pointer+"/"+url.PathEscape(pointerPart.Replace(key)))...)
		}
	case []any:
		for n, item := range whole {
			found = append(found, dynamicAnchorsIn(item, pointer+"/"+strconv.Itoa(n))...)
		}
	}
	return found
}

// Check returns a payload's first fault, as "at /path: what is wrong", or ErrTooCostly, or nil. It also returns the steps that it took.
func Check(schema string, payload []byte) (steps int, err error) {
	against, giveBack, err := borrow(schema)
	if err != nil {
		return 0, err
	}
	defer giveBack()
	value, longest, err := decode(bytes.NewReader(payload))
	if err != nil {
		return 0, fmt.Errorf("at %w", err)
	}
	steps, err = against.validate(value, longest, Limit(payload))
	return steps, describe(err)
}

func describe(err error) error {
	fault, invalid := errors.AsType[*jsonschema.ValidationError](err)
	if !invalid {
		return err
	}
	fault = firstFault(fault)
	var path strings.Builder
	for _, part := range fault.InstanceLocation {
		path.WriteString("/" + pointerPart.Replace(part))
	}
	if path.Len() == 0 {
		path.WriteString("the top level")
	}
	return fmt.Errorf("at %s: %s", webhook.Shorten(webhook.Printable(path.String()), 150), webhook.Shorten(webhook.Printable(complaint(fault, toldChoices)), 300))
}

// toldChoices is how deep a complaint follows choices within choices.
const toldChoices = 2

// complaint quotes no string of the payload's values, since an error may reach a log or an alert.
func complaint(fault *jsonschema.ValidationError, depth int) string {
	switch broken := fault.ErrorKind.(type) {
	case nil: // it was first met under a not or an if, where the validator keeps no cause
		return "does not fit"
	case *kind.Pattern:
		return "does not match the pattern " + broken.Want
	case *kind.Format:
		return "is not of the format " + broken.Want
	case *kind.Minimum:
		return pastBound("minimum", broken.Got, broken.Want)
	case *kind.Maximum:
		return pastBound("maximum", broken.Got, broken.Want)
	case *kind.ExclusiveMinimum:
		return pastBound("exclusiveMinimum", broken.Got, broken.Want)
	case *kind.ExclusiveMaximum:
		return pastBound("exclusiveMaximum", broken.Got, broken.Want)
	case *kind.MultipleOf:
		return pastBound("multipleOf", broken.Got, broken.Want)
	}
	if len(fault.Causes) == 0 {
		return fault.ErrorKind.LocalizedString(english)
	}
	if depth == 0 {
		return "fits none of its choices"
	}
	var choices []string
	for _, cause := range fault.Causes {
		choices = append(choices, "("+complaint(firstFault(cause), depth-1)+")")
	}
	return "fits none of its choices " + strings.Join(choices, " ")
}

// firstFault follows the causes down by the order of their paths, so that one payload always gets one message.
func firstFault(fault *jsonschema.ValidationError) *jsonschema.ValidationError {
	switch fault.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf: // no one branch is the one that was meant
		return fault
	}
	if len(fault.Causes) == 0 {
		return fault
	}
	return firstFault(slices.MinFunc(fault.Causes, func(a, b *jsonschema.ValidationError) int {
		return slices.Compare(a.InstanceLocation, b.InstanceLocation)
	}))
}
