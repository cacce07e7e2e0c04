package oncall

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/test/rig"
)

func TestARollbackFromATerminalSaysWhatItDoesAndWhatIsLeft(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/wrong" {
			http.NotFound(w, r)
		}
	})
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("shipping") + receiver.Endpoint("ledger")})
	bad := s.WritePolicy("endpoints:\n" + strings.Replace(receiver.Endpoint("shipping"), "/shipping", "/wrong", 1) + receiver.Endpoint("tax"))
	breakIt := func() {
		s.CLI("config", "apply", bad)
		s.CLI("send", "order.paid", "{}")
		rig.Await(t, "the failure", func() bool { return strings.Contains(s.CLI("delivery", "list", "--status", "failed"), "shipping") })
	}
	const damage = "1 failed delivery and 1 missed event, at 2 endpoints"

	breakIt()
	preview := s.CLI("config", "rollback", "--dry-run")
	assert.Contains(t, preview, "These endpoints go, and get no more events: tax")
	assert.Contains(t, preview, damage)
	assert.Contains(t, s.Try("config", "rollback").Stderr, damage+". To send them: hookgov delivery redeliver --revision 2")
	assert.Contains(t, s.CLI("incident", "show", "1"), "endpoints.tax: removed")
	assert.Contains(t, s.CLI("delivery", "redeliver", "--revision", "2", "--dry-run"), "Would redeliver "+damage)
	assert.Contains(t, s.CLI("delivery", "redeliver", "--revision", "2"), "2 of 2 delivered")
	assert.Contains(t, s.CLI("delivery", "redeliver", "--revision", "2"), "has left nothing to redeliver")

	breakIt()
	assert.Contains(t, s.CLI("incident", "show", "1"), "Revision 4, by")
	assert.Contains(t, s.CLI("config", "rollback", "--redeliver"), "2 of 2 delivered")
}
