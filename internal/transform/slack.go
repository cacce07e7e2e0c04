package transform

import (
	"cmp"
	"slices"
)

// Block Kit's limits.
const (
	slackHeader        = 150
	slackSection       = 3000
	slackField         = 2000
	slackSectionFields = 10
)

type slackMessage struct {
	// Text is for notifications.
	Text        string       `json:"text"`
	Mrkdwn      bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type     string      `json:"type"`
	Text     slackText   `json:"text,omitzero"`
	Fields   []slackText `json:"fields,omitempty"`
	Elements []slackText `json:"elements,omitempty"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

// forSlack has only plain_text in its blocks, in which nothing is markup or a mention.
func forSlack(p post) slackMessage {
	plain := func(text string, limit int) slackText {
		return slackText{Type: "plain_text", Text: fit(text, limit, func(r rune) string { return string(r) })}
	}
	blocks := []slackBlock{{Type: "header", Text: plain(cmp.Or(p.event, "event"), slackHeader)}}
	if p.text != "" {
		blocks = append(blocks, slackBlock{Type: "section", Text: plain(p.text, slackSection)})
	}
	for some := range slices.Chunk(p.fields, slackSectionFields) {
		section := slackBlock{Type: "section"}
		for _, f := range some {
			section.Fields = append(section.Fields, plain(f.name+": "+f.value, slackField))
		}
		blocks = append(blocks, section)
	}
	blocks = append(blocks, slackBlock{Type: "context", Elements: []slackText{plain(p.footer(), slackField)}})
	return slackMessage{Text: fit(cmp.Or(p.text, p.event), slackSection, escapeForSlack), Blocks: blocks}
}

func escapeForSlack(r rune) string {
	switch r {
	case '&':
		return "&amp;"
	case '<':
		return "&lt;"
	case '>':
		return "&gt;"
	}
	return string(r)
}
