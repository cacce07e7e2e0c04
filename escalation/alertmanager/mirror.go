package alertmanager

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
)

const (
	name         = "Alertmanager"
	syncInterval = 2 * time.Second
	// Alertmanager forgets its alerts when it restarts, and resolves one at the end of its term.
	resendAfter = time.Minute
	term        = 10 * time.Minute
	// repeatResolvesFor is what its API asks of a client.
	repeatResolvesFor = 5 * time.Minute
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

// mirrored is an alert that an instance has, or may have.
type mirrored struct {
	alert
	resolved bool
	wordedAt time.Time
	// takenAt is when the instance last took it, or zero if it has yet to take it as it now stands.
	takenAt time.Time
}

func (m *mirrored) due(now time.Time) bool { return now.Sub(m.takenAt) >= resendAfter }

// over reports whether nothing is left to say of it. One whose resolve never arrives runs out with its term.
func (m *mirrored) over(now time.Time) bool {
	since := now.Sub(m.EndsAt)
	return m.resolved && (since > term || since > repeatResolvesFor && !m.takenAt.IsZero())
}

// mirror makes one instance's alerts match the store's alarms. It takes states and not
// events, so every process may run one, and one that starts needs no memory.
type mirror struct {
	base *url.URL
	host notify.Host
	now  func() time.Time

	// turn guards alerts. It is held through a request, and is no mutex so that a wait for it can be called off.
	turn   *semaphore.Weighted
	alerts map[notify.Alarm]*mirrored

	// owedOutage is what the instance has yet to take of hookgov's own. It has its own turn, so as never to wait for the store.
	owedOutage atomic.Pointer[alert]
	outageTurn *semaphore.Weighted
}

func newMirror(base *url.URL, host notify.Host) *mirror {
	return &mirror{
		base: base, host: host, now: time.Now, alerts: map[notify.Alarm]*mirrored{},
		turn: semaphore.NewWeighted(1), outageTurn: semaphore.NewWeighted(1),
	}
}

// notify makes sure that a page's alarm has arrived. Alertmanager knows no acknowledgement.
func (m *mirror) notify(ctx context.Context, n notify.Notification) error {
	if n.Incident != 0 {
		return m.sync(ctx)
	}
	outage := m.word(notify.Alarm{Role: n.To.Audience}, n.Message)
	if n.Kind == notify.ResolvePage {
		outage.EndsAt = m.now()
	}
	m.owedOutage.Store(&outage)
	return m.sendOutage(ctx)
}

// sendOutage repeats nothing that was taken: all processes share that alert, and another may still be down.
func (m *mirror) sendOutage(ctx context.Context) error {
	if err := m.outageTurn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.outageTurn.Release(1)
	owed := m.owedOutage.Load()
	if owed == nil {
		return nil
	}
	if err := post(ctx, m.base, *owed); err != nil {
		return err
	}
	m.owedOutage.CompareAndSwap(owed, nil) // unless later news has come meanwhile
	return nil
}

func (m *mirror) loop() periodic.Loop {
	var failing bool
	step := func(ctx context.Context) error {
		err := errors.Join(m.sendOutage(ctx), m.sync(ctx))
		if err != nil && !failing && !errors.Is(err, context.Canceled) {
			m.host.Failed(name, errors.As(err, new(*notify.Refusal)))
		}
		failing = err != nil
		return err
	}
	return periodic.Loop{
		Name: "mirror to Alertmanager at " + m.base.Host, Every: syncInterval, Timeout: 30 * time.Second, Step: step,
		Failing: "could not bring Alertmanager up to date, and will keep trying",
	}
}

func (m *mirror) sync(ctx context.Context) error {
	if err := m.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.turn.Release(1)
	now := m.now()
	readErr := m.follow(ctx, now)
	maps.DeleteFunc(m.alerts, func(_ notify.Alarm, known *mirrored) bool { return known.over(now) })

	var due []alert
	for _, known := range m.alerts {
		if !known.due(now) {
			continue
		}
		if !known.resolved { // it stands for all we know, even while the store cannot be read, and must not run out
			known.EndsAt = now.Add(term)
		}
		due = append(due, known.alert)
	}
	if len(due) == 0 {
		return readErr
	}
	if err := post(ctx, m.base, due...); err != nil {
		return err
	}
	for _, known := range m.alerts {
		if known.due(now) {
			known.takenAt = now
		}
	}
	return readErr
}

// follow brings the alerts up to the store's alarms, as far as those can be read.
func (m *mirror) follow(ctx context.Context, now time.Time) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	alarms, err := m.host.Alarms(ctx)
	if err != nil {
		return err
	}
	for alarm, known := range m.alerts {
		if !known.resolved && !slices.Contains(alarms, alarm) {
			known.EndsAt = now
			known.resolved = true
			known.takenAt = time.Time{}
		}
	}
	for _, alarm := range alarms {
		err = errors.Join(err, m.fire(ctx, alarm, now))
	}
	return err
}

// fire words an alarm that is new, or due to be repeated.
func (m *mirror) fire(ctx context.Context, alarm notify.Alarm, now time.Time) error {
	known := m.alerts[alarm]
	firing := known != nil && !known.resolved
	if firing && now.Sub(known.wordedAt) < resendAfter {
		return nil
	}
	message, err := m.host.Describe(ctx, alarm.Incident)
	if err != nil {
		return err
	}
	worded := m.word(alarm, message)
	if firing {
		worded.StartsAt = known.StartsAt
	}
	m.alerts[alarm] = &mirrored{alert: worded, wordedAt: now}
	return nil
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
	worded := alert{Labels: labels, StartsAt: m.now(), EndsAt: m.now().Add(term), Annotations: map[string]string{
		"summary": inert.Replace(message.Title), "description": inert.Replace(strings.Join(lines, "\n")),
	}}
	if len(message.Links) > 0 {
		worded.GeneratorURL = message.Links[0].URL
	}
	return worded
}
