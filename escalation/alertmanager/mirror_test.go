package alertmanager

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

var epoch = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

// pair is a cluster of two, on a clock of its own.
type pair struct {
	*testing.T
	notify.Integration
	elapsed time.Duration
	alarms  []notify.Alarm
	members [2]member
}

// member notes when it took an alert that fires, and when one that is resolved.
type member struct {
	down            bool
	fired, resolved []time.Duration
}

func newPair(t *testing.T) *pair {
	p := &pair{T: t}
	var flags Flags
	for n := range p.members {
		server := httptest.NewServer(p.serve(&p.members[n]))
		t.Cleanup(server.Close)
		flags.URLs = append(flags.URLs, webhook.Secret(server.URL))
	}
	p.Integration = flags.Connect(notify.Host{
		Alarms:   func(context.Context) ([]notify.Alarm, error) { return p.alarms, nil },
		Describe: func(context.Context, webhook.IncidentID) (notify.Message, error) { return notify.Message{}, nil },
		Failed:   func(string, bool) {},
	})
	for _, instance := range p.Notifier.(cluster) {
		instance.now = p.now
	}
	return p
}

func (p *pair) now() time.Time { return epoch.Add(p.elapsed) }

func (p *pair) serve(m *member) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if m.down {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		var alerts []alert
		assert.NoError(p, json.NewDecoder(r.Body).Decode(&alerts))
		for _, a := range alerts {
			if a.EndsAt.After(p.now()) {
				m.fired = append(m.fired, p.elapsed)
			} else {
				m.resolved = append(m.resolved, p.elapsed)
			}
		}
	}
}

func (p *pair) runUntil(end time.Duration) {
	for ; p.elapsed < end; p.elapsed += syncInterval {
		for _, loop := range p.Loops {
			_ = loop.Step(p.Context()) // which fails while its instance is down
		}
	}
}

func seconds(counts ...time.Duration) []time.Duration {
	for n := range counts {
		counts[n] *= time.Second
	}
	return counts
}

func TestAResolveIsRepeatedForFiveMinutesAndReachesAnInstanceThatMissedIt(t *testing.T) {
	p := newPair(t)
	p.alarms = []notify.Alarm{{Incident: 1}}
	p.runUntil(100 * time.Second)
	p.alarms = nil
	p.members[1].down = true
	p.runUntil(110 * time.Second)
	p.members[1].down = false
	p.runUntil(time.Hour)

	assert.Equal(t, member{fired: seconds(0, 60), resolved: seconds(100, 160, 220, 280, 340, 400)}, p.members[0])
	assert.Equal(t, member{fired: seconds(0, 60), resolved: seconds(110, 170, 230, 290, 350)}, p.members[1])
}

func TestAnInstanceThatWasDownForLongerStillGetsTheResolve(t *testing.T) {
	p := newPair(t)
	p.alarms = []notify.Alarm{{Incident: 1}}
	p.runUntil(10 * time.Second)
	p.alarms = nil
	p.members[1].down = true
	p.runUntil(500 * time.Second)
	p.members[1].down = false
	p.runUntil(time.Hour)
	assert.Equal(t, seconds(500), p.members[1].resolved)
}

func TestAnAlarmThatComesBackIsResolvedNoMore(t *testing.T) {
	p := newPair(t)
	for n, alarms := range [][]notify.Alarm{{{Incident: 1}}, nil, {{Incident: 1}}} {
		p.alarms = alarms
		p.runUntil(time.Duration(n+1) * 10 * time.Second)
	}
	p.runUntil(100 * time.Second)
	assert.Equal(t, member{fired: seconds(0, 20, 80), resolved: seconds(10)}, p.members[0])
}

func TestTheEndOfAnOutageReachesEveryInstanceOnce(t *testing.T) {
	p := newPair(t)
	p.members = [2]member{{down: true}, {down: true}}
	_, err := p.Notifier.Notify(t.Context(), notify.Notification{Kind: notify.ResolvePage})
	require.ErrorContains(t, err, "HTTP 503")
	p.members[0].down = false
	p.runUntil(10 * time.Second)
	p.members[1].down = false
	p.runUntil(time.Hour)
	assert.Equal(t, [2]member{{resolved: seconds(0)}, {resolved: seconds(10)}}, p.members)
}

// hangingHost answers in memory, but for requests to itself, which get no answer.
type hangingHost string

func (h hangingHost) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == string(h) {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return httptest.NewRecorder().Result(), nil
}

// The bubble has its own clock, and fails if a goroutine is left waiting at its end.
func TestAnInstanceThatHangsDelaysNoPage(t *testing.T) {
	client.Transport = hangingHost("dead.test")
	t.Cleanup(func() { client.Transport = nil })
	synctest.Test(t, func(t *testing.T) {
		flags := Flags{URLs: []webhook.Secret{"http://dead.test", "http://live.test"}}
		manager := flags.Connect(notify.Host{
			Alarms:   func(context.Context) ([]notify.Alarm, error) { return []notify.Alarm{{Incident: 1}}, nil },
			Describe: func(context.Context, webhook.IncidentID) (notify.Message, error) { return notify.Message{}, nil },
			Failed:   func(string, bool) {},
		})
		go func() { _ = manager.Loops[0].Step(t.Context()) }()
		synctest.Wait()
		start := time.Now()
		var page notify.Notification
		page.Incident = 1
		for _, n := range []notify.Notification{{}, page, page, {Kind: notify.ResolvePage}} {
			_, err := manager.Notifier.Notify(t.Context(), n)
			require.NoError(t, err)
		}
		assert.Zero(t, time.Since(start))
	})
}
