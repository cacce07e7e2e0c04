package slack

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const maxInvitees = 100

// Invite adds people to a channel, by user ID or e-mail address. One who cannot
// be added keeps no other out, and is named in a Refusal afterwards.
func (c *Client) Invite(ctx context.Context, channelID string, people []string) error {
	writtenAs := map[string]string{} // by user ID
	var leftOut []string
	var lookupRefusal error
	for _, person := range people {
		id, err := c.userID(ctx, person)
		switch {
		case err == nil:
			writtenAs[id] = person
		case codeOf(err) == "users_not_found":
			leftOut = append(leftOut, person)
		case isRefusal(err):
			leftOut, lookupRefusal = append(leftOut, person), err
		default:
			return err
		}
	}
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(writtenAs)), maxInvitees) {
		failed, err := c.inviteBatch(ctx, channelID, batch)
		if err != nil {
			return err
		}
		for _, id := range failed {
			leftOut = append(leftOut, writtenAs[id])
		}
	}
	if len(leftOut) == 0 {
		return nil
	}
	refusal := &notify.Refusal{
		Cause: "Slack could not invite " + webhook.Printable(strings.Join(leftOut, ", ")),
		Mend:  "list only the user IDs or e-mail addresses of members of the channel's own workspace in escalation.responders",
	}
	if lookup, ok := errors.AsType[*notify.Refusal](lookupRefusal); ok {
		refusal.Mend = lookup.Mend
	}
	return refusal
}

func (c *Client) userID(ctx context.Context, person string) (string, error) {
	if !strings.Contains(person, "@") {
		return person, nil
	}
	id, known := c.userIDs.get(person)
	if known {
		return id, nil
	}
	err := c.call(ctx, lookUpByEmail, "", func() error {
		user, err := c.api.GetUserByEmailContext(ctx, person)
		if err != nil {
			return err
		}
		id = user.ID
		return orNoResult(nil, id != "")
	})
	if err == nil {
		c.userIDs.set(person, id)
	}
	return id, err
}

// inviteBatch returns the IDs that could not be added. One of those fails the whole call,
// whose errors say who, so it goes again without them. Force is the last resort, as it names nobody.
func (c *Client) inviteBatch(ctx context.Context, channelID string, ids []string) (failed []string, err error) {
	invite := func(call func(context.Context, string, ...string) (*slackapi.Channel, error)) error {
		return c.callAsMember(ctx, invitePeople, channelID, func() error {
			channel, err := call(ctx, channelID, ids...)
			return orNoResult(err, channel != nil)
		})
	}
	for ids = slices.Clone(ids); len(ids) > 0; {
		err := invite(c.api.InviteUsersToConversationContext)
		refusal, wasRefused := errors.AsType[refused](err)
		if !wasRefused {
			return failed, err
		}
		asked := len(ids)
		for _, entry := range refusal.answer.Errors {
			if fault := entry.ConversationsInviteResponseError; fault != nil && slices.Contains(ids, fault.User) {
				ids = slices.DeleteFunc(ids, func(id string) bool { return id == fault.User })
				if !alreadyThere(fault.Error) {
					failed = append(failed, fault.User)
				}
			}
		}
		if len(ids) < asked {
			continue
		}
		if len(ids) > 1 {
			err = invite(c.api.ForceInviteUsersToConversationContext)
		}
		switch {
		case err != nil && !alreadyThere(codeOf(err)):
			return failed, err
		case alreadyThere(refusal.answer.Err):
			return failed, nil
		}
		return append(failed, ids...), nil // Slack blamed no one, so it may be any of them
	}
	return failed, nil
}

func alreadyThere(code string) bool {
	return code == "already_in_channel" || code == "cant_invite_self"
}
