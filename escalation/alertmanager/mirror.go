package alertmanager

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
)

const (
	name         = "Alertmanager"
	syncInterval = 2 * time.Second
	// Alertmanager forgets its alerts when it restarts, and resolves one at the end of its term.
	resendAfter = time.Minute
	term        = 10 * time.Minute
)

// alert is one of Alertmanager's API v2.
type alert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	GeneratorURL string            `json:"generatorURL,omitempty"`
	// Without StartsAt, Alertmanager takes EndsAt for it. Of two that overlap, it keeps the earlier.
	StartsAt time.Time `json:"startsAt"`
	EndsAt   time.Time `json:"endsAt"`
}

// mirror makes Alertmanager's alerts match the store's alarms. It takes states and not
// events, so every process may run one, and one that starts needs no memory.
type mirror struct {
	to     cluster
	host   notify.Host
	mutex  sync.Mutex
	firing map[notify.Alarm]alert
}

// Notify makes sure that a page's alarm has arrived. Alertmanager knows no acknowledgement.
func (m *mirror) Notify(ctx context.Context, n notify.Notification) (notify.MessageRef, error) {
	if n.Incident != 0 {
		return notify.MessageRef{}, m.sync(ctx)
	}
	outage := m.word(notify.Alarm{Role: n.To.Audience}, n.Message)
	if n.Kind == notify.ResolvePage {
		outage.EndsAt = time.Now()
	}
	return notify.MessageRef{}, m.to.post(ctx, outage)
}

func (m *mirror) loop() periodic.Loop {
	var failing bool
	step := func(ctx context.Context) error {
		err := m.sync(ctx)
		if err != nil && !failing && !errors.Is(err, context.Canceled) {
			m.host.Failed(name, errors.As(err, new(*notify.Refusal)))
		}
		failing = err != nil
		return err
	}
	return periodic.Loop{
		Name: "mirror to Alertmanager", Every: syncInterval, Timeout: 30 * time.Second, Step: step,
		Failing: "could not bring Alertmanager up to date, and will keep trying",
	}
}

func (m *mirror) sync(ctx context.Context) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	readCtx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	alarms, readErr := m.host.Alarms(readCtx)
	if readErr != nil { // they stand for all we know, and must not run out
		alarms = slices.Collect(maps.Keys(m.firing))
	}

	now, changes := time.Now(), map[notify.Alarm]alert{}
	for alarm, ended := range m.firing {
		ended.EndsAt = now
		if !slices.Contains(alarms, alarm) {
			changes[alarm] = ended
		}
	}
	for _, alarm := range alarms {
		sent, known := m.firing[alarm]
		if sent.EndsAt.Sub(now) > term-resendAfter {
			continue
		}
		if message, err := m.host.Describe(readCtx, alarm.Incident); err == nil {
			sent = m.word(alarm, message)
		} else {
			readErr = err
			if !known {
				continue
			}
		}
		sent.EndsAt = now.Add(term)
		changes[alarm] = sent
	}
	if len(changes) == 0 {
		return readErr
	}
	if err := m.to.post(ctx, slices.Collect(maps.Values(changes))...); err != nil {
		return err
	}
	maps.Copy(m.firing, changes)
	maps.DeleteFunc(m.firing, func(_ notify.Alarm, sent alert) bool { return !sent.EndsAt.After(now) })
	return readErr
}

// word makes an alarm's alert. The labels are its identity, and public.
func (m *mirror) word(alarm notify.Alarm, message notify.Message) alert {
	labels := map[string]string{"alertname": "HookgovOutage", "installation": m.host.Installation, "severity": "page", "audience": string(alarm.Role)}
	if alarm.Incident != 0 {
		maps.Copy(labels, map[string]string{
			"alertname": "WebhookIncident", "incident": fmt.Sprint(int64(alarm.Incident)), "tier": fmt.Sprint(int(alarm.Tier)), "team": alarm.Team, "endpoint": alarm.Endpoint,
		})
	}
	if alarm.Role == "" {
		labels["severity"] = "ticket"
	}
	if alarm.Drill {
		labels["drill"] = "true"
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })

	var lines []string
	for _, field := range message.Fields {
		lines = append(lines, field.Label+": "+field.Value)
	}
	// Alertmanager's templates put annotations unescaped into Slack's and Teams' markup, and these quote a receiver.
	inert := strings.NewReplacer("<", "‹", ">", "›", "](", "] (", "@", "@\u200b")
	worded := alert{Labels: labels, StartsAt: time.Now(), EndsAt: time.Now().Add(term), Annotations: map[string]string{
		"summary": inert.Replace(message.Title), "description": inert.Replace(strings.Join(lines, "\n")),
	}}
	if len(message.Links) > 0 {
		worded.GeneratorURL = message.Links[0].URL
	}
	return worded
}
