package rig

import (
	"context"
	"io"
	"net"
	"time"
)

// Exchange writes a request as it is, and returns all that the server says. It fails unless the server hangs up in time.
func Exchange(ctx context.Context, address, request string, within time.Duration) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	if err := conn.SetDeadline(time.Now().Add(within)); err != nil {
		return "", err
	}
	if _, err := io.WriteString(conn, request); err != nil {
		return "", err
	}
	answer, err := io.ReadAll(conn)
	return string(answer), err
}
