package delivery_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestATenantReadsItsTokenServersWordsAndNothingOfOurNetwork(t *testing.T) {
	answer := webhook.Result{Kind: webhook.NoToken, Detail: webhook.TokenRefusal + "400 Bad Request (invalid_scope)"}
	e := delivery.Endpoint{TokenURLBy: tenancy.Operator}
	e.OAuth2.TokenURL = "https://login.example.com/token"
	assert.True(t, e.ShowsDetail(answer))
	assert.False(t, e.ShowsDetail(webhook.Result{Kind: webhook.NoToken, Detail: "no token from oauth2.token_url: lookup on 10.0.0.2:53"}))
	e.OAuth2.TokenURL = "https://10.0.0.5/token"
	assert.False(t, e.ShowsDetail(answer))
}
