// Package schema checks payloads against the JSON Schemas of declared event types.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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

var (
	// compiled has room for every type of two revisions. New fails only for a size of zero.
	compiled, _ = lru.New[string, *jsonschema.Schema](2000)
	english     = message.NewPrinter(language.English)
	pointerPart = strings.NewReplacer("~", "~0", "/", "~1")
)

// Valid says what is wrong with a schema, or returns nil.
func Valid(schema string) error {
	_, err := compile(schema)
	return err
}

func compile(text string) (*jsonschema.Schema, error) {
	if schema, known := compiled.Get(text); known {
		return schema, nil
	}
	var document any
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // with no scheme, so that no $ref reads a file
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, describe(invalid.Err)
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %s, and no other document is read", strings.TrimPrefix(outside.URL, "hookgov:///"))
	}
	if err == nil {
		compiled.Add(text, schema)
	}
	return schema, err
}

// Check returns a payload's first fault, as "at /path: what is wrong", or nil.
func Check(schema string, payload []byte) error {
	against, err := compile(schema)
	if err != nil {
		return err
	}
	// As float64, since exact arithmetic on a number such as 1e999999 takes seconds.
	var value any
	if json.Unmarshal(payload, &value) != nil {
		return errors.New("at a number that is too large to check")
	}
	return describe(against.Validate(value))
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
	return fmt.Errorf("at %s: %s", webhook.Shorten(webhook.Printable(path.String()), 150), webhook.Shorten(webhook.Printable(complaint(fault)), 300))
}

// complaint quotes no string of the payload's values, since an error may reach a log or an alert.
func complaint(fault *jsonschema.ValidationError) string {
	switch broken := fault.ErrorKind.(type) {
	case *kind.Pattern:
		return "does not match the pattern " + broken.Want
	case *kind.Format:
		return "is not of the format " + broken.Want
	}
	if len(fault.Causes) == 0 {
		return fault.ErrorKind.LocalizedString(english)
	}
	var choices []string
	for _, cause := range fault.Causes {
		choices = append(choices, "("+complaint(firstFault(cause))+")")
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
