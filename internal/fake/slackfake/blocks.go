package slackfake

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

// Button is a button on a message.
type Button struct{ Label, ActionID, Value, URL string }

type block struct {
	Type     string       `json:"type"`
	Text     *textObject  `json:"text"`
	Fields   []textObject `json:"fields"`
	Elements []element    `json:"elements"`
}

type textObject struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type element struct {
	Type     string     `json:"type"`
	Text     textObject `json:"text"`
	ActionID string     `json:"action_id"`
	Value    string     `json:"value"`
	URL      string     `json:"url"`
}

// content is what a list of blocks shows.
type content struct {
	blocks         int
	lines          []string
	buttons, links []Button
	// live is set by mrkdwn that holds a mention or a link.
	live bool
}

// read checks blocks against Block Kit's limits. It knows the kinds that hookgov sends.
func (c *content) read(encoded string) error {
	var blocks []block
	if err := json.Unmarshal([]byte(encoded), &blocks); err != nil {
		return err
	}
	c.blocks = len(blocks)
	if c.blocks > 50 {
		return fmt.Errorf("%d blocks; the limit is 50", c.blocks)
	}
	for i, b := range blocks {
		if err := c.readBlock(b); err != nil {
			return fmt.Errorf("block %d (%s): %w", i, b.Type, err)
		}
	}
	return nil
}

func (c *content) readBlock(b block) error {
	switch b.Type {
	case "divider":
		return nil
	case "header":
		if b.Text == nil || b.Text.Type != "plain_text" {
			return errors.New("needs plain_text")
		}
		return c.readText(*b.Text, 150)
	case "section":
		return c.readSection(b)
	case "actions":
		return c.readButtons(b.Elements)
	default:
		return errors.New("is of an unknown type")
	}
}

func (c *content) readSection(b block) error {
	if (b.Text == nil && len(b.Fields) == 0) || len(b.Fields) > 10 {
		return errors.New("needs text, or 1 to 10 fields")
	}
	var err error
	if b.Text != nil {
		err = c.readText(*b.Text, 3000)
	}
	for _, field := range b.Fields {
		err = errors.Join(err, c.readText(field, 2000))
	}
	return err
}

func (c *content) readText(text textObject, limit int) error {
	c.lines = append(c.lines, text.Text)
	c.live = c.live || (text.Type != "plain_text" && strings.Contains(text.Text, "<"))
	return checkLength("text", text.Text, 1, limit)
}

func (c *content) readButtons(elements []element) error {
	if len(elements) == 0 || len(elements) > 25 {
		return errors.New("needs 1 to 25 elements")
	}
	seen := map[string]bool{}
	for _, e := range elements {
		if e.Type != "button" || e.Text.Type != "plain_text" || seen[e.ActionID] {
			return errors.New("needs buttons with plain_text labels, each with its own action_id")
		}
		seen[e.ActionID] = true
		if err := errors.Join(
			checkLength("label", e.Text.Text, 1, 75), checkLength("action_id", e.ActionID, 0, 255),
			checkLength("value", e.Value, 0, 2000), checkLength("url", e.URL, 0, 3000),
		); err != nil {
			return err
		}
		button := Button{Label: e.Text.Text, ActionID: e.ActionID, Value: e.Value, URL: e.URL}
		if e.URL == "" {
			c.buttons = append(c.buttons, button)
			continue
		}
		if target, err := url.Parse(e.URL); err != nil || !target.IsAbs() {
			return fmt.Errorf("%q is not a URL", e.URL)
		}
		c.links, c.lines = append(c.links, button), append(c.lines, button.Label+": "+button.URL)
	}
	return nil
}

func checkLength(name, text string, least, most int) error {
	if n := utf8.RuneCountInString(text); n < least || n > most {
		return fmt.Errorf("%s has %d characters, not %d to %d", name, n, least, most)
	}
	return nil
}
