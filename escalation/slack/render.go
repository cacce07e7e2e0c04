package slack

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Slack's limits. Those on text are in characters.
const (
	maxBlocks        = 50
	maxHeader        = 150
	maxSection       = 3000
	maxField         = 2000
	fieldsPerSection = 10
	maxButtons       = 25
	maxButtonLabel   = 75
	maxURL           = 3000
	maxFallback      = 4000
)

// maxBlocksBytes is for the blocks as JSON. Slack states no limit, but has been seen to refuse about 13,000 characters.
const maxBlocksBytes = 12_000

// breakWindow is how far back from a section's limit a line's or a word's end is sought.
const breakWindow = 300

const cutNotice = "… The rest is more than a Slack message can hold."

var verbButtons = map[notify.Verb]struct {
	label string
	style slackapi.Style
}{
	notify.Acknowledge: {"Acknowledge", slackapi.StylePrimary},
	notify.Snooze:      {"Snooze 30m", slackapi.StyleDefault},
	notify.Escalate:    {"Escalate now", slackapi.StyleDanger},
	notify.HandOver:    {"Hand over", slackapi.StyleDefault},
	notify.Redeliver:   {"Redeliver", slackapi.StyleDefault},
	notify.Resolve:     {"Resolve", slackapi.StyleDefault},
}

// blocks lays a message out: a header, the fields in two columns, the paragraphs,
// a row of links and, below a line, a row of buttons. All its text is plain_text,
// in which Slack reads no mention, link or emphasis.
func blocks(message notify.Message) []slackapi.Block {
	var body []slackapi.Block
	var paragraphs []string
	if !blank(message.Title) {
		body = append(body, slackapi.NewHeaderBlock(plain(message.Title, maxHeader)))
	}
	if utf8.RuneCountInString(message.Title) > maxHeader {
		paragraphs = append(paragraphs, message.Title)
	}
	body = append(body, fieldSections(message.Fields)...)

	var controls []slackapi.Block
	links, spelledOut := linkButtons(message.Links)
	if len(links) > 0 {
		controls = append(controls, slackapi.NewActionBlock("links", links...))
	}
	if buttons := actionButtons(message); len(buttons) > 0 {
		controls = append(controls, slackapi.NewDividerBlock(), slackapi.NewActionBlock("verbs", buttons...))
	}

	room := maxBlocks - len(controls)
	paragraphs = slices.Concat(paragraphs, message.Paragraphs, spelledOut)
	sections := textSections(paragraphs...)
	if len(body)+len(sections) > room {
		sections = textSections(strings.Join(paragraphs, "\n\n"))
	}
	body = append(body, sections...)
	if all := slices.Concat(body, controls); fits(all) {
		return all
	}
	for {
		body = body[:max(0, min(len(body), room)-1)]
		if cut := slices.Concat(body, textSections(cutNotice), controls); fits(cut) || len(body) == 0 {
			return cut
		}
	}
}

func fits(blocks []slackapi.Block) bool {
	encoded, _ := json.Marshal(blocks) // they hold only text
	return len(blocks) <= maxBlocks && len(encoded) <= maxBlocksBytes
}

func fieldSections(fields []notify.Field) []slackapi.Block {
	var sections []slackapi.Block
	for group := range slices.Chunk(fields, fieldsPerSection) {
		var texts []*slackapi.TextBlockObject
		for _, field := range group {
			texts = append(texts, plain(field.Label+": "+field.Value, maxField))
		}
		sections = append(sections, slackapi.NewSectionBlock(nil, texts, nil))
	}
	return sections
}

func textSections(paragraphs ...string) []slackapi.Block {
	var sections []slackapi.Block
	for _, paragraph := range paragraphs {
		for rest := []rune(paragraph); len(rest) > 0; {
			end := sectionEnd(rest)
			if text := strings.Trim(string(rest[:end]), "\n"); !blank(text) {
				sections = append(sections, slackapi.NewSectionBlock(plain(text, maxSection), nil, nil))
			}
			rest = rest[end:]
		}
	}
	return sections
}

// sectionEnd says how much of text goes in one section, keeping lines whole if it
// can, and else words.
func sectionEnd(text []rune) int {
	if len(text) <= maxSection {
		return len(text)
	}
	for _, separator := range "\n " {
		for end := maxSection; end > maxSection-breakWindow; end-- {
			if text[end-1] == separator {
				return end
			}
		}
	}
	return maxSection
}

// linkButtons spells out as text the links that Slack would not take on a button,
// for it would refuse the whole message with them.
func linkButtons(links []notify.Link) (buttons []slackapi.BlockElement, spelledOut []string) {
	room := maxURL // for all of them, which leaves most of maxBlocksBytes to the text
	for i, link := range links {
		target, err := url.Parse(link.URL)
		room -= len(link.Label + link.URL)
		if err != nil || !target.IsAbs() || target.Host == "" || room < 0 || len(buttons) == maxButtons {
			spelledOut = append(spelledOut, link.Label+": "+link.URL)
			continue
		}
		label := plain(cmp.Or(strings.TrimSpace(link.Label), target.Host), maxButtonLabel)
		buttons = append(buttons, slackapi.NewButtonBlockElement("link-"+strconv.Itoa(i), "", label).WithURL(link.URL))
	}
	return buttons, spelledOut
}

func actionButtons(message notify.Message) []slackapi.BlockElement {
	var buttons []slackapi.BlockElement
	value := buttonValue(message.Installation, message.Incident)
	for _, verb := range notify.Verbs {
		if look := verbButtons[verb]; slices.Contains(message.Buttons, verb) {
			buttons = append(buttons, slackapi.NewButtonBlockElement(string(verb), value, plain(look.label, maxButtonLabel)).WithStyle(look.style))
		}
	}
	return buttons
}

func plain(text string, limit int) *slackapi.TextBlockObject {
	return slackapi.NewTextBlockObject(slackapi.PlainTextType, webhook.Shorten(text, limit), false, false)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// fallback is what a phone's notification and a screen reader get.
func fallback(message notify.Message) string {
	lines := []string{message.Title}
	for _, field := range message.Fields {
		lines = append(lines, field.Label+": "+field.Value)
	}
	lines = slices.DeleteFunc(append(lines, message.Paragraphs...), blank)
	text := slackutilsx.EscapeMessage(strings.Join(lines, "\n"))
	cut := webhook.Shorten(text, maxFallback)
	// Every "&" now begins an escape, and half of one would show as such.
	if escape := strings.LastIndexByte(cut, '&'); escape > strings.LastIndexByte(cut, ';') {
		return cut[:escape] + "…"
	}
	return cut
}
