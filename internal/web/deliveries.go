package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// progressEvery is how often a running redelivery's page loads again.
const progressEvery = 2 * time.Second

// Statuses are the choices of a search.
func (*visit) Statuses() []option {
	return []option{{"", "Any"}, {"failed", "Failed"}, {"pending", "Pending"}, {"delivered", "Delivered"}, {"canceled", "Canceled"}}
}

func (v *visit) typedFilter() (*v1.DeliveryFilter, error) {
	since, until, err := v.typedPeriod()
	status, known := v1.DeliveryStatus_value["DELIVERY_STATUS_"+strings.ToUpper(cmp.Or(v.Typed("status"), "unspecified"))]
	if !known {
		err = webhook.Reject(webhook.Invalid, "status", "is not one of the choices; choose again")
	}
	incident, notANumber := strconv.ParseInt(cmp.Or(v.Typed("incident"), "0"), 10, 64)
	if notANumber != nil {
		err = webhook.Reject(webhook.Invalid, "", "the incident in the address is not a number; clear the search")
	}
	filter := &v1.DeliveryFilter{
		Endpoint: v.Typed("endpoint"), Tenant: v.Typed("tenant"), Event: v.Typed("event"), Status: v1.DeliveryStatus(status),
		Refs: v.typedLines("refs"), Since: since, Until: until, IncidentId: incident,
	}
	if own := v.Reader.Tenant + "."; v.Reader.Tenant != "" && filter.GetEndpoint() != "" && !strings.HasPrefix(filter.GetEndpoint(), own) {
		// They typed its name without the prefix when they added it, too.
		if _, err := v.endpoints().GetEndpoint(v.ctx, &v1.GetEndpointRequest{Name: own + filter.GetEndpoint()}); err == nil {
			filter.Endpoint = own + filter.GetEndpoint()
		}
	}
	return filter, err
}

func (v *visit) listDeliveries() error {
	if id, err := uuid.Parse(v.Typed("refs")); err == nil { // the ID in a receiver's log is the commonest reference
		return v.goTo(v.here()+"/"+id.String(), "", nil)
	}
	var listed *v1.ListDeliveriesResponse
	filter, err := v.typedFilter()
	if err == nil {
		request := &v1.ListDeliveriesRequest{Filter: filter, PageSize: pageSize, PageToken: v.Typed("page")}
		listed, err = v.deliveries().ListDeliveries(v.ctx, request)
	}
	if err != nil && !v.refused(err) {
		return err
	}
	return v.render("Deliveries", "deliveries.html", struct {
		deliveryList
		Searched bool
	}{deliveryList{v, listed.GetDeliveries(), listed.GetNextPageToken()}, v.r.URL.RawQuery != ""})
}

func (v *visit) showDelivery() error {
	found, err := v.deliveries().GetDelivery(v.ctx, &v1.GetDeliveryRequest{Id: v.r.PathValue("id"), IncludePayload: true, IncludeRequest: true})
	if err != nil {
		return err
	}
	d := found.GetDelivery()
	attempts, changed := d.GetAttempts(), found.GetRequest().GetSettingsChangedAt()
	editedSince := len(attempts) > 0 && changed != nil && changed.AsTime().After(attempts[0].GetStartedAt().AsTime())
	slices.Reverse(attempts)
	return v.render(d.GetEvent()+" to "+d.GetEndpoint(), "delivery.html", struct {
		*visit
		*v1.GetDeliveryResponse
		Pending, EditedSince bool
	}{v, found, d.GetStatus() == v1.DeliveryStatus_DELIVERY_STATUS_PENDING, editedSince})
}

func (v *visit) cancelDelivery() error {
	_, err := v.deliveries().CancelDelivery(v.ctx, &v1.CancelDeliveryRequest{Id: v.r.PathValue("id")})
	return v.goTo(v.here(), "Canceled. You can still send it again.", err)
}

func redeliveryPath(id int64) string { return redeliveriesPath + "/" + strconv.FormatInt(id, 10) }

func (v *visit) redeliverOne() error {
	id := v.r.PathValue("id")
	begun, err := v.deliveries().Redeliver(v.ctx, &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Id{Id: id}})
	return v.goTo(redeliveryPath(begun.GetRedelivery().GetId())+"?delivery="+id, "", err)
}

func (v *visit) showResend() error {
	if !v.typed.Has("since") && !v.typed.Has("refs") && !v.typed.Has("incident") {
		v.typed.Set("since", v.Now.Add(-webhook.Day).In(v.Zone).Format(inputTime))
	}
	return v.render("Resend failed deliveries", "resend.html", v)
}

func (v *visit) redeliverFailed(dryRun bool) (*v1.Redelivery, error) {
	filter, err := v.typedFilter()
	if err != nil {
		return nil, err
	}
	filter.Status = v1.DeliveryStatus_DELIVERY_STATUS_FAILED
	begun, err := v.deliveries().Redeliver(v.ctx, &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Filter{Filter: filter}, DryRun: dryRun})
	if err == nil && begun.GetRedelivery().GetTotal() == 0 {
		err = webhook.Reject(webhook.NotNow, "",
			"no failed delivery from then on can be sent; choose an earlier time and, if the endpoint is disabled, enable it first")
	}
	return begun.GetRedelivery(), err
}

func (v *visit) countResend() error {
	counted, err := v.redeliverFailed(true)
	if err != nil {
		return err
	}
	v.Notice = formatCount(counted.GetTotal(), "delivery", "deliveries") + " would be sent again."
	return v.showResend()
}

func (v *visit) resend() error {
	begun, err := v.redeliverFailed(false)
	return v.goTo(redeliveryPath(begun.GetId()), "", err)
}

func (v *visit) showRedelivery() error {
	id, err := v.number()
	if err != nil {
		return err
	}
	found, err := v.deliveries().GetRedelivery(v.ctx, &v1.GetRedeliveryRequest{Id: id})
	if err != nil {
		return err
	}
	r := found.GetRedelivery()
	running := r.GetState() == v1.RedeliveryState_REDELIVERY_STATE_RUNNING
	title := "Resending has finished"
	if running {
		title = "Resending " + formatCount(r.GetTotal(), "delivery", "deliveries")
	} else if r.GetState() == v1.RedeliveryState_REDELIVERY_STATE_CANCELED {
		title = "Resending was stopped"
	}
	v.typed = v.r.URL.Query()
	if running && v.Typed("refresh") != "off" {
		v.Refresh = progressEvery
	}
	return v.render(title, "redelivery.html", struct {
		*visit
		*v1.Redelivery
		Running bool
		Ended   int32
	}{v, r, running, r.GetDelivered() + r.GetFailed()})
}

func (v *visit) stopRedelivery() error {
	id, err := v.number()
	if err == nil {
		_, err = v.deliveries().CancelRedelivery(v.ctx, &v1.CancelRedeliveryRequest{Id: id})
	}
	return v.goTo(v.r.URL.RequestURI(), "", err)
}
