// Package openapi is the description of the REST routes, which `make generate` writes from the .proto files.
package openapi

import (
	_ "embed"
	"encoding/json"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	//go:embed openapi.yaml
	generated []byte
	//go:embed patch.yaml
	patch []byte
)

type object = map[string]any

// JSON returns it with patch.yaml applied, and with what only the code knows. takesKey says which calls an Idempotency-Key has done once.
func JSON(takesKey func(protoreflect.MethodDescriptor) bool) ([]byte, error) {
	var document, changes object
	if err := errors.Join(yaml.Unmarshal(generated, &document), yaml.Unmarshal(patch, &changes)); err != nil {
		return nil, err
	}
	merge(document, changes)
	merge(document, object{"components": object{"schemas": object{"Endpoint": object{"properties": settingChoices()}}}})
	for _, methods := range document["paths"].(object) {
		for _, operation := range methods.(object) {
			if err := offerKey(operation.(object), takesKey); err != nil {
				return nil, err
			}
		}
	}
	return json.MarshalIndent(document, "", "  ")
}

// settingChoices lists the values of the settings that are strings in the .proto files. An empty one is unset.
func settingChoices() object {
	properties := object{}
	for _, setting := range webhook.Settings {
		if len(setting.Choices) > 0 {
			properties[setting.Key] = object{"enum": append([]string{""}, setting.Choices...)}
		}
	}
	return properties
}

func offerKey(operation object, takesKey func(protoreflect.MethodDescriptor) bool) error {
	name := string(v1.File_hookgov_v1_delivery_proto.Package()) + "." + strings.Replace(operation["operationId"].(string), "_", ".", 1)
	method, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name))
	if err != nil {
		return err
	}
	if takesKey(method.(protoreflect.MethodDescriptor)) {
		parameters, _ := operation["parameters"].([]any)
		operation["parameters"] = append(parameters, object{"$ref": "#/components/parameters/IdempotencyKey"})
	}
	return nil
}

func merge(into, changes object) {
	for key, change := range changes {
		inner, nested := change.(object)
		switch existing, both := into[key].(object); {
		case change == nil:
			delete(into, key)
		case nested && both:
			merge(existing, inner)
		default:
			into[key] = change
		}
	}
}
