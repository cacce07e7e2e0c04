//go:build integration

package operations

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

// watchers are those whom hookgov tells of its own outage.
type watchers struct {
	slack     *slackfake.Server
	pagerDuty *pagerdutyfake.Server
	heartbeat *rig.Receiver
}

func newWatchers(t *testing.T) (w watchers, env []string) {
	w = watchers{slackfake.New(t), pagerdutyfake.New(t), rig.NewReceiver(t)}
	return w, []string{
		"HOOKGOV_SLACK_TOKEN=" + slackfake.Token, "HOOKGOV_SLACK_API_URL=" + w.slack.URL, "HOOKGOV_HEARTBEAT_URL=" + w.heartbeat.URL + "/a-secret-path",
		"HOOKGOV_PAGERDUTY_EVENTS_URL=" + w.pagerDuty.URL, "HOOKGOV_PAGERDUTY_ONCALL_KEY=" + pagerdutyfake.OnCallKey, "HOOKGOV_PAGERDUTY_INFRA_KEY=" + pagerdutyfake.InfraKey,
	}
}

// awaitPage waits until the infrastructure team's latest page has the status, and Slack has been told the same.
func (w watchers) awaitPage(t *testing.T, cause string, status pagerdutyfake.Status) {
	t.Helper()
	rig.Await(t, fmt.Sprintf("a page that is %s, since it %s", status, cause), func() bool {
		pages, posts := w.pagerDuty.Incidents(pagerdutyfake.InfraKey), w.slack.Messages()
		return len(pages) > 0 && strings.Contains(pages[len(pages)-1].Summary, cause) && pages[len(pages)-1].Status == status &&
			len(posts) > 0 && strings.Contains(posts[len(posts)-1].Text, "is back") == (status == pagerdutyfake.Resolved)
	})
}

func TestSeveralProcessesMakeOnePageOfTheirOwnOutage(t *testing.T) {
	t.Parallel()
	database, temporal := pgtest.Start(t), startCluster(t)
	watching, env := newWatchers(t)
	url := database.URL(t)
	var processes []*rig.Service
	for _, role := range []string{"worker", "api", "all"} {
		processes = append(processes, rig.Serve(t, rig.Options{Env: env, Args: []string{
			"--role", role, "--database-url", url, "--temporal-address", temporal.address, "--encryption-key", encryptionKey, "--outage-after", "6s",
		}}))
	}
	rig.Await(t, "a heartbeat", func() bool { return len(watching.heartbeat.Requests()) > 0 })

	for n, outage := range []struct {
		cause      string
		begin, end func()
	}{
		{"cannot reach Temporal", temporal.Kill, func() { temporal.start(t) }},
		{"cannot write to its store", func() { database.Stop(t) }, func() { database.Start(t) }},
	} {
		began := time.Now()
		outage.begin()
		watching.awaitPage(t, outage.cause, pagerdutyfake.Triggered)
		assert.GreaterOrEqual(t, time.Since(began), 6*time.Second)
		pings := len(watching.heartbeat.Requests())
		for _, p := range processes {
			p.AwaitOutput(t, "hookgov itself is down: it "+outage.cause)
		}
		time.Sleep(4 * time.Second) // longer than a heartbeat's interval
		assert.Len(t, watching.heartbeat.Requests(), pings)

		outage.end()
		for _, p := range processes {
			rig.Await(t, "each process to recover", func() bool { return strings.Count(p.Output(), "hookgov itself is back") > n })
		}
		watching.awaitPage(t, outage.cause, pagerdutyfake.Resolved)
		rig.Await(t, "the heartbeat to resume", func() bool { return len(watching.heartbeat.Requests()) > pings })
		assert.Len(t, watching.pagerDuty.Incidents(), n+1)
		assert.InDelta(t, 2*(n+1), len(watching.slack.Messages()), 1, "two processes may post in the same instant")
	}

	watching.heartbeat.Close()
	processes[0].AwaitOutput(t, "could not fetch --heartbeat-url")
	assert.NotContains(t, processes[0].Output(), "a-secret-path")
}
