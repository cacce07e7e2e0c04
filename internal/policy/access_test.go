package policy

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestGroupsGiveAllThatAnyOfThemDoes(t *testing.T) {
	grant := func(role webhook.Role, noPayloads bool, teams ...string) Grant {
		return Grant{role, webhook.Narrowing{Teams: teams, NoPayloads: noPayloads}}
	}
	access := Access{Groups: map[string]Grant{
		"sre": grant(webhook.Operator, false), "on-call": grant(webhook.Responder, false), "devs": grant(webhook.Viewer, false),
		"payments": grant(webhook.Responder, true, "payments"), "search": grant(webhook.Responder, true, "search"), "support": grant(webhook.Viewer, true),
	}}
	for groups, want := range map[string]Grant{
		"":                 grant("", true),
		"sales SRE":        grant("", true),
		"support":          grant(webhook.Viewer, true),
		"support devs":     grant(webhook.Viewer, false),
		"payments search":  grant(webhook.Responder, true, "payments", "search"),
		"payments devs":    grant(webhook.Responder, false, "payments"),
		"payments on-call": grant(webhook.Responder, false),
		"payments sre":     grant(webhook.Operator, false),
	} {
		names := strings.Fields(groups)
		assert.Equal(t, want, access.GrantFor(names), groups)
		if len(names) == 2 {
			assert.Equal(t, want, access.GrantFor([]string{names[1], names[0]}), "%s, the other way round", groups)
		}
	}
}

func FuzzAReturnURLStaysInTheCompanysApp(f *testing.F) {
	const origin = "https://app.example.com"
	portal := Portal{Origins: []string{origin}}
	for _, good := range []string{origin, origin + "/a?b#c", "https://APP.example.com:443/"} {
		require.NoError(f, portal.CheckReturn(good))
		f.Add(good)
	}
	for _, bad := range []string{
		"", "//app.example.com", "http://app.example.com", origin + ".evil.test", origin + "@evil.test", origin + ":8443", `https://evil.test\@app.example.com`,
		"javascript://app.example.com/%0Aalert(1)", origin + "/\r\nSet-Cookie: a", " " + origin, "https://evil.test#@app.example.com",
	} {
		require.Error(f, portal.CheckReturn(bad), bad)
		f.Add(bad)
	}
	f.Fuzz(func(t *testing.T, address string) {
		if portal.CheckReturn(address) == nil {
			assert.Regexp(t, `^(?i:https://app\.example\.com)(:443)?([/?#][^\\\x00-\x20]*)?$`, address)
			_, err := url.Parse(address)
			assert.NoError(t, err)
		}
	})
}
