package slack

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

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
		Mend:  "list only the user IDs or e-mail addresses of the workspace's members in escalation.responders",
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

// inviteBatch returns the IDs that could not be added. It first invites without
// force, because only that call's failure says who is at fault.
func (c *Client) inviteBatch(ctx context.Context, channelID string, ids []string) (failed []string, err error) {
	err = c.callAsMember(ctx, invitePeople, channelID, func() error {
		channel, err := c.api.InviteUsersToConversationContext(ctx, channelID, ids...)
		return orNoResult(err, channel != nil)
	})
	refusal, _ := errors.AsType[refused](err)
	if !aboutInvitee(refusal.answer.Err) {
		return nil, err
	}

	rest := slices.Clone(ids)
	for _, entry := range refusal.answer.Errors {
		if fault := entry.ConversationsInviteResponseError; fault != nil && slices.Contains(rest, fault.User) {
			rest = slices.DeleteFunc(rest, func(id string) bool { return id == fault.User })
			if !alreadyThere(fault.Error) {
				failed = append(failed, fault.User)
			}
		}
	}
	if len(rest) == len(ids) && !alreadyThere(refusal.answer.Err) {
		failed = ids // Slack blamed no one, so it may be any of them.
	}
	if len(rest) == 0 || len(ids) == 1 {
		return failed, nil
	}
	err = c.call(ctx, invitePeople, channelID, func() error {
		channel, err := c.api.ForceInviteUsersToConversationContext(ctx, channelID, rest...)
		return orNoResult(err, channel != nil)
	})
	if aboutInvitee(codeOf(err)) {
		err = nil
	}
	return failed, err
}

func alreadyThere(code string) bool {
	return code == "already_in_channel" || code == "cant_invite_self"
}

// aboutInvitee says whether a code speaks of one person, and not of the whole call.
func aboutInvitee(code string) bool {
	return alreadyThere(code) || slices.Contains([]string{"user_not_found", "cant_invite", "user_is_restricted", "ura_max_channels"}, code)
}
