// Package links builds the addresses that hookgov sends people to.
package links

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The pages that other things lead to.
const (
	// DashboardPath is the same in Grafana and on the built-in page.
	DashboardPath  = "/d/webhook-health"
	IncidentsPath  = "/app/incidents"
	DeliveriesPath = "/app/deliveries"
	// TemporalPath is where the embedded Temporal's UI is.
	TemporalPath = "/temporal"
	// PresentPath, with an incident's number after it, leads on to that incident's run in the embedded UI.
	PresentPath = TemporalPath + "/incidents/"
	// EnterPath takes a portal link's secret, as the parameter EnterKey. NextKey has the page to open, and ReturnKey the way back.
	EnterPath = "/app/enter"
	EnterKey  = "key"
	NextKey   = "next"
	ReturnKey = "return_url"
	// SignOnPath begins single sign-on, which ends at CallbackPath.
	SignOnPath   = "/app/sign-on"
	CallbackPath = SignOnPath + "/callback"
	// LoginPath gives `hookgov login` a code, which it trades at LoginTokenPath, and LogoutPath takes its token back.
	LoginPath      = "/app/login"
	LoginTokenPath = LoginPath + "/token"
	LogoutPath     = "/app/logout"
)

// leadIn is how much of the time before an incident its dashboard shows.
const leadIn = 15 * time.Minute

// Links holds base URLs, with no trailing slash. All but Public may be empty.
type Links struct {
	Public, Portal, Grafana, TemporalUI string
	Namespace                           string
	// Name is what alerts call this installation.
	Name string
	// KeepsHistories, if set, says how long Temporal keeps an ended workflow, or zero if that is not known.
	KeepsHistories func() time.Duration
}

// forgotten reports whether a workflow that ended at a time, or soon after, may be gone from Temporal.
func (l Links) forgotten(endedAt time.Time) bool {
	return l.KeepsHistories != nil && l.KeepsHistories() != 0 && !endedAt.IsZero() && time.Since(endedAt) >= l.KeepsHistories()
}

// HistoryIsGone reports whether a delivery had a workflow, which is now past Temporal's retention.
func (l Links) HistoryIsGone(d webhook.Delivery) bool {
	return d.HasWorkflow && l.forgotten(d.FinishedAt)
}

// Incident is its page in the web app.
func (l Links) Incident(id webhook.IncidentID) string {
	return l.Public + IncidentsPath + "/" + strconv.FormatInt(int64(id), 10)
}

// Enter is a portal link. page is from CustomersPage, and returnURL may be empty.
func (l Links) Enter(key webhook.Secret, page, returnURL string) string {
	query := url.Values{EnterKey: {key.Reveal()}}
	if page != "" {
		query.Set(NextKey, page)
	}
	if returnURL != "" {
		query.Set(ReturnKey, returnURL)
	}
	return cmp.Or(l.Portal, l.Public) + EnterPath + "?" + query.Encode()
}

var customersSections = []string{"endpoints", "add-endpoint", "deliveries", "resend", "event-types", "report", "audit"}

// CustomersPage returns the path and query of one, with or without "/app/" before it. The empty one stays so.
func CustomersPage(page string) (string, error) {
	if page == "" {
		return "", nil
	}
	rest := strings.TrimPrefix(strings.TrimPrefix(page, "/"), "app/")
	parsed, err := url.Parse("/app/" + rest)
	if err == nil && len(page) <= maxPageBytes && path.Clean(parsed.Path) == parsed.Path {
		section, _, _ := strings.Cut(strings.TrimPrefix(parsed.Path, "/app/"), "/")
		if slices.Contains(customersSections, section) {
			return parsed.RequestURI(), nil
		}
	}
	return "", webhook.Reject(webhook.Invalid, "page", "is not one of a customer's; begin it with one of %s, as in deliveries?status=failed",
		strings.Join(customersSections, ", "))
}

const maxPageBytes = 1000

// Dashboard is set to an incident's endpoint and time: in Grafana, or else on
// the built-in page.
func (l Links) Dashboard(of *incident.Incident) string {
	query := url.Values{"from": {millis(of.OpenedAt.Add(-leadIn))}, "to": {"now"}}
	if !of.Open() {
		query.Set("to", millis(of.ResolvedAt.Add(leadIn)))
	}
	if of.HasEndpoint() {
		query.Set("var-service", of.Endpoint)
	}
	return cmp.Or(l.Grafana, l.Public) + DashboardPath + "?" + query.Encode()
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// Delivery is a delivery's page in the Temporal UI, or empty if there is no UI or it has no workflow there.
func (l Links) Delivery(d webhook.Delivery) string {
	if !d.HasWorkflow || l.HistoryIsGone(d) {
		return ""
	}
	return l.workflow(names.DeliveryID(d.ID))
}

// Escalation is an incident's link into the Temporal UI, or empty. It may be followed long after, when another run has
// taken over. Only for one that has resolved, and in a UI that is not ours, must it name a run.
func (l Links) Escalation(of *incident.Incident) string {
	run := l.EscalationRun(of)
	if run != "" && (l.embedded() || of.Open()) {
		return l.Present(of)
	}
	return run
}

// Present leads to whichever run has an incident's facts when it is followed, or is empty. Another's UI can only find the newest.
func (l Links) Present(of *incident.Incident) string {
	if l.embedded() {
		return l.Public + PresentPath + strconv.FormatInt(int64(of.ID), 10)
	}
	return l.LatestEscalation(of.Speaker())
}

func (l Links) embedded() bool { return l.TemporalUI == l.Public+TemporalPath }

// EscalationRun is the page that has an incident's facts now, or empty. An
// endpoint's incidents share a workflow's ID, so only a run can stand for an old one.
func (l Links) EscalationRun(of *incident.Incident) string {
	latest := l.LatestEscalation(of.Speaker())
	switch {
	case of.Silent(), l.forgotten(of.ResolvedAt): // it has no workflow
		return ""
	case latest != "" && of.SpeakersRun() != "":
		return latest + "/" + url.PathEscape(of.SpeakersRun()) + "/user-metadata"
	case of.Open(), of.InStorm(), !of.HasEndpoint():
		return latest
	}
	return ""
}

// LatestEscalation is the newest run of an endpoint's escalation in the Temporal UI, or empty.
func (l Links) LatestEscalation(endpoint string) string {
	return l.workflow(names.EscalationID(endpoint))
}

func (l Links) workflow(id string) string {
	if l.TemporalUI == "" {
		return ""
	}
	return l.TemporalUI + "/namespaces/" + url.PathEscape(l.Namespace) + "/workflows/" + url.PathEscape(id)
}
