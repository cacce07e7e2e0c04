package transform

import "strings"

// teamsMessage is an Adaptive Card, which both Workflows and the older connectors take. The largest post is far within their 28 KB.
type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string    `json:"contentType"`
	Content     teamsCard `json:"content"`
}

type teamsCard struct {
	Schema  string      `json:"$schema"`
	Type    string      `json:"type"`
	Version string      `json:"version"`
	Body    []teamsLine `json:"body"`
}

// teamsLine is a RichTextBlock, since a TextBlock or a FactSet would read its text as Markdown.
type teamsLine struct {
	Type    string     `json:"type"`
	Spacing string     `json:"spacing,omitempty"`
	Inlines []teamsRun `json:"inlines"`
}

type teamsRun struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Size     string `json:"size,omitempty"`
	Weight   string `json:"weight,omitempty"`
	IsSubtle bool   `json:"isSubtle,omitzero"`
}

func forTeams(p post) teamsMessage {
	card := teamsCard{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2"}
	line := func(spacing string, runs ...teamsRun) {
		for n := range runs {
			runs[n].Type = "TextRun"
			runs[n].Text = teamsEscaper.Replace(runs[n].Text)
		}
		card.Body = append(card.Body, teamsLine{Type: "RichTextBlock", Spacing: spacing, Inlines: runs})
	}
	line("", teamsRun{Text: p.event, Size: "Medium", Weight: "Bolder"})
	if p.text != "" {
		line("", teamsRun{Text: p.text})
	}
	for _, f := range p.fields {
		line("Small", teamsRun{Text: f.name + ": ", Weight: "Bolder"}, teamsRun{Text: f.value})
	}
	line("", teamsRun{Text: p.footer(), Size: "Small", IsSubtle: true})
	return teamsMessage{Type: "message", Attachments: []teamsAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}}}
}

// teamsEscaper puts a word joiner in what a run does act on: a date's function, and a mention's tag.
var teamsEscaper = strings.NewReplacer("{{", "{\u2060{\u2060", "<at", "<\u2060at")
