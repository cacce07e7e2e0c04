// Package weburl reads an endpoint's URL as a browser does, and masks it.
package weburl

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
	whatwg "github.com/nlnwa/whatwg-url/url"

	"github.com/hookgov/hookgov/internal/webhook"
)

// browser follows the URL Standard and, where that lets | and ^ stand in a path, Chromium.
var browser = whatwg.NewParser(whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('|', '^')))

// Wire returns an endpoint's URL as a browser would send it: the host in lower
// case or Punycode, dot segments resolved, and escapes added but never undone.
func Wire(raw string) (*url.URL, error) {
	// What no browser takes, such as an IPv6 address with a zone, goes as it is.
	if parsed, err := browser.Parse(raw); err == nil {
		raw = parsed.Href(true)
	}
	return url.Parse(raw)
}

// CutLogin takes the user name and password out of a URL, and unescapes them.
func CutLogin(raw string) (rest, username string, password webhook.Secret) {
	parsed, err := browser.Parse(raw)
	if err != nil || parsed.Username()+parsed.Password() == "" {
		return raw, "", ""
	}
	return withoutLogin(raw), unescape(parsed.Username()), webhook.Secret(unescape(parsed.Password()))
}

var (
	login  = regexp.MustCompile(`^([^/?#]*//)[^/?#]*@`)
	escape = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

func withoutLogin(raw string) string { return login.ReplaceAllString(raw, "$1") }

// unescape leaves a % that begins no escape, as a browser does.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		plain, _ := url.PathUnescape(escaped) // the pattern admits only what is valid
		return plain
	})
}

// Mask hides the parts of a URL where credentials live: the user
// information and the query's values. The rest keeps its spelling.
func Mask(raw string) string {
	if _, err := url.Parse(raw); err != nil {
		return webhook.Masked
	}
	raw, _, _ = strings.Cut(withoutLogin(raw), "#")
	address, query, _ := strings.Cut(raw, "?")
	if query == "" {
		return raw
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		pairs[i] = webhook.Masked
		if name, _, named := strings.Cut(pair, "="); named {
			pairs[i] = name + "=" + webhook.Masked
		}
	}
	return address + "?" + strings.Join(pairs, "&")
}

// Origin is a URL for those who may not edit it. It hides the path too, which is the secret of Slack's, Discord's and Teams' URLs.
func Origin(raw string) string {
	parsed := ParseHTTP(raw)
	switch {
	case raw == "":
		return ""
	case parsed == nil:
		return webhook.Masked
	case len(parsed.Path) <= 1 && parsed.RawQuery == "":
		return parsed.Scheme + "://" + parsed.Host + parsed.Path
	}
	return parsed.Scheme + "://" + parsed.Host + "/" + webhook.Masked
}

// keyLike is a segment of a path that is no plain word.
var keyLike = regexp.MustCompile(`^.{16,}$|[0-9A-Z]`)

// PathSecrets lists what to mask where a receiver quotes a URL's path: the whole of it, and each segment that
// may be a key. A short path such as /hooks is left, since the word would be masked in every answer.
func PathSecrets(raw string) (secrets []string) {
	const shortest = 6
	parsed, err := Wire(raw)
	if err != nil {
		return nil
	}
	for _, path := range slices.Compact([]string{parsed.EscapedPath(), parsed.Path}) {
		path = strings.Trim(path, "/")
		if len(path) > shortest {
			secrets = append(secrets, path)
		}
		for segment := range strings.SplitSeq(path, "/") {
			if len(segment) >= shortest && keyLike.MatchString(segment) {
				secrets = append(secrets, segment)
			}
		}
	}
	return slices.Compact(secrets)
}

var (
	publicOnly   = ssrf.New()
	privateNames = regexp.MustCompile(`(?i)(^[^.]+|\.(internal|local|localhost|svc|lan|corp|home\.arpa))\.?$`)
)

// LooksInternal reports whether a URL's host is a private address or name. It looks nothing up.
func LooksInternal(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	if literal, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return publicOnly.SafeAddr(literal.Unmap().WithZone("")) != nil
	}
	return privateNames.MatchString(parsed.Hostname())
}

// CheckBase trims a flag's base URL. It keeps credentials out too, since these URLs go into alerts and errors.
func CheckBase(flag string, base *string) error {
	if *base == "" {
		return nil
	}
	parsed := ParseHTTP(*base)
	if parsed == nil || parsed.User != nil || parsed.RawQuery != "" {
		return fmt.Errorf("--%s is not a base URL; write it as https://host[/path], with no credentials or query", flag)
	}
	*base = strings.TrimRight(parsed.String(), "/")
	return nil
}

// ParseHTTP returns nil for what is not an absolute http or https URL.
func ParseHTTP(text string) *url.URL {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil
	}
	return parsed
}

// Unquoted returns the cause of a request's failure without its URL, which may be a secret.
func Unquoted(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}
