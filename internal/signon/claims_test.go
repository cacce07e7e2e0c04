package signon

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

func personIn(text string) (Person, error) {
	var given claims
	err := json.Unmarshal([]byte(text), &given)
	return given.person("groups"), err
}

func FuzzAnyClaimsGiveAPersonFitForTheLog(f *testing.F) {
	for text, want := range map[string]Person{
		`{"sub": "1", "email": "a@example.test", "groups": ["x", "y"]}`:                                 {"a@example.test", []string{"x", "y"}},
		`{"sub": "1", "email": "a@example.test", "email_verified": false, "groups": "x"}`:               {"user (ID 1)", []string{"x"}},
		`{"sub": "1", "email": "a@example.test", "email_verified": "false", "preferred_username": "p"}`: {"p (ID 1)", []string{}},
		`{"sub": "1", "email": 7, "groups": {"x": true}}`:                                               {"user (ID 1)", []string{}},
	} {
		got, err := personIn(text)
		require.NoError(f, err)
		require.Equal(f, want, got, text)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		person, _ := personIn(text)
		assert.NotNil(t, person.Groups, "which tells a sign-on's session from a token's")
		assert.Equal(t, webhook.Printable(person.Name), person.Name)
	})
}

func TestFlagsThatCannotWorkAreRefused(t *testing.T) {
	for issuer, want := range map[string]string{
		"": "go together", "login.example.com": "not a plain URL", "http://login.example.com": "not https", "https://me:pw@login.example.com": "not a plain URL",
	} {
		assert.ErrorContains(t, Flags{Issuer: issuer, ClientID: "a", ClientSecret: "b", Session: time.Hour}.Check(), want)
	}
	assert.NoError(t, Flags{Issuer: "http://localhost:9000", ClientID: "a", ClientSecret: "b", Session: time.Hour}.Check())
	assert.NoError(t, Flags{Session: time.Hour}.Check())
}
