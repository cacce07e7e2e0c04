package signing

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

var signedAt = time.Unix(1_800_000_000, 0)

func headersOf(s Scheme, m Message, secrets ...webhook.Secret) http.Header {
	header := http.Header{}
	for _, h := range s.Headers {
		header.Set(h.Name, m.Fill(h.Text, s.Sign(m, secrets)))
	}
	return header
}

// RFC 2202 and RFC 4231 have these, as their second test case.
func TestTheHMACsOfTheRFCs(t *testing.T) {
	m := Message{Event: "what do ya ", Body: webhook.Body{[]byte("want "), []byte("for ")}}
	for want, s := range map[string]Scheme{
		"effcdf6ae5eb2fa2d27416d5f184df9c259a7c79":                         {Hash: SHA1, Encoding: Hex},
		"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843": {Hash: SHA256, Encoding: Hex},
		"W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=":                     {Hash: SHA256, Encoding: Base64},
	} {
		s.Signs = Event + Body + "nothing?"
		for form, secret := range map[KeyForm]webhook.Secret{TextKey: "Jefe", StandardKey: "whsec_SmVmZQ==", Base64Key: "SmVmZQ==", HexKey: "4a656665"} {
			s.Key = form
			assert.Equal(t, want, s.Sign(m, []webhook.Secret{secret}), form)
		}
	}
}

func TestEachRowThroughARotation(t *testing.T) {
	body := []byte(`{"id":7}`)
	m := Message{ID: "d1", Event: "a {id} b", Timestamp: TimestampOf(signedAt), Body: webhook.Body{body}}
	for _, name := range BuiltInNames() {
		s := row(name)
		header := headersOf(s, m, "old", "new")
		verify := func(body []byte, secret webhook.Secret, at time.Time) bool {
			_, err := s.Verify(header.Get, body, secret, at)
			return err == nil
		}
		assert.True(t, verify(body, "old", signedAt), name)
		assert.Equal(t, s.Rotation == Both, verify(body, "new", signedAt), name)
		assert.False(t, verify(append(body, ' '), "old", signedAt), name)
		assert.Equal(t, !s.SignsTime(), verify(body, "old", signedAt.Add(6*time.Minute)), name)
	}
	said, err := row("github").Verify(headersOf(row("github"), m, "s").Get, body, "s", signedAt)
	require.NoError(t, err)
	assert.Equal(t, []string{"d1", "a {id} b"}, []string{said.ID, said.Event})
}

func TestOnlyALastingMUTXKeepsTheBrand(t *testing.T) {
	leaving := row(MUTX)
	leaving.Until = signedAt
	assert.False(t, Contract{}.Unbranded())
	assert.True(t, Contract{Signatures: []Scheme{leaving, row("github")}}.Unbranded())
	assert.Equal(t, Standard, Preferred(Contract{}.Schemes(true)).Name)
	assert.Equal(t, "github", Preferred([]Scheme{leaving, row("github")}).Name)
}
