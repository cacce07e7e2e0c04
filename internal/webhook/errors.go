package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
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
	TooLarge                       // it would never fit, and must be split
)

// Rejection is a request turned down for a cause that the caller can mend. Any
// other error is a fault of our own.
type Rejection struct {
	Reason Reason
	// Field is the request's field at fault, if one is.
	Field string
	// Message names the cause and the mend.
	Message string
	// Cause is Message without its mend. It is set only where no one but the staff could follow that.
	Cause string
	// Wait is how long an overload will last, if that is known.
	Wait time.Duration
}

// Reject builds a Rejection.
func Reject(reason Reason, field, format string, args ...any) error {
	return &Rejection{Reason: reason, Field: field, Message: fmt.Sprintf(format, args...)}
}

// StaffMend ends a rejection's message with a mend that a customer is not shown, such as a command.
func StaffMend(err error, mend string) error {
	return reword(err, func(r *Rejection) {
		r.Cause = r.Message
		r.Message += "; " + mend
	})
}

// Lasting says how long the overload of a rejection will last.
func Lasting(wait time.Duration, err error) error {
	return reword(err, func(r *Rejection) { r.Wait = wait })
}

// Blame names a field in a rejection that names none.
func Blame(field string, err error) error {
	return reword(err, func(r *Rejection) { r.Field = cmp.Or(r.Field, field) })
}

// Within places a rejection's field inside another, such as "filter".
func Within(parent string, err error) error {
	return reword(err, func(r *Rejection) { r.Field = strings.TrimSuffix(parent+"."+r.Field, ".") })
}

// reword changes a copy, since some rejections are shared. Any other error stays as it is.
func reword(err error, change func(*Rejection)) error {
	rejection, rejected := errors.AsType[*Rejection](err)
	if !rejected {
		return err
	}
	changed := *rejection
	change(&changed)
	return &changed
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
