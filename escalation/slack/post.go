package slack

import (
	"context"
	"strconv"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/hookgov/hookgov/internal/notify"
)

// Slack has no idempotency key, so a post carries its own as metadata.
const (
	metadataType = "hookgov_post"
	metadataKey  = "key"
)

// Bounds on the search for an earlier try.
const (
	clockSkew       = 5 * time.Minute
	historyPageSize = 200
	historyPages    = 5
)

// Post sends a message, unless an earlier try of it turns out to have arrived.
func (c *Client) Post(ctx context.Context, post notify.Notification) (notify.MessageRef, error) {
	channel, options := post.To.Channel, messageOptions(post.Message)
	if post.Thread != (notify.MessageRef{}) {
		channel = post.Thread.Channel
		options = append(options, slackapi.MsgOptionTS(post.Thread.Timestamp))
		if post.Broadcast {
			options = append(options, slackapi.MsgOptionBroadcast())
		}
	}
	if post.Key != "" {
		options = append(options, slackapi.MsgOptionMetadata(slackapi.SlackMetadata{
			EventType:    metadataType,
			EventPayload: map[string]any{metadataKey: post.Key},
		}))
	}
	if post.Key != "" && !post.FirstTriedAt.IsZero() {
		earlier, found, err := c.findEarlier(ctx, channel, post)
		// Where we may not look, an alert twice is better than none.
		if found || (err != nil && !isRefusal(err)) {
			return earlier, err
		}
	}

	var ref notify.MessageRef
	err := c.call(ctx, postMessage, channel, func() (err error) {
		ref.Channel, ref.Timestamp, err = c.api.PostMessageContext(ctx, channel, options...)
		return orNoResult(err, ref.Timestamp != "")
	})
	if err != nil {
		return notify.MessageRef{}, err
	}
	if name, named := strings.CutPrefix(channel, "#"); named {
		c.channelIDs.set(name, ref.Channel)
		c.pacer.alias(channel, ref.Channel)
	}
	return ref, nil
}

// Update replaces all of a message, its buttons included.
func (c *Client) Update(ctx context.Context, ref notify.MessageRef, message notify.Message) error {
	return c.call(ctx, updateMessage, ref.Channel, func() error {
		_, timestamp, _, err := c.api.UpdateMessageContext(ctx, ref.Channel, ref.Timestamp, messageOptions(message)...)
		return orNoResult(err, timestamp != "")
	})
}

func messageOptions(message notify.Message) []slackapi.MsgOption {
	return []slackapi.MsgOption{
		slackapi.MsgOptionBlocks(blocks(message)...),
		slackapi.MsgOptionText(fallback(message), false),
		slackapi.MsgOptionParse(false),
		slackapi.MsgOptionDisableMarkdown(),
		slackapi.MsgOptionDisableLinkUnfurl(),
		slackapi.MsgOptionDisableMediaUnfurl(),
	}
}

func orNoResult(err error, hasResult bool) error {
	if err == nil && !hasResult {
		return errNoResult
	}
	return err
}

// findEarlier looks for the post's key among the messages since its first try.
func (c *Client) findEarlier(ctx context.Context, channel string, post notify.Notification) (ref notify.MessageRef, found bool, err error) {
	if name, named := strings.CutPrefix(channel, "#"); named {
		channel, found, err = c.channelID(ctx, name)
		if !found {
			return ref, false, err
		}
	}
	oldest := strconv.FormatInt(post.FirstTriedAt.Add(-clockSkew).Unix(), 10)
	cursor := ""
	for range historyPages {
		var messages []slackapi.Message
		messages, cursor, err = c.readPage(ctx, channel, post.Thread.Timestamp, oldest, cursor)
		if err != nil {
			return ref, false, err
		}
		for _, message := range messages {
			if message.Metadata.EventType == metadataType && message.Metadata.EventPayload[metadataKey] == post.Key {
				return notify.MessageRef{Channel: channel, Timestamp: message.Timestamp}, true, nil
			}
		}
		if cursor == "" {
			break
		}
	}
	return ref, false, nil
}

// readPage reads from the thread, or from the channel itself if thread is empty.
func (c *Client) readPage(ctx context.Context, channelID, thread, oldest, cursor string) (messages []slackapi.Message, next string, err error) {
	if thread != "" {
		err = c.callAsMember(ctx, readReplies, channelID, func() (err error) {
			messages, _, next, err = c.api.GetConversationRepliesContext(ctx, &slackapi.GetConversationRepliesParameters{
				ChannelID: channelID, Timestamp: thread, Oldest: oldest, Cursor: cursor, Limit: historyPageSize, IncludeAllMetadata: true,
			})
			return orNoResult(err, messages != nil)
		})
		return messages, next, err
	}
	err = c.callAsMember(ctx, readHistory, channelID, func() error {
		page, err := c.api.GetConversationHistoryContext(ctx, &slackapi.GetConversationHistoryParameters{
			ChannelID: channelID, Oldest: oldest, Cursor: cursor, Limit: historyPageSize, IncludeAllMetadata: true,
		})
		if err != nil {
			return err
		}
		messages, next = page.Messages, page.ResponseMetaData.NextCursor
		return orNoResult(nil, page.Ok)
	})
	return messages, next, err
}
