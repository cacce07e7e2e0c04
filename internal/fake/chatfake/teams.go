package chatfake

import (
	"encoding/json"
	"errors"
	"regexp"
)

// teamsControls are a card's text functions, and the tag of a mention.
var teamsControls = regexp.MustCompile(`\{\{(DATE|TIME)\(|<at>`)

func readTeams(body []byte) (m Message, err error) {
	var given struct {
		Type        string
		Attachments []struct {
			ContentType string
			Content     struct {
				Type, Version string
				Body          []struct {
					Type, Text string
					Inlines    []struct{ Type, Text string }
				}
			}
		}
	}
	if len(body) > 28_000 {
		return m, errors.New("the message is over 28 KB")
	}
	if json.Unmarshal(body, &given) != nil || given.Type != "message" || len(given.Attachments) == 0 {
		return m, errors.New("not a message with attachments")
	}
	for _, attachment := range given.Attachments {
		card := attachment.Content
		if attachment.ContentType != "application/vnd.microsoft.card.adaptive" || card.Type != "AdaptiveCard" || card.Version > "1.5" {
			return m, errors.New("not an Adaptive Card that Teams can show")
		}
		for _, element := range card.Body {
			if element.Type != "RichTextBlock" { // any other's text is Markdown
				m.Live = append(m.Live, element.Text)
			} else if card.Version < "1.2" || len(element.Inlines) == 0 {
				return m, errors.New("a RichTextBlock needs version 1.2, and inlines")
			}
			line := element.Text
			for _, run := range element.Inlines {
				line += run.Text
			}
			m.Live = append(m.Live, teamsControls.FindAllString(line, -1)...)
			m.Lines = append(m.Lines, line)
		}
	}
	return m, nil
}
