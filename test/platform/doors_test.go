package platform

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestAPublicAddressIsNotServedWithoutTokens(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{
		{"--public-url", "https://hooks.example.com"}, {"--portal-url", "https://portal.example.com"}, {"--portal-listen", ":0"},
	} {
		s := rig.Prepare(t, rig.Options{Args: flags})
		s.Launch()
		assert.NotZero(t, s.Wait())
		assert.Regexp(t, flags[0]+` .*there are no tokens`, s.Output())
	}
}

func exchange(t *testing.T, address, request string) string {
	answer, err := rig.Exchange(t.Context(), address, request, rig.Patience)
	require.NoError(t, err, "the server did not answer and hang up: %s", request)
	return answer
}

func TestAServerWithoutTokensRefusesWhatAProxyPassesOn(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: noEndpoints})
	for _, path := range []string{"/v1/endpoints", "/app/endpoints", "/metrics"} {
		ask := func(version, header string) string {
			return exchange(t, s.Address, "GET "+path+" HTTP/"+version+"\r\nHost: "+s.Address+"\r\nConnection: close\r\n"+header+"\r\n")
		}
		assert.Contains(t, ask("1.1", ""), " 200 OK")
		for _, header := range []string{"X-Forwarded-For: 203.0.113.9", "Forwarded: for=203.0.113.9", "Via: 1.1 proxy", "X-Real-IP: 203.0.113.9"} {
			assert.Contains(t, ask("1.1", header+"\r\n"), " 403 Forbidden", header)
		}
		assert.Contains(t, ask("1.0", ""), " 403 Forbidden", "as a plain proxy_pass asks")
	}
}

func TestAnUnfinishedBodyHoldsNoConnection(t *testing.T) {
	t.Parallel()
	portal, metrics := fmt.Sprint("127.0.0.1:", rig.FreePort(t)), fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	s := rig.Serve(t, rig.Options{Policy: noEndpoints, Args: []string{"--portal-listen", portal, "--metrics-listen", metrics}})
	withTenant(t, s)
	for address, requests := range map[string][]string{
		portal:    {"POST /app/sign-out", "POST /app/add-endpoint", "POST /nowhere", "GET /app/endpoints"},
		s.Address: {"POST /app/sign-in", "POST /v1/events", "POST /nowhere"},
		metrics:   {"GET /healthz"},
	} {
		for _, request := range requests {
			t.Run(request, func(t *testing.T) {
				t.Parallel()
				head := " HTTP/1.1\r\nHost: " + address + "\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 100\r\n\r\n"
				assert.Contains(t, exchange(t, address, request+head+"a=1"), "HTTP/1.1 ")
			})
		}
	}
}
