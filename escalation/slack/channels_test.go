package slack

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/internal/notify"
)

const today = "incidents-webhook-2026-01-02"

func TestOpenChannel(t *testing.T) {
	longest := strings.Repeat("n", 80)
	for name, c := range map[string]struct {
		asked    string
		existing []slackfake.Channel
		want     string
	}{
		"new":               {today, nil, today},
		"on the last page":  {today, []slackfake.Channel{{Name: today}}, today},
		"archived namesake": {today, []slackfake.Channel{{Name: today, Archived: true}}, today + "-2"},
		"private namesake":  {today, []slackfake.Channel{{Name: today, Private: true}}, today + "-2"},
		"third in use":      {today, []slackfake.Channel{{Name: today, Private: true}, {Name: today + "-2", Archived: true}, {Name: today + "-3"}}, today + "-3"},
		"no room to add to": {longest, []slackfake.Channel{{Name: longest, Archived: true}}, longest[:78] + "-2"},
	} {
		t.Run(name, func(t *testing.T) {
			fake, client := workspace(t)
			fake.AddPages(4)
			for _, channel := range c.existing {
				fake.AddChannel(channel)
			}
			for _, opener := range []*Client{client, client, unpaced(fake)} {
				id, err := opener.OpenChannel(t.Context(), c.asked)
				require.NoError(t, err)
				opened, _ := fake.Channel(id)
				assert.Equal(t, c.want, opened.Name)
				assert.Equal(t, []string{slackfake.BotID}, opened.Members)
			}
			assert.Zero(t, fake.Stats().Invalid)
		})
	}
}

func TestAChannelArchivedDuringTheDayIsReplaced(t *testing.T) {
	fake, client := workspace(t)
	first, err := client.OpenChannel(t.Context(), today)
	require.NoError(t, err)
	fake.Archive(first)
	second, err := client.OpenChannel(t.Context(), today)
	require.NoError(t, err)
	opened, _ := fake.Channel(second)
	assert.Equal(t, today+"-2", opened.Name)
}

func TestACreateWhoseAnswerWasLostMakesOneChannel(t *testing.T) {
	fake, client := workspace(t)
	fake.FailAfterEffect(1, http.StatusInternalServerError)
	_, err := client.OpenChannel(t.Context(), today)
	requireRetried(t, err)
	id, err := client.OpenChannel(t.Context(), today)
	require.NoError(t, err)
	channels := fake.Channels()
	require.Len(t, channels, 3)
	assert.Equal(t, channels[2].ID, id)
}

func TestALongSearchGoesOnWhereItWasThrottled(t *testing.T) {
	fake, client := workspace(t)
	fake.AddPages(10)
	fake.AddChannel(slackfake.Channel{Name: today, Private: true})
	want := fake.AddChannel(slackfake.Channel{Name: today + "-2"})

	// Two searches of 12 pages, at five pages a try.
	for try := 1; try <= 5; try++ {
		client.pacer = newPacer(func(method) *rate.Limiter { return rate.NewLimiter(rate.Every(time.Hour), 5) })
		id, err := client.OpenChannel(t.Context(), today)
		if try < 5 {
			require.ErrorAs(t, err, new(*notify.Throttle))
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, want, id)
	}
	assert.Equal(t, 24, fake.Stats().Calls["conversations.list"])
}

func TestWhereAppsMayNotCreateChannels(t *testing.T) {
	fake, client := workspace(t)
	fake.AnswerWith("conversations.create", "restricted_action")
	_, err := client.OpenChannel(t.Context(), today)
	requireRefusal(t, err, "workspace admin")

	madeByHand := fake.AddChannel(slackfake.Channel{Name: today})
	id, err := client.OpenChannel(t.Context(), today)
	require.NoError(t, err)
	assert.Equal(t, madeByHand, id)
}

func TestABadChannelNameBlamesThePrefix(t *testing.T) {
	_, client := workspace(t)
	_, err := client.OpenChannel(t.Context(), "Incidents!")
	requireRefusal(t, err, "escalation.incident_channel_prefix")
}

func TestInvite(t *testing.T) {
	for name, c := range map[string]struct {
		people  []string
		revoked string
		added   []string
		refusal string
	}{
		"no one":                {},
		"by ID and by address":  {people: []string{"U1", "two@example.com", "U2"}, added: []string{"U1", "U2"}},
		"one is there already":  {people: []string{"U0", "U1", slackfake.BotID}, added: []string{"U1"}},
		"all are there already": {people: []string{"U0"}},
		"some are unknown": {
			people: []string{"gone@example.com", "UGONE", "U0", "U1"}, added: []string{"U1"},
			refusal: "could not invite gone@example.com, UGONE;",
		},
		"some may not be invited": {
			people: []string{"UELSEWHERE", "UEXTERNAL", "U1", "U2"}, added: []string{"U1", "U2"},
			refusal: "could not invite UELSEWHERE, UEXTERNAL;",
		},
		"addresses may not be looked up": {
			people: []string{"two@example.com", "U1"}, revoked: "users:read.email", added: []string{"U1"},
			refusal: "two@example.com; the token lacks users:read.email",
		},
	} {
		t.Run(name, func(t *testing.T) {
			fake, client := workspace(t)
			fake.AddUser("U0", "")
			fake.AddUser("U1", "")
			fake.AddUser("U2", "two@example.com")
			fake.RefuseInvitee("UELSEWHERE", "invitee_cant_see_channel")
			fake.RefuseInvitee("UEXTERNAL", "no_external_invite_permission")
			fake.RevokeScope(c.revoked)
			id := fake.AddChannel(slackfake.Channel{Name: today, Members: []string{"U0", slackfake.BotID}})

			if err := client.Invite(t.Context(), id, c.people); c.refusal == "" {
				require.NoError(t, err)
			} else {
				requireRefusal(t, err, c.refusal)
			}
			channel, _ := fake.Channel(id)
			assert.ElementsMatch(t, c.added, channel.Members[2:])
			assert.Zero(t, fake.Stats().Invalid)
		})
	}
}

func TestMorePeopleThanOneCallTakesAreInvited(t *testing.T) {
	fake, client := workspace(t)
	people := make([]string, maxInvitees+1)
	for i := range people {
		people[i] = fmt.Sprintf("U%d", i)
		fake.AddUser(people[i], "")
	}
	id := fake.AddChannel(slackfake.Channel{Name: today})
	require.NoError(t, client.Invite(t.Context(), id, people))
	channel, _ := fake.Channel(id)
	assert.ElementsMatch(t, append(people, slackfake.BotID), channel.Members)
}
