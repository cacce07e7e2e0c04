package slackfake

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Channel is one of the workspace's channels.
type Channel struct {
	ID string
	// Name has no "#".
	Name     string
	Archived bool
	// Private channels hold their names, but are never listed.
	Private bool
	// Members are user IDs, BotID among them once the bot has joined.
	Members []string
}

var channelName = regexp.MustCompile(`^[a-z0-9_-]+$`)

// AddChannel adds a channel at the end of the list, and returns the ID it is given.
func (s *Server) AddChannel(channel Channel) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addChannel(channel).ID
}

// AddPages makes the list of channels n pages longer, and its pages short. Every
// other page that it adds comes back empty, as pages may once Slack has filtered them.
func (s *Server) AddPages(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = 2
	for range n * s.pageSize {
		at := len(s.channels)
		s.addChannel(Channel{Name: "filler-" + strconv.Itoa(at), Private: at/s.pageSize%2 == 1})
	}
}

// Archive archives the channel with that ID or name.
func (s *Server) Archive(channel string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addressed(channel).Archived = true
}

// AddUser adds a member to the workspace.
func (s *Server) AddUser(id, email string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users[id] = email
}

// RefuseInvitee makes inviting a user fail with an error code.
func (s *Server) RefuseInvitee(id, code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uninvitable[id] = code
}

// Channels returns every channel, oldest first.
func (s *Server) Channels() []Channel {
	s.mu.Lock()
	defer s.mu.Unlock()
	channels := make([]Channel, len(s.channels))
	for i, channel := range s.channels {
		channels[i] = *channel
		channels[i].Members = slices.Clone(channel.Members)
	}
	return channels
}

// Channel returns the channel with that ID or name, with or without its "#".
func (s *Server) Channel(channel string) (Channel, bool) {
	for _, c := range s.Channels() {
		if c.is(channel) {
			return c, true
		}
	}
	return Channel{}, false
}

func (c *Channel) is(idOrName string) bool {
	return c.ID == idOrName || c.Name == strings.TrimPrefix(idOrName, "#")
}

func (c *Channel) hasBot() bool { return slices.Contains(c.Members, BotID) }

func (c *Channel) wire() reply {
	return reply{"id": c.ID, "name": c.Name, "is_channel": true, "is_archived": c.Archived, "is_private": c.Private, "is_member": c.hasBot()}
}

func (s *Server) addChannel(channel Channel) *Channel {
	channel.ID, channel.Members = fmt.Sprintf("C%08d", len(s.channels)+1), slices.Clone(channel.Members)
	s.channels = append(s.channels, &channel)
	return &channel
}

func (s *Server) addressed(idOrName string) *Channel {
	for _, channel := range s.channels {
		if channel.is(idOrName) {
			return channel
		}
	}
	return nil
}

// visible finds a channel as every method but chat.postMessage does: by ID alone.
func (s *Server) visible(id string) *Channel {
	channel := s.addressed(id)
	if channel == nil || channel.ID != id || (channel.Private && !channel.hasBot()) {
		return nil
	}
	return channel
}

func (s *Server) createChannel(form url.Values) reply {
	switch name := form.Get("name"); {
	case !channelName.MatchString(name):
		return s.invalid("invalid_name_specials")
	case len(name) > 80:
		return s.invalid("invalid_name_maxlength")
	case s.addressed(name) != nil:
		return failure("name_taken")
	default:
		return reply{"channel": s.addChannel(Channel{Name: name, Private: form.Get("is_private") == "true", Members: []string{BotID}}).wire()}
	}
}

func (s *Server) listChannels(form url.Values) reply {
	if limit, _ := strconv.Atoi(form.Get("limit")); limit >= 1000 {
		return s.invalid("invalid_limit")
	}
	channels, metadata, ok := page(s.channels, form, s.pageSize)
	if !ok {
		return s.invalid("invalid_cursor")
	}
	listed := []reply{}
	for _, channel := range channels {
		if !channel.Private && (!channel.Archived || form.Get("exclude_archived") != "true") {
			listed = append(listed, channel.wire())
		}
	}
	return reply{"channels": listed, "response_metadata": metadata}
}

func (s *Server) joinChannel(form url.Values) reply {
	switch channel := s.visible(form.Get("channel")); {
	case channel == nil:
		return failure("channel_not_found")
	case channel.Archived:
		return failure("is_archived")
	case channel.Private:
		return failure("method_not_supported_for_channel_type")
	case channel.hasBot():
		return reply{"channel": channel.wire(), "warning": "already_in_channel"}
	default:
		channel.Members = append(channel.Members, BotID)
		return reply{"channel": channel.wire()}
	}
}

// invite adds no one if anyone is at fault, unless it is forced.
func (s *Server) invite(form url.Values) reply {
	channel, ids := s.visible(form.Get("channel")), strings.Split(form.Get("users"), ",")
	switch {
	case form.Get("users") == "":
		return s.invalid("no_user")
	case len(ids) > 100:
		return s.invalid("too_many_users")
	case channel == nil:
		return failure("channel_not_found")
	case channel.Archived:
		return failure("is_archived")
	case !channel.hasBot():
		return failure("not_in_channel")
	}
	var welcome []string
	var faults []reply
	for _, id := range ids {
		if code := s.inviteFault(channel, id); code != "" {
			faults = append(faults, reply{"user": id, "ok": false, "error": code})
		} else {
			welcome = append(welcome, id)
		}
	}
	if len(welcome) == 0 || (len(faults) > 0 && form.Get("force") != "true") {
		return reply{"error": faults[0]["error"], "errors": faults}
	}
	channel.Members = append(channel.Members, welcome...)
	return reply{"channel": channel.wire()}
}

func (s *Server) inviteFault(channel *Channel, id string) string {
	switch _, known := s.users[id]; {
	case id == BotID:
		return "cant_invite_self"
	case s.uninvitable[id] != "":
		return s.uninvitable[id]
	case !known:
		return "user_not_found"
	case slices.Contains(channel.Members, id):
		return "already_in_channel"
	default:
		return ""
	}
}

func (s *Server) lookUpByEmail(form url.Values) reply {
	for id, email := range s.users {
		if email != "" && strings.EqualFold(email, form.Get("email")) {
			return reply{"user": reply{"id": id}}
		}
	}
	return failure("users_not_found")
}
