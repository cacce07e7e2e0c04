package webhook

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Setting declares one of an endpoint's. The policy file's reader, the checks, the diff, the API, the command line and
// the files of import and export all go by it. Its field is a switch, a text, an int or a float64, whose zero is left out.
type Setting struct {
	// Key is its name everywhere: in its field's JSON, the policy file, the API's message and, with dashes, its flag.
	Key string
	// Compound marks one of several parts. It needs nothing else here, and code of its own in each place.
	Compound bool
	// ShapesRequest says that it changes what is sent, or how the answer is judged, so that to change it may mend an endpoint.
	ShapesRequest bool

	// A text is one of Choices, or else a line of up to MaxBytes. Package config has the checks that these cannot say.
	Choices  []string
	MaxBytes int
	// A number is from Least to Most. Default is not for an inherited one, where it would hide the profile's.
	Least, Most, Default float64

	// Label and Unit stand before and after its value in `endpoint show`.
	Label, Unit string
	// Help, Placeholder and Alias are its flag's.
	Help, Placeholder, Alias string
	// Clearable offers it to --clear, as a compound one and an inherited switch always are.
	Clearable bool
}

// SettingNamed finds one by its key.
func SettingNamed(key string) (Setting, bool) {
	for _, setting := range Settings {
		if setting.Key == key {
			return setting, true
		}
	}
	return Setting{}, false
}

// SettingKeys returns the given words, and then the key of every setting that is not among them.
// A listing thus keeps the order that its users know, and still gains each new setting.
func SettingKeys(first string) []string {
	keys := strings.Fields(first)
	for _, setting := range Settings {
		if !slices.Contains(keys, setting.Key) {
			keys = append(keys, setting.Key)
		}
	}
	return keys
}

// Of returns its field, which can be set, in the struct that holder points to: an Endpoint, an Inherited or the API's
// message. The value is not valid if that has no such field.
func (s Setting) Of(holder any) reflect.Value {
	value := reflect.ValueOf(holder).Elem()
	index, found := fieldsByKey(value.Type())[s.Key]
	if !found {
		return reflect.Value{}
	}
	return value.FieldByIndex(index)
}

// knownFields keeps fieldsByKey's answers, since an import asks for each setting of 10,000 endpoints.
var knownFields sync.Map

func fieldsByKey(holder reflect.Type) map[string][]int {
	if known, found := knownFields.Load(holder); found {
		return known.(map[string][]int)
	}
	indexes := map[string][]int{}
	for _, field := range reflect.VisibleFields(holder) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			indexes[key] = field.Index
		}
	}
	knownFields.Store(holder, indexes)
	return indexes
}

func choices[T ~string](values ...T) []string {
	names := make([]string, len(values))
	for n, value := range values {
		names[n] = string(value)
	}
	return names
}
