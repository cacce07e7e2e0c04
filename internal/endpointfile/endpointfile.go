// Package endpointfile reads and writes endpoints with their secrets, as JSON Lines or CSV. A line
// or a row has the fields of the API's Endpoint, with secret and previous_secret. No message quotes a value.
package endpointfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/protoadvice"
	"github.com/hookgov/hookgov/internal/webhook"
)

const example = `{"name":"crm","url":"https://crm.example.com/hooks","secret":"whsec_..."}`

// Entry is an endpoint, and the line on which it begins.
type Entry struct {
	Line int
	*v1.PortableEndpoint
}

// Problem is what is wrong with a line.
type Problem struct {
	Line    int
	Message string
}

// record is one endpoint's JSON, by field.
type record map[string]json.RawMessage

var (
	endpointFields = new(v1.Endpoint).ProtoReflect().Descriptor().Fields()
	secretFields   = new(v1.PortableEndpoint).ProtoReflect().Descriptor().Fields()
	// columns are the fields that a file may have, in the order in which they are written.
	columns = webhook.SettingKeys(`name tenant url secret previous_secret overlap_ends_at events filter body svix_headers
		paused description contacts`)
)

// column finds a field in any letter case, and with or without what parts its words.
func column(name string) (protoreflect.FieldDescriptor, error) {
	plain := strings.NewReplacer("_", "", "-", "", " ", "")
	for _, known := range columns {
		if strings.EqualFold(plain.Replace(name), plain.Replace(known)) {
			if field := secretFields.ByTextName(known); field != nil {
				return field, nil
			}
			return endpointFields.ByTextName(known), nil
		}
	}
	var shown string
	if len(name) <= 24 && !strings.ContainsAny(name, "0123456789/+=") { // else a row of data may stand in the header's place
		shown = fmt.Sprintf(", %q", name)
	}
	return nil, fmt.Errorf("has a field that is not known%s; the fields are %s", shown, strings.Join(columns, ", "))
}

// reading gathers a file's entries and problems.
type reading struct {
	entries  []Entry
	problems []Problem
	named    map[string]int
}

// Read takes JSON Lines if the text begins with a brace, and else CSV with a header row.
func Read(text string) ([]Entry, []Problem) {
	r := reading{named: map[string]int{}}
	switch start := strings.TrimSpace(text); {
	case !utf8.ValidString(text):
		line := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) })
		r.fail(line, errors.New("is not valid UTF-8; save the file as UTF-8"))
	case strings.Contains(start, "\r") && !strings.Contains(start, "\n"):
		r.fail(1, errors.New("has lines that end in CR alone; save the file with LF or CRLF"))
	case strings.HasPrefix(start, "["):
		r.fail(1, errors.New("begins a JSON array; put each endpoint on a line of its own, as `jq -c '.[]'` does"))
	case strings.HasPrefix(start, "{"):
		r.readJSONLines(text)
	case start != "":
		r.readCSV(text)
	}
	if len(r.entries) > webhook.MaxImportedEndpoints {
		return nil, []Problem{{r.entries[webhook.MaxImportedEndpoints].Line, fmt.Sprintf("is past the limit of %d endpoints in one import; split the file", webhook.MaxImportedEndpoints)}}
	}
	if len(r.entries)+len(r.problems) == 0 {
		r.fail(1, errors.New("the file has no endpoint; write a line for each, like "+example+", or CSV with the header name,url,secret"))
	}
	return r.entries, r.problems
}

func (r *reading) fail(line int, err error) {
	r.problems = append(r.problems, Problem{line, err.Error()})
}

// full stops the reading of a file that is past the limit.
func (r *reading) full() bool {
	return max(len(r.entries), len(r.problems)) > webhook.MaxImportedEndpoints
}

func (r *reading) readJSONLines(text string) {
	for n, line := range strings.Split(text, "\n") {
		var given record
		switch {
		case r.full():
			return
		case strings.TrimSpace(line) == "":
		case json.Unmarshal([]byte(line), &given) != nil:
			r.fail(n+1, errors.New("is not one JSON object; write each endpoint whole on one line, like "+example))
		default:
			r.add(n+1, given)
		}
	}
}

func (r *reading) add(line int, given record) {
	entry := Entry{line, &v1.PortableEndpoint{Endpoint: new(v1.Endpoint)}}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := set(entry.PortableEndpoint, name, given[name]); err != nil {
			r.fail(line, err)
			return
		}
	}
	name := entry.GetEndpoint().GetName()
	if first, repeated := r.named[name]; repeated && name != "" {
		r.fail(line, fmt.Errorf("name: %q is on line %d too; give each endpoint its own", webhook.Shorten(name, webhook.MaxEndpointNameBytes), first))
		return
	}
	r.named[name], r.entries = line, append(r.entries, entry)
}

func set(into *v1.PortableEndpoint, name string, value json.RawMessage) error {
	field, err := column(name)
	if err != nil {
		return err
	}
	var target proto.Message = into
	if field.ContainingMessage() != into.ProtoReflect().Descriptor() {
		target = into.GetEndpoint()
	}
	object, one := fmt.Appendf(nil, `{%q:%s}`, field.Name(), value), target.ProtoReflect().New().Interface()
	if protojson.Unmarshal(object, one) != nil {
		return fmt.Errorf("%s: cannot be read; %s", field.Name(), protoadvice.On(object, field.ContainingMessage()))
	}
	if target.ProtoReflect().Has(field) {
		return fmt.Errorf("%s: is given twice; keep one", field.Name())
	}
	proto.Merge(target, one)
	return nil
}

// recordOf leaves out what is not set.
func recordOf(portable *v1.PortableEndpoint) (record, error) {
	fields := record{}
	for _, message := range []proto.Message{portable.GetEndpoint(), &v1.PortableEndpoint{Secret: portable.GetSecret(), PreviousSecret: portable.GetPreviousSecret()}} {
		text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
		err = errors.Join(err, json.Unmarshal(text, &fields))
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// WriteJSONLines writes what Read takes.
func WriteJSONLines(w io.Writer, endpoints []*v1.PortableEndpoint) error {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	for _, portable := range endpoints {
		fields, err := recordOf(portable)
		var pairs []string
		for _, name := range columns {
			if fields[name] != nil {
				pairs = append(pairs, fmt.Sprintf("%q:%s", name, fields[name]))
			}
		}
		err = errors.Join(err, lines.Encode(json.RawMessage("{"+strings.Join(pairs, ",")+"}")))
		if err != nil {
			return err
		}
	}
	return nil
}
