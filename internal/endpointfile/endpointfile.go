// Package endpointfile reads and writes endpoints with their secrets, as JSON Lines or CSV. A line
// or a row has the fields of the API's Endpoint, and those of its PortableEndpoint. No message quotes a value.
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

// File is what was read. Nothing of one with Problems is to be imported.
type File struct {
	Entries  []Entry
	Problems []Problem
	// Notes are sentences on what was ignored, or may be a slip.
	Notes []string
}

type reading struct {
	File
	// named has the line of each name.
	named map[string]int
	// tenants has the first entry of each tenant, by its name in lower case.
	tenants map[string]Entry
}

// Read takes JSON Lines if the text begins with a brace, and else CSV with a header row.
func Read(text string) File {
	r := reading{named: map[string]int{}, tenants: map[string]Entry{}}
	if !strings.Contains(strings.TrimSpace(text), "\n") { // as spreadsheets save it on a Mac
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	switch start := strings.TrimSpace(text); {
	case !utf8.ValidString(text):
		line := 1 + slices.IndexFunc(strings.Split(text, "\n"), func(line string) bool { return !utf8.ValidString(line) })
		r.fail(line, errors.New(`is not valid UTF-8; save the file as UTF-8, which a spreadsheet calls "CSV UTF-8"`))
	case strings.HasPrefix(start, "["):
		r.fail(1, errors.New("begins a JSON array; put each endpoint on a line of its own, as `jq -c '.[]'` does"))
	case strings.HasPrefix(start, "```"):
		r.fail(1, errors.New("begins a code fence; remove the lines that begin with ```"))
	case strings.HasPrefix(start, "{"), strings.HasPrefix(start, "//"): // a comment is then refused by its line
		r.readJSONLines(text)
	case start != "":
		r.readCSV(text)
	}
	if len(r.Entries)+len(r.Problems) == 0 {
		r.fail(1, errors.New("the file has no endpoint; write a line for each, like "+example+", or CSV with the header name,url,secret"))
	}
	return r.File
}

func (r *reading) fail(line int, err error) {
	r.Problems = append(r.Problems, Problem{line, err.Error()})
}

func (r *reading) notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// maxProblems is where a file is taken to be of some other kind, and is read no further.
const maxProblems = 10_000

func (r *reading) full() bool { return len(r.Problems) >= maxProblems }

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
	r.named[name] = line
	r.Entries = append(r.Entries, entry)
	r.noteTenant(entry)
}

// noteTenant points out two that differ only in letter case. That is allowed, and is also what a spreadsheet makes of a first letter.
func (r *reading) noteTenant(entry Entry) {
	tenant := entry.GetEndpoint().GetTenant()
	first, seen := r.tenants[strings.ToLower(tenant)]
	if !seen {
		r.tenants[strings.ToLower(tenant)] = entry
	} else if other := first.GetEndpoint().GetTenant(); other != tenant {
		r.notef("The tenant %q on line %d is another than %q on line %d, since letter case counts.", tenant, entry.Line, other, first.Line)
	}
}

func set(into *v1.PortableEndpoint, name string, value json.RawMessage) error {
	field := column(name)
	if field == nil {
		var shown string
		if !mayBeSecret(name) {
			shown = fmt.Sprintf(", %q", name)
		}
		return fmt.Errorf("has a field that is not known%s; the fields are %s", shown, strings.Join(columns, ", "))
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
	beside := &v1.PortableEndpoint{Secret: portable.GetSecret(), PreviousSecret: portable.GetPreviousSecret(), Disabled: portable.GetDisabled()}
	for _, message := range []proto.Message{portable.GetEndpoint(), beside} {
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
