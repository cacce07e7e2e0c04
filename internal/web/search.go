package web

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file reads a search of the log as people type it.

// retrying is a choice of status that the API has as a filter of its own.
const retrying = "retrying"

// mostNamesakes bounds the endpoints that are offered for a part of a name.
const mostNamesakes = 10

// Statuses are the choices of a search.
func (*visit) Statuses() []option {
	return []option{
		{"", "Any"}, {"failed", "Failed"}, {retrying, "Being retried"}, {"pending", "Pending"}, {"delivered", "Delivered"}, {"canceled", "Canceled"},
	}
}

// searchPage is the log's.
type searchPage struct {
	deliveryList
	Searched bool
	// Namesakes are the endpoints that may have been meant.
	Namesakes []string
	// SomeRetrying says that a search for failed ones has found none, and would find some that are being retried.
	SomeRetrying bool
}

func (v *visit) listDeliveries() error {
	if id, err := uuid.Parse(v.Typed("refs")); err == nil { // the ID in a receiver's log is the commonest reference
		return v.goTo(v.here()+"/"+id.String(), "", nil)
	}
	page := searchPage{deliveryList: deliveryList{visit: v}, Searched: v.r.URL.RawQuery != ""}
	if err := page.search(); err != nil && !v.refused(err) {
		return err
	}
	return v.render("Deliveries", "deliveries.html", page)
}

func (p *searchPage) search() error {
	for _, respell := range []func() error{p.respellTenant, p.respellEndpoint, p.respellEvent} {
		if err := respell(); err != nil {
			return err
		}
	}
	filter, err := p.typedFilter()
	if err != nil {
		return err
	}
	listed, err := p.deliveries().ListDeliveries(p.ctx, &v1.ListDeliveriesRequest{Filter: filter, PageSize: pageSize, PageToken: p.Typed("page")})
	if err != nil {
		return err
	}
	p.Deliveries = listed.GetDeliveries()
	p.NextPage = listed.GetNextPageToken()
	if len(p.Deliveries) > 0 || filter.GetStatus() != v1.DeliveryStatus_DELIVERY_STATUS_FAILED {
		return nil
	}
	filter.Status = v1.DeliveryStatus_DELIVERY_STATUS_UNSPECIFIED
	filter.Retrying = true
	p.SomeRetrying, err = p.anyDelivery(filter)
	return err
}

// The next three put the stored name in the place of what was typed, so that the form shows it and its links have it.

func (p *searchPage) respellTenant() error {
	if !p.Staff() || p.Typed("tenant") == "" {
		return nil
	}
	listed, err := p.endpoints().ListEndpoints(p.ctx, &v1.ListEndpointsRequest{Tenant: p.Typed("tenant"), PageSize: 1})
	if err != nil {
		return err
	}
	p.typed.Set("tenant", listed.GetTenant())
	return nil
}

func (p *searchPage) respellEndpoint() error {
	typed := p.Typed("endpoint")
	if typed == "" {
		return nil
	}
	if known, err := p.anyDelivery(&v1.DeliveryFilter{Endpoint: typed}); err != nil || known { // which a deleted one may be
		return err
	}
	listed, err := p.endpoints().ListEndpoints(p.ctx, &v1.ListEndpointsRequest{Tenant: p.Typed("tenant"), NameContains: typed, PageSize: mostNamesakes})
	if err != nil {
		return err
	}
	for _, endpoint := range listed.GetEndpoints() {
		name := endpoint.GetName()
		if strings.EqualFold(name, typed) || strings.EqualFold(name, p.Reader.Tenant+"."+typed) || len(listed.GetEndpoints()) == 1 {
			p.typed.Set("endpoint", name)
			p.Namesakes = nil
			return nil
		}
		p.Namesakes = append(p.Namesakes, name)
	}
	return nil
}

func (p *searchPage) respellEvent() error {
	typed := p.Typed("event")
	if typed == "" {
		return nil
	}
	types, err := p.eventTypes()
	if err != nil || declares(types, typed) {
		return err
	}
	if at := slices.IndexFunc(types, func(t *v1.EventType) bool { return strings.EqualFold(t.GetName(), typed) }); at >= 0 {
		p.typed.Set("event", types[at].GetName())
	}
	return nil
}

func (v *visit) anyDelivery(filter *v1.DeliveryFilter) (bool, error) {
	listed, err := v.deliveries().ListDeliveries(v.ctx, &v1.ListDeliveriesRequest{Filter: filter, PageSize: 1})
	return len(listed.GetDeliveries()) > 0, err
}

func (v *visit) typedFilter() (filter *v1.DeliveryFilter, err error) {
	filter = &v1.DeliveryFilter{Endpoint: v.typedEndpointName(), Tenant: v.Typed("tenant"), Event: v.Typed("event")}
	filter.Since, filter.Until, err = v.typedPeriod()
	if err != nil {
		return nil, err
	}
	filter.IncidentId, err = strconv.ParseInt(cmp.Or(v.Typed("incident"), "0"), 10, 64)
	if err != nil {
		return nil, webhook.Reject(webhook.Invalid, "", "the incident in the address is not a number; clear the search")
	}
	status, known := v1.DeliveryStatus_value["DELIVERY_STATUS_"+strings.ToUpper(cmp.Or(v.Typed("status"), "unspecified"))]
	filter.Status = v1.DeliveryStatus(status)
	filter.Retrying = v.Typed("status") == retrying
	if !known && !filter.GetRetrying() {
		return nil, webhook.Reject(webhook.Invalid, "status", "is not one of the choices; choose again")
	}
	filter.Refs, err = v.typedRefs()
	return filter, err
}

// typedEndpointName lets a customer leave out the prefix, as they did when they added it.
func (v *visit) typedEndpointName() string {
	typed, own := v.Typed("endpoint"), v.Reader.Tenant+"."
	if v.Reader.Tenant == "" || typed == "" || strings.HasPrefix(typed, own) {
		return typed
	}
	if _, err := v.endpoints().GetEndpoint(v.ctx, &v1.GetEndpointRequest{Name: own + typed}); err != nil {
		return typed
	}
	return own + typed
}

// typedRefs takes the first reading that the log has anything for.
func (v *visit) typedRefs() ([]string, error) {
	readings := readingsOf(v.Typed("refs"))
	if len(readings) == 0 {
		return nil, nil
	}
	for _, refs := range readings {
		found, err := v.anyDelivery(&v1.DeliveryFilter{Tenant: v.Typed("tenant"), Refs: refs})
		if found || err != nil && !webhook.Rejected(err, webhook.Invalid) {
			return refs, err
		}
	}
	return readings[0], nil
}

var (
	// nextPair is where one begins after another: as a page prints them, or the command line.
	nextPair      = regexp.MustCompile(`[\s,;]+([\w.-]+=)`)
	looseEquals   = regexp.MustCompile(`\s*=\s*`)
	nameThenValue = regexp.MustCompile(`^([\w.-]+)[\s:#=]+(.+)$`)
)

// readingsOf lists what typed references may mean, the most literal first. A value may hold any of the marks that set two apart.
func readingsOf(typed string) (readings [][]string) {
	if typed == "" {
		return nil
	}
	add := func(refs ...string) {
		if !slices.ContainsFunc(readings, func(other []string) bool { return slices.Equal(other, refs) }) {
			readings = append(readings, refs)
		}
	}
	add(typed)
	pairs := nextPair.ReplaceAllString(looseEquals.ReplaceAllString(typed, "="), "\n$1")
	add(strings.Split(pairs, "\n")...)
	if parts := nameThenValue.FindStringSubmatch(typed); parts != nil {
		add(parts[1] + "=" + parts[2])
		add(strings.ToLower(parts[1]) + "=" + parts[2])
	}
	add(strings.TrimPrefix(typed, "#"))
	return readings
}
