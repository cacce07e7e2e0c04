package webhook

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns text on one line, with every control or invisible character
// spelled as a Go escape, so that a stranger's text cannot drive a terminal.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Shorten cuts text to at most limit characters, the last being an ellipsis.
func Shorten(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit-1]) + "…"
}

// Code returns text as a Markdown code span, inside which no link, tag or
// emphasis takes effect.
func Code(text string) string {
	return "`" + strings.ReplaceAll(Printable(text), "`", "'") + "`"
}

// Count returns "1 delivery" or "3 deliveries".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// Capitalize begins a phrase with a capital.
func Capitalize(phrase string) string {
	_, size := utf8.DecodeRuneInString(phrase)
	return strings.ToUpper(phrase[:size]) + phrase[size:]
}

// Sentence capitalizes a phrase, and ends it.
func Sentence(phrase string) string {
	if phrase == "" || strings.HasSuffix(phrase, "?") {
		return Capitalize(phrase)
	}
	return Capitalize(phrase) + "."
}
