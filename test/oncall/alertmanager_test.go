//go:build integration

package oncall_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestAlertmanagerGetsEachTierWithItsLabels(t *testing.T) {
	t.Parallel()
	receiver, downstream, dir := rig.NewReceiver(t), rig.NewReceiver(t), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "alertmanager.yml"), fmt.Appendf(nil, `
route:
  receiver: nobody
  routes: [{matchers: [team=payments, tier=2], receiver: payments, group_wait: 0s, group_interval: 1s}]
receivers: [{name: nobody}, {name: payments, webhook_configs: [{url: %q}]}]
`, downstream.URL), 0o600))
	address := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	type alert struct {
		Labels, Annotations map[string]string
		StartsAt            time.Time
	}
	firing := func() (alerts []alert) {
		if status, body := rig.Get("http://" + address + "/api/v2/alerts"); status == http.StatusOK {
			require.NoError(t, json.Unmarshal([]byte(body), &alerts))
		}
		return alerts
	}

	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<!channel>", http.StatusNotFound) })
	s := rig.Serve(t, rig.Options{
		Policy: "teams: {payments: {}}\nendpoints:\n" + receiver.Endpoint("ledger", "team: payments") + quickTiers,
		Args:   []string{"--alertmanager-url", "http://hookgov:its-password@" + address},
	})
	assert.Contains(t, s.Try("doctor").Stdout, "reach Alertmanager at "+address)
	s.Send(t, "ledger", rig.Low)
	s.AwaitOutput(t, "a notification failed, and will be tried again")
	rig.Spawn(t, dir, nil, "prometheus-alertmanager", "--config.file=alertmanager.yml", "--storage.path=.", "--web.listen-address="+address, "--cluster.listen-address=")
	rig.Await(t, "an alert for each tier", func() bool { return len(firing()) == 3 })
	var labels []string
	for _, a := range firing() {
		labels = append(labels, strings.Join([]string{a.Labels["tier"], a.Labels["team"], a.Labels["endpoint"], a.Labels["severity"], a.Labels["audience"]}, " "))
		assert.True(t, a.StartsAt.Before(time.Now()), a.StartsAt)
		assert.Contains(t, a.Annotations["summary"], "webhooks to ledger are in trouble")
		assert.Contains(t, a.Annotations["description"], "‹!channel›")
	}
	assert.ElementsMatch(t, []string{"1 payments ledger ticket ", "2 payments ledger page oncall", "3 payments ledger page lead"}, labels)
	rig.Await(t, "the route to fire", func() bool { return len(downstream.Requests()) > 0 })

	receiver.Answer(http.StatusOK)
	s.Send(t, "ledger", rig.Low)
	rig.Await(t, "the route to resolve", func() bool { return len(downstream.Requests()) > 1 && len(firing()) == 0 })
	assert.Len(t, downstream.Requests(), 2)
	assert.Contains(t, string(downstream.Requests()[1].Body), `"status":"resolved"`)
	assert.NotContains(t, s.Output(), "its-password")
}

func TestAnAlertmanagerThatMissedTheResolveGetsItLater(t *testing.T) {
	t.Parallel()
	gossip := []string{fmt.Sprint("127.0.0.1:", rig.FreePort(t)), fmt.Sprint("127.0.0.1:", rig.FreePort(t))}
	var instances []*url.URL
	for n, own := range gossip {
		dir, address := t.TempDir(), fmt.Sprint("127.0.0.1:", rig.FreePort(t))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "alertmanager.yml"), []byte("{route: {receiver: nobody}, receivers: [{name: nobody}]}"), 0o600))
		rig.Spawn(t, dir, nil, "prometheus-alertmanager", "--config.file=alertmanager.yml", "--storage.path=.", "--web.listen-address="+address,
			"--cluster.listen-address="+own, "--cluster.advertise-address="+own, "--cluster.peer="+gossip[1-n])
		instances = append(instances, &url.URL{Scheme: "http", Host: address})
	}
	firesAt := func(instance *url.URL) bool {
		_, body := rig.Get(instance.String() + "/api/v2/alerts")
		return strings.Contains(body, "WebhookIncident")
	}
	receiver := rig.NewReceiver(t)
	connected := httputil.NewSingleHostReverseProxy(instances[1])
	var cut atomic.Bool
	link := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cut.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		connected.ServeHTTP(w, r)
	}))
	t.Cleanup(link.Close)
	receiver.Answer(http.StatusNotFound)
	s := rig.Serve(t, rig.Options{
		Policy: "endpoints:\n" + receiver.Endpoint("ledger") + "escalation: {resolve_after: 500ms}\n",
		Env:    []string{"HOOKGOV_ALERTMANAGER_URL=" + instances[0].String() + "," + link.URL},
	})
	s.Send(t, "ledger", rig.Low)
	rig.Await(t, "both to fire", func() bool { return firesAt(instances[0]) && firesAt(instances[1]) })

	cut.Store(true)
	receiver.Answer(http.StatusOK)
	s.Send(t, "ledger", rig.Low)
	rig.Await(t, "the first to resolve", func() bool { return !firesAt(instances[0]) })
	require.True(t, firesAt(instances[1]))
	cut.Store(false)
	rig.Await(t, "the second to resolve", func() bool { return !firesAt(instances[1]) })
}
