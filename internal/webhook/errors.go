package webhook

import (
	"errors"
	"fmt"
)

// Reason says why a request was turned down, in terms that callers branch on.
type Reason int

// The reasons.
const (
	Invalid      Reason = iota + 1 // the request itself is wrong
	NotFound                       // it names something that does not exist
	Conflict                       // it collides with something that does
	NotNow                         // it is right, but the present state forbids it
	Overloaded                     // the backlog is at its ceiling
	NotPermitted                   // the caller may not do it
)

// Rejection is a request turned down for a cause that the caller can mend. Any
// other error is a fault of our own.
type Rejection struct {
	Reason Reason
	// Field is the request's field at fault, if one is.
	Field string
	// Message names the cause and the mend.
	Message string
}

// Reject builds a Rejection.
func Reject(reason Reason, field, format string, args ...any) error {
	return &Rejection{Reason: reason, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Rejected reports whether an error is a Rejection for that reason.
func Rejected(err error, reason Reason) bool {
	rejection, rejected := errors.AsType[*Rejection](err)
	return rejected && rejection.Reason == reason
}

func (r *Rejection) Error() string {
	if r.Field == "" {
		return r.Message
	}
	return r.Field + ": " + r.Message
}
