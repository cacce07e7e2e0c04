//go:build unix

package sender

import (
	"errors"
	"net"
	"syscall"
)

// hungUp asks the kernel whether an idle connection has been closed, which
// net/http learns only when its reader is next scheduled. Unasked-for data means
// the same: it is a TLS close_notify, or a 408.
func hungUp(conn net.Conn) bool {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return true
	}
	quiet := false
	err = raw.Control(func(fd uintptr) {
		// Go's sockets never block.
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		quiet = errors.Is(err, syscall.EAGAIN)
	})
	return err != nil || !quiet
}
