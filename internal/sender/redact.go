package sender

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

const (
	maxExcerptBytes = 1 << 10
	// A shorter value, like the 1 of ?v=1, is masked only where it stands alone.
	minEmbeddedBytes = 4
)

// excerpt returns the start of a receiver's text, as valid UTF-8 with no NUL,
// and with every credential of the endpoint masked. Credentials are looked for
// before the cut, so that none shows its first half.
func excerpt(text string, endpoint webhook.Endpoint) string {
	if text == "" {
		return ""
	}
	hidden := make([]bool, min(len(text), maxExcerptBytes))
	for _, value := range credentials(endpoint) {
		if value == "" || len(value) > len(text) {
			continue
		}
		for _, spelling := range spellings(value) {
			hide(hidden, text, spelling)
		}
	}

	shown := make([]byte, 0, len(hidden))
	for i := range hidden {
		switch {
		case hidden[i] && (i == 0 || !hidden[i-1]):
			shown = append(shown, webhook.Masked...)
		case hidden[i]:
		case text[i] == 0:
			shown = append(shown, "\uFFFD"...)
		default:
			shown = append(shown, text[i])
		}
	}
	valid := strings.ToValidUTF8(string(shown), "\uFFFD")
	return strings.ToValidUTF8(valid[:min(len(valid), maxExcerptBytes)], "")
}

// hide marks each place where value begins within the first len(hidden) bytes of text.
func hide(hidden []bool, text, value string) {
	window := text[:min(len(text), len(hidden)+len(value)-1)]
	for from := 0; ; {
		offset := strings.Index(window[from:], value)
		if offset < 0 {
			return
		}
		start, end := from+offset, from+offset+len(value)
		if len(value) >= minEmbeddedBytes || !isWordAt(text, start-1) && !isWordAt(text, end) {
			for i := start; i < min(end, len(hidden)); i++ {
				hidden[i] = true
			}
		}
		from = start + 1
	}
}

func isWordAt(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// credentials lists what a receiver knows of an endpoint and the log must not.
func credentials(endpoint webhook.Endpoint) []string {
	values := make([]string, 0, 8)
	for _, secret := range []webhook.Secret{endpoint.Secret, endpoint.PreviousSecret} {
		values = append(values, secret.Reveal(), strings.TrimPrefix(secret.Reveal(), "whsec_"))
	}
	if password := endpoint.Password.Reveal(); endpoint.Username != "" {
		values = append(values, cmp.Or(password, endpoint.Username), base64.StdEncoding.EncodeToString([]byte(endpoint.Username+":"+password)))
	}
	if client := endpoint.OAuth2; client.TokenURL != "" {
		id, secret := client.ClientID, client.ClientSecret.Reveal()
		values = append(values, secret)
		for _, basic := range []string{id + ":" + secret, url.QueryEscape(id) + ":" + url.QueryEscape(secret)} {
			values = append(values, base64.StdEncoding.EncodeToString([]byte(basic)))
		}
	}
	for name, value := range endpoint.Headers {
		if name != "User-Agent" {
			// The token of "Bearer <token>" is often echoed alone.
			_, token, _ := strings.Cut(value.Reveal(), " ")
			values = append(values, value.Reveal(), token)
		}
	}
	values = append(values, weburl.PathSecrets(endpoint.URL)...)
	_, query, _ := strings.Cut(endpoint.URL, "?")
	if query == "" {
		return slices.Compact(values)
	}
	if sent, err := weburl.Wire(endpoint.URL); err == nil && sent.RawQuery != query {
		query += "&" + sent.RawQuery
	}
	for pair := range strings.SplitSeq(query, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		decoded, _ := url.QueryUnescape(value)
		values = append(values, value, decoded)
	}
	return slices.Compact(values)
}

// spellings lists a value as it stands in plain text, JSON, a URL, HTML and Go's errors.
func spellings(value string) []string {
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	asJSON, _ := json.Marshal(value) // a string always encodes
	all := []string{
		value,
		unquoted(string(asJSON)),
		strings.ReplaceAll(unquoted(string(asJSON)), "/", `\/`),
		unquoted(strconv.Quote(value)),
		url.QueryEscape(value),
		url.PathEscape(value),
		html.EscapeString(value),
	}
	slices.Sort(all)
	return slices.Compact(all)
}
