package sender

import (
	"context"
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestAProxyThatCannotBeReachedIsNoFaultOfTheReceivers(t *testing.T) {
	silentDNS := &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}}
	mute, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = mute.Close() })
	untrusted := newReceiver(t, accept)
	untrusted.StartTLS()

	for name, c := range map[string]struct {
		proxy string
		want  webhook.Kind
	}{
		"the connection to it times out":       {"http://proxy.test:3128", webhook.Interrupted},
		"it never shakes hands":                {"https://" + mute.Addr().String(), webhook.Interrupted},
		"its certificate is not trusted":       {untrusted.URL, webhook.Interrupted},
		"it is reached, and waits on a tunnel": {"http://" + mute.Addr().String(), webhook.ConnectTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy, err := url.Parse(c.proxy)
			require.NoError(t, err)
			sender := New(Options{Proxy: proxy, Resolver: silentDNS})
			request := requestTo("https://hooks.test/in")
			request.Timeouts.Connect = 400 * time.Millisecond

			result := sender.Send(t.Context(), request)
			assert.Equal(t, c.want, result.Kind, result.Detail)
			_, ours := sender.OwnFault()
			assert.Equal(t, c.want == webhook.Interrupted, ours)
		})
	}
}
