package web

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// retryEvery is how often a page that a fault stopped tries again.
const retryEvery = 30 * time.Second

// render answers with the named template of some data. It returns nil, so that a page can end with it.
func (v *visit) render(title, template string, data any) error {
	v.Title = title
	page, err := v.templates.draw(v.frame, template, data)
	if err != nil {
		v.log.Error("a page could not be drawn", "template", template, "error", err)
		http.Error(v.w, "The page could not be drawn. The cause is in the server's log.", http.StatusInternalServerError)
		return nil
	}
	header := v.w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	var framers []string
	if v.portal {
		framers = v.site.Origins
	}
	header.Set("Content-Security-Policy", contentPolicy(v.frame, framers))
	if v.Refresh != 0 {
		header.Set("Refresh", strconv.Itoa(int(v.Refresh.Seconds())))
	}
	v.w.WriteHeader(v.status)
	_, _ = page.WriteTo(v.w) // fails only if the reader has left
	return nil
}

// problem is the page of a request that gets no other.
type problem struct {
	Status         int
	Title, Message string
}

func (v *visit) refuse(status int, title, message string) error {
	v.status = status
	return v.render(title, "problem", problem{status, title, message})
}

// finish answers for a page that has returned an error: with its rejection or, for any other, that the fault is ours.
func (v *visit) finish(err error) {
	if err == nil {
		return
	}
	v.Refresh = 0
	var shown problem
	rejection, rejected := errors.AsType[*webhook.Rejection](err)
	switch {
	case rejected:
		shown = v.rejectionProblem(rejection)
	case v.r.Context().Err() != nil: // the reader has left
		return
	default:
		v.log.ErrorContext(v.r.Context(), "a page could not use the store", "page", v.r.Pattern, "error", err)
		shown = v.faultProblem()
		if v.r.Method == http.MethodGet {
			v.Refresh = retryEvery
		}
	}
	_ = v.refuse(shown.Status, shown.Title, shown.Message) // which is always nil
}

func (v *visit) rejectionProblem(rejection *webhook.Rejection) problem {
	advice := v.advice(rejection)
	if v.askToWait(rejection) {
		return problem{http.StatusTooManyRequests, "That is too many at once", webhook.Sentence(advice)}
	}
	switch rejection.Reason {
	case webhook.NotFound:
		return problem{http.StatusNotFound, "Not found", webhook.Sentence(advice)}
	case webhook.NotPermitted:
		return problem{http.StatusForbidden, "That is not allowed", webhook.Sentence(advice)}
	}
	if rejection.Field != "" {
		advice = rejection.Field + ": " + advice
	}
	return problem{http.StatusBadRequest, "This address cannot be shown", advice}
}

// askToWait says for how long, if a rejection is a rate limit's, and reports whether it is.
func (v *visit) askToWait(rejection *webhook.Rejection) bool {
	if rejection.Wait != 0 {
		v.w.Header().Set("Retry-After", strconv.Itoa(int(rejection.Wait.Seconds())))
	}
	return rejection.Wait != 0
}

func (v *visit) faultProblem() problem {
	if !v.Staff() {
		return problem{http.StatusServiceUnavailable, "This page is unavailable for now", "The fault is ours. Try again in a minute."}
	}
	return problem{
		http.StatusServiceUnavailable, "hookgov cannot read its store",
		"Events may be refused meanwhile. Check the database, and run: hookgov doctor. The cause is in the server's log.",
	}
}

// advice is a rejection's message. A customer's has no mend that only the staff could follow.
func (v *visit) advice(rejection *webhook.Rejection) string {
	if v.Reader.Tenant == "" {
		return rejection.Message
	}
	return v.inCustomersWords(cmp.Or(rejection.Cause, rejection.Message))
}
