package transform

import (
	"cmp"
	"strings"
)

// An embed's limits. Discord allows 6,000 characters in all, which a post with its most fields stays within.
const (
	discordTitle       = 256
	discordDescription = 4096
	discordFieldName   = 100
	discordFieldValue  = 330
)

type discordMessage struct {
	Embeds          []discordEmbed `json:"embeds"`
	AllowedMentions struct {
		// Parse stays empty, so that no one is notified.
		Parse []string `json:"parse"`
	} `json:"allowed_mentions"`
}

type discordEmbed struct {
	Title       string         `json:"title"`
	Description string         `json:"description,omitempty"`
	Fields      []discordField `json:"fields,omitempty"`
	Footer      struct {
		Text string `json:"text"`
	} `json:"footer"`
}

type discordField struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Inline bool   `json:"inline"`
}

func forDiscord(p post) discordMessage {
	embed := discordEmbed{
		Title:       fit(cmp.Or(p.event, "event"), discordTitle, escapeForDiscord),
		Description: fit(p.text, discordDescription, escapeForDiscord),
	}
	for _, f := range p.fields {
		name := fit(f.name, discordFieldName, escapeForDiscord)
		embed.Fields = append(embed.Fields, discordField{Name: name, Value: fit(f.value, discordFieldValue, escapeForDiscord), Inline: true})
	}
	embed.Footer.Text = p.footer()
	return discordMessage{Embeds: []discordEmbed{embed}}
}

// escapeForDiscord takes in the colon, without which a URL would be a link that showed its backslashes.
func escapeForDiscord(r rune) string {
	if strings.ContainsRune("\\*_~`|<>#-[]()@:", r) {
		return `\` + string(r)
	}
	return string(r)
}
