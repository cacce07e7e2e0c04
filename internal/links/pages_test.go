package links

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzALinkOpensOnlyACustomersPage(f *testing.F) {
	for page, want := range map[string]string{
		"deliveries?status=failed": "/app/deliveries?status=failed", "/app/endpoints/acme.crm": "/app/endpoints/acme.crm", "/audit": "/app/audit",
		"incidents": "", "endpoints/../../temporal": "", "endpoints/%2e%2e/%2e%2e//other.test": "", "//other.test": "", "https://other.test/endpoints": "",
	} {
		got, err := CustomersPage(page)
		require.Equal(f, want, got)
		require.Equal(f, want == "", err != nil, page)
		f.Add(page)
	}
	site, _ := url.Parse("https://portal.test/app/enter")
	f.Fuzz(func(t *testing.T, page string) {
		if opened, _ := CustomersPage(page); opened != "" {
			led, err := site.Parse(opened)
			require.NoError(t, err)
			assert.Regexp(t, `^https://portal\.test/app/(endpoints|add-endpoint|deliveries|resend|event-types|audit)([/?]|$)`, led.String())
		}
	})
}
