package operations

import (
	"flag"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

const schema7 = "testdata/schema-7/features.tar.gz"

var rewriteSchema7 = flag.Bool("rewrite-schema-7", false, "write testdata/schema-7 again; HOOKGOV_TEST_BINARY must be the release that had that schema")

const (
	chatSecret    = "Xq7pathSecret0123456789z"
	erasedAddress = "erased-person@example.com"
	rotatedSecret = "rotated-signing-secret-91b2"

	featuresPolicy = `retention: 3650d
escalation: {resolve_after: 1s}
profiles:
  again: {auto_redeliver: true}
endpoints:
  - {name: acme.crm, tenant: acme, url: ` + storedURL + `crm, secret: ` + rig.Secret + `, events: [order.*]}
  - {name: chat, url: ` + storedURL + `services/T0/B0/` + chatSecret + `, secret: ` + rig.Secret + `, events: [chat.*]}
  - {name: ledger, profile: again, auto_redeliver: false, url: ` + storedURL + `ledger, secret: ` + rig.Secret + `, events: [ledger.*]}
  - {name: picky, filter: payload.amount > 1, url: ` + storedURL + `picky, secret: ` + rig.Secret + `, events: [picky.*]}
`
)

// features is a store that has had an erasure, a rotation, a rollback and a failed filter, with lines of ordered events under way.
type features struct {
	Erased, Unjudged, Chat string
	// Former failed at an endpoint whose name another has taken since.
	Former string
	// Waiting are in one line at a paused endpoint.
	Waiting []string
}

func TestTheFeaturesOfSchema7CarryOn(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	if *rewriteSchema7 {
		s, work := leaveFeatures(t, receiver)
		archiveDataFolder(t, schema7, s, work)
		return
	}
	s := prepareBehind(t, receiver, "", "--config", "hookgov.yaml")
	work, _ := unpack[features](t, schema7, s)
	require.Contains(t, storeBytes(t, s), chatSecret)
	require.Contains(t, storeBytes(t, s), erasedAddress)
	s.Start()
	assertNoOldLeak(t, storeBytes(t, s))
	work.finish(t, s, receiver)
}

func storeBytes(t *testing.T, s *rig.Service) (all string) {
	files, err := filepath.Glob(filepath.Join(s.Dir, "hookgov-data", "hookgov.db*"))
	require.NoError(t, err)
	for _, file := range files {
		all += string(read(t, file))
	}
	return all
}

func assertNoOldLeak(t *testing.T, stored string) {
	assert.False(t, strings.Contains(stored, chatSecret), "a URL's path")
	assert.False(t, strings.Contains(stored, erasedAddress), "an erased address")
}

// sendBy sends an event with the CLI, and returns its one delivery's ID.
func sendBy(s *rig.Service, command string) string {
	return deliveryID.FindString(s.CLI(strings.Fields("send " + command)...))
}

var deliveryID = regexp.MustCompile(`[0-9a-f-]{36}`)

func leaveFeatures(t *testing.T, receiver *rig.Receiver) (s *rig.Service, work features) {
	s = prepareBehind(t, receiver, featuresPolicy)
	s.Start()
	require.NoError(t, writeFile(s, "other.yaml", strings.Replace(featuresPolicy, "/B0/", "/B1/", 1)))
	s.CLI("config", "apply", "other.yaml")
	s.CLI("config", "rollback")
	require.NoError(t, writeFile(s, "other.yaml", featuresPolicy+"max_backlog: 1234567\n"))
	s.CLI("config", "apply", "other.yaml")

	s.CLI("endpoint", "create", "acme.api", "--tenant", "acme", "--events", "api.*", "--url", storedURL+"api", "--secret", rig.Secret)
	s.CLI("endpoint", "rotate-secret", "acme.api", "--secret", rotatedSecret, "--overlap", "0s")

	receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "Cannot POST "+r.URL.Path, http.StatusNotFound)
	})
	work.Chat = sendBy(s, "chat.posted {}")
	s.AwaitStatus(t, work.Chat, rig.Failed)
	createReused := []string{"endpoint", "create", "reused", "--events", "reused.*", "--url", storedURL + "reused", "--secret", rig.Secret}
	s.CLI(createReused...)
	work.Former = sendBy(s, "reused.sent {}")
	s.AwaitStatus(t, work.Former, rig.Failed)
	s.CLI("endpoint", "delete", "reused")
	s.CLI(createReused...)
	receiver.Answer(http.StatusOK)

	ref := "email=" + erasedAddress
	work.Erased = sendBy(s, "order.paid {} --tenant acme --ref order=7 --ref "+ref+" --idempotency-key paid-"+erasedAddress+" --ordering-key "+erasedAddress)
	s.AwaitStatus(t, work.Erased, rig.Delivered)
	s.CLI("delivery", "redeliver", "--ref", ref, "--status", "delivered")
	s.CLI("endpoint", "pause", "acme.crm")
	sendBy(s, "order.paid {} --tenant acme --ref "+ref)
	s.CLI("delivery", "cancel", "--ref", ref)
	s.CLI("erase", "--ref", ref, "--yes")

	for range 3 {
		work.Waiting = append(work.Waiting, sendBy(s, "order.paid {} --tenant acme --ordering-key order-8"))
	}
	work.Unjudged = sendBy(s, "picky.sent {}")
	return s, work
}

func (work features) finish(t *testing.T, s *rig.Service, receiver *rig.Receiver) {
	assert.Contains(t, s.Output(), "Revision 4, applied by", "a restart with the same file undoes no apply")

	s.CLI("endpoint", "resume", "acme.crm")
	s.AwaitStatus(t, work.Waiting[2], rig.Delivered)
	var arrived []string
	for _, request := range receiver.Requests() {
		arrived = append(arrived, request.DeliveryID)
	}
	assert.Equal(t, work.Waiting, arrived)

	assert.NotContains(t, s.CLI("delivery", "list", "--endpoint", "reused"), work.Former)
	assert.Contains(t, s.CLI("delivery", "show", work.Former), "reused, since removed")
	assert.Contains(t, s.CLI("delivery", "list", "--endpoint", "chat"), work.Chat)
	_, unrecorded := rig.Get(s.URL + "/app/deliveries/" + work.Chat)
	assert.Contains(t, unrecorded, "What this attempt sent was not recorded.")

	s.CLI("delivery", "redeliver", work.Chat)
	s.AwaitStatus(t, work.Chat, rig.Delivered)
	assert.Equal(t, "/services/T0/B0/"+chatSecret, receiver.RequestsFor(work.Chat)[0].Path)
	assert.Contains(t, s.CLI("delivery", "list", "--ref", "order=7"), work.Erased)
	assert.Contains(t, s.CLI("delivery", "show", work.Unjudged), "filter failed")
	assert.Contains(t, s.CLI("erase", "--ref", "email="+erasedAddress, "--dry-run"), "had been erased before")

	t.Log("an older export does not undo the rotation")
	require.NoError(t, writeFile(s, "old.jsonl", strings.Replace(s.CLI("endpoint", "export"), rotatedSecret, rig.Secret, 1)))
	assert.Contains(t, s.CLI("endpoint", "import", "old.jsonl", "--update"), "acme.api.secret: kept")

	t.Log("tenants' endpoints page until a policy is applied, and that names them")
	assert.Contains(t, s.Output(), "keeps the defaults of the release that applied it")
	assert.Contains(t, s.Try("doctor").Stdout, "keeps the defaults of the release that applied it")
	_, metrics := rig.Get(s.URL + "/metrics")
	assert.NotContains(t, metrics, `customer="true"`)
	for _, said := range []string{s.Try("config", "diff").Stdout, s.CLI("config", "apply")} {
		assert.Contains(t, said, "endpoints.acme.crm: will page no one")
		assert.Contains(t, said, "endpoints.acme.api: will page no one")
	}
	_, metrics = rig.Get(s.URL + "/metrics")
	assert.Contains(t, metrics, `service="acme.api",state="closed",customer="true"`)
	assert.NotContains(t, s.Try("doctor").Stdout, "keeps the defaults")
	assert.NotRegexp(t, `TMPRL1100|(?i)nondetermin|panic`, s.Output())
}
