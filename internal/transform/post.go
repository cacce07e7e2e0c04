package transform

import (
	"bytes"
	"cmp"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file words an event for people, whichever chat they read it in.

// These keep a post readable. Each service's own limits are laid over them.
const (
	mostFields     = 12
	longestName    = 80
	longestValue   = 200
	longestSummary = 2000
)

// post is plain text throughout.
type post struct {
	event string
	at    time.Time
	// text is its event type's summary or, with the payload's first fields, its description.
	text   string
	fields []field
	// more says that the payload has further fields.
	more bool
}

type field struct{ name, value string }

// postOf goes without a summary that fails, since the fields still tell the reader what happened.
func postOf(event webhook.Outgoing, declared policy.EventType) post {
	p := post{event: readable(event.Name, webhook.MaxEventNameBytes), at: event.AcceptedAt.UTC()}
	if declared.Summary != "" {
		summary, err := filter.Write(declared.Summary, filter.Text, event)
		if err == nil {
			p.text = readable(string(summary), longestSummary)
		}
	}
	if p.text == "" {
		p.text = readable(declared.Description, longestValue)
		p.fields, p.more = firstFields(event.Payload)
	}
	return p
}

// firstFields names each by its path, in the payload's own order. It leaves out those that hold nothing.
func firstFields(payload []byte) (fields []field, more bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(payload), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		within, read := decoder.StackIndex(decoder.StackDepth())
		isName := within == '{' && read%2 == 0
		token, err := decoder.ReadToken()
		if err != nil { // at the end
			return fields, false
		}
		if isName || !strings.ContainsRune(`"0tf`, rune(token.Kind())) {
			continue
		}
		value := readable(token.String(), longestValue)
		if value == "" {
			continue
		}
		if len(fields) == mostFields {
			return fields, true
		}
		fields = append(fields, field{cmp.Or(readable(pathOf(decoder), longestName), "value"), value})
	}
}

func pathOf(decoder *jsontext.Decoder) string {
	var path []string
	for step := range decoder.StackPointer().Tokens() {
		path = append(path, step)
	}
	return strings.Join(path, ".")
}

// readable keeps line breaks, and drops what is invisible or turns the text around it.
func readable(text string, limit int) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r != '\n' && unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text)
	return webhook.Shorten(strings.TrimSpace(visible), limit)
}

// footer has nothing that a payload gave.
func (p post) footer() string {
	when := p.at.Format("2006-01-02 15:04:05 UTC")
	if p.more {
		return when + " · further fields are left out"
	}
	return when
}
