package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"connectrpc.com/connect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// errInterrupted ends a command that a signal stopped short.
var errInterrupted = errors.New("interrupted")

// callError is a failed call, in words for people.
type callError struct {
	message string
	// transient says that the server may be back in a moment.
	transient bool
	// noEffect says that the call surely changed nothing.
	noEffect bool
	// refusal is nil unless the server has blamed a field or an event.
	refusal *v1.Refusal
}

func (e *callError) Error() string { return e.message }

func hadNoEffect(err error) bool {
	failure, ok := errors.AsType[*callError](err)
	return ok && failure.noEffect
}

// refusalIn returns the facts of a refused call, or nil.
func refusalIn(err error) *v1.Refusal {
	if failure, ok := errors.AsType[*callError](err); ok {
		return failure.refusal
	}
	return nil
}

func readRefusal(failure *connect.Error) *v1.Refusal {
	for _, detail := range failure.Details() {
		value, _ := detail.Value() // nil for a type that this version does not know
		if refusal, ok := value.(*v1.Refusal); ok {
			return refusal
		}
	}
	return nil
}

// explain turns a connect error into a callError.
func (c *client) explain(err error) error {
	failure, ok := errors.AsType[*connect.Error](err)
	if !ok {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return errInterrupted
	}
	// The server's message may quote a stranger, who must not add lines to it.
	code, message := failure.Code(), webhook.Printable(cmp.Or(failure.Message(), failure.Code().String()))
	if !connect.IsWireError(err) {
		return c.explainSilence(failure, message)
	}
	switch code {
	case connect.CodeUnauthenticated:
		return &callError{message: message + " (set HOOKGOV_TOKEN or --token)", noEffect: true}
	case connect.CodeUnknown, connect.CodeInternal, connect.CodeUnavailable, connect.CodeDeadlineExceeded, connect.CodeCanceled:
		return &callError{message: message, transient: true}
	default:
		return &callError{message: message, noEffect: true, refusal: readRefusal(failure)}
	}
}

// explainSilence words a failure in which hookgov itself did not answer.
func (c *client) explainSilence(failure *connect.Error, message string) error {
	if dial, ok := errors.AsType[*net.OpError](failure); ok && dial.Op == "dial" {
		return &callError{transient: true, noEffect: true, message: fmt.Sprintf(
			"cannot reach %s (%v); start `hookgov serve`, or name the server with --server or HOOKGOV_SERVER", c.url, dial.Err)}
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](failure); ok {
		return &callError{noEffect: true, message: fmt.Sprintf(
			"cannot trust %s (%v); check the host's name, and give its CA with --ca-file or HOOKGOV_CA_FILE", c.url, untrusted.Err)}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](failure); ok {
		return &callError{noEffect: true, message: fmt.Sprintf("%s does not speak TLS; begin --server with http://", c.url)}
	}
	if failure.Code() == connect.CodeDeadlineExceeded {
		return &callError{transient: true, message: fmt.Sprintf("%s did not answer in time; see the server's log", c.url)}
	}
	return &callError{transient: true, message: fmt.Sprintf(
		"no proper answer from %s (%s); check that hookgov is up there, and that --server begins with https:// if it serves TLS", c.url, message)}
}
