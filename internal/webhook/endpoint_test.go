package webhook_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestEverySettingIsDeclaredWhole(t *testing.T) {
	for _, setting := range webhook.Settings {
		if setting.Compound {
			continue
		}
		field := setting.Of(new(webhook.Endpoint))
		assert.True(t, field.IsValid(), "%s has no field with that JSON name", setting.Key)
		assert.NotEmpty(t, setting.Label, setting.Key)
		assert.NotEmpty(t, setting.Help, setting.Key)
		if field.Kind() == reflect.Int || field.Kind() == reflect.Float64 {
			assert.Less(t, setting.Least, setting.Most, setting.Key)
		}
		if setting.Of(new(webhook.Inherited[bool])).IsValid() {
			assert.Zero(t, setting.Default, "that of %s would hide the profile's", setting.Key)
		}
	}
}

func TestOnlyWhatShapesARequestMakesAnEndpointReachedDifferently(t *testing.T) {
	type E = webhook.Endpoint
	for name, c := range map[string]struct {
		change func(*E)
		alike  bool
	}{
		"url":              {func(e *E) { e.URL = "https://b.test" }, false},
		"body":             {func(e *E) { e.Body = webhook.PayloadBody }, false},
		"svix_headers":     {func(e *E) { e.SvixHeaders = new(false) }, false},
		"success_statuses": {func(e *E) { e.SuccessStatuses = []int32{302} }, false},
		"verify_response":  {func(e *E) { e.VerifyResponse = true }, false},
		"secret":           {func(e *E) { e.Secret = "other" }, false},
		"headers":          {func(e *E) { e.Headers = map[string]webhook.Secret{"X-Key": "k"} }, false},
		"an equal switch":  {func(e *E) { e.SvixHeaders = new(true) }, true},
		"workflow":         {func(e *E) { e.Workflow = webhook.OnFailure }, true},
		"auto_redeliver":   {func(e *E) { e.AutoRedeliver = new(true) }, true},
		"rate_limit":       {func(e *E) { e.RateLimit = 1 }, true},
	} {
		before := E{URL: "https://a.test"}
		before.SvixHeaders = new(true)
		after := before
		c.change(&after)
		assert.Equal(t, c.alike, after.ReachedLike(before), name)
	}
}
