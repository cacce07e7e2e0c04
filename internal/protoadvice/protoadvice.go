// Package protoadvice says how to mend JSON that protojson has refused.
package protoadvice

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// On finds the first field that protojson refuses, and says what to write there, as
// protojson does not. It returns "" for text that is no JSON object.
func On(object json.RawMessage, of protoreflect.MessageDescriptor) string {
	var given map[string]json.RawMessage
	if json.Unmarshal(object, &given) != nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, field := given[name], of.Fields().ByJSONName(name)
		if field == nil {
			field = of.Fields().ByTextName(name)
		}
		switch {
		case field == nil:
			return "use only the fields " + namesOf(of.Fields())
		case !utf8.Valid(value):
			return fmt.Sprintf("field %s contains invalid UTF-8", name)
		case protojson.Unmarshal(fmt.Appendf(nil, "{%q:%s}", name, value), dynamicpb.NewMessage(of)) == nil:
			continue
		}
		if inner := field.Message(); inner != nil && !field.IsMap() && inner.ParentFile().Package() == of.ParentFile().Package() {
			items := []json.RawMessage{value}
			if field.IsList() && json.Unmarshal(slices.Clone(value), &items) != nil {
				items = nil
			}
			for _, item := range items {
				if advice := On(item, inner); advice != "" {
					return advice
				}
			}
		}
		return fmt.Sprintf("write %s as %s", name, formOf(field))
	}
	return ""
}

var wellKnownForms = map[protoreflect.FullName]string{
	"google.protobuf.Duration":  `seconds in a string, such as "1800s"`,
	"google.protobuf.Timestamp": `a time in a string, such as "2026-01-02T03:04:05Z"`,
	"google.protobuf.FieldMask": `names in camel case in one string, such as "url,maxInFlight"`,
}

func formOf(field protoreflect.FieldDescriptor) string {
	var form string
	switch field.Kind() {
	case protoreflect.EnumKind:
		form = "one of " + namesOf(field.Enum().Values())
	case protoreflect.BoolKind:
		form = "true or false"
	case protoreflect.StringKind, protoreflect.BytesKind:
		form = "a string"
		if field.Name() == "payload" {
			form = `JSON text inside a string, such as "{\"id\": 7}"`
		}
	case protoreflect.MessageKind:
		form = wellKnownForms[field.Message().FullName()]
		if form == "" {
			form = "an object"
		}
	case protoreflect.DoubleKind:
		form = "a number"
	default:
		form = "a whole number"
	}
	switch {
	case field.IsMap():
		return "an object, each value being " + formOf(field.MapValue())
	case field.IsList():
		return "a list, each item being " + form
	}
	return form
}

func namesOf[D protoreflect.Descriptor](all interface {
	Len() int
	Get(int) D
},
) string {
	var names []string
	for i := range all.Len() {
		if name := string(all.Get(i).Name()); !strings.HasSuffix(name, "_UNSPECIFIED") {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
