package chatfake

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

type slackText struct{ Type, Text string }

// slackControls are mentions and links, which are read in a message's text and in mrkdwn.
var slackControls = regexp.MustCompile(`<[^>]*>`)

func readSlack(body []byte) (m Message, err error) {
	var given struct {
		Text   string
		Blocks []struct {
			Type             string
			Text             *slackText
			Fields, Elements []slackText
		}
	}
	if json.Unmarshal(body, &given) != nil {
		return m, errors.New("invalid_payload")
	}
	if given.Text == "" && len(given.Blocks) == 0 {
		return m, errors.New("no_text")
	}
	m.Live = slackControls.FindAllString(given.Text, -1)
	problems := []error{checkLength("text", given.Text, 0, 40_000)}
	if len(given.Blocks) > 50 {
		problems = append(problems, errors.New("over 50 blocks"))
	}
	read := func(limit int, texts ...slackText) {
		for _, text := range texts {
			m.Lines = append(m.Lines, text.Text)
			if text.Type != "plain_text" {
				m.Live = append(m.Live, text.Text)
			}
			problems = append(problems, checkLength("a block's text", text.Text, 1, limit))
		}
	}
	for _, block := range given.Blocks {
		switch {
		case block.Type == "header" && block.Text != nil && block.Text.Type == "plain_text":
			read(150, *block.Text)
		case block.Type == "section" && block.Text != nil && len(block.Fields) == 0:
			read(3000, *block.Text)
		case block.Type == "section" && len(block.Fields) >= 1 && len(block.Fields) <= 10:
			read(2000, block.Fields...)
		case block.Type == "context" && len(block.Elements) >= 1 && len(block.Elements) <= 10:
			read(3000, block.Elements...)
		default:
			problems = append(problems, fmt.Errorf("a malformed block of type %q", block.Type))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return m, fmt.Errorf("invalid_blocks: %w", err)
	}
	return m, nil
}
