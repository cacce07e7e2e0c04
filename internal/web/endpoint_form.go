package web

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gosimple/unidecode"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxNamesakes is how many endpoints are named after one host, before a name is asked for.
const maxNamesakes = 20

// endpointForm adds one or, given Endpoint, edits it.
type endpointForm struct {
	*visit
	Endpoint *v1.Endpoint
	Types    []*v1.EventType
	Formats  []option
	Preview  *preview
}

// Chosen reports whether an event type is ticked.
func (f endpointForm) Chosen(event string) bool { return slices.Contains(f.typed["type"], event) }

// renderForm takes nil for an endpoint that is being added, and for no preview.
func (v *visit) renderForm(endpoint *v1.Endpoint, shown *preview) error {
	types, err := v.eventTypes()
	if err != nil {
		return err
	}
	if endpoint != nil && v.Refusal == nil && shown == nil {
		v.typed = formOf(endpoint, types)
		v.typed.Set("shown", v.typed.Encode())
	}
	formats, err := v.formatOptions(endpoint)
	if err != nil {
		return err
	}
	title := "Add an endpoint"
	if endpoint != nil {
		title = "Edit " + v.name()
	}
	return v.render(title, "endpoint_form.html", endpointForm{v, endpoint, types, formats, shown})
}

func (v *visit) showAdd() error { return v.renderForm(nil, nil) }

func (v *visit) add() error {
	given, err := v.typedEndpoint()
	if err != nil {
		return err
	}
	// A customer's form names its tenant, so that one left open is refused once another's link has been opened.
	given.Tenant = cmp.Or(v.Typed("tenant"), v.Reader.Tenant)
	given.Name = nameFor(v.Typed("name"), given.GetUrl(), given.GetTenant())
	if !strings.HasSuffix(given.GetName(), v.Typed("name")) { // so that the words are kept as they were typed
		given.Description = cmp.Or(given.GetDescription(), v.Typed("name"))
	}
	if err := webhook.CheckTenant(given.GetTenant()); err != nil { // or the name, which begins with it, would be blamed
		return err
	}
	if previewed, err := v.previewsFirst(given, nil); previewed {
		return err
	}
	created, err := v.endpoints().CreateEndpoint(v.ctx, &v1.CreateEndpointRequest{Endpoint: given})
	for n, base := 2, given.GetName(); v.Typed("name") == "" && webhook.Rejected(err, webhook.Conflict) && n <= maxNamesakes; n++ {
		given.Name = fmt.Sprint(base, "-", n)
		created, err = v.endpoints().CreateEndpoint(v.ctx, &v1.CreateEndpointRequest{Endpoint: given})
	}
	if err != nil {
		return err
	}
	if created.Warning != nil {
		v.Refusal = &refusal{Message: created.GetWarning()}
	}
	return v.reveal(given.GetName()+" is added", created.GetEndpoint(), created.GetSecret())
}

var unfitForName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// nameFor makes an endpoint's name of the words that were typed, or else of its host. A tenant's begins with the tenant.
func nameFor(typed, address, tenant string) string {
	fit := func(text string) string {
		return strings.Trim(unfitForName.ReplaceAllString(unidecode.Unidecode(text), "-"), "-._")
	}
	var host string
	if parsed, err := url.Parse(address); err == nil {
		host = parsed.Hostname()
	}
	name := cmp.Or(fit(typed), fit(host), "endpoint")
	if tenant == "" {
		return name
	}
	return tenant + "." + strings.TrimPrefix(name, tenant+".")
}

func (v *visit) showEdit() error {
	endpoint, err := v.endpoint()
	if err != nil {
		return err
	}
	return v.renderForm(endpoint, nil)
}

func (v *visit) edit() error {
	stored, err := v.endpoint()
	if err != nil {
		return err
	}
	given, err := v.typedEndpoint()
	if err != nil {
		return err
	}
	if previewed, err := v.previewsFirst(given, stored); previewed {
		return err
	}
	// Only what the reader has changed is named. That keeps what others have changed
	// meanwhile, and to name an operator's URL would make it the tenant's.
	shown, _ := url.ParseQuery(v.Typed("shown")) // if it is damaged, all that was typed is new
	before, _ := form{shown}.endpoint()
	changed, was, is := &fieldmaskpb.FieldMask{}, before.ProtoReflect(), given.ProtoReflect()
	if v.typed.Has("forget-login") {
		changed.Paths = append(changed.Paths, "basic_auth")
	}
	for _, name := range editable {
		if field := was.Descriptor().Fields().ByName(name); !was.Get(field).Equal(is.Get(field)) {
			changed.Paths = append(changed.Paths, string(name))
		}
	}
	if len(changed.GetPaths()) == 0 {
		return v.goTo(endpointPath(v.name()), "Nothing was changed.", nil)
	}
	_, err = v.endpoints().UpdateEndpoint(v.ctx, &v1.UpdateEndpointRequest{Name: v.name(), Endpoint: given, UpdateMask: changed})
	return v.goTo(endpointPath(v.name()), "Saved.", err)
}

func (v *visit) typedEndpoint() (*v1.Endpoint, error) {
	given, err := v.form.endpoint()
	if err == nil && len(given.GetEvents()) == 0 {
		err = webhook.Reject(webhook.Invalid, "type", "none is chosen; choose at least one, or all events")
	}
	return given, err
}
