package oncall_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

var codeSpan = regexp.MustCompile("`[^`\n]*`")

func TestAStrangersTextStaysText(t *testing.T) {
	t.Parallel()
	const (
		markup = "`<!channel><script>[click](//example.com)"
		escape = "\x1b[2J"
	)
	s := serveBilling(t, "")
	ui := s.webUI()
	s.receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, markup+escape+"\n# heading", http.StatusForbidden)
	})
	sent, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: markup, Payload: "{}", Priority: rig.Critical})
	require.NoError(t, err)
	id := s.AwaitStatus(t, sent.GetDeliveries()[0].GetId(), rig.Failed).GetId()
	s.CLI("incident", "escalate", "1", "--note", markup)
	ui.await("escalation/billing", running)
	require.NoError(t, ui.SignalWorkflow(t.Context(), "escalation/billing", "", "acknowledge", map[string]string{"by": markup}))

	// The fake counts a live mention or link as an invalid call, which fails every test here.
	assert.Contains(t, s.awaitMessage("Tier 2, on-call.").Text, markup)
	s.awaitAlert(1, "Owner: "+markup)

	for where, markdown := range map[string]string{
		"delivery":    ui.summary("delivery/"+id) + "\n" + ui.awaitDetails("delivery/"+id, "delivery_failed"),
		"escalation":  ui.awaitDetails("escalation/billing", "<script>"),
		"post-mortem": ui.awaitDetails("postmortem/1", "<script>"),
	} {
		assert.Contains(t, markdown, "<script>", where)
		assert.NotRegexp(t, `<script>|\[click\]|# heading|\x1b`, codeSpan.ReplaceAllString(markdown, ""), where)
	}
	for _, command := range [][]string{{"delivery", "show", id}, {"delivery", "list"}, {"incident", "show", "1"}, {"postmortem", "draft", "1"}} {
		printed := s.CLI(command...)
		assert.Contains(t, printed, "<script>", command)
		assert.NotContains(t, printed, "\x1b", command)
	}
	assert.NotContains(t, s.Output(), "\x1b")
	_, page := rig.Get(s.URL + "/app/deliveries/" + id)
	assert.Contains(t, page, "&lt;script&gt;")
	assert.Equal(t, 1, strings.Count(page, "<script>"), "the page's own")
}

func TestTheSecretInAURLsPathIsShownOnlyToThoseWhoMayEditIt(t *testing.T) {
	t.Parallel()
	const hush = "Xq7pathSecret0123456789z"
	s := newSite(t)
	s.receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "Cannot POST "+r.URL.Path, http.StatusNotFound)
	})
	policy := func(path string) string {
		return fmt.Sprintf("endpoints: [{name: chat, url: '%s/services/%s', secret: %s}]\n%s", s.receiver.URL, path, rig.Secret, quickTiers)
	}
	s.serve(policy("T0/" + hush))
	s.CLI("config", "apply", s.WritePolicy(policy("T1/"+hush)))
	failed := s.fail("chat", rig.Critical)
	s.awaitTrigger(cto, "chat")
	s.awaitAllTold()
	operator := strings.TrimSpace(s.CLI("token", "create", "admin", "--role", "operator"))
	viewer := strings.TrimSpace(s.CLI("token", "create", "reader", "--role", "viewer", "--token", operator))

	shown := fmt.Sprint(s.slack.Messages(), s.pagerDuty.Events(), s.grafana.Annotations(), s.Output())
	for _, command := range []string{"endpoint show chat", "endpoint list", "config history", "incident show 1", "postmortem draft 1", "delivery show " + failed} {
		shown += s.CLI(append(strings.Fields(command), "--token", viewer, "--json")...)
	}
	assert.Contains(t, shown, s.receiver.URL)
	assert.NotContains(t, shown, hush)
	assert.Contains(t, s.CLI("endpoint", "show", "chat", "--token", operator), hush)

	require.Zero(t, s.Stop())
	files, err := filepath.Glob(filepath.Join(s.Dir, "hookgov-data", "*"))
	require.NoError(t, err)
	for _, file := range files {
		content, _ := os.ReadFile(file) // a folder has none
		assert.False(t, bytes.Contains(content, []byte(hush)), file)
	}
}
