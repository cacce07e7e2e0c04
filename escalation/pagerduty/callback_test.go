package pagerduty

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	callbackURL = "/callbacks/pagerduty"
	secret      = pagerdutyfake.WebhookSecret
)

type actorFunc func(context.Context, notify.Action) error

func (f actorFunc) Act(ctx context.Context, action notify.Action) (string, error) {
	return "Done.", f(ctx, action)
}

// watcher keeps the news of pages, and leaves actions to its function.
type watcher struct {
	actorFunc
	heard []notify.PageNews
}

func (w *watcher) HearOfPage(_ context.Context, news notify.PageNews) error {
	w.heard = append(w.heard, news)
	return nil
}

func serveWith(actor actorFunc, request *http.Request) int {
	return serveTo(&watcher{actorFunc: actor}, request)
}

func serveTo(actor *watcher, request *http.Request) int {
	response := httptest.NewRecorder()
	secrets := []webhook.Secret{"", "another subscription's", secret}
	NewCallbackHandler(secrets, installation, actor, slog.New(slog.DiscardHandler)).ServeHTTP(response, request)
	return response.Code
}

func serve(request *http.Request) (status int, actions []notify.Action) {
	status = serveWith(func(_ context.Context, action notify.Action) error {
		actions = append(actions, action)
		return nil
	}, request)
	return status, actions
}

// resolvedByLead pages the lead from an installation, and has the lead resolve the page.
func resolvedByLead(t *testing.T, from, summary string) pagerdutyfake.Webhook {
	t.Helper()
	fake := pagerdutyfake.New(t)
	require.NoError(t, New(fake.URL, keys, from).Trigger(t.Context(), notify.Lead, notify.Message{Incident: 7, Title: summary}))
	return fake.SetStatus(fake.Incidents()[0], pagerdutyfake.Resolved, pagerdutyfake.User("Lead"))
}

func TestWhatPeopleDoBecomesAnAction(t *testing.T) {
	resolved := resolvedByLead(t, installation, "the receiver said [hookgov-ab12cd34-99-lead]")
	for name, c := range map[string]struct {
		change func(*pagerdutyfake.Webhook)
		verb   notify.Verb
		by     string
	}{
		"resolved":         {func(*pagerdutyfake.Webhook) {}, notify.Resolve, "Lead"},
		"acknowledged":     {func(w *pagerdutyfake.Webhook) { w.Type = "incident.acknowledged" }, notify.Acknowledge, "Lead"},
		"null key":         {func(w *pagerdutyfake.Webhook) { w.NullKey = true }, notify.Resolve, "Lead"},
		"PagerDuty's key":  {func(w *pagerdutyfake.Webhook) { w.Incident.DedupKey = "d3640fbd41094207" }, notify.Resolve, "Lead"},
		"title edited":     {func(w *pagerdutyfake.Webhook) { w.Incident.Summary = "Billing" }, notify.Resolve, "Lead"},
		"the latest retry": {func(w *pagerdutyfake.Webhook) { w.OccurredAt = w.OccurredAt.Add(-48 * time.Hour) }, notify.Resolve, "Lead"},
	} {
		t.Run(name, func(t *testing.T) {
			event := resolved
			c.change(&event)
			status, actions := serve(event.Request(t, callbackURL, "a retired secret", secret))
			assert.Equal(t, http.StatusOK, status)
			assert.Equal(t, []notify.Action{{
				Incident: 7, Verb: c.verb, By: c.by, Via: notify.ViaPagerDuty, Page: notify.Lead,
				At: event.OccurredAt.Truncate(time.Millisecond).UTC(), Key: "pagerduty/" + event.ID,
			}}, actions)
		})
	}
}

func TestAMergeOrAutomationIsNoPersonsAction(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*pagerdutyfake.Webhook)
		fate   notify.PageFate
	}{
		"a merge":                  {func(w *pagerdutyfake.Webhook) { w.Merged = true }, notify.PageMerged},
		"null agent":               {func(w *pagerdutyfake.Webhook) { w.Agent = pagerdutyfake.Agent{} }, notify.PageClosed},
		"the service's time-out":   {func(w *pagerdutyfake.Webhook) { w.Agent.Type = "service_reference" }, notify.PageClosed},
		"null agent, acknowledged": {func(w *pagerdutyfake.Webhook) { w.Agent, w.Type = pagerdutyfake.Agent{}, "incident.acknowledged" }, notify.PageSilenced},
	} {
		event := resolvedByLead(t, installation, "billing is failing")
		c.change(&event)
		actor := &watcher{actorFunc: func(context.Context, notify.Action) error { return errors.New("it acted") }}
		assert.Equal(t, http.StatusOK, serveTo(actor, event.Request(t, callbackURL, secret)), name)
		assert.Equal(t, []notify.PageNews{{
			Incident: 7, Audience: notify.Lead, Fate: c.fate, At: event.OccurredAt.Truncate(time.Millisecond).UTC(), Key: "pagerduty/" + event.ID,
		}}, actor.heard, name)
	}
}

func TestUnwantedEventsGetA200AndChangeNothing(t *testing.T) {
	resolved := resolvedByLead(t, installation, "billing is failing")
	foreign := resolvedByLead(t, "ffff0000", "[hookgov-ab12cd34-7-lead]").Incident
	for name, change := range map[string]func(*pagerdutyfake.Webhook){
		"ping":                           func(w *pagerdutyfake.Webhook) { w.Type, w.Incident = "pagey.ping", pagerdutyfake.Incident{} },
		"another type":                   func(w *pagerdutyfake.Webhook) { w.Type = "incident.unacknowledged" },
		"echo, from the integration":     func(w *pagerdutyfake.Webhook) { w.Agent = pagerdutyfake.Integration() },
		"echo, from the service":         func(w *pagerdutyfake.Webhook) { w.Agent.Type = "service_reference" },
		"stale":                          func(w *pagerdutyfake.Webhook) { w.OccurredAt = w.OccurredAt.Add(-51 * time.Hour) },
		"no ID":                          func(w *pagerdutyfake.Webhook) { w.ID = "" },
		"not hookgov's":                  func(w *pagerdutyfake.Webhook) { w.Incident = pagerdutyfake.Incident{Summary: "Disk full [db-1]"} },
		"another installation's":         func(w *pagerdutyfake.Webhook) { w.Incident = foreign },
		"another installation's, no key": func(w *pagerdutyfake.Webhook) { w.Incident, w.NullKey = foreign, true },
	} {
		t.Run(name, func(t *testing.T) {
			event := resolved
			change(&event)
			status, actions := serve(event.Request(t, callbackURL, secret))
			assert.Equal(t, http.StatusOK, status)
			assert.Empty(t, actions)
		})
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	event := resolvedByLead(t, installation, "billing is failing")
	other := event
	other.ID = "another"
	altered, get := event.Request(t, callbackURL, secret), event.Request(t, callbackURL, secret)
	altered.Body, get.Method = other.Request(t, callbackURL).Body, http.MethodGet

	for name, c := range map[string]struct {
		request *http.Request
		status  int
	}{
		"unsigned":     {event.Request(t, callbackURL), http.StatusUnauthorized},
		"wrong secret": {event.Request(t, callbackURL, "wrong"), http.StatusUnauthorized},
		"empty secret": {event.Request(t, callbackURL, ""), http.StatusUnauthorized},
		"another body": {altered, http.StatusUnauthorized},
		"a GET":        {get, http.StatusMethodNotAllowed},
		"too large":    {pagerdutyfake.SignedRequest(t, callbackURL, bytes.Repeat([]byte(" "), maxCallbackBytes+1), secret), http.StatusRequestEntityTooLarge},
		"not JSON":     {pagerdutyfake.SignedRequest(t, callbackURL, []byte("{"), secret), http.StatusBadRequest},
	} {
		t.Run(name, func(t *testing.T) {
			status, actions := serve(c.request)
			assert.Equal(t, c.status, status)
			assert.Empty(t, actions)
		})
	}
}

func TestOnlyOurOwnFaultAsksForARetry(t *testing.T) {
	event := resolvedByLead(t, installation, "billing is failing")
	for err, want := range map[error]int{
		webhook.Reject(webhook.NotFound, "", "no such incident"): http.StatusOK,
		errors.New("the store is down"):                          http.StatusInternalServerError,
	} {
		assert.Equal(t, want, serveWith(func(context.Context, notify.Action) error { return err }, event.Request(t, callbackURL, secret)))
	}

	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		hang := func(ctx context.Context, _ notify.Action) error {
			<-ctx.Done()
			return ctx.Err()
		}
		assert.Equal(t, http.StatusInternalServerError, serveWith(hang, event.Request(t, callbackURL, secret)))
		assert.Less(t, time.Since(start), 5*time.Second)
	})
}

func FuzzCallback(f *testing.F) {
	const event = `{"event":{"id":"1","event_type":"incident.resolved","occurred_at":"2999-01-01T00:00:00Z","agent":null,"data":%s}}`
	f.Add(fmt.Appendf(nil, event, `{"incident_key":"hookgov-ab12cd34-7-lead"}`), "v1=00")
	f.Add(fmt.Appendf(nil, event, `{"incident_key":null,"title":"x [hookgov-ab12cd34-99999999999999999999-cto]"}`), "v1=,v2=")
	f.Add([]byte(`{"event":null}`), "")
	f.Fuzz(func(t *testing.T, body []byte, signature string) {
		forged := pagerdutyfake.SignedRequest(t, callbackURL, body)
		forged.Header.Set("X-PagerDuty-Signature", signature)
		status, actions := serve(forged)
		require.Contains(t, []int{http.StatusUnauthorized, http.StatusRequestEntityTooLarge}, status)
		require.Empty(t, actions)

		status, actions = serve(pagerdutyfake.SignedRequest(t, callbackURL, body, secret))
		require.Less(t, status, http.StatusInternalServerError)
		for _, action := range actions {
			require.Contains(t, []notify.Verb{notify.Acknowledge, notify.Resolve}, action.Verb)
			require.Positive(t, action.Incident)
			require.NotEqual(t, "pagerduty/", action.Key)
		}
	})
}
