package apiserver

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// intakeStep makes room for the largest request. Each takes several times its size while it is decoded and stored.
	intakeStep = maxRequestBytes / 2
	// A small request needs no room, and a middling one has some that the large cannot fill.
	// Size is all there is to go by, since an event's priority comes after its payload.
	smallRequest, middlingRequest = 32 << 10, 256 << 10
	// unknownSize is charged where a request's cannot be told, and leaves room for others beside it.
	unknownSize = intakeStep

	intakePatience = 20 * time.Second
	// uploadTime keeps a client that stalls from holding its room.
	uploadTime = 30 * time.Second

	// streamWindow is what HTTP/2 buffers of a request that waits.
	streamWindow = 128 << 10
	maxStreams   = 250
)

// HTTP2 is how the handler must be served. A connection's window has room for every
// stream's, or the requests that wait would stall those that are being read.
func HTTP2() *http.HTTP2Config {
	return &http.HTTP2Config{MaxConcurrentStreams: maxStreams, MaxReceiveBufferPerStream: streamWindow, MaxReceiveBufferPerConnection: (maxStreams + 1) * streamWindow}
}

type roomKey struct{}

// leaveRoom is for a call that lasts long after it has let go of its request.
func leaveRoom(ctx context.Context) {
	if release, held := ctx.Value(roomKey{}).(func()); held {
		release()
	}
}

// allowUpload gives a caller who is known the time to send its body.
func allowUpload(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTime)) // which every real connection takes
}

// meter has a request that is not small wait, unread, until there is room for it.
func (s *server) meter(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size := decodedSize(r)
		if size <= smallRequest {
			next.ServeHTTP(w, r)
			return
		}
		_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // the wait is ours, and not the client's
		waiting, cancel := context.WithTimeout(r.Context(), intakePatience)
		defer cancel()
		release, err := s.intake.Take(waiting, budget.Claim{Size: size, Urgent: size <= middlingRequest, Holders: []string{callerOf(r.Context()).Tenant}})
		if err != nil {
			allowUpload(w)
			s.refuse(w, r, webhook.Reject(webhook.Overloaded, "",
				"too many large requests are being read, so nothing of this one was; send it again, with fewer at once"))
			return
		}
		defer release()
		allowUpload(w)
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), roomKey{}, release)))
	})
}

// decodedSize is what a request's message will come to. It may look at the start of the body.
func decodedSize(r *http.Request) int {
	peek := func(n int) []byte {
		buffered := bufio.NewReaderSize(r.Body, n)
		start, _ := buffered.Peek(n) // the handler meets any error again
		r.Body = struct {
			io.Reader
			io.Closer
		}{buffered, r.Body}
		return start
	}
	size, skip, compressed := r.ContentLength, 0, r.Header.Get("Content-Encoding") == "gzip"
	switch kind := r.Header.Get("Content-Type"); {
	case strings.HasPrefix(kind, "application/grpc"), strings.HasPrefix(kind, "application/connect"):
		skip = 5 // flags, and the length
		prefix := peek(skip)
		if len(prefix) < skip {
			return 0
		}
		size, compressed = int64(binary.BigEndian.Uint32(prefix[1:])), prefix[0]&1 != 0
	case size < 0:
		size = int64(len(peek(smallRequest + 1)))
		if size > smallRequest {
			return unknownSize
		}
	}
	switch {
	case !compressed:
		return int(min(size, maxRequestBytes))
	case size > smallRequest:
		return unknownSize
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(peek(skip + int(size))[skip:]))
	if err != nil {
		return 0
	}
	size, _ = io.CopyN(io.Discard, unpacked, maxRequestBytes) // up to its end, or its first fault
	return int(size)
}
