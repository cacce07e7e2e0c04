package config

import (
	"errors"

	"github.com/hookgov/hookgov/internal/webhook"
)

// findings collects all that is wrong with a policy or an endpoint. A file's
// author gets every one; a caller of the API gets the first.
type findings []finding

type finding struct{ field, message string }

// add does nothing if the message is empty.
func (f *findings) add(field, message string) {
	if message != "" {
		*f = append(*f, finding{field, message})
	}
}

// passes adds what one of package webhook's checks rejected.
func (f *findings) passes(err error) bool {
	if rejection, ok := errors.AsType[*webhook.Rejection](err); ok {
		f.add(rejection.Field, rejection.Message)
	}
	return err == nil
}

func (f *findings) priorities(field string, priorities []webhook.Priority) {
	for _, priority := range priorities {
		if !priority.Valid() {
			f.add(field, priority.String()+" is not a priority; use critical, high, normal or low")
		}
	}
}

func (f findings) first() error {
	if len(f) == 0 {
		return nil
	}
	return webhook.Reject(webhook.Invalid, f[0].field, "%s", f[0].message)
}

func complaintOf(err error) string {
	if rejection, ok := errors.AsType[*webhook.Rejection](err); ok {
		return rejection.Message
	}
	return ""
}
