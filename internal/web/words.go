package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

var wordings = template.FuncMap{
	"endpointState": func(e *v1.Endpoint) state { return endpointStates[e.GetState()] },
	"deliveryState": func(d *v1.Delivery) state { return deliveryStates[d.GetStatus()] },
	"incidentState": incidentState,
	"incidentTone":  incidentTone,
	"attemptState":  attemptState,
	"priority":      priorityName,
	"nextTier":      func(i *v1.Incident) int32 { return i.GetTier() + 1 },
	"incidentName":  incidentName,
	"explain":       explain,
	"indent":        indent,
	"count":         formatCount[int32],
	"join":          func(items []string) string { return webhook.Printable(strings.Join(items, ", ")) },
	"snippet": func(name string) (string, error) {
		text, err := assets.ReadFile("assets/" + name)
		return string(text), err
	},
}

// state is a badge.
type state struct {
	Label string
	Tone  tone
}

var deliveryStates = map[v1.DeliveryStatus]state{
	v1.DeliveryStatus_DELIVERY_STATUS_PENDING:   {"Pending", warning},
	v1.DeliveryStatus_DELIVERY_STATUS_DELIVERED: {"Delivered", good},
	v1.DeliveryStatus_DELIVERY_STATUS_FAILED:    {"Failed", bad},
	v1.DeliveryStatus_DELIVERY_STATUS_CANCELED:  {"Canceled", neutral},
}

// endpointStates have a receiver's owner's words, to whom a circuit means nothing.
var endpointStates = map[v1.EndpointState]state{
	v1.EndpointState_ENDPOINT_STATE_ACTIVE:            {"Active", good},
	v1.EndpointState_ENDPOINT_STATE_FAILING:           {"Failing", bad},
	v1.EndpointState_ENDPOINT_STATE_CIRCUIT_HALF_OPEN: {"Failing", bad},
	v1.EndpointState_ENDPOINT_STATE_CIRCUIT_OPEN:      {"Failing", bad},
	v1.EndpointState_ENDPOINT_STATE_MAINTENANCE:       {"Maintenance", neutral},
	v1.EndpointState_ENDPOINT_STATE_CIRCUIT_FORCED:    {"Paused", warning},
	v1.EndpointState_ENDPOINT_STATE_PAUSED:            {"Paused", warning},
	v1.EndpointState_ENDPOINT_STATE_DISABLED:          {"Disabled", bad},
}

func incidentState(i *v1.Incident) state {
	tier := fmt.Sprintf("Tier %d", i.GetTier())
	switch {
	case !i.GetOpen():
		return state{"Resolved", good}
	case i.GetResolvesAt() != nil && !i.GetDrill():
		return state{"Recovering", warning}
	case i.GetDigestOnly():
		return state{"A customer's", neutral}
	case i.GetDrill():
		return state{tier, neutral}
	default:
		return state{tier, bad}
	}
}

func priorityName(p v1.Priority) string {
	return strings.ToLower(strings.TrimPrefix(p.String(), "PRIORITY_"))
}

func incidentName(i *v1.Incident) string {
	switch {
	case i.GetDrill():
		return "Drill"
	case i.GetStorm():
		return "Storm of " + formatCount(i.GetMembers(), "endpoint", "endpoints")
	default:
		return i.GetEndpoint()
	}
}

// explanation is a request's result for a receiver's owner. It is made of our own words
// alone, since an attempt's detail may hold the addresses of our network.
type explanation struct {
	state
	What, Mend string
}

const answerSooner = "Answer first, and do the work afterwards."

var explanations = map[webhook.Kind]explanation{
	webhook.ServerError: {What: "The receiver answered with an error of its own.", Mend: "Look in its log for the cause."},
	webhook.Throttled:   {What: "The receiver was too busy to take it.", Mend: "Raise its limits, or give it more capacity."},
	webhook.ClientError: {
		What: "The receiver turned the request down.",
		Mend: "Check that the URL is right, and that it takes a POST.",
	},
	webhook.PayloadRefused: {
		What: "The receiver refused this event's content.",
		Mend: "Its answer may say why. Check the signing secret too.",
	},
	webhook.Redirect: {
		What: "The receiver answered with a redirect, which is not followed.",
		Mend: "Set the URL to the address that it redirects to.",
	},
	webhook.ConnectTimeout: {
		state{Label: "Timed out"},
		"No connection could be made in time.",
		"Check that the receiver is up, and that no firewall blocks it.",
	},
	webhook.FirstByteTimeout: {state{Label: "Timed out"}, "The receiver took the request, and did not answer in time.", answerSooner},
	webhook.ReadTimeout:      {state{Label: "Timed out"}, "The receiver began its answer, and did not finish in time.", answerSooner},
	webhook.OverallTimeout:   {state{Label: "Timed out"}, "The request took too long.", answerSooner},
	webhook.ConnectionFailed: {
		state{Label: "No connection"},
		"The connection was refused, or broke before an answer.",
		"Check that the receiver is running, on the URL's port.",
	},
	webhook.DNSFailure: {
		state{Label: "Unknown host"},
		"The URL's host name could not be found.",
		"Check its spelling, and its DNS record.",
	},
	webhook.BodyCutShort: {state{Label: "Cut short"}, "The receiver's answer broke off.", "Look in its log for a crash."},
	webhook.BadCertificate: {
		state{Label: "Bad certificate"}, "A TLS certificate was not accepted.",
		"Check that the receiver's has not expired, is for this host name and comes with its chain, " +
			"and that it accepts any client certificate that it asks for.",
	},
	webhook.BadSignature: {
		state{Label: "Unsigned answer"},
		"The receiver's answer was not signed as this endpoint requires.",
		"Check that it signs its answers with the current secret.",
	},
	webhook.EgressRefused: {
		state{Label: "Not public"},
		"The URL leads to a private address, to which nothing is sent.",
		"Use one that can be reached from the internet.",
	},
	webhook.NoToken: {
		state{Label: "No token"},
		"No OAuth 2 token could be had, so the receiver was not asked.",
		"Check the token URL, and the client's ID and secret.",
	},
	webhook.Interrupted: {state{"Interrupted", neutral}, "The attempt was interrupted on our side, and does not count.", ""},
	webhook.Success:     {state{Tone: good}, "The receiver took it.", ""},
}

func explain(result string, status int32) explanation {
	e := explanations[webhook.Kind(result)]
	if e.Tone == "" {
		e.Tone = bad
	}
	if e.Label == "" {
		e.Label = strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(int(status))))
	}
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		e.Mend = "Check that it verifies with the current secret, and any credentials in the endpoint's headers."
	case http.StatusGone:
		e.What, e.Mend = "The receiver asked for nothing more to be sent.", "If it did not mean that, have it answer with another status."
	}
	return e
}

// Address is an endpoint's URL, or words for one that the reader is not shown.
func (v *visit) Address(url string) string {
	if url == webhook.Masked {
		return "an address of " + webhook.Printable(v.Company()) + "'s"
	}
	return webhook.Printable(url)
}

// WhyEnded is a delivery's reason. A customer is told none that names the staff, or our own workings.
func (v *visit) WhyEnded(d *v1.Delivery) string {
	switch reason := d.GetReason(); {
	case v.Staff(), reason == delivery.Missed, reason == delivery.Erased, strings.HasPrefix(reason, delivery.FilterFailed):
		return webhook.Sentence(reason)
	case d.GetStatus() == v1.DeliveryStatus_DELIVERY_STATUS_FAILED:
		return "No further attempt is planned."
	}
	return ""
}

// indent lays out short JSON. Long JSON stays as it is, since deep nesting would multiply its size.
func indent(text string) string {
	var out bytes.Buffer
	if len(text) > 32<<10 || json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}
