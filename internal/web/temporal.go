package web

import (
	"errors"
	"net/http"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

// TemporalUI serves a page of the embedded Temporal's, or one of its calls, as a reader.
type TemporalUI func(w http.ResponseWriter, r *http.Request, reader webhook.Caller)

// temporalHandler puts that behind the staff's sign-in. It shows every tenant's workflows, so it is for those who may read incidents and payloads.
func (d door) temporalHandler(ui TemporalUI) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := d.newVisit(w, r)
		err := v.identify()
		if err == nil && crossOrigin.Check(r) != nil {
			err = errOtherSite
		}
		to := route{needs: v1.IncidentService_ListIncidents_FullMethodName}
		if err == nil && apiserver.MayReadTemporal(v.Reader) {
			ui(w, r, v.Reader)
			return
		}
		guardHeaders(w.Header())
		signedOut := errors.Is(err, apiserver.ErrSignedOut)
		switch {
		case signedOut && r.Method == http.MethodGet && !strings.HasPrefix(r.URL.Path, links.TemporalPath+"/api/"):
			err = v.askToSignIn()
		case signedOut:
			err = v.refuse(http.StatusUnauthorized, "You are signed out", "Load the page again, and sign in.")
		case err == nil:
			err = v.refuse(http.StatusForbidden, "This page is not for your role", v.whyNot(to))
		}
		v.finish(err)
	}
}
