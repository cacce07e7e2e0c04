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
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookgov/hookgov/signature"
	"github.com/hookgov/hookgov/test/rig"
)

// endpoints are named for how they behave, and are enough to make a storm.
var endpoints = []string{"healthy-1", "healthy-2", "healthy-3", "flaky", "slow", "dead"}

func healthy(endpoint string) bool { return strings.HasPrefix(endpoint, "healthy") }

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
	for _, name := range endpoints {
		section += fmt.Sprintf("  - {name: %s, url: \"%s/%[1]s\", secret: %[3]s}\n", name, r.url, rig.Secret)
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
	case endpoint == "dead":
		return 0, 0
	case endpoint == "flaky" && luck < 30:
		return pick(random, []int{0, 422, 429, 500, 503}), 0
	case endpoint == "slow" && luck < 4:
		return 0, time.Minute
	case endpoint == "slow":
		return http.StatusOK, time.Duration(200+random.IntN(1800)) * time.Millisecond
	}
	return http.StatusOK, 0
}

func (r *receivers) all() []request {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.requests)
}

func pick[T any](random *rand.Rand, among []T) T { return among[random.IntN(len(among))] }
