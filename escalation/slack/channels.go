package slack

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxChannelName  = 80
	channelPageSize = 999
	maxNamesakes    = 20
)

// OpenChannel creates the named public channel or joins it, and returns its ID.
// Where an archived or a private channel holds the name, it takes name-2, name-3
// and so on.
func (c *Client) OpenChannel(ctx context.Context, name string) (string, error) {
	name = strings.TrimPrefix(name, "#")
	for n := 1; n <= maxNamesakes; n++ {
		candidate := namesake(name, n)
		if _, known := c.unusable.get(candidate); known {
			continue
		}
		id, usable, err := c.createOrJoin(ctx, candidate)
		if usable || err != nil {
			return id, err
		}
		c.unusable.set(candidate, struct{}{})
	}
	return "", &notify.Refusal{
		Cause: fmt.Sprintf("archived or private channels hold #%s and its namesakes up to -%d", webhook.Printable(name), maxNamesakes),
		Mend:  "change escalation.incident_channel_prefix in the policy",
	}
}

func namesake(name string, n int) string {
	if n == 1 {
		return name
	}
	suffix := "-" + strconv.Itoa(n)
	return name[:min(len(name), maxChannelName-len(suffix))] + suffix
}

func (c *Client) createOrJoin(ctx context.Context, name string) (id string, usable bool, err error) {
	createErr := c.call(ctx, createChannel, "#"+name, func() error {
		channel, err := c.api.CreateConversationContext(ctx, slackapi.CreateConversationParams{ChannelName: name})
		if err != nil {
			return err
		}
		id = channel.ID
		return orNoResult(nil, id != "")
	})
	if createErr == nil {
		c.channelIDs.set(name, id)
		return id, true, nil
	}
	// Where apps may not create channels, a person may have made this one for us.
	taken := codeOf(createErr) == "name_taken"
	if !taken && codeOf(createErr) != "restricted_action" {
		return "", false, createErr
	}

	id, found, err := c.channelID(ctx, name)
	switch {
	case err != nil:
		return "", false, err
	case !found && taken:
		return "", false, nil
	case !found:
		return "", false, createErr
	}
	err = c.join(ctx, id)
	switch codeOf(err) {
	case "is_archived", "channel_not_found", "method_not_supported_for_channel_type":
		return "", false, nil
	}
	if err != nil {
		return "", false, err
	}
	return id, true, nil
}

func (c *Client) join(ctx context.Context, channelID string) error {
	return c.call(ctx, joinChannel, channelID, func() error {
		channel, _, _, err := c.api.JoinConversationContext(ctx, channelID)
		return orNoResult(err, channel != nil)
	})
}

func (c *Client) channelID(ctx context.Context, name string) (id string, found bool, err error) {
	id, found = c.channelIDs.get(name)
	if found {
		return id, true, nil
	}
	channel, found, err := c.search(ctx, name)
	if found {
		c.channelIDs.set(name, channel.ID)
	}
	return channel.ID, found, err
}

// search pages through the public channels, archived ones too, for a name or an
// ID. Only an empty cursor ends the list; a short or an empty page does not.
func (c *Client) search(ctx context.Context, sought string) (slackapi.Channel, bool, error) {
	cursor, _ := c.cursors.get(sought)
	c.cursors.forget(sought)
	for {
		var page []slackapi.Channel
		var next string
		err := c.call(ctx, listChannels, "", func() (err error) {
			page, next, err = c.api.GetConversationsContext(ctx, &slackapi.GetConversationsParameters{Cursor: cursor, Limit: channelPageSize})
			return orNoResult(err, page != nil)
		})
		if codeOf(err) == "invalid_cursor" {
			return slackapi.Channel{}, false, errCursorExpired
		}
		if err != nil {
			c.cursors.set(sought, cursor)
			return slackapi.Channel{}, false, err
		}
		for _, channel := range page {
			if channel.Name == sought || channel.ID == sought {
				return channel, true, nil
			}
		}
		cursor = next
		if cursor == "" {
			return slackapi.Channel{}, false, nil
		}
	}
}
