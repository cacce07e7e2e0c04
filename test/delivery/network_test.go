package delivery_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func endpointAt(name, url string) string {
	return fmt.Sprintf("  - {name: %s, url: %q, secret: %s}\n", name, url, rig.Secret)
}

func TestTheLogNamesTheTimeOutThatRanOut(t *testing.T) {
	t.Parallel()
	mute, stalling, lateThenStalling := rig.NewReceiver(t), rig.NewReceiver(t), rig.NewReceiver(t)
	stallAfter := func(delay time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, request *http.Request) {
			time.Sleep(delay)
			_ = http.NewResponseController(w).Flush() // if it fails, the log will not show this time-out
			<-request.Context().Done()
		}
	}
	mute.Hang()
	stalling.Handle(stallAfter(0))
	lateThenStalling.Handle(stallAfter(2500 * time.Millisecond))
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + endpointAt("connect", "https://"+silentPort(t).String()) +
		mute.Endpoint("first_byte") + stalling.Endpoint("read") + lateThenStalling.Endpoint("overall") +
		"timeouts: {connect: 3s, first_byte: 5s, read: 5s, overall: 7s}\n" + quickRetries})

	limits := map[string]time.Duration{"connect": 3 * time.Second, "first_byte": 5 * time.Second, "read": 5 * time.Second, "overall": 7 * time.Second}
	ids := map[string]string{}
	for name := range limits {
		ids[name] = s.Send(t, name, rig.Normal)
	}
	for name, limit := range limits {
		failed := s.AwaitStatus(t, ids[name], rig.Failed)
		assert.Equal(t, []string{name + "_timeout", name + "_timeout"}, results(failed))
		assert.Contains(t, failed.GetAttempts()[0].GetDetail(), limit.String())
		assert.GreaterOrEqual(t, failed.GetAttempts()[0].GetDuration().AsDuration(), limit)
	}
}

func TestTheEgressGuardRefusesLoopbackHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	hosts := map[string]string{"plain": "127.0.0.1", "mapped": "[::ffff:127.0.0.1]", "named": "localhost"}
	policy := "endpoints:\n"
	for name, host := range hosts {
		policy += endpointAt(name, strings.Replace(receiver.URL, "127.0.0.1", host, 1))
	}
	s := rig.Serve(t, rig.Options{Policy: policy, Guarded: true})

	for name := range hosts {
		failed := s.AwaitStatus(t, s.Send(t, name, rig.Critical), rig.Failed)
		require.Equal(t, []string{"egress_refused"}, results(failed), name)
		assert.Contains(t, failed.GetAttempts()[0].GetDetail(), "--allow-network")
	}
	assert.Empty(t, receiver.Requests())
}

// closedPort is bound, so that nothing else can take it, and refuses connections until open.
func closedPort(t *testing.T) (url string, open func(http.Handler)) {
	t.Helper()
	syscall.ForkLock.RLock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(socket)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	file := os.NewFile(uintptr(socket), "socket")
	t.Cleanup(func() { _ = file.Close() })
	require.NoError(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(socket)
	require.NoError(t, err)

	return fmt.Sprintf("http://127.0.0.1:%d", bound.(*syscall.SockaddrInet4).Port), func(handler http.Handler) {
		require.NoError(t, syscall.Listen(socket, 16))
		listener, err := net.FileListener(file)
		require.NoError(t, err)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
		server.Start()
		t.Cleanup(server.Close)
	}
}

func TestALateReceiverIsRetriedAndABadCertificateIsNot(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	lateURL, open := closedPort(t)
	selfSigned := httptest.NewTLSServer(receiver)
	t.Cleanup(selfSigned.Close)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + endpointAt("late", lateURL) + endpointAt("untrusted", selfSigned.URL)})

	assert.Equal(t, []string{"bad_certificate"}, results(s.AwaitStatus(t, s.Send(t, "untrusted", rig.Critical), rig.Failed)))

	id := s.Send(t, "late", rig.Critical)
	rig.Await(t, "the first attempt", func() bool { return len(s.Delivery(t, id).GetAttempts()) > 0 })
	open(receiver)
	assert.Equal(t, "connection_failed", results(s.AwaitStatus(t, id, rig.Delivered))[0])
	assert.Len(t, receiver.Requests(), 1)
}
