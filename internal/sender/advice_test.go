package sender

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestOnlyATestIsMarkedAsOneAndTheResultHasItsTimestamp(t *testing.T) {
	got := make(chan http.Header, 1)
	r := serve(t, func(_ http.ResponseWriter, r *http.Request) { got <- r.Header })
	for isTest, want := range map[bool]string{true: "true", false: ""} {
		request := requestTo(r.URL)
		request.Test = isTest
		result := newSender().Send(t.Context(), request)
		header := <-got
		assert.Equal(t, want, header.Get("X-Webhook-Test"))
		assert.Equal(t, header.Get("Webhook-Timestamp"), request.ShownHeaders(result.SignedAt)["webhook-timestamp"])
	}
}

func TestHTTPSOnAPlainPortIsNamed(t *testing.T) {
	result := newSender().Send(t.Context(), requestTo(strings.Replace(serve(t, accept).URL, "http:", "https:", 1)))
	assert.Equal(t, webhook.ConnectionFailed, result.Kind)
	assert.Equal(t, webhook.NotTLS, result.Detail)
}

func TestARedirectToAMaskedPathCanStillBeFollowed(t *testing.T) {
	for location, want := range map[string]string{
		"https://www.example.test/api/webhooks": "https://www.example.test/********, with the same path as now",
		"/api/webhooks/":                        "/********/, with the same path as now and a / at its end",
		"/login":                                "/login",
	} {
		r := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, location, http.StatusFound) })
		_, got, _ := strings.Cut(newSender().Send(t.Context(), requestTo(r.URL+"/api/webhooks")).Detail, "Location: ")
		assert.Equal(t, want, got)
	}
}

func TestTheGuardsRefusalIsKnownBeforeAnyRequest(t *testing.T) {
	s := New(Options{OwnNetworks: loopback, Resolver: resolveTo(localhost)})
	for _, address := range []string{"http://127.0.0.1/", "http://2130706433/", "https://crm.internal/"} {
		e := endpointAt(address)
		assert.True(t, s.Refuses(t.Context(), e), address)
		e.URLBy = tenancy.Operator
		assert.False(t, s.Refuses(t.Context(), e), address)
	}
	assert.False(t, s.Refuses(t.Context(), endpointAt("https://crm.example.test/")), "a public name is not looked up")
}
