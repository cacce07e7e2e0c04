package schema

import (
	"reflect"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// This file bounds a check. The validator has no limit of its own: under a recursive oneOf it tries each level
// again for each branch above, and it keeps an error for every fault. So each of a schema's parts is put behind a
// gate, which counts the steps, remembers what a $ref has said of a value, and keeps few faults.

const (
	// keptFaults is enough to choose the first from.
	keptFaults   = 100
	bytesPerStep = 100
	// stepsToRemember makes the steps bound the memory too.
	stepsToRemember = 4
)

// metered is a compiled schema, which makes one check at a time.
type metered struct {
	root *jsonschema.Schema
	// rootFractions are paid as a check begins, since no gate stands before the root.
	rootFractions fractions
	// anchored are the parts that a $dynamicRef may choose.
	anchored []*jsonschema.Schema
	// remembers is false if a part's verdict can depend on the way to it.
	remembers bool
	check
}

// check is the state of the one under way.
type check struct {
	left int
	// longest is the steps for the digits of the payload's longest number.
	longest int
	// faults counts those that are held, and choices the parts under way that may fail and leave the payload valid.
	faults, choices int
	// first is the earliest fault that no choice can make good.
	first    *jsonschema.ValidationError
	verdicts map[visit]*jsonschema.ValidationError
}

// visit is a part of the schema at an object or a list, which is known by its address.
type visit struct {
	part  *jsonschema.Schema
	value uintptr
}

// stopped ends a check early, as a panic, since the validator offers no other way. Without a fault, the steps ran out.
type stopped struct{ fault *jsonschema.ValidationError }

// validate returns a fault, or ErrTooCostly, and the steps that it took.
func (m *metered) validate(value any, longest, allowed int) (steps int, err error) {
	m.check = check{left: allowed, longest: longest, verdicts: map[visit]*jsonschema.ValidationError{}}
	defer func() {
		steps = allowed - m.left
		m.check = check{}
		switch cause := recover().(type) {
		case nil:
		case stopped:
			err = ErrTooCostly
			if cause.fault != nil {
				err = cause.fault
			}
		default:
			panic(cause)
		}
	}()
	m.pay(m.rootFractions.stepsAt(value, longest))
	return 0, m.root.Validate(value)
}

func (c *check) pay(steps int) {
	c.left -= steps
	if c.left < 0 {
		panic(stopped{})
	}
}

// gate stands before a part of the schema.
type gate struct {
	*metered
	part      *jsonschema.Schema
	fractions fractions
	// choice says that the part may fail in a valid payload, and shared that a reference leads to it.
	choice, shared bool
}

// Validate implements jsonschema.SchemaExt.
func (g *gate) Validate(ctx *jsonschema.ValidatorContext, value any) {
	g.pay(stepsFor(g.part, value) + g.fractions.stepsAt(value, g.longest))
	held := g.faults
	fault := g.verdictOn(ctx, value)
	g.faults = held
	if fault == nil {
		return
	}
	certain := g.choices == 0 && !g.choice
	if certain && g.first == nil {
		g.first = fault
	}
	switch {
	case g.faults < keptFaults:
		g.faults++
		ctx.AddErr(fault)
	case certain:
		panic(stopped{g.first})
	default:
		ctx.AddErr(anotherFault)
	}
}

// anotherFault stands for one that is not kept.
var anotherFault = &jsonschema.ValidationError{InstanceLocation: []string{"…"}, ErrorKind: &kind.Group{}}

func (g *gate) verdictOn(ctx *jsonschema.ValidatorContext, value any) *jsonschema.ValidationError {
	at, remembered := g.visitOf(value)
	if fault, known := g.verdicts[at]; known {
		return fault
	}
	if g.choice {
		g.choices++
	}
	fault, _ := ctx.Validate(g.part, value, nil).(*jsonschema.ValidationError) //nolint:errorlint // it returns no other, and none wrapped
	if g.choice {
		g.choices--
	}
	if fault != nil {
		fault = firstFault(fault)
	}
	if remembered {
		g.pay(stepsToRemember)
		g.verdicts[at] = fault
	}
	return fault
}

func (g *gate) visitOf(value any) (at visit, remembered bool) {
	if !g.shared || !g.remembers || sizeOf(value) == 0 {
		return visit{}, false
	}
	return visit{g.part, reflect.ValueOf(value).Pointer()}, true
}

// sizeOf counts an object's or a list's own members.
func sizeOf(value any) int {
	switch whole := value.(type) {
	case map[string]any:
		return len(whole)
	case []any:
		return len(whole)
	}
	return 0
}

// stepsFor is the work of one part at one value, apart from its fractions and its own parts.
func stepsFor(part *jsonschema.Schema, value any) int {
	steps := 1 + len(part.Required)/10 + sizeOf(value)*(1+len(part.PatternProperties))/10
	if part.Enum != nil {
		steps += len(part.Enum.Values) / 10
	}
	switch v := value.(type) {
	case string:
		if part.Pattern != nil || part.Format != nil || part.MinLength != nil || part.MaxLength != nil {
			steps += len(v) / bytesPerStep
		}
	case map[string]any:
		for key := range v {
			steps += len(part.PatternProperties) * len(key) / bytesPerStep
		}
	}
	return steps
}

// withMeter puts a gate on each way from one part of a schema to another.
func withMeter(root *jsonschema.Schema, anchored []*jsonschema.Schema) *metered {
	m := &metered{root: root, rootFractions: fractionsOf(root), anchored: anchored, remembers: true}
	var parts []*jsonschema.Schema
	seen := map[*jsonschema.Schema]bool{}
	note := func(part *jsonschema.Schema) {
		if part != nil && !seen[part] {
			seen[part] = true
			parts = append(parts, part)
		}
	}
	for _, part := range append(anchored, root) {
		note(part)
	}
	for n := 0; n < len(parts); n++ { // which grows meanwhile
		m.gateParts(parts[n], note)
	}
	return m
}

func (m *metered) gateParts(s *jsonschema.Schema, note func(*jsonschema.Schema)) {
	behind := func(g gate) *jsonschema.Schema {
		if g.part == nil {
			return nil
		}
		note(g.part)
		g.metered = m
		g.fractions = fractionsOf(m.behindOneGate(g.part)...)
		return standIn(&g)
	}
	required := func(part *jsonschema.Schema) *jsonschema.Schema { return behind(gate{part: part}) }

	if s.Format != nil {
		s.Format = byItsGrammar(s.Format)
	}
	if s.UniqueItems {
		s.UniqueItems = false
		s.Extensions = append(s.Extensions, uniqueItems{m})
	}
	s.Ref = behind(gate{part: s.Ref, shared: true})
	for _, part := range []**jsonschema.Schema{&s.Not, &s.If, &s.Contains} {
		*part = behind(gate{part: *part, choice: true})
	}
	for _, parts := range [][]*jsonschema.Schema{s.AnyOf, s.OneOf} {
		for n, part := range parts {
			parts[n] = behind(gate{part: part, choice: true})
		}
	}
	for _, part := range []**jsonschema.Schema{&s.Then, &s.Else, &s.PropertyNames, &s.UnevaluatedProperties, &s.Items2020, &s.UnevaluatedItems} {
		*part = required(*part)
	}
	tuple, _ := s.Items.([]*jsonschema.Schema)
	for _, parts := range [][]*jsonschema.Schema{s.AllOf, s.PrefixItems, tuple} {
		for n, part := range parts {
			parts[n] = required(part)
		}
	}
	for _, either := range []*any{&s.AdditionalProperties, &s.Items, &s.AdditionalItems} {
		if part, isSchema := (*either).(*jsonschema.Schema); isSchema {
			*either = required(part)
		}
	}
	replaceEach(s.Properties, required)
	replaceEach(s.PatternProperties, required)
	replaceEach(s.DependentSchemas, required)
	for name, either := range s.Dependencies {
		if part, isSchema := either.(*jsonschema.Schema); isSchema {
			s.Dependencies[name] = required(part)
		}
	}

	// The validator chooses these two's targets as it goes, so only the targets' own parts can have gates.
	note(s.RecursiveRef)
	if s.DynamicRef != nil {
		note(s.DynamicRef.Ref)
	}
	if s.RecursiveRef != nil || s.DynamicRef != nil || s.UnevaluatedProperties != nil || s.UnevaluatedItems != nil {
		m.remembers = false
	}
}

// behindOneGate adds to a part the targets that the validator may choose for it, which can have no gates of their own.
func (m *metered) behindOneGate(part *jsonschema.Schema) []*jsonschema.Schema {
	switch {
	case part.DynamicRef != nil:
		return append([]*jsonschema.Schema{part, part.DynamicRef.Ref}, m.anchored...)
	case part.RecursiveRef != nil:
		return []*jsonschema.Schema{part, part.RecursiveRef, m.root}
	}
	return []*jsonschema.Schema{part}
}

func replaceEach[Key comparable](parts map[Key]*jsonschema.Schema, replace func(*jsonschema.Schema) *jsonschema.Schema) {
	for key, part := range parts {
		parts[key] = replace(part)
	}
}

// standIn is a schema with no keyword but a gate. It keeps the part's private fields, which say what resource that is in.
func standIn(g *gate) *jsonschema.Schema {
	bare := *g.part
	for declared, field := range reflect.ValueOf(&bare).Elem().Fields() {
		if declared.IsExported() {
			field.SetZero()
		}
	}
	bare.DraftVersion, bare.Location = g.part.DraftVersion, g.part.Location
	bare.Extensions = []jsonschema.SchemaExt{g}
	return &bare
}
