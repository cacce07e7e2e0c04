package sender

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

const maxForeignDetail = 300

// failure is an error that is already classified, in words that are safe to show.
type failure struct {
	kind   webhook.Kind
	detail string
}

func fail(kind webhook.Kind, format string, args ...any) error {
	return &failure{kind: kind, detail: fmt.Sprintf(format, args...)}
}

func (f *failure) Error() string { return f.detail }

// classify names an error that is neither a time-out nor an interruption.
func classify(err error, endpoint webhook.Endpoint) (kind webhook.Kind, detail string) {
	if known, ok := errors.AsType[*failure](err); ok {
		return known.kind, known.detail
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return webhook.DNSFailure, oneLine(fmt.Sprintf("cannot resolve %s: %s", lookup.Name, lookup.Err))
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return webhook.BadCertificate, "the receiver's certificate is not trusted; mend it, or give the endpoint its CA: " + describe(untrusted.Err, endpoint)
	}
	if greeting, ok := errors.AsType[tls.RecordHeaderError](err); ok && greeting.Conn != nil { // which it has only for the first bytes
		return webhook.ConnectionFailed, webhook.NotTLS
	}
	network, _ := errors.AsType[*net.OpError](err)
	// crypto/tls exports no type for the peer's alerts.
	if network != nil && network.Op == "remote error" && strings.Contains(network.Err.Error(), "certificate") {
		return webhook.BadCertificate, "the receiver refuses us; check the endpoint's client certificate: " + describe(network, endpoint)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return webhook.ConnectionFailed, "the receiver closed the connection without answering"
	}
	return webhook.ConnectionFailed, describe(err, endpoint)
}

// describe words an error that may quote what the receiver sent.
func describe(err error, endpoint webhook.Endpoint) string {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		// It quotes nothing, and a query such as ?v=1 would mask part of its address.
		return oneLine(network.Error())
	}
	return oneLine(excerpt(err.Error(), endpoint))
}

func oneLine(text string) string {
	return webhook.Shorten(webhook.Printable(text), maxForeignDetail)
}
