package service

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/signon"
	"github.com/hookgov/hookgov/internal/webhook"
)

func FuzzOnlyATrustedProxyNamesTheClient(f *testing.F) {
	trusted := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	for forwardedFor, want := range map[string]string{
		"192.0.2.1": "192.0.2.1", "198.51.100.9, 192.0.2.1": "192.0.2.1", "198.51.100.9,192.0.2.1, 10.0.0.2": "192.0.2.1",
		"[2001:db8::1]:443": "2001:db8::1", "192.0.2.1, unknown": "10.0.0.1", "fe80::1%<b>": "fe80::1",
	} {
		require.Equal(f, want, webhook.HostOf(clientOf("10.0.0.1:5000", forwardedFor, trusted)), forwardedFor)
		f.Add(forwardedFor)
	}
	f.Fuzz(func(t *testing.T, madeUp string) {
		assert.Equal(t, "192.0.2.7:5000", clientOf("192.0.2.7:5000", madeUp, trusted))
		assert.Equal(t, "192.0.2.7", webhook.HostOf(clientOf("10.0.0.1:5000", madeUp+", 192.0.2.7", trusted)))
		assert.Regexp(t, `^[0-9a-f:.]+$`, webhook.HostOf(clientOf("10.0.0.1:5000", madeUp, trusted)))
	})
}

func TestDoctorWarnsOfEachRiskAndOfNoOther(t *testing.T) {
	now := time.Now()
	spare := engine.Token{Caller: webhook.Caller{Role: webhook.Operator}, CreatedAt: now.Add(-200 * webhook.Day), UsedAt: now}
	sound := func() (*Serve, policy.Policy, []engine.Token) {
		flags := &Serve{
			PublicURL: "https://hookgov.example.com", PortalURL: "https://webhooks.example.com", PortalListen: "127.0.0.1:7500",
			SignOn: signon.Flags{Issuer: "https://login.example.com"},
		}
		return flags, policy.Policy{Access: policy.Access{Groups: map[string]policy.Grant{"sre": {}}}}, []engine.Token{spare}
	}
	for want, spoil := range map[string]func(*Serve, *policy.Policy, []engine.Token){
		"":            func(*Serve, *policy.Policy, []engine.Token) {},
		"groups":      func(_ *Serve, live *policy.Policy, _ []engine.Token) { live.Access.Groups = nil },
		"spare token": func(_ *Serve, _ *policy.Policy, tokens []engine.Token) { tokens[0].RevokedAt = now },
		"tokens":      func(_ *Serve, _ *policy.Policy, tokens []engine.Token) { tokens[0].UsedAt = time.Time{} },
		"public URL":  func(s *Serve, _ *policy.Policy, _ []engine.Token) { s.PublicURL = "http://hookgov.example.com" },
		"portal URL":  func(s *Serve, _ *policy.Policy, _ []engine.Token) { s.PortalURL = "http://webhooks.example.com" },
		"portal":      func(s *Serve, _ *policy.Policy, _ []engine.Token) { s.PortalListen = "" },
	} {
		flags, live, tokens := sound()
		spoil(flags, &live, tokens)
		var names []string
		for _, warning := range flags.risks(live, tokens, now) {
			names = append(names, warning.GetName())
		}
		assert.Equal(t, want, strings.Join(names, ", "))
	}
}
