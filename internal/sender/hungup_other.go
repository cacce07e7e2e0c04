//go:build !unix

package sender

import "net"

// hungUp cannot ask the kernel here, and leaves it to net/http to notice.
func hungUp(net.Conn) bool { return false }
