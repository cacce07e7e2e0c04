//go:build integration

package interop

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

const brandedPolicy = `
branding: {name: Example Corp, logo_file: logo.svg, color: "#0b7a6b"}
profiles: {customer: {auto_redeliver: false, retry: {schedule: [50ms]}, priorities: {normal: {attempts: 2}}, circuit: {failure_threshold: 100}}}
event_types:
  - name: invoice.paid
    description: An invoice was paid in full.
    example: {id: in_1042, total: 4200}
    schema: {type: object, required: [id]}
  - {name: invoice.voided, description: An invoice was canceled before payment.}
  - {name: order.shipped, description: A parcel has left the warehouse.}
endpoints:
`

func TestTheJourneysOfACustomerAndOfOnCallInChromium(t *testing.T) {
	const logo = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 28 28"><rect width="28" height="28" rx="7" fill="#0b7a6b"/><path d="M19 8h-9v12h9M10 14h7" fill="none" stroke="#fff" stroke-width="3"/></svg>`
	receiver := rig.NewReceiver(t)
	receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/billing" {
			http.NotFound(w, r)
		}
	})
	working := brandedPolicy + receiver.Endpoint("billing")
	s := rig.Prepare(t, rig.Options{Policy: working, UI: true, Args: []string{"--portal-listen", "127.0.0.1:0"}})
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "logo.svg"), []byte(logo), 0o600))
	s.Start()
	s.CLI("config", "apply", s.WritePolicy(strings.Replace(working, "/billing", "/v2/billing", 1)))
	s.Send(t, "billing", rig.Normal)
	alertLink := regexp.MustCompile(`http://\S+/app/incidents/\d+`)
	rig.Await(t, "the alert", func() bool { return alertLink.MatchString(s.Output()) })
	token := strings.TrimSpace(s.CLI("token", "create", "on-call", "--role", "operator"))

	journeys := rig.Spawn(t, ".", []string{"HOOKGOV_TEST_SCREENSHOTS=" + os.Getenv("HOOKGOV_TEST_SCREENSHOTS")}, "node", "journeys.mjs", s.URL, token, alertLink.FindString(s.Output()))
	require.Eventually(t, journeys.Exited, 8*time.Minute, time.Second)
	require.Zero(t, journeys.Wait())
	assert.NotContains(t, s.Output(), "key=")
	assert.Contains(t, s.Output(), "You can do that in your webhook settings", "the mail about the disabled endpoint")
	assert.Contains(t, s.CLI("audit", "--token", token), "rolled back to revision 1")
}
