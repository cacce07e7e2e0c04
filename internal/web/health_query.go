package web

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	defaultFrom    = "now-1h"
	defaultRefresh = 30 * time.Second
	minRefresh     = 5 * time.Second
	maxRange       = 366 * webhook.Day
	maxValueBytes  = 200
)

var carriedNames = []string{"from", "to", "var-service", "var-team", "refresh", "timezone"}

// query is the address's parameters. Those that Grafana has too mean the same.
type query struct {
	From, To time.Time
	// Service and Team are empty for all.
	Service, Team string
	// Find narrows the endpoint picker.
	Find                    string
	picking, choosingPeriod bool
	// refresh is zero for none.
	refresh time.Duration
	// carried holds what links pass on, as it was written, so that "now-1h" stays relative.
	carried map[string]string
}

// parseQuery ignores the parameters that it does not know, such as Grafana's orgId.
func parseQuery(raw string, now time.Time) (q query, err error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return q, webhook.Reject(webhook.Invalid, "", "The part after the ? is malformed (%v); copy the whole link again.", err)
	}
	for _, name := range slices.Concat(carriedNames, []string{"find"}) {
		if len(values[name]) > 1 {
			return q, webhook.Reject(webhook.Invalid, name, "is given %d times; give it once", len(values[name]))
		}
		if len(values.Get(name)) > maxValueBytes {
			return q, webhook.Reject(webhook.Invalid, name, "is longer than the limit of %d bytes", maxValueBytes)
		}
	}
	q.carried = map[string]string{}
	for _, name := range carriedNames {
		q.carried[name] = values.Get(name)
	}
	q.choosingPeriod = values.Has("period")
	q.picking = values.Has("find")
	q.Find = strings.TrimSpace(values.Get("find"))
	if err := q.parseRange(now); err != nil {
		return q, err
	}
	if err := q.parseRefresh(now); err != nil {
		return q, err
	}
	if service := values.Get("var-service"); service != "" && service != "$__all" {
		q.Service = service
		if webhook.CheckEndpointName(service) != nil {
			return q, webhook.Reject(webhook.Invalid, "var-service",
				"%q is not an endpoint's name; give one from: hookgov endpoint list", service)
		}
	}
	if team := values.Get("var-team"); team != "$__all" {
		q.Team = team
	}
	return q, nil
}

func (q *query) parseRange(now time.Time) error {
	// The zone is in the address, so that a link means the same to whoever opens it.
	zone, err := time.LoadLocation(q.carried["timezone"])
	if slices.Contains([]string{"browser", "utc"}, q.carried["timezone"]) { // Grafana's words, which come with milliseconds
		zone = time.UTC
	} else if err != nil {
		return webhook.Reject(webhook.Invalid, "timezone", "%q is not a time zone; write one such as Europe/Berlin", q.carried["timezone"])
	}
	now = now.In(zone)
	q.From, err = parseTime("from", cmp.Or(q.carried["from"], defaultFrom), now)
	if err != nil {
		return err
	}
	q.To, err = parseTime("to", cmp.Or(q.carried["to"], "now"), now)
	if err != nil {
		return err
	}
	if q.To.Equal(q.From) { // as from 06:05 to 06:05
		q.To = q.To.Add(time.Minute)
	}
	return nil
}

// checkRange refuses one whose ends can be read, and so can be put in the form to be mended.
func (q query) checkRange() error {
	switch span := q.To.Sub(q.From); {
	case span <= 0:
		return webhook.Reject(webhook.Invalid, "", "the period ends at %s, which is not after its start, at %s; choose an earlier start or a later end",
			incident.Stamp(q.To), incident.Stamp(q.From))
	case span > maxRange:
		return webhook.Reject(webhook.Invalid, "",
			"the period begins at %s, and so is longer than the limit of %s; choose a later start (a number in the address is in milliseconds)",
			incident.Stamp(q.From), webhook.FormatDuration(maxRange))
	}
	return nil
}

var (
	relativeTime = regexp.MustCompile(`^now-(\d{1,4})([smhdw])$`)
	epochMillis  = regexp.MustCompile(`^\d{1,13}$`)
	timeUnits    = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": webhook.Day, "w": 7 * webhook.Day}
)

// parseTime reads one that names no zone as in now's.
func parseTime(field, text string, now time.Time) (time.Time, error) {
	if text == "now" {
		return now, nil
	}
	if parts := relativeTime.FindStringSubmatch(text); parts != nil {
		count, err := strconv.Atoi(parts[1])
		return now.Add(-time.Duration(count) * timeUnits[parts[2]]), err
	}
	if epochMillis.MatchString(text) {
		millis, err := strconv.ParseInt(text, 10, 64)
		return time.UnixMilli(millis).UTC(), err
	}
	for _, form := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(form, text, now.Location()); err == nil && at.Unix() >= 0 {
			if form == time.DateOnly && field == "to" { // a range takes in its last day
				at = at.AddDate(0, 0, 1)
			}
			return at.UTC(), nil
		}
	}
	return time.Time{}, webhook.Reject(webhook.Invalid, field,
		"%q is not a time; write now, now-1h (or s, m, d, w), milliseconds since 1970, 2026-01-02 or 2026-01-02T03:04:05Z", text)
}

func (q *query) parseRefresh(now time.Time) (err error) {
	switch text := q.carried["refresh"]; {
	case text == "" && !q.To.Before(now):
		q.refresh = defaultRefresh
	case text != "" && text != "off":
		q.refresh, err = webhook.ParseDuration(text)
		if err != nil || q.refresh < minRefresh {
			return webhook.Reject(webhook.Invalid, "refresh", "%q is not an interval; write off, or %s or more, such as 30s", text, minRefresh)
		}
	}
	return nil
}

// Carried is the parameters that a link or a form passes on.
func (q query) Carried() url.Values {
	values := url.Values{}
	for name, value := range q.carried {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

// With links to this page with one parameter changed. The link is relative, so
// it holds behind any proxy.
func (q query) With(name, value string) string {
	values := q.Carried()
	values.Set(name, value)
	if value == "" && name != "find" {
		values.Del(name)
	}
	return "?" + values.Encode()
}

// OfTeam links to all of a team's endpoints or, given none, of every team's.
func (q query) OfTeam(team string) string {
	q.carried = maps.Clone(q.carried)
	delete(q.carried, "var-service")
	return q.With("var-team", team)
}

// Overview links back from a picker.
func (q query) Overview() string { return "?" + q.Carried().Encode() }

// preset is a choice of the range picker.
type preset struct {
	Label, Link string
	Chosen      bool
}

// Presets are the ranges on offer.
func (q query) Presets() (presets []preset) {
	for _, span := range []string{"15m", "1h", "6h", "24h", "7d", "30d"} {
		values := q.Carried()
		values.Set("from", "now-"+span)
		values.Del("to")
		chosen := cmp.Or(q.carried["from"], defaultFrom) == "now-"+span && cmp.Or(q.carried["to"], "now") == "now"
		presets = append(presets, preset{span, "?" + values.Encode(), chosen})
	}
	return presets
}
