package pagerduty

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	pdapi "github.com/PagerDuty/go-pagerduty"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// throttledFor is the spacing that PagerDuty advises; it sends no Retry-After.
	throttledFor   = 30 * time.Second
	maxAnswerBytes = 16 << 10
)

var blamesKey = regexp.MustCompile(`(?i)routing.key`)

// exchange makes one request for go-pagerduty, and keeps what that would throw
// away: a transport error's cause, and the Events API's reasons for a 400.
type exchange struct {
	client *http.Client

	err error
	// failure is the status, if it was not a 2xx.
	failure int
	body    []byte
}

// Do implements pdapi.HTTPClient.
func (e *exchange) Do(request *http.Request) (*http.Response, error) {
	response, err := e.client.Do(request)
	e.err = err
	if err == nil && response.StatusCode/100 != 2 {
		e.failure = response.StatusCode
		e.body, _ = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // the status alone is enough to go on
	}
	return response, err
}

func (e *exchange) classify(audience notify.Audience, key webhook.Secret) error {
	switch {
	case e.failure == http.StatusTooManyRequests:
		return &notify.Throttle{RetryAfter: throttledFor}
	case e.failure == http.StatusRequestTimeout || e.failure >= http.StatusInternalServerError:
		return fmt.Errorf("PagerDuty answered HTTP %d", e.failure)
	case e.failure != http.StatusBadRequest:
		return &notify.Refusal{
			Cause: fmt.Sprintf("PagerDuty's Events API answered HTTP %d", e.failure),
			Mend:  "check HOOKGOV_PAGERDUTY_EVENTS_URL, which is a base URL without /v2/enqueue, and any proxy on the way",
		}
	}

	// A malformed event gets its reasons as JSON; an unknown key may get plain text.
	var answer pdapi.V2EventResponse
	reasons, plainText := string(e.body), json.Unmarshal(e.body, &answer) != nil
	if !plainText {
		reasons = strings.Join(append([]string{answer.Message}, answer.Errors...), ": ")
	}
	reasons = strings.ReplaceAll(strings.TrimSpace(reasons), key.Reveal(), webhook.Masked)
	reasons = webhook.Shorten(webhook.Printable(reasons), 300)
	if plainText || blamesKey.MatchString(reasons) {
		return &notify.Refusal{Cause: fmt.Sprintf("PagerDuty refused the routing key for %s (%s)", audience, reasons), Mend: mendKey(audience)}
	}
	return &notify.Refusal{
		Cause: fmt.Sprintf("PagerDuty refused the event for %s (%s)", audience, reasons),
		Mend:  fmt.Sprintf("check that %s belongs to an Events API v2 integration, and if it does, report this as a fault of hookgov's", keyVariable(audience)),
	}
}

func mendKey(audience notify.Audience) string {
	return fmt.Sprintf("set %s to the 32-character Integration Key of the service's Events API v2 integration", keyVariable(audience))
}

func keyVariable(audience notify.Audience) string {
	if audience.Team() != "" {
		return fmt.Sprintf("the policy's teams.%s.pagerduty.%s_key", audience.Team(), audience.Role())
	}
	return "HOOKGOV_PAGERDUTY_" + strings.ToUpper(string(audience)) + "_KEY"
}
