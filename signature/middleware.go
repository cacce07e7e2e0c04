package signature

import (
	"bytes"
	"errors"
	"io"
	"net/http"
)

// maxBodyBytes is the largest payload, 1 MiB, and room for its envelope.
const maxBodyBytes = 1<<20 + 4<<10

// Middleware passes on the requests that [Verify] accepts, with the body ready
// to be read again. It answers 401 to all others, among them any that is larger
// than hookgov sends, of which it reads little more than 1 MiB.
func Middleware(next http.Handler, secrets ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := readVerified(w, r, secrets)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		verified := *r
		verified.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, &verified)
	})
}

func readVerified(w http.ResponseWriter, r *http.Request, secrets []string) ([]byte, error) {
	header := r.Header.Get(Header)
	if _, err := parse(header); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		return nil, errors.New("the body is cut short, or larger than any webhook")
	}
	return body, Verify(body, header, secrets...)
}
