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
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestReceiverVerifiesAndSignsItsAnswer(t *testing.T) {
	server := httptest.NewServer(routes("right"))
	defer server.Close()
	client := sender.New(sender.Options{AllowNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	send := func(secret webhook.Secret) webhook.Result {
		return client.Send(t.Context(), sender.Request{
			Endpoint:   webhook.Endpoint{URL: server.URL + "/hooks", Secret: secret, VerifyResponse: true},
			DeliveryID: "d1",
			Event:      "order.paid",
			Body:       webhook.EnvelopeBody.Wrap("d1", "order.paid", time.Now(), []byte(`{}`)),
			Timeouts:   policy.Default().Timeouts,
		})
	}

	assert.Equal(t, webhook.Success, send("right").Kind)
	assert.Equal(t, http.StatusUnauthorized, send("wrong").StatusCode)
}
