package sender

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
)

// roundTrip puts the request on the wire at most once.
//
// Once it is written, a connection that was stale cannot be told from a receiver
// that read the request and then hung up. So a pooled connection is examined
// first, and only one that was given up before the write leads to another try.
// Each such try uses up a pooled connection, and a new one is never given up.
func roundTrip(transport *http.Transport, post *http.Request, body []byte) (*http.Response, error) {
	var stale bool
	ctx := httptrace.WithClientTrace(post.Context(), &httptrace.ClientTrace{
		// It runs on this goroutine, before anything is written.
		GotConn: func(got httptrace.GotConnInfo) {
			if conn := socketOf(got.Conn); got.Reused && hungUp(conn) {
				stale = true
				_ = conn.Close()
			}
		},
	})
	for {
		stale = false
		try := post.WithContext(ctx)
		// With no GetBody, net/http cannot repeat the request of its own accord.
		try.Body, try.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		response, err := transport.RoundTrip(try)
		if !stale || ctx.Err() != nil {
			return response, err
		}
		if err == nil {
			// Not our answer, but the receiver's parting words, such as a 408.
			_ = response.Body.Close()
		}
	}
}

func socketOf(conn net.Conn) net.Conn {
	for {
		secured, ok := conn.(*tls.Conn)
		if !ok {
			return conn
		}
		conn = secured.NetConn()
	}
}
