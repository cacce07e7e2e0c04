package sender

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	maxIdlePerRoute = 100
	maxIdle         = 1000
	// idleTimeout is below the keep-alive time of common servers, which starts
	// at 2s, so that none of them closes a connection just as we write to it.
	idleTimeout = time.Second
)

// route is what two requests must share for one to use the other's connection.
type route struct {
	variant
	scheme, address string
}

// connection carries one request at a time, also in HTTP/2. A connection that
// dies or stalls then fails one delivery, and a time-out can close it.
type connection struct {
	*http.ClientConn
	route  route
	socket *socket
	expiry *time.Timer
	// clientCertificateExpires is zero if it has none to show.
	clientCertificateExpires time.Time
}

// pool keeps connections between requests.
type pool struct {
	idleTimeout time.Duration

	mu    sync.Mutex
	idle  map[route][]*connection
	count int
}

// take returns a connection that is reserved for one request, or nil.
//
// Once a request is written, a connection that was stale cannot be told from a
// receiver that read the request and then hung up. So each is examined first.
func (p *pool) take(to route) *connection {
	for {
		conn := p.newest(to)
		if conn == nil || !hungUp(conn.socket.Conn) && conn.Reserve() == nil {
			return conn
		}
		_ = conn.Close()
	}
}

func (p *pool) newest(to route) *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[to]
	if len(idle) == 0 {
		return nil
	}
	conn := idle[len(idle)-1]
	p.remove(conn)
	conn.expiry.Stop()
	return conn
}

// put keeps a connection whose exchange is over, or closes it.
func (p *pool) put(conn *connection) {
	if !conn.socket.reusable() || conn.InFlight() > 0 || conn.Available() == 0 || !p.keep(conn) {
		_ = conn.Close()
	}
}

func (p *pool) keep(conn *connection) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.count >= maxIdle || len(p.idle[conn.route]) >= maxIdlePerRoute {
		return false
	}
	p.idle[conn.route] = append(p.idle[conn.route], conn)
	p.count++
	conn.expiry = time.AfterFunc(p.idleTimeout, func() {
		p.mu.Lock()
		wasIdle := p.remove(conn)
		p.mu.Unlock()
		if wasIdle {
			_ = conn.Close()
		}
	})
	return true
}

func (p *pool) remove(conn *connection) bool {
	idle := p.idle[conn.route]
	at := slices.Index(idle, conn)
	if at < 0 {
		return false
	}
	p.idle[conn.route] = slices.Delete(idle, at, at+1)
	if len(idle) == 1 {
		delete(p.idle, conn.route)
	}
	p.count--
	return true
}
