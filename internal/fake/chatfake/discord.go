package chatfake

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	discordEscape = regexp.MustCompile(`\\([^0-9A-Za-z\s])`)
	// discordMarkup begins emphasis, code, a spoiler, a quotation, a heading, a list, a link, a mention or an emoji.
	discordMarkup = regexp.MustCompile("[*_~`|<@\\[]|(?m)^\\s*[>#-]|\\w+://|:\\w+:")
)

func readDiscord(body []byte) (m Message, err error) {
	var given struct {
		Content string
		Embeds  []struct {
			Title, Description string
			Fields             []struct{ Name, Value string }
			Footer             struct{ Text string }
		}
		AllowedMentions *struct{ Parse *[]string } `json:"allowed_mentions"`
	}
	if json.Unmarshal(body, &given) != nil {
		return m, errors.New("50109: the request body contains invalid JSON")
	}
	if given.Content == "" && len(given.Embeds) == 0 {
		return m, errors.New("50006: cannot send an empty message")
	}
	if allowed := given.AllowedMentions; allowed == nil || allowed.Parse == nil || len(*allowed.Parse) > 0 {
		m.Live = append(m.Live, "mentions are allowed")
	}
	var problems []error
	total := 0
	read := func(name, text string, least, most int) string {
		total += length(text)
		problems = append(problems, checkLength(name, strings.TrimSpace(text), least, most))
		m.Live = append(m.Live, discordMarkup.FindAllString(discordEscape.ReplaceAllString(text, "."), -1)...)
		return discordEscape.ReplaceAllString(text, "$1")
	}
	problems = append(problems, checkLength("content", given.Content, 0, 2000))
	for _, embed := range given.Embeds {
		m.Lines = append(m.Lines, read("title", embed.Title, 0, 256))
		if embed.Description != "" {
			m.Lines = append(m.Lines, read("description", embed.Description, 1, 4096))
		}
		for _, field := range embed.Fields {
			m.Lines = append(m.Lines, read("a field's name", field.Name, 1, 256)+": "+read("a field's value", field.Value, 1, 1024))
		}
		if len(embed.Fields) > 25 {
			problems = append(problems, errors.New("over 25 fields"))
		}
		total += length(embed.Footer.Text) // which is no Markdown
		problems = append(problems, checkLength("footer", embed.Footer.Text, 0, 2048))
		m.Lines = append(m.Lines, embed.Footer.Text)
	}
	if len(given.Embeds) > 10 || total > 6000 {
		problems = append(problems, fmt.Errorf("%d embeds of %d characters; the limits are 10 and 6,000", len(given.Embeds), total))
	}
	if err := errors.Join(problems...); err != nil {
		return m, fmt.Errorf("50035: invalid form body: %w", err)
	}
	return m, nil
}
