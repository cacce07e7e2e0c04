// Receiver verifies hookgov's webhooks, logs them, and signs its answers.
//
//	HOOKGOV_SECRET=... go run ./examples/receiver -listen 127.0.0.1:9000
package main

import (
	"encoding/json"
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/hookgov/hookgov/signature"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:9000", "the address to listen on")
	flag.Parse()
	secret := os.Getenv("HOOKGOV_SECRET")
	if secret == "" {
		log.Fatal("HOOKGOV_SECRET is not set; export the endpoint's secret")
	}
	server := &http.Server{Addr: *listen, Handler: routes(secret), ReadTimeout: 30 * time.Second}
	log.Printf("receiving at http://%s/hooks", *listen)
	log.Fatal(server.ListenAndServe())
}

type envelope struct {
	Event      string          `json:"event"`
	DeliveryID string          `json:"delivery_id"`
	Data       json.RawMessage `json:"data"`
}

func routes(secret string) http.Handler {
	receive := func(w http.ResponseWriter, r *http.Request) {
		var delivery envelope
		if err := json.NewDecoder(r.Body).Decode(&delivery); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		// A real receiver stores the event here, under a unique key on DeliveryID:
		// the same delivery can arrive more than once.
		log.Printf("%q %q %q", delivery.DeliveryID, delivery.Event, delivery.Data)

		// Only an endpoint with verify_response needs the answer signed.
		answer := []byte("ok\n")
		w.Header().Set(signature.Header, signature.SignResponse(delivery.DeliveryID, answer, secret))
		_, _ = w.Write(answer)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /hooks", signature.Middleware(http.HandlerFunc(receive), secret))
	return mux
}
