package sender

import (
	"errors"
	"net"
	"sync/atomic"
	"syscall"
)

// socket lets an answer be read from a receiver that closed without reading the
// request. net/http would give the connection up at the first failed write, with
// that answer still in the kernel's buffer.
type socket struct {
	net.Conn
	// spurned says that the receiver closed before all was written.
	spurned atomic.Bool
	// shookHands says that a TLS handshake has been written since it was last cleared.
	shookHands atomic.Bool
}

// handshakeRecord begins a record of TLS's handshake.
const handshakeRecord = 22

// reusable is false too after a renegotiation, since some servers put data into a second, which Go refuses.
func (s *socket) reusable() bool { return !s.spurned.Load() && !s.shookHands.Load() }

// Write leaves it to the reader to report a receiver that has gone.
func (s *socket) Write(p []byte) (int, error) {
	if len(p) > 0 && p[0] == handshakeRecord {
		s.shookHands.Store(true)
	}
	n, err := s.Conn.Write(p)
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		s.spurned.Store(true)
		return len(p), nil
	}
	return n, err
}
