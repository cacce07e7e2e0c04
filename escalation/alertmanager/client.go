// Package alertmanager keeps an alert firing in Prometheus's Alertmanager for each of an incident's alarms.
package alertmanager

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

const (
	requestTimeout = 5 * time.Second
	mendURL        = "check HOOKGOV_ALERTMANAGER_URL, which is a base URL without /api/v2, and its user and password"
)

// Flags set Alertmanager up. They are a notify.Vendor.
type Flags struct {
	URLs []webhook.Secret `name:"alertmanager-url" env:"HOOKGOV_ALERTMANAGER_URL" placeholder:"URL" help:"Send alerts and pages to this Alertmanager too. Repeat it for each of a cluster."`
}

// Check refuses flags that cannot work.
func (f *Flags) Check() error {
	if slices.Contains(f.bases(), nil) {
		return errors.New("--alertmanager-url is not an Alertmanager's URL; write it as http://[user:password@]host:9093")
	}
	return nil
}

func (f *Flags) bases() (all []*url.URL) {
	for _, base := range f.URLs {
		all = append(all, weburl.ParseHTTP(base.Reveal()))
	}
	return all
}

// Connect makes the integration. Few installations have one, so its absence is no line of `hookgov doctor`.
func (f *Flags) Connect(host notify.Host) notify.Integration {
	manager := notify.Integration{Name: name, Medium: notify.Pager}
	var all cluster
	for _, base := range f.bases() {
		instance := newMirror(base, host)
		all = append(all, instance)
		manager.Loops = append(manager.Loops, instance.loop())
	}
	if len(all) > 0 {
		manager.Notifier = all
		manager.Checks = []notify.Check{{Name: "alertmanager", Run: all.check, Mend: mendURL}}
	}
	return manager
}

// cluster has a mirror for each instance. They share no alerts, so each must be sent every one, and is tried until it has.
type cluster []*mirror

// Notify succeeds as soon as one instance takes the alert. It then calls off the others, whose loops catch up.
func (c cluster) Notify(ctx context.Context, n notify.Notification) (notify.MessageRef, error) {
	ctx, callOff := context.WithCancel(ctx)
	defer callOff()
	failures := c.each(func(instance *mirror) error {
		err := instance.notify(ctx, n)
		if err == nil {
			callOff()
		}
		return err
	})
	if slices.Contains(failures, nil) {
		return notify.MessageRef{}, nil
	}
	if at := slices.IndexFunc(failures, func(err error) bool { return !errors.As(err, new(*notify.Refusal)) }); at >= 0 {
		return notify.MessageRef{}, failures[at] // that one may yet take it
	}
	return notify.MessageRef{}, failures[0]
}

func (c cluster) check(ctx context.Context) (string, error) {
	failures := c.each(func(instance *mirror) error {
		return call(ctx, http.MethodGet, instance.base.JoinPath("api/v2/status"), nil)
	})
	return webhook.Count(len(c), "instance answers", "instances answer") + "; try its routes with: hookgov drill", cmp.Or(failures...)
}

func (c cluster) each(do func(*mirror) error) []error {
	failures := make([]error, len(c))
	var calls sync.WaitGroup
	for n, instance := range c {
		calls.Go(func() { failures[n] = do(instance) })
	}
	calls.Wait()
	return failures
}

func post(ctx context.Context, base *url.URL, alerts ...alert) error {
	body, err := json.Marshal(alerts)
	if err != nil {
		return err
	}
	return call(ctx, http.MethodPost, base.JoinPath("api/v2/alerts"), body)
}

// A redirect would turn a POST into a GET, which succeeds and sends nothing.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func call(ctx context.Context, method string, to *url.URL, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return weburl.Unquoted(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("reach Alertmanager at %s: %w", to.Host, weburl.Unquoted(err))
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, 1<<20))
	switch status, answered := response.StatusCode, fmt.Sprintf("the Alertmanager at %s answered HTTP %d", to.Host, response.StatusCode); {
	case status >= http.StatusOK && status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return errors.New(answered)
	default:
		return &notify.Refusal{Cause: answered, Mend: mendURL}
	}
}
