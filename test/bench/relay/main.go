// Command relay is the limit that the benchmark holds hookgov against: it reads a request and
// posts it on, signed, and stores nothing. Its arguments are its address, the receiver's URL and the secret.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/hookgov/hookgov/signature"
)

const posters = 32

type event struct {
	id, path string
	body     []byte
}

func main() {
	address, receiver, secret := os.Args[1], os.Args[2], os.Args[3]
	waiting := make(chan event, 1<<16)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: posters}}
	for range posters {
		go func() {
			for e := range waiting {
				if err := post(client, receiver, secret, e); err != nil {
					log.Fatal(err)
				}
			}
		}()
	}
	var count atomic.Int64
	log.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && r.Method == http.MethodPost {
			id := strconv.FormatInt(count.Add(1), 10)
			waiting <- event{id, r.URL.Path, body}
			_, _ = fmt.Fprintf(w, `{"deliveries":[{"id":%q}]}`, id)
		}
	})))
}

func post(client *http.Client, receiver, secret string, e event) error {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, receiver+e.path, bytes.NewReader(e.body))
	if err != nil {
		return err
	}
	request.Header.Set(signature.DeliveryIDHeader, e.id)
	request.Header.Set(signature.Header, signature.Sign(e.body, secret))
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
