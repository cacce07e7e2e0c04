package sender

import (
	"bytes"
	"io"
	"net/http"
	"strings"
)

// maxTries bounds how often one request is turned away unread before that counts as a failure.
const maxTries = 3

// roundTrip returns the answer, and the connection that its body is read from. It
// writes the request again only where HTTP/2 promises that nothing was done with it.
func (c *client) roundTrip(post *http.Request, request Request, watch *watchdog) (*http.Response, *connection, error) {
	ctx, url := post.Context(), request.Endpoint.URL
	if c.proxy != nil {
		if err := c.guard.checkProxied(ctx, post.URL.Hostname(), request.Timeouts.Connect/2); err != nil {
			return nil, nil, err
		}
	}
	onlyHTTP1 := c.needsHTTP1.get(url)
	for try := 1; ; try++ {
		response, conn, err := c.try(post.WithContext(ctx), request, onlyHTTP1, watch)
		switch {
		case err == nil:
			return response, conn, nil
		case onlyHTTP1: // the receiver may have changed, so the next attempt offers both again
			c.needsHTTP1.set(url, false)
			return nil, nil, err
		case says(err, "HTTP_1_1_REQUIRED"):
			onlyHTTP1 = true
			c.needsHTTP1.set(url, true)
		case try == maxTries, !says(err, "REFUSED_STREAM") && !says(err, "graceful shutdown GOAWAY"):
			return nil, nil, err
		}
		watch.enter(connecting)
	}
}

func (c *client) try(post *http.Request, request Request, onlyHTTP1 bool, watch *watchdog) (*http.Response, *connection, error) {
	conn, err := c.connect(post.Context(), routeTo(post.URL, request, onlyHTTP1))
	if err != nil {
		return nil, nil, err
	}
	watch.enter(writing)
	post.ContentLength = int64(request.Body.Len())
	switch {
	case post.ContentLength == 0: // which net/http takes for unknown, with any other body
		post.Body = http.NoBody
	case post.ContentLength <= maxBodyBytes: // net/http writes any other kind of reader apart from the headers
		post.Body = io.NopCloser(bytes.NewReader(request.Body.Bytes()))
	default:
		conn.socket.unsent.Store(post.ContentLength)
		post.Body = io.NopCloser(countedBody{request.Body.Reader(), conn.socket})
	}
	response, err := conn.RoundTrip(post)
	if err != nil {
		_ = conn.Close()
	}
	return response, conn, err
}

// says looks for one of HTTP/2's refusals, for which net/http exports no types.
// Another error may quote an answer, which shows that the request was read.
func says(err error, refusal string) bool {
	text := err.Error()
	return (strings.HasPrefix(text, "stream error: ") || strings.HasPrefix(text, "http2: ")) && strings.Contains(text, refusal)
}
