package slackfake

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// pingEvery is well inside the 30 seconds after which slack-go reconnects.
const pingEvery = 5 * time.Second

// sockets is the workspace's side of Socket Mode.
type sockets struct {
	url string

	mu      sync.Mutex
	tickets []string
	open    []*websocket.Conn
	acked   []string
}

// DropSockets closes every Socket Mode connection without warning.
func (s *Server) DropSockets() {
	s.sockets.mu.Lock()
	defer s.sockets.mu.Unlock()
	for _, conn := range s.sockets.open {
		_ = conn.Close() // it may be closed already
	}
	s.sockets.open = nil
}

// Sockets counts the Socket Mode connections that are open.
func (s *Server) Sockets() (open int) {
	s.sockets.locked(func() { open = len(s.sockets.open) })
	return open
}

// PressOverSocket waits for a Socket Mode connection, sends the press over it, and
// waits for the acknowledgement. It gives up when ctx ends.
func (s *Server) PressOverSocket(ctx context.Context, press Press) error {
	k, id := &s.sockets, rand.Text()
	envelope := reply{"type": "interactive", "envelope_id": id, "payload": press.payload()}
	if err := k.await(ctx, func() bool { return len(k.open) > 0 && k.open[len(k.open)-1].WriteJSON(envelope) == nil }); err != nil {
		return fmt.Errorf("no app connected in Socket Mode: %w", err)
	}
	if err := k.await(ctx, func() bool { return slices.Contains(k.acked, id) }); err != nil {
		return fmt.Errorf("the press was not acknowledged: %w", err)
	}
	return nil
}

// await tries, under the lock, until it succeeds.
func (k *sockets) await(ctx context.Context, try func() bool) error {
	for {
		var done bool
		k.locked(func() { done = try() })
		if done {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (k *sockets) locked(do func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	do()
}

func (s *Server) openConnection(url.Values) reply {
	k, ticket := &s.sockets, rand.Text()
	k.locked(func() { k.tickets = append(k.tickets, ticket) })
	return reply{"url": k.url + "?ticket=" + ticket}
}

func (k *sockets) serve(w http.ResponseWriter, r *http.Request) {
	var admitted bool
	k.locked(func() { admitted = slices.Contains(k.tickets, r.FormValue("ticket")) })
	if !admitted {
		http.Error(w, "unknown ticket", http.StatusUnauthorized)
		return
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	defer k.locked(func() {
		k.open = slices.DeleteFunc(k.open, func(c *websocket.Conn) bool { return c == conn })
		_ = conn.Close() // it may be closed already
	})
	if conn.WriteJSON(reply{"type": "hello", "num_connections": 1}) != nil {
		return
	}
	k.locked(func() { k.open = append(k.open, conn) })
	go ping(r.Context(), conn)
	for {
		var ack struct {
			EnvelopeID string `json:"envelope_id"`
		}
		if conn.ReadJSON(&ack) != nil {
			return
		}
		k.locked(func() { k.acked = append(k.acked, ack.EnvelopeID) })
	}
}

func ping(ctx context.Context, conn *websocket.Conn) {
	for conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(pingEvery)) == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingEvery):
		}
	}
}
