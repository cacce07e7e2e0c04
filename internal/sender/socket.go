package sender

import (
	"errors"
	"io"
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
	// unsent counts the bytes of a long body that net/http has yet to take.
	unsent atomic.Int64
	// shookHands says that a TLS handshake has been written since it was last cleared.
	shookHands atomic.Bool
}

// handshakeRecord begins a record of TLS's handshake.
const handshakeRecord = 22

// reusable is false too after a renegotiation, since some servers put data into a second, which Go refuses.
func (s *socket) reusable() bool { return !s.spurned.Load() && !s.shookHands.Load() }

// leftUnread says, of a receiver that has closed, that it cannot have read the
// whole request. The reader may learn of the close before any write has failed.
func (s *socket) leftUnread() bool { return s.unsent.Load() > 0 || s.spurned.Load() }

// countedBody keeps its socket's count of what is unsent.
type countedBody struct {
	io.Reader
	socket *socket
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.socket.unsent.Add(-int64(n))
	return n, err
}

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
