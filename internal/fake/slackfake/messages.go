package slackfake

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Message is a message as it now stands.
type Message struct {
	// Channel is the channel's name, with its "#".
	Channel, ChannelID string
	Timestamp          string
	// Thread is the parent's Timestamp, or empty at the top level.
	Thread    string
	Broadcast bool
	PostedAt  time.Time
	// Text is all that the blocks show, a line for each piece, with the links'
	// labels and URLs but without the other buttons.
	Text string
	// Fallback is the top-level text, still escaped.
	Fallback string
	// Buttons are those that call back, and Links those that open a URL.
	Buttons, Links []Button
	Blocks         int
	Edits          int

	metadata json.RawMessage
}

// ButtonLabels returns the labels of the buttons that call back.
func (m Message) ButtonLabels() []string {
	var labels []string
	for _, button := range m.Buttons {
		labels = append(labels, button.Label)
	}
	return labels
}

// Messages returns every message, replies included, oldest first.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	messages := make([]Message, len(s.messages))
	for i, m := range s.messages {
		messages[i] = *m
		messages[i].Buttons, messages[i].Links = slices.Clone(m.Buttons), slices.Clone(m.Links)
	}
	return messages
}

// TopLevel returns the messages that are not replies, in the channel with that ID or name.
func (s *Server) TopLevel(channel string) []Message {
	c, _ := s.Channel(channel)
	return slices.DeleteFunc(s.Messages(), func(m Message) bool { return m.ChannelID != c.ID || m.Thread != "" })
}

// Replies returns a message's thread, without the message itself.
func (s *Server) Replies(parent Message) []Message {
	return slices.DeleteFunc(s.Messages(), func(m Message) bool { return m.Thread != parent.Timestamp })
}

func (s *Server) postMessage(form url.Values) reply {
	channel := s.addressed(form.Get("channel"))
	switch {
	case channel == nil || (channel.Private && !channel.hasBot()):
		return failure("channel_not_found")
	case channel.Archived:
		return failure("is_archived")
	case !channel.hasBot():
		s.scopesUsed["chat:write.public"] = true
		if s.lacks("chat:write.public") {
			return failure("not_in_channel")
		}
	}
	m := &Message{Channel: "#" + channel.Name, ChannelID: channel.ID, PostedAt: time.Now().Truncate(time.Microsecond)}
	if n := len(s.messages); n > 0 && !m.PostedAt.After(s.messages[n-1].PostedAt) {
		m.PostedAt = s.messages[n-1].PostedAt.Add(time.Microsecond) // a timestamp is also an ID
	}
	m.Timestamp = timestamp(m.PostedAt)
	m.Thread = form.Get("thread_ts")
	if m.Thread != "" && s.message(channel.ID, m.Thread) == nil {
		return failure("thread_not_found")
	}
	m.Broadcast = m.Thread != "" && form.Get("reply_broadcast") == "true"
	if refusal := s.write(m, form); refusal != nil {
		return refusal
	}
	if form.Get("unfurl_links") != "false" || form.Get("unfurl_media") != "false" {
		s.stats.Invalid++
	}
	s.messages = append(s.messages, m)
	return reply{"channel": channel.ID, "ts": m.Timestamp}
}

func (s *Server) updateMessage(form url.Values) reply {
	m := s.message(form.Get("channel"), form.Get("ts"))
	switch {
	case s.visible(form.Get("channel")) == nil:
		return failure("channel_not_found")
	case m == nil:
		return failure("message_not_found")
	case utf8.RuneCountInString(form.Get("text")) > 4000:
		return s.invalid("msg_too_long")
	}
	if refusal := s.write(m, form); refusal != nil {
		return refusal
	}
	m.Edits++
	return reply{"channel": m.ChannelID, "ts": m.Timestamp}
}

var eventType = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// write sets a message's content, or leaves it alone and returns why. Blocks and
// metadata that the form omits are kept.
func (s *Server) write(m *Message, form url.Values) reply {
	var shown content
	if len(form.Get("blocks")) > 13_000 { // not documented, but seen
		return s.invalid("msg_blocks_too_long")
	}
	if form.Has("blocks") {
		if err := shown.read(form.Get("blocks")); err != nil {
			s.stats.Invalid++
			return reply{"error": "invalid_blocks", "errors": []string{err.Error()}}
		}
	}
	text := form.Get("text")
	if text == "" && shown.blocks == 0 {
		return s.invalid("no_text")
	}
	// Slack takes these, and would notify whoever a stranger's words name.
	if shown.live || strings.Contains(text, "<") || form.Get("parse") != "none" || form.Has("link_names") {
		s.stats.Invalid++
	}

	m.Fallback = fmt.Sprintf("%.40000s", text)
	if form.Has("blocks") {
		m.Text, m.Buttons, m.Links, m.Blocks = strings.Join(shown.lines, "\n"), shown.buttons, shown.links, shown.blocks
	}
	if m.Blocks == 0 {
		m.Text = m.Fallback
	}
	if raw := []byte(form.Get("metadata")); len(raw) > 0 {
		var metadata struct {
			EventType string `json:"event_type"`
		}
		if json.Unmarshal(raw, &metadata) == nil && eventType.MatchString(metadata.EventType) {
			m.metadata = raw
		} else {
			s.stats.Invalid++ // Slack drops it with only a warning
		}
	}
	return nil
}

// readMessages serves a channel's history, newest first, or a thread, parent first.
func (s *Server) readMessages(form url.Values) reply {
	channel, thread := s.visible(form.Get("channel")), form.Get("ts")
	switch {
	case channel == nil:
		return failure("channel_not_found")
	case channel.Private:
		return reply{"error": "missing_scope", "needed": "groups:history"}
	case !channel.hasBot():
		return failure("not_in_channel")
	case thread != "" && s.message(channel.ID, thread) == nil:
		return failure("thread_not_found")
	}
	oldest, _ := strconv.ParseFloat(form.Get("oldest"), 64)
	matching := []reply{}
	for _, m := range s.messages {
		belongs := m.Thread == thread || (thread == "" && m.Broadcast)
		recent := float64(m.PostedAt.UnixMicro())/1e6 > oldest
		if m.ChannelID == channel.ID && (m.Timestamp == thread || (belongs && recent)) {
			matching = append(matching, m.wire(form.Get("include_all_metadata") == "1"))
		}
	}
	if thread == "" {
		slices.Reverse(matching)
	}
	messages, metadata, ok := page(matching, form, 999)
	if !ok {
		return s.invalid("invalid_cursor")
	}
	return reply{"messages": messages, "has_more": metadata["next_cursor"] != "", "response_metadata": metadata}
}

func (m *Message) wire(withMetadata bool) reply {
	message := reply{"type": "message", "user": BotID, "ts": m.Timestamp, "thread_ts": m.Thread, "text": m.Fallback}
	if withMetadata && m.metadata != nil {
		message["metadata"] = m.metadata
	}
	return message
}

func (s *Server) message(channelID, ts string) *Message {
	for _, m := range s.messages {
		if m.ChannelID == channelID && m.Timestamp == ts {
			return m
		}
	}
	return nil
}

func timestamp(at time.Time) string {
	return fmt.Sprintf("%d.%06d", at.Unix(), at.Nanosecond()/1000)
}
