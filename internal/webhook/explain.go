package webhook

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// Explanation is a request's result for a receiver's owner, in a page or a mail. It is made of our own
// words alone, since a result's detail may hold the addresses of our network.
type Explanation struct{ Label, What, Mend string }

const answerSooner = "Answer first, and do the work afterwards."

// explanations have no Label where the status code is one.
var explanations = map[Kind]Explanation{
	Success:     {"", "The receiver took it.", ""},
	ServerError: {"", "The receiver answered with an error of its own.", "Look in its log for the cause."},
	Throttled:   {"", "The receiver was too busy to take it.", "Raise its limits, or give it more capacity."},
	ClientError: {"", "The receiver turned the request down.", "Check that the URL is right, and that it takes the request's method."},
	PayloadRefused: {
		"", "The receiver refused this event's content.", "Its answer may say why. Check the signing secret too.",
	},
	Redirect: {
		"", "The receiver answered with a redirect, which is not followed.",
		"Change the URL to where it has moved or, if it did take the event, add this status to those that count as a success.",
	},
	ConnectTimeout:   {"Timed out", "No connection could be made in time.", "Check that the receiver is up, and that no firewall blocks it."},
	FirstByteTimeout: {"Timed out", "The receiver took the request, and did not answer in time.", answerSooner},
	ReadTimeout:      {"Timed out", "The receiver began its answer, and did not finish in time.", answerSooner},
	OverallTimeout:   {"Timed out", "The request took too long.", answerSooner},
	ConnectionFailed: {
		"No connection", "The connection was refused, or broke before an answer.",
		"Check that the receiver is running, and that the URL has its port, and http or https as it speaks there.",
	},
	DNSFailure:   {"Unknown host", "The URL's host name could not be found.", "Check its spelling, and its DNS record."},
	BodyCutShort: {"Cut short", "The receiver's answer broke off.", "Look in its log for a crash."},
	BadCertificate: {
		"Bad certificate", "A TLS certificate was not accepted.",
		"Check that the receiver's has not expired, is for this host name and comes with its chain, " +
			"and that it accepts any client certificate that it asks for.",
	},
	BadSignature: {
		"Unsigned answer", "The receiver's answer was not signed as this endpoint requires.",
		"Check that it signs its answers with the current secret.",
	},
	EgressRefused: {
		"Not public", "The URL leads to a private address, to which nothing is sent.", "Use one that can be reached from the internet.",
	},
	NoToken: {
		"No token", "No OAuth 2 token could be had, so the receiver was not asked.",
		"Check that the token URL answers, and the endpoint's other OAuth 2 settings.",
	},
	TransformFailed: {
		"Not sent", "The event could not be put in this endpoint's format, so the receiver was not asked.",
		"The fault is the sender's, whose team is told. It can be resent once that is mended.",
	},
	Limited:     {"", "The receiver asked for a pause, which all of its deliveries then made. The attempt does not count.", ""},
	Interrupted: {"Interrupted", "The attempt was interrupted on our side, and does not count.", ""},
}

// Explain words it.
func (r Result) Explain() Explanation {
	e := explanations[r.Kind]
	if e.Label == "" {
		e.Label = strings.TrimSpace(fmt.Sprintf("%d %s", r.StatusCode, http.StatusText(r.StatusCode)))
	}
	switch {
	case r.Kind == NoToken: // whose status code is not the receiver's
	case r.Detail == NotTLS:
		e.What = "The URL begins with https, but the receiver does not speak TLS on that port."
		e.Mend = "Give the URL the port on which it does, or begin that with http."
	case r.StatusCode == http.StatusUnauthorized, r.StatusCode == http.StatusForbidden:
		e.Mend = "Check that it verifies with the current secret, and any credentials in the endpoint's settings."
	case r.StatusCode == http.StatusGone:
		e.What = "The receiver asked for nothing more to be sent."
		e.Mend = "If it did not mean that, have it answer with another status."
	}
	return e
}

var leadingSummary = regexp.MustCompile(`^(\w+)(?: \(HTTP (\d+)\))?`)

// PlainReason is a delivery's, with the Label in place of any Summary that it begins with.
func PlainReason(reason string) string {
	parts := leadingSummary.FindStringSubmatch(reason)
	if parts == nil || explanations[Kind(parts[1])].What == "" {
		return reason
	}
	status, _ := strconv.Atoi(parts[2]) // which is zero if there was none
	return Result{Kind: Kind(parts[1]), StatusCode: status}.Explain().Label + reason[len(parts[0]):]
}
