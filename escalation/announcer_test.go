package escalation

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
)

// pager keeps whom it has paged.
type pager []notify.Audience

func (p *pager) Notify(_ context.Context, n notify.Notification) (notify.MessageRef, error) {
	*p = append(*p, n.To.Audience)
	return notify.MessageRef{}, nil
}

func TestANoticeGoesToTheFirstIntegrationThatReachesIt(t *testing.T) {
	var first, second, third pager
	var printed strings.Builder
	announcer := &Announcer{Printer: &notify.Printer{Out: &printed}, Integrations: []notify.Integration{
		{Name: "Chatter", Medium: notify.Chat},
		{Name: "First", Medium: notify.Pager, Notifier: &first, Lacks: []notify.Audience{notify.Lead, notify.CTO, notify.Infra}},
		{Name: "Second", Medium: notify.Pager, Notifier: &second, Lacks: []notify.Audience{notify.CTO, notify.Infra}},
		{Name: "Third", Medium: notify.Pager, Notifier: &third, Lacks: []notify.Audience{notify.Infra}},
	}}
	var entries []string
	for _, audience := range []notify.Audience{notify.OnCall, notify.Lead, notify.CTO, notify.Infra} {
		sent, err := announcer.Announce(t.Context(), incident.NoticeID{}, notify.Notice{Kind: notify.TriggerPage, Audience: audience}, time.Time{}, factsOf())
		require.NoError(t, err)
		entries = append(entries, sent.Entry)
	}
	assert.Equal(t, []pager{{notify.OnCall}, {notify.Lead}, {notify.CTO}}, []pager{first, second, third})
	assert.Equal(t, []string{
		"Paged on-call.", "Paged the engineering lead.", "Paged the CTO.", "Printed the page for the infrastructure team, who has no First key.",
	}, entries)
	assert.Contains(t, printed.String(), "[First infra] Incident 7")
}
