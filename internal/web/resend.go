package web

import (
	"strconv"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// progressEvery is how often a running redelivery's page loads again.
	progressEvery = 2 * time.Second
	// underWayShown bounds the deliveries that it lists.
	underWayShown = 5
)

func redeliveryPath(id int64) string { return redeliveriesPath + "/" + strconv.FormatInt(id, 10) }

func (v *visit) redeliverOne() error {
	id := v.r.PathValue("id")
	begun, err := v.deliveries().Redeliver(v.ctx, &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Id{Id: id}})
	return v.goTo(redeliveryPath(begun.GetRedelivery().GetId())+"?delivery="+id, "", err)
}

// showResend begins as the search that led to it, and says how many that is.
func (v *visit) showResend() error {
	counted, err := v.redeliverFailed(true)
	if err != nil && !v.refused(err) {
		return err
	}
	return v.render("Resend failed deliveries", "resend.html", struct {
		*visit
		Total int32
	}{v, counted.GetTotal()})
}

func (v *visit) redeliverFailed(dryRun bool) (*v1.Redelivery, error) {
	v.typed.Set("status", "failed")
	filter, err := v.typedFilter()
	if err != nil {
		return nil, err
	}
	begun, err := v.deliveries().Redeliver(v.ctx, &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Filter{Filter: filter}, DryRun: dryRun})
	return begun.GetRedelivery(), err
}

func (v *visit) resend() error {
	begun, err := v.redeliverFailed(false)
	if err == nil && begun.GetTotal() == 0 {
		return webhook.Reject(webhook.NotNow, "", "nothing was sent, since no failed delivery that matches can be")
	}
	return v.goTo(redeliveryPath(begun.GetId()), "", err)
}

// progress is a redelivery's page.
type progress struct {
	deliveryList
	*v1.Redelivery
	Running, Stopped bool
}

// Ended counts the deliveries that have had their rounds.
func (p progress) Ended() int32 { return p.GetDelivered() + p.GetFailed() }

// UnderWay counts those that are pending.
func (p progress) UnderWay() int32 { return p.GetStarted() - p.Ended() }

// Unsent counts those that it has not taken, or has withdrawn.
func (p progress) Unsent() int32 { return p.GetTotal() - p.GetStarted() }

func (v *visit) showRedelivery() error {
	id, err := v.number()
	if err != nil {
		return err
	}
	found, err := v.deliveries().GetRedelivery(v.ctx, &v1.GetRedeliveryRequest{Id: id})
	if err != nil {
		return err
	}
	pending, err := v.deliveries().ListDeliveries(v.ctx, &v1.ListDeliveriesRequest{Filter: &v1.DeliveryFilter{RedeliveryId: id}, PageSize: underWayShown})
	if err != nil {
		return err
	}
	page := progress{deliveryList: deliveryList{visit: v, Deliveries: pending.GetDeliveries()}, Redelivery: found.GetRedelivery()}
	title := "Resending has finished"
	switch page.GetState() {
	case v1.RedeliveryState_REDELIVERY_STATE_RUNNING:
		page.Running = true
		title = "Resending " + formatCount(page.GetTotal(), "delivery", "deliveries")
	case v1.RedeliveryState_REDELIVERY_STATE_CANCELED:
		page.Stopped = true
		title = "Resending was stopped"
	}
	v.typed = v.r.URL.Query()
	if (page.Running || page.UnderWay() > 0) && v.Typed("refresh") != "off" {
		v.Refresh = progressEvery
	}
	return v.render(title, "redelivery.html", page)
}

func (v *visit) stopRedelivery() error {
	id, err := v.number()
	if err == nil {
		_, err = v.deliveries().CancelRedelivery(v.ctx, &v1.CancelRedeliveryRequest{Id: id})
	}
	return v.goTo(v.r.URL.RequestURI(), "", err)
}
