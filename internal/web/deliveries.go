package web

import (
	"cmp"
	"slices"
	"strconv"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// deliveryPage shows the request of one attempt.
type deliveryPage struct {
	*visit
	*v1.GetDeliveryResponse
	Pending bool
	// Withheld says that the reader may not see its payload.
	Withheld bool
	// Shown is the sequence of that attempt, or zero if there has been none.
	Shown int32
}

// ShownWasSent is false for one that never became a request.
func (p deliveryPage) ShownWasSent() bool {
	return slices.ContainsFunc(p.GetDelivery().GetAttempts(), func(attempt *v1.Attempt) bool {
		return attempt.GetSequence() == p.Shown && attempt.GetResult() != string(webhook.TransformFailed)
	})
}

// AttemptName is an attempt's on the page. A probe means nothing to a customer.
func (p deliveryPage) AttemptName(attempt *v1.Attempt) string {
	name := "Attempt " + strconv.Itoa(int(attempt.GetNumber()))
	switch {
	case attempt.GetProbe() && p.Staff():
		name = "Probe"
	case attempt.GetProbe():
		name = "Extra attempt"
	}
	if attempt.GetRound() > 1 {
		return "Resent · " + name
	}
	return name
}

func (v *visit) showDelivery() error {
	shown, err := strconv.ParseInt(cmp.Or(v.Typed("attempt"), "0"), 10, 32)
	if err != nil {
		return webhook.Reject(webhook.NotFound, "", "this delivery has no such attempt")
	}
	request := &v1.GetDeliveryRequest{Id: v.r.PathValue("id"), IncludePayload: true, IncludeRequest: true, Attempt: int32(shown)}
	found, err := v.deliveries().GetDelivery(v.ctx, request)
	withheld := webhook.Rejected(err, webhook.NotPermitted)
	if withheld {
		found, err = v.deliveries().GetDelivery(v.ctx, &v1.GetDeliveryRequest{Id: request.GetId()})
	}
	if err != nil {
		return err
	}
	d := found.GetDelivery()
	page := deliveryPage{v, found, d.GetStatus() == v1.DeliveryStatus_DELIVERY_STATUS_PENDING, withheld, request.GetAttempt()}
	slices.Reverse(d.GetAttempts())
	if page.Shown == 0 && len(d.GetAttempts()) > 0 {
		page.Shown = d.GetAttempts()[0].GetSequence()
	}
	return v.render(d.GetEvent()+" to "+d.GetEndpoint(), "delivery.html", page)
}

func (v *visit) cancelDelivery() error {
	_, err := v.deliveries().CancelDelivery(v.ctx, &v1.CancelDeliveryRequest{Id: v.r.PathValue("id")})
	return v.goTo(v.here(), "Canceled. You can still send it again.", err)
}
