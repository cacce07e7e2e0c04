package main

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/transform"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestReceiverVerifiesAndSignsItsAnswer(t *testing.T) {
	server := httptest.NewServer(routes("right"))
	defer server.Close()
	body := webhook.EnvelopeBody.Wrap(webhook.Outgoing{ID: "d1", Name: "order.paid", AcceptedAt: time.Now(), Payload: []byte(`{}`)}, "")
	client := sender.New(sender.Options{AllowNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	send := func(secret webhook.Secret) webhook.Result {
		return client.Send(t.Context(), sender.Request{
			Endpoint:   webhook.Endpoint{URL: server.URL + "/hooks", Secret: secret, VerifyResponse: true},
			DeliveryID: "d1",
			Event:      "order.paid",
			Message:    transform.Message{Method: http.MethodPost, ContentType: "application/json", Body: body},
			Timeouts:   policy.Default().Timeouts,
		})
	}

	assert.Equal(t, webhook.Success, send("right").Kind)
	assert.Equal(t, http.StatusUnauthorized, send("wrong").StatusCode)
}
