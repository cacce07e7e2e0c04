//go:build integration

package chaos

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookgov/hookgov/signature"
	"github.com/hookgov/hookgov/test/rig"
)

// mixed has each behaviour in both kinds, and enough that fail to make a storm. Two tenants take events of one name.
var mixed = []string{
	"acme.healthy-always", "globex.healthy-always", "acme.healthy-direct", "globex.healthy-direct", "acme.steady-always", "globex.steady-direct",
	"acme.flaky-always", "globex.flaky-direct", "globex.slow-always", "acme.slow-direct", "acme.dead-always", "globex.dead-direct",
}

// keyed are those of mixed that also take events with ordering keys. A crash catches a steady one's line, and a flaky one's has retries.
var keyed = []string{
	"acme.healthy-always", "globex.healthy-direct", "acme.steady-always", "globex.steady-direct", "acme.flaky-always", "globex.flaky-direct",
}

// pausing always answer 200, but their customers pause them.
var pausing = []string{"initech.pausing-always", "hooli.pausing-direct"}

// bulk takes the volume.
var bulk = []string{"t1.bulk-direct", "t2.bulk-direct", "t3.bulk-direct", "t4.bulk-direct"}

// receivers plays every endpoint, and records each request with its answer.
type receivers struct {
	url  string
	seed uint64
	// recovered makes all of them healthy.
	recovered atomic.Bool

	mutex    sync.Mutex
	requests []request
	seen     map[string]uint64
}

func startReceivers(t *testing.T, seed uint64) *receivers {
	r := &receivers{seed: seed, seen: map[string]uint64{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// policy is the endpoints' section of the policy file.
func (r *receivers) policy() string {
	section := "endpoints:\n"
	for _, name := range slices.Concat(mixed, pausing, bulk) {
		section += fmt.Sprintf("  - {name: %s, url: \"%s/%[1]s\", secret: %[3]s, tenant: %s, events: [%s], workflow: %s, max_in_flight: %d}\n",
			name, r.url, rig.Secret, tenantOf(name), eventNameOf(name),
			map[bool]string{true: "on_failure", false: "always"}[direct(name)], map[bool]int{true: 100, false: 20}[healthy(name)])
	}
	return section
}

func (r *receivers) ServeHTTP(w http.ResponseWriter, incoming *http.Request) {
	body, err := io.ReadAll(incoming.Body)
	if err != nil {
		return // the sender died part-way, so nothing was received
	}
	got := request{
		endpoint: incoming.URL.Path[1:], deliveryID: incoming.Header.Get(signature.DeliveryIDHeader), body: string(body),
		signed: signature.Verify(body, incoming.Header.Get(signature.Header), rig.Secret) == nil,
	}
	var envelope struct{ Data struct{ N uint64 } }
	_ = json.Unmarshal(body, &envelope) // the checker reports a mangled body

	var delay time.Duration
	r.mutex.Lock()
	r.seen[got.deliveryID]++
	// Seeded by the event and the try, so that the order of arrival changes no answer.
	got.answer, delay = r.behave(got.endpoint, rand.New(rand.NewPCG(r.seed, r.seen[got.deliveryID]<<32|envelope.Data.N)))
	got.at = time.Now()
	r.requests = append(r.requests, got)
	r.mutex.Unlock()

	select {
	case <-time.After(delay):
	case <-incoming.Context().Done():
	}
	if got.answer == 0 {
		panic(http.ErrAbortHandler) // net/http's way to drop a connection
	}
	w.WriteHeader(got.answer)
}

func (r *receivers) behave(endpoint string, random *rand.Rand) (answer int, delay time.Duration) {
	switch luck := random.IntN(100); {
	case r.recovered.Load():
	case behaves(endpoint, "dead"):
		return 0, 0
	case behaves(endpoint, "flaky") && luck < 30:
		return pick(random, []int{0, 422, 429, 500, 503}), 0
	case behaves(endpoint, "slow") && luck < 4:
		return 0, time.Minute
	case behaves(endpoint, "slow"):
		return http.StatusOK, time.Duration(200+random.IntN(1800)) * time.Millisecond
	case behaves(endpoint, "steady"): // so that any crash has requests to cut off
		return http.StatusOK, 1500 * time.Millisecond
	}
	return http.StatusOK, 0
}

func (r *receivers) all() []request {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clip(r.requests) // which are only ever added to
}

func pick[T any](random *rand.Rand, among []T) T { return among[random.IntN(len(among))] }
