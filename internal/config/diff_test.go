package config

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestDiff(t *testing.T) {
	before := policy.Document{Policy: policy.Default(), Endpoints: []webhook.Endpoint{
		withDefaults("billing", "https://b.test/v1", "old"),
		withDefaults("gone", "https://g.test/?key=old", "old"),
		withDefaults("keyed", "https://k.test/?key=old", "old"),
	}}
	after := policy.Document{Policy: policy.Default(), Endpoints: []webhook.Endpoint{
		withDefaults("added", "https://a.test/", "new"),
		withDefaults("billing", "https://b.test/v2", "new"),
		withDefaults("keyed", "https://k.test/?key=new", "old"),
	}}
	after.Retry.Schedule = []time.Duration{time.Minute}
	after.Endpoints[1].Headers = headers{"X-Key": "new"}

	assert.Empty(t, Diff(before, before))
	assert.Equal(t, `retry.schedule: [1s, 5s, 30s, 2m, 10m] → [1m]
endpoints.added: added (https://a.test/)
endpoints.billing.url: https://b.test/******** → https://b.test/******** (changed)
endpoints.billing.secret: ******** → ******** (changed)
endpoints.billing.headers.X-Key: (none) → ********
endpoints.gone: removed (https://g.test/********)
endpoints.keyed.url: https://k.test/******** → https://k.test/******** (changed)`, Diff(before, after))
}

func TestDiffEndpointTakesZeroForAbsent(t *testing.T) {
	var none webhook.Endpoint
	one := withDefaults("a", "https://a.test/", "s3")
	assert.Equal(t, "endpoints.a: added (https://a.test/)", DiffEndpoint(none, one))
	assert.Equal(t, "endpoints.a: removed (https://a.test/)", DiffEndpoint(one, none))
	assert.Empty(t, DiffEndpoint(none, none))
}

// This fails for a field that is added without its key or its line in the diff.
func TestEveryFieldHasAKeyAndShowsInTheDiff(t *testing.T) {
	original, _ := everything(t)
	original.Endpoints[0].OAuth2, original.Endpoints = original.Endpoints[1].OAuth2, original.Endpoints[:1]
	original.TenantDefaults.Profile = "partner" // not the default
	changed := original
	changed.Endpoints = []webhook.Endpoint{original.Endpoints[0]}

	var clearEach func(value reflect.Value)
	clearEach = func(value reflect.Value) {
		for field, part := range value.Fields() {
			if field.Type.Kind() == reflect.Struct && field.Tag.Get("json") != "-" && field.Type != reflect.TypeFor[time.Time]() {
				clearEach(part)
				continue
			}
			if field.Tag.Get("json") == "-" || field.Name == "Edition" { // worked out, and not set
				continue
			}
			kept := reflect.ValueOf(part.Interface())
			part.SetZero()
			diff := Diff(original, changed)
			part.Set(kept)

			assert.NotEmpty(t, diff, field.Name)
			for _, secret := range strings.Fields("from-env from-file in-query hunter2 0123 PRIVATE") {
				assert.NotContains(t, diff, secret, field.Name)
			}
		}
	}
	clearEach(reflect.ValueOf(&changed.Policy).Elem())
	clearEach(reflect.ValueOf(&changed.Endpoints[0]).Elem())
}
