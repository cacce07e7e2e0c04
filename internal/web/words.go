package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/transform"
	"github.com/hookgov/hookgov/internal/webhook"
)

var wordings = template.FuncMap{
	"endpointState": func(e *v1.Endpoint) state { return endpointStates[e.GetState()] },
	"deliveryState": deliveryState,
	"incidentState": incidentState,
	"incidentTone":  incidentTone,
	"attemptState":  attemptState,
	"priority":      priorityName,
	"nextTier":      func(i *v1.Incident) int32 { return i.GetTier() + 1 },
	"incidentName":  incidentName,
	"successRate":   successRate,
	"explain":       explain,
	"statuses":      statusList,
	"indent":        indent,
	"count":         formatCount[int32],
	"join":          func(items []string) string { return webhook.Printable(strings.Join(items, ", ")) },
	"verifier":      verifierOf,
	"chatName":      transform.ChatName,
	"chat":          func(e *v1.Endpoint) string { return transform.ChatName(e.GetTransformInForce()) },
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
	case i.GetSilence():
		return i.GetEvent() + " has gone silent"
	case i.GetStorm() && i.GetEvent() != "":
		return i.GetEvent() + " fails at " + formatCount(i.GetMembers(), "endpoint", "endpoints")
	case i.GetStorm() && i.GetMembers() == 0: // they have all left it
		return "Storm"
	case i.GetStorm():
		return "Storm of " + formatCount(i.GetMembers(), "endpoint", "endpoints")
	default:
		return i.GetEndpoint()
	}
}

// answer is an attempt, for one reader.
type answer struct {
	*visit
	*v1.Attempt
}

// AnswerTo pairs them.
func (v *visit) AnswerTo(attempt *v1.Attempt) answer { return answer{v, attempt} }

// explanation is a result's, with its badge.
type explanation struct {
	state
	What, Mend string
}

func explain(kind string, status int32, detail string) explanation {
	words := webhook.Result{Kind: webhook.Kind(kind), StatusCode: int(status), Detail: detail}.Explain()
	badge := state{words.Label, bad}
	switch webhook.Kind(kind) {
	case webhook.Success:
		badge.Tone = good
	case webhook.Interrupted, webhook.Limited, webhook.TransformFailed:
		badge.Tone = neutral
	}
	return explanation{badge, words.What, words.Mend}
}

// deliveryState tells a pending delivery that is failing from one that only waits.
func deliveryState(d *v1.Delivery) state {
	last := explain(d.GetLastResult(), d.GetLastStatusCode(), "")
	tried := d.GetAttemptsSpent() > 0 || d.GetRound() == 1 && d.GetLastResult() != ""
	if d.GetStatus() == v1.DeliveryStatus_DELIVERY_STATUS_PENDING && tried && last.Tone == bad {
		return state{"Being retried", warning}
	}
	return deliveryStates[d.GetStatus()]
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
	reason := d.GetReason()
	plain := []string{delivery.MissedThen, delivery.Erased, delivery.Withdrawn, delivery.BackfillWithdrawn}
	ownAffair := slices.Contains(plain, reason) || strings.HasPrefix(reason, delivery.FilterFailed)
	if !v.Staff() && !ownAffair {
		return ""
	}
	return webhook.Sentence(reason)
}

// Said is an attempt's detail. Only the staff know the names of the results.
func (v *visit) Said(kind, detail string) string {
	switch {
	case detail == "", !v.Staff() && detail == webhook.NotTLS: // which its explanation has said
		return ""
	case v.Staff():
		return kind + ": " + detail
	case webhook.Kind(kind) == webhook.EgressRefused, webhook.Kind(kind) == webhook.BadSignature: // which quote nothing of the receiver's
		return v.inCustomersWords(detail)
	}
	return detail
}

// quotedOrNot takes a message apart into what it quotes, and the rest.
var quotedOrNot = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^"]+`)

// inCustomersWords takes the API's terms out of a message that serves programs too. What that quotes stays as it was typed.
func (v *visit) inCustomersWords(message string) string {
	terms := strings.NewReplacer(
		"a tenant's token", "you", "a tenant's test", "your test", "an operator", v.Company(), "the operator", v.Company(),
		"the policy file", v.Company(), "basic_auth", "the login", "oauth2", "OAuth 2", "headers.", "the header ",
		"client_id and client_secret", "the client ID and secret", "verify_response", "the check of answers",
		"past payload_retention", "too old to have been kept",
	)
	message = strings.ReplaceAll(message, "the tenant "+strconv.Quote(v.Reader.Tenant), "your account")
	return quotedOrNot.ReplaceAllStringFunc(message, func(part string) string {
		if strings.HasPrefix(part, `"`) {
			return part
		}
		return terms.Replace(part)
	})
}

// indent lays out short JSON. Long JSON stays as it is, since deep nesting would multiply its size.
func indent(text string) string {
	var out bytes.Buffer
	if len(text) > 32<<10 || json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}
