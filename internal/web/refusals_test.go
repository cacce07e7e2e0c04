package web

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestOnlyTheStaffAreShownAMendThatIsTheirs(t *testing.T) {
	s := newSite(t, rootToken)
	s.apply(`endpoints: [{name: acme.filed, tenant: acme, url: "https://filed.test/", secret: s3}]
tenant_limits: {max_endpoints: 2}` + catalog)
	s.create("acme.crm", "acme")
	must(s.engine.RotateSecret(t.Context(), root, "acme.crm", engine.Rotation{Secret: "the-second-secret", Overlap: webhook.Day}))
	customer, staff := s.customer("acme"), s.staff(rootToken)

	for cause, provoke := range map[string]func(*browser) shown{
		"no endpoint":   func(b *browser) shown { return b.get(endpointPath("acme.none")) },
		"no redelivery": func(b *browser) shown { return b.get(redeliveryPath(7)) },
		"belongs to (the policy file|Example Corp)": func(b *browser) shown { return b.post(endpointPath("acme.filed") + "/delete") },
		"overlap is not over":                       func(b *browser) shown { return b.post(endpointPath("acme.crm")+"/rotate", "overlap", "1h") },
	} {
		assert.Regexp(t, cause+`[^;]*; (see: hookgov|use the number|change it there|first run)`, provoke(staff).Text("main"))
		assert.Regexp(t, cause, provoke(customer).Text("main"))
		assert.NotRegexp(t, `hookgov |redeliver printed`, provoke(customer).Text("main"))
	}
	full := customer.post("/app/add-endpoint", "url", "https://other.test/", "type", "*").Text("main")
	assert.Contains(t, full, "is at its limit of 2 endpoints.")
}
