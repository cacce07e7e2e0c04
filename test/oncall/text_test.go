package oncall_test

import (
	"net/http"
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
	_, page := rig.Get(s.URL + "/d/webhook-health?delivery=" + id)
	assert.Contains(t, page, "&lt;script&gt;")
	assert.Equal(t, 1, strings.Count(page, "<script>"), "the page's own")
}
