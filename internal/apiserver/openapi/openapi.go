// Package openapi is the description of the REST routes, which `make generate` writes from the .proto files.
package openapi

import (
	_ "embed"
	"encoding/json"
	"errors"

	"go.yaml.in/yaml/v3"
)

var (
	//go:embed openapi.yaml
	generated []byte
	//go:embed patch.yaml
	patch []byte
)

type object = map[string]any

// JSON returns it with patch.yaml applied.
func JSON() ([]byte, error) {
	var document, changes object
	if err := errors.Join(yaml.Unmarshal(generated, &document), yaml.Unmarshal(patch, &changes)); err != nil {
		return nil, err
	}
	merge(document, changes)
	return json.MarshalIndent(document, "", "  ")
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
