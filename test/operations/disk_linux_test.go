//go:build integration

package operations

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/rig"
)

func TestAFullDiskRefusesClearlyAndRecovers(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	receiver.Answer(http.StatusServiceUnavailable) // so that Temporal has retries to record meanwhile
	s := rig.Prepare(t, rig.Options{Embedded: true, Policy: "endpoints:\n" + receiver.Endpoint("billing", "attempts: {normal: 100}") +
		"retry: {schedule: [2s]}\ncircuit: {failure_threshold: 100000}\n"})
	// The small disk is in a mount namespace, and so goes when the process does.
	namespace := []string{"--mount"}
	if os.Geteuid() != 0 {
		namespace = append(namespace, "--map-root-user")
	}
	watching, env := newWatchers(t)
	s.Process = rig.Spawn(t, s.Dir, append(env, "HOOKGOV_OUTAGE_AFTER=1h"), "unshare", append(namespace, "sh", "-ec",
		`mkdir hookgov-data; mount -t tmpfs -o size=64m tmpfs hookgov-data; exec "$@"`, "sh", rig.Binary(t), "serve", "--config", "hookgov.yaml",
		"--listen", s.Address, "--temporal-port", "0", "--ui-port", "0", "--allow-own-network", "127.0.0.0/8")...)
	rig.Await(t, "the start", func() bool {
		require.False(t, s.Exited(), "this test needs root, or user namespaces")
		return strings.Contains(s.Output(), "Health page")
	})
	awaitReadyz(t, s.URL, http.StatusOK)
	var acknowledged []string
	for range 5 {
		acknowledged = append(acknowledged, s.Send(t, "billing", rig.Normal))
	}

	filler := fmt.Sprintf("/proc/%d/cwd/hookgov-data/filler", s.PID())
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, 64<<20), 0o600), syscall.ENOSPC)
	var refusal error
	rig.Await(t, "a refusal", func() bool {
		var reply *v1.SendResponse
		reply, refusal = s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "big", Payload: rig.Noise(100_000)})
		for _, delivery := range reply.GetDeliveries() {
			acknowledged = append(acknowledged, delivery.GetId())
		}
		return refusal != nil
	})
	assert.Equal(t, codes.Unavailable, status.Code(refusal))
	assert.ErrorContains(t, refusal, "is full; free some space")
	awaitReadyz(t, s.URL, http.StatusServiceUnavailable)
	doctor := s.Try("doctor")
	assert.Equal(t, 1, doctor.Code)
	assert.Contains(t, doctor.Stdout, "is full")
	assert.Contains(t, s.CLI("delivery", "list", "--all"), acknowledged[0], "the log can still be read")
	s.AwaitOutput(t, "database or disk is full") // the embedded Temporal has met it too
	watching.awaitPage(t, "has a full disk", pagerdutyfake.Triggered)

	receiver.Answer(http.StatusOK)
	require.NoError(t, os.Remove(filler))
	awaitReadyz(t, s.URL, http.StatusOK)
	for _, id := range append(acknowledged, s.Send(t, "billing", rig.Normal)) {
		s.AwaitStatus(t, id, rig.Delivered)
	}
	watching.awaitPage(t, "has a full disk", pagerdutyfake.Resolved)
	listed, err := s.Deliveries.ListDeliveries(t.Context(), &v1.ListDeliveriesRequest{PageSize: 1000})
	require.NoError(t, err)
	assert.Len(t, listed.GetDeliveries(), len(acknowledged)+1, "nothing of the refused event was stored")
}
