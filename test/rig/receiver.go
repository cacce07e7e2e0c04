package rig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hookgov/hookgov/signature"
)

// Secret is what the tests' endpoints sign with.
const Secret = "rig-signing-secret-7f3a9c"

// Request is one that a receiver got.
type Request struct {
	At     time.Time
	Path   string
	Header http.Header
	Body   []byte
	// DeliveryID is from its header, and Verified says that Secret signed its body.
	DeliveryID string
	Verified   bool
}

// Receiver records every request, and answers as it is told; with 200 at first.
type Receiver struct {
	*httptest.Server
	mutex    sync.Mutex
	requests []Request
	handler  http.HandlerFunc
}

// NewReceiver starts one on loopback.
func NewReceiver(tb testing.TB) *Receiver {
	r := &Receiver{}
	r.Answer(http.StatusOK)
	r.Server = httptest.NewServer(r)
	tb.Cleanup(func() {
		r.CloseClientConnections() // which ends handlers that wait for their client to leave
		r.Close()
	})
	return r
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // the sender died part-way, so nothing was received
	}
	r.mutex.Lock()
	r.requests = append(r.requests, Request{
		At: time.Now(), Path: request.URL.Path, Header: request.Header, Body: body,
		DeliveryID: request.Header.Get(signature.DeliveryIDHeader),
		Verified:   signature.Verify(body, request.Header.Get(signature.Header), Secret) == nil,
	})
	handler := r.handler
	r.mutex.Unlock()
	handler(w, request)
}

// Handle sets what answers from now on. The request's body has been read.
func (r *Receiver) Handle(handler http.HandlerFunc) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.handler = handler
}

// Answer makes it answer with a status from now on.
func (r *Receiver) Answer(status int) {
	r.Handle(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
}

// Limit takes some requests in each window, which the first of them begins, and asks the rest to come back after one.
func (r *Receiver) Limit(allowed int, window time.Duration) {
	var mutex sync.Mutex
	var windowEnd time.Time
	var taken int
	r.Handle(func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if now := time.Now(); !now.Before(windowEnd) {
			windowEnd = now.Add(window)
			taken = 0
		}
		taken++
		if taken > allowed {
			w.Header().Set("Retry-After", fmt.Sprint(window.Seconds()))
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
}

// Hang makes it answer nothing until the sender gives up.
func (r *Receiver) Hang() {
	r.Handle(func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
}

// Requests returns those so far, in order of arrival.
func (r *Receiver) Requests() []Request {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.requests)
}

// RequestsFor returns one delivery's.
func (r *Receiver) RequestsFor(id string) []Request {
	return slices.DeleteFunc(r.Requests(), func(request Request) bool { return request.DeliveryID != id })
}

// Endpoint is a line of a policy file's endpoints that names this receiver.
// settings, such as "max_tier: 1", are added to it.
func (r *Receiver) Endpoint(name string, settings ...string) string {
	line := "  - {name: " + name + `, url: "` + r.URL + "/" + name + `", secret: ` + Secret
	for _, setting := range settings {
		line += ", " + setting
	}
	return line + "}\n"
}
