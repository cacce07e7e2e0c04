package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Diff returns a line for each setting that differs and for each endpoint added
// or removed, with no final newline, or "" if the two are equal. A secret is
// masked, yet a change in it shows.
func Diff(before, after policy.Document) string {
	var d diff
	d.settings(settings(&before.Policy, classesOf(before.Policy)), settings(&after.Policy, classesOf(after.Policy)))
	d.tenantLimits(before.TenantLimits, after.TenantLimits)
	old, current := byName(before.Endpoints), byName(after.Endpoints)
	for _, name := range keysOfEither(old, current) {
		d.endpoint(old[name], current[name])
	}
	return strings.Join(d, "\n")
}

// DiffEndpoint is Diff for one endpoint. The zero value stands for none.
func DiffEndpoint(before, after webhook.Endpoint) string {
	var d diff
	d.endpoint(before, after)
	return strings.Join(d, "\n")
}

type diff []string

func (d *diff) add(path, change string) { *d = append(*d, webhook.Printable(path+": "+change)) }

func (d *diff) settings(before, after []setting) {
	for i, was := range before {
		d.plain(was.path, was.show(), after[i].show())
	}
}

func (d *diff) plain(path, was, is string) {
	d.shown(path, was, is, func(text string) string { return text })
}

// shown compares the values themselves, and prints what show makes of them.
func (d *diff) shown(path, was, is string, show func(string) string) {
	if was == is {
		return
	}
	from, to := "(none)", "(none)"
	if was != "" {
		from = show(was)
	}
	if is != "" {
		to = show(is)
	}
	if from == to {
		to += " (changed)"
	}
	d.add(path, from+" → "+to)
}

func (d *diff) secret(path string, was, is webhook.Secret) {
	d.shown(path, was.Reveal(), is.Reveal(), func(string) string { return webhook.Masked })
}

func (d *diff) endpoint(was, is webhook.Endpoint) {
	if was.Name != is.Name {
		if was.Name != "" {
			d.add("endpoints."+was.Name, "removed ("+weburl.Mask(was.URL)+")")
		}
		if is.Name != "" {
			d.add("endpoints."+is.Name, "added ("+weburl.Mask(is.URL)+")")
		}
		return
	}
	at := "endpoints." + is.Name + "."
	d.plain(at+"tenant", was.Tenant, is.Tenant)
	d.shown(at+"description", was.Description, is.Description, strconv.Quote)
	d.shown(at+"url", was.URL, is.URL, weburl.Mask)
	d.plain(at+"events", formatList(was.Events, strconv.Quote), formatList(is.Events, strconv.Quote))
	d.secret(at+"secret", was.Secret, is.Secret)
	d.secret(at+"previous_secret", was.PreviousSecret, is.PreviousSecret)
	d.plain(at+"overlap_until", formatTime(was.OverlapUntil), formatTime(is.OverlapUntil))
	for _, name := range keysOfEither(was.Headers, is.Headers) {
		d.secret(at+"headers."+name, was.Headers[name], is.Headers[name])
	}
	// Some services take an API key as the user name.
	d.secret(at+"basic_auth.username", webhook.Secret(was.Username), webhook.Secret(is.Username))
	d.secret(at+"basic_auth.password", was.Password, is.Password)
	d.shown(at+"tls.cert_file", was.ClientCert, is.ClientCert, fingerprint)
	d.secret(at+"tls.key_file", was.ClientKey, is.ClientKey)
	d.shown(at+"tls.ca_file", was.CA, is.CA, fingerprint)
	d.plain(at+"verify_response", strconv.FormatBool(was.VerifyResponse), strconv.FormatBool(is.VerifyResponse))
	d.plain(at+"auto_redeliver", strconv.FormatBool(was.AutoRedeliver), strconv.FormatBool(is.AutoRedeliver))
	d.plain(at+"max_in_flight", unlessZero(was.MaxInFlight), unlessZero(is.MaxInFlight))
	d.plain(at+"rate_limit", unlessZero(was.RateLimit), unlessZero(is.RateLimit))
	for _, priority := range webhook.Priorities {
		d.plain(at+"attempts."+priority.String(), unlessZero(was.Attempts[priority]), unlessZero(is.Attempts[priority]))
	}
	d.plain(at+"max_tier", unlessZero(was.MaxTier), unlessZero(is.MaxTier))
}

func byName(endpoints []webhook.Endpoint) map[string]webhook.Endpoint {
	named := make(map[string]webhook.Endpoint, len(endpoints))
	for _, endpoint := range endpoints {
		named[endpoint.Name] = endpoint
	}
	return named
}

func keysOfEither[K cmp.Ordered, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func unlessZero[T ~int | ~float64](number T) string {
	if number == 0 {
		return ""
	}
	return fmt.Sprint(number)
}

func formatTime(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(time.RFC3339Nano)
}

func fingerprint(pem string) string {
	sum := sha256.Sum256([]byte(pem))
	return fmt.Sprintf("PEM %x", sum[:4])
}
